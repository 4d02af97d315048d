//! `nuts`: the No-U-Turn sampler of nuts-rs. The parameters are already standardised by the
//! expansion, so a diagonal mass matrix is enough, and an integrator that is exact for a standard
//! normal takes half the steps of the leapfrog.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

use anyhow::{Context, Result};
use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind,
    LogpError, Settings,
};
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::{Chain, Density, Health, Request, Run, random_stream};
use crate::progress::Bar;

/// A chain starts at the densest of this many proposals, and so never far up a steep wall.
const STARTING_POINTS: usize = 4;

/// Draws a point to start from.
pub(super) type Start<'a> = dyn Fn(&mut ChaCha8Rng) -> Vec<f64> + Sync + 'a;

struct Target<'a>(&'a dyn Density);

#[derive(Debug, thiserror::Error)]
#[error("the density is zero")]
struct ZeroDensity;

impl LogpError for ZeroDensity {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Target<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.0.dim() as u64)])
    }
}

impl CpuLogpFunc for Target<'_> {
    type LogpError = ZeroDensity;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn logp(&mut self, point: &[f64], gradient: &mut [f64]) -> Result<f64, ZeroDensity> {
        let density = self.0.log_density_gradient(point, gradient);
        if density.is_finite() && gradient.iter().all(|slope| slope.is_finite()) {
            Ok(density)
        } else {
            Err(ZeroDensity)
        }
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(Vec::new())
    }
}

/// A chain and its number of divergences.
fn run_chain(
    density: &dyn Density,
    start: &Start,
    request: &Request,
    index: usize,
    bar: &Bar,
) -> Result<(Chain, usize)> {
    let mut rng = random_stream(request.seed, index + 1);
    let starts: Vec<Vec<f64>> = (0..STARTING_POINTS).map(|_| start(&mut rng)).collect();
    let heights = density
        .log_densities(&starts)
        .into_iter()
        .zip(&starts)
        .filter(|(height, _)| height.is_finite());
    let (_, start) = heights
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .context("the density is zero at every starting point")?;

    let mut settings = DiagNutsSettings {
        num_tune: request.warmup as u64,
        num_draws: request.draws as u64,
        trajectory_kind: KineticEnergyKind::ExactNormal,
        ..Default::default()
    };
    let steps = &mut settings.adapt_options.step_size_settings;
    steps.target_accept = request.target_acceptance;
    // A quarter turn already gives an independent draw, and a half turn only flips its sign.
    steps.adapt_options.dual_average.max_step_size = FRAC_PI_2;
    let mut sampler = settings.new_chain(index as u64, CpuMath::new(Target(density)), &mut rng)?;
    sampler.set_position(start)?;
    let (mut chain, mut divergences) = (Chain::default(), 0);
    for iteration in 0..request.warmup + request.draws {
        let (point, _, statistics, step) = sampler.expanded_draw()?;
        if iteration >= request.warmup {
            divergences += usize::from(step.diverging);
            chain.points.push(point.into_vec());
            chain.statistics.extend([
                statistics.point.logp,
                step.step_size,
                step.num_steps as f64,
                f64::from(step.diverging),
            ]);
        }
        bar.inc(1);
    }
    Ok((chain, divergences))
}

pub(super) fn run(
    density: &dyn Density,
    start: &Start,
    request: &Request,
    bar: &Bar,
) -> Result<Run> {
    bar.restart((request.chains * (request.warmup + request.draws)) as u64);
    let runs = (0..request.chains)
        .into_par_iter()
        .map(|index| run_chain(density, start, request, index, bar));
    let (chains, divergences): (Vec<Chain>, Vec<usize>) = runs.collect::<Result<_>>()?;
    Ok(Run {
        chains,
        statistic_names: &["lp__", "stepsize__", "n_leapfrog__", "divergent__"],
        health: Health::of_nuts(divergences.iter().sum()),
    })
}
