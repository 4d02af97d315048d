//! The joint density of the data and the parameters, on the latent values' own scale.

use rayon::prelude::*;

use super::prior::Tie;
use crate::kernel::{Evaluated, Kernel};
use crate::lanes::{Lanes, add};
use crate::model::{CovarianceFactor, Layout, Model, Prior};

pub struct Joint {
    pub model: Model,
    pub layout: Layout,
    /// Of the coefficients and auxiliary parameters, which come first in a point.
    pub priors: Vec<Prior>,
    /// For each submodel, where its θ is in a point.
    pub theta_indices: Vec<Vec<usize>>,
    pub(super) ties: Vec<Tie>,
    kernels: Vec<Kernel>,
    hyper_log_normaliser: f64,
    /// The coefficients' log prior at its mean.
    log_peak: f64,
}

impl Joint {
    pub fn new(model: Model) -> Self {
        let layout = Layout::of(&model);
        let priors: Vec<Prior> = model.submodels.iter().flat_map(|one| one.priors()).collect();
        Self {
            theta_indices: (0..model.submodels.len())
                .map(|i| layout.theta_indices(&model, i))
                .collect(),
            ties: Tie::all(&model, &layout, priors.len()),
            kernels: model.submodels.par_iter().map(Kernel::new).collect(),
            hyper_log_normaliser: model.blocks.iter().map(|block| block.log_normaliser()).sum(),
            log_peak: priors.iter().map(|prior| prior.log_density(prior.mean)).sum(),
            priors,
            layout,
            model,
        }
    }

    pub fn name(&self) -> String {
        let names: Vec<&str> = self.model.submodels.iter().map(|one| &*one.name).collect();
        names.join("`, `")
    }

    /// The gradient is by the latent values.
    pub fn log_likelihood<const L: usize, const GRADIENT: bool>(
        &self,
        latent: &[Lanes<L>],
    ) -> Evaluated<L> {
        let len = if GRADIENT { self.layout.latent_dim } else { 0 };
        let mut total = ([0.0; L], vec![[0.0; L]; len]);
        for (index, indices) in self.theta_indices.iter().enumerate() {
            let theta: Vec<Lanes<L>> = indices.iter().map(|&i| latent[i]).collect();
            let (value, gradient) =
                self.kernels[index].evaluate::<L, GRADIENT>(&self.model.submodels[index], &theta);
            total.0 = add(total.0, value);
            let slopes = indices.iter().zip(gradient).filter(|_| GRADIENT);
            slopes.for_each(|(&i, slope)| total.1[i] = add(total.1[i], slope));
        }
        total
    }

    pub fn factors(&self, hyper: &[f64]) -> Vec<CovarianceFactor> {
        let blocks = self.model.blocks.iter().zip(&self.layout.hyper);
        blocks.map(|(block, own)| block.factor(&hyper[own.clone()])).collect()
    }

    /// The hyperparameters' log prior, with the Jacobian of their transforms.
    pub fn hyper_log_prior(&self, factors: &[CovarianceFactor]) -> f64 {
        self.hyper_log_normaliser + factors.iter().map(|factor| factor.log_prior).sum::<f64>()
    }

    /// That, and the log density of all latent values being at their prior means.
    pub(super) fn log_prior_at_means(&self, factors: &[CovarianceFactor]) -> f64 {
        let blocks = self.model.blocks.iter().zip(factors);
        let peaks = blocks.map(|(block, own)| block.levels as f64 * own.log_peak());
        self.log_peak + self.hyper_log_prior(factors) + peaks.sum::<f64>()
    }

    /// The coefficients' log prior. Its gradient is added to `gradient`, unless that is empty.
    pub fn coefficient_log_prior(&self, latent: &[f64], gradient: &mut [f64]) -> f64 {
        let standard = self
            .priors
            .iter()
            .zip(latent)
            .map(|(prior, x)| ((x - prior.mean) / prior.sd, prior.sd));
        gradient.iter_mut().zip(standard.clone()).for_each(|(slope, (z, sd))| *slope -= z / sd);
        self.log_peak - standard.map(|(z, _)| z * z).sum::<f64>() / 2.0
    }
}
