//! The `fit` and `render` jobs: from a config to a folder of results.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::record::{FORMAT_VERSION, FitRecord, RunRecord, StanCheck};
use super::{Figures, Fit, Model, ensure_sampler_can_run};
use crate::config::{Config, Engine};
use crate::events::InputFile;
use crate::output::{OutputFolder, file_name_for};
use crate::posterior::{ChainHeader, Summary};
use crate::progress::Progress;
use crate::report::summary_csv;
use crate::rows::{Dataset, TeamRows};
use crate::stan::{CmdStan, Compiler, Flags, HOW_TO_GET_CMDSTAN};
use crate::verify::{Probe, STAN_ROUTE};

const VERIFIED_DRAWS: usize = 8;

/// Reads the config's data, and notes what was kept of each team.
pub fn load_teams(config: &Config, progress: &Progress) -> Result<Dataset> {
    if config.data.path.is_empty() {
        bail!(
            "no data was given\nhelp: pass --data FOLDER, or a config file with `path` under `[data]`"
        );
    }
    Dataset::read(config, progress)
}

/// A folder name for each team, distinct even where file names ignore case.
fn folder_names(teams: &[TeamRows]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for team in teams {
        let base = file_name_for(&team.team);
        let mut candidates =
            std::iter::once(base.clone()).chain((2..).map(|number| format!("{base} {number}")));
        names
            .extend(candidates.find(|name| {
                names.iter().all(|taken| taken.to_lowercase() != name.to_lowercase())
            }));
    }
    names
}

fn stan_files(model: &Model, config: &Config, folder: &str) -> Result<[(String, String); 2]> {
    Ok([
        (format!("{folder}/model.stan"), model.stan_program()?),
        (format!("{folder}/data.json"), model.stan_data(&config.stan.generate)?),
    ])
}

/// Writes each team's Stan program and data, and gives the names of the files.
pub fn render(config: &Config, out: &Path, progress: &Progress) -> Result<Vec<String>> {
    let out = OutputFolder::open(out)?;
    let teams = load_teams(config, progress)?.teams;
    let mut names = Vec::new();
    for (rows, folder) in teams.iter().zip(folder_names(&teams)) {
        let has_draws = out.path(&format!("{folder}/draws")).exists();
        for (name, text) in stan_files(&Model::of_team(rows, config)?, config, &folder)? {
            if has_draws
                && std::fs::read(out.path(&name)).is_ok_and(|earlier| earlier != text.as_bytes())
            {
                bail!(
                    "{} holds the draws of a different model or data\nhelp: choose another folder with --out",
                    out.path(&folder).display()
                );
            }
            out.write(&name, text.as_bytes())?;
            names.push(name);
        }
    }
    out.commit()?;
    Ok(names)
}

/// One team's results. Its draws are on disk.
pub struct TeamFit {
    pub record: FitRecord,
    pub summary: Summary,
    pub figures: Figures,
    probe: Probe,
}

/// A finished and saved run.
pub struct FitJob {
    pub fits: Vec<TeamFit>,
    config: Config,
    out: OutputFolder,
    inputs: Vec<InputFile>,
    reading_seconds: f64,
}

impl FitJob {
    /// Fits every team and saves the results. Nothing in `out` changes unless all goes well.
    pub fn run(config: &Config, out: &Path, progress: &Progress) -> Result<Self> {
        ensure_sampler_can_run(config)?;
        if config.sampler.engine != Engine::Native {
            CmdStan::require(config.stan.cmdstan.as_deref())?;
        }
        let out = OutputFolder::open(out)?;
        out.ensure_replaceable(["summary.csv", "run.json"])?;
        let started = Instant::now();
        let Dataset { teams, inputs, .. } = load_teams(config, progress)?;
        let reading_seconds = started.elapsed().as_secs_f64();
        let folders = folder_names(&teams);
        out.ensure_replaceable(folders.iter().flat_map(|folder| {
            ["model.stan", "summary.csv"].map(|name| format!("{folder}/{name}"))
        }))?;

        let bar = if teams.len() > 1 {
            progress.bar(teams.len(), "teams")
        } else {
            indicatif::ProgressBar::hidden()
        };
        let fits = bar
            .wrap_iter(teams.iter().zip(folders))
            .map(|(rows, folder)| fit_team(rows, folder, config, &out, progress));
        let job = Self {
            fits: fits.collect::<Result<_>>()?,
            config: config.clone(),
            out,
            inputs,
            reading_seconds,
        };
        let summaries: Vec<(&str, &Summary)> =
            job.fits.iter().map(|fit| (fit.record.fit.as_str(), &fit.summary)).collect();
        job.out.write("summary.csv", &summary_csv(&summaries)?)?;
        job.save_records()?;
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
        self.fits.iter_mut().zip(checks).for_each(|(fit, check)| fit.record.stan_check = check);
        self.save_records()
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
        let check = |fit: &TeamFit| {
            let [program, data] = ["model.stan", "data.json"].map(|name| {
                std::fs::read_to_string(self.out.path(&format!("{}/{name}", fit.record.folder)))
            });
            let relative_error =
                Probe::worst(&fit.probe.against_stan(&compiler, &program?, &data?)?);
            Ok(StanCheck::Compared {
                agrees: relative_error.is_within_tolerance(),
                cmdstan_version: compiler.version.clone(),
                through: STAN_ROUTE,
                relative_error,
            })
        };
        self.fits.par_iter().map(check).collect()
    }

