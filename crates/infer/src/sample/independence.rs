//! Joint moves: Metropolis–Hastings with proposals that do not depend on the current point.
//!
//! Since no proposal waits for the one before, their densities are computed in batches. Every
//! parameter's proposal has polynomial tails. The posterior's tails are at most its prior's, which
//! are lighter, so the importance weights are bounded and the sampler is uniformly ergodic
//! (Mengersen and Tweedie 1996).

use std::f64::consts::TAU;
use std::sync::Arc;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use super::target::{State, Target, Walk};
use super::{Monitor, advance};
use crate::laplace::{Conditional, draw_heavy, heavy_density};
use crate::{Error, Result, random_stream};

const BATCH: usize = 32;
/// The chain starts at a proposal, and has all but surely forgotten it after this many moves.
pub const WARMUP: usize = 32;
/// The expected number of a draw's whitened values that come from the heavy-tailed distribution.
const HEAVY_PER_DRAW: f64 = 0.03;
/// Draws that set the ceiling: it is this many times their upper quartile.
const CEILING_DRAWS: usize = 64;
const CEILING_FACTOR: f64 = 1.2;
/// Keeping some draws whatever their weight keeps the slices' heavy tails.
const MIN_KEEP: f64 = 0.01;

/// It is fixed before the first draw, and never adapts.
///
/// Hyperparameters come from the slices q, thinned by rejection towards their approximate posterior
/// p (Tierney 1994). Each is kept with probability p/(q·ceiling), held within limits, so the density
/// of those kept is known even where the ceiling is too low: q times that probability.
pub struct Proposal {
    axes: Vec<usize>,
    log_ceiling: f64,
}

impl Proposal {
    pub fn new(target: &Target) -> Self {
        let mut proposal =
            Self { axes: (0..target.part.slices.origin.len()).collect(), log_ceiling: 0.0 };
        let mut rng = random_stream(0, 0);
        let draws = (0..CEILING_DRAWS).map(|_| proposal.draw_slices(target, &mut rng));
        let mut log_weights: Vec<f64> = draws.map(|(at, log_q)| at.log_marginal - log_q).collect();
        log_weights.sort_unstable_by(f64::total_cmp);
        proposal.log_ceiling = log_weights[CEILING_DRAWS * 3 / 4] + CEILING_FACTOR.ln();
        proposal
    }

    fn draw_slices(&self, target: &Target, rng: &mut impl Rng) -> (Arc<Conditional>, f64) {
        let (slices, mut u) = (&target.part.slices, vec![0.0; self.axes.len()]);
        loop {
            slices.redraw(&mut u, &self.axes, rng);
            if let Some(at) = target.conditional(&u) {
                return (at, slices.log_density(&u, &self.axes));
            }
        }
    }

    fn draw_hyper(&self, target: &Target, rng: &mut impl Rng) -> (Arc<Conditional>, f64) {
        loop {
            let (at, log_q) = self.draw_slices(target, rng);
            let ratio = (at.log_marginal - log_q - self.log_ceiling).exp();
            let keep = if ratio >= MIN_KEEP { ratio.min(1.0) } else { MIN_KEEP };
            if rng.random_bool(keep) {
                return (at, log_q + keep.ln());
            }
        }
    }

    /// States, each with its log importance weight.
    fn draw_batch(&self, target: &Target, rng: &mut impl Rng) -> Vec<(State, f64)> {
        let dim = target.part.latent_dim();
        let heavy = HEAVY_PER_DRAW / dim as f64;
        let density =
            |&x: &f64| (1.0 - heavy) * (-x * x / 2.0).exp() / TAU.sqrt() + heavy * heavy_density(x);
        let draw = |_| {
            let (at, log_q) = self.draw_hyper(target, rng);
            let value = |_| {
                if rng.random_bool(heavy) { draw_heavy(rng) } else { rng.sample(StandardNormal) }
            };
            let whitened: Vec<f64> = (0..dim).map(value).collect();
            let logs = whitened.chunks(8).map(|few| few.iter().map(density).product::<f64>().ln());
            let log_q = log_q + logs.sum::<f64>();
            ((at, whitened), log_q)
        };
        let (points, log_qs): (Vec<_>, Vec<f64>) = (0..BATCH).map(draw).unzip();
        let weighed = |(state, log_q): (State, f64)| {
            let log_weight = state.log_density() - log_q;
            (state, log_weight)
        };
        target.states::<false>(points).into_iter().zip(log_qs).map(weighed).collect()
    }

    pub fn walk(
        &self,
        target: &Target,
        draws: usize,
        rng: &mut impl Rng,
        monitor: &dyn Monitor,
    ) -> Result<Walk> {
        let mut pending = self.draw_batch(target, rng).into_iter();
        let mut current =
            pending.find(|(_, log_weight)| log_weight.is_finite()).ok_or(Error::NoStart)?;
        let mut walk = Walk::default();
        for iteration in 0..WARMUP + draws {
            if pending.len() == 0 {
                pending = self.draw_batch(target, rng).into_iter();
                advance(monitor, BATCH)?;
            }
            let proposed = pending.next().expect("a batch is never empty");
            walk.log_weights.push(proposed.1);
            let accepted = proposed.1 + rng.sample::<f64, _>(Exp1) > current.1;
            if accepted {
                current = proposed;
            }
            if iteration >= WARMUP {
                walk.draws.push(target.draw(&current.0, accepted.into()));
            }
        }
        Ok(walk)
    }
}
