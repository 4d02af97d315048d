//! What a run keeps under `stored/`, so that it can be opened after its input files have gone.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::events::{Match, table};
use crate::fault;
use crate::figures::Figures;
use crate::model::{Estimate, Summary};
use crate::output::{OutputFolder, Stream, sha256_hex};

pub const STORED: &str = "stored";
/// A team's season is one file, and a league's is written and read in parts, side by side.
const MATCHES_PER_FILE: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredFile {
    pub name: String,
    pub sha256: String,
}

impl StoredFile {
    /// Stages the file `name` under `folder`, which is empty for the run's own.
    pub(crate) fn write(
        out: &OutputFolder,
        folder: &str,
        name: String,
        bytes: &[u8],
    ) -> Result<Self> {
        Self::write_with(out, folder, name, |stream| Ok(stream.write_all(bytes)?))
    }

    pub(crate) fn write_with(
        out: &OutputFolder,
        folder: &str,
        name: String,
        fill: impl FnOnce(&mut Stream) -> Result<()>,
    ) -> Result<Self> {
        let sha256 = out.write_with(format!("{folder}/{name}").trim_start_matches('/'), fill)?;
        Ok(Self { name, sha256 })
    }

    /// Its path, once it is found to be as it was written.
    pub(crate) fn checked_path(&self, folder: &Path) -> Result<PathBuf> {
        let path = under(folder, &self.name)?;
        let bytes = std::fs::read(&path).ok();
        ensure!(
            bytes.is_some_and(|bytes| sha256_hex(&bytes) == self.sha256),
            fault!("{} is missing or has been changed", path.display(); "{FIT_AGAIN}")
        );
        Ok(path)
    }
}

pub(crate) const FIT_AGAIN: &str =
    "copy the run's whole folder again, or make it anew with `passflow fit`";

/// A run may come from somebody else, and must not lead to other files than its own.
pub(crate) fn under(folder: &Path, name: &str) -> Result<PathBuf> {
    ensure!(
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_))),
        fault!("the run in {} names `{name}`, which is outside it", folder.display(); "{FIT_AGAIN}")
    );
    Ok(folder.join(name))
}

/// Stages matches as flat tables in `folder`/`subfolder`, and drops the files that were there.
pub(crate) fn write_matches(
    matches: &[&Match],
    out: &OutputFolder,
    folder: &str,
    subfolder: &str,
) -> Result<Vec<StoredFile>> {
    out.renew(format!("{folder}/{subfolder}").trim_start_matches('/'));
    let write = |(index, matches): (usize, &[&Match])| {
        let bytes = table::parquet_bytes(table::frame(matches.iter().copied())?)?;
        StoredFile::write(out, folder, format!("{subfolder}/matches-{}.parquet", index + 1), &bytes)
    };
    matches.par_chunks(MATCHES_PER_FILE).enumerate().map(write).collect()
}

/// A quantity's name, and its estimate for a later update to compare with.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredTerm {
    pub module: String,
    pub term: String,
    /// The 2.5%, 50% and 97.5% quantiles, if the data inform it. An effect is centred within its team.
    pub quantiles: Option<[f64; 3]>,
}

impl StoredTerm {
    pub(crate) fn all(summary: &Summary, figures: &Figures) -> Vec<Self> {
        let effects =
            figures.teams.iter().flat_map(|team| &team.units).flat_map(|unit| &unit.effects);
        let centred: BTreeMap<&str, _> =
            effects.map(|(_, quantity, judged)| (&*quantity.column, judged.posterior)).collect();
        let term = |Estimate { quantity, interval, .. }: &Estimate| {
            let interval = centred.get(&*quantity.column).unwrap_or(interval);
            let quantiles = [interval.lower, interval.median, interval.upper];
            let is_known = quantity.informed && quantiles.iter().all(|value| value.is_finite());
            let (module, term) = (quantity.module.clone(), quantity.term.clone());
            Self { module, term, quantiles: is_known.then_some(quantiles) }
        };
        summary.estimates.iter().map(term).collect()
    }
}

pub(crate) fn write_terms(
    terms: &[StoredTerm],
    out: &OutputFolder,
    folder: &str,
) -> Result<StoredFile> {
    StoredFile::write(out, folder, format!("{STORED}/terms.json"), &serde_json::to_vec(terms)?)
}

/// The config's keys that name a file of the user's, each with the ending of such a file.
pub(crate) fn own_paths(
    config: &mut Config,
) -> [(&'static str, &'static str, &mut Option<PathBuf>); 4] {
    [
        ("lineups", "csv", &mut config.data.lineups),
        ("locations", "csv", &mut config.data.locations),
        ("program", "stan", &mut config.stan.program),
        ("template", "tera", &mut config.stan.template),
    ]
}

/// Stages copies of those files. They are named by their content, since the folders of an earlier
/// run's teams may still need earlier ones.
pub(crate) fn write_own_files(
    config: &Config,
    out: &OutputFolder,
) -> Result<BTreeMap<String, StoredFile>> {
    let mut copies = BTreeMap::new();
    for (key, ending, path) in own_paths(&mut config.clone()) {
        let Some(path) = path else { continue };
        let bytes =
            std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let name = format!("{STORED}/{key}-{}.{ending}", &sha256_hex(&bytes)[..12]);
        copies.insert(key.to_owned(), StoredFile::write(out, "", name, &bytes)?);
    }
    Ok(copies)
}
