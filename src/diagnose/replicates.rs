//! New outcomes for a module's observations, laid out as Stan's generated quantities are: a time
//! that is never censored, 1 for a completed pass, or the chosen row counted from 1.

use rand::{Rng, RngExt};
use rand_distr::Exp1;

use super::patterns::{Patterns, attraction, logistic};
use crate::design::{Design, Parameters, Response};

pub fn outcomes(
    design: &Design,
    patterns: &Patterns,
    parameters: &Parameters,
    rng: &mut impl Rng,
) -> Vec<f64> {
    let rows = patterns.of_row.iter().map(|&pattern| pattern as usize);
    match &design.modules[patterns.module].response {
        Response::Duration { .. } => {
            let scales = patterns.evaluate(parameters, |log_rate| (-log_rate).exp());
            let power = (-parameters.log_shape).exp();
            let time = |pattern: usize| {
                let exponential: f64 = rng.sample(Exp1);
                scales[pattern] * if power == 1.0 { exponential } else { exponential.powf(power) }
            };
            rows.map(time).collect()
        }
        Response::Binary { .. } => {
            let chances = patterns.evaluate(parameters, logistic);
            rows.map(|pattern| f64::from(rng.random::<f64>() < chances[pattern])).collect()
        }
        Response::Choice { first, .. } => {
            let weights = patterns.evaluate(parameters, attraction);
            let choose = |set: &[usize]| {
                let candidates = &patterns.of_row[set[0]..set[1]];
                let weights = || candidates.iter().map(|&pattern| weights[pattern as usize]);
                let mut left = rng.random::<f64>() * weights().sum::<f64>();
                let passed_over = weights().filter(|weight| {
                    left -= weight;
                    left > 0.0
                });
                (set[0] + 1 + passed_over.count()).min(set[1]) as f64
            };
            first.windows(2).map(choose).collect()
        }
    }
}
