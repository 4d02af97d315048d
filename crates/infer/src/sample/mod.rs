//! Exact samplers.

mod blocks;
mod chains;
mod independence;
mod nuts;
mod path;
mod sweeps;
mod target;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand_distr::StandardNormal;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use crate::monitor::Monitor;
use crate::monitor::advance;
use crate::posterior::Draws;
use crate::{Density, NativeModel, Result};
use blocks::Blocks;

/// What draws from the density.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// `blocks` where its proposals fit the posterior, and `nuts` elsewhere.
    Auto,
    /// Metropolis–Hastings with proposals from a normal expansion.
    Blocks,
    /// The No-U-Turn sampler.
    Nuts,
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// What one run of a sampler is asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    pub method: Method,
    pub chains: usize,
    pub draws: usize,
    pub warmup: usize,
    pub seed: u32,
    /// The acceptance statistic that NUTS tunes its step size for.
    pub target_acceptance: f64,
}

/// How a run went.
#[derive(Clone, Debug, Serialize)]
pub struct Health {
    /// `blocks` or `nuts`.
    pub method: Method,
    /// Of `blocks`: the share of proposals accepted, in the part of the model where it is least.
    pub acceptance: Option<f64>,
    /// Of `blocks`: the largest Pareto shape of the tail of its joint proposals' importance weights.
    pub pareto_k: Option<f64>,
    /// Of `blocks`: the proposals fit so badly somewhere that the chains may have missed part of the posterior.
    pub heavy_tail: bool,
    /// Of `nuts`: divergent transitions after warm-up.
    pub divergences: usize,
    /// Why `auto` chose `nuts`, if it did.
    pub fallback: Option<String>,
}

impl Health {
    pub fn of_nuts(divergences: usize) -> Self {
        Self {
            method: Method::Nuts,
            acceptance: None,
            pareto_k: None,
            heavy_tail: false,
            divergences,
            fallback: None,
        }
    }
}

pub struct Run {
    pub chains: Vec<Chain>,
    /// The sampler's own columns, `lp__` first. That is the log density of the raw point.
    statistic_names: &'static [&'static str],
    pub health: Health,
    /// Its chains go on from the ends of the run before.
    pub continues: bool,
}

#[derive(Default)]
pub struct Chain {
    /// Points of effects or, from [`sample_unaided`], the density's own.
    pub points: Vec<Vec<f64>>,
    /// Draw by draw, the sampler's own columns.
    statistics: Vec<f64>,
}

/// Draws from `model`'s own density or, with its help, from another of the same raw points. Chains
/// run in parallel. Each has its own random stream, so threads change nothing.
pub fn sample(
    model: &NativeModel,
    other: Option<&dyn Density>,
    request: &Request,
    monitor: &dyn Monitor,
) -> Result<Run> {
    Sampler::new(model, other).run(request, monitor)
}

/// The same, for one request after another.
pub struct Sampler<'a> {
    model: &'a NativeModel,
    other: Option<&'a dyn Density>,
    /// The last request, if `blocks` met it.
    last: Option<(Request, Blocks<'a>)>,
}

impl<'a> Sampler<'a> {
    pub fn new(model: &'a NativeModel, other: Option<&'a dyn Density>) -> Self {
        Self { model, other, last: None }
    }

    /// If the request is the last one with more draws, the run may hold only those.
    pub fn run(&mut self, request: &Request, monitor: &dyn Monitor) -> Result<Run> {
        let is_shorter = |(last, _): &(Request, _)| {
            last.draws < request.draws && Request { draws: request.draws, ..*last } == *request
        };
        let (last, mut fallback) = (self.last.take().filter(is_shorter), None);
        if request.method != Method::Nuts {
            let mut blocks = match last {
                Some((_, blocks)) => blocks,
                None => Blocks::new(self.model, self.other, request, monitor)?,
            };
            fallback = blocks.misfit().filter(|_| request.method == Method::Auto);
            if fallback.is_none() {
                let run = blocks.run_to(request.draws, monitor)?;
                if request.method == Method::Blocks || !run.health.heavy_tail {
                    self.last = Some((*request, blocks));
                    return Ok(run);
                }
                fallback =
                    Some("the posterior has heavier tails than the proposals of blocks".to_owned());
            }
        }
        let mut run = guided_nuts(self.model, self.other, request, monitor)?;
        run.health.fallback = fallback;
        Ok(run)
    }
}

/// `nuts`, standardised by the model's approximation.
fn guided_nuts(
    model: &NativeModel,
    other: Option<&dyn Density>,
    request: &Request,
    monitor: &dyn Monitor,
) -> Result<Run> {
    let (metric, density) = (model.metric(), other.unwrap_or(model));
    let start =
        |rng: &mut ChaCha8Rng| (0..density.dim()).map(|_| rng.sample(StandardNormal)).collect();
    let mut run =
        nuts::run(&nuts::Standardised { density, metric: &metric }, &start, request, monitor)?;
    let points = run.chains.par_iter_mut().flat_map(|chain| &mut chain.points);
    points.for_each(|point| *point = model.to_effects(metric.point(point)));
    Ok(run)
}

/// `nuts` on a density that has no approximation, from Stan's own starting points.
pub fn sample_unaided(
    density: &dyn Density,
    request: &Request,
    monitor: &dyn Monitor,
) -> Result<Run> {
    let start =
        |rng: &mut ChaCha8Rng| (0..density.dim()).map(|_| rng.random_range(-2.0..2.0)).collect();
    nuts::run(density, &start, request, monitor)
}

impl Run {
    /// With a column for each of the model's places.
    pub fn draws(self, model: &NativeModel) -> Draws {
        let places = model.model.places();
        let names = places.iter().map(|&place| model.model.column_name(place)).collect();
        let constrain = |_| {
            Ok::<_, std::convert::Infallible>(|point: Vec<f64>| {
                let parameters = model.layout.parameters(&model.model, &point);
                Ok(places.iter().map(|&place| parameters.get(place)).collect())
            })
        };
        let Ok(draws) = self.draws_by(names, constrain);
        draws
    }

    /// `constrain` gives, for a chain's number, a function from a point to its row.
    pub fn draws_by<E: Send, F: FnMut(Vec<f64>) -> std::result::Result<Vec<f64>, E>>(
        self,
        names: Vec<String>,
        constrain: impl Fn(usize) -> std::result::Result<F, E> + Sync,
    ) -> std::result::Result<Draws, E> {
        let names: Vec<String> =
            self.statistic_names.iter().map(|&name| name.to_owned()).chain(names).collect();
        let chains = self.chains.into_par_iter().enumerate().map(|(index, chain)| {
            let (mut row_of, mut rows) =
                (constrain(index)?, Vec::with_capacity(names.len() * chain.points.len()));
            for (point, statistics) in
                chain.points.into_iter().zip(chain.statistics.chunks(self.statistic_names.len()))
            {
                rows.extend(statistics);
                rows.extend(row_of(point)?);
            }
            Ok(rows)
        });
        let chains = chains.collect::<std::result::Result<_, E>>()?;
        Ok(Draws::new(names, chains))
    }
}
