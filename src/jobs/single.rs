//! One fit of a run: from its rows to the files in its folder.

use std::collections::BTreeSet;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use crate::config::{Config, Engine};
use crate::design::{ModuleDesign, Quantity};
use crate::events::Match;
use crate::figures::Figures;
use crate::model::{Fit, Model};
use crate::output::{OutputFolder, STALE_NOTE};
use crate::progress::Progress;
use crate::report;
use crate::rows::TeamRows;
use crate::runs::{
    DRAWS_FILE, FitRecord, Movement, STORED, SavedFit, StanCheck, StoredFile, StoredRun,
    StoredTerm, TeamRecord, write_draws, write_matches, write_terms,
};
use crate::stan::{self, ChainHeader};
use crate::verify::Probe;

const VERIFIED_DRAWS: usize = 8;
/// Not every fit has these, and an earlier fit's must not stay.
const OCCASIONAL_FILES: [&str; 6] = [
    "groups.csv",
    "curves.csv",
    "predictive.csv",
    "clustered.csv",
    "power-scaling.csv",
    STALE_NOTE,
];

/// A fit that has touched no file yet, so that its failure leaves nothing behind.
pub(super) struct UnsavedFit<'a> {
    name: &'a str,
    teams: &'a [TeamRows],
    config: &'a Config,
    model: Model,
    program: String,
    fit: Fit,
    figures: Figures,
    preparing_seconds: f64,
    sampling_seconds: f64,
}

impl<'a> UnsavedFit<'a> {
    pub fn new(
        name: &'a str,
        teams: &'a [TeamRows],
        config: &'a Config,
        progress: &Progress,
    ) -> Result<Self> {
        let started = Instant::now();
        let model = Model::of_teams_watched(teams, config, progress)?;
        let program = model.stan_program()?;
        let preparing_seconds = started.elapsed().as_secs_f64();
        let fit = model.fit(config, progress)?;
        let sampling_seconds = started.elapsed().as_secs_f64() - preparing_seconds;
        let figures = Figures::new(teams, &model, &fit, config, progress)?;
        Ok(Self {
            name,
            teams,
            config,
            model,
            program,
            fit,
            figures,
            preparing_seconds,
            sampling_seconds,
        })
    }

    /// Stages all of its files but the record and the report.
    pub fn save(
        self,
        matches: &[&Match],
        earlier: Option<&StoredRun>,
        out: &OutputFolder,
        folder: String,
    ) -> Result<SavedFit> {
        let (draw_files, match_files) = rayon::join(
            || self.write_results(out, &folder),
            || write_matches(matches, out, &folder, STORED),
        );
        let draw_files = draw_files?;
        let Self { name, teams, config, model, program, fit, figures, .. } = self;
        let (terms, draws) = (StoredTerm::all(&fit.summary, &figures), &fit.sampled.draws);
        let per_module = |count: fn(&ModuleDesign) -> usize| {
            model.design.modules.iter().map(|one| (one.module.to_string(), count(one))).collect()
        };
        let team_record = |rows: &TeamRows| TeamRecord {
            team: rows.team.clone(),
            formation: rows.formation.clone(),
            main_formation: rows.main_formation().map(|formation| formation.name.clone()),
            provider: rows.provider(),
            audit: rows.audit.clone(),
        };
        let quantities = fit.summary.estimates.iter().map(|estimate| &estimate.quantity);
        let by_match = teams.iter().flat_map(|rows| &rows.audit.by_match);
        let used: BTreeSet<&String> =
            by_match.filter(|(_, counts)| counts.kept > 0).map(|(id, _)| id).collect();
        let record = FitRecord {
            fit: name.to_owned(),
            clock: config.model.clock,
            teams: teams.iter().map(team_record).collect(),
            observations: per_module(|module| module.response().observations()),
            incomplete: per_module(|module| module.dropped),
            uninformed: quantities.filter(|one| !one.informed).map(|one| one.label()).collect(),
            engine: config.sampler.engine,
            sampler: fit.sampled.health.clone(),
            chains: draws.chains(),
            draws_per_chain: draws.draws_per_chain(),
            diagnostics: fit.summary.worst(),
            doubt: fit.doubt(),
            preparing_seconds: self.preparing_seconds,
            sampling_seconds: self.sampling_seconds,
            stan_check: StanCheck::NotRun { reason: "it was skipped".to_owned() },
            match_ids: matches
                .iter()
                .map(|game| &game.id)
                .filter(|id| used.contains(id))
                .cloned()
                .collect(),
            match_files: match_files?,
            draw_files,
            terms_file: write_terms(&terms, out, &folder)?,
            folder,
        };
        let movement = earlier.map(|run| Movement::since(run, name, &record.match_ids, &terms));
        let probe =
            || anyhow::Ok(Probe::new(&model.native, model.points_among(draws, VERIFIED_DRAWS)?));
        Ok(SavedFit {
            probe: model.own_program.is_none().then(probe).transpose()?,
            movement: movement.transpose()?,
            summary: fit.summary,
            record,
            figures,
            program,
        })
    }

