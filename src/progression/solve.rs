//! From counts to each node's probability of a goal and expected number of plays.
//!
//! With w a step's weight, a state's value is V(s) = Σ w·V(next) / Σ w over all its histories and
//! the prior's steps. A history h of it has V(h) = (Σ w·V(next) + κ·V(s)) / (Σ w + κ) over its own.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use rand::Rng;
use rand_distr::{Distribution, Gamma};
use rayon::prelude::*;

use super::states::Guess;
use super::{Chain, History, Uncertain};
use crate::fault;
use crate::infer::random_stream;

/// The prior adds this many possessions to each state. They stay in it for the guessed number of
/// plays, and then end as guessed.
pub const PRIOR_POSSESSIONS: f64 = 2.0;
/// κ: a history's own actions count beside this many of its state's.
pub const HISTORY_SHRINKAGE: f64 = 50.0;
/// How many matches it takes to trust their variation as much as the chain's own account of it.
const MATCHES_FOR_HALF_TRUST: f64 = 10.0;

const EXACT: f64 = 1e-14;
/// Far below the Monte Carlo error of an interval.
const NEAR: f64 = 1e-4;
/// The sweeps after which to extrapolate. Plain sweeps follow, and they always converge.
const LEAPS: [usize; 3] = [5, 10, 15];
const MAX_SWEEPS: usize = 20_000;
const MAX_NODE_DRAWS: usize = 100_000_000;

/// The probability of a goal, and the expected number of plays.
type Value = [f64; 2];

/// Each node's values, and then those of a goal and a turnover.
pub struct Values {
    pub p_goal: Vec<Uncertain>,
    pub plays: Vec<Uncertain>,
    /// For each node, its probability of a goal in each draw.
    pub(super) draws: Vec<Vec<f32>>,
}

/// The prior's steps from one state.
#[derive(Clone, Copy)]
pub(super) struct PriorSteps {
    pub goal: f64,
    pub turnover: f64,
    pub stay: f64,
}

impl From<Guess> for PriorSteps {
    fn from(guess: Guess) -> Self {
        Self {
            goal: PRIOR_POSSESSIONS * guess.p_goal,
            turnover: PRIOR_POSSESSIONS * (1.0 - guess.p_goal),
            stay: PRIOR_POSSESSIONS * (guess.plays - 1.0),
        }
    }
}

/// Every transition's weight: its mean, or a draw.
struct Weights {
    steps: Vec<f64>,
    priors: Vec<PriorSteps>,
    /// For each node, κ, and how far the actions that it stands for lie from its state's value.
    pulls: Vec<(f64, f64)>,
}

struct Solver<'a> {
    chain: &'a Chain,
    /// Each state's nodes, of which the first pools the rest.
    nodes: Vec<Range<usize>>,
    /// Each node's steps.
    rows: Vec<Range<usize>>,
    mean: Weights,
}

impl Chain {
    pub fn solve(&self, draws: usize, seed: u32) -> Result<Values> {
        ensure!(
            self.nodes.len() * draws <= MAX_NODE_DRAWS,
            fault!(
                "{draws} draws of {} states and histories are past the limit of {MAX_NODE_DRAWS} values", self.nodes.len();
                "use fewer zones or draws"
            )
        );
        let solver = Solver::new(self);
        let start = [vec![[0.0; 2]; self.nodes.len()], vec![[1.0, 0.0], [0.0, 0.0]]].concat();
        let point = solver.solve(&solver.mean, start, EXACT)?;
        let spreads = solver.spreads(&point);
        let draw = |index: usize| {
            let weights = solver.draw(&point, &spreads, &mut random_stream(seed, index));
            let values = solver.solve(&weights, point.clone(), NEAR)?;
            Ok(values.iter().map(|value| value.map(|part| part as f32)).collect())
        };
        let drawn: Vec<Vec<[f32; 2]>> =
            (0..draws).into_par_iter().map(draw).collect::<Result<_>>()?;
        let summaries = point.par_iter().enumerate().map(|(node, value)| {
            let column = |part: usize| drawn.iter().map(move |draw| draw[node][part]);
            let summary = |part| Uncertain::new(value[part], column(part).map(f64::from).collect());
            (summary(0), (summary(1), column(0).collect::<Vec<_>>()))
        });
        let (p_goal, (plays, draws)) = summaries.unzip();
        Ok(Values { p_goal, plays, draws })
    }
}

