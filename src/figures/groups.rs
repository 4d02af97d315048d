//! Each level of each group, and each smooth and polynomial, with intervals.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use statrs::statistics::Statistics;

use crate::design::{Curve, Design, Module, Parameters, Row};
use crate::infer::model::Place;
use crate::model::{Estimate, Summary};
use crate::posterior::Interval;

/// One level's effect on one term.
#[derive(Clone, Debug)]
pub struct LevelEffect {
    pub module: Module,
    pub group: String,
    /// `intercept`, or the column whose slope varies.
    pub term: String,
    pub level: String,
    pub id: String,
    /// The module's rows that carry it.
    pub rows: usize,
    pub estimate: Estimate,
}

/// A [`Curve`], with its estimate at each point of the grid.
#[derive(Clone, Debug)]
pub struct CurveFigure {
    pub module: Module,
    pub term: String,
    pub level: Option<String>,
    pub axes: Vec<(String, Vec<f64>)>,
    /// With the last axis running fastest.
    pub points: Vec<CurvePoint>,
}

#[derive(Clone, Copy, Debug)]
pub struct CurvePoint {
    pub mean: f64,
    pub sd: f64,
    pub interval: Interval,
}

/// Of every group, the units of `model.effects` among them.
pub(super) fn levels(design: &Design, summary: &Summary) -> Vec<LevelEffect> {
    let mut rows: FxHashMap<(usize, usize), Option<Vec<usize>>> = FxHashMap::default();
    let effect = |estimate: &Estimate| {
        let Place::Effect { block, term, level } = estimate.quantity.place? else { return None };
        let count = || design.modules.iter().find_map(|module| module.rows_by_level(block, term));
        let (own, rows) = (
            &design.blocks[block],
            rows.entry((block, term)).or_insert_with(count).as_ref()?[level],
        );
        Some(LevelEffect {
            module: own.module_of(term),
            group: own.group.as_ref()?.to_string(),
            term: own.terms[term].1.clone(),
            level: own.levels[level].name.clone(),
            id: own.levels[level].id.clone(),
            rows,
            estimate: estimate.clone(),
        })
    };
    summary.all().filter_map(effect).collect()
}

pub(super) fn curves(design: &Design, sample: &[Parameters]) -> Vec<CurveFigure> {
    let point = |row: &Row| {
        let values: Vec<f64> = sample.iter().map(|draw| row.fitted(draw)).collect();
        CurvePoint {
            mean: values.iter().mean(),
            sd: values.iter().std_dev(),
            interval: Interval::of(values),
        }
    };
    let figure = |Curve { module, term, level, axes, rows }| CurveFigure {
        module,
        term,
        level,
        axes,
        points: rows.par_iter().map(point).collect(),
    };
    design.curves().into_iter().map(figure).collect()
}
