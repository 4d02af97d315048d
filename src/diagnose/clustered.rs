//! Intervals that allow for dependence within a match, by a jackknife over matches.
//!
//! Let H be a module's posterior precision, and Sₘ and Hₘ one match's score and information. Leaving
//! that match out moves the estimate by δ = (H − Hₘ)⁻¹Sₘ, to one Newton step. Were its passes
//! independent, δ would have the variance e = (H − Hₘ)⁻¹ − H⁻¹. So Σδ² / Σe over the matches is the
//! design effect, which multiplies the data's share of the posterior variance. It rests on
//! (Σe)² / Σe² effective matches, and one fewer degrees of freedom for Student's t.

use std::collections::BTreeMap;

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Mat, Side};
use rustc_hash::FxHashMap;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::stretched;
use crate::design::{Design, Parameters, Quantity, Row};
use crate::infer::model::{Information, Place};
use crate::model::{Estimate, Summary};
use crate::posterior::Interval;

/// The jackknife inverts a dense matrix of a module's parameters.
const MAX_PARAMETERS: usize = 4000;
/// A term that one match all but decides cannot be judged by leaving matches out.
const MIN_MATCHES: f64 = 2.0;
/// With more degrees of freedom than this, t is as good as normal.
const MANY_DEGREES: f64 = 1e4;

#[derive(Clone, Debug)]
pub struct Clustered {
    pub quantity: Quantity,
    /// `None` for an effect, whose widening applies once it is centred within its team.
    pub posterior: Option<Interval>,
    /// `None` if it rests on too few matches.
    pub widening: Option<Widening>,
}