impl<'a> Solver<'a> {
    fn new(chain: &'a Chain) -> Self {
        let first_node = |state| chain.nodes.partition_point(|node| node.state < state);
        let first_step = |node| chain.steps.partition_point(|step| step[0] < node);
        let states = 0..chain.states.count();
        Self {
            chain,
            nodes: states.clone().map(|state| first_node(state)..first_node(state + 1)).collect(),
            rows: (0..chain.goal()).map(|node| first_step(node)..first_step(node + 1)).collect(),
            mean: Weights {
                steps: chain.totals().map(|(_, count)| count).collect(),
                priors: states.map(|state| chain.states.guess(state).into()).collect(),
                pulls: vec![(HISTORY_SHRINKAGE, 0.0); chain.nodes.len()],
            },
        }
    }

    /// The weight of each step from a node, and where it leads.
    fn row(&self, weights: &'a Weights, node: usize) -> impl Iterator<Item = (f64, usize)> {
        let row = self.rows[node].clone();
        let targets = self.chain.steps[row.clone()].iter().map(|step| step[1] as usize);
        weights.steps[row].iter().copied().zip(targets)
    }

    /// Sweeps until no state's value moves by `tolerance` of itself. This is (I − Q)⁻¹·R and
    /// (I − Q)⁻¹·1 without the inverse, which histories make too large.
    fn solve(
        &self,
        weights: &Weights,
        mut values: Vec<Value>,
        tolerance: f64,
    ) -> Result<Vec<Value>> {
        let totals: Vec<f64> =
            self.rows.iter().map(|row| weights.steps[row.clone()].iter().sum()).collect();
        let mut earlier = [Vec::new(), Vec::new()];
        for sweep in 1..=MAX_SWEEPS {
            earlier.swap(0, 1);
            earlier[1].clone_from(&values);
            self.sweep(weights, &totals, &mut values);
            let has_settled = |nodes: &Range<usize>| {
                let (now, before) = (values[nodes.start], earlier[1][nodes.start]);
                (0..2).all(|part| (now[part] - before[part]).abs() <= tolerance * now[part].abs())
            };
            if self.nodes.iter().all(has_settled) {
                return Ok(values);
            }
            if LEAPS.contains(&sweep) {
                leap(&earlier, &mut values);
            }
        }
        bail!(fault!(
            "the chain cannot be solved, because its possessions hardly ever end";
            "give both teams' passes, carries and shots"
        ))
    }

    /// One Gauss–Seidel sweep, from the far goal back. `totals` has each node's weight.
    fn sweep(&self, weights: &Weights, totals: &[f64], values: &mut [Value]) {
        let mut sums = Vec::new();
        for (nodes, prior) in self.nodes.iter().zip(&weights.priors).rev() {
            sums.clear();
            sums.extend(nodes.clone().map(|node| {
                self.row(weights, node).fold([0.0, totals[node]], |sum, (weight, next)| {
                    [sum[0] + weight * values[next][0], sum[1] + weight * values[next][1]]
                })
            }));
            let ends = prior.goal + prior.turnover;
            let total = ends + totals[nodes.clone()].iter().sum::<f64>();
            let pooled = (sums.iter())
                .fold([prior.goal, ends + prior.stay], |a, b| [a[0] + b[0], a[1] + b[1]]);
            let state = pooled.map(|sum| sum / total);
            values[nodes.start] = state;
            for (node, sum) in nodes.clone().zip(&sums).skip(1) {
                let (pull, offset) = weights.pulls[node];
                let towards = [(state[0] + offset).clamp(0.0, 1.0), state[1]];
                values[node] =
                    [0, 1].map(|part| (sum[part] + pull * towards[part]) / (totals[node] + pull));
            }
        }
    }

