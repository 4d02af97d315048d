//! Intervals that allow for dependence within a match, by a jackknife over matches.
//!
//! Let H be a module's posterior precision, and Sₘ and Hₘ one match's score and information. Leaving
//! that match out moves the estimate by δ = (H − Hₘ)⁻¹Sₘ, to one Newton step. Were its passes
//! independent, δ would have the variance e = (H − Hₘ)⁻¹ − H⁻¹. So Σδ² / Σe over the matches is the
//! design effect, which multiplies the data's share of the posterior variance. It rests on
//! (Σe)² / Σe² effective matches, and one fewer degrees of freedom for Student's t.

use faer::linalg::solvers::{DenseSolveCore, Solve};
use faer::{Mat, Side};
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

use super::patterns::Patterns;
use super::scores::{MatchPart, match_parts};
use super::stretched;
use crate::config::Family;
use crate::design::{Design, Parameters, Quantity};
use crate::posterior::{Estimate, Interval, Summary};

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

/// The module's parameters are its coefficients, then any log shape or any effects. The summary
/// lists them in that order too. Also gives the widening of each weighted sum of coefficients.
pub fn of_module(
    design: &Design,
    patterns: &Patterns,
    centre: &Parameters,
    summary: &Summary,
    sums: &[Vec<f64>],
) -> (Vec<Clustered>, Vec<Option<Widening>>) {
    let module = &design.modules[patterns.module];
    let name = module.module.to_string();
    let estimates: Vec<&Estimate> =
        summary.estimates.iter().filter(|estimate| estimate.quantity.module == name).collect();
    let priors = design.coefficient_priors(patterns.module);
    let mut precisions: Vec<f64> = priors.iter().map(|prior| prior.precision()).collect();
    if let Some(effect) = patterns.effect {
        precisions.resize(estimates.len(), centre.effect_sd[effect].powi(-2));
    }
    let team_of = |j: usize| {
        let quantity = &estimates[j].quantity;
        quantity.unit().filter(|_| quantity.informed).map(|unit| design.units[unit].team)
    };
    let mut squads = vec![0.0; design.teams.len()];
    (0..estimates.len()).filter_map(team_of).for_each(|team| squads[team] += 1.0);
    let contrasts = Mat::from_fn(estimates.len() + sums.len(), estimates.len(), |i, j| {
        if let Some(sum) = i.checked_sub(estimates.len()) {
            return sums[sum].get(j).copied().unwrap_or(0.0);
        }
        let shared = team_of(i).filter(|&team| team_of(j) == Some(team));
        f64::from(i == j) - shared.map_or(0.0, |team| 1.0 / squads[team])
    });
    let shape = (module.family == Family::Weibull).then_some(module.columns.len());
    let parts = match_parts(design, patterns, centre, estimates.len(), shape);
    let clustered = |(estimate, widening): (&Estimate, _)| {
        let posterior = (!estimate.quantity.is_effect()).then_some(estimate.interval);
        Clustered { quantity: estimate.quantity.clone(), posterior, widening }
    };
    let mut widenings = widenings(&parts, &precisions, &contrasts);
    let of_sums = widenings.split_off(estimates.len());
    let all = estimates.iter().copied().zip(widenings);
    (all.filter(|(estimate, _)| estimate.quantity.informed).map(clustered).collect(), of_sums)
}

/// For each row of `contrasts`, a combination of the parameters whose prior precisions are given.
fn widenings(
    parts: &[MatchPart],
    prior_precisions: &[f64],
    contrasts: &Mat<f64>,
) -> Vec<Option<Widening>> {
    let (n, count) = (prior_precisions.len(), contrasts.nrows());
    let mut precision = Mat::from_fn(n, n, |i, j| if i == j { prior_precisions[i] } else { 0.0 });
    for MatchPart { active, information, .. } in parts {
        for (b, &j) in active.iter().enumerate() {
            active.iter().enumerate().for_each(|(a, &i)| precision[(i, j)] += information[(a, b)]);
        }
    }
    let Ok(root) = precision.llt(Side::Lower) else { return vec![None; count] };
    let covariance = root.inverse();
    let reach = contrasts * &covariance;

    // Σδ², Σe and Σe². By Woodbury's identity, only the match's own parameters need solving for.
    let mut sums = vec![[0.0; 3]; count];
    for MatchPart { active, score, information } in parts {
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
