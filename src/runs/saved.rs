//! The results of a run that has just been saved.

use super::{Failure, FitRecord, Movement};
use crate::config::Config;
use crate::events::Omission;
use crate::figures::Figures;
use crate::model::Summary;
use crate::verify::Probe;

/// What a run's reports are made from.
pub struct SavedRun {
    pub config: Config,
    pub fits: Vec<SavedFit>,
    /// The teams that could not be fitted.
    pub failed: Vec<Failure>,
    /// Files, teams and matches that were not used.
    pub skipped: Vec<Omission>,
    /// Folders under `out` that hold earlier results.
    pub stale: Vec<String>,
}

impl SavedRun {
    /// Whether every team was fitted, and no fit is in doubt.
    pub fn is_sound(&self) -> bool {
        self.failed.is_empty() && self.fits.iter().all(|fit| fit.record.is_sound())
    }
}

/// The results of one team or league. Its draws are on disk.
pub struct SavedFit {
    pub record: FitRecord,
    pub summary: Summary,
    pub figures: Figures,
    pub program: String,
    /// If it updates an earlier run.
    pub movement: Option<Movement>,
    /// `None` for the user's own Stan program, which the native density need not match.
    pub(crate) probe: Option<Probe>,
}
