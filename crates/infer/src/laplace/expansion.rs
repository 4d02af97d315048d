//! The log-likelihood to second order, b′x − x′Hx/2, and the normal posterior that follows.
//!
//! With the prior precision P of some hyperparameters, and H + P = LL′, the latent values are nearly
//! x = L′⁻¹(L⁻¹b + ε) with ε standard normal. These whitened values ε are centred where the data are
//! strong and non-centred where they are weak, so there is no funnel.

use rand::RngExt;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Joint;
use super::cholesky::{Factor, Pattern, dot};
use crate::model::{Block, CovarianceFactor};
use crate::{Error, Result, random_stream};

/// Rows whose information is gathered in one dense matrix.
const ROWS_AT_ONCE: usize = 2048;
/// Of L: 160 MB, and about a second for each factorisation.
const MAX_FACTOR_ENTRIES: usize = 20_000_000;
/// Newton steps that share one curvature.
const STEPS: usize = 4;
/// Fractions of a Newton step, all tried in one batch.
const STEP_FRACTIONS: [f64; 8] = [2.0, 1.4, 1.0, 0.5, 0.2, 0.05, 0.005, 0.0002];
/// Directions along which the skew is measured, and how many posterior SDs out.
const SKEW_DIRECTIONS: usize = 64;
const SKEW_STEP: f64 = 0.01;

pub struct Expansion {
    pattern: Pattern,
    /// H.
    information: Vec<f64>,
    /// b, with the pull of the priors' means.
    linear: Vec<f64>,
    /// The slot of each entry of P, in the order of [`prior_pairs`].
    prior_slots: Vec<usize>,
}

/// The normal approximation at some hyperparameters.
pub struct Conditional {
    pub hyper: Vec<f64>,
    pub factors: Vec<CovarianceFactor>,
    /// The log of |dx/dε|.
    pub log_jacobian: f64,
    /// The hyperparameters' approximate log posterior, up to a constant.
    pub log_marginal: f64,
    root: Factor,
    /// L⁻¹b
    mean: Vec<f64>,
}

/// The pairs of terms that a block's prior ties together.
fn tied_terms(block: &Block) -> impl Iterator<Item = (usize, usize)> {
    let is_correlated = block.correlated_terms() > 0;
    (0..block.terms).flat_map(move |a| (if is_correlated { 0 } else { a }..=a).map(move |b| (a, b)))
}

fn prior_pairs(joint: &Joint) -> impl Iterator<Item = (usize, usize)> {
    let of_blocks =
        joint.model.blocks.iter().zip(&joint.layout.effects).flat_map(|(block, own)| {
            let at = |term: usize, level: usize| own.start + term * block.levels + level;
            tied_terms(block).flat_map(move |(a, b)| {
                (0..block.levels).map(move |level| (at(a, level), at(b, level)))
            })
        });
    (0..joint.priors.len()).map(|i| (i, i)).chain(of_blocks)
}

/// The entries of H that are not 0, on one side of the diagonal.
fn information_at(joint: &Joint, latent: &[f64]) -> FxHashMap<(u32, u32), f64> {
    let mut entries = FxHashMap::default();
    for (index, submodel) in joint.model.submodels.iter().enumerate() {
        let (theta, indices, response) =
            (joint.theta(index, latent), &joint.theta_indices[index], &submodel.response);
        let information = submodel.information(&theta);
        let observations: Vec<usize> = (0..response.observations()).collect();
        let at_once = (ROWS_AT_ONCE * observations.len() / response.rows().max(1)).max(1);
        let of_chunk = |chunk: &[usize]| {
            let (part, mut own) = (information(chunk), Vec::new());
            for (b, &j) in part.active.iter().enumerate() {
                let column = part.active.iter().zip(part.matrix.col_as_slice(b)).skip(b);
                let at = |i: usize| {
                    (indices[i].max(indices[j]) as u32, indices[i].min(indices[j]) as u32)
                };
                own.extend(column.filter(|one| *one.1 != 0.0).map(|(&i, &value)| (at(i), value)));
            }
            own
        };
        for (pair, value) in
            observations.par_chunks(at_once).map(of_chunk).collect::<Vec<_>>().into_iter().flatten()
        {
            *entries.entry(pair).or_default() += value;
        }
    }
    entries
}

impl Expansion {
    /// It has the curvature at `latent`, and gets its slope from [`climb`](Self::climb).
    pub(super) fn at(joint: &Joint, latent: &[f64]) -> Result<Self> {
        let entries = information_at(joint, latent);
        let of_data = entries.keys().map(|&(i, j)| (i as usize, j as usize));
        let pairs: Vec<(usize, usize)> = of_data.chain(prior_pairs(joint)).collect();
        let pattern = Pattern::new(latent.len(), &pairs);
        let values = pattern.as_ref().map_or(usize::MAX, Pattern::factor_entries);
        let pattern = pattern.filter(|_| values <= MAX_FACTOR_ENTRIES);
        let pattern = pattern.ok_or_else(|| Error::TooDense { submodels: joint.name(), values })?;
        let mut information = vec![0.0; pattern.entries()];
        pairs
            .iter()
            .zip(entries.values())
            .for_each(|(&(i, j), &value)| information[pattern.slot(i, j)] = value);
        let prior_slots = prior_pairs(joint).map(|(i, j)| pattern.slot(i, j)).collect();
        Ok(Self { pattern, information, linear: vec![0.0; latent.len()], prior_slots })
    }

    /// What the data say about one latent value, given all the others.
    pub fn information_about(&self, index: usize) -> f64 {
        self.information[self.pattern.slot(index, index)].max(0.0)
    }

