//! A normal approximation of the latent values given the hyperparameters, and an approximation of
//! the hyperparameters' marginal posterior. A poor one slows a sampler down, and cannot change the
//! posterior.

mod cholesky;
mod emulator;
mod envelope;
mod expansion;
mod information;
mod joint;
mod marginal;
mod precision;
mod prior;
mod search;
mod skew;
mod slice;

pub use envelope::SplitT;
pub use expansion::{Conditional, Expansion};
pub use joint::Joint;
pub use marginal::{HyperMove, Marginal, STEPS_PER_AXIS};
pub use prior::LatentPrior;
use search::Mode;

use crate::monitor::{Monitor, advance};
use crate::{Error, Result};

const MAX_ROUNDS: usize = 100;
/// The search for the SDs starts at this share of their prior mean, or at this on the predictor's scale.
const FIRST_SD: f64 = 0.3;

/// Newton's method on the latent values, in turn with a search for the hyperparameters' mode.
pub fn approximate(joint: &Joint, monitor: &dyn Monitor) -> Result<(Expansion, Marginal)> {
    let first = joint.model.blocks.iter().flat_map(|block| {
        let log_sds = block.sd_rates.iter().map(|rate| (FIRST_SD / rate.max(1.0)).ln());
        log_sds.chain(std::iter::repeat(0.0)).take(block.hyper_dim())
    });
    let mut mode = Mode::starting_at(first.collect());
    let log_marginals = |expansion: &Expansion, hyper| {
        advance(monitor, 1).map(|()| expansion.conditional(joint, hyper).log_marginal)
    };
    let climb = |expansion: &mut Expansion, mode: &Mode| {
        advance(monitor, 1)?;
        expansion.climb(joint, &mode.point).ok_or_else(|| Error::NoMode { submodels: joint.name() })
    };
    // Within this many squared posterior SDs of the mode, the curvature is as good as the mode's.
    let near = 0.05 + 0.01 * joint.layout.latent_dim as f64;
    let mut expansion =
        Expansion::at(joint, vec![0.0; joint.layout.latent_dim], &mode.point, None)?;
    let mut searches = 0;
    for round in 0..MAX_ROUNDS {
        let [distance, left] = climb(&mut expansion, &mode)?;
        if distance < near && searches > 0 {
            break;
        }
        // Far from the mode the expansion says nothing about the SDs.
        if searches < 2 && left < near && (round > 0 || distance < near) {
            mode.search(&|hyper| log_marginals(&expansion, hyper))?;
            searches += 1;
            if distance + climb(&mut expansion, &mode)?[0] < near {
                break;
            }
        }
        expansion = Expansion::at(joint, expansion.centre.clone(), &mode.point, Some(expansion))?;
    }
    expansion.allow_for_skew(joint, &mode.point);
    if expansion.conditional(joint, [mode.point.clone()]).log_marginal[0].is_infinite() {
        return Err(Error::NoMode { submodels: joint.name() });
    }
    let marginal = Marginal::fit(mode, &|hyper| log_marginals(&expansion, hyper))?;
    Ok((expansion, marginal))
}
