//! `update`: a refit on a run's stored matches and some new ones, and what moved.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::StoredRun;
use super::storage::StoredTerm;
use crate::config::{Config, DataConfig};
use crate::events::{self, InputFile, Match, Omission, Omitted, Provider};
use crate::fault;
use crate::lookup::only_match;
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::rows::{Dataset, Selection};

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
    pub(crate) fn config(&self, run: &StoredRun) -> Config {
        let mut config = run.config.clone();
        let data = &mut config.data;
        data.path.retain(|path| !self.data.contains(path));
        data.path.extend(self.data.iter().cloned());
        data.lineups = self.lineups.clone().or(data.lineups.take());
        data.locations = self.locations.clone().or(data.locations.take());
        if run.in_fit_folder {
            data.teams = run.team_names();
        }
        config
    }

    /// Also gives `config` the present names of its teams.
    pub(crate) fn read(
        &self,
        run: &StoredRun,
        config: &mut Config,
        progress: &Progress,
    ) -> Result<Dataset> {
        let stored = {
            let _spinner = progress.spinner("opening the run");
            run.matches()?.matches
        };
        let had_match_files = stored.iter().any(|game| game.provider == Provider::Wyscout)
            && !stored.iter().any(events::lacks_its_match_file);
        let former_ids = ids_by_name(&stored);
        let data = DataConfig { path: self.data.clone(), ..config.data.clone() };
        let season = events::read_beside(stored, &data, progress)?;
        if let Some(game) =
            season.matches.iter().find(|game| had_match_files && events::lacks_its_match_file(game))
        {
            bail!(fault!(
                "{}: match {} is in no matches file, as the run's others were, so its line-ups would be guessed", game.source, game.id;
                "pass Wyscout's matches, players and teams files with --data too"
            ));
        }

        // A team may have changed its name, or the spelling that is shown.
        let ids = ids_by_name(&season.matches);
        let names: Vec<&str> = ids.keys().map(String::as_str).collect();
        let present_name = |name: &String| {
            let by_id = names.iter().position(|present| former_ids.get(name) == ids.get(*present));
            by_id
                .or_else(|| only_match(name, &names))
                .map_or(name.clone(), |index| names[index].to_owned())
        };
        config.data.rename_teams(present_name);
        let selection = Selection::new(&config.data)?
            .keeping(run.team_names().iter().map(present_name).collect());
        let mut dataset = Dataset::select(season, &selection, config.model.rules(), progress)?;
        run.pin_formations(&mut dataset, config)?;

        let still_skipped: Vec<Omission> =
            run.skipped.iter().filter(|one| still_holds(one, &dataset)).cloned().collect();
        dataset.omissions.extend(still_skipped);
        dataset.omissions.sort();
        let is_known = |input: &InputFile| run.inputs.iter().any(|old| old.sha256 == input.sha256);
        dataset.inputs.retain(|input| !is_known(input));
        dataset.inputs.splice(..0, run.inputs.iter().cloned());
        Ok(dataset)
    }
}

fn ids_by_name(matches: &[Match]) -> BTreeMap<String, (Provider, String)> {
    let teams =
        matches.iter().flat_map(|game| game.teams.iter().map(move |team| (game.provider, team)));
    teams.map(|(provider, team)| (team.name.clone(), (provider, team.id.clone()))).collect()
}

/// Whether an earlier run's omission is neither made good by the new files, nor found again.
fn still_holds(omission: &Omission, dataset: &Dataset) -> bool {
    let is_open = match omission.kind {
        Omitted::BadFile => {
            !dataset.inputs.iter().any(|input| Path::new(&omission.name).starts_with(&input.path))
        }
        Omitted::MatchWithoutEvents => dataset.matches.iter().all(|game| game.id != omission.name),
        _ => false,
    };
    is_open && dataset.omissions.iter().all(|now| now.name != omission.name)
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
    pub(crate) fn since(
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
        let is_new = |id: &&String| earlier.is_none_or(|earlier| !earlier.match_ids.contains(id));
        Ok(Self { earlier_matches, new_matches: match_ids.iter().filter(is_new).count(), terms })
    }
}
