//! Joint moves: Metropolis–Hastings with proposals that do not depend on the current point.
//!
//! Since no proposal waits for the one before, their densities are computed in batches. Every
//! parameter's proposal has polynomial tails. The posterior's tails are at most its prior's, which
//! are lighter, so the importance weights are bounded and the sampler is uniformly ergodic
//! (Mengersen and Tweedie 1996).

use std::array::from_fn;
use std::f64::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use super::target::{Draw, Target, Walk, Walker};
use crate::lanes::{LogProduct, WIDE, exp_of_negatives};
use crate::laplace::SplitT;
use crate::monitor::{Monitor, advance};
use crate::{Error, Result};

/// The chain starts at a proposal, and has all but surely forgotten it after this many moves.
pub const WARMUP: usize = 32;
const HEAVY: SplitT = SplitT::even(0.0, 2.0);
/// The expected number of a draw's whitened values that come from that.
const HEAVY_PER_DRAW: f64 = 0.03;

/// Proposals, each with its log importance weight.
fn draw_batch(target: &Target, rng: &mut impl Rng) -> [(Draw, f64); WIDE] {
    let (part, mut log_qs) = (target.part, [0.0; WIDE]);
    let mut at = part.conditional(from_fn(|lane| {
        let (hyper, log_q) = part.marginal.draw(rng);
        log_qs[lane] = log_q;
        hyper
    }));
    // Hyperparameters that are too extreme have the weight 0, and must not slow the other lanes down.
    let is_extreme = at.log_marginal.map(f64::is_infinite);
    if is_extreme.contains(&true) {
        at.copy_lanes(&part.central(), is_extreme);
    }
    let heavy = HEAVY_PER_DRAW / part.latent_dim() as f64;
    let mut value =
        || if rng.random_bool(heavy) { HEAVY.draw(rng) } else { rng.sample(StandardNormal) };
    let whitened: Vec<[f64; WIDE]> = (0..part.latent_dim()).map(|_| from_fn(|_| value())).collect();
    let mut normal: Vec<_> = whitened.iter().map(|x| x.map(|x| -x * x / 2.0)).collect();
    exp_of_negatives(normal.as_flattened_mut());
    let (mut density, light) = (LogProduct::<WIDE>::ONE, (1.0 - heavy) / TAU.sqrt());
    for (x, normal) in whitened.iter().zip(normal) {
        density.multiply(from_fn(|lane| light * normal[lane] + heavy * HEAVY.density(x[lane])));
    }
    let (latent, log_density) = (part.expansion.latent(&at, &whitened), density.ln());
    let (log_joints, _) = target.log_joint::<WIDE, false>(&at.prior, &latent);
    from_fn(|lane| {
        let log_q = log_qs[lane] + log_density[lane] - at.log_jacobian[lane];
        let log_joint = if is_extreme[lane] { f64::NEG_INFINITY } else { log_joints[lane] };
        (target.draw(&at.prior, &latent, log_joints, lane), log_joint - log_q)
    })
}

pub struct JointWalker<'a> {
    target: Target<'a>,
    rng: ChaCha8Rng,
    current: (Draw, f64),
    pending: std::array::IntoIter<(Draw, f64), WIDE>,
    walk: Walk,
}

impl<'a> JointWalker<'a> {
    pub fn start(target: Target<'a>, mut rng: ChaCha8Rng) -> Result<Self> {
        let mut pending = draw_batch(&target, &mut rng).into_iter();
        let current =
            pending.find(|(_, log_weight)| log_weight.is_finite()).ok_or(Error::NoStart)?;
        Ok(Self { target, rng, current, pending, walk: Walk::default() })
    }
}

impl Walker for JointWalker<'_> {
    fn walk_to(&mut self, length: usize, monitor: &dyn Monitor) -> Result<()> {
        while self.walk.length < length {
            let Some(proposed) = self.pending.next() else {
                self.pending = draw_batch(&self.target, &mut self.rng).into_iter();
                advance(monitor, WIDE)?;
                continue;
            };
            self.walk.log_weights.push(proposed.1);
            self.current.0.accepted = false;
            if proposed.1 + self.rng.sample::<f64, _>(Exp1) > self.current.1 {
                self.current = proposed;
            }
            if self.walk.log_weights.len() > WARMUP {
                self.walk.push(self.current.0.clone());
            }
        }
        Ok(())
    }

    fn walks(&mut self) -> &mut [Walk] {
        std::slice::from_mut(&mut self.walk)
    }
}
