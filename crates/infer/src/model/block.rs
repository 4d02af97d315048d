//! A block of normal effects, and its covariance by Stan's transforms.

use std::f64::consts::{LN_2, TAU};

use rand::{Rng, RngExt};
use rand_distr::{Beta, Exp1, StandardNormal};
use statrs::function::beta::ln_beta;

/// Each level has one effect for each term. Levels are independent, with mean 0 and one covariance.
#[derive(Clone, Debug)]
pub struct Block {
    /// An identifier, which starts the names of its columns in the draws.
    pub name: String,
    pub levels: usize,
    pub terms: usize,
    pub covariance: Covariance,
    /// Each SD is exponential with its rate here.
    pub sd_rates: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Covariance {
    /// An SD for each term, and a correlation matrix that is LKJ with this shape.
    Correlated { lkj: f64 },
    /// An SD for each term.
    Independent,
    /// One SD for all terms, as a smooth's basis functions have.
    Shared,
}

#[derive(Clone, Debug, Default)]
pub struct BlockValues {
    /// For each term, each level's effect.
    pub effects: Vec<Vec<f64>>,
    pub sd: Vec<f64>,
    /// The rows of the correlation matrix's Cholesky factor, up to the diagonal. Empty without one.
    pub cor_chol: Vec<Vec<f64>>,
}

/// Λ, with ΛΛ′ the covariance, at some unconstrained hyperparameters.
#[derive(Clone)]
pub(crate) struct CovarianceFactor {
    pub diagonal: Vec<f64>,
    /// Row by row, the entries left of the diagonal. Empty if the terms are not correlated.
    pub below: Vec<f64>,
    /// The hyperparameters' log prior, with the Jacobian of the transforms.
    pub log_prior: f64,
}

/// Row and column of each entry below the diagonal, in Stan's order.
fn below_diagonal(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// Where row `i` starts among those entries.
fn row_start(i: usize) -> usize {
    i * i.saturating_sub(1) / 2
}

impl Block {
    /// The side of its correlation matrix: 0 without one.
    pub fn correlated_terms(&self) -> usize {
        if matches!(self.covariance, Covariance::Correlated { .. }) { self.terms } else { 0 }
    }

    /// The number of unconstrained hyperparameters: log SDs, then atanh of partial correlations.
    pub fn hyper_dim(&self) -> usize {
        self.sd_rates.len() + row_start(self.correlated_terms())
    }

    /// Under LKJ(η) the partial correlation z in column j is independent of the others, with density
    /// proportional to (1 − z²)^(c − 1), c = η + (terms − 2 − j)/2. This is c.
    fn shape(&self, column: usize) -> f64 {
        let Covariance::Correlated { lkj } = self.covariance else { return f64::NAN };
        lkj + (self.terms - 2 - column) as f64 / 2.0
    }

    /// The log of the constant factor in the hyperparameters' prior.
    pub(crate) fn log_normaliser(&self) -> f64 {
        let pairs = below_diagonal(self.correlated_terms());
        self.sd_rates.iter().map(|rate| rate.ln()).sum::<f64>()
            - pairs.map(|(_, j)| ln_beta(0.5, self.shape(j))).sum::<f64>()
    }

    /// Its `log_prior` lacks [`log_normaliser`](Self::log_normaliser).
    pub(crate) fn factor(&self, hyper: &[f64]) -> CovarianceFactor {
        let (log_sd, raw_partials) = hyper.split_at(self.sd_rates.len());
        let mut diagonal: Vec<f64> = log_sd.iter().map(|log| log.exp()).collect();
        let of_sds = log_sd.iter().zip(&diagonal).zip(&self.sd_rates);
        let mut log_prior: f64 = of_sds.map(|((log, sd), rate)| log - rate * sd).sum();
        diagonal.resize(self.terms, diagonal[0]);
        // The diagonal holds the length that is still left for its row.
        let entry = |((i, j), raw): ((usize, usize), &f64)| {
            // log √(1 − tanh² y) = −log cosh y, which keeps its precision where tanh y rounds to 1.
            let log_rest = LN_2 - raw.abs() - (-2.0 * raw.abs()).exp().ln_1p();
            let entry = raw.tanh() * diagonal[i];
            diagonal[i] *= log_rest.exp();
            log_prior += 2.0 * self.shape(j) * log_rest;
            entry
        };
        let below = below_diagonal(self.correlated_terms()).zip(raw_partials).map(entry).collect();
        CovarianceFactor { diagonal, below, log_prior }
    }

    /// The gradient by the hyperparameters of their log prior, plus a function whose derivatives by
    /// the factor's entries are those of `adjoint`.
    pub(crate) fn hyper_gradient(
        &self,
        hyper: &[f64],
        factor: &CovarianceFactor,
        adjoint: &CovarianceFactor,
    ) -> Vec<f64> {
        let weighted = |i: usize, from: usize| {
            let left = adjoint.left_of(i).iter().zip(factor.left_of(i)).skip(from);
            adjoint.diagonal[i] * factor.diagonal[i] + left.map(|(a, x)| a * x).sum::<f64>()
        };
        let sds = self.sd_rates.len();
        let mut gradient: Vec<f64> =
            self.sd_rates.iter().zip(hyper).map(|(rate, log)| 1.0 - rate * log.exp()).collect();
        (0..self.terms).for_each(|i| gradient[i % sds] += weighted(i, 0));
        gradient.extend(below_diagonal(self.correlated_terms()).enumerate().map(|(k, (i, j))| {
            let z = hyper[sds + k].tanh();
            let rest = factor.left_of(i)[j..].iter().chain([&factor.diagonal[i]]);
            let length_left = rest.map(|x| x * x).sum::<f64>().sqrt();
            adjoint.below[k] * (1.0 - z * z) * length_left
                - z * weighted(i, j + 1)
                - 2.0 * z * self.shape(j)
        }));
        gradient
    }

    /// `effects` are term by term.
    pub(crate) fn constrain(&self, effects: &[f64], hyper: &[f64]) -> BlockValues {
        let (factor, sds) = (self.factor(hyper), self.sd_rates.len());
        let sd: Vec<f64> = hyper[..sds].iter().map(|log| log.exp()).collect();
        let row = |i: usize| {
            factor.left_of(i).iter().chain([&factor.diagonal[i]]).map(|x| x / sd[i]).collect()
        };
        BlockValues {
            effects: effects.chunks(self.levels).map(<[f64]>::to_vec).collect(),
            cor_chol: (0..self.correlated_terms()).map(row).collect(),
            sd,
        }
    }

    pub(super) fn log_prior(&self, values: &BlockValues) -> f64 {
        let of_sds: f64 = self.sd_rates.iter().zip(&values.sd).map(|(rate, sd)| rate * sd).sum();
        // The LKJ density is the determinant to the power η − 1, over a product of beta functions.
        let power =
            if let Covariance::Correlated { lkj } = self.covariance { lkj - 1.0 } else { 0.0 };
        let log_root: f64 = values.cor_chol.iter().map(|row| row[row.len() - 1].ln()).sum();
        self.log_normaliser() - of_sds + 2.0 * power * log_root
    }

    pub(super) fn draw_prior(&self, rng: &mut impl Rng) -> BlockValues {
        let sd = self.sd_rates.iter().map(|rate| rng.sample::<f64, _>(Exp1) / rate).collect();
        // The vine method of Lewandowski, Kurowicka and Joe (2009): partial correlations are Beta.
        let row = |i: usize| {
            let mut row = vec![1.0; i + 1];
            for j in 0..i {
                let beta = Beta::new(self.shape(j), self.shape(j)).expect("the shape is positive");
                let partial = 2.0 * rng.sample(beta) - 1.0;
                row[j] = partial * row[i];
                row[i] *= (1.0 - partial * partial).sqrt();
            }
            row
        };
        let cor_chol = (0..self.correlated_terms()).map(row).collect();
        let mut values = BlockValues { effects: vec![Vec::new(); self.terms], sd, cor_chol };
        for _ in 0..self.levels {
            let level = values.draw_level(rng);
            values.effects.iter_mut().zip(level).for_each(|(effects, own)| effects.push(own));
        }
        values
    }
}

impl BlockValues {
    /// The effects of a new level, drawn from the population.
    pub fn draw_level(&self, rng: &mut impl Rng) -> Vec<f64> {
        let z: Vec<f64> = self.effects.iter().map(|_| rng.sample(StandardNormal)).collect();
        let mixed = |row: &Vec<f64>| row.iter().zip(&z).map(|(x, z)| x * z).sum();
        let effect =
            |term: usize| self.sd_of(term) * self.cor_chol.get(term).map_or(z[term], mixed) + 0.0;
        (0..z.len()).map(effect).collect()
    }

    pub fn sd_of(&self, term: usize) -> f64 {
        self.sd[term % self.sd.len()]
    }

    pub fn correlation(&self, a: usize, b: usize) -> f64 {
        self.cor_chol[a].iter().zip(&self.cor_chol[b]).map(|(x, y)| x * y).sum()
    }

    /// The unconstrained hyperparameters.
    pub(super) fn hyper(&self) -> impl Iterator<Item = f64> {
        let raw_partials = below_diagonal(self.cor_chol.len()).map(|(i, j)| {
            let rest = &self.cor_chol[i][j..];
            (rest[0] / rest.iter().map(|x| x * x).sum::<f64>().sqrt()).atanh()
        });
        self.sd.iter().map(|sd| sd.ln()).chain(raw_partials)
    }
}

impl CovarianceFactor {
    /// Of the same shape, for derivatives to be added to.
    pub fn zeros_like(&self) -> Self {
        Self {
            diagonal: vec![0.0; self.diagonal.len()],
            below: vec![0.0; self.below.len()],
            log_prior: 0.0,
        }
    }

    pub fn left_of(&self, term: usize) -> &[f64] {
        self.below.get(row_start(term)..row_start(term + 1)).unwrap_or_default()
    }

    pub fn left_of_mut(&mut self, term: usize) -> &mut [f64] {
        self.below.get_mut(row_start(term)..row_start(term + 1)).unwrap_or_default()
    }

    /// The log density of one level's effects at 0.
    pub fn log_peak(&self) -> f64 {
        -self.diagonal.iter().map(|x| (x * TAU.sqrt()).ln()).sum::<f64>()
    }

    /// Turns effects, which are term by term, into Λ⁻¹ times each level's.
    pub fn standardise(&self, effects: &mut [f64]) {
        let levels = effects.len() / self.diagonal.len();
        for (term, sd) in self.diagonal.iter().enumerate() {
            let (earlier, own) = effects[..(term + 1) * levels].split_at_mut(term * levels);
            for (weight, z) in self.left_of(term).iter().zip(earlier.chunks(levels)) {
                own.iter_mut().zip(z).for_each(|(effect, z)| *effect -= weight * z);
            }
            own.iter_mut().for_each(|effect| *effect /= sd);
        }
    }

    /// An entry of the inverse of ΛΛ′. Unless a and b are equal, the terms must be correlated.
    pub fn precision(&self, a: usize, b: usize) -> f64 {
        if self.below.is_empty() {
            return self.diagonal[a].powi(-2);
        }
        // As two levels' effects, two unit vectors become those columns of Λ⁻¹.
        let mut columns = vec![[0.0; 2]; self.diagonal.len()];
        (columns[a][0], columns[b][1]) = (1.0, 1.0);
        self.standardise(columns.as_flattened_mut());
        columns.iter().map(|[x, y]| x * y).sum()
    }
}
