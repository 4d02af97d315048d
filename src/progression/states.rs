//! The transient states: zones, free or pressed, and then the set pieces.

use serde::{Deserialize, Serialize};

use super::{Action, Zone, Zones};
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point, Restart};

/// Each with a typical distance from goal in metres, for the prior.
const SET_PIECES: [(&str, f64); 8] = [
    ("free kick in defending third", 88.0),
    ("free kick in middle third", 53.0),
    ("free kick in attacking third", 22.0),
    ("throw-in in defending third", 94.0),
    ("throw-in in middle third", 63.0),
    ("throw-in in attacking third", 38.0),
    ("corner", 22.0),
    ("penalty", 0.0),
];
const FREE_KICKS: usize = 0;
const THROW_INS: usize = 3;
const CORNER: usize = 6;
const PENALTY: usize = 7;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct States {
    pub zones: Zones,
    /// Whether each zone has a free and a pressed state, or only one.
    pub pressure: bool,
}

/// What the prior expects of a possession from some state.
#[derive(Clone, Copy, Debug)]
pub struct Guess {
    pub p_goal: f64,
    pub plays: f64,
}

impl States {
    pub fn count(&self) -> usize {
        self.in_open_play() + SET_PIECES.len()
    }

    /// The state from which an action is made. Goal kicks and kick-offs count under their zones.
    pub fn of(&self, action: &Action) -> usize {
        let third = ((3.0 * action.start.x / PITCH_LENGTH_M) as usize).min(2);
        let set_piece = match action.restart {
            Some(Restart::FreeKick) => FREE_KICKS + third,
            Some(Restart::ThrowIn) => THROW_INS + third,
            Some(Restart::Corner) => CORNER,
            Some(Restart::Penalty) => PENALTY,
            Some(Restart::GoalKick | Restart::KickOff) | None => {
                let is_pressed = self.pressure && action.pressed;
                return self.zones.at(action.start) * self.per_zone() + usize::from(is_pressed);
            }
        };
        self.in_open_play() + set_piece
    }

    /// `None` for a set piece.
    pub fn zone(&self, state: usize) -> Option<&Zone> {
        self.zones.all().get(state / self.per_zone())
    }

    pub fn is_pressed(&self, state: usize) -> bool {
        state < self.in_open_play() && state % self.per_zone() == 1
    }

    pub fn name(&self, state: usize) -> String {
        match self.zone(state) {
            None => SET_PIECES[state - self.in_open_play()].0.to_owned(),
            Some(zone) if !self.pressure => format!("zone {}", zone.name),
            Some(zone) if self.is_pressed(state) => format!("zone {} pressed", zone.name),
            Some(zone) => format!("zone {} free", zone.name),
        }
    }

    /// Round figures by the distance d from goal, in metres: a goal with probability
    /// 0.01 + 0.45·exp(−d/7), or 0.75 from a penalty, after 2 + min(d, 50)/10 plays.
    pub fn guess(&self, state: usize) -> Guess {
        const GOAL: Point = Point { x: PITCH_LENGTH_M, y: PITCH_WIDTH_M / 2.0 };
        let distance_m = match self.zone(state) {
            Some(zone) => zone.centre().distance(GOAL),
            None => SET_PIECES[state - self.in_open_play()].1,
        };
        let is_penalty = state == self.in_open_play() + PENALTY;
        let p_goal = if is_penalty { 0.75 } else { 0.01 + 0.45 * (-distance_m / 7.0).exp() };
        Guess { p_goal, plays: 2.0 + distance_m.min(50.0) / 10.0 }
    }

    fn per_zone(&self) -> usize {
        1 + usize::from(self.pressure)
    }

    fn in_open_play(&self) -> usize {
        self.zones.all().len() * self.per_zone()
    }
}
