//! Each observation's log predictive density, when the fit has not seen it or its match.

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;

use crate::design::{Design, Origin, Parameters};
use crate::infer::lanes::log_sum_exp;
use crate::posterior::{pareto_k_limit, smooth_log_weights};

/// One observation's leave-one-out log predictive density, by Pareto smoothed importance sampling.
#[derive(Clone, Copy, Debug)]
pub struct Loo {
    pub elpd: f64,
    /// `None` if the weights have no tail to fit.
    pub pareto_k: Option<f64>,
}

impl Loo {
    /// From its log-likelihood at nearly independent draws.
    pub fn of(log_likelihoods: &[f64]) -> Self {
        let mut log_weights: Vec<f64> = log_likelihoods.iter().map(|value| -value).collect();
        let pareto_k = smooth_log_weights(&mut log_weights);
        log_weights.iter_mut().zip(log_likelihoods).for_each(|(weight, value)| *weight += value);
        Self { elpd: log_sum_exp(&log_weights), pareto_k }
    }
}

/// One module's scores in one outing.
#[derive(Clone, Debug, Default)]
pub struct Scores {
    pub match_id: String,
    pub observations: usize,
    pub elpd: f64,
    pub largest_k: Option<f64>,
    /// Observations whose Pareto shape is above the limit for the number of draws.
    pub unreliable: usize,
}

/// For each module, the scores of every outing.
pub fn psis_loo(design: &Design, draws: &[Parameters]) -> Vec<Vec<Scores>> {
    score(design, draws, &|_| true, Loo::of)
}

/// The same from `folds` fits, each of which leaves out every `folds`-th match and predicts it.
/// The levels that only those matches have stay in the fit with no data, and so are drawn from their population.
pub fn held_out(
    design: &Design,
    folds: usize,
    fit: impl Fn(Design) -> Result<Vec<Parameters>>,
) -> Result<Vec<Vec<Scores>>> {
    let origins = design.modules.iter().flat_map(|module| &module.origins);
    let played: BTreeSet<u32> = origins.map(|origin| origin.outing).collect();
    let id_of = |outing: u32| &design.outings[outing as usize].match_id;
    let ids: Vec<&String> =
        played.into_iter().map(id_of).collect::<BTreeSet<_>>().into_iter().collect();
    let fold_of: Vec<usize> = (design.outings.iter())
        .map(|outing| ids.partition_point(|&id| *id < outing.match_id) % folds)
        .collect();
    let mean = |values: &[f64]| Loo {
        elpd: log_sum_exp(values) - (values.len() as f64).ln(),
        pareto_k: None,
    };
    let mut all = vec![Vec::new(); design.modules.len()];
    for fold in 0..folds.min(ids.len()) {
        let draws = fit(design.subset(|origin: &Origin| fold_of[origin.outing as usize] != fold))?;
        let scores = score(design, &draws, &|outing| fold_of[outing] == fold, mean);
        all.iter_mut().zip(scores).for_each(|(all, scores)| all.extend(scores));
    }
    Ok(all)
}

/// An outing at a time, since all observations at all draws would take gigabytes.
fn score(
    design: &Design,
    draws: &[Parameters],
    is_wanted: &(dyn Fn(usize) -> bool + Sync),
    estimate: impl Fn(&[f64]) -> Loo + Sync,
) -> Vec<Vec<Scores>> {
    let k_limit = pareto_k_limit(draws.len());
    let of_outing = |outing: usize| -> Vec<Scores> {
        let of_module = |index: usize| {
            let part =
                design.modules[index].subset(|origin| origin.outing as usize == outing).submodel;
            let at = |draw: &Parameters| {
                part.response
                    .log_likelihoods(part.predictor.at(index, draw), &draw.auxiliary[index])
            };
            let by_draw: Vec<Vec<f64>> = draws.iter().map(at).collect();
            let match_id = design.outings[outing].match_id.clone();
            let observations = part.response.observations();
            let mut scores = Scores { match_id, observations, ..Scores::default() };
            for observation in 0..observations {
                let loo =
                    estimate(&by_draw.iter().map(|draw| draw[observation]).collect::<Vec<_>>());
                scores.elpd += loo.elpd;
                scores.largest_k =
                    scores.largest_k.into_iter().chain(loo.pareto_k).reduce(f64::max);
                scores.unreliable += usize::from(loo.pareto_k.is_some_and(|k| k > k_limit));
            }
            scores
        };
        (0..design.modules.len()).map(of_module).collect()
    };
    let outings = (0..design.outings.len()).into_par_iter().filter(|&outing| is_wanted(outing));
    let mut by_module = vec![Vec::new(); design.modules.len()];
    for scores in outings.map(of_outing).collect::<Vec<_>>() {
        for (all, one) in by_module.iter_mut().zip(scores) {
            all.extend((one.observations > 0).then_some(one));
        }
    }
    by_module
}