    /// `run.json` for the run, and one in each fit's folder, which outlasts a later run of other teams.
    fn save_records(&self) -> Result<()> {
        let write = |name: &str, fits: &[TeamFit]| {
            let record = RunRecord {
                format_version: FORMAT_VERSION,
                passflow_version: env!("CARGO_PKG_VERSION"),
                seed: self.config.sampler.seed.get(),
                config: &self.config,
                threads: rayon::current_num_threads(),
                reading_seconds: self.reading_seconds,
                fits: fits.iter().map(|fit| &fit.record).collect(),
                inputs: &self.inputs,
            };
            self.out.write(name, &serde_json::to_vec_pretty(&record)?)
        };
        write("run.json", &self.fits)?;
        for fit in &self.fits {
            write(&format!("{}/run.json", fit.record.folder), std::slice::from_ref(fit))?;
        }
        self.out.commit()
    }
}

fn fit_team(
    rows: &TeamRows,
    folder: String,
    config: &Config,
    out: &OutputFolder,
    progress: &Progress,
) -> Result<TeamFit> {
    let started = Instant::now();
    let model = Model::of_team(rows, config)?;
    let preparing_seconds = started.elapsed().as_secs_f64();
    let fit = model.fit(config, progress).with_context(|| format!("cannot fit {}", rows.team))?;
    let sampling_seconds = started.elapsed().as_secs_f64() - preparing_seconds;

    let write_stan_files = || {
        stan_files(&model, config, &folder)?
            .iter()
            .try_for_each(|(name, text)| out.write(name, text.as_bytes()))
    };
    let (stan_written, draws_written) =
        rayon::join(write_stan_files, || write_draws(&fit, config, sampling_seconds, &folder, out));
    stan_written.and(draws_written)?;
    out.write(&format!("{folder}/summary.csv"), &summary_csv(&[(&rows.team, &fit.summary)])?)?;

    let draws = &fit.sampled.draws;
    let quantities: Vec<_> =
        fit.summary.estimates.iter().map(|estimate| &estimate.quantity).collect();
    let record = FitRecord {
        fit: rows.team.clone(),
        folder,
        formation: rows.formation.clone(),
        clock: rows.clock,
        audit: rows.audit.clone(),
        observations: model
            .design
            .modules
            .iter()
            .map(|module| (module.module.to_string(), module.response.observations()))
            .collect(),
        uninformed: quantities
            .iter()
            .filter(|quantity| !quantity.informed)
            .map(|quantity| quantity.label())
            .collect(),
        engine: config.sampler.engine,
        sampler: fit.sampled.health.clone(),
        chains: draws.chains(),
        draws_per_chain: draws.draws_per_chain(),
        diagnostics: fit.summary.worst(),
        doubt: fit.doubt(),
        preparing_seconds,
        sampling_seconds,
        stan_check: StanCheck::NotRun { reason: "it was skipped".to_owned() },
    };
    let probe = Probe::new(&model.native, model.native.points_among(draws, VERIFIED_DRAWS));
    Ok(TeamFit {
        record,
        figures: Figures::new(&model.design, &quantities, draws)?,
        probe,
        summary: fit.summary,
    })
}

fn write_draws(
    fit: &Fit,
    config: &Config,
    seconds: f64,
    folder: &str,
    out: &OutputFolder,
) -> Result<()> {
    let (folder, sampled) = (format!("{folder}/draws"), &fit.sampled);
    out.renew(&folder);
    if config.sampler.engine == Engine::Cmdstan {
        return sampled
            .cmdstan_files
            .iter()
            .try_for_each(|(name, bytes)| out.write(&format!("{folder}/{name}"), bytes));
    }
    let sampler = format!("{} {}", config.sampler.engine, sampled.health.method);
    let header = ChainHeader { sampler: &sampler, seed: config.sampler.seed.get() as u32, seconds };
    (0..sampled.draws.chains()).into_par_iter().try_for_each(|chain| {
        let files = sampled.draws.to_stan_csv(chain, &header);
        files
            .iter()
            .try_for_each(|(name, text)| out.write(&format!("{folder}/{name}"), text.as_bytes()))
    })
}
