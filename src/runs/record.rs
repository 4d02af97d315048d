//! `run.json`: what was run, on what, and how it went.

use std::collections::BTreeMap;

use serde::Serialize;

use super::storage::StoredFile;
use crate::config::{Config, Engine};
use crate::events::{InputFile, Omission, Provider};
use crate::model::Worst;
use crate::rows::{Audit, Clock};
use crate::sample::Health;
use crate::verify::Disagreement;

/// Of `run.json` and of every file that it lists.
pub const FORMAT_VERSION: u32 = 3;

#[derive(Serialize)]
pub struct RunRecord<'a> {
    pub format_version: u32,
    pub passflow_version: &'static str,
    /// This is the copy in one fit's folder.
    pub in_fit_folder: bool,
    pub seed: usize,
    pub config: &'a Config,
    pub threads: usize,
    pub reading_seconds: f64,
    pub fits: Vec<&'a FitRecord>,
    pub failed: &'a [Failure],
    /// Files, teams and matches that were not used.
    pub skipped: &'a [Omission],
    /// Folders beside its own that hold earlier results.
    pub stale: &'a [String],
    /// Copies of the files that the config names, by key, under the run's folder.
    pub own_files: &'a BTreeMap<String, StoredFile>,
    /// The matches that no fit has, since their teams failed or were skipped, under the run's folder.
    pub unfitted_matches: &'a [StoredFile],
    pub inputs: &'a [InputFile],
}

/// A team that could not be fitted.
#[derive(Serialize)]
pub struct Failure {
    pub fit: String,
    pub reason: String,
}

#[derive(Serialize)]
pub struct FitRecord {
    pub fit: String,
    /// Under the output folder.
    pub folder: String,
    pub clock: Clock,
    pub teams: Vec<TeamRecord>,
    /// For each module.
    pub observations: BTreeMap<String, usize>,
    /// For each module, the observations that were left out for lack of a covariate's value.
    pub incomplete: BTreeMap<String, usize>,
    /// Terms that the data say nothing about.
    pub uninformed: Vec<String>,
    pub engine: Engine,
    pub sampler: Health,
    pub chains: usize,
    pub draws_per_chain: usize,
    pub diagnostics: Worst,
    /// Why the draws cannot be trusted, if they cannot.
    pub doubt: Option<String>,
    /// Building the design and expanding the likelihood.
    pub preparing_seconds: f64,
    /// Any compilation, sampling and summarising.
    pub sampling_seconds: f64,
    pub stan_check: StanCheck,
    /// Of the matches that gave a pass.
    pub match_ids: Vec<String>,
    /// These and the next two are under the fit's folder.
    pub match_files: Vec<StoredFile>,
    pub draw_files: Vec<StoredFile>,
    pub terms_file: StoredFile,
}

#[derive(Serialize)]
pub struct TeamRecord {
    pub team: String,
    /// `None` for any.
    pub formation: Option<String>,
    /// The one with the most passes.
    pub main_formation: Option<String>,
    #[serde(serialize_with = "by_name")]
    pub provider: Provider,
    pub audit: Audit,
}

fn by_name<S: serde::Serializer>(provider: &Provider, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(provider.name())
}

/// The comparison of the native density with Stan's, at posterior draws.
#[derive(Clone, Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum StanCheck {
    NotRun {
        reason: String,
    },
    Compared {
        agrees: bool,
        cmdstan_version: String,
        through: &'static str,
        relative_error: Disagreement,
    },
}

impl FitRecord {
    /// Whether it converged, and Stan did not disagree.
    pub fn is_sound(&self) -> bool {
        self.doubt.is_none()
            && !matches!(self.stan_check, StanCheck::Compared { agrees: false, .. })
    }
}
