//! Where each parameter is in a point.

use std::ops::Range;

use super::{Model, Parameters};

/// A point holds the latent values and then the hyperparameters. The latent values are each
/// submodel's coefficients and auxiliary parameters, and then each block's effects, term by term.
#[derive(Clone, Debug)]
pub struct Layout {
    pub coefficients: Vec<Range<usize>>,
    pub effects: Vec<Range<usize>>,
    /// For each block, its stretch of the hyperparameters, counted from the first of them.
    pub hyper: Vec<Range<usize>>,
    pub latent_dim: usize,
    pub dim: usize,
}

fn stretches(next: &mut usize, sizes: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let stretch = |size: usize| {
        *next += size;
        *next - size..*next
    };
    sizes.map(stretch).collect()
}

impl Layout {
    pub fn of(model: &Model) -> Self {
        let (mut latent_dim, mut hyper_dim) = (0, 0);
        let coefficients =
            stretches(&mut latent_dim, model.submodels.iter().map(|one| one.priors().count()));
        let effects =
            stretches(&mut latent_dim, model.blocks.iter().map(|one| one.levels * one.terms));
        let hyper = stretches(&mut hyper_dim, model.blocks.iter().map(|one| one.hyper_dim()));
        Self { coefficients, effects, hyper, latent_dim, dim: latent_dim + hyper_dim }
    }

    /// Where in a point each entry of a submodel's θ is.
    pub(crate) fn theta_indices(&self, model: &Model, submodel: usize) -> Vec<usize> {
        let (own, predictor) = (&self.coefficients[submodel], &model.submodels[submodel].predictor);
        let effects = predictor.effect_runs().flat_map(|(block, term, levels)| {
            let first = self.effects[block].start + term * levels;
            first..first + levels
        });
        let first_auxiliary = own.start + predictor.columns.len();
        (own.start..first_auxiliary).chain(effects).chain(first_auxiliary..own.end).collect()
    }

    pub fn parameters(&self, model: &Model, point: &[f64]) -> Parameters {
        let mut parameters = Parameters::default();
        for (submodel, own) in model.submodels.iter().zip(&self.coefficients) {
            let (coefficients, auxiliary) =
                point[own.clone()].split_at(submodel.predictor.columns.len());
            parameters.coefficients.push(coefficients.to_vec());
            parameters.auxiliary.push(auxiliary.to_vec());
        }
        for (index, block) in model.blocks.iter().enumerate() {
            let hyper = &point[self.latent_dim..][self.hyper[index].clone()];
            parameters.blocks.push(block.constrain(&point[self.effects[index].clone()], hyper));
        }
        parameters
    }
}
