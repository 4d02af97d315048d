//! The `[sampler]` table.

use serde::{Deserialize, Serialize};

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
            chains: Count(4),
            draws: Count(1000),
            max_draws: Count(16_000),
            warmup: Count(300),
            seed: Count(1),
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

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const MIN: usize, const MAX: usize>(usize);

impl<const MIN: usize, const MAX: usize> Count<MIN, MAX> {
    pub fn new(number: i64) -> anyhow::Result<Self> {
        match usize::try_from(number) {
            Ok(count) if (MIN..=MAX).contains(&count) => Ok(Self(count)),
            _ => anyhow::bail!(
                "{number} is out of range\nhelp: give a whole number from {MIN} to {MAX}"
            ),
        }
    }

    pub fn get(self) -> usize {
        self.0
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<i64> for Count<MIN, MAX> {
    type Error = anyhow::Error;

    fn try_from(number: i64) -> anyhow::Result<Self> {
        Self::new(number)
    }
}
