//! The chain's counts: how often each node led to each other, match by match.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Action, Memory, Play, Possession, States};
use crate::events::{Point, Restart};

const FORWARD_M: f64 = 10.0;

/// What a node remembers of the way to its state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum History {
    /// Nothing. The node pools all visits to its state, and stands in for histories never seen.
    Any,
    /// The possession starts here.
    Start,
    /// A corner, free kick or throw-in, whatever became of it.
    SetPiece,
    GroundPass,
    /// Along the ground, and at least 10 m up the pitch.
    ForwardPass,
    AirPass,
    Carry,
    ForwardCarry,
    /// After a failed pass or a shot.
    LooseBall,
    /// The state before.
    From(usize),
}

impl History {
    fn of_action(action: &Action, end: Point) -> Self {
        use Restart::{Corner, FreeKick, ThrowIn};
        let is_forward = end.x - action.start.x >= FORWARD_M;
        match action.play {
            _ if matches!(action.restart, Some(Corner | FreeKick | ThrowIn)) => Self::SetPiece,
            Play::Pass { completed: true, air: true } => Self::AirPass,
            Play::Pass { completed: true, .. } if is_forward => Self::ForwardPass,
            Play::Pass { completed: true, .. } => Self::GroundPass,
            Play::Carry if is_forward => Self::ForwardCarry,
            Play::Carry => Self::Carry,
            Play::Pass { .. } | Play::Shot | Play::OwnGoal => Self::LooseBall,
        }
    }
}

/// A state with a history. In the simple chain, nodes are states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Node {
    pub state: usize,
    pub history: History,
}

/// From a node to a node, or to [`Chain::goal`] or [`Chain::turnover`].
pub type Step = [u32; 2];

/// One match's part in the counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub id: String,
    pub provider: String,
    /// An index into [`Chain::steps`], and how often that step was made.
    pub counts: Vec<[u32; 2]>,
}

/// A match to count.
pub struct Sample<'a> {
    pub id: &'a str,
    pub provider: &'a str,
    pub possessions: &'a [Possession],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub states: States,
    pub memory: Memory,
    /// In order. Every state has its [`History::Any`] node.
    pub(super) nodes: Vec<Node>,
    /// Those that were seen, in order.
    pub(super) steps: Vec<Step>,
    pub(super) tallies: Vec<Tally>,
}

impl Chain {
    pub fn count(states: States, memory: Memory, samples: &[Sample]) -> Self {
        let mut chain = Self::without_counts(states, memory);
        if memory != Memory::Simple {
            let all = samples.iter().flat_map(|sample| sample.possessions);
            let seen = all.flat_map(|possession| chain.visits(possession));
            let nodes: BTreeSet<Node> = seen.chain(chain.nodes.iter().copied()).collect();
            chain.nodes = nodes.into_iter().collect();
        }
        let made = samples.par_iter().map(|sample| {
            let steps = sample.possessions.iter().flat_map(|possession| chain.walk(possession));
            let (id, provider) = (sample.id.to_owned(), sample.provider.to_owned());
            (Tally { id, provider, counts: Vec::new() }, steps.map(|step| (step, 1)).collect())
        });
        let made = made.collect();
        chain.with_counts(made)
    }

    /// The same counts without their histories.
    pub fn simple(&self) -> Self {
        let simple = Self::without_counts(self.states.clone(), Memory::Simple);
        let state_of = |node: u32| match self.nodes.get(node as usize) {
            Some(node) => node.state as u32,
            None => node - self.goal() + simple.goal(),
        };
        let made = self.tallies.iter().map(|tally| {
            let counts = tally.counts.iter();
            let steps =
                counts.map(|&[step, count]| (self.steps[step as usize].map(state_of), count));
            (Tally { counts: Vec::new(), ..tally.clone() }, steps.collect())
        });
        let made = made.collect();
        simple.with_counts(made)
    }

    fn without_counts(states: States, memory: Memory) -> Self {
        let nodes = (0..states.count()).map(|state| Node { state, history: History::Any });
        Self { nodes: nodes.collect(), states, memory, steps: Vec::new(), tallies: Vec::new() }
    }

