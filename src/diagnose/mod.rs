//! What every fit checks of itself: whether the model can replay the data, how much dependence
//! within matches widens its intervals, and how much it leans on its priors.

mod censoring;
mod clustered;
mod measures;
mod patterns;
mod power;
mod predictive;
mod replicates;
mod scores;
#[cfg(feature = "bridgestan")]
mod stan;

use anyhow::Result;
use rayon::prelude::*;

pub use clustered::{Clustered, Widening};
pub use power::{PowerScaling, SENSITIVE};
pub use predictive::{Cell, PredictiveCheck, Statistic};

use crate::config::{Config, Engine};
use crate::design::{Module, Quantity};
use crate::model::{Fit, Model};
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::sample::random_stream;
use patterns::Patterns;
use predictive::Replicate;

/// Replicated seasons, each from its own posterior draw.
const REPLICATES: usize = 200;
/// The random streams from here on are not the chains'.
const FIRST_STREAM: usize = 1 << 20;

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub predictive: Vec<PredictiveCheck>,
    /// The replicates are Stan's generated quantities, and not passflow's own.
    pub replicated_by_stan: bool,
    /// For each coefficient and effect that the data inform.
    pub clustered: Vec<Clustered>,
    /// For each coefficient that the data inform, and the effects' SDs and correlations.
    pub power_scaling: Vec<PowerScaling>,
    contrasts: Vec<Option<Widening>>,
}

impl Diagnosis {
    pub fn new(model: &Model, fit: &Fit, config: &Config, progress: &Progress) -> Result<Self> {
        Self::with_contrasts(model, fit, config, progress, &[])
    }

    /// Also clusters some sums of the coefficients of `holding`, each with a weight for every column.
    pub fn with_contrasts(
        model: &Model,
        fit: &Fit,
        config: &Config,
        progress: &Progress,
        holding_weights: &[Vec<f64>],
    ) -> Result<Self> {
        let _spinner = progress.spinner("checking the fit");
        let (design, draws) = (&model.design, &fit.sampled.draws);
        let sample = design.parameters(draws, REPLICATES)?;
        let means = fit.summary.estimates.iter().map(|one| (&one.quantity, one.mean));
        let centre = design.parameters_from(means)?;
        let patterns: Vec<Patterns> = (0..design.modules.len())
            .into_par_iter()
            .map(|module| Patterns::new(design, module, &sample[0]))
            .collect();
        let seed = config.sampler.seed.get() as u32;
        let native = |draw: usize| {
            let rng = &mut random_stream(seed, FIRST_STREAM + 1 + draw);
            let of = |patterns| replicates::outcomes(design, patterns, &sample[draw], rng);
            Ok(patterns.iter().map(of).collect())
        };
        let predictive = |replicate: &Replicate| {
            let rng = &mut random_stream(seed, FIRST_STREAM);
            predictive::checks(design, &patterns, &centre, sample.len(), replicate, rng)
        };
        let replicated_by_stan = config.sampler.engine == Engine::Bridgestan;
        let predictive = match replicated_by_stan {
            #[cfg(feature = "bridgestan")]
            true => predictive(&stan::generator(model, draws, sample.len(), config, progress)?),
            _ => predictive(&native),
        };
        let cluster = |patterns: &Patterns| {
            let is_holding = design.modules[patterns.module].module == Module::Holding;
            let sums = if is_holding { holding_weights } else { &[] };
            clustered::of_module(design, patterns, &centre, &fit.summary, sums)
        };
        let (clustered, contrasts): (Vec<_>, Vec<_>) = patterns.par_iter().map(cluster).unzip();
        Ok(Self {
            predictive: predictive?,
            replicated_by_stan,
            clustered: clustered.concat(),
            contrasts: contrasts.concat(),
            power_scaling: power::power_scaling(model, fit)?,
        })
    }

    pub fn misfits(&self) -> impl Iterator<Item = &PredictiveCheck> {
        self.predictive.iter().filter(|check| check.misfits())
    }

    /// The wider of a quantity's posterior interval and its match-clustered one, or `None` if it
    /// rests on too few matches to tell. An effect's interval must be centred within its team.
    pub fn wider(&self, quantity: &Quantity, posterior: Interval) -> Option<Interval> {
        match self.clustered.iter().find(|one| one.quantity.column == quantity.column) {
            Some(one) => Some(stretched(posterior, one.widening?.width_ratio.max(1.0))),
            None => quantity.informed.then_some(posterior),
        }
    }

    /// The same for the sum at this index of those given to [`with_contrasts`](Self::with_contrasts).
    pub fn wider_contrast(&self, index: usize, posterior: Interval) -> Option<Interval> {
        Some(stretched(posterior, (*self.contrasts.get(index)?)?.width_ratio.max(1.0)))
    }
}

fn stretched(interval: Interval, ratio: f64) -> Interval {
    let [lower, upper] = [interval.lower, interval.upper]
        .map(|end| interval.median + ratio * (end - interval.median));
    Interval { lower, upper, ..interval }
}
