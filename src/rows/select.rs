//! Which teams, matches and formations to keep.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::filter::{MatchFilter, ensure_any_wanted, nothing_left, outings_by_team};
use super::locations::Locations;
use super::team::{Outing, team_rows};
use super::{DataConfig, Graphs, MOST_USED, RarePositions, Rules, TeamRows, WrongScores};
use crate::events::{Formation, InputFile, Kind, Match, Omission, Omitted, Provider};
use crate::lookup::{fold, spelling, team_named};
use crate::progress::Progress;
use crate::{Fault, fault};

/// In one club's files, opponents with under this share of its matches are skipped.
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
    /// With none named, these are kept however few their matches.
    fitted_before: Vec<String>,
    formation: FormationFilter,
    pub(super) filter: MatchFilter,
    wrong_scores: WrongScores,
    pub(super) rare_positions: RarePositions,
    pub(super) graphs: Graphs,
    pub(super) locations: Option<Locations>,
}

impl Selection {
    pub fn new(data: &DataConfig) -> Result<Self> {
        let formation = match data.formation.as_deref() {
            None => FormationFilter::Any,
            Some(label) if spelling(label) == spelling(MOST_USED) => FormationFilter::MostUsed,
            Some(label) if fold(label) == "any" => FormationFilter::Any,
            Some(label) => FormationFilter::Only(Formation::named(label).map_err(|fault| {
                Fault { mend: format!("{}, any or {MOST_USED}", fault.mend), ..fault }
            })?),
        };
        Ok(Self {
            teams: data.teams.clone(),
            fitted_before: Vec::new(),
            formation,
            filter: MatchFilter::new(data)?,
            wrong_scores: data.wrong_scores.unwrap_or_default(),
            rare_positions: data.rare_positions.unwrap_or_default(),
            graphs: Graphs::new(&data.graphs)?,
            locations: data.locations.as_deref().map(Locations::read).transpose()?,
        })
    }

    /// A team that a run has fitted stays fitted when matches are added to it.
    pub fn keeping(self, fitted_before: Vec<String>) -> Self {
        Self { fitted_before, ..self }
    }

    pub(super) fn names_teams(&self) -> bool {
        !self.teams.is_empty()
    }

    pub(super) fn keeps(&self, game: &Match) -> bool {
        self.wrong_scores == WrongScores::Keep || game.score_is_sound()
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
        Ok(self.rows_and_omissions(matches, rules.into(), progress)?.0)
    }

