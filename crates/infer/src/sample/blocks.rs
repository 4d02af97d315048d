//! `blocks`: each independent part of a model, by joint moves where a pilot run accepts most of
//! them, and by sweeps elsewhere.

use std::array::from_fn;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::independence::{self, WARMUP};
use super::sweeps::Sweeps;
use super::target::{Target, Walk};
use super::{Chain, Health, Method, Monitor, Request, Run};
use crate::lanes::WIDTH;
use crate::native::Part;
use crate::posterior::{pareto_k_limit, pareto_shape};
use crate::{Density, NativeModel, Result, random_stream};

const PILOT_DRAWS: usize = 160;
/// Joint moves are not tried on more hyperparameters than this.
const MAX_JOINT_HYPERS: usize = 6;
const MIN_JOINT_ACCEPTANCE: f64 = 0.75;
/// `auto` leaves `blocks` when a pilot run accepts less than this share of its sweeps.
const MIN_ACCEPTANCE: f64 = 0.25;
/// Above this Pareto shape the weights behave as if their variance were infinite.
const MAX_PARETO_K: f64 = 0.5;
/// If no weight is this many times the mean, the shape of their tail is of no consequence.
const HARMLESS_WEIGHT: f64 = 8.0;
/// Sweeps that stay put for longer have met a place that their steps do not suit.
const MAX_STALL: usize = 25;

enum Moves {
    Joint,
    Sweeps(Sweeps),
}

pub struct Plan<'a> {
    parts: Vec<(Target<'a>, Moves)>,
    dim: usize,
}

/// Stream 0 is a part's pilot's, and stream `c + 1` is its chain `c`'s.
fn stream(seed: u32, part: usize, stream: usize) -> ChaCha8Rng {
    let mut rng = random_stream(seed, stream);
    rng.set_word_pos((part as u128) << 56);
    rng
}

fn tune(target: &Target, seed: u32, part: usize, monitor: &dyn Monitor) -> Result<Sweeps> {
    let mut pilot = stream(seed, part, 0);
    Sweeps::tune(target, from_fn(|_| ChaCha8Rng::from_rng(&mut pilot)), monitor)
}

fn acceptance<'a>(walks: impl IntoIterator<Item = &'a Walk>) -> f64 {
    let shares: Vec<f64> = walks
        .into_iter()
        .flat_map(|walk| &walk.draws)
        .map(|draw| f64::from(draw.accepted))
        .collect();
    shares.iter().sum::<f64>() / shares.len() as f64
}

/// The Pareto shape of the joint proposals' weights, and whether the walks may have missed a tail.
fn judge(walks: &[Walk]) -> (Option<f64>, bool) {
    let log_weights = || walks.iter().flat_map(|walk| &walk.log_weights);
    if log_weights().next().is_none() {
        return (None, walks.iter().any(|walk| walk.longest_stall > MAX_STALL));
    }
    let top = log_weights().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> =
        log_weights().map(|log_weight| (log_weight - top).exp().max(0.0)).collect();
    let largest_over_mean = weights.len() as f64 / weights.iter().sum::<f64>();
    let k_limit = MAX_PARETO_K.min(pareto_k_limit(weights.len()));
    let pareto_k = pareto_shape(weights);
    (pareto_k, largest_over_mean > HARMLESS_WEIGHT && pareto_k.is_none_or(|k| k > k_limit))
}

impl<'a> Plan<'a> {
    pub fn new(
        model: &'a NativeModel,
        other: Option<&'a dyn Density>,
        seed: u32,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let plan = |(index, part): (usize, &'a Part)| {
            let (target, rng) = (Target::new(model, part, other), &mut stream(seed, index, 0));
            if part.marginal.mode().len() <= MAX_JOINT_HYPERS {
                let pilot = [independence::walk(&target, PILOT_DRAWS, rng, &())?];
                if acceptance(&pilot) >= MIN_JOINT_ACCEPTANCE && !judge(&pilot).1 {
                    return Ok((target, Moves::Joint));
                }
            }
            let sweeps = tune(&target, seed, index, monitor)?;
            Ok((target, Moves::Sweeps(sweeps)))
        };
        Ok(Self {
            parts: model.parts.par_iter().enumerate().map(plan).collect::<Result<_>>()?,
            dim: model.dim(),
        })
    }

