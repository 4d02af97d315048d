//! Which terms the data can inform, and which designs are refused.

use anyhow::{Result, bail};
use faer::{Accum, Mat, Par, Side, linalg::matmul::matmul};

use super::{ModuleDesign, Response, SCORE_UNKNOWN};
use crate::fault;

/// A team that never trailed, or only led in some formation, is an accident of its results. That is
/// no fault of the model, so these terms are marked and not refused.
const ACCIDENTS: [&str; 3] = ["winning", "losing", SCORE_UNKNOWN];

impl ModuleDesign {
    /// Refuses collinear columns, and in a choice those that are the same for all candidates.
    pub(super) fn ensure_identified(&self) -> Result<()> {
        let products = self.cross_products();
        let names = |columns: Vec<usize>| {
            columns
                .iter()
                .map(|&j| format!("`{}`", self.columns()[j].name))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (seen, unseen): (Vec<usize>, Vec<usize>) =
            (0..self.columns().len()).partition(|&j| products[(j, j)] > 0.0);
        let is_ever_set = |&j: &usize| self.columns()[j].values.iter().any(|&value| value != 0.0);
        let cancelled: Vec<usize> = unseen.into_iter().filter(is_ever_set).collect();
        if !cancelled.is_empty() {
            bail!(fault!(
                "{} is the same for all candidates, so it cancels out of the choice", names(cancelled);
                "remove it, or multiply it by a covariate of the candidate, as in `winning:distance`"
            ));
        }
        let is_by_design = |&j: &usize| {
            let term = self.term_of(j);
            term.is_none_or(|term| !term.names().any(|name| ACCIDENTS.contains(&name)))
        };
        let collinear =
            dependent(&products, &seen.into_iter().filter(is_by_design).collect::<Vec<_>>());
        // With too few observations no choice of columns would do, and those are marked as well.
        if !collinear.is_empty() && self.response().observations() > self.columns().len() {
            bail!(fault!(
                "{} are collinear: one of them follows from the others, so the data cannot tell them apart", names(collinear);
                "remove one"
            ));
        }
        Ok(())
    }

    /// For each column, whether its coefficient can be told from the data.
    pub fn informed_terms(&self) -> Vec<bool> {
        let all: Vec<usize> = (0..self.columns().len()).collect();
        let dependent = dependent(&self.cross_products(), &all);
        all.iter().map(|j| !dependent.contains(j)).collect()
    }

    /// X′X for what the likelihood sees of the columns: in a choice, only differences between candidates.
    fn cross_products(&self) -> Mat<f64> {
        const BLOCK: usize = 256;
        let (n, observations) = (self.columns().len(), self.response().observations());
        let is_choice = matches!(self.response(), Response::Choice { .. });
        let mut products = Mat::zeros(n, n);
        for start in (0..observations).step_by(BLOCK) {
            let sets = (start..observations.min(start + BLOCK)).map(|i| self.response().rows_of(i));
            let rows: Vec<_> =
                sets.flat_map(|set| set.clone().map(move |row| (row, set.start))).collect();
            let block = Mat::from_fn(rows.len(), n, |i, j| {
                let (values, (row, first)) = (&self.columns()[j].values, rows[i]);
                if is_choice { values[row] - values[first] } else { values[row] }
            });
            matmul(&mut products, Accum::Add, block.transpose(), &block, 1.0, Par::Seq);
        }
        products
    }
}

/// Those of `columns` that are zero, or part of a combination of them that is.
fn dependent(products: &Mat<f64>, columns: &[usize]) -> Vec<usize> {
    if columns.is_empty() {
        return Vec::new();
    }
    let (n, norm) = (columns.len(), |j: usize| products[(j, j)].sqrt().max(f64::MIN_POSITIVE));
    let cosines = Mat::from_fn(n, n, |a, b| {
        products[(columns[a], columns[b])] / norm(columns[a]) / norm(columns[b])
    });
    let Ok(eigen) = cosines.self_adjoint_eigen(Side::Lower) else { return Vec::new() };
    let null_space: Vec<usize> = (0..n).filter(|&k| eigen.S()[k] < 1e-10).collect();
    let is_involved = |&a: &usize| null_space.iter().any(|&k| eigen.U()[(a, k)].abs() >= 1e-5);
    (0..n).filter(is_involved).map(|a| columns[a]).collect()
}
