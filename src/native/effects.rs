//! From one team's raw effects to its effects, given their covariance.
//!
//! A unit's effects are Λz, with ΛΛ′ the covariance and z standard normal. By the expansion, the
//! data give module m's effects the information Sₘ and the score bₘ, so z is nearly normal with
//! precision P = I + Λ′SΛ = CC′ and mean P⁻¹Λ′b. The raw effects are that normal, standardised:
//! z = C′⁻¹(C⁻¹Λ′b + raw). This is centred where the data are strong and non-centred where weak.

use std::borrow::Cow;
use std::f64::consts::TAU;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::matmul;
use faer::{Accum, Col, ColRef, Mat, Par};

/// The normal approximation to z, given the covariance.
pub struct Conditional<'a> {
    /// For each module with effects, S and b.
    evidence: Vec<(&'a Mat<f64>, Cow<'a, Col<f64>>)>,
    /// Λ
    chol: Mat<f64>,
    units: usize,
    /// C, in the lower triangle.
    root: Mat<f64>,
    /// C⁻¹Λ′b
    pull: Col<f64>,
}

impl<'a> Conditional<'a> {
    /// `None` where the covariance is too extreme to work with.
    pub fn new(evidence: Vec<(&'a Mat<f64>, Cow<'a, Col<f64>>)>, chol: &Mat<f64>) -> Option<Self> {
        let units = evidence[0].1.nrows();
        let n = units * evidence.len();
        let (mut precision, mut pull) = (Mat::<f64>::identity(n, n), Col::<f64>::zeros(n));
        for (m, (information, score)) in evidence.iter().enumerate() {
            for k in 0..=m {
                for u in 0..units {
                    pull[k * units + u] += chol[(m, k)] * score[u];
                }
                for l in 0..=k {
                    let weight = chol[(m, k)] * chol[(m, l)];
                    for u in 0..units {
                        let column = &mut precision.col_as_slice_mut(l * units + u)[k * units..];
                        column
                            .iter_mut()
                            .zip(information.col_as_slice(u))
                            .for_each(|(p, s)| *p += weight * s);
                    }
                }
            }
        }
        let root = cholesky(precision)?;
        root.solve_lower_triangular_in_place(pull.as_mut());
        Some(Self { evidence, chol: chol.clone(), units, root, pull })
    }

    fn log_root_determinant(&self) -> f64 {
        let diagonal: Vec<f64> = self.root.diagonal().column_vector().iter().copied().collect();
        diagonal.chunks(8).map(|few| few.iter().product::<f64>().ln()).sum()
    }

    /// The covariance's log-likelihood, with everything else integrated out of the expansion.
    pub fn approximate_log_marginal(&self) -> f64 {
        self.pull.squared_norm_l2() / 2.0 - self.log_root_determinant()
    }

    /// C′⁻¹x
    fn unwhiten(&self, mut x: Col<f64>) -> Col<f64> {
        self.root.transpose().solve_upper_triangular_in_place(x.as_mut());
        x
    }

    /// z, stacked module by module.
    pub fn standard_effects(&self, raw: &[f64]) -> Col<f64> {
        self.unwhiten(&self.pull + ColRef::from_slice(raw))
    }

    /// Module m's effects.
    pub fn effects(&self, z: &Col<f64>, m: usize) -> impl Iterator<Item = f64> {
        (0..self.units)
            .map(move |u| (0..=m).map(|k| self.chol[(m, k)] * z[k * self.units + u]).sum())
    }

    /// The log prior of z, with the Jacobian from its raw value.
    pub fn log_prior(&self, z: &Col<f64>) -> f64 {
        let standard_normal = -(z.squared_norm_l2() + z.nrows() as f64 * TAU.ln()) / 2.0;
        standard_normal - self.log_root_determinant()
    }

    /// Given a function's derivatives by each module's effects: the derivatives of that function
    /// plus z's log prior and Jacobian.
    pub fn backpropagate(&self, raw: &[f64], z: &Col<f64>, by_effects: &[&[f64]]) -> Derivatives {
        let (units, size, n) = (self.units, self.evidence.len(), raw.len());
        let mut by_raw = Col::from_fn(n, |i| {
            (i / units..size)
                .map(|m| self.chol[(m, i / units)] * by_effects[m][i % units])
                .sum::<f64>()
                - z[i]
        });
        self.root.solve_lower_triangular_in_place(by_raw.as_mut());
        let (by_pull, mean) = (self.unwhiten(by_raw.clone()), self.unwhiten(self.pull.clone()));

        // Through the Cholesky factor (Murray 2016): C′⁻¹·Φ·C⁻¹, where Φ is the lower triangle of
        // raw·by_raw′ + I with its diagonal halved. With the mean's part, it is minus the derivative by P.
        let mut descent = Mat::<f64>::zeros(n, n);
        for j in 0..n {
            let column = &mut descent.col_as_slice_mut(j)[j..];
            column.iter_mut().zip(&raw[j..]).for_each(|(entry, raw)| *entry = raw * by_raw[j]);
            column[0] = (column[0] + 1.0) / 2.0;
        }
        self.root.transpose().solve_upper_triangular_in_place(descent.as_mut());
        self.root.transpose().solve_upper_triangular_in_place(descent.as_mut().transpose_mut());
        matmul(
            &mut descent,
            Accum::Add,
            by_pull.as_mat(),
            mean.as_mat().transpose(),
            1.0,
            Par::Seq,
        );

        let mut by_chol = Mat::zeros(size, size);
        for (m, (information, score)) in self.evidence.iter().enumerate() {
            for k in 0..=m {
                let of_unit = |u: usize| {
                    by_effects[m][u] * z[k * units + u] + by_pull[k * units + u] * score[u]
                };
                by_chol[(m, k)] += (0..units).map(of_unit).sum::<f64>();
                for l in 0..=m {
                    // Block (k, l) of P holds Λ[m, k]·Λ[m, l]·Sₘ.
                    let block = descent.submatrix(k * units, l * units, units, units);
                    let of_column = |u: usize| block.col(u).transpose() * information.col(u);
                    let by_weight = -(0..units).map(of_column).sum::<f64>();
                    by_chol[(m, k)] += by_weight * self.chol[(m, l)];
                    by_chol[(m, l)] += by_weight * self.chol[(m, k)];
                }
            }
        }
        Derivatives { by_raw, by_chol, by_pull }
    }
}

/// In place, which spares the copy that `Mat::llt` makes: this runs several times a draw.
fn cholesky(mut matrix: Mat<f64>) -> Option<Mat<f64>> {
    let scratch = cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default());
    let mut buffer = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut buffer);
    cholesky_in_place(matrix.as_mut(), Default::default(), Par::Seq, stack, Default::default())
        .ok()?;
    Some(matrix)
}

pub struct Derivatives {
    pub by_raw: Col<f64>,
    /// By Λ.
    pub by_chol: Mat<f64>,
    /// By Λ′b. Like z, it leads through [`Conditional::effects`] to each module's part: the derivative by bₘ.
    pub by_pull: Col<f64>,
}