    /// Gives the files of the draws.
    fn write_results(&self, out: &OutputFolder, folder: &str) -> Result<Vec<StoredFile>> {
        let write = |name: &str, bytes: &[u8]| out.write(&format!("{folder}/{name}"), bytes);
        write("model.stan", self.program.as_bytes())?;
        out.write_with(&format!("{folder}/data.json"), |stream| {
            stan::write_data(
                &self.model.design,
                &self.model.native,
                &self.config.stan.generate,
                stream,
            )
        })?;
        write("keys.csv", &stan::keys_csv(&self.model.design)?)?;
        write("summary.csv", &report::summary_csv(&[(self.name, &self.fit.summary)])?)?;
        write("effects.csv", &report::effects_csv(&self.figures)?)?;
        for name in OCCASIONAL_FILES {
            out.renew(&format!("{folder}/{name}"));
        }
        if !self.figures.levels.is_empty() {
            write("groups.csv", &report::groups_csv(&self.figures.levels)?)?;
        }
        if !self.figures.curves.is_empty() {
            write("curves.csv", &report::curves_csv(&self.figures.curves)?)?;
        }
        if let Some(diagnosis) = &self.figures.diagnosis {
            report::save_diagnosis(diagnosis, out, folder)?;
        }
        let quantities: Vec<Quantity> =
            self.fit.summary.all().map(|one| one.quantity.clone()).collect();
        let mut files = self.write_chains(out, folder)?;
        files.push(StoredFile::write_with(out, folder, DRAWS_FILE.to_owned(), |stream| {
            write_draws(&quantities, &self.fit.sampled.draws, stream)
        })?);
        Ok(files)
    }

    /// The columns for the chains' CSV files. As text, the groups' levels would take gigabytes.
    fn chain_columns(&self) -> Vec<usize> {
        let (design, names) = (&self.model.design, self.fit.sampled.draws.names());
        let blocks = design.blocks.iter().enumerate().filter(|_| self.model.own_program.is_none());
        let left_out = blocks.flat_map(|(index, own)| {
            let levels = (Some(index) != design.unit_block()).then(|| own.block.name.clone());
            ["raw", "cor_chol"]
                .map(|end| format!("{}_{end}", own.block.name))
                .into_iter()
                .chain(levels)
        });
        let left_out: Vec<String> = left_out.collect();
        let is_kept =
            |name: &str| !left_out.iter().any(|other| name.split('.').next() == Some(other));
        (0..names.len()).filter(|&column| is_kept(&names[column])).collect()
    }

    fn write_chains(&self, out: &OutputFolder, folder: &str) -> Result<Vec<StoredFile>> {
        let (sampler, sampled) = (&self.config.sampler, &self.fit.sampled);
        let write = |name: &str, bytes: &[u8]| {
            StoredFile::write(out, folder, format!("draws/{name}"), bytes)
        };
        out.renew(&format!("{folder}/draws"));
        if sampler.engine == Engine::Cmdstan {
            return sampled.cmdstan_files.iter().map(|(name, bytes)| write(name, bytes)).collect();
        }
        let header = ChainHeader {
            sampler: &format!("{} {}", sampler.engine, sampled.health.method),
            seed: sampler.seed.get() as u32,
            seconds: self.sampling_seconds,
        };
        let chains = (0..sampled.draws.chains()).into_par_iter();
        let columns = self.chain_columns();
        let files =
            chains.flat_map_iter(|chain| stan::to_csv(&sampled.draws, &columns, chain, &header));
        files.map(|(name, text)| write(&name, text.as_bytes())).collect()
    }
}
