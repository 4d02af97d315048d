//! Which teams and formations to keep.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::locations::Locations;
use super::team::{Outing, team_rows};
use super::{Graphs, Rules, TeamRows};
use crate::config::DataConfig;
use crate::events::{Formation, InputFile, Kind, Match};
use crate::lookup::{fold, help_for_unknown};
use crate::progress::Progress;

/// With no team named, those with under this share of the most frequent team's matches are
/// skipped. They are the opponents in one club's files.
const MIN_SHARE_OF_MATCHES: f64 = 1.0 / 3.0;

#[derive(Clone, Copy)]
enum FormationFilter {
    MostUsed,
    Any,
    Only(&'static Formation),
}

/// The `[data]` table's choices, checked before any file is read.
pub struct Selection {
    teams: Vec<String>,
    filter: FormationFilter,
    graphs: Graphs,
    locations: Option<Locations>,
}

impl Selection {
    pub fn new(data: &DataConfig) -> Result<Self> {
        let filter = match data.formation.as_deref() {
            None => FormationFilter::MostUsed,
            Some(label) if fold(label) == "any" => FormationFilter::Any,
            Some(label) => FormationFilter::Only(
                Formation::named(label).map_err(|error| anyhow::anyhow!("{error}, or any"))?,
            ),
        };
        Ok(Self {
            teams: data.teams.clone(),
            filter,
            graphs: Graphs::new(&data.graphs)?,
            locations: data.locations.as_deref().map(Locations::read).transpose()?,
        })
    }

    /// The table of locations, for the record of a run.
    pub(super) fn input(&self) -> Option<InputFile> {
        self.locations.as_ref().map(|table| table.input.clone())
    }

    /// The rows of each selected team, in the order asked for, or else by name.
    pub fn rows(
        &self,
        matches: &[Match],
        rules: impl Into<Rules>,
        progress: &Progress,
    ) -> Result<Vec<TeamRows>> {
        let rules = rules.into();
        let teams = self.teams(matches, progress)?;
        let all: Vec<TeamRows> =
            teams.par_iter().map(|outings| self.team_rows(outings, rules)).collect();
        for game in matches.iter().filter(|game| !game.score_is_sound()) {
            if all.iter().any(|rows| game.teams.iter().any(|team| team.name == rows.team)) {
                progress.warn(&format!(
                    "{}, so its game state is unknown and it is left out",
                    wrong_score(game)
                ));
            }
        }
        if let Some(unused) = self.locations.as_ref().and_then(|table| table.unused(matches)) {
            progress.warn(&unused);
        }
        let none_kept = all.iter().all(|rows| rows.passes.is_empty());
        let mut kept = Vec::new();
        for (rows, outings) in all.into_iter().zip(&teams) {
            if !rows.passes.is_empty() {
                kept.push(rows);
            } else if none_kept || !self.teams.is_empty() {
                let used: Vec<&str> =
                    passes_by_formation(outings).iter().map(|one| &*one.0.name).collect();
                bail!(
                    "{} has no passes to fit: {}\nhelp: its formations are {}; `passflow inspect` shows what was dropped",
                    rows.team,
                    rows.audit,
                    used.join(", ")
                );
            } else {
                progress.warn(&format!("skipped {}: {}", rows.team, rows.audit));
            }
        }
        Ok(kept)
    }

    /// The matches of the named teams or, with none named, all of them.
    pub fn matches<'a>(&self, matches: &'a [Match], progress: &Progress) -> Result<Vec<&'a Match>> {
        if self.teams.is_empty() {
            return Ok(matches.iter().collect());
        }
        let outings = self.teams(matches, progress)?.concat();
        let is_selected = |game: &&Match| outings.iter().any(|outing| outing.game.id == game.id);
        Ok(matches.iter().filter(is_selected).collect())
    }

    pub(super) fn team_rows(&self, outings: &[Outing], rules: Rules) -> TeamRows {
        let formation = match self.filter {
            FormationFilter::MostUsed => passes_by_formation(outings).first().map(|one| one.0),
            FormationFilter::Any => None,
            FormationFilter::Only(formation) => Some(formation),
        };
        team_rows(outings, formation, rules, &self.graphs, self.locations.as_ref())
    }

    /// Each selected team's matches.
    pub(super) fn teams<'a>(
        &self,
        matches: &'a [Match],
        progress: &Progress,
    ) -> Result<Vec<Vec<Outing<'a>>>> {
        let mut by_name: BTreeMap<&str, Vec<Outing>> = BTreeMap::new();
        for game in matches {
            for (side, team) in game.teams.iter().enumerate() {
                by_name.entry(&team.name).or_default().push(Outing { game, side });
            }
        }
        if self.teams.is_empty() {
            let most = by_name.values().map(Vec::len).max().unwrap_or(0) as f64;
            let (frequent, rare): (Vec<_>, Vec<_>) = by_name
                .into_iter()
                .partition(|(_, outings)| outings.len() as f64 >= MIN_SHARE_OF_MATCHES * most);
            if !rare.is_empty() {
                let names: Vec<&str> = rare.iter().map(|one| one.0).collect();
                progress.warn(&format!(
                    "skipped teams with few matches (--team keeps one): {}",
                    names.join(", ")
                ));
            }
            return Ok(frequent.into_iter().map(|one| one.1).collect());
        }
        let names: Vec<&str> = by_name.keys().copied().collect();
        let mut teams = Vec::new();
        for wanted in &self.teams {
            let name = names.iter().find(|name| fold(name) == fold(wanted)).with_context(|| {
                format!(
                    "there is no team `{wanted}` in the data\n{}",
                    help_for_unknown(wanted, &names)
                )
            })?;
            teams.extend(by_name.remove(name));
        }
        Ok(teams)
    }
}

pub(crate) fn wrong_score(game: &Match) -> String {
    let [counted, official] =
        [game.score(), game.official_score.unwrap_or_default()].map(|[a, b]| format!("{a}-{b}"));
    format!("{}: match {} ended {official}, but its events give {counted}", game.source, game.id)
}

/// The formations used, with the one that has the most passes first.
fn passes_by_formation(outings: &[Outing]) -> Vec<(&'static Formation, usize)> {
    let mut counts: BTreeMap<&str, (&'static Formation, usize)> = BTreeMap::new();
    for &Outing { game, side } in outings {
        for (stint, events) in game.stints_with_events(side) {
            let passes =
                game.events[events].iter().filter(|one| one.side == side && one.kind == Kind::Pass);
            let count = if game.score_is_sound() { passes.count() } else { 0 };
            counts.entry(&stint.formation.name).or_insert((stint.formation, 0)).1 += count;
        }
    }
    let mut counts: Vec<_> = counts.into_values().collect();
    counts.sort_by_key(|one| std::cmp::Reverse(one.1));
    counts
}
