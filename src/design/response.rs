//! A module's outcomes.

use anyhow::{Result, ensure};

use super::module::Outcome;
use super::{Family, ModelConfig, Module, Situation};
use crate::fault;
use crate::infer::model::{Hazard, Intervals, Response};

/// A provider's resolution in time is taken to lie in this range, in seconds.
const RESOLUTION_S: (f64, f64) = (0.1, 1.0);

/// `name` is the fit's, and `dropped` counts the observations that lacked a covariate.
pub(super) fn of(
    module: Module,
    observations: &[Situation],
    model: &ModelConfig,
    name: &str,
    dropped: usize,
) -> Result<Response> {
    let actions = observations.iter().map(|one| one.action);
    let mut is_empty = observations.is_empty();
    let response = match module.definition().outcome {
        Outcome::Time(time) => {
            let (mut seconds, ended): (Vec<f64>, Vec<bool>) = actions.filter_map(time).unzip();
            is_empty = seconds.iter().all(|&time| time == 0.0);
            let hazard = match model.family() {
                Family::Exponential => Hazard::Constant,
                Family::Piecewise => Hazard::Piecewise(match &model.hazard {
                    Some(given) => given.intervals()?,
                    None => Intervals::of_equal_ends(&seconds, &ended),
                }),
                Family::Weibull => {
                    resolve_short_times(&mut seconds);
                    Hazard::Weibull
                }
            };
            Response::Duration { seconds, ended, hazard }
        }
        Outcome::Success(success) => {
            Response::Binary { completed: actions.filter_map(success).collect() }
        }
        Outcome::Choice { chosen: taker, .. } => {
            let (mut first, mut chosen) = (vec![0], Vec::new());
            for observation in observations {
                let (start, rows) = (first[first.len() - 1], observation.rows_in(module));
                chosen.push(
                    start
                        + rows
                            .clone()
                            .take_while(|row| Some(row.slot) != taker(row.action))
                            .count(),
                );
                first.push(start + rows.count());
            }
            Response::Choice { first, chosen }
        }
    };
    let lack = if dropped > 0 {
        "observation with all its covariates"
    } else {
        module.definition().observation
    };
    ensure!(
        !is_empty,
        fault!(
            "{name} has no {lack}, so `{module}` cannot be fitted";
            "see what was dropped with `passflow inspect`, or leave `{module}` out of `model.modules`"
        )
    );
    Ok(response)
}

/// A Weibull density is 0 or infinite at 0, so times below the resolution count as half of it.
fn resolve_short_times(seconds: &mut [f64]) {
    let shortest = seconds.iter().copied().filter(|&time| time > 0.0).fold(f64::INFINITY, f64::min);
    let resolution = shortest.clamp(RESOLUTION_S.0, RESOLUTION_S.1);
    seconds.iter_mut().filter(|time| **time < resolution).for_each(|time| *time = resolution / 2.0);
}
