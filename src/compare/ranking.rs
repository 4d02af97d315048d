//! Specs in order of their scores, with standard errors that treat each match as one observation.

use std::collections::BTreeMap;

use super::Scores;
use crate::design::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    /// One observation is left out.
    Loo,
    /// Whole matches are.
    HeldOut,
}

#[derive(Clone, Debug)]
pub struct Ranking {
    pub fit: String,
    pub module: Module,
    pub criterion: Criterion,
    pub observations: usize,
    pub matches: usize,
    /// The best first.
    pub ranks: Vec<Rank>,
}

#[derive(Clone, Debug)]
pub struct Rank {
    pub spec: String,
    /// The sum of the log predictive densities.
    pub elpd: f64,
    /// Less the best spec's.
    pub difference: f64,
    /// Of the difference. `None` with a single match.
    pub standard_error: Option<f64>,
    pub largest_k: Option<f64>,
    pub unreliable: usize,
}

impl Ranking {
    /// Every spec has scores of the same observations.
    pub fn new(
        fit: &str,
        module: Module,
        criterion: Criterion,
        specs: &[(&str, Vec<Scores>)],
    ) -> Self {
        let by_match = |scores: &[Scores]| {
            let mut totals: BTreeMap<&str, (f64, f64)> = BTreeMap::new();
            for one in scores {
                let (count, elpd) = totals.entry(&one.match_id).or_default();
                (*count, *elpd) = (*count + one.observations as f64, *elpd + one.elpd);
            }
            totals.into_values().collect::<Vec<_>>()
        };
        let total = |scores: &[Scores]| scores.iter().map(|one| one.elpd).sum::<f64>();
        let mut order: Vec<_> = specs.iter().collect();
        order.sort_by(|a, b| total(&b.1).total_cmp(&total(&a.1)));
        let best = by_match(&order[0].1);
        let observations: usize = order[0].1.iter().map(|one| one.observations).sum();
        let rank = |(spec, scores): &&(&str, Vec<Scores>)| {
            let difference = total(scores) - total(&order[0].1);
            // The cluster-robust variance of a sum: M/(M − 1) · Σ (dₘ − nₘ·d̄)².
            let residuals =
                by_match(scores).into_iter().zip(&best).map(|((count, elpd), (_, top))| {
                    (elpd - top - count * difference / observations as f64).powi(2)
                });
            let matches = best.len() as f64;
            Rank {
                spec: (*spec).to_owned(),
                elpd: total(scores),
                difference,
                standard_error: (matches > 1.0)
                    .then(|| (matches / (matches - 1.0) * residuals.sum::<f64>()).sqrt()),
                largest_k: scores.iter().filter_map(|one| one.largest_k).reduce(f64::max),
                unreliable: scores.iter().map(|one| one.unreliable).sum(),
            }
        };
        let ranks = order.iter().map(rank).collect();
        Self { fit: fit.to_owned(), module, criterion, observations, matches: best.len(), ranks }
    }
}
