//! The log-likelihood to second order about a point c, and the normal posterior that follows.
//!
//! With the prior precision P of some hyperparameters, H + P = LL′, and g the slope of the log
//! posterior at c, the latent values are nearly x = c + L′⁻¹(L⁻¹g + ε) with ε standard normal. These
//! whitened values ε are centred where the data are strong and non-centred where they are weak, so
//! there is no funnel.

use std::array::from_fn;
use std::ops::Range;

use rand::RngExt;

use super::Joint;
use super::information::{Sparse, information_at};
use super::precision::{Precision, Shape};
use super::prior::LatentPrior;
use super::skew::Skew;
use crate::lanes::{Lanes, WIDTH, add, add_product, copy_lanes, dots, lane, splat, sub};
use crate::model::Column;
use crate::{Error, Result, random_stream};

/// Newton steps that share one curvature.
const STEPS: usize = 4;
/// Fractions of a Newton step. The later ones are tried if none before them gains.
const STEP_FRACTIONS: [Lanes<WIDTH>; 3] =
    [[2.0, 1.4, 1.0, 0.5], [0.2, 0.05, 5e-3, 2e-4], [1e-5, 1e-6, 1e-8, 1e-10]];
/// Directions along which the skew is measured, and how many posterior SDs out.
const SKEW_DIRECTIONS: usize = 64;
const SKEW_STEP: f64 = 0.01;
/// A group may lead if its levels' squared reliabilities add up to this. Its SD is then known to 10%.
const MIN_LEADING_WEIGHT: f64 = 50.0;
/// So may the coefficients of a factor with this many levels, whose prior is fixed.
const MIN_LEADING_LEVELS: usize = 30;

pub struct Expansion {
    /// c.
    pub centre: Vec<f64>,
    /// Of the log-likelihood there.
    slope: Vec<f64>,
    /// The diagonal of H: what the data say about each latent value, given all the others.
    pub information: Vec<f64>,
    precision: Precision,
    skews: Vec<Skew>,
    /// Less the mean of their slope, which `slope` has taken up.
    skew_base: Vec<f64>,
    /// What its shape followed from: the rows of H, and the ties that could lead.
    basis: (Vec<u32>, Vec<Range<usize>>),
}

/// The normal approximation, at some hyperparameters in each lane.
#[derive(Clone)]
pub struct Conditional<const L: usize> {
    pub prior: LatentPrior<L>,
    /// The log of |dx/dε|.
    pub log_jacobian: Lanes<L>,
    /// The hyperparameters' approximate log posterior, up to a constant. It is −∞ where they are too
    /// extreme to work with.
    pub log_marginal: Lanes<L>,
    root: Vec<Lanes<L>>,
    /// L⁻¹g
    mean: Vec<Lanes<L>>,
}

impl<const L: usize> Conditional<L> {
    /// Takes some lanes from another.
    pub fn copy_lanes(&mut self, from: &Self, lanes: [bool; L]) {
        self.prior.copy_lanes(&from.prior, lanes);
        for lane in (0..L).filter(|&lane| lanes[lane]) {
            self.log_jacobian[lane] = from.log_jacobian[lane];
            self.log_marginal[lane] = from.log_marginal[lane];
        }
        copy_lanes(&mut self.root, &from.root, lanes);
        copy_lanes(&mut self.mean, &from.mean, lanes);
    }
}

/// The ties of each group whose SD is well known, largest first, and of each large factor.
fn candidates(joint: &Joint, information: &[f64], precisions: &[f64]) -> Vec<Range<usize>> {
    let is_well_known = |&index: &usize| {
        let tie = &joint.ties[index];
        let reliability =
            |(i, _): (usize, _)| information[i] / (information[i] + precisions[index]);
        tie.terms.is_some_and(|[block, ..]| joint.model.blocks[block].correlated_terms() < 2)
            && tie.pairs().map(|at| reliability(at).powi(2)).sum::<f64>() >= MIN_LEADING_WEIGHT
    };
    let mut found: Vec<usize> = (0..joint.ties.len()).filter(is_well_known).collect();
    found.sort_by_key(|&tie| std::cmp::Reverse(joint.ties[tie].levels));
    let mut found: Vec<_> = found.into_iter().map(|tie| tie..tie + 1).collect();
    for (submodel, own) in joint.model.submodels.iter().zip(&joint.layout.coefficients) {
        let mut next = own.start;
        for factor in submodel.predictor.columns.chunk_by(Column::shares_codes) {
            found.extend((factor.len() >= MIN_LEADING_LEVELS).then_some(next..next + factor.len()));
            next += factor.len();
        }
    }
    found
}

