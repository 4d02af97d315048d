//! The coefficients that compare one situation with another.

use statrs::statistics::Statistics;

use super::Judged;
use crate::config::{ModelConfig, Pooling};
use crate::design::{Column, Design, Module, SCORE_UNKNOWN, Term};
use crate::diagnose::Diagnosis;
use crate::model::Fit;

/// Enough rows to choose a round step from.
const SAMPLED_ROWS: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Slope {
    pub module: Module,
    pub term: String,
    /// The power of ten nearest to the covariate's SD. `None` if it is 0 or 1.
    pub step: Option<f64>,
    /// The change in the log rate or log-odds for one step.
    pub change: Judged,
    /// It is its covariate's only column, so it can be read without the others.
    pub stands_alone: bool,
}

/// Leaves out what the data cannot inform, and the terms that set a module's level.
pub(super) fn all(
    design: &Design,
    fit: &Fit,
    model: &ModelConfig,
    diagnosis: &Diagnosis,
) -> Vec<Slope> {
    let mut slopes = Vec::new();
    for module in &design.modules {
        let (name, terms) = (module.module.to_string(), model.covariates(module.module));
        for column in
            module.columns.iter().filter(|column| !sets_level(design, module.module, column))
        {
            let estimate = fit.summary.get(&name, &column.term).filter(|one| one.quantity.informed);
            let Some(estimate) = estimate else { continue };
            let (step, posterior) = (step(column), estimate.interval);
            let judged =
                Judged { posterior, wider: diagnosis.wider(&estimate.quantity, posterior) };
            slopes.push(Slope {
                module: module.module,
                term: column.term.clone(),
                step,
                change: judged.map(|change| change * step.unwrap_or(1.0)),
                stands_alone: stands_alone(column, &terms),
            });
        }
    }
    slopes
}

fn sets_level(design: &Design, module: Module, column: &Column) -> bool {
    let is_level_of = |factor: &str| {
        column
            .term
            .strip_prefix(factor)
            .is_some_and(|rest| rest.starts_with('[') && !rest.contains("]:"))
    };
    column.term == "intercept"
        || column.term.starts_with(SCORE_UNKNOWN)
        || (module == Module::Holding && is_level_of("position"))
        || (design.pooling == Pooling::League && is_level_of("team"))
}

fn stands_alone(column: &Column, terms: &[Term]) -> bool {
    let Some(term) = terms.iter().find(|term| term.to_string() == column.term) else {
        return false;
    };
    let uses = |name| terms.iter().flat_map(Term::names).filter(|&other| other == name).count();
    term.names().map(uses).eq([1])
}

fn step(column: &Column) -> Option<f64> {
    let values = column.values.iter();
    if values.clone().all(|&value| value == 0.0 || value == 1.0) {
        return None;
    }
    let stride = values.len().div_ceil(SAMPLED_ROWS);
    let step = 10_f64.powf(values.step_by(stride).std_dev().log10().round());
    Some(if step.is_normal() { step } else { 1.0 })
}
