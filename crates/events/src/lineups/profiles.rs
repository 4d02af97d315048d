//! A player's profile, which is where and how often he has the ball, and each role's typical one.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::formations::embedded;
use crate::{Event, Formation, Kind, PlayerIndex, Point, Position, Restart};

pub const FEATURES: usize = 5;

/// Mean metres ahead of the team, mean metres right of the middle, mean metres from the middle,
/// percentage of the team's events in open play, and percentage of its throw-ins.
pub type Features = [f64; FEATURES];

const DEPTH: usize = 0;
pub const ACROSS: usize = 1;

/// A typical profile. It is that of the right-hand player, where a role has two.
#[derive(Deserialize)]
struct Role {
    name: String,
    mean: Features,
    sd: Features,
}

static ROLES: LazyLock<Vec<Role>> =
    LazyLock::new(|| embedded(include_str!("../../data/roles.toml")));

/// The role of a slot, and its side: −1 on the left, 0 in the middle and 1 on the right.
pub fn role_of(formation: &Formation, position: Position) -> (&'static str, f64) {
    let has = |name| formation.slots.keys().any(|slot| slot.name() == name);
    let side = f64::from((formation.slots[&position][1] - Point::CENTRE_SPOT.y as i32).signum());
    let role = match position.name() {
        "GK" => "goalkeeper",
        "LB" | "RB" => "full-back",
        "LWB" | "RWB" => "wing-back",
        "CB" => "middle of a back three",
        "LCB" | "RCB" if has("CB") => "side of a back three",
        "LCB" | "RCB" => "centre-back in a pair",
        "DMF" => "holding midfielder",
        "LCMF" | "RCMF" if has("DMF") => "side of a midfield three",
        "LCMF" | "RCMF" | "LDMF" | "RDMF" => "midfielder in a pair",
        "SS" | "CF" if side != 0.0 => "striker in a pair",
        "CF" => "lone striker",
        "AMF" | "SS" => "attacking midfielder",
        _ => "winger",
    };
    (role, side)
}

/// The profile expected of a slot.
pub struct Expected {
    mean: Features,
    precision: Features,
    log_sd: f64,
}

impl Expected {
    /// One for each slot, in order.
    pub fn of_slots(formation: &Formation) -> Vec<Self> {
        let expected = formation.slots.keys().map(|&position| {
            let (name, side) = role_of(formation, position);
            let role = ROLES.iter().find(|role| role.name == name).expect("every role is listed");
            let mut mean = role.mean;
            mean[ACROSS] *= side;
            Self {
                mean,
                precision: role.sd.map(|sd| sd.powi(-2)),
                log_sd: role.sd.iter().product::<f64>().ln(),
            }
        });
        let mut expected: Vec<Self> = expected.collect();
        let team_depth =
            expected.iter().map(|slot| slot.mean[DEPTH]).sum::<f64>() / expected.len() as f64;
        expected.iter_mut().for_each(|slot| slot.mean[DEPTH] -= team_depth);
        expected
    }

    /// The negative log density of a profile, up to a term that is the same for every slot.
    pub fn cost(&self, profile: &Profile) -> f64 {
        let square = |k: usize| {
            (profile.features[k] - self.mean[k]).powi(2) * self.precision[k] * profile.weights[k]
        };
        self.log_sd + 0.5 * (0..FEATURES).map(square).sum::<f64>()
    }
}

/// Sums over a player's events, and counts of his team's while he is on the pitch.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    events: f64,
    x: f64,
    across: f64,
    width: f64,
    throw_ins: f64,
    team_events: f64,
    team_throw_ins: f64,
}

impl Tally {
    /// A trace of an average player, so that one with no events still has a profile.
    pub const TRACE: Self = Self {
        events: 0.1,
        x: 5.0,
        across: 0.0,
        width: 1.7,
        throw_ins: 0.1,
        team_events: 1.1,
        team_throw_ins: 1.1,
    };

    /// One for each of `players`. Carries and fouls won are left out, since only some providers log them.
    pub fn of(players: &[PlayerIndex], events: &[Event]) -> Vec<Self> {
        let mut tallies = vec![Self::default(); players.len()];
        for event in
            events.iter().filter(|event| !matches!(event.kind, Kind::Carry | Kind::FoulWon))
        {
            let Some(index) = players.iter().position(|&one| Some(one) == event.player) else {
                continue;
            };
            let tally = &mut tallies[index];
            tally.throw_ins += f64::from(event.restart == Some(Restart::ThrowIn));
            if let (Some(at), None) = (event.start, event.restart) {
                let across = at.y - Point::CENTRE_SPOT.y;
                tally.add(
                    &Self { events: 1.0, x: at.x, across, width: across.abs(), ..Self::default() },
                    1.0,
                );
            }
        }
        let team_events = tallies.iter().map(|one| one.events).sum();
        let team_throw_ins = tallies.iter().map(|one| one.throw_ins).sum();
        tallies.into_iter().map(|one| Self { team_events, team_throw_ins, ..one }).collect()
    }

    pub fn add(&mut self, other: &Self, weight: f64) {
        self.events += weight * other.events;
        self.x += weight * other.x;
        self.across += weight * other.across;
        self.width += weight * other.width;
        self.throw_ins += weight * other.throw_ins;
        self.team_events += weight * other.team_events;
        self.team_throw_ins += weight * other.team_throw_ins;
    }
}

pub struct Profile {
    pub features: Features,
    /// Each feature's precision, relative to that of a usual stint.
    weights: Features,
}

impl Profile {
    /// The profiles of the players on the pitch together.
    pub fn of_team(tallies: &[Tally]) -> Vec<Self> {
        /// A feature from n events has the role's variance times
        /// (1 − SAMPLING_SHARE) + SAMPLING_SHARE · USUAL_EVENTS / n.
        const SAMPLING_SHARE: f64 = 0.4;
        const USUAL_EVENTS: f64 = 40.0;
        let weight = |n: f64| 1.0 / (1.0 - SAMPLING_SHARE + SAMPLING_SHARE * USUAL_EVENTS / n);
        let weights = || tallies.iter().map(|one| weight(one.events));
        let depths = tallies.iter().zip(weights()).map(|(one, weight)| weight * one.x / one.events);
        let team_depth = depths.sum::<f64>() / weights().sum::<f64>();
        let profile = |one: &Tally| Self {
            features: [
                one.x / one.events - team_depth,
                one.across / one.events,
                one.width / one.events,
                100.0 * one.events / one.team_events,
                100.0 * one.throw_ins / one.team_throw_ins,
            ],
            weights: [
                one.events,
                one.events,
                one.events,
                one.team_events / 11.0,
                one.team_throw_ins,
            ]
            .map(weight),
        };
        tallies.iter().map(profile).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_has_a_profile_on_its_own_side() {
        for formation in Formation::all() {
            for (slot, place) in Expected::of_slots(formation).iter().zip(formation.slots.values())
            {
                assert_eq!(
                    slot.mean[ACROSS].partial_cmp(&0.0),
                    place[1].partial_cmp(&34),
                    "{}",
                    formation.name
                );
            }
        }
    }
}
