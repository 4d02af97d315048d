//! The Stan program. Outside its comments, it depends only on the model's structure: its modules
//! and their families, its groups and smooths, and the pooling.

use anyhow::Result;
use serde::Serialize;
use tera::{Context, Tera};

use super::parts::{Part, auxiliary, counts, keys, parts};
use crate::design::{BlockDesign, BlockKind, Design, ModuleDesign, Pooling, Response};
use crate::infer::model::{Covariance, Hazard};

const TEMPLATE: &str = include_str!("../../templates/stan/process.stan.tera");
const SPARSE_FUNCTIONS: &str = include_str!("../../stan/functions/sparse.stan");
const PIECEWISE_FUNCTIONS: &str = include_str!("../../stan/functions/piecewise.stan");
const CHOICE_FUNCTIONS: &str = include_str!("../../stan/functions/choice.stan");
const EFFECT_FUNCTIONS: &str = include_str!("../../stan/functions/effects.stan");
const CORRELATED_FUNCTIONS: &str = include_str!("../../stan/functions/correlated-effects.stan");
const TERMS_PER_LINE: usize = 6;

#[derive(Serialize)]
struct ModuleView<'a> {
    name: &'a str,
    meaning: &'static str,
    row: &'static str,
    family: &'static str,
    outcome: &'static str,
    /// The variables that count its observations and its rows.
    count: String,
    rows: String,
    auxiliary: Option<String>,
    positive: Option<&'static str>,
    /// The name of the linear predictor, and what it is the sum of.
    predictor: String,
    summands: Vec<String>,
    parts: Vec<Part<'a>>,
    term_lines: Vec<String>,
}

#[derive(Serialize)]
struct BlockView<'a> {
    name: &'a str,
    title: String,
    source: String,
    /// What the names of its Stan functions start with, and the SDs or Cholesky factor that they take.
    covariance: &'static str,
    scale: String,
    /// The number of its SDs, and what they measure.
    sds: String,
    spread: &'static str,
    term_lines: Vec<String>,
}

/// A user's text, as it may stand in a comment.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn lines(names: impl Iterator<Item = String>) -> Vec<String> {
    names
        .collect::<Vec<_>>()
        .chunks(TERMS_PER_LINE)
        .map(|line| one_line(&line.join(", ")))
        .collect()
}

impl<'a> ModuleView<'a> {
    fn new(design: &'a Design, module: &'a ModuleDesign) -> Self {
        let (name, definition, [count, rows]) =
            (&*module.submodel.name, module.module.definition(), counts(module));
        let (family, scale) = match module.response() {
            Response::Duration { hazard: Hazard::Constant, .. } => ("exponential", "log_rate"),
            Response::Duration { hazard: Hazard::Weibull, .. } => ("weibull", "log_rate"),
            Response::Duration { hazard: Hazard::Piecewise(_), .. } => ("piecewise", "log_rate"),
            Response::Binary { .. } => ("bernoulli", "log_odds"),
            Response::Choice { .. } => ("choice", "utility"),
            Response::Normal { .. } => ("normal", "mean"),
        };
        let fixed = match design.pooling {
            Pooling::League => format!(
                "sparse_times({name}_x_value, {name}_x_column, {name}_x_start, {name}_coef)"
            ),
            Pooling::Team => format!("{name}_x * {name}_coef"),
        };
        let parts = parts(design, module);
        Self {
            name,
            meaning: definition.meaning,
            row: definition.row,
            family,
            outcome: definition.outcome_name,
            count,
            rows,
            auxiliary: auxiliary(module),
            positive: module.response().positive_auxiliary(),
            predictor: format!("{name}_{scale}"),
            summands: [fixed]
                .into_iter()
                .chain(parts.iter().map(|part| part.summand.clone()))
                .collect(),
            parts,
            term_lines: lines(module.columns().iter().map(|column| column.name.clone())),
        }
    }
}

