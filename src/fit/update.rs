//! `update`: a refit on a run's stored matches and some new ones, and what moved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::StoredRun;
use super::storage::StoredTerm;
use crate::config::{Config, DataConfig};
use crate::events::{self, InputFile};
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::rows::Dataset;

/// A 95% interval of a normal law is this many SDs wide.
const SDS_IN_INTERVAL: f64 = 3.92;

/// What an update brings.
#[derive(Clone, Debug, Default)]
pub struct Additions {
    /// Files and folders of matches. Those that the run already has count once.
    pub data: Vec<PathBuf>,
    /// In place of the run's `data.lineups`.
    pub lineups: Option<PathBuf>,
    /// In place of the run's `data.locations`.
    pub locations: Option<PathBuf>,
}

impl Additions {
    /// The config of a fit of all the data.
    pub(super) fn config(&self, run: &StoredRun) -> Config {
        let mut config = run.config.clone();
        let data = &mut config.data;
        data.path.retain(|path| !self.data.contains(path));
        data.path.extend(self.data.iter().cloned());
        data.lineups = self.lineups.clone().or(data.lineups.take());
        data.locations = self.locations.clone().or(data.locations.take());
        if run.in_fit_folder {
            data.teams = run.fits[0].teams.iter().map(|team| team.team.clone()).collect();
        }
        config
    }

    pub(super) fn read(
        &self,
        run: &StoredRun,
        config: &Config,
        progress: &Progress,
    ) -> Result<Dataset> {
        let _spinner = progress.spinner("reading");
        let stored = run.match_paths()?;
        let data = DataConfig { path: [&stored[..], &self.data].concat(), ..config.data.clone() };
        let season = events::read(&data, &Progress::default())?;
        let is_new =
            |source: &String| !stored.iter().any(|path| path.display().to_string() == *source);
        if !season.matches.iter().map(|game| &game.source).chain(&season.repeated).any(is_new) {
            let paths: Vec<String> =
                self.data.iter().map(|path| path.display().to_string()).collect();
            bail!(
                "there are no match events in {}\nhelp: pass the new matches' files with --data",
                paths.join(", ")
            );
        }
        let mut dataset = Dataset::of(season, config, progress)?;
        run.pin_formations(&mut dataset, config)?;
        let is_known = |input: &InputFile| run.inputs.iter().any(|old| old.sha256 == input.sha256);
        dataset.inputs.retain(|input| !stored.contains(&input.path) && !is_known(input));
        dataset.inputs.splice(..0, run.inputs.iter().cloned());
        Ok(dataset)
    }
}

/// How a fit differs from the one that it updates.
#[derive(Clone, Debug)]
pub struct Movement {
    pub earlier_matches: usize,
    pub new_matches: usize,
    /// Every term that the data now inform: the largest shifts first, and the new ones last.
    pub terms: Vec<MovedTerm>,
}

/// Effects are centred within their team.
#[derive(Clone, Debug)]
pub struct MovedTerm {
    pub module: String,
    pub term: String,
    /// `None` if the earlier fit lacked it, or could not inform it.
    pub before: Option<Interval>,
    pub after: Interval,
}

impl MovedTerm {
    /// The change in the median, in the earlier posterior's SDs.
    pub fn shift(&self) -> Option<f64> {
        let before = self.before?;
        Some((self.after.median - before.median) * SDS_IN_INTERVAL / (before.upper - before.lower))
    }
}

impl Movement {
    /// A fit that `run` lacks has nothing but new matches and terms.
    pub(super) fn since(
        run: &StoredRun,
        fit: &str,
        match_ids: &[String],
        terms: &[StoredTerm],
    ) -> Result<Self> {
        let interval = |term: &StoredTerm| {
            term.quantiles.map(|[lower, median, upper]| Interval { median, lower, upper })
        };
        let earlier = run.fits.iter().find(|earlier| earlier.fit == fit);
        let earlier_terms = earlier.map_or(Ok(Vec::new()), |earlier| earlier.terms())?;
        let before: BTreeMap<_, _> =
            earlier_terms.iter().map(|term| ((&term.module, &term.term), term)).collect();
        let moved = |now: &StoredTerm| {
            Some(MovedTerm {
                module: now.module.clone(),
                term: now.term.clone(),
                before: before.get(&(&now.module, &now.term)).and_then(|term| interval(term)),
                after: interval(now)?,
            })
        };
        let mut terms: Vec<MovedTerm> = terms.iter().filter_map(moved).collect();
        let size = |term: &MovedTerm| term.shift().map_or(-1.0, f64::abs);
        terms.sort_by(|a, b| size(b).total_cmp(&size(a)));
        let earlier_matches = earlier.map_or(0, |earlier| earlier.match_ids.len());
        Ok(Self {
            earlier_matches,
            new_matches: match_ids.len().saturating_sub(earlier_matches),
            terms,
        })
    }
}
