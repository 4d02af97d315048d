//! A module's distinct rows, stored sparsely, so that each is worked out once.

use rustc_hash::FxHashMap;

use crate::design::{Design, Parameters};

/// A module's parameters are its coefficients and then its effects.
pub struct Patterns {
    pub module: usize,
    /// Its place in a unit's effect vector.
    pub effect: Option<usize>,
    pub of_row: Vec<u32>,
    /// Pattern `i` has the entries `first[i]..first[i + 1]`.
    first: Vec<usize>,
    /// A parameter's index, and the value that multiplies it.
    entries: Vec<(usize, f64)>,
}

impl Patterns {
    /// Rows are alike if they have the same predictor under `draw`, whose values are random.
    pub fn new(design: &Design, module: usize, draw: &Parameters) -> Self {
        let rows = &design.modules[module];
        let (mut first, mut entries) = (vec![0], Vec::new());
        let mut known: FxHashMap<u64, u32> = FxHashMap::default();
        let pattern_of = |(row, predictor): (usize, f64)| {
            *known.entry(predictor.to_bits()).or_insert_with(|| {
                let values = rows.columns.iter().map(|column| column.values[row]).enumerate();
                entries.extend(values.filter(|&(_, value)| value != 0.0));
                let units = rows.unit.iter().map(|units| units[row] as usize);
                entries.extend(units.map(|unit| (rows.columns.len() + unit, 1.0)));
                first.push(entries.len());
                first.len() as u32 - 2
            })
        };
        let predictors = design.predictors(module, draw);
        let of_row = predictors.into_iter().enumerate().map(pattern_of).collect();
        Self { module, effect: design.effect_index(rows.module), of_row, first, entries }
    }

    pub fn entries(&self, row: usize) -> &[(usize, f64)] {
        let pattern = self.of_row[row] as usize;
        &self.entries[self.first[pattern]..self.first[pattern + 1]]
    }

    /// `link` of each pattern's linear predictor.
    pub fn evaluate(&self, parameters: &Parameters, link: impl Fn(f64) -> f64) -> Vec<f64> {
        let effects = self.effect.map_or(&[][..], |effect| &parameters.effects[effect]);
        let theta = [&parameters.coefficients[self.module], effects].concat();
        let predictor = |span: &[usize]| {
            self.entries[span[0]..span[1]].iter().map(|&(j, x)| theta[j] * x).sum::<f64>()
        };
        let mut values: Vec<f64> = self.first.windows(2).map(predictor).collect();
        values.iter_mut().for_each(|value| *value = link(*value));
        values
    }
}

pub fn logistic(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}

/// exp, bounded so that a sum over candidates is neither 0 nor infinite.
pub fn attraction(utility: f64) -> f64 {
    utility.clamp(-700.0, 700.0).exp()
}
