//! `blocks`: Metropolis–Hastings with proposals that do not depend on the current point.
//!
//! A joint move proposes every block afresh and accepts or rejects them together, on the exact
//! density. Since no proposal waits for the one before, their densities are computed in batches.
//! Where joint moves are often rejected, each is followed by a sweep: one move for each block, and
//! a slice move, which can walk into tails that proposals seldom reach.

use std::f64::consts::TAU;

use anyhow::{Context, Result};
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use rayon::prelude::*;

use super::proposal::{Candidate, Proposal};
use super::{Chain, Density, Health, Request, Run, random_stream};
use crate::posterior::{pareto_k_limit, pareto_shape};
use crate::progress::Bar;
use crate::settings::Method;

const BATCH: usize = 32;
/// The chain starts at a proposal, and has all but surely forgotten it after this many moves.
const WARMUP: usize = 32;
const PILOT_DRAWS: usize = 192;
/// Below this share of accepted joint moves, sweeps are worth their cost.
const SWEEP_BELOW_ACCEPTANCE: f64 = 0.75;
/// Above this Pareto shape the weights behave as if their variance were infinite.
const MAX_PARETO_K: f64 = 0.5;
/// If no weight is this many times the mean, the shape of their tail is of no consequence.
const HARMLESS_WEIGHT: f64 = 8.0;

struct State {
    candidate: Candidate,
    log_density: f64,
}

impl State {
    fn log_weight(&self) -> f64 {
        self.log_density - self.candidate.log_density()
    }

    /// Moves with probability min(1, new weight / old weight), and says whether it did.
    fn consider(&mut self, proposed: Self, rng: &mut impl Rng) -> bool {
        let accepted = proposed.log_weight() + rng.sample::<f64, _>(Exp1) > self.log_weight();
        if accepted {
            *self = proposed;
        }
        accepted
    }

    fn sweep(&mut self, density: &dyn Density, proposal: &Proposal, rng: &mut impl Rng) {
        for block in 0..proposal.blocks() {
            let mut candidate = self.candidate.clone();
            proposal.redraw(&mut candidate, block, rng);
            let log_density = density.log_density(&candidate.point);
            self.consider(Self { candidate, log_density }, rng);
        }
        self.slice_move(density, proposal, rng);
    }

    /// Elliptical slice sampling of the normal blocks (Murray, Adams and MacKay 2010).
    fn slice_move(&mut self, density: &dyn Density, proposal: &Proposal, rng: &mut impl Rng) {
        let normals = proposal.normal_dim();
        let beyond_normal = |log_density: f64, point: &[f64]| {
            log_density + point[..normals].iter().map(|x| x * x).sum::<f64>() / 2.0
        };
        let level =
            beyond_normal(self.log_density, &self.candidate.point) - rng.sample::<f64, _>(Exp1);
        let other: Vec<f64> = (0..normals).map(|_| rng.sample(StandardNormal)).collect();
        let mut angle = rng.random_range(0.0..TAU);
        let (mut low, mut high) = (angle - TAU, angle);
        while high - low > 1e-9 {
            let mut point = self.candidate.point.clone();
            point.iter_mut().zip(&other).for_each(|(x, y)| *x = *x * angle.cos() + y * angle.sin());
            let log_density = density.log_density(&point);
            if beyond_normal(log_density, &point) > level {
                self.log_density = log_density;
                return proposal.move_normal_blocks(&mut self.candidate, point);
            }
            *if angle < 0.0 { &mut low } else { &mut high } = angle;
            angle = low + (high - low) * rng.random::<f64>();
        }
    }
}

#[derive(Default)]
struct Walk {
    chain: Chain,
    accepted: usize,
    /// Of every joint proposal.
    log_weights: Vec<f64>,
}

fn propose_batch(density: &dyn Density, proposal: &Proposal, rng: &mut impl Rng) -> Vec<State> {
    let candidates: Vec<Candidate> = (0..BATCH).map(|_| proposal.draw(rng)).collect();
    let points: Vec<Vec<f64>> =
        candidates.iter().map(|candidate| candidate.point.clone()).collect();
    let states = candidates.into_iter().zip(density.log_densities(&points));
    states.map(|(candidate, log_density)| State { candidate, log_density }).collect()
}

fn walk(
    density: &dyn Density,
    proposal: &Proposal,
    draws: usize,
    sweep: bool,
    rng: &mut impl Rng,
    bar: &Bar,
) -> Result<Walk> {
    let mut pending = propose_batch(density, proposal, rng).into_iter();
    let mut state = pending
        .find(|state| state.log_density.is_finite())
        .context("the density is zero at every starting point")?;
    let mut walk = Walk::default();
    for iteration in 0..WARMUP + draws {
        if pending.len() == 0 {
            pending = propose_batch(density, proposal, rng).into_iter();
            bar.inc(BATCH as u64);
        }
        let proposed = pending.next().expect("a batch is never empty");
        walk.log_weights.push(proposed.log_weight());
        let accepted = state.consider(proposed, rng);
        if sweep {
            state.sweep(density, proposal, rng);
        }
        if iteration >= WARMUP {
            walk.accepted += usize::from(accepted);
            walk.chain.points.push(state.candidate.point.clone());
            walk.chain.statistics.extend([state.log_density, f64::from(accepted)]);
        }
    }
    Ok(walk)
}

/// The share of joint moves that a short run accepts. Its draws are not kept.
pub(super) fn pilot_acceptance(
    density: &dyn Density,
    proposal: &Proposal,
    seed: u32,
) -> Result<f64> {
    let pilot =
        walk(density, proposal, PILOT_DRAWS, false, &mut random_stream(seed, 0), &Bar::hidden())?;
    Ok(pilot.accepted as f64 / PILOT_DRAWS as f64)
}

pub(super) fn run(
    density: &dyn Density,
    proposal: &Proposal,
    request: &Request,
    pilot_acceptance: f64,
    bar: &Bar,
) -> Result<Run> {
    bar.restart((request.chains * (WARMUP + request.draws)) as u64);
    let sweep = pilot_acceptance < SWEEP_BELOW_ACCEPTANCE;
    let chain = |chain| {
        walk(
            density,
            proposal,
            request.draws,
            sweep,
            &mut random_stream(request.seed, chain + 1),
            bar,
        )
    };
    let walks: Vec<Walk> = (0..request.chains).into_par_iter().map(chain).collect::<Result<_>>()?;

    let log_weights = || walks.iter().flat_map(|walk| &walk.log_weights);
    let top = log_weights().copied().fold(f64::NEG_INFINITY, f64::max);
    let weights: Vec<f64> =
        log_weights().map(|log_weight| (log_weight - top).exp().max(0.0)).collect();
    let largest_over_mean = weights.len() as f64 / weights.iter().sum::<f64>();
    let k_limit = MAX_PARETO_K.min(pareto_k_limit(weights.len()));
    let pareto_k = pareto_shape(weights);
    let accepted: usize = walks.iter().map(|walk| walk.accepted).sum();
    let health = Health {
        method: Method::Blocks,
        acceptance: Some(accepted as f64 / (request.chains * request.draws) as f64),
        pareto_k,
        heavy_tail: largest_over_mean > HARMLESS_WEIGHT && pareto_k.is_none_or(|k| k > k_limit),
        divergences: 0,
        fallback: None,
    };
    Ok(Run {
        chains: walks.into_iter().map(|walk| walk.chain).collect(),
        statistic_names: &["lp__", "accept_stat__"],
        health,
    })
}
