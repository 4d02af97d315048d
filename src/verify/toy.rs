//! Simulated rows of any size, for proving a toolchain and for calibration.

use rand::{Rng, RngExt};

use crate::events::{Formation, PITCH_LENGTH_M, PITCH_WIDTH_M, Point};
use crate::infer::random_stream;
use crate::rows::{
    Audit, Clock, Holder, Lineup, MAX_ON_PITCH, MatchFacts, Moment, Pass, Spell, TeamRows, Turnover,
};

/// A 4-4-2 on a grid: each position's name, line and lane. Distances are steps of a chess king.
const GRID: [(&str, u8, u8); MAX_ON_PITCH] = [
    ("GK", 0, 1),
    ("LB", 1, 0),
    ("LCB", 1, 1),
    ("RCB", 1, 2),
    ("RB", 1, 3),
    ("LW", 2, 0),
    ("LCMF", 2, 1),
    ("RCMF", 2, 2),
    ("RW", 2, 3),
    ("SS", 3, 1),
    ("CF", 3, 2),
];
const PASSES_PER_MATCH: usize = 400;

/// `passes` simulated passes in which nothing matters: every position is alike, and no covariate has
/// an effect. [`Design::replicate`](crate::design::Design::replicate) gives them other outcomes.
pub fn toy_rows(passes: usize, seed: u32) -> TeamRows {
    let mut rng = random_stream(seed, 0);
    let distances = |&(_, line, lane): &(&str, u8, u8)| {
        GRID.iter().map(|to| line.abs_diff(to.1).max(lane.abs_diff(to.2))).collect()
    };
    let formation = Formation::find("4-4-2").expect("it is built in");
    let mut rows = TeamRows {
        team: "Simulated".to_owned(),
        team_id: format!("simulated-{seed}"),
        formation: Some("4-4-2".to_owned()),
        clock: Clock::InPlay,
        positions: GRID.iter().map(|(name, ..)| (*name).to_owned()).collect(),
        players: (1..=MAX_ON_PITCH).map(|number| format!("Number {number}")).collect(),
        player_ids: (1..=MAX_ON_PITCH).map(|number| format!("{seed}-{number}")).collect(),
        matches: (0..=passes / PASSES_PER_MATCH)
            .map(|index| MatchFacts {
                id: format!("simulated-{}", index + 1),
                ..MatchFacts::default()
            })
            .collect(),
        lineups: vec![Lineup {
            formation,
            players: (0..MAX_ON_PITCH).collect(),
            places: formation.slots.values().map(|&place| place.into()).collect(),
            positions: (0..MAX_ON_PITCH).collect(),
            graph_distance: GRID.iter().map(distances).collect(),
        }],
        spells: Vec::new(),
        passes: Vec::new(),
        turnovers: Vec::new(),
        audit: Audit::default(),
    };
    let (mut received_in_match, mut received_in_season) = ([0; MAX_ON_PITCH], [0; MAX_ON_PITCH]);
    for index in 0..passes {
        if index % PASSES_PER_MATCH == 0 {
            received_in_match.fill(0);
        }
        let slot = rng.random_range(0..MAX_ON_PITCH);
        let holder = Holder {
            match_index: index / PASSES_PER_MATCH,
            lineup: 0,
            slot,
            goal_difference: rng.random_range(-1..=1),
            moment: Moment { event: index % PASSES_PER_MATCH, ..Moment::default() },
        };
        let start = Point {
            x: rng.random_range(0.0..PITCH_LENGTH_M),
            y: rng.random_range(0.0..PITCH_WIDTH_M),
        };
        let success = rng.random_bool(0.8);
        let receiver = success.then(|| (slot + rng.random_range(1..MAX_ON_PITCH)) % MAX_ON_PITCH);
        let (end, air) = (near(start, &mut rng), rng.random_bool(0.2));
        rows.spells.push(Spell {
            holder,
            seconds: 3.0 * rng.sample::<f64, _>(rand_distr::Exp1),
            censored: rng.random_bool(0.1),
        });
        rows.passes.push(Pass {
            holder,
            start,
            end,
            air,
            success,
            receiver,
            received_in_match,
            received_in_season,
            ..Pass::default()
        });
        if let Some(receiver) = receiver {
            received_in_match[receiver] += 1;
            received_in_season[receiver] += 1;
        } else {
            let (won_in_match, places) = Default::default();
            rows.turnovers.push(Turnover { holder, loser: Some(start), won_in_match, places });
        }
    }
    rows
}

/// Gives the team substitutes, each of whom is on the pitch for one stretch of `passes` passes. Of
/// those he makes about one in eleven.
pub fn add_substitutes(rows: &mut TeamRows, count: usize, passes: usize) {
    for number in 0..count {
        let mut lineup = rows.lineups[0].clone();
        lineup.players[1 + number % (MAX_ON_PITCH - 1)] = rows.players.len();
        rows.lineups.push(lineup);
        rows.players.push(format!("Substitute {}", number + 1));
        rows.player_ids.push(format!("{}-substitute-{number}", rows.team_id));
    }
    let of_spells = rows.spells.iter_mut().map(|spell| &mut spell.holder);
    let of_passes = rows.passes.iter_mut().map(|pass| &mut pass.holder);
    for holder in
        of_spells.chain(of_passes).chain(rows.turnovers.iter_mut().map(|loss| &mut loss.holder))
    {
        let stretch = (holder.match_index * PASSES_PER_MATCH + holder.moment.event) / passes;
        holder.lineup = if stretch < count { 1 + stretch } else { 0 };
    }
}

fn near(start: Point, rng: &mut impl Rng) -> Point {
    let mut within =
        |from: f64, limit: f64| (from + rng.random_range(-25.0..25.0)).clamp(0.0, limit);
    Point { x: within(start.x, PITCH_LENGTH_M), y: within(start.y, PITCH_WIDTH_M) }
}