    fn with_counts(mut self, made: Vec<(Tally, Vec<(Step, u32)>)>) -> Self {
        let all = made.iter().flat_map(|(_, steps)| steps);
        let mut indices: FxHashMap<Step, u32> = all.map(|&(step, _)| (step, 0)).collect();
        self.steps = indices.keys().copied().collect();
        self.steps.sort_unstable();
        indices.extend(self.steps.iter().copied().zip(0..));
        let tallies = made.into_par_iter().map(|(tally, steps)| {
            let mut counts: Vec<[u32; 2]> =
                steps.iter().map(|(step, count)| [indices[step], *count]).collect();
            counts.sort_unstable_by_key(|&[step, _]| step);
            let runs = counts.chunk_by(|a, b| a[0] == b[0]);
            let merged = runs.map(|run| [run[0][0], run.iter().map(|[_, count]| count).sum()]);
            Tally { counts: merged.collect(), ..tally }
        });
        self.tallies = tallies.collect();
        self
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn tallies(&self) -> &[Tally] {
        &self.tallies
    }

    pub fn goal(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn turnover(&self) -> u32 {
        self.goal() + 1
    }

    /// Each step that was seen, with its count over all matches.
    pub fn totals(&self) -> impl Iterator<Item = (Step, f64)> {
        self.steps.iter().copied().zip(self.weighted_counts(&vec![1.0; self.tallies.len()]))
    }

    /// The actions made from each node. A state's [`History::Any`] node has them all.
    pub fn visits_by_node(&self) -> Vec<f64> {
        let mut visits = vec![0.0; self.nodes.len()];
        for ([from, _], count) in self.totals() {
            let Node { state, history } = self.nodes[from as usize];
            visits[from as usize] += count;
            if history != History::Any {
                visits[self.index(Node { state, history: History::Any }) as usize] += count;
            }
        }
        visits
    }

    pub fn visits_by_state(&self) -> Vec<f64> {
        let nodes = self.nodes.iter().zip(self.visits_by_node());
        nodes.filter(|(node, _)| node.history == History::Any).map(|(_, visits)| visits).collect()
    }

    /// Each step's count, with a weight on each match.
    pub(super) fn weighted_counts(&self, weights: &[f64]) -> Vec<f64> {
        let mut counts = vec![0.0; self.steps.len()];
        for (tally, weight) in self.tallies.iter().zip(weights) {
            for &[step, count] in &tally.counts {
                counts[step as usize] += weight * f64::from(count);
            }
        }
        counts
    }

    /// The step that each of a possession's actions makes.
    pub fn walk(&self, possession: &Possession) -> impl Iterator<Item = Step> {
        let mut nodes = self.visits(possession).map(|node| self.index(node)).peekable();
        let end = if possession.scored { self.goal() } else { self.turnover() };
        std::iter::from_fn(move || Some([nodes.next()?, nodes.peek().copied().unwrap_or(end)]))
    }

    fn visits(&self, possession: &Possession) -> impl Iterator<Item = Node> {
        possession.actions.iter().scan(None, |before, action| {
            let state = self.states.of(action);
            let history = match (self.memory, before.replace((state, action))) {
                (Memory::Simple, _) => History::Any,
                (_, None) => History::Start,
                (Memory::SecondOrder, Some((state, _))) => History::From(state),
                (Memory::Action, Some((_, before))) => History::of_action(before, action.start),
            };
            Some(Node { state, history })
        })
    }

    fn index(&self, node: Node) -> u32 {
        let pooled = |_| self.nodes.binary_search(&Node { history: History::Any, ..node });
        self.nodes.binary_search(&node).or_else(pooled).expect("every state has a node") as u32
    }

    /// The state of a node, or the way in which a possession ends.
    pub fn name(&self, node: u32) -> String {
        match self.nodes.get(node as usize) {
            Some(node) => self.states.name(node.state),
            None if node == self.goal() => "goal".to_owned(),
            None => "turnover".to_owned(),
        }
    }

    pub fn history_name(&self, history: History) -> String {
        let name = match history {
            History::Any => "any",
            History::Start => "start of possession",
            History::SetPiece => "set piece",
            History::GroundPass => "ground pass",
            History::ForwardPass => "forward ground pass",
            History::AirPass => "air pass",
            History::Carry => "carry",
            History::ForwardCarry => "forward carry",
            History::LooseBall => "loose ball",
            History::From(state) => return self.states.name(state),
        };
        name.to_owned()
    }
}
