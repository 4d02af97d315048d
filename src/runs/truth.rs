//! Parameter values for a simulation, from a file or a stored run.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{LoadedFit, StoredRun};
use crate::fault;
use crate::progress::Progress;
use crate::study::{Choice, Fitted, Truth, chosen, entries_by_fit};

const MAX_BYTES: u64 = 10 << 20;

impl Truth {
    /// One for each chosen fit in a CSV file, or in the folder that `fit` wrote.
    pub fn read(path: &Path, choice: &Choice, progress: &Progress) -> Result<Vec<Self>> {
        let record = path.with_file_name("run.json");
        let read = || {
            if path.is_dir() || path.ends_with("run.json") {
                Self::of_run(&StoredRun::open(path)?, None, choice, progress)
            } else if path.ends_with("summary.csv") && record.is_file() {
                Self::of_run(
                    &StoredRun::open(&record)?,
                    Some(&table_bytes(path)?),
                    choice,
                    progress,
                )
            } else {
                Self::parse(&table_bytes(path)?, choice, progress)
            }
        };
        read().with_context(|| format!("cannot take parameters from {}", path.display()))
    }

    /// The values of `summary`, which may have been edited, replace the posterior medians.
    fn of_run(
        run: &StoredRun,
        summary: Option<&[u8]>,
        choice: &Choice,
        progress: &Progress,
    ) -> Result<Vec<Self>> {
        ensure!(
            !run.config.stan.is_own(),
            fault!(
                "it is a fit of your own Stan program, which passflow cannot simulate";
                "use the program's generated quantities"
            )
        );
        ensure!(
            choice.table.is_none(),
            fault!("a fit has no published tables"; "leave out --table")
        );
        let listed =
            summary.map(|bytes| entries_by_fit(bytes, None)).transpose()?.unwrap_or_default();
        let fits = run.fits.iter().map(|fit| (fit.fit.clone(), ())).collect();
        let truth = |(name, ()): (String, ())| {
            let LoadedFit { name, teams, design, draws, .. } = run.load(Some(&name), progress)?;
            let entries = listed.iter().find(|fit| fit.0 == name).map_or(&[][..], |fit| &fit.1);
            let fit = Fitted { name, config: &run.config, teams, design, draws };
            Self::of_fit(fit, entries, choice, progress)
        };
        chosen(fits, &choice.fits)?.into_iter().map(truth).collect()
    }
}

fn table_bytes(file: &Path) -> Result<Vec<u8>> {
    ensure!(
        file.metadata()?.len() <= MAX_BYTES,
        fault!("it is over 10 MB"; "pass a table of parameters, not of events")
    );
    Ok(std::fs::read(file)?)
}
