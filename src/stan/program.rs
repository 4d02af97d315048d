//! The Stan program. Outside its comments, it depends only on which modules and effects there are.

use anyhow::Result;
use serde::Serialize;
use tera::{Context, Tera};

use crate::design::{Design, Module, ModuleDesign, Response};

const TEMPLATE: &str = include_str!("../../templates/stan/process.stan.tera");
const PATTERN_FUNCTIONS: &str = include_str!("../../stan/functions/patterns.stan");
const CHOICE_FUNCTIONS: &str = include_str!("../../stan/functions/choice.stan");
const EFFECT_FUNCTIONS: &str = include_str!("../../stan/functions/effects.stan");
const TERMS_PER_LINE: usize = 6;

#[derive(Clone, Serialize)]
struct ModuleView {
    name: Module,
    meaning: &'static str,
    /// Its column of `effect`, counted from 1.
    effect: Option<usize>,
    term_lines: Vec<String>,
}

pub fn program(design: &Design) -> Result<String> {
    let view = |module: &ModuleDesign| {
        let terms: Vec<String> = module
            .columns
            .iter()
            .map(|column| column.term.replace(char::is_control, " "))
            .collect();
        ModuleView {
            name: module.module,
            meaning: module.module.meaning(),
            effect: design.effect_index(module.module).map(|index| index + 1),
            term_lines: terms.chunks(TERMS_PER_LINE).map(|line| line.join(", ")).collect(),
        }
    };
    let named = |name: Module| design.modules.iter().find(|module| module.module == name).map(view);
    let is_choice = |module: &&ModuleDesign| matches!(module.response, Response::Choice { .. });
    let choices: Vec<ModuleView> = design.modules.iter().filter(is_choice).map(view).collect();
    let effect_names: Vec<String> =
        design.effect_modules().map(|module| module.to_string()).collect();
    let functions = [
        (PATTERN_FUNCTIONS, named(Module::Holding).is_some() || !choices.is_empty()),
        (CHOICE_FUNCTIONS, !choices.is_empty()),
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
    context.insert("choices", &choices);
    context.insert("effects", &effect_names.len());
    context.insert("correlated", &(effect_names.len() > 1));
    context.insert("effect_names", &effect_names.join(", "));
    Ok(Tera::one_off(TEMPLATE, &context, false)?)
}
