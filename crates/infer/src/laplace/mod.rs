//! A normal approximation of the latent values given the hyperparameters, and an approximation of
//! the hyperparameters' marginal posterior. A poor one slows a sampler down, and cannot change the
//! posterior.

mod cholesky;
mod expansion;
mod joint;
mod slices;

pub use cholesky::dot;
pub use expansion::{Conditional, Expansion};
pub use joint::Joint;
pub use slices::{Slices, draw_heavy, heavy_density};

use crate::{Error, Result};

const MAX_ROUNDS: usize = 100;
/// The search for the SDs starts at this share of their prior mean, or at this on the predictor's scale.
const FIRST_SD: f64 = 0.3;

/// Newton's method on the latent values, in turn with a search for the hyperparameters' centre.
pub fn approximate(joint: &Joint) -> Result<(Expansion, Slices)> {
    let no_mode = || Error::NoMode { submodels: joint.name() };
    let first = joint.model.blocks.iter().flat_map(|block| {
        let log_sds = block.sd_rates.iter().map(|rate| (FIRST_SD / rate.max(1.0)).ln());
        log_sds.chain(std::iter::repeat(0.0)).take(block.hyper_dim())
    });
    let mut slices = Slices::at(first.collect());
    let mut latent = vec![0.0; joint.layout.latent_dim];
    // Within this many squared posterior SDs of the mode, the curvature is as good as the mode's.
    let near = 0.05 + 0.002 * latent.len() as f64;
    let (mut expansion, mut searches) = (Expansion::at(joint, &latent)?, 0);
    for round in 0..MAX_ROUNDS {
        let distance = expansion.climb(joint, &slices.origin, &mut latent).ok_or_else(no_mode)?;
        if distance < near && searches > 0 {
            break;
        }
        if searches < 2 && (round > 0 || distance < near) {
            (searches..2)
                .for_each(|_| slices.search(&|hyper| expansion.log_marginal(joint, hyper)));
            expansion.climb(joint, &slices.origin, &mut latent).ok_or_else(no_mode)?;
            searches += 1;
        }
        expansion = Expansion::at(joint, &latent)?;
    }
    expansion.allow_for_skew(joint, &slices.origin, &latent).ok_or_else(no_mode)?;
    slices.finish(&|hyper| expansion.log_marginal(joint, hyper));
    Ok((expansion, slices))
}
