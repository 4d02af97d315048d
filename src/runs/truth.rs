//! Parameter values for a simulation, from a file or a stored run.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::StoredRun;
use crate::fault;
use crate::progress::Progress;
use crate::study::{Choice, Fitted, Truth};

const MAX_BYTES: u64 = 10 << 20;

impl Truth {
    /// One for each chosen fit in a CSV file, or in the folder that `fit` wrote.
    pub fn read(path: &Path, choice: &Choice, progress: &Progress) -> Result<Vec<Self>> {
        let file = if path.is_dir() { path.join("summary.csv") } else { path.to_owned() };
        // The record beside a summary has its clock and formations.
        let record = file.with_file_name("run.json");
        let is_stored = path.is_dir() || (file.ends_with("summary.csv") && record.is_file());
        let run = is_stored
            .then(|| StoredRun::open(if path.is_dir() { path } else { &record }))
            .transpose()?;
        let read = || {
            let size = file.metadata()?.len();
            ensure!(
                size <= MAX_BYTES,
                fault!("it is over 10 MB"; "pass a table of parameters, not of events")
            );
            Self::parse(&std::fs::read(&file)?, choice, run.as_ref().map(fitted).as_ref(), progress)
        };
        read().with_context(|| format!("cannot take parameters from {}", file.display()))
    }
}

fn fitted(run: &StoredRun) -> Fitted<'_> {
    let formations = run.fits.iter().flat_map(|fit| &fit.teams).filter_map(|team| {
        Some((&*team.team, team.formation.as_deref().or(team.main_formation.as_deref())?))
    });
    Fitted { config: &run.config, formations: formations.collect() }
}