    /// Why `nuts` would do better, if the pilot says so.
    pub fn misfit(&self) -> Option<String> {
        self.parts.iter().find_map(|(_, moves)| match moves {
            Moves::Sweeps(Sweeps { acceptance, .. }) if *acceptance < MIN_ACCEPTANCE => {
                Some(format!("blocks accepted only {:.0}% of its proposals", 100.0 * acceptance))
            }
            _ => None,
        })
    }

    pub fn run(&self, request: &Request, monitor: &dyn Monitor) -> Result<Run> {
        monitor.start(self.parts.len() * request.chains * (WARMUP + request.draws));
        let of_part = |(index, (target, moves)): (usize, &(Target, Moves))| {
            let walks = |moves: &Moves| -> Result<Vec<Walk>> {
                let (rng, draws) =
                    (|chain: usize| stream(request.seed, index, chain + 1), request.draws);
                match moves {
                    Moves::Joint => (0..request.chains)
                        .into_par_iter()
                        .map(|chain| independence::walk(target, draws, &mut rng(chain), monitor))
                        .collect(),
                    Moves::Sweeps(sweeps) => {
                        let firsts = (0..request.chains).into_par_iter().step_by(WIDTH);
                        let walks = firsts.map(|first| {
                            sweeps.walks(target, draws, from_fn(|lane| rng(first + lane)), monitor)
                        });
                        let walks = walks.collect::<Result<Vec<_>>>()?;
                        Ok(walks.into_iter().flatten().take(request.chains).collect())
                    }
                }
            };
            let mut found = walks(moves)?;
            let mut verdict = judge(&found);
            // Sweeps follow the gradient into tails that joint proposals seldom reach.
            if verdict.1 && matches!(moves, Moves::Joint) {
                found = walks(&Moves::Sweeps(tune(target, request.seed, index, monitor)?))?;
                verdict = judge(&found);
            }
            Ok((found, verdict))
        };
        let (walks, verdicts): (Vec<Vec<Walk>>, Vec<_>) =
            self.parts.par_iter().enumerate().map(of_part).collect::<Result<_>>()?;
        let health = Health {
            method: Method::Blocks,
            acceptance: walks.iter().map(acceptance).reduce(f64::min),
            pareto_k: verdicts.iter().filter_map(|verdict| verdict.0).reduce(f64::max),
            heavy_tail: verdicts.iter().any(|verdict| verdict.1),
            divergences: 0,
            fallback: None,
        };
        let mut walks: Vec<_> = walks.into_iter().map(Vec::into_iter).collect();
        let chain = |_| self.join(walks.iter_mut().flat_map(Iterator::next).collect());
        let chains = (0..request.chains).map(chain).collect();
        Ok(Run { chains, statistic_names: &["lp__", "accept_stat__"], health })
    }

    /// One chain of the whole model, from a walk of each part.
    fn join(&self, walks: Vec<Walk>) -> Chain {
        let (mut chain, draws) =
            (Chain::default(), walks.first().map_or(0, |walk| walk.draws.len()));
        let mut walks: Vec<_> = walks.into_iter().map(|walk| walk.draws.into_iter()).collect();
        for _ in 0..draws {
            let (point, mut statistics) = (chain.points.push_mut(vec![0.0; self.dim]), [0.0; 2]);
            for ((target, _), draw) in
                self.parts.iter().zip(walks.iter_mut().flat_map(Iterator::next))
            {
                target.part.scatter(&draw.point, point);
                statistics[0] += draw.log_density;
                statistics[1] += f64::from(draw.accepted) / self.parts.len() as f64;
            }
            chain.statistics.extend(statistics);
        }
        chain
    }
}