impl Expansion {
    /// It has the curvature at `centre`, and gets its slope from [`climb`](Self::climb).
    pub(super) fn at(
        joint: &Joint,
        centre: Vec<f64>,
        hyper: &[f64],
        earlier: Option<Self>,
    ) -> Result<Self> {
        let matrix: Sparse = information_at(joint, &centre);
        let diagonal = |(j, column): (u32, &Vec<(u32, f64)>)| {
            column.iter().find(|entry| entry.0 == j).map_or(0.0, |entry| entry.1.max(0.0))
        };
        let information: Vec<f64> = (0..).zip(&matrix).map(diagonal).collect();
        let precisions = LatentPrior::new(joint, [hyper.to_vec()]).precisions.into_flattened();
        let rows =
            matrix.iter().flat_map(|column| column.iter().map(|one| one.0).chain([u32::MAX]));
        let basis = (rows.collect(), candidates(joint, &information, &precisions));
        let shape = match earlier.filter(|earlier| earlier.basis == basis) {
            Some(earlier) => earlier.precision.shape,
            None => Shape::choose(&matrix, &joint.ties, &basis.1)
                .ok_or_else(|| Error::TooDense { submodels: joint.name() })?
                .into(),
        };
        let precision = Precision::new(shape, &matrix, &joint.ties, &precisions)
            .ok_or_else(|| Error::NoMode { submodels: joint.name() })?;
        let (slope, skews, skew_base) = (vec![0.0; centre.len()], Vec::new(), Vec::new());
        Ok(Self { slope, skews, skew_base, centre, information, precision, basis })
    }

    pub fn conditional<const L: usize>(
        &self,
        joint: &Joint,
        hyper: [Vec<f64>; L],
    ) -> Conditional<L> {
        let prior = LatentPrior::new(joint, hyper);
        let (root, log_determinant) = self.precision.root(&prior.precisions);
        let mut at_centre = ([0.0; L], splat(&self.slope));
        prior.add_to(joint, &splat(&self.centre), &mut at_centre);
        let mean = self.precision.solve_lower(&root, &at_centre.1);
        let [squares] = dots([&mean], &mean);
        let log_marginal = from_fn(|lane| {
            let value = at_centre.0[lane] - log_determinant[lane] + squares[lane] / 2.0;
            if value.is_finite() { value } else { f64::NEG_INFINITY }
        });
        Conditional { prior, log_jacobian: log_determinant.map(|x| -x), log_marginal, root, mean }
    }

    /// x, from ε.
    pub fn latent<const L: usize>(
        &self,
        at: &Conditional<L>,
        whitened: &[Lanes<L>],
    ) -> Vec<Lanes<L>> {
        let mut latent =
            self.offset(at, at.mean.iter().zip(whitened).map(|(&a, &b)| add(a, b)).collect());
        latent.iter_mut().zip(&self.centre).for_each(|(x, &centre)| *x = add(*x, [centre; L]));
        latent
    }

    /// x less its mean, from ε.
    pub fn offset<const L: usize>(
        &self,
        at: &Conditional<L>,
        whitened: Vec<Lanes<L>>,
    ) -> Vec<Lanes<L>> {
        self.precision.solve_upper(&at.root, whitened)
    }

    /// A gradient by ε, from one by x.
    pub fn whiten_gradient<const L: usize>(
        &self,
        at: &Conditional<L>,
        gradient: &[Lanes<L>],
    ) -> Vec<Lanes<L>> {
        self.precision.solve_lower(&at.root, gradient)
    }

