//! What the program and its data must agree on: the keys, and each block's part in a module.

use serde::Serialize;

use crate::design::{BlockKind, Design, ModuleDesign};
use crate::infer::model::{Smooth, Varying};

/// From a row and its observation to a level's index.
type LevelOfRow = Box<dyn Fn(&ModuleDesign, usize, usize) -> usize>;

/// A number that every row has, and what it stands for.
pub struct Key {
    pub name: &'static str,
    pub plural: &'static str,
    /// Each level's name and id.
    pub levels: Vec<[String; 2]>,
    pub of_row: LevelOfRow,
}

pub fn keys(design: &Design) -> [Key; 5] {
    let named = |names: &[String]| names.iter().map(|name| [name.clone(), name.clone()]).collect();
    let by_outing = |indices: Vec<usize>| -> LevelOfRow {
        Box::new(move |module, _, observation| indices[module.origins[observation].outing as usize])
    };
    let outings = || design.outings.iter();
    let mut opponents: Vec<String> = outings().map(|outing| outing.opponent.clone()).collect();
    opponents.sort_unstable();
    opponents.dedup();
    [
        Key {
            name: "match",
            plural: "matches",
            levels: outings()
                .map(|outing| [outing.name.clone(), outing.match_id.clone()])
                .collect(),
            of_row: by_outing((0..design.outings.len()).collect()),
        },
        Key {
            name: "team",
            plural: "teams",
            levels: named(&design.teams),
            of_row: by_outing(outings().map(|outing| outing.team).collect()),
        },
        Key {
            name: "opponent",
            plural: "opponents",
            levels: named(&opponents),
            of_row: by_outing(
                outings()
                    .map(|one| opponents.partition_point(|name| *name < one.opponent))
                    .collect(),
            ),
        },
        Key {
            name: "player",
            plural: "players",
            levels: design
                .players
                .iter()
                .map(|player| [player.name.clone(), player.id.clone()])
                .collect(),
            of_row: Box::new(|module, row, _| module.players[row] as usize),
        },
        Key {
            name: "position",
            plural: "positions",
            levels: named(&design.positions),
            of_row: Box::new(|module, row, _| module.positions[row].into()),
        },
    ]
}

#[derive(Serialize)]
pub struct Part<'a> {
    pub block: &'a str,
    /// What the names of its own variables start with.
    pub prefix: String,
    /// The variable with each row's level.
    pub level: String,
    pub has_levels: bool,
    /// `intercept`, `slopes` or `smooth`.
    pub kind: &'static str,
    /// The number of its terms.
    pub width: String,
    /// What it adds to the predictor.
    #[serde(skip)]
    pub summand: String,
    #[serde(skip)]
    pub varying: &'a [Varying],
    #[serde(skip)]
    pub smooth: Option<&'a Smooth>,
}

pub fn parts<'a>(design: &'a Design, module: &'a ModuleDesign) -> Vec<Part<'a>> {
    let of_group = |varying: &'a [Varying]| {
        let (own, first) = (&design.blocks[varying[0].block], varying[0].term + 1);
        let (block, is_shared) = (&*own.block.name, own.modules().len() > 1);
        let prefix =
            if is_shared { format!("{}_{block}", module.module) } else { block.to_owned() };
        let level = if own.kind == BlockKind::Units {
            format!("{}_unit", module.module)
        } else {
            format!("{prefix}_level")
        };
        // Match effects follow the covariates, which must not change the program.
        let has_slopes =
            own.kind == BlockKind::Matches || varying.iter().any(|one| one.values.is_some());
        let (summand, width) = match (has_slopes, is_shared) {
            (false, _) => (format!("{block}[{level}, {first}]"), String::new()),
            (true, false) => (
                format!("({prefix}_x .* {block}[{level}]) * ones_vector(n_{block}_terms)"),
                format!("n_{block}_terms"),
            ),
            (true, true) => {
                let (width, last) = (varying.len(), first + varying.len() - 1);
                (
                    format!(
                        "({prefix}_x .* {block}[{level}, {first}:{last}]) * ones_vector({width})"
                    ),
                    width.to_string(),
                )
            }
        };
        let kind = if has_slopes { "slopes" } else { "intercept" };
        Part { block, prefix, level, has_levels: true, kind, width, summand, varying, smooth: None }
    };
    let of_smooth = |smooth: &'a Smooth| {
        let block = &*design.blocks[smooth.block].block.name;
        let (level, has_levels) = (format!("{block}_level"), smooth.level.is_some());
        let summand = match has_levels {
            true => format!("rows_dot_product({block}_basis[{block}_bin], {block}[{level}])"),
            false => format!("({block}_basis * {block}[1]')[{block}_bin]"),
        };
        let (prefix, width) = (block.to_owned(), String::new());
        Part {
            block,
            prefix,
            level,
            has_levels,
            kind: "smooth",
            width,
            summand,
            varying: &[],
            smooth: Some(smooth),
        }
    };
    let predictor = &module.submodel.predictor;
    let groups = predictor.varying.chunk_by(|a, b| a.block == b.block).map(of_group);
    groups.chain(predictor.smooths.iter().map(of_smooth)).collect()
}

/// The variables that count a module's observations, and its rows.
pub fn counts(module: &ModuleDesign) -> [String; 2] {
    let count = format!("n_{}", module.module.definition().count_name);
    let rows = if module.module.is_choice() {
        format!("n_{}_options", module.module)
    } else {
        count.clone()
    };
    [count, rows]
}

/// The variable that holds the family's own parameters, if it has any.
pub fn auxiliary(module: &ModuleDesign) -> Option<String> {
    use crate::infer::model::Hazard;
    let piecewise =
        matches!(module.response().hazard(), Some(Hazard::Piecewise(_))).then_some("hazard_ratio");
    module
        .response()
        .positive_auxiliary()
        .or(piecewise)
        .map(|name| format!("{}_log_{name}", module.module))
}
