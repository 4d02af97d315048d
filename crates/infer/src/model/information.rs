//! A submodel's log-likelihood to second order, row by row.

use faer::{Col, Mat, MatRef};

use super::family::Derivatives;
use super::{Response, Submodel};
use crate::lanes::vectorised;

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
        let (differentiate, slots) =
            (self.response.differentiator(auxiliary), self.predictor.slots());
        let mut gradient = vec![0.0; theta.len()];
        let mut derivatives = Derivatives::default();
        for observation in 0..self.response.observations() {
            differentiate(observation, &predictors, &mut derivatives);
            for (row, (score, _)) in self.response.rows_of(observation).zip(&derivatives.rows) {
                slots
                    .iter()
                    .map(|slot| slot.entry(row))
                    .for_each(|(j, x)| gradient[j] += score * x);
                for (first, smooth) in self.predictor.placed_smooths() {
                    let slopes =
                        gradient[first + smooth.level_of(row)..].iter_mut().step_by(smooth.levels);
                    slopes
                        .zip(smooth.basis.at(smooth.bin[row]))
                        .for_each(|(slope, x)| *slope += score * x);
                }
            }
            derivatives
                .auxiliary
                .iter()
                .for_each(|one| gradient[first_auxiliary + one.index] += one.score);
        }
        (self.response.log_likelihoods(predictors, auxiliary).iter().sum(), gradient)
    }

    /// Each row's chance, in a binary family, and the information about its predictor.
    pub(crate) fn row_weights(&self, theta: &[f64]) -> Vec<(f64, f64)> {
        let predictors = self.predictor.evaluate(theta);
        let differentiate = self.response.differentiator(&theta[self.predictor.dim()..]);
        let (mut derivatives, mut weights) = (Derivatives::default(), Vec::new());
        for observation in 0..self.response.observations() {
            differentiate(observation, &predictors, &mut derivatives);
            // A binary outcome's score is the outcome less its chance.
            weights.extend(
                derivatives
                    .rows
                    .iter()
                    .map(|&(score, weight)| (f64::from(score > 0.0) - score, weight)),
            );
        }
        weights
    }

    /// A function from some observations to their information at `theta`.
    pub fn information(&self, theta: &[f64]) -> impl Fn(&[usize]) -> Information + Sync {
        let (first_auxiliary, predictors) = (self.predictor.dim(), self.predictor.evaluate(theta));
        let differentiate = self.response.differentiator(&theta[first_auxiliary..]);
        let (slots, smooths) =
            (self.predictor.slots(), Vec::from_iter(self.predictor.placed_smooths()));
        move |observations| {
            // The auxiliary parameters come first among the active ones.
            let mut active: Vec<usize> = (first_auxiliary..theta.len()).collect();
            let mut places = vec![usize::MAX; first_auxiliary];
            let mut place = |first: usize, count: usize, step: usize| {
                if places[first] == usize::MAX {
                    places[first] = active.len();
                    active.extend((first..).step_by(step).take(count));
                }
                places[first]
            };
            let (mut entries, mut ends, mut runs) = (Vec::new(), vec![0], Vec::new());
            for row in observations.iter().flat_map(|&one| self.response.rows_of(one)) {
                let own = slots.iter().map(|slot| slot.entry(row)).filter(|entry| entry.1 != 0.0);
                entries.extend(own.map(|(j, x)| (place(j, 1, 1), x)));
                ends.push(entries.len());
                runs.extend(smooths.iter().map(|&(first, smooth)| {
                    let basis = smooth.basis.at(smooth.bin[row]);
                    (place(first + smooth.level_of(row), basis.len(), smooth.levels), basis)
                }));
            }
            let n = active.len();
            let (mut score, mut matrix) = (vec![0.0; n], Mat::<f64>::zeros(n, n));
            let mut rows = ends.windows(2).enumerate().map(|(at, span)| Row {
                entries: &entries[span[0]..span[1]],
                runs: &runs[at * smooths.len()..][..smooths.len()],
            });
            let (mut derivatives, mut mean) = (Derivatives::default(), SparseSum::new(n));
            let mut stack = Stack::default();
            for &observation in observations {
                differentiate(observation, &predictors, &mut derivatives);
                for (&(residual, weight), row) in derivatives.rows.iter().zip(&mut rows) {
                    row.add_to(&mut score, residual);
                    row.add_outer(&mut matrix, weight);
                    stack.push(row, weight, &mut matrix);
                    for one in &derivatives.auxiliary {
                        score[one.index] += one.score;
                        let column = matrix.col_as_slice_mut(one.index);
                        column[one.index] += one.information / 2.0;
                        row.add_to(column, one.shared);
                    }
                    if matches!(self.response, Response::Choice { .. }) {
                        let of_runs = row
                            .runs
                            .iter()
                            .flat_map(|&(first, xs)| (first..).zip(xs.iter().copied()));
                        row.entries
                            .iter()
                            .copied()
                            .chain(of_runs)
                            .for_each(|(j, x)| mean.add(j, weight * x));
                    }
                }
                Row { entries: &mean.entries, runs: &[] }.add_outer(&mut matrix, -1.0);
                mean.clear();
            }
            stack.add_to(&mut matrix);
            Information {
                active,
                score: Col::from_iter(score),
                matrix: &matrix + matrix.transpose(),
            }
        }
    }
}

