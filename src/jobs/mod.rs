//! The `fit` and `update` jobs: from a config to a folder of results.

mod render;
mod single;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail};
use rayon::prelude::*;

pub use render::render;
use single::UnsavedFit;

use crate::config::{Config, Engine};
use crate::events::{InputFile, Match};
use crate::fault;
use crate::model::ensure_sampler_can_run;
use crate::output::{OutputFolder, file_name_for, mark_stale};
use crate::progress::{Bar, Progress};
use crate::report;
use crate::rows::{Dataset, TeamRows};
use crate::runs::{
    Additions, FORMAT_VERSION, Failure, RunRecord, STORED, SavedFit, SavedRun, StanCheck,
    StoredFile, StoredRun, write_matches, write_own_files,
};
use crate::stan::{CmdStan, Compiler, Flags, HOW_TO_GET_CMDSTAN};
use crate::verify::{Probe, STAN_ROUTE};

/// What a run itself has beside its fits' folders.
const RESERVED_FOLDERS: [&str; 3] = ["figures", STORED, PREDICTIONS];
/// Where `predict` writes by default.
const PREDICTIONS: &str = "predict";

/// Each holds its design and draws: about 60 MB for a season.
const MAX_FITS_AT_ONCE: usize = 8;

/// Reads the config's data, and notes what was kept of each team.
pub fn load_teams(config: &Config, progress: &Progress) -> Result<Dataset> {
    if config.data.path.is_empty() {
        bail!(fault!(
            "no data was given";
            "pass --data FOLDER, or a config file with `path` under `[data]`"
        ));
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
    results: SavedRun,
    out: OutputFolder,
    inputs: Vec<InputFile>,
    own_files: BTreeMap<String, StoredFile>,
    unfitted_matches: Vec<StoredFile>,
    reading_seconds: f64,
}

impl Deref for FitJob {
    type Target = SavedRun;

    fn deref(&self) -> &SavedRun {
        &self.results
    }
}

impl FitJob {
    /// Fits every team that can be fitted, and saves the results. If none can, or a file cannot be
    /// written, nothing in `out` changes.
    pub fn run(config: &Config, out: &Path, progress: &Progress) -> Result<Self> {
        Self::fit_all(config.clone(), |config| load_teams(config, progress), None, out, progress)
    }

    /// The same for an earlier run's matches together with new ones. If another update of the run
    /// finishes first, this one starts again from its results, so that neither loses matches.
    pub fn update(
        run: &StoredRun,
        additions: &Additions,
        out: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        let read = |config: &mut Config| additions.read(run, config, progress);
        Self::fit_all(additions.config(run), read, Some(run), out, progress).or_else(|error| {
            let now = StoredRun::open(&run.path)
                .ok()
                .filter(|now| now.sha256 != run.sha256)
                .ok_or(error)?;
            progress.note("The run has changed meanwhile, so the update starts again from there.");
            Self::update(&now, additions, out, progress)
        })
    }

    fn fit_all(
        mut config: Config,
        read: impl FnOnce(&mut Config) -> Result<Dataset>,
        earlier: Option<&StoredRun>,
        out: &Path,
        progress: &Progress,
    ) -> Result<Self> {
        ensure_sampler_can_run(&config)?;
        let is_native = config.sampler.engine == Engine::Native;
        if !is_native {
            CmdStan::require(config.stan.cmdstan.as_deref())?;
        }
        let root = out;
        let out = OutputFolder::open(root)?;
        let is_in_place =
            |run: &&StoredRun| run.path.canonicalize().ok() == root.canonicalize().ok();
        earlier.filter(is_in_place).inspect(|run| out.expect("run.json", &run.sha256));
        out.ensure_replaceable(["summary.csv", "run.json", "report.html"])?;
        let started = Instant::now();
        config.data = config.data_settings();
        let dataset = read(&mut config)?;
        dataset.spell_out(&mut config.data);
        let config = &config;
        let reading_seconds = started.elapsed().as_secs_f64();
        let own_files = write_own_files(config, &out)?;
        let wanted = dataset.fits(config);
        let folders = folder_names(wanted.iter().map(|fit| fit.0));
        out.ensure_replaceable(folders.iter().flat_map(|folder| {
            ["model.stan", "summary.csv", "report.html"].map(|name| format!("{folder}/{name}"))
        }))?;

        let bar =
            if wanted.len() > 1 { progress.bar(wanted.len(), "teams") } else { Bar::hidden() };
        // The outer error is one of writing, which ends the run. The inner one loses only its team.
        let fit_one = |(&(name, teams), folder): (&(&str, &[TeamRows]), &String)| {
            let fitted = UnsavedFit::new(name, teams, config, progress);
            bar.inc(1);
            match fitted {
                Ok(fit) => {
                    let _spinner = progress.spinner("saving the results");
                    let matches: Vec<&Match> =
                        dataset.matches.iter().filter(|game| plays(game, teams)).collect();
                    fit.save(&matches, earlier, &out, folder.clone()).map(Ok)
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
        progress.ensure_not_cancelled()?;

        let (mut fits, mut failed, mut fitted) = (Vec::new(), Vec::new(), Vec::new());
        for (outcome, &(name, teams)) in outcomes.into_iter().zip(&wanted) {
            match outcome {
                Ok(fit) => {
                    fits.push(fit);
                    fitted.extend(teams);
                }
                Err(error) => {
                    failed.push(Failure { fit: name.to_owned(), reason: format!("{error:#}") })
                }
            }
        }
        if let ([], [Failure { fit, reason }, ..]) = (&fits[..], &failed[..]) {
            bail!("cannot fit {fit}: {reason}");
        }
        let unfitted: Vec<&Match> =
            dataset.matches.iter().filter(|game| !plays(game, fitted.iter().copied())).collect();
        let unfitted_matches = write_matches(&unfitted, &out, "", &format!("{STORED}/unfitted"))?;
        let job = Self {
            results: SavedRun {
                config: config.clone(),
                stale: stale_folders(root, &fits)?,
                fits,
                failed,
                skipped: dataset.omissions,
            },
            out,
            inputs: dataset.inputs,
            own_files,
            unfitted_matches,
            reading_seconds,
        };
        job.write_tables()?;
        job.save()?;
        for folder in &job.stale {
            // A prediction has a list of files of its own, and a fit's folder is in the run's.
            let marked = match &**folder {
                PREDICTIONS => mark_stale(&root.join(folder), ""),
                _ => mark_stale(root, &format!("{folder}/")),
            };
            marked.unwrap_or_else(|error| {
                progress.warn(&format!("{folder} is stale, and cannot be marked so: {error:#}"))
            });
        }
        Ok(job)
    }

    /// Compares each fit's density with Stan's and records the outcome. A missing or failing
    /// toolchain is recorded too, and loses nothing.
    pub fn verify(&mut self, progress: &Progress) -> Result<()> {
        let checks = self.stan_checks(progress).unwrap_or_else(|error| {
            progress
                .warn(&format!("the results are saved, but Stan could not check them: {error:#}"));
            vec![StanCheck::NotRun { reason: format!("{error:#}") }; self.fits.len()]
        });
        self.results
            .fits
            .iter_mut()
            .zip(checks)
            .for_each(|(fit, check)| fit.record.stan_check = check);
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
    /// outlast a later run of other teams, marked as stale.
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
            skipped: &self.skipped,
            stale: &self.stale,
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
                stale: &[],
                unfitted_matches: &[],
                ..whole
            };
            self.out.write(&format!("{folder}/run.json"), &serde_json::to_vec_pretty(&own)?)?;
            let page = report::fit_page(fit, self);
            if is_single {
                page.save(&self.out, "")?;
            }
            page.save(&self.out, folder)
        })?;
        self.out.commit()
    }
}

fn plays<'a>(game: &Match, teams: impl IntoIterator<Item = &'a TeamRows>) -> bool {
    teams.into_iter().any(|rows| game.teams.iter().any(|team| team.name == rows.team))
}

/// The folders of earlier fits that are not among `fits`, and of a prediction from an earlier run.
fn stale_folders(root: &Path, fits: &[SavedFit]) -> Result<Vec<String>> {
    let written = OutputFolder::written_in(root)?;
    let of_fits = written.keys().filter_map(|name| name.strip_suffix("/run.json"));
    let of_fits = of_fits.filter(|&folder| fits.iter().all(|fit| fit.record.folder != folder));
    let has_prediction =
        OutputFolder::written_in(&root.join(PREDICTIONS)).is_ok_and(|files| !files.is_empty());
    let stale = of_fits.chain(has_prediction.then_some(PREDICTIONS));
    Ok(stale.filter(|folder| root.join(folder).is_dir()).map(str::to_owned).collect())
}
