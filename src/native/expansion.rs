//! A second-order expansion of one module's likelihood about its mode.
//!
//! It standardises the parameters for every engine. A poor expansion slows a sampler down and
//! cannot change the posterior.

use std::ops::Range;

use anyhow::{Context, Result};
use faer::{
    Col, ColRef, Mat, Side,
    linalg::solvers::{DenseSolveCore, Llt, Solve},
};

use super::standardisation::{EffectEvidence, Standardisation};
use super::tables::Tables;
use crate::design::{Design, Normal, Pooling};
use crate::fault;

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

pub fn expand(tables: &Tables, design: &Design, module: usize) -> Result<Standardisation> {
    let mut search = Search::new(tables, design, module);
    let fitted =
        search.find_mode().and_then(|()| search.quadratic()).and_then(|(information, linear)| {
            match design.pooling {
                Pooling::Team => search.effects_first(&information, &linear),
                Pooling::League => {
                    search.coefficients_first(information, &linear, &design.unit_groups())
                }
            }
        });
    fitted.with_context(|| {
        fault!(
            "`{}` has no posterior mode that can be computed", design.modules[module].module;
            "look for absurd times or places in the data"
        )
    })
}

/// Newton's method on the coefficients and the effects, whose variance is updated on the way.
struct Search<'a> {
    tables: &'a Tables,
    priors: Vec<Normal>,
    effect_variance: f64,
    theta: Col<f64>,
    /// Of the latest posterior precision. Its axes give the differences their scale.
    root: Option<Llt<f64>>,
}

impl<'a> Search<'a> {
    fn new(tables: &'a Tables, design: &Design, module: usize) -> Self {
        let mut search = Self {
            tables,
            priors: design.coefficient_priors(module),
            effect_variance: design.priors.effect_sd_rate.get().powi(-2).min(1.0),
            theta: Col::zeros(tables.dim()),
            root: None,
        };
        let design = &design.modules[module];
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
        self.priors.get(i).map_or(self.effect_variance.recip(), |prior| prior.precision())
    }

    fn prior_mean(&self, i: usize) -> f64 {
        self.priors.get(i).map_or(0.0, |prior| prior.mean)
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
                gradient[i] - self.prior_precision(i) * (self.theta[i] - self.prior_mean(i))
            });
            let step = root.solve(&slope);
            let trials: Vec<Vec<f64>> = STEP_FRACTIONS
                .iter()
                .map(|&fraction| to_vec((&self.theta + fraction * &step).as_ref()))
                .collect();
            let log_prior = |theta: &[f64]| {
                -theta
                    .iter()
                    .enumerate()
                    .map(|(i, x)| self.prior_precision(i) * (x - self.prior_mean(i)).powi(2))
                    .sum::<f64>()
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

    /// The matrix H and the vector b of the expansion b′θ − θ′Hθ/2. The priors' means are in b.
    fn quadratic(&self) -> Option<(Mat<f64>, Col<f64>)> {
        let (gradient, information) = self.differentiate(true)?;
        let pull = Col::from_fn(gradient.nrows(), |i| self.prior_precision(i) * self.prior_mean(i));
        let linear = gradient + &information * &self.theta + pull;
        Some((information, linear))
    }

    /// The effects with the coefficients integrated out, and the coefficients given the effects.
    fn effects_first(&self, information: &Mat<f64>, linear: &Col<f64>) -> Option<Standardisation> {
        let terms = self.tables.terms;
        let (of_terms, cross, _, of_effects) = information.split_at(terms, terms);
        let (linear_terms, linear_effects) = linear.split_at_row(terms);
        let root = self.factor(of_terms.to_owned())?;
        let mut scale = Mat::identity(terms, terms);
        root.L().transpose().solve_upper_triangular_in_place(scale.as_mut());
        let shift = -root.solve(cross);
        let evidence = EffectEvidence {
            information: well_conditioned(&(of_effects + cross.transpose() * &shift))?,
            score: linear_effects + shift.transpose() * linear_terms,
        };
        let tilt = Mat::zeros(0, terms);
        Some(Standardisation {
            centre: root.solve(linear_terms),
            scale,
            shift,
            tilt,
            evidence: vec![evidence],
        })
    }

    /// The coefficients with the effects integrated out, and the effects given the coefficients.
    /// Those of different teams are then independent.
    fn coefficients_first(
        &self,
        information: Mat<f64>,
        linear: &Col<f64>,
        groups: &[Range<usize>],
    ) -> Option<Standardisation> {
        let terms = self.tables.terms;
        let covariance = self.factor(information.clone())?.inverse();
        let centre = covariance.subrows(0, terms) * linear;
        let scale = covariance.submatrix(0, 0, terms, terms).llt(Side::Lower).ok()?.L().to_owned();
        let (_, _, cross, of_effects) = information.split_at(terms, terms);
        let score = linear.split_at_row(terms).1 - cross * &centre;
        let of_team = |units: &Range<usize>| {
            let block = of_effects.get(units.clone(), units.clone()).to_owned();
            Some(EffectEvidence {
                information: well_conditioned(&block)?,
                score: score.get(units.clone()).to_owned(),
            })
        };
        let evidence =
            groups.iter().filter(|_| score.nrows() > 0).map(of_team).collect::<Option<_>>()?;
        Some(Standardisation {
            centre,
            tilt: -(cross * &scale),
            scale,
            shift: Mat::zeros(terms, 0),
            evidence,
        })
    }
}

fn well_conditioned(information: &Mat<f64>) -> Option<Mat<f64>> {
    let n = information.nrows();
    Some(without_negative_curvature(information)? + LEAST_INFORMATION * Mat::<f64>::identity(n, n))
}

fn to_vec(column: ColRef<f64>) -> Vec<f64> {
    column.iter().copied().collect()
}

/// The symmetric part, with the signs of its eigenvalues dropped. Far from the mode that keeps a
/// Weibull's Newton steps uphill and short. Near it, this only removes rounding error.
fn without_negative_curvature(matrix: &Mat<f64>) -> Option<Mat<f64>> {
    let n = matrix.nrows();
    if n == 0 {
        return Some(Mat::new());
    }
    let eigen = (0.5 * (matrix + matrix.transpose())).self_adjoint_eigen(Side::Lower).ok()?;
    let half = Mat::from_fn(n, n, |i, k| eigen.U()[(i, k)] * eigen.S()[k].abs().sqrt());
    let product = &half * half.transpose();
    Some(Mat::from_fn(n, n, |i, j| product[(i.max(j), i.min(j))]))
}