    /// `None` where the hyperparameters are too extreme to work with.
    pub fn conditional(&self, joint: &Joint, hyper: Vec<f64>) -> Option<Conditional> {
        let (factors, mut precision) = (joint.factors(&hyper), self.information.clone());
        let mut slots = self.prior_slots.iter();
        joint
            .priors
            .iter()
            .zip(&mut slots)
            .for_each(|(prior, &slot)| precision[slot] += prior.precision());
        for (block, factor) in joint.model.blocks.iter().zip(&factors) {
            // With as many levels as terms, the identity becomes one level's precision.
            let side = block.correlated_terms();
            let mut matrix: Vec<f64> =
                (0..side * side).map(|k| f64::from(k % (side + 1) == 0)).collect();
            if side > 0 {
                factor.standardise(&mut matrix);
                factor.standardise_transposed(&mut matrix);
            }
            for (a, b) in tied_terms(block) {
                let value =
                    if side > 0 { matrix[a * side + b] } else { factor.diagonal[a].powi(-2) };
                slots.by_ref().take(block.levels).for_each(|&slot| precision[slot] += value);
            }
        }
        let root = self.pattern.factorise(&precision)?;
        let (mean, log_jacobian) =
            (self.pattern.solve_lower(&root, &self.linear), -self.pattern.log_determinant(&root));
        let log_marginal =
            joint.log_prior_at_zero(&factors) + log_jacobian + dot(&mean, &mean) / 2.0;
        log_marginal.is_finite().then_some(Conditional {
            hyper,
            factors,
            log_jacobian,
            log_marginal,
            root,
            mean,
        })
    }

    pub fn log_marginal(&self, joint: &Joint, hyper: &[f64]) -> f64 {
        self.conditional(joint, hyper.to_vec()).map_or(f64::NEG_INFINITY, |one| one.log_marginal)
    }

    /// x, from ε.
    pub fn latent(&self, at: &Conditional, whitened: &[f64]) -> Vec<f64> {
        self.offset(at, at.mean.iter().zip(whitened).map(|(mean, own)| mean + own).collect())
    }

    /// x less its mean, from ε.
    pub fn offset(&self, at: &Conditional, whitened: Vec<f64>) -> Vec<f64> {
        self.pattern.solve_upper(&at.root, whitened)
    }

    /// A gradient by ε, from one by x.
    pub fn whiten_gradient(&self, at: &Conditional, gradient: &[f64]) -> Vec<f64> {
        self.pattern.solve_lower(&at.root, gradient)
    }

    /// Takes `latent` towards the mode, and the slope from there. It gives the squared distance to
    /// the mode before, in posterior SDs.
    pub(super) fn climb(
        &mut self,
        joint: &Joint,
        hyper: &[f64],
        latent: &mut Vec<f64>,
    ) -> Option<f64> {
        let (at, mut first_distance) = (self.conditional(joint, hyper.to_vec())?, None);
        for taken in 0..=STEPS {
            let mut here = joint.log_likelihoods::<true>(&[&latent]).pop()?;
            self.linear.clone_from(&here.1);
            joint.add_priors(&mut here, latent, &at.factors);
            let slope = self.whiten_gradient(&at, &here.1);
            let distance = dot(&slope, &slope);
            first_distance.get_or_insert(distance);
            if distance < 0.01 || taken == STEPS {
                break;
            }
            let step = self.offset(&at, slope);
            let trial =
                |fraction: f64| latent.iter().zip(&step).map(|(x, d)| x + fraction * d).collect();
            let trials: [Vec<f64>; 8] = STEP_FRACTIONS.map(trial);
            let heights = joint.log_likelihoods::<false>(&trials).into_iter().zip(trials).map(
                |(mut height, trial)| {
                    joint.add_priors(&mut height, &trial, &at.factors);
                    (height.0, trial)
                },
            );
            *latent = heights.filter(|one| one.0.is_finite()).max_by(|a, b| a.0.total_cmp(&b.0))?.1;
        }
        self.pattern.add_product(&self.information, latent, &mut self.linear);
        self.linear
            .iter_mut()
            .zip(&joint.priors)
            .for_each(|(b, prior)| *b += prior.precision() * prior.mean);
        first_distance.filter(|distance| distance.is_finite())
    }

    /// Replaces the slope at the mode by its mean over the posterior, to third order. That centres
    /// the approximation on the posterior's mean, which takes up most of the skew.
    pub(super) fn allow_for_skew(
        &mut self,
        joint: &Joint,
        hyper: &[f64],
        mode: &[f64],
    ) -> Option<()> {
        let (at, mut rng) = (self.conditional(joint, hyper.to_vec())?, random_stream(0, 0));
        let mut points = Vec::new();
        for _ in 0..SKEW_DIRECTIONS {
            let signs = mode.iter().map(|_| if rng.random() { SKEW_STEP } else { -SKEW_STEP });
            let offset = self.offset(&at, signs.collect());
            points.extend([1.0, -1.0].map(|sign| -> Vec<f64> {
                mode.iter().zip(&offset).map(|(x, d)| x + sign * d).collect()
            }));
        }
        let (_, centre) = joint.log_likelihoods::<true>(&[mode]).pop()?;
        let weight = (points.len() as f64 * SKEW_STEP.powi(2)).recip();
        for (_, gradient) in joint.log_likelihoods::<true>(&points) {
            for ((b, slope), centre) in self.linear.iter_mut().zip(gradient).zip(&centre) {
                *b += weight * (slope - centre);
            }
        }
        self.conditional(joint, hyper.to_vec()).map(drop)
    }
}
