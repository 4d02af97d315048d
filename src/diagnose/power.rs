//! How much each estimate leans on the priors and on the data, from the fit's own draws.

use anyhow::Result;
use rayon::prelude::*;

use crate::design::Quantity;
use crate::model::{Fit, Model};
use crate::posterior::{PowerWeights, power_sensitivities};

/// The threshold that the method's authors advise.
pub const SENSITIVE: f64 = 0.05;

#[derive(Clone, Debug)]
pub struct PowerScaling {
    pub quantity: Quantity,
    /// To the top-level priors. The effects' normal law is part of the model, and is not scaled.
    pub prior: f64,
    pub likelihood: f64,
}

pub fn power_scaling(model: &Model, fit: &Fit) -> Result<Vec<PowerScaling>> {
    let (design, draws) = (&model.design, &fit.sampled.draws);
    let all = design.parameters(draws, usize::MAX)?;
    let log_priors: Vec<f64> = all.par_iter().map(|draw| design.log_prior(draw)).collect();
    let log_likelihoods = model.native.log_likelihood_of_draws(draws);
    let factors = [log_priors, log_likelihoods].map(|logs| PowerWeights::new(&logs));

    let quantities = fit.summary.estimates.par_iter().map(|estimate| &estimate.quantity);
    let scale = |quantity: &Quantity| {
        let values: Vec<f64> = all.iter().map(|draw| quantity.value_in(draw)).collect();
        let [prior, likelihood] = power_sensitivities(&values, &factors);
        PowerScaling { quantity: quantity.clone(), prior, likelihood }
    };
    Ok(quantities
        .filter(|quantity| quantity.informed && !quantity.is_effect())
        .map(scale)
        .collect())
}
