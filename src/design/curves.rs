//! Smooths and polynomials as functions on a grid, which is how they are shown.

use super::formula::{Formula, Source};
use super::{Design, Module, Row};
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M};
use crate::infer::model::{Place, Predictor};

const CURVE_POINTS: usize = 41;
const SURFACE_CELLS: [usize; 2] = [21, 14];
/// A covariate, and its values on a grid, in its own unit.
type Axis = (String, Vec<f64>);

/// Of a smooth with a curve for each level, those with the most rows are shown.
const MAX_LEVELS: usize = 40;

/// One term's part in its module's predictor. A smooth is centred on its mean over the fitted rows,
/// and a polynomial is 0 at its covariate's mean.
#[derive(Clone, Debug)]
pub struct Curve {
    pub module: Module,
    pub term: String,
    /// The level whose departure it is, or the other factors that a polynomial is multiplied by.
    pub level: Option<String>,
    /// One or two.
    pub axes: Vec<Axis>,
    /// For each point of the grid, with the last axis running fastest.
    pub rows: Vec<Row>,
}

/// Some codings' grid, and each one's transformed value at each point.
fn grid(formula: &Formula, codings: &[usize]) -> (Vec<Axis>, Vec<Vec<f64>>) {
    let axis = |(at, &coding): (usize, &usize)| {
        let coding = &formula.codings[coding];
        let values = match (codings.len(), &*coding.reader.name, coding.range) {
            (1, _, [low, high]) => (0..CURVE_POINTS)
                .map(|i| low + (high - low) * i as f64 / (CURVE_POINTS - 1) as f64)
                .collect(),
            (_, name, range) => {
                // The middles of cells that cover the pitch, or the covariate's range.
                let ([low, high], cells) = match name {
                    "x" | "end_x" => ([0.0, PITCH_LENGTH_M], SURFACE_CELLS[0]),
                    "y" | "end_y" => ([0.0, PITCH_WIDTH_M], SURFACE_CELLS[1]),
                    _ => (range, SURFACE_CELLS[at]),
                };
                (0..cells).map(|i| low + (high - low) * (i as f64 + 0.5) / cells as f64).collect()
            }
        };
        (coding.reader.name.clone(), values)
    };
    let axes: Vec<(String, Vec<f64>)> = codings.iter().enumerate().map(axis).collect();
    let points: usize = axes.iter().map(|axis| axis.1.len()).product();
    let transformed = |(at, &coding): (usize, &usize)| {
        let (values, stride) = (&axes[at].1, axes.get(at + 1).map_or(1, |next| next.1.len()));
        (0..points)
            .map(|point| formula.codings[coding].transform(values[point / stride % values.len()]))
            .collect()
    };
    let arguments = codings.iter().enumerate().map(transformed).collect();
    (axes, arguments)
}

impl Design {
    pub fn curves(&self) -> Vec<Curve> {
        (0..self.modules.len())
            .flat_map(|module| [self.smooth_curves(module), self.polynomials(module)])
            .flatten()
            .collect()
    }

    fn smooth_curves(&self, submodel: usize) -> Vec<Curve> {
        let (design, mut curves) = (&self.modules[submodel], Vec::new());
        let formula = &design.formula;
        for (index, smooth) in formula.smooths.iter().enumerate() {
            let (axes, arguments) = grid(formula, &smooth.arguments);
            let (levels, binned) =
                (&self.blocks[smooth.block].levels, smooth.spline.bin(&arguments));
            let lines =
                formula.columns.iter().enumerate().filter_map(|(column, own)| match own.source {
                    Source::Line { smooth, axis } if smooth == index => {
                        Some((column, binned.argument(axis).collect()))
                    }
                    _ => None,
                });
            let lines: Vec<(usize, Vec<f64>)> = lines.collect();
            let mut counts = vec![0; levels.len().max(1)];
            design.submodel.predictor.smooths[index]
                .level
                .iter()
                .flat_map(|all| all.iter())
                .for_each(|&level| counts[level as usize] += 1);
            let mut shown: Vec<usize> = (0..counts.len()).collect();
            shown.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
            for level in shown.into_iter().take(MAX_LEVELS) {
                let smooths = vec![
                    smooth.at(&arguments, Some(vec![level as u32; arguments[0].len()].into())),
                ];
                let predictor =
                    Predictor { rows: arguments[0].len(), smooths, ..Predictor::default() };
                let row = |point: usize| {
                    let of_lines = lines.iter().map(|(column, values)| {
                        (Place::Coefficient { submodel, column: *column }, values[point])
                    });
                    Row::new(of_lines.chain(predictor.terms_of(submodel, point)).collect())
                };
                curves.push(Curve {
                    module: design.module,
                    term: smooth.term.to_string(),
                    level: levels.get(level).map(|level| level.name.clone()),
                    axes: axes.clone(),
                    rows: (0..predictor.rows).map(row).collect(),
                });
            }
        }
        curves
    }

    fn polynomials(&self, submodel: usize) -> Vec<Curve> {
        let (design, mut curves) = (&self.modules[submodel], Vec::<Curve>::new());
        let formula = &design.formula;
        for (column, own) in formula.columns.iter().enumerate() {
            let (mut powers, mut others): (Vec<(usize, u32)>, Vec<_>) =
                own.source.factors().iter().partition(|factor| formula.is_power(factor.0));
            others.extend(powers.drain(powers.len().min(2)..));
            let Some(term) = own.source.term().filter(|_| !powers.is_empty()) else { continue };
            let (axes, arguments) =
                grid(formula, &powers.iter().map(|power| power.0).collect::<Vec<_>>());
            let (term, level) =
                (term.to_string(), (!others.is_empty()).then(|| formula.name(&others)));
            let curve =
                match curves.iter().position(|curve| curve.term == term && curve.level == level) {
                    Some(known) => &mut curves[known],
                    None => {
                        let rows = vec![Row::default(); arguments[0].len()];
                        curves.push_mut(Curve { module: design.module, term, level, axes, rows })
                    }
                };
            for (point, row) in curve.rows.iter_mut().enumerate() {
                let weight = powers
                    .iter()
                    .zip(&arguments)
                    .map(|(power, values)| values[point].powi(power.1 as i32))
                    .product();
                row.terms.push((Place::Coefficient { submodel, column }, weight));
            }
        }
        curves
    }
}
