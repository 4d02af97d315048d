//! One of a model's independent parts, on the raw parameters.

use super::centring::Centring;
use crate::Result;
use crate::laplace::{Conditional, Expansion, Joint, Marginal, approximate};
use crate::model::{CovarianceFactor, Model};
use crate::monitor::Monitor;

pub struct Part {
    pub joint: Joint,
    /// The index in the whole model's point of each entry of its own.
    pub indices: Vec<usize>,
    /// Its information is also the w of [`Centring`].
    pub expansion: Expansion,
    pub marginal: Marginal,
}

impl Part {
    pub(super) fn new(model: Model, indices: Vec<usize>, monitor: &dyn Monitor) -> Result<Self> {
        let joint = Joint::new(model);
        let (expansion, marginal) = approximate(&joint, monitor)?;
        Ok(Self { joint, indices, expansion, marginal })
    }

    pub fn latent_dim(&self) -> usize {
        self.joint.layout.latent_dim
    }

    pub fn conditional<const L: usize>(&self, hyper: [Vec<f64>; L]) -> Conditional<L> {
        self.expansion.conditional(&self.joint, hyper)
    }

    /// With the hyperparameters' mode in every lane.
    pub fn central<const L: usize>(&self) -> Conditional<L> {
        self.conditional(std::array::from_fn(|_| self.marginal.mode().to_vec()))
    }

    pub fn gather(&self, whole: &[f64]) -> Vec<f64> {
        self.indices.iter().map(|&i| whole[i]).collect()
    }

    pub fn scatter(&self, own: &[f64], whole: &mut [f64]) {
        self.indices.iter().zip(own).for_each(|(&i, &value)| whole[i] = value);
    }

    fn centrings<'a>(
        &'a self,
        factors: &'a [CovarianceFactor],
    ) -> impl Iterator<Item = (std::ops::Range<usize>, Centring<'a>)> {
        let blocks = self.joint.layout.effects.iter().zip(factors);
        blocks.map(|(own, factor)| {
            (
                own.clone(),
                Centring { factor, information: &self.expansion.information[own.clone()] },
            )
        })
    }

    pub fn factors_at(&self, point: &[f64]) -> Vec<CovarianceFactor> {
        self.joint.factors(&point[self.latent_dim()..])
    }

    pub fn to_raw(&self, point: &mut [f64], factors: &[CovarianceFactor]) {
        self.centrings(factors).for_each(|(own, centring)| centring.to_raw(&mut point[own]));
    }

    /// Turns a raw point into one of effects, and gives each block's standardised effects and the
    /// log prior of the raw effects and the hyperparameters.
    pub(super) fn to_effects(
        &self,
        point: &mut [f64],
        factors: &[CovarianceFactor],
    ) -> (Vec<Vec<f64>>, f64) {
        let blocks =
            self.centrings(factors).map(|(own, centring)| centring.to_effects(&mut point[own]));
        let (standardised, log_priors): (Vec<Vec<f64>>, Vec<f64>) = blocks.unzip();
        (standardised, log_priors.iter().sum::<f64>() + self.joint.hyper_log_prior(factors))
    }

    /// The log of |d effects / d raw|.
    pub fn log_jacobian(&self, factors: &[CovarianceFactor]) -> f64 {
        self.centrings(factors).map(|(_, centring)| centring.log_jacobian()).sum()
    }

    /// The entries of d raw / d latent: the raw index, the latent index and the value.
    pub fn raw_by_latent(&self, factors: &[CovarianceFactor]) -> Vec<(usize, usize, f64)> {
        let mut entries: Vec<_> = (0..self.joint.priors.len()).map(|i| (i, i, 1.0)).collect();
        for ((own, centring), block) in self.centrings(factors).zip(&self.joint.model.blocks) {
            // Levels do not mix, so one term of them all goes through at once.
            for term in 0..block.terms {
                let mut image: Vec<f64> =
                    (0..own.len()).map(|i| f64::from(i / block.levels == term)).collect();
                centring.to_raw(&mut image);
                let source = |i: usize| own.start + term * block.levels + i % block.levels;
                let found = image.into_iter().enumerate().filter(|one| one.1 != 0.0);
                entries.extend(found.map(|(i, value)| (own.start + i, source(i), value)));
            }
        }
        entries
    }

    /// The log density at a raw point, and its gradient.
    pub(super) fn gradient(&self, raw: &[f64]) -> (f64, Vec<f64>) {
        let (factors, mut point) = (self.factors_at(raw), raw.to_vec());
        let (standardised, log_prior) = self.to_effects(&mut point, &factors);
        let ([log_likelihood], gradient) =
            self.joint.log_likelihood::<1, true>(point.as_chunks().0);
        let mut gradient = gradient.into_flattened();
        let density =
            log_likelihood + log_prior + self.joint.coefficient_log_prior(&point, &mut gradient);
        for (index, (own, centring)) in self.centrings(&factors).enumerate() {
            let adjoint =
                centring.backpropagate(&raw[own.clone()], &standardised[index], &mut gradient[own]);
            let hyper = &raw[self.latent_dim()..][self.joint.layout.hyper[index].clone()];
            gradient.extend(self.joint.model.blocks[index].hyper_gradient(
                hyper,
                &factors[index],
                &adjoint,
            ));
        }
        (density, gradient)
    }
}
