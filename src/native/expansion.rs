//! A second-order expansion of one module's likelihood about its mode.
//!
//! It standardises the parameters for every engine. A poor expansion slows a sampler down and
//! cannot change the posterior.

use anyhow::{Context, Result};
use faer::{
    Col, ColRef, Mat, Side,
    linalg::solvers::{DenseSolveCore, Llt, Solve},
};

use super::tables::Tables;
use crate::config::Priors;
use crate::design::ModuleDesign;

const MAX_NEWTON_STEPS: usize = 200;
/// The search stops within about √(this) posterior SDs of the mode.
const NEAR_MODE: f64 = 0.05;
/// Fractions of a Newton step, all tried in one batch.
const STEP_FRACTIONS: [f64; 8] = [2.0, 1.4, 1.0, 0.5, 0.2, 0.05, 0.01, 0.001];
/// Differences of the gradient are taken this many posterior SDs apart.
const DIFFERENCE: f64 = 1e-3;
/// The data say nothing about the shift that all effects share. This much information, that of an SD
/// of 10 log-odds, is too little to matter, and keeps the effects' precision matrix well conditioned.
const LEAST_INFORMATION: f64 = 0.01;

/// Given its effects, a module's coefficients are nearly centre + shift·effects + scale·N(0, I).
pub struct CoefficientMap {
    pub centre: Col<f64>,
    pub scale: Mat<f64>,
    pub shift: Mat<f64>,
}

impl CoefficientMap {
    pub(super) fn coefficients(&self, raw: &[f64], effects: &[f64]) -> Vec<f64> {
        let mut coefficients = to_vec(self.centre.as_ref());
        for (matrix, weights) in [(&self.scale, raw), (&self.shift, effects)] {
            for (j, weight) in weights.iter().enumerate() {
                coefficients
                    .iter_mut()
                    .zip(matrix.col_as_slice(j))
                    .for_each(|(b, x)| *b += weight * x);
            }
        }
        coefficients
    }

    /// Passes derivatives by the coefficients on: it sets `by_raw` and adds to `by_effects`.
    pub(super) fn backpropagate(
        &self,
        by_coefficients: &[f64],
        by_raw: &mut [f64],
        by_effects: &mut [f64],
    ) {
        let dot = |column: &[f64]| {
            column.iter().zip(by_coefficients).map(|(x, slope)| x * slope).sum::<f64>()
        };
        by_raw
            .iter_mut()
            .enumerate()
            .for_each(|(j, slope)| *slope = dot(self.scale.col_as_slice(j)));
        by_effects
            .iter_mut()
            .enumerate()
            .for_each(|(u, slope)| *slope += dot(self.shift.col_as_slice(u)));
    }
}

/// With the coefficients integrated out, the log-likelihood of a module's effects η is nearly
/// score·η − η′·information·η / 2.
pub struct EffectEvidence {
    pub information: Mat<f64>,
    pub score: Col<f64>,
}

pub fn expand(
    tables: &Tables,
    design: &ModuleDesign,
    priors: &Priors,
) -> Result<(CoefficientMap, EffectEvidence)> {
    let mut search = Search::new(tables, design, priors);
    let fitted = search.find_mode().and_then(|()| search.split());
    fitted.with_context(|| {
        format!("`{}` has no posterior mode that can be computed\nhelp: look for absurd times or places in the data", design.module)
    })
}

/// Newton's method on the coefficients and the effects, whose variance is updated on the way.
struct Search<'a> {
    tables: &'a Tables,
    coefficient_precision: f64,
    effect_variance: f64,
    theta: Col<f64>,
    /// Of the latest posterior precision. Its axes give the differences their scale.
    root: Option<Llt<f64>>,
}

impl<'a> Search<'a> {
    fn new(tables: &'a Tables, design: &ModuleDesign, priors: &Priors) -> Self {
        let mut search = Self {
            tables,
            coefficient_precision: priors.coefficient_sd.get().powi(-2),
            effect_variance: priors.effect_sd_rate.get().powi(-2).min(1.0),
            theta: Col::zeros(tables.dim()),
            root: None,
        };
        let squares = |i: usize| {
            design.columns.get(i).map_or(design.response.rows() as f64, |column| {
                column.values.iter().map(|x| x * x).sum()
            })
        };
        search.root = search.factor(Mat::from_fn(tables.dim(), tables.dim(), |i, j| {
            if i == j { squares(i) } else { 0.0 }
        }));
        search
    }

    fn prior_precision(&self, i: usize) -> f64 {
        if i < self.tables.terms {
            self.coefficient_precision
        } else {
            self.effect_variance.recip()
        }
    }

    /// The Cholesky factor of the posterior precision, from the likelihood's information.
    fn factor(&self, mut information: Mat<f64>) -> Option<Llt<f64>> {
        (0..information.nrows()).for_each(|i| information[(i, i)] += self.prior_precision(i));
        information.llt(Side::Lower).ok()
    }

