//! `run.json`: what was run, on what, and how it went.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::config::{Config, Engine};
use crate::events::InputFile;
use crate::posterior::Worst;
use crate::rows::{Audit, Clock};
use crate::sample::Health;
use crate::verify::Disagreement;

pub const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct RunRecord<'a> {
    pub format_version: u32,
    pub passflow_version: &'static str,
    pub seed: usize,
    pub config: &'a Config,
    pub threads: usize,
    pub reading_seconds: f64,
    pub fits: Vec<&'a FitRecord>,
    pub inputs: &'a [InputFile],
}

#[derive(Serialize)]
pub struct FitRecord {
    pub fit: String,
    /// Under the output folder.
    pub folder: String,
    pub formation: Option<String>,
    pub clock: Clock,
    pub audit: Audit,
    /// For each module.
    pub observations: BTreeMap<String, usize>,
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
