//! From raw effects to effects, given their covariance.
//!
//! A unit's effects are Λz, with ΛΛ′ the covariance and z standard normal. By the expansion, the
//! data give module m's effects the information Sₘ and the score bₘ, so z is nearly normal with
//! precision P = I + Λ′SΛ = CC′ and mean P⁻¹Λ′b. The raw effects are that normal, standardised:
//! z = C′⁻¹(C⁻¹Λ′b + raw). This is centred where the data are strong and non-centred where weak.

use std::f64::consts::TAU;

use faer::{Col, ColRef, Mat, Side, linalg::solvers::Llt};

use super::covariance::Covariance;
use super::expansion::EffectEvidence;

/// The normal approximation to z, given the covariance.
pub struct Conditional<'a> {
    evidence: &'a [EffectEvidence],
    pub covariance: Covariance,
    units: usize,
    /// C
    root: Llt<f64>,
    /// C⁻¹Λ′b
    pull: Col<f64>,
}

impl<'a> Conditional<'a> {
    /// `None` where the covariance is too extreme to work with.
    pub fn new(evidence: &'a [EffectEvidence], covariance: Covariance) -> Option<Self> {
        let units = evidence.first().map_or(0, |module| module.score.nrows());
        let n = units * evidence.len();
        let (mut precision, mut pull) = (Mat::<f64>::identity(n, n), Col::<f64>::zeros(n));
        for (m, module) in evidence.iter().enumerate() {
            for k in 0..=m {
                for u in 0..units {
                    pull[k * units + u] += covariance.chol(m, k) * module.score[u];
                }
                for l in 0..=k {
                    let weight = covariance.chol(m, k) * covariance.chol(m, l);
                    for u in 0..units {
                        let column = &mut precision.col_as_slice_mut(l * units + u)[k * units..];
                        column
                            .iter_mut()
                            .zip(module.information.col_as_slice(u))
                            .for_each(|(p, s)| *p += weight * s);
                    }
                }
            }
        }
        let root = precision.llt(Side::Lower).ok()?;
        root.L().solve_lower_triangular_in_place(pull.as_mut());
        Some(Self { evidence, covariance, units, root, pull })
    }

    fn log_root_determinant(&self) -> f64 {
        let diagonal: Vec<f64> = self.root.L().diagonal().column_vector().iter().copied().collect();
        diagonal.chunks(8).map(|few| few.iter().product::<f64>().ln()).sum()
    }

    /// The covariance's log posterior with everything else integrated out of the expansion.
    pub fn approximate_log_marginal(&self) -> f64 {
        self.covariance.log_prior + self.pull.squared_norm_l2() / 2.0 - self.log_root_determinant()
    }

    /// C′⁻¹x
    fn unwhiten(&self, mut x: Col<f64>) -> Col<f64> {
        self.root.L().transpose().solve_upper_triangular_in_place(x.as_mut());
        x
    }

    /// z, stacked module by module.
    pub fn standard_effects(&self, raw: &[f64]) -> Col<f64> {
        self.unwhiten(&self.pull + ColRef::from_slice(raw))
    }

    /// Module m's effects.
    pub fn effects(&self, z: &Col<f64>, m: usize) -> Vec<f64> {
        (0..self.units)
            .map(|u| (0..=m).map(|k| self.covariance.chol(m, k) * z[k * self.units + u]).sum())
            .collect()
    }

    /// The log prior of the covariance and of z, with the Jacobians from their raw values.
    pub fn log_prior(&self, z: &Col<f64>) -> f64 {
        let standard_normal = -(z.squared_norm_l2() + z.nrows() as f64 * TAU.ln()) / 2.0;
        self.covariance.log_prior + standard_normal - self.log_root_determinant()
    }

    /// Given a function's derivatives by each module's effects: the derivatives, by the raw effects
    /// and by Λ, of that function plus z's log prior and Jacobian.
    pub fn backpropagate(
        &self,
        raw: &[f64],
        z: &Col<f64>,
        by_effects: &[Vec<f64>],
    ) -> (Col<f64>, Mat<f64>) {
        let (units, size, n) = (self.units, self.evidence.len(), raw.len());
        let chol = |m, k| self.covariance.chol(m, k);
        let mut by_raw = Col::from_fn(n, |i| {
            (i / units..size).map(|m| chol(m, i / units) * by_effects[m][i % units]).sum::<f64>()
                - z[i]
        });
        self.root.L().solve_lower_triangular_in_place(by_raw.as_mut());
        let (by_score, mean) = (self.unwhiten(by_raw.clone()), self.unwhiten(self.pull.clone()));

        // Through the Cholesky factor (Murray 2016): C′⁻¹·Φ·C⁻¹, where Φ is the lower triangle of
        // raw·by_raw′ + I with its diagonal halved. Minus this is the derivative by P.
        let mut through_root = Mat::from_fn(n, n, |i, j| match i.cmp(&j) {
            std::cmp::Ordering::Less => 0.0,
            std::cmp::Ordering::Equal => (raw[i] * by_raw[j] + 1.0) / 2.0,
            std::cmp::Ordering::Greater => raw[i] * by_raw[j],
        });
        self.root.L().transpose().solve_upper_triangular_in_place(through_root.as_mut());
        self.root
            .L()
            .transpose()
            .solve_upper_triangular_in_place(through_root.as_mut().transpose_mut());
        let by_precision = |i: usize, j: usize| -through_root[(i, j)] - by_score[i] * mean[j];

        let by_chol = Mat::from_fn(size, size, |m, k| {
            if k > m {
                return 0.0;
            }
            let EffectEvidence { information, score } = &self.evidence[m];
            let mut total = 0.0;
            for u in 0..units {
                let i = k * units + u;
                total += by_effects[m][u] * z[i] + by_score[i] * score[u];
                for l in 0..=m {
                    let column = information.col_as_slice(u).iter().zip(l * units..);
                    total += chol(m, l)
                        * column
                            .map(|(s, j)| s * (by_precision(i, j) + by_precision(j, i)))
                            .sum::<f64>();
                }
            }
            total
        });
        (by_raw, by_chol)
    }
}