    fn find_mode(&mut self) -> Option<()> {
        for _ in 0..MAX_NEWTON_STEPS {
            let (gradient, information) = self.differentiate(false)?;
            let root = self.factor(information)?;
            let slope = Col::from_fn(self.theta.nrows(), |i| {
                gradient[i] - self.prior_precision(i) * self.theta[i]
            });
            let step = root.solve(&slope);
            let trials: Vec<Vec<f64>> = STEP_FRACTIONS
                .iter()
                .map(|&fraction| to_vec((&self.theta + fraction * &step).as_ref()))
                .collect();
            let log_prior = |theta: &[f64]| {
                -theta.iter().enumerate().map(|(i, x)| self.prior_precision(i) * x * x).sum::<f64>()
                    / 2.0
            };
            let heights = self
                .tables
                .log_likelihoods(&trials)
                .into_iter()
                .zip(&trials)
                .map(|(height, trial)| (height + log_prior(trial), trial));
            let (_, best) = heights
                .filter(|(height, _)| height.is_finite())
                .max_by(|a, b| a.0.total_cmp(&b.0))?;
            self.theta = ColRef::from_slice(best).to_owned();

            // One EM step, which is all the precision that the point of expansion needs.
            let (variances, effects) = (root.inverse(), self.tables.terms..self.theta.nrows());
            self.effect_variance =
                effects.clone().map(|i| self.theta[i].powi(2) + variances[(i, i)]).sum::<f64>()
                    / effects.len() as f64;
            self.root = Some(root);
            if slope.transpose() * &step < NEAR_MODE {
                break;
            }
        }
        Some(())
    }

    /// The log-likelihood's gradient and information, from gradients along the posterior's axes.
    ///
    /// With `averaged`, the gradient is its mean over the posterior, to third order. That centres the
    /// expansion on the posterior's mean and not its mode, which takes up most of the skew.
    fn differentiate(&self, averaged: bool) -> Option<(Col<f64>, Mat<f64>)> {
        let (n, root) = (self.theta.nrows(), self.root.as_ref()?.L());
        let mut axes = Mat::<f64>::identity(n, n);
        root.transpose().solve_upper_triangular_in_place(axes.as_mut());
        let signs: &[f64] = if averaged { &[1.0, -1.0] } else { &[1.0] };
        let offsets = signs
            .iter()
            .flat_map(|&sign| axes.col_iter().map(move |axis| sign * DIFFERENCE * axis));
        let points: Vec<Vec<f64>> = offsets
            .chain([Col::zeros(n)])
            .map(|offset| to_vec((&self.theta + offset).as_ref()))
            .collect();
        let gradients = self.tables.gradients(&points);
        let centre = gradients.last()?;

        let below = |axis: usize| if averaged { &gradients[n + axis] } else { centre };
        let along_axes = Mat::from_fn(n, n, |i, axis| {
            (below(axis)[i] - gradients[axis][i]) / (DIFFERENCE * signs.len() as f64)
        });
        let information = along_axes * root.transpose();
        let bend = |i: usize| {
            (0..n).map(|axis| gradients[axis][i] + below(axis)[i] - 2.0 * centre[i]).sum::<f64>()
                / DIFFERENCE.powi(2)
        };
        let gradient = Col::from_fn(n, |i| centre[i] + if averaged { bend(i) / 2.0 } else { 0.0 });
        Some((gradient, without_negative_curvature(&information)?))
    }

    /// The expansion at the mode, as coefficients given effects, and effects.
    fn split(&self) -> Option<(CoefficientMap, EffectEvidence)> {
        let (gradient, information) = self.differentiate(true)?;
        let linear = gradient + &information * &self.theta;
        let (of_terms, cross, _, of_effects) =
            information.split_at(self.tables.terms, self.tables.terms);
        let (linear_terms, linear_effects) = linear.split_at_row(self.tables.terms);
        let root = self.factor(of_terms.to_owned())?;
        let mut scale = Mat::identity(self.tables.terms, self.tables.terms);
        root.L().transpose().solve_upper_triangular_in_place(scale.as_mut());
        let shift = -root.solve(cross);
        let least =
            LEAST_INFORMATION * Mat::<f64>::identity(of_effects.nrows(), of_effects.nrows());
        let evidence = EffectEvidence {
            information: without_negative_curvature(&(of_effects + cross.transpose() * &shift))?
                + least,
            score: linear_effects + shift.transpose() * linear_terms,
        };
        Some((CoefficientMap { centre: root.solve(linear_terms), scale, shift }, evidence))
    }
}

fn to_vec(column: ColRef<f64>) -> Vec<f64> {
    column.iter().copied().collect()
}

/// The nearest symmetric matrix with no negative eigenvalue. The likelihoods are log-concave, so
/// this only removes rounding error, in directions that the data say nothing about.
fn without_negative_curvature(matrix: &Mat<f64>) -> Option<Mat<f64>> {
    let n = matrix.nrows();
    if n == 0 {
        return Some(Mat::new());
    }
    let eigen = (0.5 * (matrix + matrix.transpose())).self_adjoint_eigen(Side::Lower).ok()?;
    let half = Mat::from_fn(n, n, |i, k| eigen.U()[(i, k)] * eigen.S()[k].max(0.0).sqrt());
    let product = &half * half.transpose();
    Some(Mat::from_fn(n, n, |i, j| product[(i.max(j), i.min(j))]))
}