    /// Roughly, the gradient by x of what the expansion leaves out.
    pub fn rough_remainder<const L: usize>(&self, latent: &[Lanes<L>]) -> Vec<Lanes<L>> {
        let offsets: Vec<_> =
            latent.iter().zip(&self.centre).map(|(&x, &c)| sub(x, [c; L])).collect();
        let mut slope = splat(&self.skew_base);
        self.skews.iter().for_each(|skew| skew.add_slope(&offsets, &mut slope));
        slope
    }

    /// Takes the centre towards the mode, and the slope from there. It gives the squared distance to
    /// the mode before and after, in posterior SDs.
    pub(super) fn climb(&mut self, joint: &Joint, hyper: &[f64]) -> Option<[f64; 2]> {
        let (at, mut distances) = (self.conditional(joint, [hyper.to_vec()]), [0.0; 2]);
        let prior = LatentPrior::new(joint, from_fn(|_| hyper.to_vec()));
        for taken in 0..=STEPS {
            let mut here = joint.log_likelihood::<1, true>(self.centre.as_chunks().0);
            self.slope = lane(&here.1, 0);
            at.prior.add_to(joint, self.centre.as_chunks().0, &mut here);
            let slope = self.whiten_gradient(&at, &here.1);
            let [[distance]] = dots([&slope], &slope);
            distances = [if taken == 0 { distance } else { distances[0] }, distance];
            if distance < 0.01 || !distance.is_finite() || taken == STEPS {
                break;
            }
            let step = self.offset(&at, slope);
            let best_of = |fractions: &Lanes<WIDTH>| {
                let mut trials = splat(&self.centre);
                trials
                    .iter_mut()
                    .zip(&step)
                    .for_each(|(x, &[d])| add_product(x, *fractions, [d; WIDTH]));
                let mut heights = joint.log_likelihood::<WIDTH, false>(&trials);
                prior.add_to(joint, &trials, &mut heights);
                let gains =
                    (0..WIDTH).filter(|&i| heights.0[i] > here.0[0] && heights.0[i].is_finite());
                Some(lane(&trials, gains.max_by(|&a, &b| heights.0[a].total_cmp(&heights.0[b]))?))
            };
            let Some(better) = STEP_FRACTIONS.iter().find_map(best_of) else { break };
            self.centre = better;
        }
        distances[0].is_finite().then_some(distances)
    }

    /// Replaces the slope at the mode by its mean over the posterior, to third order. That centres
    /// the approximation on the posterior's mean, which takes up most of the skew.
    pub(super) fn allow_for_skew(&mut self, joint: &Joint, hyper: &[f64]) {
        let at = self.conditional::<WIDTH>(joint, from_fn(|_| hyper.to_vec()));
        let (mut rng, at_mode) = (random_stream(0, 0), self.slope.clone());
        let weight = (2.0 * SKEW_DIRECTIONS as f64 * SKEW_STEP.powi(2)).recip();
        let mut rough = splat::<WIDTH>(&vec![0.0; at_mode.len()]);
        self.skews = Skew::all(joint, &self.centre);
        for _ in 0..SKEW_DIRECTIONS / WIDTH {
            let mut sign = || if rng.random() { SKEW_STEP } else { -SKEW_STEP };
            let offset = self.offset(&at, at_mode.iter().map(|_| from_fn(|_| sign())).collect());
            // Their slope is even in the offset, to this order.
            self.skews.iter().for_each(|skew| skew.add_slope(&offset, &mut rough));
            for side in [1.0, -1.0] {
                let mut points = splat(&self.centre);
                points.iter_mut().zip(&offset).for_each(|(x, &d)| add_product(x, d, [side; WIDTH]));
                let (_, gradient) = joint.log_likelihood::<WIDTH, true>(&points);
                for ((total, slopes), at_mode) in self.slope.iter_mut().zip(gradient).zip(&at_mode)
                {
                    *total += weight * slopes.iter().map(|slope| slope - at_mode).sum::<f64>();
                }
            }
        }
        self.skew_base =
            rough.iter().map(|sums| -2.0 * weight * sums.iter().sum::<f64>()).collect();
    }
}
