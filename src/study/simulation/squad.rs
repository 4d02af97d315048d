//! Who plays a simulated season, and what it borrows from the fitted one.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use chrono::{Days, NaiveDate};

use crate::design::{Design, Frozen, Module, ModuleDesign, Value};
use crate::events::{Extra, Formation};
use crate::fault;
use crate::rows::{Graphs, Lineup, MatchFacts, TeamRows};

/// A fitted event that lends its values in the user's own columns: its match and its index there.
pub type Donor = (usize, usize);

#[derive(Debug)]
pub struct Squad {
    /// The team's names and one line-up, with no observations.
    pub sheet: TeamRows,
    /// The fitted matches, in order. None for a table.
    pub matches: Vec<MatchFacts>,
    /// Those of them that have rows.
    pub played: Vec<usize>,
    /// For the team's own actions, and for the opponents' failures.
    pub own_columns: [OwnColumns; 2],
}

#[derive(Debug, Default)]
pub struct OwnColumns {
    pub names: BTreeSet<String>,
    /// In order. Each is a row of every module that reads the columns.
    donors: Vec<Donor>,
}

/// The index in [`Squad::own_columns`] of those that a module reads.
pub fn columns_of(module: Module) -> usize {
    usize::from(module == Module::Turnover)
}

impl Squad {
    /// With players who are named after their positions.
    pub fn nameless(team: &str, formation: &'static Formation, graphs: &Graphs) -> Self {
        let slots: Vec<_> = formation.slots.keys().copied().zip(0..).collect();
        let positions: Vec<String> = slots.iter().map(|slot| slot.0.name().to_owned()).collect();
        let players: Vec<String> = positions.iter().map(|own| format!("{team} {own}")).collect();
        let sheet = TeamRows {
            team: team.to_owned(),
            team_id: team.to_owned(),
            player_ids: players.clone(),
            players,
            lineups: vec![Lineup::new(formation, &slots, &positions, graphs)],
            positions,
            ..TeamRows::default()
        };
        Self { sheet, matches: Vec::new(), played: Vec::new(), own_columns: Default::default() }
    }

    /// Of the design's team at this index, whose rows these are.
    pub fn fitted(sheet: TeamRows, rows: TeamRows, design: &Design, team: usize) -> Result<Self> {
        let of_kind = |kind| OwnColumns::new(kind, &rows, design, team);
        let own_columns = [of_kind(0)?, of_kind(1)?];
        let played: BTreeSet<usize> =
            rows.passes.iter().map(|one| one.holder.match_index).collect();
        Ok(Self { sheet, matches: rows.matches, played: Vec::from_iter(played), own_columns })
    }

    /// The fitted match that stands at the same point of its season as this one of so many.
    pub fn pattern(&self, index: usize, matches: usize) -> Option<usize> {
        self.played.get(index * self.played.len() / matches).copied()
    }

    /// Matches are spread evenly over the fitted days.
    pub fn date(&self, index: usize, matches: usize) -> Option<String> {
        let days =
            self.played.iter().filter_map(|&at| self.matches[at].date.as_ref()?.parse().ok());
        let (first, last): (NaiveDate, NaiveDate) = (days.clone().min()?, days.max()?);
        let offset = (last - first).num_days() as usize * index / (matches - 1).max(1);
        Some(first.checked_add_days(Days::new(offset as u64))?.to_string())
    }

    pub fn value(&self, name: &str, (game, event): Donor) -> Option<Value<'_>> {
        match self.matches[game].extras.get(name)? {
            Extra::Numbers(numbers) => numbers[event].map(Value::Number),
            Extra::Texts(texts) => texts[event].as_deref().map(Value::Level),
        }
    }

    /// A donor's values in the columns of one kind.
    pub fn values(&self, kind: usize, donor: Option<Donor>) -> Frozen<'_> {
        let names = self.own_columns[kind].names.iter();
        names.filter_map(|name| Some((&**name, self.value(name, donor?)?))).collect()
    }
}

impl OwnColumns {
    fn new(kind: usize, rows: &TeamRows, design: &Design, team: usize) -> Result<Self> {
        let first_outing = design.outings.partition_point(|outing| outing.team < team);
        let is_own = |name: &&str| rows.matches.iter().any(|game| game.extras.contains_key(*name));
        let events = |module: &ModuleDesign| -> BTreeSet<Donor> {
            let own = module.origins.iter().map(|one| (one.outing as usize, one.event as usize));
            let own = own.filter(|&(outing, _)| design.outings[outing].team == team);
            own.map(|(outing, event)| (outing - first_outing, event)).collect()
        };
        let modules = design.modules.iter().filter(|one| columns_of(one.module) == kind);
        let readers = modules.filter(|one| one.covariates().any(|name| is_own(&name)));
        let names = readers.clone().flat_map(ModuleDesign::covariates).filter(is_own);
        let names: BTreeSet<String> = names.map(str::to_owned).collect();
        let donors = readers.map(events).reduce(|all, next| &all & &next).unwrap_or_default();
        ensure!(
            names.is_empty() || !donors.is_empty(),
            fault!(
                "no event of {} has a value in all of {}", rows.team, Vec::from_iter(names).join(", ");
                "fill the values in, and fit again"
            )
        );
        Ok(Self { names, donors: Vec::from_iter(donors) })
    }

    /// Those of one fitted match, so that what is the same throughout a match stays so. All, if it has none.
    pub fn donors(&self, game: Option<usize>) -> &[Donor] {
        let start = |game: usize| self.donors.partition_point(|donor| donor.0 < game);
        let own = game.map(|game| &self.donors[start(game)..start(game + 1)]);
        own.filter(|own| !own.is_empty()).unwrap_or(&self.donors)
    }
}
