//! `blocks`: each independent part of a model, by joint moves where a pilot run accepts most of
//! them, and by sweeps elsewhere.

use std::array::from_fn;

use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::independence::{JointWalker, WARMUP};
use super::sweeps::Sweeps;
use super::target::{Target, Walk, Walker};
use super::{Chain, Health, Method, Monitor, Request, Run};
use crate::lanes::WIDTH;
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

/// One part's moves, and its chains.
struct Mover<'a> {
    target: Target<'a>,
    seed: u32,
    /// Its place among the parts.
    index: usize,
    /// `None` for joint moves.
    sweeps: Option<Sweeps>,
    walkers: Vec<Box<dyn Walker + 'a>>,
}

pub struct Blocks<'a> {
    movers: Vec<Mover<'a>>,
    dim: usize,
    chains: usize,
    /// Of each chain, so far.
    draws: usize,
}

/// How some walks went.
struct Verdict {
    acceptance: f64,
    /// Of the joint proposals' weights.
    pareto_k: Option<f64>,
    /// They may have missed a tail.
    heavy_tail: bool,
}

impl Verdict {
    fn of(walks: &[&Walk]) -> Self {
        let total = |count: fn(&&Walk) -> usize| walks.iter().map(count).sum::<usize>() as f64;
        let acceptance = total(|walk| walk.accepted) / total(|walk| walk.length);
        let log_weights = || walks.iter().flat_map(|walk| &walk.log_weights);
        if log_weights().next().is_none() {
            let heavy_tail = walks.iter().any(|walk| walk.has_stalled);
            return Self { acceptance, pareto_k: None, heavy_tail };
        }
        let top = log_weights().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights: Vec<f64> =
            log_weights().map(|log_weight| (log_weight - top).exp().max(0.0)).collect();
        let largest_over_mean = weights.len() as f64 / weights.iter().sum::<f64>();
        let k_limit = MAX_PARETO_K.min(pareto_k_limit(weights.len()));
        let pareto_k = pareto_shape(weights);
        let heavy_tail =
            largest_over_mean > HARMLESS_WEIGHT && pareto_k.is_none_or(|k| k > k_limit);
        Self { acceptance, pareto_k, heavy_tail }
    }
}

impl<'a> Mover<'a> {
    fn new(target: Target<'a>, seed: u32, index: usize, monitor: &dyn Monitor) -> Result<Self> {
        let mut mover = Self { target, seed, index, sweeps: None, walkers: Vec::new() };
        if mover.target.part.marginal.mode().len() <= MAX_JOINT_HYPERS {
            let mut pilot = JointWalker::start(mover.target.clone(), mover.stream(0))?;
            pilot.walk_to(PILOT_DRAWS, &())?;
            let verdict = Verdict::of(&[&pilot.walks()[0]]);
            if verdict.acceptance >= MIN_JOINT_ACCEPTANCE && !verdict.heavy_tail {
                return Ok(mover);
            }
        }
        mover.take_more_care(monitor)?;
        Ok(mover)
    }

    /// Stream 0 is the pilot's, and stream `c + 1` is chain `c`'s.
    fn stream(&self, stream: usize) -> ChaCha8Rng {
        let mut rng = random_stream(self.seed, stream);
        rng.set_word_pos((self.index as u128) << 56);
        rng
    }

    /// Sweeps in place of joint moves, or more careful sweeps. They follow the gradient into tails that
    /// cheaper moves seldom reach.
    fn take_more_care(&mut self, monitor: &dyn Monitor) -> Result<()> {
        let mut pilot = self.stream(0);
        self.sweeps = Some(Sweeps::tune(
            &self.target,
            self.sweeps,
            from_fn(|_| ChaCha8Rng::from_rng(&mut pilot)),
            monitor,
        )?);
        self.walkers.clear();
        Ok(())
    }

    fn walks(&mut self) -> impl Iterator<Item = &mut Walk> {
        self.walkers.iter_mut().flat_map(|walker| walker.walks())
    }

