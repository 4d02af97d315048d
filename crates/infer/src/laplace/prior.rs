//! The latent values' normal prior, at some hyperparameters in each lane.

use std::array::from_fn;

use super::Joint;
use crate::kernel::Evaluated;
use crate::lanes::{Lanes, add_product, copy_lanes, mul, sub, vectorised};
use crate::model::{CovarianceFactor, Layout, Model};

/// Entries of the prior precision P that have one value: those between two terms of each level of a
/// block, or that of one coefficient. The first row is never before the first column.
pub struct Tie {
    row: usize,
    column: usize,
    pub levels: usize,
    /// The block and the two terms.
    pub terms: Option<[usize; 3]>,
}

impl Tie {
    pub(super) fn all(model: &Model, layout: &Layout, coefficients: usize) -> Vec<Self> {
        let mut ties: Vec<Self> =
            (0..coefficients).map(|i| Self { row: i, column: i, levels: 1, terms: None }).collect();
        for (index, (block, own)) in model.blocks.iter().zip(&layout.effects).enumerate() {
            for a in 0..block.terms {
                for b in if block.correlated_terms() > 0 { 0 } else { a }..=a {
                    let [row, column] = [a, b].map(|term| own.start + term * block.levels);
                    ties.push(Self {
                        row,
                        column,
                        levels: block.levels,
                        terms: Some([index, a, b]),
                    });
                }
            }
        }
        ties
    }

    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        (self.row..self.row + self.levels).zip(self.column..)
    }

    pub fn has_row(&self, index: usize) -> bool {
        (self.row..self.row + self.levels).contains(&index)
    }
}

#[derive(Clone)]
pub struct LatentPrior<const L: usize> {
    pub hyper: [Vec<f64>; L],
    pub factors: [Vec<CovarianceFactor>; L],
    /// Of each tie.
    pub precisions: Vec<Lanes<L>>,
    /// The log prior of the hyperparameters, and of latent values at their means.
    log_peak: Lanes<L>,
}

impl<const L: usize> LatentPrior<L> {
    pub fn new(joint: &Joint, hyper: [Vec<f64>; L]) -> Self {
        let factors = hyper.each_ref().map(|own| joint.factors(own));
        let precision = |tie: &Tie| match tie.terms {
            Some([block, a, b]) => from_fn(|lane| factors[lane][block].precision(a, b)),
            None => [joint.priors[tie.row].precision(); L],
        };
        let precisions = joint.ties.iter().map(precision).collect();
        let log_peak = factors.each_ref().map(|own| joint.log_prior_at_means(own));
        Self { hyper, factors, precisions, log_peak }
    }

    /// Adds every prior to a log-likelihood, and to its gradient unless that is empty.
    pub fn add_to(&self, joint: &Joint, latent: &[Lanes<L>], (value, gradient): &mut Evaluated<L>) {
        vectorised(
            #[inline(always)]
            |_| {
                let mut squares = [0.0; L];
                for (tie, &precision) in joint.ties.iter().zip(&self.precisions) {
                    let mean = [joint.priors.get(tie.row).map_or(0.0, |prior| prior.mean); L];
                    let sides = [(tie.row, tie.column), (tie.column, tie.row)];
                    for &(row, column) in &sides[..1 + usize::from(tie.row != tie.column)] {
                        for level in 0..tie.levels {
                            let pull = mul(precision, sub(latent[column + level], mean));
                            add_product(&mut squares, pull, sub(latent[row + level], mean));
                            if let Some(slope) = gradient.get_mut(row + level) {
                                *slope = sub(*slope, pull);
                            }
                        }
                    }
                }
                *value = from_fn(|lane| value[lane] + self.log_peak[lane] - squares[lane] / 2.0);
            },
        )
    }

    /// Takes some lanes from another.
    pub fn copy_lanes(&mut self, from: &Self, lanes: [bool; L]) {
        for lane in (0..L).filter(|&lane| lanes[lane]) {
            self.hyper[lane].clone_from(&from.hyper[lane]);
            self.factors[lane].clone_from(&from.factors[lane]);
            self.log_peak[lane] = from.log_peak[lane];
        }
        copy_lanes(&mut self.precisions, &from.precisions, lanes);
    }
}
