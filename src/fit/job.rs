//! The `fit` and `update` jobs: from a config to a folder of results.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::ProgressBar;
use rayon::prelude::*;

use super::record::{FORMAT_VERSION, Failure, RunRecord, StanCheck};
use super::single::{SavedFit, UnsavedFit};
use super::storage::{STORED, StoredFile, write_matches, write_own_files};
use super::{Additions, StoredRun, ensure_sampler_can_run};
use crate::config::{Config, Engine};
use crate::events::{InputFile, Match};
use crate::output::{OutputFolder, file_name_for};
use crate::progress::Progress;
use crate::report;
use crate::rows::{Dataset, TeamRows};
use crate::stan::{CmdStan, Compiler, Flags, HOW_TO_GET_CMDSTAN};
use crate::verify::{Probe, STAN_ROUTE};

/// What a run itself has beside its fits' folders.
const RESERVED_FOLDERS: [&str; 2] = ["figures", STORED];

/// Each holds its design and draws: about 60 MB for a season.
const MAX_FITS_AT_ONCE: usize = 8;

/// Reads the config's data, and notes what was kept of each team.
pub fn load_teams(config: &Config, progress: &Progress) -> Result<Dataset> {
    if config.data.path.is_empty() {
        bail!(
            "no data was given\nhelp: pass --data FOLDER, or a config file with `path` under `[data]`"
        );
    }
    Dataset::read(config, progress)
}

/// A folder name for each fit, distinct even where file names ignore case.
pub fn folder_names<'a>(fits: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let mut names: Vec<String> = RESERVED_FOLDERS.map(str::to_owned).to_vec();
    for base in fits.into_iter().map(file_name_for) {
        let numbered = (2..).map(|number| format!("{base} {number}"));
        let is_free =
            |name: &String| names.iter().all(|taken| taken.to_lowercase() != name.to_lowercase());
        names.extend(std::iter::once(base.clone()).chain(numbered).find(is_free));
    }
    names.split_off(RESERVED_FOLDERS.len())
}

/// A finished and saved run.
pub struct FitJob {
    pub config: Config,
    pub fits: Vec<SavedFit>,
    /// The teams that could not be fitted.
    pub failed: Vec<Failure>,
    out: OutputFolder,
    inputs: Vec<InputFile>,
    own_files: BTreeMap<String, StoredFile>,
    unfitted_matches: Vec<StoredFile>,
    reading_seconds: f64,
}

impl FitJob {
    /// Fits every team that can be fitted, and saves the results. If none can, or a file cannot be
    /// written, nothing in `out` changes.
    pub fn run(config: &Config, out: &Path, progress: &Progress) -> Result<Self> {
        Self::fit_all(config, || load_teams(config, progress), None, out, progress)
    }

    /// The same for an earlier run's matches together with new ones. Each team keeps its formation.
    pub fn update(
        run: &StoredRun,
        additions: &Additions,
        out: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        let config = additions.config(run);
        Self::fit_all(&config, || additions.read(run, &config, progress), Some(run), out, progress)
    }

    fn fit_all(
        config: &Config,
        read: impl FnOnce() -> Result<Dataset>,
        earlier: Option<&StoredRun>,
        out: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        ensure_sampler_can_run(config)?;
        let is_native = config.sampler.engine == Engine::Native;
        if !is_native {
            CmdStan::require(config.stan.cmdstan.as_deref())?;
        }
        let out = OutputFolder::open(out)?;
        out.ensure_replaceable(["summary.csv", "run.json", "report.html"])?;
        let started = Instant::now();
        let dataset = read()?;
        let reading_seconds = started.elapsed().as_secs_f64();
        let own_files = write_own_files(config, &out)?;
        let wanted = dataset.fits(config);
        let folders = folder_names(wanted.iter().map(|fit| fit.0));
        out.ensure_replaceable(folders.iter().flat_map(|folder| {
            ["model.stan", "summary.csv", "report.html"].map(|name| format!("{folder}/{name}"))
        }))?;

        let bar = if wanted.len() > 1 {
            progress.bar(wanted.len(), "teams")
        } else {
            ProgressBar::hidden()
        };
        // The outer error is one of writing, which ends the run. The inner one loses only its team.
        let fit_one = |(&(name, teams), folder): (&(&str, &[TeamRows]), &String)| {
            let fitted = UnsavedFit::new(name, teams, config, progress);
            bar.inc(1);
            match fitted {
                Ok(fit) => {
                    fit.save(&matches_of(&dataset, teams), earlier, &out, folder.clone()).map(Ok)
                }
                Err(error) => Ok(Err(error)),
            }
        };
        // Stan's engines take a lock to compile, and run processes of their own.
        let at_once =
            if is_native { (2 * rayon::current_num_threads()).min(MAX_FITS_AT_ONCE) } else { 1 };
        let mut outcomes: Vec<Result<SavedFit>> = Vec::new();
        for (batch, folders) in wanted.chunks(at_once).zip(folders.chunks(at_once)) {
            outcomes
                .extend(batch.par_iter().zip(folders).map(fit_one).collect::<Result<Vec<_>>>()?);
        }
        drop(bar);

        let (mut fits, mut failed, mut unfitted) = (Vec::new(), Vec::new(), Vec::new());
        for (outcome, &(name, teams)) in outcomes.into_iter().zip(&wanted) {
            match outcome {
                Ok(fit) => fits.push(fit),
                Err(error) => {
                    failed.push(Failure { fit: name.to_owned(), reason: format!("{error:#}") });
                    unfitted.extend(teams);
                }
            }
        }
        if let ([], [Failure { fit, reason }, ..]) = (&fits[..], &failed[..]) {
            bail!("cannot fit {fit}: {reason}");
        }
        let unfitted = matches_of(&dataset, unfitted);
        let unfitted_matches = write_matches(&unfitted, &out, "", &format!("{STORED}/unfitted"))?;
        let (config, inputs) = (config.clone(), dataset.inputs);
        let job = Self {
            config,
            fits,
            failed,
            out,
            inputs,
            own_files,
            unfitted_matches,
            reading_seconds,
        };
        job.write_tables()?;
        job.save()?;
        Ok(job)
    }