impl Clustered {
    pub fn interval(&self) -> Option<Interval> {
        Some(stretched(self.posterior?, self.widening?.width_ratio))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Widening {
    /// The clustered SD over the posterior SD.
    pub sd_ratio: f64,
    /// How many matches of equal weight the estimate rests on.
    pub effective_matches: f64,
    /// The clustered 95% interval's width over the posterior's.
    pub width_ratio: f64,
}

/// Also gives the widening of each weighted sum of the module's parameters.
pub fn of_module(
    design: &Design,
    index: usize,
    centre: &Parameters,
    summary: &Summary,
    sums: &[Row],
) -> (Vec<Clustered>, Vec<Option<Widening>>) {
    let (module, name) = (&design.modules[index], design.modules[index].module.to_string());
    let (submodel, places) = (&module.submodel, module.submodel.places(index));
    let indices: FxHashMap<Place, usize> = places.iter().copied().zip(0..).collect();
    let index_of = |estimate: &Estimate| indices.get(&estimate.quantity.place?).copied();
    let is_own = |one: &&Estimate| {
        one.quantity.module == name && one.quantity.informed && index_of(one).is_some()
    };
    let estimates: Vec<&Estimate> = summary.estimates.iter().filter(is_own).collect();
    let precision = |place: &Place| match *place {
        Place::Coefficient { column, .. } => module.columns()[column].prior.precision(),
        Place::Effect { block, term, .. } => centre.blocks[block].sd_of(term).powi(-2),
        _ => submodel.response.auxiliary_prior().precision(),
    };

    let mut contrasts = Mat::zeros(estimates.len() + sums.len(), places.len());
    let team_of =
        |estimate: &Estimate| estimate.quantity.unit().map(|unit| design.units[unit].team);
    for (row, &estimate) in estimates.iter().enumerate() {
        let squad = || {
            estimates
                .iter()
                .filter(|&&other| team_of(other).is_some() && team_of(other) == team_of(estimate))
        };
        let share = (squad().count() as f64).recip();
        squad().filter_map(|other| index_of(other)).for_each(|j| contrasts[(row, j)] -= share);
        index_of(estimate).inspect(|&j| contrasts[(row, j)] += 1.0);
    }
    for (row, sum) in (estimates.len()..).zip(sums) {
        sum.terms.iter().for_each(|(place, weight)| contrasts[(row, indices[place])] = *weight);
    }

    let mut by_match: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (observation, origin) in module.origins.iter().enumerate() {
        by_match
            .entry(&design.outings[origin.outing as usize].match_id)
            .or_default()
            .push(observation);
    }
    let mut widenings = if places.len() > MAX_PARAMETERS {
        vec![None; contrasts.nrows()]
    } else {
        let theta =
            [submodel.predictor.theta(index, centre), centre.auxiliary[index].clone()].concat();
        let information = submodel.information(&theta);
        let parts: Vec<Information> =
            by_match.values().map(|observations| information(observations)).collect();
        widenings(&parts, &places.iter().map(precision).collect::<Vec<_>>(), &contrasts)
    };
    let of_sums = widenings.split_off(estimates.len());
    let clustered = |(estimate, widening): (&Estimate, _)| {
        let posterior = (!estimate.quantity.is_effect()).then_some(estimate.interval);
        Clustered { quantity: estimate.quantity.clone(), posterior, widening }
    };
    (estimates.iter().copied().zip(widenings).map(clustered).collect(), of_sums)
}

/// For each row of `contrasts`, a combination of the parameters whose prior precisions are given.
fn widenings(
    parts: &[Information],
    prior_precisions: &[f64],
    contrasts: &Mat<f64>,
) -> Vec<Option<Widening>> {
    let (n, count) = (prior_precisions.len(), contrasts.nrows());
    let mut precision = Mat::from_fn(n, n, |i, j| if i == j { prior_precisions[i] } else { 0.0 });
    for Information { active, matrix: information, .. } in parts {
        for (b, &j) in active.iter().enumerate() {
            active.iter().enumerate().for_each(|(a, &i)| precision[(i, j)] += information[(a, b)]);
        }
    }
    let Ok(root) = precision.llt(Side::Lower) else { return vec![None; count] };
    let covariance = root.inverse();
    let reach = contrasts * &covariance;

    // Σδ², Σe and Σe². By Woodbury's identity, only the match's own parameters need solving for.
    let mut sums = vec![[0.0; 3]; count];
    for Information { active, score, matrix: information } in parts {
        let size = active.len();
        let within = Mat::from_fn(size, size, |a, b| covariance[(active[a], active[b])]);
        let rest = (Mat::<f64>::identity(size, size) - information * within).partial_piv_lu();
        let reach = Mat::from_fn(count, size, |c, a| reach[(c, active[a])]);
        let (moves, spread) = (&reach * rest.solve(score), &reach * rest.solve(information));
        for (c, sums) in sums.iter_mut().enumerate() {
            let expected: f64 = (0..size).map(|a| spread[(c, a)] * reach[(c, a)]).sum();
            *sums = [sums[0] + moves[c].powi(2), sums[1] + expected, sums[2] + expected.powi(2)];
        }
    }

    let widening = |(c, [squares, expected, expected_squares]): (usize, [f64; 3])| {
        let variance: f64 = (0..n).map(|j| reach[(c, j)] * contrasts[(c, j)]).sum();
        let from_prior: f64 = (0..n).map(|j| reach[(c, j)].powi(2) * prior_precisions[j]).sum();
        let data_share = 1.0 - from_prior / variance;
        let effective_matches = expected.powi(2) / expected_squares;
        let sd_ratio = (1.0 + data_share * (squares / expected - 1.0)).sqrt();
        // Satterthwaite's rule: the prior's share of the variance is known exactly.
        let freedom = ((effective_matches - 1.0) / data_share.powi(2)).min(MANY_DEGREES);
        (effective_matches >= MIN_MATCHES && sd_ratio.is_finite()).then(|| {
            let t = StudentsT::new(0.0, 1.0, freedom).expect("it is at least 1").inverse_cdf(0.975);
            let width_ratio = sd_ratio * t / Normal::standard().inverse_cdf(0.975);
            Widening { sd_ratio, effective_matches, width_ratio }
        })
    };
    sums.into_iter().enumerate().map(widening).collect()
}
