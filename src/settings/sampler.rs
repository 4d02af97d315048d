//! The `[sampler]` table.

use serde::{Deserialize, Serialize};

use super::Count;
pub use crate::sample::Method;
use crate::sample::Request;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SamplerConfig {
    pub engine: Engine,
    pub method: Method,
    pub chains: Count<1, 64>,
    /// Draws to keep from each chain.
    pub draws: Count<20, 1_000_000>,
    /// The most draws that a chain is extended to while the fit has not converged.
    pub max_draws: Count<20, 1_000_000>,
    /// Tuning iterations of NUTS. `blocks` has nothing to tune.
    pub warmup: Count<50, 100_000>,
    pub seed: Count<0, { i32::MAX as usize }>,
}

impl Default for SamplerConfig {
    fn default() -> Self {
        Self {
            engine: Engine::Native,
            method: Method::Auto,
            chains: Count::of(4),
            draws: Count::of(1000),
            max_draws: Count::of(16_000),
            warmup: Count::of(300),
            seed: Count::of(1),
        }
    }
}

/// What computes the density.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// passflow's own kernels
    Native,
    /// passflow's samplers on Stan's density
    Bridgestan,
    /// Stan's own NUTS
    Cmdstan,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl SamplerConfig {
    /// NUTS starts at the first, and takes the next, with its shorter steps, after any divergence.
    pub const TARGET_ACCEPTANCES: [f64; 3] = [0.8, 0.95, 0.995];

    /// What the first run of a sampler is asked for.
    pub fn request(&self) -> Request {
        Request {
            method: self.method,
            chains: self.chains.get(),
            draws: self.draws.get(),
            warmup: self.warmup.get(),
            seed: self.seed.get() as u32,
            target_acceptance: Self::TARGET_ACCEPTANCES[0],
        }
    }
}
