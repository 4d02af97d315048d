//! A team's line-up for a prediction.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::TeamSheet;
use crate::design::{Design, ModuleDesign, Parameters};
use crate::events::{Formation, Point, Position};
use crate::fault;
use crate::lookup::{help_for_unknown, only_match};
use crate::posterior::Draws;
use crate::rows::{Graphs, Lineup, MatchFacts, TeamRows};

const DRAWS: usize = 1000;

/// What a prediction needs of a fit.
pub struct Posterior {
    pub(super) design: Design,
    pub(super) draws: Vec<Parameters>,
    /// For each module and term, whether the data inform it.
    pub(super) informed: Vec<Vec<bool>>,
}

impl Posterior {
    pub fn new(design: Design, draws: &Draws) -> Result<Self> {
        let informed = design.modules.par_iter().map(ModuleDesign::informed_terms).collect();
        Ok(Self { draws: design.model().parameters(draws, DRAWS)?, informed, design })
    }
}

#[derive(Clone)]
pub struct Eleven<'a> {
    pub(super) fitted: &'a Posterior,
    rows: &'a TeamRows,
    /// Each slot's own position, which may count as another in the fit.
    positions: Vec<Position>,
    /// The team's names, with one match, one line-up and no observations.
    pub(super) sheet: TeamRows,
}

impl<'a> Eleven<'a> {
    /// `slots` has positions of `formation`, in order, each with an index into the team's players.
    pub fn new(
        fitted: &'a Posterior,
        rows: &'a TeamRows,
        formation: &'static Formation,
        slots: &[(Position, usize)],
        at_home: bool,
        graphs: &Graphs,
    ) -> Self {
        let positions: Vec<String> = slots.iter().map(|slot| slot.0.name().to_owned()).collect();
        let mut lineup = Lineup::new(formation, slots, &positions, graphs);
        for (place, &player) in lineup.places.iter_mut().zip(&lineup.players) {
            *place = mean_place(rows, player).unwrap_or(*place);
        }
        let grouped = |name: &String| {
            rows.audit.grouped_positions.get(&**name).map(|&usual| usual.to_owned())
        };
        let positions =
            positions.iter().map(|name| grouped(name).unwrap_or(name.clone())).collect();
        // It has no id, so it is no match of the fit's. Its date and competition are the latest's.
        let latest = rows.matches.last().cloned().unwrap_or_default();
        let (home, MatchFacts { provider, date, competition, season, .. }) =
            (Some(at_home), latest);
        let next_match =
            MatchFacts { home, provider, date, competition, season, ..MatchFacts::default() };
        let sheet = TeamRows {
            team: rows.team.clone(),
            team_id: rows.team_id.clone(),
            formation: Some(formation.name.clone()),
            positions,
            players: rows.players.clone(),
            player_ids: rows.player_ids.clone(),
            matches: vec![next_match],
            lineups: vec![lineup],
            ..TeamRows::default()
        };
        Self { fitted, rows, positions: slots.iter().map(|slot| slot.0).collect(), sheet }
    }

    pub(crate) fn into_sheet(self) -> TeamRows {
        self.sheet
    }

    /// The user's choices, filled up with whoever has been in each position for the most spells.
    pub fn of_sheet(
        fitted: &'a Posterior,
        rows: &'a TeamRows,
        sheet: &TeamSheet,
        at_home: bool,
        graphs: &Graphs,
    ) -> Result<Self> {
        let mut spells = vec![0; rows.lineups.len()];
        rows.spells.iter().for_each(|spell| spells[spell.holder.lineup] += 1);
        let mut by_formation: BTreeMap<&str, usize> = BTreeMap::new();
        for (lineup, count) in rows.lineups.iter().zip(&spells) {
            *by_formation.entry(&lineup.formation.name).or_default() += count;
        }
        let most_used = by_formation.into_iter().max_by_key(|one| one.1).map(|one| one.0);
        let formation =
            Formation::named(sheet.formation.as_deref().or(most_used).unwrap_or_default())?;

        let mut slots: BTreeMap<Position, usize> = BTreeMap::new();
        for (&position, name) in &sheet.players {
            let names: Vec<&str> = formation.slots.keys().map(|slot| slot.name()).collect();
            ensure!(
                formation.slots.contains_key(&position),
                fault!(
                    "a {} has no {}", formation.name, position.name();
                    "its positions are {}; or give another `formation`", names.join(" ")
                )
            );
            let player = player_named(rows, name)?;
            ensure!(
                !slots.values().any(|&other| other == player),
                fault!("`{name}` has two positions"; "list him once")
            );
            slots.insert(position, player);
        }
        // Spells in the very position count in full, and those elsewhere less with each 5 m between them.
        let mut claims: BTreeMap<(Position, usize), f64> = BTreeMap::new();
        for (lineup, &count) in rows.lineups.iter().zip(&spells) {
            for (&played, &player) in lineup.positions.iter().zip(&lineup.players) {
                let played = Position::named(&rows.positions[played])?;
                for &slot in formation.slots.keys() {
                    let nearness = (-played.place().distance(slot.place()) / 5.0).exp();
                    *claims.entry((slot, player)).or_default() += nearness * count as f64;
                }
            }
        }
        let mut claims: Vec<_> = claims.into_iter().collect();
        claims.sort_by(|a, b| b.1.total_cmp(&a.1));
        for ((position, player), _) in claims {
            if !slots.values().any(|&other| other == player) {
                slots.entry(position).or_insert(player);
            }
        }
        Ok(Self::new(
            fitted,
            rows,
            formation,
            &slots.into_iter().collect::<Vec<_>>(),
            at_home,
            graphs,
        ))
    }

    pub fn team(&self) -> &str {
        &self.sheet.team
    }

    pub fn lineup(&self) -> &Lineup {
        &self.sheet.lineups[0]
    }

    /// The name and position of the player in each slot.
    pub fn players(&self) -> impl Iterator<Item = (&str, &str)> {
        let names = self.lineup().players.iter().map(|&player| &*self.sheet.players[player]);
        names.zip(self.positions.iter().map(|position| position.name()))
    }

    pub(super) fn substitute(&mut self, slot: usize, name: &str) -> Result<()> {
        let player = player_named(self.rows, name)?;
        let lineup = &mut self.sheet.lineups[0];
        if lineup.players.contains(&player) {
            bail!(fault!(
                "`{name}` is already in the line-up";
                "bring on somebody else, or set the line-up in a scenario file"
            ));
        }
        lineup.players[slot] = player;
        Ok(())
    }
}

/// A whole name, or a part that only one player has.
fn player_named(rows: &TeamRows, name: &str) -> Result<usize> {
    let names: Vec<&str> = rows.players.iter().map(String::as_str).collect();
    only_match(name, &names).with_context(|| {
        fault!(
            "no one player of {} in the fit is called `{name}`", rows.team;
            "{}", help_for_unknown(name, &names)
        )
    })
}

/// A player's average place by the user's table of locations, if the fit had one.
fn mean_place(rows: &TeamRows, player: usize) -> Option<Point> {
    let places = rows.passes.iter().filter_map(|pass| {
        let places = pass.places.as_ref()?;
        places[rows.lineups[pass.holder.lineup].players.iter().position(|&one| one == player)?]
    });
    let (x, y, count) =
        places.fold((0.0, 0.0, 0.0), |(x, y, count), at| (x + at.x, y + at.y, count + 1.0));
    (count > 0.0).then(|| Point { x: x / count, y: y / count })
}
