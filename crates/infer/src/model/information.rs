//! A submodel's log-likelihood to second order, row by row.

use faer::{Col, Mat};

use super::family::Derivatives;
use super::{Response, Submodel};

/// What some observations say about θ.
pub struct Information {
    /// The entries of θ that they bear on. The score and the matrix are of these alone.
    pub active: Vec<usize>,
    pub score: Col<f64>,
    pub matrix: Mat<f64>,
}

impl Submodel {
    /// The log-likelihood and its gradient. No predictor is too large for it.
    pub fn gradient(&self, theta: &[f64]) -> (f64, Vec<f64>) {
        let (first_auxiliary, predictors) = (self.predictor.dim(), self.predictor.evaluate(theta));
        let auxiliary = &theta[first_auxiliary..];
        let (differentiate, entries_of) =
            (self.response.differentiator(auxiliary), self.predictor.entries());
        let (mut gradient, mut entries) = (vec![0.0; theta.len()], Vec::new());
        let mut derivatives = Derivatives::default();
        for observation in 0..self.response.observations() {
            differentiate(observation, &predictors, &mut derivatives);
            for (row, (score, _)) in self.response.rows_of(observation).zip(&derivatives.rows) {
                entries_of(row, &mut entries);
                entries.drain(..).for_each(|(j, x)| gradient[j] += score * x);
            }
            derivatives
                .auxiliary
                .iter()
                .for_each(|one| gradient[first_auxiliary + one.index] += one.score);
        }
        (self.response.log_likelihoods(predictors, auxiliary).iter().sum(), gradient)
    }

    /// A function from some observations to their information at `theta`.
    pub fn information(&self, theta: &[f64]) -> impl Fn(&[usize]) -> Information + Sync {
        let (first_auxiliary, predictors) = (self.predictor.dim(), self.predictor.evaluate(theta));
        let differentiate = self.response.differentiator(&theta[first_auxiliary..]);
        let entries_of = self.predictor.entries();
        move |observations| {
            // The auxiliary parameters come first among the active ones.
            let mut active: Vec<usize> = (first_auxiliary..theta.len()).collect();
            let (mut entries, mut ends) = (Vec::new(), vec![0]);
            for row in observations.iter().flat_map(|&one| self.response.rows_of(one)) {
                entries_of(row, &mut entries);
                ends.push(entries.len());
            }
            let mut places = vec![usize::MAX; first_auxiliary];
            for (j, _) in &mut entries {
                if places[*j] == usize::MAX {
                    places[*j] = active.len();
                    active.push(*j);
                }
                *j = places[*j];
            }
            let n = active.len();
            let (mut score, mut matrix) = (Col::zeros(n), Mat::<f64>::zeros(n, n));
            let mut rows = ends.windows(2).map(|span| &entries[span[0]..span[1]]);
            let (mut derivatives, mut mean) = (Derivatives::default(), SparseSum::new(n));
            for &observation in observations {
                differentiate(observation, &predictors, &mut derivatives);
                for (&(residual, weight), row) in derivatives.rows.iter().zip(&mut rows) {
                    row.iter().for_each(|&(j, x)| score[j] += residual * x);
                    add_outer(&mut matrix, row, weight);
                    for one in &derivatives.auxiliary {
                        score[one.index] += one.score;
                        let column = matrix.col_as_slice_mut(one.index);
                        column[one.index] += one.information / 2.0;
                        row.iter().for_each(|&(j, x)| column[j] += one.shared * x);
                    }
                    if matches!(self.response, Response::Choice { .. }) {
                        row.iter().for_each(|&(j, x)| mean.add(j, weight * x));
                    }
                }
                add_outer(&mut matrix, &mean.entries, -1.0);
                mean.clear();
            }
            Information { active, score, matrix: &matrix + matrix.transpose() }
        }
    }
}

/// Adds a matrix that with its transpose makes weight·xx′.
fn add_outer(matrix: &mut Mat<f64>, entries: &[(usize, f64)], weight: f64) {
    for (at, &(j, x)) in entries.iter().enumerate() {
        let (column, factor) = (matrix.col_as_slice_mut(j), weight * x);
        column[j] += factor * x / 2.0;
        entries[..at].iter().for_each(|&(i, y)| column[i] += factor * y);
    }
}

struct SparseSum {
    entries: Vec<(usize, f64)>,
    places: Vec<Option<usize>>,
}

impl SparseSum {
    fn new(len: usize) -> Self {
        Self { entries: Vec::new(), places: vec![None; len] }
    }

    fn add(&mut self, index: usize, value: f64) {
        let place = *self.places[index].get_or_insert_with(|| {
            self.entries.push((index, 0.0));
            self.entries.len() - 1
        });
        self.entries[place].1 += value;
    }

    fn clear(&mut self) {
        self.entries.drain(..).for_each(|(index, _)| self.places[index] = None);
    }
}
