//! The joint density of the data and the parameters, on the latent values' own scale.

use crate::kernel::{Evaluated, Kernel};
use crate::model::{CovarianceFactor, Layout, Model, Prior};

pub struct Joint {
    pub model: Model,
    pub layout: Layout,
    /// Of the coefficients and auxiliary parameters, which come first in a point.
    pub priors: Vec<Prior>,
    /// For each submodel, where its θ is in a point.
    pub theta_indices: Vec<Vec<usize>>,
    kernels: Vec<Kernel>,
    hyper_log_normaliser: f64,
    /// The coefficients' log prior at its mean.
    log_peak: f64,
}

impl Joint {
    pub fn new(model: Model) -> Self {
        use rayon::prelude::*;
        let layout = Layout::of(&model);
        let priors: Vec<Prior> = model.submodels.iter().flat_map(|one| one.priors()).collect();
        Self {
            theta_indices: (0..model.submodels.len())
                .map(|i| layout.theta_indices(&model, i))
                .collect(),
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

    pub fn theta(&self, submodel: usize, latent: &[f64]) -> Vec<f64> {
        self.theta_indices[submodel].iter().map(|&i| latent[i]).collect()
    }

    /// At each of some latent values. The gradient is by those.
    pub fn log_likelihoods<const GRADIENT: bool>(
        &self,
        latents: &[impl AsRef<[f64]>],
    ) -> Vec<Evaluated> {
        let len = if GRADIENT { self.layout.latent_dim } else { 0 };
        let mut totals = vec![(0.0, vec![0.0; len]); latents.len()];
        for (index, (kernel, submodel)) in
            self.kernels.iter().zip(&self.model.submodels).enumerate()
        {
            let thetas: Vec<Vec<f64>> =
                latents.iter().map(|one| self.theta(index, one.as_ref())).collect();
            for (total, (value, gradient)) in
                totals.iter_mut().zip(kernel.evaluate::<GRADIENT>(submodel, &thetas))
            {
                total.0 += value;
                let slopes = self.theta_indices[index].iter().zip(gradient).filter(|_| GRADIENT);
                slopes.for_each(|(&i, slope)| total.1[i] += slope);
            }
        }
        totals
    }

    pub fn factors(&self, hyper: &[f64]) -> Vec<CovarianceFactor> {
        let blocks = self.model.blocks.iter().zip(&self.layout.hyper);
        blocks.map(|(block, own)| block.factor(&hyper[own.clone()])).collect()
    }

    /// The hyperparameters' log prior, with the Jacobian of their transforms.
    pub fn hyper_log_prior(&self, factors: &[CovarianceFactor]) -> f64 {
        self.hyper_log_normaliser + factors.iter().map(|factor| factor.log_prior).sum::<f64>()
    }

    /// That, and the log density of all effects being 0.
    pub fn log_prior_at_zero(&self, factors: &[CovarianceFactor]) -> f64 {
        let peaks = self
            .model
            .blocks
            .iter()
            .zip(factors)
            .map(|(block, own)| block.levels as f64 * own.log_peak());
        self.hyper_log_prior(factors) + peaks.sum::<f64>()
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

    /// Adds every prior to a log-likelihood and to any gradient.
    pub fn add_priors(
        &self,
        (value, gradient): &mut Evaluated,
        latent: &[f64],
        factors: &[CovarianceFactor],
    ) {
        *value += self.coefficient_log_prior(latent, gradient) + self.log_prior_at_zero(factors);
        for (own, factor) in self.layout.effects.iter().zip(factors) {
            let mut z = latent[own.clone()].to_vec();
            factor.standardise(&mut z);
            *value -= z.iter().map(|z| z * z).sum::<f64>() / 2.0;
            if let Some(slopes) = gradient.get_mut(own.clone()) {
                factor.standardise_transposed(&mut z);
                slopes.iter_mut().zip(z).for_each(|(slope, pull)| *slope -= pull);
            }
        }
    }
}
