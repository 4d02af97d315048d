//! One match's part in a module's log-likelihood, to second order.

use std::collections::BTreeMap;

use faer::{Col, Mat};

use super::patterns::{Patterns, attraction, logistic};
use crate::design::{Design, Parameters, Response};

pub struct MatchPart {
    /// The parameters that the match bears on. The score and the information are of these alone.
    pub active: Vec<usize>,
    pub score: Col<f64>,
    pub information: Mat<f64>,
}

/// Each match's part at `centre`. A Weibull's log shape is the parameter at `shape`.
pub fn match_parts(
    design: &Design,
    patterns: &Patterns,
    centre: &Parameters,
    parameters: usize,
    shape: Option<usize>,
) -> Vec<MatchPart> {
    let module = &design.modules[patterns.module];
    let response = &module.response;
    let mut by_match: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    let mut observations = 0..;
    for run in module.origins.chunk_by(|a, b| a.outing == b.outing) {
        let id = &design.outings[run[0].outing as usize].match_id;
        by_match.entry(id).or_default().extend(observations.by_ref().take(run.len()));
    }
    let fitted = match response {
        Response::Duration { .. } => patterns.evaluate(centre, f64::exp),
        Response::Binary { .. } => patterns.evaluate(centre, logistic),
        Response::Choice { .. } => patterns.evaluate(centre, attraction),
    };
    let fitted = |row: usize| fitted[patterns.of_row[row] as usize];

    let part = |observations: Vec<usize>| {
        let rows = observations.iter().flat_map(|&at| response.rows_of(at));
        let used = rows.flat_map(|row| patterns.entries(row)).map(|entry| entry.0);
        let mut sums = Sums::over(used.chain(shape), parameters);
        let mut scratch = Vec::new();
        for at in observations {
            match response {
                Response::Duration { seconds, ended, .. } => {
                    let (exposure, ended) = (fitted(at) * seconds[at], f64::from(ended[at]));
                    let Some(shape) = shape else {
                        sums.add(patterns.entries(at), ended - exposure, exposure);
                        continue;
                    };
                    // ℓ = ended·(log k + k·v) − exp(k·v), where v = log(λ·time).
                    let (k, v) = (centre.log_shape.exp(), exposure.ln());
                    let hazard = (k * v).exp();
                    scratch.clear();
                    scratch.extend(patterns.entries(at).iter().chain(&[(shape, v)]));
                    sums.add(&scratch, k * (ended - hazard), k * k * hazard);
                    sums.add(&[(shape, 1.0)], ended, ended);
                }
                Response::Binary { completed } => {
                    let p = fitted(at);
                    sums.add(patterns.entries(at), f64::from(completed[at]) - p, p * (1.0 - p));
                }
                Response::Choice { chosen, .. } => {
                    let total: f64 = response.rows_of(at).map(fitted).sum();
                    scratch.clear();
                    for row in response.rows_of(at) {
                        let (p, entries) = (fitted(row) / total, patterns.entries(row));
                        sums.add(entries, f64::from(row == chosen[at]) - p, p);
                        for &(j, x) in entries {
                            match scratch.iter_mut().find(|mean| mean.0 == j) {
                                Some(mean) => mean.1 += p * x,
                                None => scratch.push((j, p * x)),
                            }
                        }
                    }
                    sums.add(&scratch, 0.0, -1.0);
                }
            }
        }
        sums.part
    };
    by_match.into_values().map(part).collect()
}

struct Sums {
    /// Each active parameter's place in the part.
    places: Vec<usize>,
    part: MatchPart,
}

impl Sums {
    fn over(used: impl Iterator<Item = usize>, parameters: usize) -> Self {
        let (mut places, mut active) = (vec![usize::MAX; parameters], Vec::new());
        for j in used {
            if places[j] == usize::MAX {
                places[j] = active.len();
                active.push(j);
            }
        }
        let n = active.len();
        Self {
            places,
            part: MatchPart { active, score: Col::zeros(n), information: Mat::zeros(n, n) },
        }
    }

    /// Adds residual·x to the score, and weight·xx′ to the information.
    fn add(&mut self, entries: &[(usize, f64)], residual: f64, weight: f64) {
        for &(j, x) in entries {
            self.part.score[self.places[j]] += residual * x;
            let column = self.part.information.col_as_slice_mut(self.places[j]);
            entries.iter().for_each(|&(i, y)| column[self.places[i]] += weight * x * y);
        }
    }
}
