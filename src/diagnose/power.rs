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
    let (native, draws) = (&model.native, &fit.sampled.draws);
    let parameters_of = native.model.reader(draws)?;
    // The log-likelihood comes from `lp__`, so the data is not read again.
    let logs = |row: &[f64]| {
        let parameters = parameters_of(row)?;
        Ok((native.model.log_prior(&parameters), row[0] - native.log_prior(&parameters)))
    };
    let (log_priors, log_likelihoods): (Vec<f64>, Vec<f64>) =
        draws.spread(usize::MAX).into_par_iter().map(logs).collect::<Result<_>>()?;
    let factors = [log_priors, log_likelihoods].map(|logs| PowerWeights::new(&logs));

    let quantities = fit.summary.estimates.par_iter().map(|estimate| &estimate.quantity);
    let scale = |quantity: &Quantity| {
        let [prior, likelihood] =
            power_sensitivities(&draws.column(&quantity.column)?.concat(), &factors);
        Ok(PowerScaling { quantity: quantity.clone(), prior, likelihood })
    };
    quantities.filter(|quantity| quantity.informed && !quantity.is_effect()).map(scale).collect()
}
