//! Positions and formations from where players have the ball.
//!
//! A player's profile is normal around that of his slot. Within a formation, players take the slots
//! that make their profiles likeliest. Across the match, the formations are the likeliest sequence,
//! given that a change is rare (Viterbi's method). The constants were tuned on the Premier League
//! matches with even ids: see docs/inference.md.

use std::sync::LazyLock;

use super::ELEVEN;
use super::matching::{FORBIDDEN, Placement};
use super::profiles::{Expected, Profile, Tally};
use crate::draft::{Shape, Sheet};
use crate::{Formation, Line, Match, PlayerIndex, Stint};

/// The formations that events can tell apart. A 4-1-4-1 comes out as a 4-3-3, and a 5-3-2 as a 3-5-2.
const CANDIDATES: [&str; 7] = ["4-4-2", "4-2-3-1", "4-3-3", "4-3-1-2", "3-5-2", "3-4-3", "3-4-1-2"];
/// The log-odds against a change to a given other formation at a substitution.
const CHANGE_COST: f64 = 4.0;
/// The log-odds against a listed goalkeeper playing outfield, or the reverse.
const WRONG_KEEPER_COST: f64 = 20.0;
/// How much a player's events in his other stints count, beside those in this one.
const OTHER_STINT_WEIGHT: f64 = 0.3;

/// A formation, and the profiles expected of its slots.
type Candidate = (&'static Formation, Vec<Expected>);

static USUAL: LazyLock<Vec<Candidate>> =
    LazyLock::new(|| CANDIDATES.into_iter().filter_map(Formation::find).map(candidate).collect());

fn candidate(formation: &'static Formation) -> Candidate {
    (formation, Expected::of_slots(formation))
}

/// The likeliest stints so far that end in one formation.
struct Path {
    cost: f64,
    stints: Vec<Stint>,
}

pub fn stints(game: &Match, sheets: &[Sheet]) -> Vec<Stint> {
    let mut paths = vec![Path { cost: 0.0, stints: Vec::new() }];
    let mut stated: Option<[Candidate; 1]> = None;
    for (sheet, profiles) in sheets.iter().zip(profiles(game, sheets)) {
        if let Shape::Known(formation) = sheet.shape {
            stated = Some([candidate(formation)]);
        }
        let change_cost = if sheet.players.len() < ELEVEN { FORBIDDEN } else { CHANGE_COST };
        let extend = |candidate @ (formation, _): &Candidate| {
            let placement = placement(game, sheet, &profiles, candidate);
            let cost_via = |path: &Path| {
                let changes =
                    path.stints.last().is_some_and(|last| last.formation.name != formation.name);
                path.cost + change_cost * f64::from(changes)
            };
            let best = cheapest(&paths, cost_via);
            let stints = [&best.stints[..], &[placement.stint(sheet, true)]].concat();
            Path { cost: cost_via(best) + placement.cost, stints }
        };
        let candidates = stated.as_ref().map_or(&USUAL[..], |stated| stated);
        paths = candidates.iter().map(extend).collect();
    }
    cheapest(&paths, |path| path.cost).stints.clone()
}

fn cheapest(paths: &[Path], cost: impl Fn(&Path) -> f64) -> &Path {
    paths.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).expect("there is always a candidate")
}

fn placement(
    game: &Match,
    sheet: &Sheet,
    profiles: &[Profile],
    (formation, expected): &Candidate,
) -> Placement {
    Placement::cheapest(formation, profiles.len(), |index, slot| {
        let listed = game.players[sheet.players[index].0].role;
        let in_goal = slot.position.line() == Line::Goal;
        let is_wrong_keeper = listed.is_some_and(|line| (line == Line::Goal) != in_goal);
        expected[slot.number].cost(&profiles[index])
            + WRONG_KEEPER_COST * f64::from(is_wrong_keeper)
    })
}

/// For each sheet, its players' profiles.
fn profiles(game: &Match, sheets: &[Sheet]) -> Vec<Vec<Profile>> {
    let ends = sheets.iter().skip(1).map(|next| next.from).chain([game.events.len()]);
    let tallies = sheets.iter().zip(ends).map(|(sheet, end)| {
        let players: Vec<PlayerIndex> = sheet.players.iter().map(|one| one.0).collect();
        let tallies = Tally::of(&players, &game.events[sheet.from..end]);
        players.into_iter().zip(tallies).collect()
    });
    let tallies: Vec<Vec<(PlayerIndex, Tally)>> = tallies.collect();
    let mut in_match = vec![Tally::TRACE; game.players.len()];
    for (player, tally) in tallies.iter().flatten() {
        in_match[*player].add(tally, OTHER_STINT_WEIGHT);
    }
    let evidence = |(player, tally): &(PlayerIndex, Tally)| {
        let mut evidence = in_match[*player];
        evidence.add(tally, 1.0 - OTHER_STINT_WEIGHT);
        evidence
    };
    tallies
        .iter()
        .map(|stint| Profile::of_team(&stint.iter().map(evidence).collect::<Vec<_>>()))
        .collect()
}