    /// For each state, the variance of the value to which one action from it leads.
    fn spreads(&self, values: &[Value]) -> Vec<f64> {
        let spread = |(nodes, prior): (&Range<usize>, &PriorSteps)| {
            let ends = [(prior.goal, self.chain.goal()), (prior.turnover, self.chain.turnover())];
            let steps = nodes.clone().flat_map(|node| self.row(&self.mean, node));
            let (mut squares, mut total) = (0.0, 0.0);
            for (weight, next) in steps.chain(ends.map(|(weight, end)| (weight, end as usize))) {
                squares += weight * (values[next][0] - values[nodes.start][0]).powi(2);
                total += weight;
            }
            squares / total
        };
        self.nodes.iter().zip(&self.mean.priors).map(spread).collect()
    }

    /// A share λ of each count's variance comes from reweighting whole matches, and the rest from
    /// the count itself. One match has λ = 0, which is the Dirichlet posterior. A season has λ near
    /// 1, which is the Bayesian bootstrap, and holds whether or not play is Markov.
    fn draw(&self, point: &[Value], spreads: &[f64], rng: &mut impl Rng) -> Weights {
        let matches = self.chain.tallies.len() as f64;
        let trust = (matches - 1.0) / (matches - 1.0 + MATCHES_FOR_HALF_TRUST);
        // Scaling the weights to a mean of 1 takes 1/M of their variance away.
        let variance = matches / (matches - 1.0 + MATCHES_FOR_HALF_TRUST);
        let mut weights: Vec<f64> =
            self.chain.tallies.iter().map(|_| gamma(1.0, variance, rng)).collect();
        let mean = weights.iter().sum::<f64>() / matches;
        weights.iter_mut().for_each(|weight| *weight /= mean);
        let mut steps = self.chain.weighted_counts(&weights);
        steps.iter_mut().for_each(|count| *count = gamma(*count, 1.0 - trust, rng));
        let priors = self.mean.priors.iter().map(|prior| {
            let [goal, turnover, stay] =
                [prior.goal, prior.turnover, prior.stay].map(|count| gamma(count, 1.0, rng));
            PriorSteps { goal, turnover, stay }
        });
        let priors = priors.collect();
        // The κ borrowed actions are drawn as one, with the mean and variance of their average.
        let pulls = self.chain.nodes.iter().map(|node| {
            if node.history == History::Any {
                return (0.0, 0.0);
            }
            let mean = point[self.nodes[node.state].start][0];
            let variance = spreads[node.state] / (HISTORY_SHRINKAGE + 1.0);
            (gamma(HISTORY_SHRINKAGE, 1.0, rng), gamma(mean, variance / mean, rng) - mean)
        });
        Weights { steps, priors, pulls: pulls.collect() }
    }
}

/// Aitken's extrapolation. If each sweep moves the values by ρ times the move before, all later
/// sweeps together move them by ρ / (1 − ρ) times the last.
fn leap([first, second]: &[Vec<Value>; 2], values: &mut [Value]) {
    const MAX_RATIO: f64 = 0.95;
    for part in 0..2 {
        let (mut product, mut square) = (0.0, f64::MIN_POSITIVE);
        for ((first, second), third) in first.iter().zip(second).zip(&*values) {
            product += (third[part] - second[part]) * (second[part] - first[part]);
            square += (second[part] - first[part]).powi(2);
        }
        let ratio = (product / square).clamp(0.0, MAX_RATIO);
        for (value, second) in values.iter_mut().zip(second) {
            value[part] += (value[part] - second[part]) * ratio / (1.0 - ratio);
        }
    }
}

/// A gamma variate whose variance is `dispersion` times its mean. Without either, it is its mean.
fn gamma(mean: f64, dispersion: f64, rng: &mut impl Rng) -> f64 {
    Gamma::new(mean / dispersion, dispersion).map_or(mean, |law| law.sample(rng))
}
