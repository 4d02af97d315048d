//! Each level of each group, and each smooth and polynomial, with intervals.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use statrs::statistics::Statistics;

use super::slopes::step;
use crate::design::{BlockKind, Curve, Design, Module, Parameters, Row};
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

/// How far the levels of a group differ in one term.
#[derive(Clone, Debug)]
pub struct Spread {
    pub module: Module,
    pub group: String,
    /// `None` for the intercept.
    pub slope: Option<String>,
    /// As for a [`Slope`](super::Slope). The numbers below are for one step.
    pub step: Option<f64>,
    /// It is one of `model.match_effects`.
    pub is_match_effect: bool,
    pub sd: Interval,
    /// The names and effects of the levels with the lowest and the highest median.
    pub extremes: [(String, Interval); 2],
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

/// Of every term that the data inform, but for those of `model.effects`.
pub(super) fn spreads(design: &Design, summary: &Summary) -> Vec<Spread> {
    let spread = |sd: &Estimate| {
        let Place::Sd { block, term } = sd.quantity.place? else { return None };
        let own = &design.blocks[block];
        let mut varying = design.modules.iter().flat_map(|one| &one.submodel.predictor.varying);
        let values = &varying.find(|one| (one.block, one.term) == (block, term))?.values;
        let step = values.as_ref().and_then(step);
        let per_step = |one: Interval| {
            let [median, lower, upper] =
                [one.median, one.lower, one.upper].map(|end| end * step.unwrap_or(1.0));
            Interval { median, lower, upper }
        };
        // The units of `model.effects` are not among these.
        let levels = summary.unlisted.iter().filter_map(|one| match one.quantity.place? {
            Place::Effect { block: its_block, term: its_term, level }
                if (its_block, its_term) == (block, term) && one.quantity.informed =>
            {
                Some((level, one.interval))
            }
            _ => None,
        });
        let by_median =
            |a: &(usize, Interval), b: &(usize, Interval)| a.1.median.total_cmp(&b.1.median);
        let extremes = [levels.clone().min_by(by_median)?, levels.max_by(by_median)?];
        Some(Spread {
            module: own.module_of(term),
            group: own.group.as_ref()?.to_string(),
            slope: values.is_some().then(|| own.terms[term].1.clone()),
            step,
            is_match_effect: own.kind == BlockKind::Matches,
            sd: per_step(sd.interval),
            extremes: extremes
                .map(|(level, effect)| (own.levels[level].name.clone(), per_step(effect))),
        })
    };
    summary.estimates.iter().filter_map(spread).collect()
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
