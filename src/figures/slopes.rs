//! The coefficients that compare one situation with another.

use statrs::statistics::Statistics;

use super::{Assessed, UsualSpell};
use crate::config::{ModelConfig, Pooling};
use crate::design::{Design, Module, ModuleDesign, Product, Role, SCORE_UNKNOWN, Term, Values};
use crate::diagnose::Diagnosis;
use crate::infer::model::Place;
use crate::model::{Estimate, Fit};

/// Enough rows to choose a round step from.
const SAMPLED_ROWS: usize = 20_000;

#[derive(Clone, Debug)]
pub struct Slope {
    pub module: Module,
    pub term: String,
    /// The power of ten nearest to the covariate's SD. `None` if it is 0 or 1.
    pub step: Option<f64>,
    /// For one step, the change in the log-odds, or the fall in the log of the mean time.
    pub change: Assessed,
    /// It is its covariate's only column, so it can be read without the others.
    pub stands_alone: bool,
    /// The position, if it is the indicator of one.
    pub position: Option<String>,
}

/// Leaves out what the data cannot inform, and the terms that set a module's level.
pub(super) fn all(
    design: &Design,
    fit: &Fit,
    model: &ModelConfig,
    diagnosis: &Diagnosis,
    spell: &UsualSpell,
) -> Vec<Slope> {
    let slope = |Estimate { quantity, interval, .. }: &Estimate| {
        let Place::Coefficient { submodel, column } = quantity.place? else { return None };
        let module = &design.modules[submodel];
        let (term, values) = (module.term_of(column)?, &module.columns()[column].values);
        if !quantity.informed
            || quantity.role != Role::Coefficient
            || sets_level(design, module, term)
        {
            return None;
        }
        let (step, wider) = (step(values), diagnosis.wider(quantity, *interval));
        let position = match values {
            Values::Indicator { level, .. } if *term == Product::plain("position") => {
                design.positions.get(*level as usize).cloned()
            }
            _ => None,
        };
        let is_time = module.response().hazard().is_some();
        Some(Slope {
            module: module.module,
            term: quantity.term.clone(),
            step,
            change: Assessed { posterior: *interval, wider }
                .map(|change| change * step.unwrap_or(1.0))
                .map(|change| if is_time { -spell.log_time_ratio(change) } else { change }),
            stands_alone: matches!(values, Values::Numbers(_))
                && stands_alone(term, &model.covariates(module.module)),
            position,
        })
    };
    fit.summary.estimates.iter().filter_map(slope).collect()
}

fn sets_level(design: &Design, module: &ModuleDesign, term: &Product) -> bool {
    term.names().any(|name| name == SCORE_UNKNOWN)
        || module.module.definition().level_factor.is_some_and(|name| *term == Product::plain(name))
        || (design.pooling == Pooling::League && *term == Product::plain("team"))
}

/// A slope that varies by a group still has one mean.
fn stands_alone(product: &Product, terms: &[Term]) -> bool {
    let shaping =
        || terms.iter().filter(|term| !matches!(term, Term::Varying(_))).flat_map(Term::names);
    product.names().map(|name| shaping().filter(|&other| other == name).count()).eq([1])
}

pub(super) fn step(values: &Values) -> Option<f64> {
    if values.is_flag() {
        return None;
    }
    let values = values.iter();
    let stride = values.len().div_ceil(SAMPLED_ROWS);
    let step = 10_f64.powf(values.step_by(stride).std_dev().log10().round());
    Some(if step.is_normal() { step } else { 1.0 })
}
