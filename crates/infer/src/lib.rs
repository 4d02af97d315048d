//! Latent Gaussian models, and exact draws from their posteriors.
//!
//! A [`Model`] is a list of submodels, each a family with its rows and terms, and a list of blocks
//! of normal effects. A grouping and a smooth are both blocks. [`NativeModel`] is its density,
//! [`sample`] draws from it, and [`posterior`] judges the draws.

mod error;
mod kernel;
pub mod lanes;
mod laplace;
pub mod model;
mod monitor;
mod native;
pub mod posterior;
pub mod sample;

pub use error::{Error, Result};
pub use model::Model;
pub use native::{Density, Metric, NativeModel};
use rand::{SeedableRng, rngs::ChaCha8Rng};

/// One of a seed's independent random streams. Chain `c`, counted from 0, has stream `c + 1`.
pub fn random_stream(seed: u32, stream: usize) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed.into());
    rng.set_stream(stream as u64);
    rng
}
