//! The best players of each position group, and the best elevens.

use super::{Measure, Rating};
use crate::events::{Flank, Formation, Line, Point, Position};

pub const GROUPS: [(Line, &str); 4] = [
    (Line::Attack, "attackers"),
    (Line::Midfield, "midfielders"),
    (Line::Defence, "defenders"),
    (Line::Goal, "goalkeepers"),
];
pub const ELEVENS: [&str; 2] = ["4-4-2", "4-3-3"];
const TOP: usize = 5;

/// Positions whose players can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Goalkeeper,
    LeftBack,
    CentreBack,
    RightBack,
    CentralMidfielder,
    LeftWinger,
    RightWinger,
    Striker,
}

impl Role {
    pub fn of(position: Position) -> Self {
        const WIDE_M: f64 = 15.0;
        let is_wide = (position.place().y - Point::CENTRE_SPOT.y).abs() > WIDE_M;
        match (position.line(), if is_wide { position.flank() } else { Flank::Centre }) {
            (Line::Goal, _) => Self::Goalkeeper,
            (Line::Defence, Flank::Left) => Self::LeftBack,
            (Line::Defence, Flank::Centre) => Self::CentreBack,
            (Line::Defence, Flank::Right) => Self::RightBack,
            (_, Flank::Left) => Self::LeftWinger,
            (_, Flank::Right) => Self::RightWinger,
            (Line::Midfield, Flank::Centre) => Self::CentralMidfielder,
            (Line::Attack, Flank::Centre) => Self::Striker,
        }
    }
}

/// Those who have a rank, best first.
pub fn ranked(ratings: &[Rating], measure: Measure) -> Vec<&Rating> {
    let mut ranked: Vec<&Rating> =
        ratings.iter().filter(|one| one.rank(measure).is_some()).collect();
    ranked.sort_by_key(|one| one.rank(measure).map(|rank| rank.value as usize));
    ranked
}

pub fn top_five(players: &[Rating], line: Line, measure: Measure) -> Vec<&Rating> {
    let plays_there = |one: &&Rating| one.account.position().map(Position::line) == Some(line);
    ranked(players, measure).into_iter().filter(plays_there).take(TOP).collect()
}

/// Each slot with the best player left in its role, if there is one. Every player has one role, so
/// no other choice has a larger sum.
pub fn best_eleven<'a>(
    players: &'a [Rating],
    formation: &Formation,
    measure: Measure,
) -> Vec<(Position, Option<&'a Rating>)> {
    let mut left = ranked(players, measure);
    let fill = |&slot: &Position| {
        let fits = |one: &&Rating| one.account.position().map(Role::of) == Some(Role::of(slot));
        (slot, left.iter().position(fits).map(|index| left.remove(index)))
    };
    formation.slots.keys().map(fill).collect()
}
