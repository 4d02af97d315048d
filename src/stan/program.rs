//! The Stan program. Outside its comments, it depends only on the model's structure: its modules,
//! whether they have effects, the pooling and the family.

use anyhow::Result;
use serde::Serialize;
use tera::{Context, Tera};

use crate::design::{Design, Family, Module, ModuleDesign, Pooling, Response};

const TEMPLATE: &str = include_str!("../../templates/stan/process.stan.tera");
const PATTERN_FUNCTIONS: &str = include_str!("../../stan/functions/patterns.stan");
const CHOICE_FUNCTIONS: &str = include_str!("../../stan/functions/choice.stan");
const CHOICE_PATTERN_FUNCTIONS: &str = include_str!("../../stan/functions/choice-patterns.stan");
const EFFECT_FUNCTIONS: &str = include_str!("../../stan/functions/effects.stan");
const SPARSE_FUNCTIONS: &str = include_str!("../../stan/functions/sparse.stan");
const TERMS_PER_LINE: usize = 6;

#[derive(Clone, Serialize)]
struct ModuleView {
    name: Module,
    meaning: &'static str,
    /// Its column of `effect`, counted from 1.
    effect: Option<usize>,
    /// The variable that counts its rows.
    rows: String,
    /// The design matrix times the coefficients.
    product: String,
    has_shape: bool,
    term_lines: Vec<String>,
}

pub fn program(design: &Design) -> Result<String> {
    program_from(TEMPLATE, design)
}

pub fn program_from(template: &str, design: &Design) -> Result<String> {
    let league = design.pooling == Pooling::League;
    let view = |module: &ModuleDesign| {
        let terms: Vec<String> = module
            .columns
            .iter()
            .map(|column| column.term.replace(char::is_control, " "))
            .collect();
        let name = module.module;
        ModuleView {
            name,
            rows: match module.response {
                Response::Duration { .. } => "n_spells".to_owned(),
                Response::Binary { .. } => "n_passes".to_owned(),
                Response::Choice { .. } => format!("n_{name}_options"),
            },
            product: match league {
                true => format!(
                    "sparse_times({name}_x_value, {name}_x_column, {name}_x_start, {name}_coef)"
                ),
                false => format!("{name}_x * {name}_coef"),
            },
            has_shape: module.family == Family::Weibull,
            meaning: module.module.meaning(),
            effect: design.effect_index(module.module).map(|index| index + 1),
            term_lines: terms.chunks(TERMS_PER_LINE).map(|line| line.join(", ")).collect(),
        }
    };
    let named = |name: Module| design.modules.iter().find(|module| module.module == name).map(view);
    let is_choice = |module: &&ModuleDesign| module.module.is_choice();
    let choices: Vec<ModuleView> = design.modules.iter().filter(is_choice).map(view).collect();
    let effect_names: Vec<String> =
        design.effect_modules().map(|module| module.to_string()).collect();
    let pools_spells = !league && named(Module::Holding).is_some_and(|holding| !holding.has_shape);
    let functions = [
        (SPARSE_FUNCTIONS, league),
        (PATTERN_FUNCTIONS, pools_spells || (!league && !choices.is_empty())),
        (CHOICE_FUNCTIONS, !choices.is_empty()),
        (CHOICE_PATTERN_FUNCTIONS, !league && !choices.is_empty()),
        (EFFECT_FUNCTIONS, !effect_names.is_empty()),
    ];
    let functions: Vec<&str> =
        functions.iter().filter(|(_, is_used)| *is_used).map(|(text, _)| text.trim_end()).collect();

    let mut context = Context::new();
    context.insert("version", env!("CARGO_PKG_VERSION"));
    context.insert("functions", &functions);
    context.insert("modules", &design.modules.iter().map(view).collect::<Vec<_>>());
    context.insert("holding", &named(Module::Holding));
    context.insert("success", &named(Module::Success));
    context.insert("league", &league);
    context.insert("pools_spells", &pools_spells);
    context.insert("choices", &choices);
    context.insert("effects", &effect_names.len());
    context.insert("correlated", &(effect_names.len() > 1));
    context.insert("effect_names", &effect_names.join(", "));
    Ok(Tera::one_off(template, &context, false)?)
}
