//! What every fit checks of itself: whether the model can replay the data, how much dependence
//! within matches widens its intervals, and how much it leans on its priors.

mod censoring;
mod clustered;
mod measures;
mod power;
mod predictive;
#[cfg(feature = "bridgestan")]
mod stan;

use anyhow::Result;
use rayon::prelude::*;

pub use clustered::{Clustered, Widening};
pub use power::{PowerScaling, SENSITIVE};
pub use predictive::{Cell, PredictiveCheck, Statistic};

use crate::config::{Config, Engine};
use crate::design::{Quantity, Row};
use crate::infer::random_stream;
use crate::model::{Fit, Model};
use crate::posterior::Interval;
use crate::progress::Progress;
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
    /// False where match effects make the posterior's own intervals true.
    pub is_clustered: bool,
    /// If so, for each coefficient and unit that the data inform.
    pub clustered: Vec<Clustered>,
    /// For each coefficient that the data inform, and the effects' SDs and correlations.
    pub power_scaling: Vec<PowerScaling>,
    contrasts: Vec<Option<Widening>>,
}

impl Diagnosis {
    pub fn new(model: &Model, fit: &Fit, config: &Config, progress: &Progress) -> Result<Self> {
        Self::with_contrasts(model, fit, config, progress, &[])
    }

    /// Also clusters some weighted sums of the parameters of the module of times.
    pub fn with_contrasts(
        model: &Model,
        fit: &Fit,
        config: &Config,
        progress: &Progress,
        sums: &[Row],
    ) -> Result<Self> {
        let _spinner = progress.spinner("checking the fit");
        let (design, draws) = (&model.design, &fit.sampled.draws);
        let sample = model.native.model.parameters(draws, REPLICATES)?;
        let means = fit.summary.all().filter_map(|one| Some((one.quantity.place?, one.mean)));
        let centre = model.native.model.parameters_from(means)?;
        let seed = config.sampler.seed.get() as u32;
        let native = |draw: usize| {
            let rng = &mut random_stream(seed, FIRST_STREAM + 1 + draw);
            let of = |index| model.native.model.draw_outcomes(index, &sample[draw], rng);
            Ok((0..design.modules.len()).map(of).collect())
        };
        let predictive = |replicate: &Replicate| {
            let rng = &mut random_stream(seed, FIRST_STREAM);
            predictive::checks(design, &centre, sample.len(), replicate, rng)
        };
        let replicated_by_stan = config.sampler.engine == Engine::Bridgestan;
        let predictive = match replicated_by_stan {
            #[cfg(feature = "bridgestan")]
            true => predictive(&stan::generator(model, draws, sample.len(), config, progress)?),
            _ => predictive(&native),
        };
        let is_clustered = !design.has_match_effects;
        let cluster = |index: usize| {
            let sums = if design.modules[index].response().hazard().is_some() { sums } else { &[] };
            clustered::of_module(design, index, &centre, &fit.summary, sums)
        };
        let modules = (0..design.modules.len()).into_par_iter().filter(|_| is_clustered);
        let (clustered, contrasts): (Vec<_>, Vec<_>) = modules.map(cluster).unzip();
        Ok(Self {
            predictive: predictive?,
            replicated_by_stan,
            is_clustered,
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
        let Some(widening) = self.contrasts.get(index) else { return Some(posterior) };
        Some(stretched(posterior, (*widening)?.width_ratio.max(1.0)))
    }
}

fn stretched(interval: Interval, ratio: f64) -> Interval {
    let [lower, upper] = [interval.lower, interval.upper]
        .map(|end| interval.median + ratio * (end - interval.median));
    Interval { lower, upper, ..interval }
}
