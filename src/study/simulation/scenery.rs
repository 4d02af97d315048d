//! What the model takes as given, and a simulation has to make up: where passes go, and the opponents.

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use crate::events::{
    Formation, Match, PITCH_LENGTH_M, PITCH_WIDTH_M, Player, Point, Provider, Stint, Team,
};
use crate::rows::TeamRows;

pub const GOALS_PER_MATCH: f64 = 2.7;
pub const UNDER_PRESSURE: f64 = 0.15;
pub const PENALTY_SPOT: Point = Point { x: 94.0, ..Point::CENTRE_SPOT };

/// The opponents' formation.
pub fn stand_in() -> &'static Formation {
    &Formation::all()[0]
}

/// The team's match at this index, with no events yet. Its players come first, slot by slot.
/// Opponents who are among the `simulated` teams are renamed, so that the match is not one of theirs.
pub fn fixture(rows: &TeamRows, index: usize, number: usize, simulated: &[String]) -> Match {
    let (facts, lineup) = (&rows.matches[index], &rows.lineups[0]);
    let mut game = Match {
        date: facts.date.clone(),
        competition: facts.competition.clone(),
        season: facts.season.clone(),
        home_known: true,
        ..Match::new(Provider::Other, format!("simulated-{number:03}"))
    };
    let side = usize::from(facts.home != Some(true));
    let suffix = if simulated.contains(&facts.opponent) { " (stand-ins)" } else { "" };
    let opponents = format!("{}{suffix}", facts.opponent);
    for (side, name, formation) in
        [(side, &rows.team, lineup.formation), (1 - side, &opponents, stand_in())]
    {
        game.teams[side] = Team { id: name.to_owned(), name: name.to_owned() };
        let players = formation.slots.keys().copied().zip(game.players.len()..).collect();
        let stint = Stint {
            from: 0,
            formation,
            players,
            players_inferred: false,
            positions_inferred: false,
        };
        game.stints[side].push(stint);
        game.players.extend(formation.slots.keys().map(|position| {
            let name = format!("{name} {}", position.name());
            Player { id: name.clone(), name, side, role: None }
        }));
    }
    for (player, &known) in game.players.iter_mut().zip(&lineup.players) {
        (player.name, player.id) = (rows.players[known].clone(), rows.player_ids[known].clone());
    }
    game
}

/// Somewhere that the player of a slot might be. The goalkeeper strays less.
pub fn near(slot: Point, rng: &mut impl Rng) -> Point {
    let mut jitter = |sd_m: f64| sd_m * rng.sample::<f64, _>(StandardNormal);
    let (along, across) = if slot.x < 10.0 {
        (3.0 + jitter(4.0), jitter(6.0))
    } else {
        (4.0 + jitter(14.0), jitter(8.0))
    };
    on_pitch(slot.x + along, slot.y + across)
}

/// Where a pass ends, and whether it is in the air. Passes average 19 m, three in five go forward,
/// and long ones are the more often in the air. Who receives it has no bearing on either.
pub fn flight(start: Point, rng: &mut impl Rng) -> (Point, bool) {
    let length_m = 3.0 + 8.0 * (rng.sample::<f64, _>(Exp1) + rng.sample::<f64, _>(Exp1));
    let (sideways, ahead) = (1.85 * rng.sample::<f64, _>(StandardNormal)).sin_cos();
    let end = on_pitch(start.x + length_m * ahead, start.y + length_m * sideways);
    let end = if end == start { on_pitch(start.x + 1.0, start.y) } else { end };
    (end, rng.random::<f64>() * (1.0 + (3.3 - 0.07 * length_m).exp()) < 1.0)
}

/// How long the opponents keep the ball, in seconds.
pub fn opponents_spell(rng: &mut impl Rng) -> f64 {
    rng.random_range(4.0..40.0)
}

/// Reflected in the lines, and to a tenth of a metre.
pub fn on_pitch(x: f64, y: f64) -> Point {
    let within = |value: f64, size: f64| {
        ((size - (size - value.abs()).abs()).max(0.0) * 10.0).round() / 10.0
    };
    Point { x: within(x, PITCH_LENGTH_M), y: within(y, PITCH_WIDTH_M) }
}
