//! Samplers. They see a density and an approximation of it, and know no football.

mod blocks;
mod nuts;
mod proposal;
mod slices;

use std::ops::Range;

use anyhow::Result;
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use rayon::prelude::*;
use serde::Serialize;

pub use proposal::Proposal;

use crate::posterior::Draws;
use crate::progress::Bar;
use crate::settings::Method;

/// A log density on unconstrained parameters. It is −∞ wherever it cannot be computed.
pub trait Density: Sync {
    fn dim(&self) -> usize;
    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64>;
    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64;

    fn log_density(&self, point: &[f64]) -> f64 {
        self.log_densities(&[point.to_vec()])[0]
    }
}

/// The way from unconstrained points to the columns of the draws.
pub trait Constrain: Sync {
    fn column_names(&self) -> Vec<String>;
    /// One row for each of a chain's points.
    fn constrain(&self, points: &[Vec<f64>], chain: usize) -> Result<Vec<Vec<f64>>>;
}

/// A posterior as nearly independent blocks: all but the last are close to standard normal, and
/// the last, of a few parameters, is close to a density that is cheap to compute.
pub trait Approximation: Sync {
    fn normal_blocks(&self) -> Vec<Range<usize>>;
    fn last_block(&self) -> Range<usize>;
    fn last_block_log_density(&self, block: &[f64]) -> f64;
}

/// What one run of a sampler is asked for.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub method: Method,
    pub chains: usize,
    pub draws: usize,
    pub warmup: usize,
    pub seed: u32,
    /// The acceptance statistic that NUTS tunes its step size for.
    pub target_acceptance: f64,
}

/// How a run went.
#[derive(Clone, Debug, Serialize)]
pub struct Health {
    /// `blocks` or `nuts`.
    pub method: Method,
    /// Of `blocks`: the share of joint proposals accepted.
    pub acceptance: Option<f64>,
    /// Of `blocks`: the Pareto shape of the tail of the proposals' importance weights.
    pub pareto_k: Option<f64>,
    /// Of `blocks`: the weights' tail is so heavy that the chains may have missed part of the posterior.
    pub heavy_tail: bool,
    /// Of `nuts`: divergent transitions after warm-up.
    pub divergences: usize,
    /// Why `auto` chose `nuts`, if it did.
    pub fallback: Option<String>,
}

impl Health {
    pub fn of_nuts(divergences: usize) -> Self {
        Self {
            method: Method::Nuts,
            acceptance: None,
            pareto_k: None,
            heavy_tail: false,
            divergences,
            fallback: None,
        }
    }
}

/// The outcome of one run, on any engine.
pub struct Sampled {
    pub draws: Draws,
    pub health: Health,
    /// The name and content of each file that CmdStan wrote, if it was the sampler.
    pub cmdstan_files: Vec<(String, Vec<u8>)>,
}

/// Unconstrained draws.
pub struct Run {
    pub chains: Vec<Chain>,
    /// The sampler's own columns, `lp__` first.
    statistic_names: &'static [&'static str],
    pub health: Health,
}

#[derive(Default)]
pub struct Chain {
    pub points: Vec<Vec<f64>>,
    /// Draw by draw, the sampler's own columns.
    statistics: Vec<f64>,
}

/// `auto` leaves `blocks` when a pilot run accepts less than this share of joint proposals.
const MIN_ACCEPTANCE: f64 = 0.4;

/// Runs the chains in parallel. Each has its own random stream, so threads change nothing.
pub fn sample(
    density: &dyn Density,
    approximation: &dyn Approximation,
    request: &Request,
    bar: &Bar,
) -> Result<Run> {
    let proposal = &Proposal::new(approximation);
    let run_nuts = || nuts::run(density, &|rng| proposal.draw(rng).point, request, bar);
    if request.method == Method::Nuts {
        return run_nuts();
    }
    let acceptance = blocks::pilot_acceptance(density, proposal, request.seed)?;
    let fallback = if request.method == Method::Auto && acceptance < MIN_ACCEPTANCE {
        format!("blocks accepted only {:.0}% of its proposals", 100.0 * acceptance)
    } else {
        let run = blocks::run(density, proposal, request, acceptance, bar)?;
        if request.method == Method::Blocks || !run.health.heavy_tail {
            return Ok(run);
        }
        "the posterior has heavier tails than the proposals of blocks".to_owned()
    };
    let mut run = run_nuts()?;
    run.health.fallback = Some(fallback);
    Ok(run)
}

/// `nuts` on a density that has no approximation, from Stan's own starting points.
pub fn sample_unaided(density: &dyn Density, request: &Request, bar: &Bar) -> Result<Run> {
    let start =
        |rng: &mut ChaCha8Rng| (0..density.dim()).map(|_| rng.random_range(-2.0..2.0)).collect();
    nuts::run(density, &start, request, bar)
}

impl Run {
    pub fn constrain(self, model: &dyn Constrain) -> Result<Sampled> {
        let chains = self.chains.par_iter().enumerate().map(|(index, chain)| {
            let rows = model.constrain(&chain.points, index)?;
            let statistics = chain.statistics.chunks(self.statistic_names.len());
            Ok(statistics
                .zip(&rows)
                .flat_map(|(statistics, row)| [statistics, row])
                .collect::<Vec<_>>()
                .concat())
        });
        let names =
            self.statistic_names.iter().map(|&name| name.to_owned()).chain(model.column_names());
        let draws = Draws::new(names.collect(), chains.collect::<Result<_>>()?);
        Ok(Sampled { draws, health: self.health, cmdstan_files: Vec::new() })
    }
}

/// One of a seed's independent random streams. Chain `c`, counted from 0, has stream `c + 1`.
pub fn random_stream(seed: u32, stream: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed.into());
    rng.set_stream(stream as u64);
    rng
}