impl<'a> BlockView<'a> {
    fn new(design: &'a BlockDesign) -> Self {
        let (name, group) = (
            &*design.block.name,
            design.group.as_ref().map(ToString::to_string).unwrap_or_default(),
        );
        let modules: Vec<String> = design.modules().iter().map(ToString::to_string).collect();
        let (modules, source) = (modules.join(", "), design.sources.join(" and "));
        let (title, terms): (String, Vec<String>) = match design.kind {
            BlockKind::Smooth(_) => (
                format!("The smooth {source} in {modules}: a column for each basis function."),
                vec![format!(
                    "the {} penalised functions of a thin plate spline",
                    design.block.terms
                )],
            ),
            _ => (
                format!("What varies by {group} in {modules}: a row for each level."),
                design.terms.iter().map(|(module, term)| format!("{module} {term}")).collect(),
            ),
        };
        let (sds, spread) = match design.block.covariance {
            Covariance::Shared => ("1".to_owned(), "how far it bends, on the predictor's scale"),
            _ => (format!("n_{name}_terms"), "spread between levels"),
        };
        let (covariance, scale) = match design.block.covariance {
            Covariance::Shared => {
                ("independent", format!("rep_vector({name}_sd[1], n_{name}_terms)"))
            }
            Covariance::Independent => ("independent", format!("{name}_sd")),
            Covariance::Correlated { .. } => {
                ("correlated", format!("diag_pre_multiply({name}_sd, {name}_cor_chol)"))
            }
        };
        Self {
            name,
            scale,
            title: one_line(&title),
            source: one_line(&source),
            covariance,
            sds,
            spread,
            term_lines: lines(terms.into_iter()),
        }
    }
}

/// The top-level priors' log densities.
fn priors(design: &Design) -> Vec<String> {
    let mut priors = Vec::new();
    for module in &design.modules {
        let (m, prior) = (module.module, module.response().auxiliary_prior());
        priors.push(format!("normal_lpdf({m}_coef | {m}_prior_mean, {m}_prior_sd)"));
        priors.extend(
            auxiliary(module)
                .map(|name| format!("normal_lpdf({name} | {}, {})", prior.mean, prior.sd)),
        );
    }
    for BlockDesign { block, .. } in &design.blocks {
        let b = &block.name;
        priors.push(format!("exponential_lpdf({b}_sd | {b}_sd_rate)"));
        priors.extend(
            (block.correlated_terms() > 0)
                .then(|| format!("lkj_corr_cholesky_lpdf({b}_cor_chol | lkj)")),
        );
    }
    priors
}

pub fn program(design: &Design) -> Result<String> {
    program_from(TEMPLATE, design)
}

pub fn program_from(template: &str, design: &Design) -> Result<String> {
    let league = design.pooling == Pooling::League;
    let modules: Vec<ModuleView> =
        design.modules.iter().map(|module| ModuleView::new(design, module)).collect();
    let blocks: Vec<BlockView> = design.blocks.iter().map(BlockView::new).collect();
    let has = |families: &[&str]| modules.iter().any(|module| families.contains(&module.family));
    let correlated = blocks.iter().filter(|block| block.covariance == "correlated").count();
    let functions = [
        (SPARSE_FUNCTIONS, league),
        (PIECEWISE_FUNCTIONS, has(&["piecewise"])),
        (CHOICE_FUNCTIONS, has(&["choice"])),
        (EFFECT_FUNCTIONS, blocks.len() > correlated),
        (CORRELATED_FUNCTIONS, correlated > 0),
    ];
    let functions: Vec<&str> =
        functions.iter().filter(|(_, is_used)| *is_used).map(|(text, _)| text.trim_end()).collect();
    let keys =
        keys(design).map(|key| serde_json::json!({ "name": key.name, "plural": key.plural }));

    let mut context = Context::new();
    context.insert("version", env!("CARGO_PKG_VERSION"));
    context.insert("functions", &functions);
    context.insert("keys", &keys);
    context.insert("modules", &modules);
    context.insert("blocks", &blocks);
    context.insert("priors", &priors(design));
    context.insert("league", &league);
    context.insert("correlated", &(correlated > 0));
    context.insert("has_transformed_data", &has(&["bernoulli", "choice", "weibull"]));
    context
        .insert("has_transformed_parameters", &(has(&["weibull", "normal"]) || !blocks.is_empty()));
    Ok(Tera::one_off(template, &context, false)?)
}
