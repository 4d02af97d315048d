//! Which terms the data can inform.

use faer::{Mat, Side};

use super::{ModuleDesign, Response};

impl ModuleDesign {
    /// For each column, whether its coefficient can be told from the data. It cannot if the column
    /// is zero, or is part of a combination of columns that is: a team that never trailed, say.
    pub(super) fn informed_terms(&self) -> Vec<bool> {
        let columns: Vec<Vec<f64>> =
            self.columns.iter().map(|column| self.contrasts(&column.values)).collect();
        let dot = |a: usize, b: usize| {
            columns[a].iter().zip(&columns[b]).map(|(x, y)| x * y).sum::<f64>()
        };
        let norms: Vec<f64> =
            (0..columns.len()).map(|j| dot(j, j).sqrt().max(f64::MIN_POSITIVE)).collect();
        let cosines = Mat::from_fn(columns.len(), columns.len(), |a, b| {
            if a < b { 0.0 } else { dot(a, b) / norms[a] / norms[b] }
        });
        let Ok(eigen) = cosines.self_adjoint_eigen(Side::Lower) else {
            return vec![true; columns.len()];
        };
        let null_space: Vec<usize> = (0..columns.len()).filter(|&k| eigen.S()[k] < 1e-10).collect();
        (0..columns.len())
            .map(|j| null_space.iter().all(|&k| eigen.U()[(j, k)].abs() < 1e-5))
            .collect()
    }

    /// What the likelihood sees of a column: in a choice, only differences between candidates.
    fn contrasts(&self, values: &[f64]) -> Vec<f64> {
        let Response::Choice { first, .. } = &self.response else { return values.to_vec() };
        first
            .windows(2)
            .flat_map(|set| values[set[0]..set[1]].iter().map(|value| value - values[set[0]]))
            .collect()
    }

    /// For each of `units` units, whether any row carries its effect.
    pub(super) fn informed_effects(&self, units: usize) -> Vec<bool> {
        let mut informed = vec![false; units];
        self.unit.iter().flatten().for_each(|&unit| informed[unit as usize] = true);
        informed
    }
}
