//! The model's predictors and densities at given parameters, row by row.

use anyhow::{Context, Result};
use statrs::function::beta::ln_beta;

use super::{Design, Effects, Family, Frozen, Normal, Parameters, Pooling, Response, Situation};
use crate::lanes::{exp_of_negatives, subtract_largest};

/// A module's covariates and unit in a situation that need not be among its rows.
#[derive(Clone, Debug)]
pub struct Row {
    module: usize,
    values: Vec<f64>,
    /// The effect's place in a unit's vector, and the unit.
    effect: Option<(usize, usize)>,
}

impl Row {
    /// The indices of the terms that are not 0 in it.
    pub fn terms(&self) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(|&term| self.values[term] != 0.0)
    }

    pub fn predictor(&self, parameters: &Parameters) -> f64 {
        let terms = self.values.iter().zip(&parameters.coefficients[self.module]);
        let effect = self.effect.map_or(0.0, |(effect, unit)| parameters.effects[effect][unit]);
        terms.map(|(x, b)| x * b).sum::<f64>() + effect
    }
}

impl Design {
    /// The linear predictor of each row of the module at this index.
    pub fn predictors(&self, module: usize, parameters: &Parameters) -> Vec<f64> {
        let design = &self.modules[module];
        let mut predictors = match design.unit.as_ref().zip(self.effect_index(design.module)) {
            Some((unit, k)) => {
                unit.iter().map(|&unit| parameters.effects[k][unit as usize]).collect()
            }
            None => vec![0.0; design.response.rows()],
        };
        design.add_columns(&parameters.coefficients[module], &mut predictors);
        predictors
    }

    /// The log-likelihood of each observation of the module at this index.
    pub fn log_likelihoods(&self, module: usize, parameters: &Parameters) -> Vec<f64> {
        let (design, mut predictors) = (&self.modules[module], self.predictors(module, parameters));
        match &design.response {
            Response::Duration { seconds, ended } => {
                let (is_weibull, shape) =
                    (design.family == Family::Weibull, parameters.log_shape.exp());
                let of = |((log_rate, time), &ended): ((f64, &f64), &bool)| {
                    if !is_weibull {
                        return f64::from(ended) * log_rate - time * log_rate.exp();
                    }
                    let log_hazard_so_far = shape * (log_rate + time.ln());
                    f64::from(ended) * (parameters.log_shape + log_hazard_so_far - time.ln())
                        - log_hazard_so_far.exp()
                };
                predictors.into_iter().zip(seconds).zip(ended).map(of).collect()
            }
            Response::Binary { completed } => {
                let mut lesser_odds: Vec<f64> =
                    predictors.iter().map(|log_odds| -log_odds.abs()).collect();
                exp_of_negatives(&mut lesser_odds);
                let of = |((log_odds, odds), &completed): ((f64, f64), &bool)| {
                    (if completed { log_odds } else { -log_odds }).min(0.0) - (1.0 + odds).ln()
                };
                predictors.into_iter().zip(lesser_odds).zip(completed).map(of).collect()
            }
            Response::Choice { first, chosen } => {
                let sets = || first.windows(2).map(|set| set[0]..set[1]);
                sets().for_each(|set| _ = subtract_largest(&mut predictors[set]));
                let of_chosen: Vec<f64> = chosen.iter().map(|&row| predictors[row]).collect();
                exp_of_negatives(&mut predictors);
                sets()
                    .zip(of_chosen)
                    .map(|(set, utility)| utility - predictors[set].iter().sum::<f64>().ln())
                    .collect()
            }
        }
    }

    /// The priors of a module's coefficients, and then of its log shape if it has one.
    pub fn coefficient_priors(&self, module: usize) -> Vec<Normal> {
        let (design, default) =
            (&self.modules[module], Normal { mean: 0.0, sd: self.priors.coefficient_sd });
        let of_columns = design.columns.iter().map(|column| column.prior.unwrap_or(default));
        of_columns.chain((design.family == Family::Weibull).then_some(Normal::STANDARD)).collect()
    }

    /// The top-level priors: of the coefficients, the shape, the effects' SDs and their correlation matrix.
    pub fn log_prior(&self, parameters: &Parameters) -> f64 {
        let mut total = 0.0;
        for (module, coefficients) in parameters.coefficients.iter().enumerate() {
            let values = coefficients.iter().chain([&parameters.log_shape]);
            for (prior, &value) in self.coefficient_priors(module).into_iter().zip(values) {
                total += prior.log_peak() + prior.log_kernel(value);
            }
        }
        let (rate, lkj) = (self.priors.effect_sd_rate.get(), self.priors.lkj.get());
        total += parameters.effect_sd.iter().map(|sd| rate.ln() - rate * sd).sum::<f64>();
        // The LKJ density is the determinant to the power η − 1, over a product of beta functions.
        let size = parameters.effect_sd.len();
        for (i, row) in parameters.effect_cor_chol.iter().enumerate() {
            let normaliser: f64 =
                (0..i).map(|j| ln_beta(0.5, lkj + (size - 2 - j) as f64 / 2.0)).sum();
            total += 2.0 * (lkj - 1.0) * row[i].ln() - normaliser;
        }
        total
    }

    /// The row that the module at this index would have in `situation`, with some values replaced.
    pub fn row(&self, module: usize, situation: &Situation, frozen: &Frozen) -> Result<Row> {
        let design = &self.modules[module];
        let columns = design.formula.columns(std::slice::from_ref(situation), frozen)?;
        let effect = self.effect_index(design.module).map(|effect| {
            let own = match self.effects {
                Effects::Player => situation.player(situation.slot),
                _ => situation.position(situation.slot),
            };
            let team = &situation.rows.team;
            let name = if self.pooling == Pooling::League {
                format!("{team}:{own}")
            } else {
                own.to_owned()
            };
            let unit = self.units.iter().position(|unit| unit.name == name);
            unit.map(|unit| (effect, unit))
                .with_context(|| format!("the fit has no effect for {team}'s {own}"))
        });
        Ok(Row {
            module,
            values: columns.iter().map(|column| column[0]).collect(),
            effect: effect.transpose()?,
        })
    }

    /// The linear predictor that the module at this index would have in `situation`.
    pub fn situation_predictor(
        &self,
        module: usize,
        situation: &Situation,
        parameters: &Parameters,
    ) -> Result<f64> {
        Ok(self.row(module, situation, &Frozen::new())?.predictor(parameters))
    }
}
