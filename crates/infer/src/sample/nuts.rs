//! `nuts`: the No-U-Turn sampler of nuts-rs. The parameters are already standardised by the
//! expansion, so a diagonal mass matrix is enough, and an integrator that is exact for a standard
//! normal takes half the steps of the leapfrog.

use std::collections::HashMap;
use std::f64::consts::FRAC_PI_2;

use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind,
    LogpError, Settings,
};
use rand::rngs::ChaCha8Rng;
use rayon::prelude::*;

use super::{Chain, Health, Monitor, Request, Run, advance};
use crate::{Density, Error, Metric, Result, random_stream};

/// A chain starts at the densest of this many proposals, and so never far up a steep wall.
const STARTING_POINTS: usize = 4;

/// Draws a point to start from.
pub(super) type Start<'a> = dyn Fn(&mut ChaCha8Rng) -> Vec<f64> + Sync + 'a;

/// A density of raw points, as one of the metric's standard values.
pub(super) struct Standardised<'a> {
    pub density: &'a dyn Density,
    pub metric: &'a Metric<'a>,
}

impl Density for Standardised<'_> {
    fn dim(&self) -> usize {
        self.density.dim()
    }

    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64> {
        self.density
            .log_densities(&points.iter().map(|one| self.metric.point(one)).collect::<Vec<_>>())
    }

    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let density = self.density.log_density_gradient(&self.metric.point(point), gradient);
        self.metric.pull_back(gradient);
        density
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::Nuts(cause.to_string())
}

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

    fn logp(
        &mut self,
        point: &[f64],
        gradient: &mut [f64],
    ) -> std::result::Result<f64, ZeroDensity> {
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
    ) -> std::result::Result<Vec<f64>, CpuMathError> {
        Ok(Vec::new())
    }
}

/// A chain and its number of divergences.
fn run_chain(
    density: &dyn Density,
    start: &Start,
    request: &Request,
    index: usize,
    monitor: &dyn Monitor,
) -> Result<(Chain, usize)> {
    let mut rng = random_stream(request.seed, index + 1);
    let starts: Vec<Vec<f64>> = (0..STARTING_POINTS).map(|_| start(&mut rng)).collect();
    let heights = density
        .log_densities(&starts)
        .into_iter()
        .zip(&starts)
        .filter(|(height, _)| height.is_finite());
    let (_, start) = heights.max_by(|a, b| a.0.total_cmp(&b.0)).ok_or(Error::NoStart)?;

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
    let mut sampler = settings
        .new_chain(index as u64, CpuMath::new(Target(density)), &mut rng)
        .map_err(failed)?;
    sampler.set_position(start).map_err(failed)?;
    let (mut chain, mut divergences) = (Chain::default(), 0);
    for iteration in 0..request.warmup + request.draws {
        let (point, _, statistics, step) = sampler.expanded_draw().map_err(failed)?;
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
        advance(monitor, 1)?;
    }
    Ok((chain, divergences))
}

pub(super) fn run(
    density: &dyn Density,
    start: &Start,
    request: &Request,
    monitor: &dyn Monitor,
) -> Result<Run> {
    monitor.start(request.chains * (request.warmup + request.draws));
    let runs = (0..request.chains)
        .into_par_iter()
        .map(|index| run_chain(density, start, request, index, monitor));
    let (chains, divergences): (Vec<Chain>, Vec<usize>) = runs.collect::<Result<_>>()?;
    Ok(Run {
        continues: false,
        chains,
        statistic_names: &["lp__", "stepsize__", "n_leapfrog__", "divergent__"],
        health: Health::of_nuts(divergences.iter().sum()),
    })
}
