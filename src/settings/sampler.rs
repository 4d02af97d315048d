//! The `[sampler]` table.

use serde::{Deserialize, Serialize};

use super::Count;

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

/// What draws from the density.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// blocks where its proposals fit the posterior, and nuts elsewhere
    Auto,
    /// Metropolis–Hastings with proposals from a normal expansion
    Blocks,
    /// The No-U-Turn sampler
    Nuts,
}

impl std::fmt::Display for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
