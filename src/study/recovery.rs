//! A simulation study: do fits of simulated seasons find the values that generated them?

use anyhow::{Context, Result};
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::sensitivity::with_later_seed;
use super::{SeasonSize, Simulation, Truth, Value};
use crate::config::{Config, Engine};
use crate::model::Model;
use crate::model::{Estimate, Summary};
use crate::posterior::Interval;
use crate::progress::Progress;

pub struct Recovery {
    pub truth: Truth,
    pub size: SeasonSize,
    pub seasons: usize,
    /// For each coefficient, and the effects' SDs and correlations.
    pub parameters: Vec<Recovered>,
    pub coverage: Coverage,
    /// The number of each season whose draws cannot be trusted, and why.
    pub doubts: Vec<(usize, String)>,
}

pub struct Recovered {
    pub truth: Value,
    /// It is an SD of 0, the correlation of such effects, or on a scale that each fit learns anew.
    pub is_set_aside: bool,
    /// For each season that informs it: its number from 1, the posterior mean and the interval.
    pub estimates: Vec<(usize, f64, Interval)>,
}

/// The share of 95% intervals that hold the truth.
#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    pub share: f64,
    /// Its Monte Carlo standard error. Seasons are independent, and a season's intervals are not.
    pub error: f64,
    pub intervals: usize,
}

impl Coverage {
    /// From each season's truths and the summary of its fit.
    pub(super) fn of<'a>(seasons: impl Iterator<Item = (&'a Truth, &'a Summary)>) -> Self {
        let tally = |(truth, summary): (&Truth, &Summary)| {
            let judged = truth.values.iter().filter(|value| !truth.is_set_aside(value));
            let hits = judged
                .filter_map(|value| Some(covers(estimate_of(value, summary)?.interval, value)));
            hits.fold((0.0, 0.0), |(hits, all), hit| (hits + f64::from(hit), all + 1.0))
        };
        let tallies: Vec<(f64, f64)> = seasons.map(tally).collect();
        let intervals: f64 = tallies.iter().map(|one| one.1).sum();
        let share = tallies.iter().map(|one| one.0).sum::<f64>() / intervals;
        let spread = tallies.iter().map(|(hits, all)| hits - share * all).std_dev();
        // A few seasons may agree by chance, so the error is at least that of independent intervals.
        let least = (0.95 * 0.05 / intervals).sqrt();
        let error = (spread * (tallies.len() as f64).sqrt() / intervals).max(least);
        Self { share, error, intervals: intervals as usize }
    }
}

fn covers(interval: Interval, truth: &Value) -> bool {
    (interval.lower..=interval.upper).contains(&truth.value)
}

/// Single effects are left out: they share a shift with the intercept, and may be new each season.
fn estimate_of<'a>(value: &Value, summary: &'a Summary) -> Option<&'a Estimate> {
    let estimate = summary.get(&value.module, &value.term)?;
    (estimate.quantity.informed && !estimate.quantity.is_effect()).then_some(estimate)
}

impl Recovery {
    /// `settings` gives the priors, the sampler and the seed. The model is the truth's.
    pub fn run(
        truth: Truth,
        size: SeasonSize,
        seasons: usize,
        settings: &Config,
        progress: &Progress,
    ) -> Result<Self> {
        let truth = truth.with_new_levels();
        let bar = progress.bar(seasons, "seasons");
        let fit_season = |season: usize| -> Result<_> {
            let simulation = Simulation::new(
                std::slice::from_ref(&truth),
                size,
                settings.sampler.seed.get() as u32,
                season,
            )?;
            let config =
                Config { model: truth.config.model.clone(), ..with_later_seed(settings, season)? };
            let model = Model::of_teams(&simulation.into_dataset()?.teams, &config)?;
            // A first compilation should not pass in silence.
            let is_quiet = season > 0 || config.sampler.engine == Engine::Native;
            let fit = model
                .fit(&config, &if is_quiet { Progress::default() } else { progress.clone() })?;
            bar.inc(1);
            Ok((fit.doubt(), fit.summary))
        };
        let fit_season =
            |season| fit_season(season).with_context(|| format!("in season {}", season + 1));
        // Stan's engines share one compiled program, which the first season makes.
        let fits: Vec<(Option<String>, Summary)> = match settings.sampler.engine {
            Engine::Native => {
                (0..seasons).into_par_iter().map(fit_season).collect::<Result<_>>()?
            }
            _ => (0..seasons).map(fit_season).collect::<Result<_>>()?,
        };

        let recovered = |value: &Value| {
            let estimates = fits.iter().zip(1..).filter_map(|((_, summary), season)| {
                estimate_of(value, summary)
                    .map(|estimate| (season, estimate.mean, estimate.interval))
            });
            Recovered {
                truth: value.clone(),
                is_set_aside: truth.is_set_aside(value),
                estimates: estimates.collect(),
            }
        };
        Ok(Self {
            parameters: truth
                .values
                .iter()
                .map(recovered)
                .filter(|one| !one.estimates.is_empty())
                .collect(),
            coverage: Coverage::of(fits.iter().map(|fit| (&truth, &fit.1))),
            doubts: fits
                .into_iter()
                .zip(1..)
                .filter_map(|(fit, season)| Some((season, fit.0?)))
                .collect(),
            truth,
            size,
            seasons,
        })
    }
}

impl Recovered {
    pub fn means(&self) -> Vec<f64> {
        self.estimates.iter().map(|estimate| estimate.1).collect()
    }

    /// The mean error of the posterior mean, and its Monte Carlo standard error.
    pub fn bias(&self) -> (f64, f64) {
        let means = self.means();
        (
            means.iter().mean() - self.truth.value,
            means.iter().std_dev() / (means.len() as f64).sqrt(),
        )
    }

    pub fn rmse(&self) -> f64 {
        self.means().iter().map(|mean| mean - self.truth.value).quadratic_mean()
    }

    pub fn coverage(&self) -> f64 {
        self.estimates.iter().map(|estimate| f64::from(covers(estimate.2, &self.truth))).mean()
    }
}
