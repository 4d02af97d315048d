//! Metropolis steps on the hyperparameters' approximate posterior, which make a sweep's proposal.
//! Each step is drawn from one mixture of reversible moves, so their sequence is reversible too.

use std::f64::consts::FRAC_PI_2;
use std::sync::Arc;

use rand::seq::{IndexedRandom, index};
use rand::{Rng, RngExt};
use rand_distr::{Exp1, Open01, StandardNormal};

use super::target::Target;
use crate::laplace::Conditional;

/// Hyperparameters that one step draws afresh.
const AXES_AT_ONCE: usize = 8;
/// Steps beyond those that would draw each of them once.
const EXTRA_STEPS: usize = 2;
/// This share of the steps is a random walk, which can follow a ridge that the slices miss.
const WALK_SHARE: f64 = 0.1;
/// Two SDs are rivals if exchanging them lowers the log density by less than this.
const RIVAL_DROP: f64 = 8.0;

pub struct Surrogate {
    /// Pairs of log SDs whose groups can explain the same variation, such as a team's players and its
    /// positions. Either may be near 0, but not both, and slices miss one arm of that L.
    rivals: Vec<[usize; 2]>,
}

impl Surrogate {
    pub fn new(target: &Target) -> Self {
        let (joint, centre, mut rivals) = (&target.part.joint, &target.central, Vec::new());
        for submodel in &joint.model.submodels {
            let intercepts = submodel.predictor.varying.iter().filter(|term| term.values.is_none());
            let log_sds: Vec<usize> =
                intercepts.map(|term| joint.layout.hyper[term.block].start + term.term).collect();
            for (at, &a) in log_sds.iter().enumerate() {
                rivals.extend(log_sds[..at].iter().map(|&b| [a, b]));
            }
        }
        rivals.retain(|&[a, b]| {
            let mut exchanged = centre.hyper.clone();
            exchanged.swap(a, b);
            target.part.expansion.log_marginal(joint, &exchanged) > centre.log_marginal - RIVAL_DROP
        });
        Self { rivals }
    }

    /// Where the steps lead from the slices' coordinates `u`, whose approximation is `at`.
    pub fn propose(
        &self,
        target: &Target,
        (mut u, mut at): (Vec<f64>, Arc<Conditional>),
        rng: &mut impl Rng,
    ) -> (Vec<f64>, Arc<Conditional>) {
        let redraws = EXTRA_STEPS + u.len().div_ceil(AXES_AT_ONCE);
        let steps = redraws + self.rivals.len().min(redraws);
        for _ in 0..steps {
            let (next, log_ratio) = match self.rivals.choose(rng) {
                Some(&pair) if rng.random_range(0..steps) >= redraws => {
                    share_out(target, &at.hyper, pair, rng)
                }
                _ => redraw(target, &u, rng),
            };
            let Some(there) = target.conditional(&next) else { continue };
            if log_ratio + there.log_marginal - at.log_marginal + rng.sample::<f64, _>(Exp1) > 0.0 {
                (u, at) = (next, there);
            }
        }
        (u, at)
    }
}

/// A new value for some of the coordinates, and the log of the proposal's ratio.
fn redraw(target: &Target, u: &[f64], rng: &mut impl Rng) -> (Vec<f64>, f64) {
    let (slices, mut next) = (&target.part.slices, u.to_vec());
    let axes = index::sample(rng, u.len(), u.len().min(AXES_AT_ONCE)).into_vec();
    if rng.random_bool(WALK_SHARE) {
        let scale = 2.4 / (axes.len() as f64).sqrt();
        axes.iter().for_each(|&axis| next[axis] += scale * rng.sample::<f64, _>(StandardNormal));
        return (next, 0.0);
    }
    slices.redraw(&mut next, &axes, rng);
    let log_ratio = slices.log_density(u, &axes) - slices.log_density(&next, &axes);
    (next, log_ratio)
}

/// Keeps the sum of two variances, and draws the angle between the SDs. That is symmetric in the SDs
/// themselves, so the ratio is the Jacobian of their logs.
fn share_out(
    target: &Target,
    hyper: &[f64],
    [a, b]: [usize; 2],
    rng: &mut impl Rng,
) -> (Vec<f64>, f64) {
    let (radius, mut next) = (hyper[a].exp().hypot(hyper[b].exp()), hyper.to_vec());
    let (sin, cos) = (FRAC_PI_2 * rng.sample::<f64, _>(Open01)).sin_cos();
    (next[a], next[b]) = ((radius * sin).ln(), (radius * cos).ln());
    (target.part.slices.coordinates(&next), hyper[a] + hyper[b] - next[a] - next[b])
}
