//! The paper's Figures 1 to 3: formations, their neighbour graphs, and the passes of one match.

use super::source::is_called;
use crate::events::{Formation, Kind, Match};
use crate::rows::Graphs;

pub struct Network {
    pub formation: &'static Formation,
    /// The team and its opponent, if these are the passes of a match.
    pub teams: Option<[String; 2]>,
    /// For each slot, its passes. Empty for a graph.
    pub passes: Vec<f64>,
    /// Two slots, and the passes between them, or 1 if they are neighbours.
    pub links: Vec<(usize, usize, f64)>,
}

impl Network {
    pub(super) fn of_graph(formation: &'static Formation, graphs: &Graphs) -> Self {
        let steps = graphs.distances(formation, formation.slots.keys().copied());
        let links = links(steps.len(), |a, b| f64::from(steps[a][b] == 1));
        Self { formation, teams: None, passes: Vec::new(), links }
    }

    /// The team's home match with Milan, as in the paper, or else its first; in the formation that
    /// it made the most passes in.
    pub(super) fn of_match(team: &str, matches: &[Match]) -> Option<Self> {
        let is_derby =
            |game: &&Match| game.teams[0].name == team && is_called(&game.teams[1].name, "Milan");
        let plays = |game: &&Match| game.teams.iter().any(|one| one.name == team);
        let game = matches.iter().find(is_derby).or_else(|| matches.iter().find(plays))?;
        let side = usize::from(game.teams[1].name == team);

        let mut passes = Vec::new();
        for (stint, events) in game.stints_with_events(side) {
            let slot = |player| {
                let position = stint.players[stint.slot_of(player)?].0;
                stint.formation.slots.keys().position(|&other| other == position)
            };
            let own =
                game.events[events].iter().filter(|one| one.side == side && one.kind == Kind::Pass);
            passes.extend(own.filter_map(|pass| {
                Some((stint.formation, slot(pass.player?)?, pass.receiver.and_then(slot)))
            }));
        }
        let count_in = |formation| passes.iter().filter(|pass| pass.0 == formation).count();
        let formation = game.stints[side]
            .iter()
            .map(|stint| stint.formation)
            .max_by_key(|&one| count_in(one))?;
        passes.retain(|pass| pass.0 == formation);
        let slots = formation.slots.len();
        let between = |a, b| {
            let is_theirs = |pass: &&(_, usize, Option<usize>)| {
                [(a, Some(b)), (b, Some(a))].contains(&(pass.1, pass.2))
            };
            passes.iter().filter(is_theirs).count() as f64
        };
        Some(Self {
            formation,
            teams: Some([side, 1 - side].map(|side| game.teams[side].name.clone())),
            passes: (0..slots)
                .map(|slot| passes.iter().filter(|pass| pass.1 == slot).count() as f64)
                .collect(),
            links: links(slots, between),
        })
    }
}

fn links(slots: usize, weight: impl Fn(usize, usize) -> f64) -> Vec<(usize, usize, f64)> {
    let pairs = (0..slots).flat_map(|a| (0..a).map(move |b| (a, b)));
    pairs.map(|(a, b)| (a, b, weight(a, b))).filter(|link| link.2 > 0.0).collect()
}