    /// Also gives the teams that were skipped.
    pub(super) fn rows_and_omissions(
        &self,
        matches: &[Match],
        rules: Rules,
        progress: &Progress,
    ) -> Result<(Vec<TeamRows>, Vec<Omission>)> {
        let (teams, mut skipped) = self.teams(matches)?;
        let all: Vec<TeamRows> =
            teams.par_iter().map(|outings| self.team_rows(outings, rules)).collect();
        for game in wanted_matches(&teams).filter(|game| !game.score_is_sound()) {
            let fate =
                if self.keeps(game) { "its game state is unknown" } else { "it is left out" };
            progress.warn(&format!("{}, so {fate}", wrong_score(game)));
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
                    self.passes_by_formation(outings).iter().map(|one| &*one.0.name).collect();
                bail!(fault!(
                    "{} has no passes to fit: {}", rows.team, rows.audit;
                    "its formations are {}; `passflow inspect` shows what was dropped", used.join(", ")
                ));
            } else {
                skipped.push(
                    Omitted::Team.of(rows.team, format!("it has no passes to fit: {}", rows.audit)),
                );
            }
        }
        Omitted::Team.line(&skipped).inspect(|line| progress.warn(line));
        Ok((kept, skipped))
    }

    /// The matches that the filters keep for any selected team. With no choice made, all of them.
    pub fn matches<'a>(&self, matches: &'a [Match]) -> Result<Vec<&'a Match>> {
        if self.teams.is_empty() && self.filter.keeps_all() {
            return Ok(matches.iter().collect());
        }
        Ok(wanted_matches(&self.teams(matches)?.0).collect())
    }

    pub(super) fn team_rows(&self, outings: &[Outing], rules: Rules) -> TeamRows {
        let formation = match self.formation {
            FormationFilter::MostUsed => self.passes_by_formation(outings).first().map(|one| one.0),
            FormationFilter::Any => None,
            FormationFilter::Only(formation) => Some(formation),
        };
        team_rows(outings, formation, rules, self)
    }

    /// Each selected team's matches, wanted or not, and the teams that are skipped though none is named.
    pub(super) fn teams<'a>(
        &self,
        matches: &'a [Match],
    ) -> Result<(Vec<Vec<Outing<'a>>>, Vec<Omission>)> {
        let (candidates, mut skipped) = self.unfiltered_teams(matches)?;
        let (mut teams, opponents) = (Vec::new(), self.filter.opponents(matches)?);
        for mut outings in candidates {
            self.filter.mark(&mut outings, &opponents)?;
            let team = &outings[0].game.teams[outings[0].side].name;
            match ensure_any_wanted(team, &outings) {
                Ok(()) => teams.push(outings),
                Err(error) if self.names_teams() => return Err(error),
                Err(_) => {
                    skipped.push(Omitted::Team.of(team, "the filters leave out all its matches"))
                }
            }
        }
        ensure!(
            !teams.is_empty() || self.filter.keeps_all(),
            nothing_left("the data", matches.iter())
        );
        Ok((teams, skipped))
    }

    fn unfiltered_teams<'a>(
        &self,
        matches: &'a [Match],
    ) -> Result<(Vec<Vec<Outing<'a>>>, Vec<Omission>)> {
        let mut by_name = outings_by_team(matches);
        if self.names_teams() {
            let names: Vec<&str> = by_name.keys().copied().collect();
            let mut teams = Vec::new();
            for wanted in &self.teams {
                teams.extend(by_name.remove(team_named(wanted, &names)?));
            }
            return Ok((teams, Vec::new()));
        }
        let club =
            by_name.iter().find(|(_, outings)| outings.len() == matches.len()).map(|one| *one.0);
        let (mut teams, mut skipped) = (Vec::new(), Vec::new());
        for (name, outings) in by_name {
            let is_thin = (outings.len() as f64) < MIN_SHARE_OF_MATCHES * matches.len() as f64;
            match club.filter(|_| is_thin && !self.fitted_before.iter().any(|team| team == name)) {
                Some(club) => skipped.push(Omitted::Team.of(
                    name,
                    format!(
                        "it is only an opponent in the matches of {club}; name it to have it fitted"
                    ),
                )),
                None => teams.push(outings),
            }
        }
        Ok((teams, skipped))
    }

    /// The formations used, with the one that has the most passes first.
    fn passes_by_formation(&self, outings: &[Outing]) -> Vec<(&'static Formation, usize)> {
        let mut counts: BTreeMap<&str, (&'static Formation, usize)> = BTreeMap::new();
        for &Outing { game, side, .. } in outings.iter().filter(|outing| outing.is_wanted) {
            for (stint, events) in game.stints_with_events(side) {
                let passes = game.events[events]
                    .iter()
                    .filter(|one| one.side == side && one.kind == Kind::Pass);
                let count = if self.keeps(game) { passes.count() } else { 0 };
                counts.entry(&stint.formation.name).or_insert((stint.formation, 0)).1 += count;
            }
        }
        let mut counts: Vec<_> = counts.into_values().collect();
        counts.sort_by_key(|one| std::cmp::Reverse(one.1));
        counts
    }
}

/// Each once, in the order of play.
fn wanted_matches<'a>(teams: &[Vec<Outing<'a>>]) -> impl Iterator<Item = &'a Match> + use<'a> {
    let wanted = teams.iter().flatten().filter(|outing| outing.is_wanted);
    wanted.map(|outing| (outing.index, outing.game)).collect::<BTreeMap<_, _>>().into_values()
}

pub(crate) fn wrong_score(game: &Match) -> String {
    let [counted, official] =
        [game.score(), game.official_score.unwrap_or_default()].map(|[a, b]| format!("{a}-{b}"));
    format!("{}: match {} ended {official}, but its events give {counted}", game.source, game.id)
}

/// A sentence on teams whose matches come from different providers, if there are such.
pub fn mixed_providers(providers: impl IntoIterator<Item = Provider>) -> Option<String> {
    let providers: BTreeSet<Provider> = providers.into_iter().collect();
    let phrases: Vec<&str> = providers.iter().map(|provider| provider.phrase()).collect();
    (phrases.len() > 1).then(|| {
        format!(
            "The matches are from {}, which define passes and time them differently, so teams can be compared only within each.",
            phrases.join(" and ")
        )
    })
}