    /// Whether every team was fitted, and no fit is in doubt.
    pub fn is_sound(&self) -> bool {
        self.failed.is_empty() && self.fits.iter().all(|fit| fit.record.is_sound())
    }

    /// Compares each fit's density with Stan's and records the outcome. A missing or failing
    /// toolchain is recorded too, and loses nothing.
    pub fn verify(&mut self, progress: &Progress) -> Result<()> {
        let checks = self.stan_checks(progress).unwrap_or_else(|error| {
            progress
                .warn(&format!("the results are saved, but Stan could not check them: {error:#}"));
            vec![StanCheck::NotRun { reason: format!("{error:#}") }; self.fits.len()]
        });
        self.fits.iter_mut().zip(checks).for_each(|(fit, check)| fit.record.stan_check = check);
        self.save()
    }

    fn stan_checks(&self, progress: &Progress) -> Result<Vec<StanCheck>> {
        let Some(cmdstan) = CmdStan::find(self.config.stan.cmdstan.as_deref())? else {
            progress.note(&format!("Stan has not checked this fit: {HOW_TO_GET_CMDSTAN}."));
            return Ok(vec![
                StanCheck::NotRun { reason: "CmdStan was not found".to_owned() };
                self.fits.len()
            ]);
        };
        let compiler = Compiler::new(cmdstan, Flags::default(), progress)?;
        let check = |fit: &SavedFit| {
            let Some(probe) = &fit.probe else {
                return Ok(StanCheck::NotRun { reason: "it ran your own program".to_owned() });
            };
            let data =
                std::fs::read_to_string(self.out.path(&fit.record.folder).join("data.json"))?;
            let relative_error =
                Probe::worst(&probe.against_stan(&compiler, &fit.program, &data)?);
            Ok(StanCheck::Compared {
                agrees: relative_error.is_within_tolerance(),
                cmdstan_version: compiler.version.clone(),
                through: STAN_ROUTE,
                relative_error,
            })
        };
        self.fits.par_iter().map(check).collect()
    }

    fn write_tables(&self) -> Result<()> {
        let summaries: Vec<_> =
            self.fits.iter().map(|fit| (&*fit.record.fit, &fit.summary)).collect();
        self.out.write("summary.csv", &report::summary_csv(&summaries)?)?;
        self.out.renew("moved.csv");
        if self.fits.iter().any(|fit| fit.movement.is_some()) {
            self.out.write("moved.csv", &report::moved_csv(&self.fits)?)?;
        }
        Ok(())
    }

    /// Commits the run with its `run.json` and report. Each fit's folder gets its own too, which
    /// outlast a later run of other teams.
    fn save(&self) -> Result<()> {
        let whole = RunRecord {
            format_version: FORMAT_VERSION,
            passflow_version: env!("CARGO_PKG_VERSION"),
            in_fit_folder: false,
            seed: self.config.sampler.seed.get(),
            config: &self.config,
            threads: rayon::current_num_threads(),
            reading_seconds: self.reading_seconds,
            fits: self.fits.iter().map(|fit| &fit.record).collect(),
            failed: &self.failed,
            own_files: &self.own_files,
            unfitted_matches: &self.unfitted_matches,
            inputs: &self.inputs,
        };
        self.out.write("run.json", &serde_json::to_vec_pretty(&whole)?)?;
        let is_single = self.fits.len() + self.failed.len() == 1;
        if !is_single {
            report::overview_page(self).save(&self.out, "")?;
        }
        self.fits.par_iter().try_for_each(|fit| {
            let (fits, folder) = (vec![&fit.record], &fit.record.folder);
            let own = RunRecord {
                in_fit_folder: true,
                fits,
                failed: &[],
                unfitted_matches: &[],
                ..whole
            };
            self.out.write(&format!("{folder}/run.json"), &serde_json::to_vec_pretty(&own)?)?;
            let page = report::fit_page(fit, &self.config);
            if is_single {
                page.save(&self.out, "")?;
            }
            page.save(&self.out, folder)
        })?;
        self.out.commit()
    }
}

fn matches_of<'a>(
    dataset: &'a Dataset,
    teams: impl IntoIterator<Item = &'a TeamRows>,
) -> Vec<&'a Match> {
    let names: Vec<&String> = teams.into_iter().map(|rows| &rows.team).collect();
    let plays = |game: &&Match| game.teams.iter().any(|team| names.contains(&&team.name));
    dataset.matches.iter().filter(plays).collect()
}
