//! Sampling on until the draws can be trusted.

use anyhow::Result;

use super::{MAX_RHAT, MIN_ESS, Summary};
use crate::config::{Method, SamplerConfig};
use crate::design::Quantity;
use crate::fault;
use crate::posterior::Draws;
use crate::progress::{Bar, Progress};
use crate::sample::Request;
use crate::stan::Sampled;

/// One run of an engine. It gets the draws of the run before, in case it can go on from them.
pub(super) type Runner<'a> = dyn FnMut(&Request, Option<Draws>, &Bar) -> Result<Sampled> + 'a;

pub struct Fit {
    pub sampled: Sampled,
    pub summary: Summary,
}

impl Fit {
    /// Why the draws cannot be trusted, and what to try.
    pub fn doubt(&self) -> Option<String> {
        let (health, worst) = (&self.sampled.health, self.summary.worst());
        let doubt = if health.heavy_tail {
            Some(fault!(
                "the posterior has heavier tails than the proposals of `blocks`, so intervals may be too narrow";
                "use --method auto"
            ))
        } else if health.divergences > 0 {
            Some(fault!(
                "{} transitions diverged, even with short steps", health.divergences;
                "lower `priors.coefficient_sd`, or drop a covariate that has few observations"
            ))
        } else if !worst.has_converged() {
            let other_method = if health.method == Method::Blocks {
                "try --method nuts"
            } else {
                "fit fewer covariates"
            };
            Some(fault!(
                "not converged: R-hat is {:.3} (at most {MAX_RHAT} is needed), bulk ESS {:.0} and tail ESS {:.0} (at least {MIN_ESS})", worst.rhat, worst.ess_bulk, worst.ess_tail;
                "raise `sampler.max_draws` or `sampler.chains`, or {other_method}"
            ))
        } else {
            None
        };
        doubt.map(|fault| fault.to_string())
    }
}

/// Repeats `run` with longer chains, shorter steps or the other sampler, until nothing is in doubt or
/// nothing is left to try. The seed stays, so a longer chain starts with the draws of the shorter one.
pub(super) fn sample_until_converged(
    quantities: &dyn Fn(&Draws) -> Vec<Quantity>,
    config: &SamplerConfig,
    progress: &Progress,
    run: &mut Runner,
) -> Result<Fit> {
    let (mut request, mut stricter) =
        (config.request(), SamplerConfig::TARGET_ACCEPTANCES[1..].iter());
    let (mut label, mut earlier, mut fallback) = ("sampling", None, None);
    loop {
        progress.ensure_not_cancelled()?;
        let mut sampled = run(&request, earlier.take(), &progress.bar(0, label))?;
        fallback = sampled.health.fallback.or(fallback);
        sampled.health.fallback = fallback.clone();
        if fallback.is_some() {
            request.method = Method::Nuts;
        }
        let summary = {
            let _spinner = progress.spinner("summarising the draws");
            Summary::new(&quantities(&sampled.draws), &sampled.draws)?
        };
        let worst = summary.worst();
        let ess = worst.ess_bulk.min(worst.ess_tail);
        // One stall can spoil a first run, and `nuts` costs hundreds of times more.
        let ess_at_cap = ess * config.max_draws.get() as f64 / request.draws as f64;
        let is_crawling = request.draws > config.draws.get() && ess_at_cap < MIN_ESS;
        let is_at_cap = request.draws >= config.max_draws.get();
        let may_leave_blocks =
            request.method == Method::Auto && sampled.health.method == Method::Blocks;
        if sampled.health.divergences > 0
            && let Some(&target) = stricter.next()
        {
            request.target_acceptance = target;
            label = "sampling with shorter steps";
        } else if !worst.has_converged() && may_leave_blocks && (is_crawling || is_at_cap) {
            fallback = Some("blocks did not converge".to_owned());
            request = Request { method: Method::Nuts, ..config.request() };
        } else if !worst.has_converged() && !is_at_cap {
            // Only `blocks` goes on from where it was, so only it can afford small steps.
            let least = if sampled.health.method == Method::Blocks { 1.5 } else { 2.0 };
            let growth = (1.25 * MIN_ESS / ess).clamp(least, 8.0);
            request.draws = ((request.draws as f64 * growth) as usize).min(config.max_draws.get());
            label = "sampling on";
        } else {
            return Ok(Fit { sampled, summary });
        }
        earlier = Some(sampled.draws);
    }
}
