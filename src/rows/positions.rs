//! Positions that a team has hardly used, and those that they count as.

use std::collections::{BTreeMap, BTreeSet};

use super::TeamRows;
use crate::events::{Flank, Formation, Line, Position};

/// A position is rare if it is on the pitch for under this share of the team's passes,
const MIN_SHARE: f64 = 0.15;
/// or for fewer than those of about one match.
const MIN_PASSES: usize = 400;
/// Counts against a position on another flank, so that left and right are grouped alike.
const OTHER_FLANK_M: f64 = 4.0;

impl TeamRows {
    /// The passes made in each of the line-ups.
    fn passes_by_lineup(&self) -> Vec<usize> {
        let mut passes = vec![0; self.lineups.len()];
        self.passes.iter().for_each(|pass| passes[pass.holder.lineup] += 1);
        passes
    }

    /// The formation with the most passes.
    pub fn main_formation(&self) -> Option<&'static Formation> {
        let mut totals: BTreeMap<&str, (usize, &'static Formation)> = BTreeMap::new();
        for (lineup, passes) in self.lineups.iter().zip(self.passes_by_lineup()) {
            totals.entry(&lineup.formation.name).or_insert((0, lineup.formation)).0 += passes;
        }
        totals.into_values().filter(|one| one.0 > 0).max_by_key(|one| one.0).map(|one| one.1)
    }

    /// The formation of all the rows, if they have just one.
    pub fn only_formation(&self) -> Option<&'static Formation> {
        self.main_formation().filter(|&main| self.lineups.iter().all(|one| one.formation == main))
    }

    /// Makes each rare position count as the nearest usual one. A term of its own would rest on a
    /// few matches, and say little. The positions of the main formation are never rare.
    pub(super) fn group_rare_positions(&mut self, positions: &[Position]) {
        let Some(main) = self.main_formation() else { return };
        let mut on_pitch_for = vec![0; positions.len()];
        for (lineup, passes) in self.lineups.iter().zip(self.passes_by_lineup()) {
            lineup.positions.iter().for_each(|&position| on_pitch_for[position] += passes);
        }
        let enough = MIN_PASSES.max((MIN_SHARE * self.passes.len() as f64) as usize);
        let is_common = |&(position, passes): &(&Position, &usize)| {
            *passes >= enough || main.slots.contains_key(position) || position.line() == Line::Goal
        };
        // A left and a right position are usual together.
        let role = |position: &Position| position.name().trim_start_matches(['L', 'R']);
        let key = |position: &Position| (role(position), position.flank() == Flank::Centre);
        let common: BTreeSet<_> =
            positions.iter().zip(&on_pitch_for).filter(is_common).map(|one| key(one.0)).collect();
        let usual: Vec<Position> =
            positions.iter().copied().filter(|one| common.contains(&key(one))).collect();
        let nearest = |position: &Position| {
            let distance = |other: &Position| {
                let is_keeper = |one: &Position| one.line() == Line::Goal;
                let detour_m = if other.flank() == position.flank() { 0.0 } else { OTHER_FLANK_M };
                let metres = position.place().distance(other.place()) + detour_m;
                (is_keeper(other) != is_keeper(position), metres.round() as u32)
            };
            usual.iter().enumerate().min_by_key(|(_, other)| distance(other))
        };
        let Some(groups) = positions.iter().map(nearest).collect::<Option<Vec<_>>>() else {
            return;
        };
        for position in self.lineups.iter_mut().flat_map(|lineup| &mut lineup.positions) {
            *position = groups[*position].0;
        }
        let moved = positions.iter().zip(&groups).filter(|(position, group)| *position != group.1);
        self.audit.grouped_positions =
            moved.map(|(rare, group)| (rare.name(), group.1.name())).collect();
        self.positions = usual.iter().map(|position| position.name().to_owned()).collect();
    }
}
