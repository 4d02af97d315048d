//! The effects' covariance from its unconstrained parameters, by Stan's transforms, with its prior.

use std::f64::consts::LN_2;

use faer::Mat;

use crate::design::Priors;

/// The SDs and correlation of `size` effects.
pub struct Covariance {
    pub sd: Vec<f64>,
    /// The Cholesky factor of the correlation matrix.
    pub cor_chol: Mat<f64>,
    /// The Cholesky factor of the covariance.
    pub chol: Mat<f64>,
    /// The prior's log density, with the Jacobian of the transforms.
    pub log_prior: f64,
    /// Partial correlations, row by row below the diagonal.
    partials: Vec<f64>,
}

#[derive(Clone)]
pub struct CovariancePrior {
    pub size: usize,
    sd_rate: f64,
    /// Under LKJ(η) the partial correlation z in column j is independent of the others, with density
    /// proportional to (1 − z²)^(c − 1), c = η + (size − 2 − j)/2. These are the c.
    shapes: Vec<f64>,
    log_normaliser: f64,
}

/// Row and column of each entry below the diagonal, in Stan's order.
fn below_diagonal(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// The inverse of [`CovariancePrior::constrain`].
pub fn unconstrain_covariance(sd: &[f64], cor_chol: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let length_left =
        |i: usize, j: usize| (j..=i).map(|l| cor_chol(i, l).powi(2)).sum::<f64>().sqrt();
    let raw_partials =
        below_diagonal(sd.len()).map(|(i, j)| (cor_chol(i, j) / length_left(i, j)).atanh());
    sd.iter().map(|sd| sd.ln()).chain(raw_partials).collect()
}

impl CovariancePrior {
    pub fn new(size: usize, priors: &Priors) -> Self {
        let sd_rate = priors.effect_sd_rate.get();
        let shapes: Vec<f64> = below_diagonal(size)
            .map(|(_, j)| priors.lkj.get() + (size - 2 - j) as f64 / 2.0)
            .collect();
        let log_betas: f64 =
            shapes.iter().map(|&shape| statrs::function::beta::ln_beta(0.5, shape)).sum();
        Self { size, sd_rate, shapes, log_normaliser: size as f64 * sd_rate.ln() - log_betas }
    }

    /// The number of unconstrained parameters: log SDs, then atanh of the partial correlations.
    pub fn dim(&self) -> usize {
        self.size + self.shapes.len()
    }

    pub fn constrain(&self, raw: &[f64]) -> Covariance {
        let (log_sd, raw_partials) = raw.split_at(self.size);
        let sd: Vec<f64> = log_sd.iter().map(|x| x.exp()).collect();
        let partials: Vec<f64> = raw_partials.iter().map(|y| y.tanh()).collect();
        let mut log_prior = self.log_normaliser + log_sd.iter().sum::<f64>()
            - self.sd_rate * sd.iter().sum::<f64>();
        // The diagonal holds the length that is still left for its row.
        let mut cor_chol = Mat::identity(self.size, self.size);
        for (k, (i, j)) in below_diagonal(self.size).enumerate() {
            // log √(1 − tanh² y) = −log cosh y, which keeps its precision where tanh y rounds to 1.
            let y = raw_partials[k].abs();
            let log_rest = LN_2 - y - (-2.0 * y).exp().ln_1p();
            cor_chol[(i, j)] = partials[k] * cor_chol[(i, i)];
            cor_chol[(i, i)] *= log_rest.exp();
            log_prior += 2.0 * self.shapes[k] * log_rest;
        }
        let chol = Mat::from_fn(self.size, self.size, |i, j| sd[i] * cor_chol[(i, j)]);
        Covariance { sd, cor_chol, chol, log_prior, partials }
    }

    /// The gradient by the unconstrained parameters of the log prior plus a function whose
    /// derivative by the covariance's Cholesky factor is `adjoint`.
    pub fn gradient(&self, covariance: &Covariance, adjoint: &Mat<f64>) -> Vec<f64> {
        let weighted = |i: usize, from: usize| {
            (from..=i).map(|k| adjoint[(i, k)] * covariance.chol[(i, k)]).sum::<f64>()
        };
        let by_log_sd =
            (0..self.size).map(|i| 1.0 - self.sd_rate * covariance.sd[i] + weighted(i, 0));
        let by_partial = below_diagonal(self.size).enumerate().map(|(k, (i, j))| {
            let z = covariance.partials[k];
            let length_left = (j..=i).map(|l| covariance.chol[(i, l)].powi(2)).sum::<f64>().sqrt();
            adjoint[(i, j)] * (1.0 - z * z) * length_left
                - z * weighted(i, j + 1)
                - 2.0 * z * self.shapes[k]
        });
        by_log_sd.chain(by_partial).collect()
    }
}