    fn walk_to(&mut self, chains: usize, length: usize, monitor: &dyn Monitor) -> Result<Verdict> {
        if self.walkers.is_empty() {
            let start = |first: usize| -> Result<Box<dyn Walker>> {
                let (target, rng) = (self.target.clone(), |lane| self.stream(1 + first + lane));
                Ok(match self.sweeps {
                    Some(sweeps) => Box::new(sweeps.start(target, from_fn(rng), chains - first)?),
                    None => Box::new(JointWalker::start(target, rng(0))?),
                })
            };
            let in_step = if self.sweeps.is_some() { WIDTH } else { 1 };
            self.walkers = (0..chains).step_by(in_step).map(start).collect::<Result<_>>()?;
        }
        self.walkers.par_iter_mut().try_for_each(|walker| walker.walk_to(length, monitor))?;
        Ok(Verdict::of(&self.walks().map(|walk| &*walk).collect::<Vec<_>>()))
    }
}

impl<'a> Blocks<'a> {
    pub fn new(
        model: &'a NativeModel,
        other: Option<&'a dyn Density>,
        request: &Request,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mover = |(index, part)| {
            Mover::new(Target::new(model, part, other), request.seed, index, monitor)
        };
        let movers = model.parts.par_iter().enumerate().map(mover).collect::<Result<_>>()?;
        Ok(Self { movers, dim: model.dim(), chains: request.chains, draws: 0 })
    }

    /// Why `nuts` would do better, if the pilot says so.
    pub fn misfit(&self) -> Option<String> {
        let shares = self.movers.iter().filter_map(|mover| Some(mover.sweeps?.acceptance));
        let least = shares.reduce(f64::min).filter(|&share| share < MIN_ACCEPTANCE)?;
        Some(format!("blocks accepted only {:.0}% of its proposals", 100.0 * least))
    }

    /// The draws that bring each chain to this length. If a part has had to change its moves, all
    /// chains start again, and the run says so.
    pub fn run_to(&mut self, length: usize, monitor: &dyn Monitor) -> Result<Run> {
        let (chains, earlier) = (self.chains, self.draws);
        let steps = if earlier == 0 { WARMUP + length } else { length - earlier };
        monitor.start(self.movers.len() * chains * steps);
        let walk = |mover: &mut Mover| {
            loop {
                let verdict = mover.walk_to(chains, length, monitor)?;
                if !verdict.heavy_tail || mover.sweeps.is_some_and(|sweeps| sweeps.is_last_resort())
                {
                    return Ok(Some(verdict));
                }
                mover.take_more_care(monitor)?;
                if earlier > 0 {
                    return Ok(None);
                }
            }
        };
        let verdicts: Option<Vec<Verdict>> =
            self.movers.par_iter_mut().map(walk).collect::<Result<_>>()?;
        let Some(verdicts) = verdicts else {
            self.movers.iter_mut().for_each(|mover| mover.walkers.clear());
            self.draws = 0;
            return self.run_to(length, monitor);
        };
        let health = Health {
            method: Method::Blocks,
            acceptance: verdicts.iter().map(|verdict| verdict.acceptance).reduce(f64::min),
            pareto_k: verdicts.iter().filter_map(|verdict| verdict.pareto_k).reduce(f64::max),
            heavy_tail: verdicts.iter().any(|verdict| verdict.heavy_tail),
            divergences: 0,
            fallback: None,
        };
        let chains = (0..chains).map(|chain| self.hand_on(chain, length - earlier)).collect();
        self.draws = length;
        Ok(Run {
            chains,
            statistic_names: &["lp__", "accept_stat__"],
            health,
            continues: earlier > 0,
        })
    }

    /// The new draws of one chain of the whole model, from those of each part.
    fn hand_on(&mut self, chain: usize, count: usize) -> Chain {
        let share = (self.movers.len() as f64).recip();
        let of_part = |mover: &mut Mover<'a>| {
            let draws = mover.walks().nth(chain).map(|walk| std::mem::take(&mut walk.draws));
            (mover.target.part, draws.unwrap_or_default().into_iter())
        };
        let (mut parts, mut whole): (Vec<_>, _) =
            (self.movers.iter_mut().map(of_part).collect(), Chain::default());
        for _ in 0..count {
            let (point, mut statistics) = (whole.points.push_mut(vec![0.0; self.dim]), [0.0; 2]);
            for (part, draw) in
                parts.iter_mut().filter_map(|(part, draws)| Some((*part, draws.next()?)))
            {
                part.scatter(&draw.point, point);
                statistics[0] += draw.log_density;
                statistics[1] += share * f64::from(draw.accepted);
            }
            whole.statistics.extend(statistics);
        }
        whole
    }
}