/// A row x of the design, among the active parameters.
#[derive(Clone, Copy)]
struct Row<'a> {
    entries: &'a [(usize, f64)],
    /// Each smooth's first parameter, and the values from there on.
    runs: &'a [(usize, &'a [f64])],
}

impl Row<'_> {
    /// Adds weight·x.
    #[inline(always)]
    fn add_to(self, total: &mut [f64], weight: f64) {
        self.entries.iter().for_each(|&(i, x)| total[i] += weight * x);
        for &(first, values) in self.runs {
            total[first..].iter_mut().zip(values).for_each(|(total, x)| *total += weight * x);
        }
    }

    /// Adds a matrix that with its transpose makes weight·xx′, but for the products of runs with runs.
    fn add_outer(self, matrix: &mut Mat<f64>, weight: f64) {
        vectorised(
            #[inline(always)]
            |_| {
                for (at, &(j, x)) in self.entries.iter().enumerate() {
                    let column = matrix.col_as_slice_mut(j);
                    column[j] += weight * x * x / 2.0;
                    Row { entries: &self.entries[..at], ..self }.add_to(column, weight * x);
                }
            },
        )
    }
}

/// The runs of rows in which they start at the same places. Their products are one matrix product.
#[derive(Default)]
struct Stack {
    /// Each run's start and length.
    runs: Vec<(usize, usize)>,
    /// Row after row, times the root of its weight.
    values: Vec<f64>,
}

impl Stack {
    fn push(&mut self, row: Row, weight: f64, matrix: &mut Mat<f64>) {
        const MAX_VALUES: usize = 1 << 14;
        let runs = row.runs.iter().map(|&(first, values)| (first, values.len()));
        if self.values.len() > MAX_VALUES || runs.clone().ne(self.runs.iter().copied()) {
            self.add_to(matrix);
            self.runs = runs.collect();
        }
        for (_, values) in row.runs {
            let root = weight.sqrt();
            self.values.extend(values.iter().map(|x| root * x));
        }
    }

    /// Adds half of their products, and empties it.
    fn add_to(&mut self, matrix: &mut Mat<f64>) {
        let places: Vec<usize> =
            self.runs.iter().flat_map(|&(first, len)| first..first + len).collect();
        let Some(rows) = self.values.len().checked_div(places.len()) else { return };
        let stacked = MatRef::from_column_major_slice(&self.values, places.len(), rows);
        for (&j, column) in places.iter().zip((stacked * stacked.transpose()).col_iter()) {
            places
                .iter()
                .zip(column.iter())
                .for_each(|(&i, product)| matrix[(i, j)] += product / 2.0);
        }
        self.values.clear();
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
