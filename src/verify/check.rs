//! `check`: the log density and gradient from the native kernels, from Stan and from finite differences.

use anyhow::Result;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::{Disagreement, Probe};
use crate::config::SamplerConfig;
use crate::infer::{Density, Metric, NativeModel, random_stream};
use crate::model::Model;
use crate::sample::Request;
use crate::stan::Compiler;

const POINTS_PER_REGION: usize = 8;
const DIFFERENCE_TOLERANCE: f64 = 1e-6;
/// No one step suits every point, and a wrong gradient is wrong at all of them, so the best counts.
const DIFFERENCE_STEPS: [f64; 3] = [1e-2, 1e-3, 1e-4];
/// Differences are taken along about this many parameters at each point, and always the SDs and correlations.
const MAX_DIFFERENCES: usize = 64;
/// The far tails reach this many posterior SDs from the centre.
const TAIL_SDS: f64 = 100.0;
/// There, log SDs and unconstrained correlations reach this many.
const TAIL_HYPER_SDS: f64 = 4.0;

pub struct Check {
    pub regions: Vec<CheckedRegion>,
}

pub struct CheckedRegion {
    pub name: &'static str,
    /// `None` without a compiler.
    pub stan: Option<Disagreement>,
    /// The relative error of the gradient against finite differences, beyond their own rounding error.
    pub differences: f64,
}

impl CheckedRegion {
    pub fn passes(&self) -> bool {
        self.stan.is_none_or(|stan| stan.is_within_tolerance())
            && self.differences <= DIFFERENCE_TOLERANCE
    }
}

impl Check {
    pub fn passes(&self) -> bool {
        self.regions.iter().all(CheckedRegion::passes)
    }
}

/// Checks the native density of `model` against finite differences and, if given, a Stan program.
pub fn check(
    model: &Model,
    stan: Option<(&Compiler, &str)>,
    sampler: &SamplerConfig,
) -> Result<Check> {
    let request = Request { chains: 1, draws: 25 * POINTS_PER_REGION, ..sampler.request() };
    let draws = model.sample(None, &request, &())?.draws;
    let (metric, mut rng) = (model.native.metric(), random_stream(request.seed, 0));
    let mut scattered = |sds| {
        (0..POINTS_PER_REGION)
            .map(|_| scattered_point(&model.native, &metric, sds, &mut rng))
            .collect()
    };
    let regions: [(&str, Vec<Vec<f64>>); 3] = [
        ("posterior draws", model.points_among(&draws, POINTS_PER_REGION)?),
        ("random points", scattered([2.0, 2.0])),
        ("far tails", scattered([TAIL_SDS, TAIL_HYPER_SDS])),
    ];
    let probe =
        Probe::new(&model.native, regions.iter().flat_map(|(_, points)| points.clone()).collect());
    let stan = stan
        .map(|(compiler, program)| probe.against_stan(compiler, program, &model.stan_data(&[])?))
        .transpose()?;
    let least_difference_error = |point| {
        DIFFERENCE_STEPS.into_iter().fold(f64::INFINITY, |least, step| match least {
            0.0 => least,
            _ => least.min(difference_error(&model.native, &metric, &probe, point, step)),
        })
    };
    let regions = regions.iter().enumerate().map(|(index, &(name, _))| {
        let points = index * POINTS_PER_REGION..(index + 1) * POINTS_PER_REGION;
        CheckedRegion {
            name,
            stan: stan.as_ref().map(|stan| Probe::worst(&stan[points.clone()])),
            differences: points
                .into_par_iter()
                .map(least_difference_error)
                .reduce(|| 0.0, f64::max),
        }
    });
    Ok(Check { regions: regions.collect() })
}

/// A uniform point within so many posterior SDs, of the latent values and of the hyperparameters.
/// It is drawn in towards the centre for as long as its density overflows.
fn scattered_point(
    model: &NativeModel,
    metric: &Metric,
    sds: [f64; 2],
    rng: &mut impl Rng,
) -> Vec<f64> {
    let reach = |i: usize| sds[usize::from(i >= model.layout.latent_dim)];
    let mut standard: Vec<f64> =
        (0..model.dim()).map(|i| rng.random_range(-reach(i)..reach(i))).collect();
    for _ in 0..20 {
        if model.log_density(&metric.point(&standard)) > -1e100 {
            break;
        }
        standard.iter_mut().for_each(|x| *x /= 2.0);
    }
    metric.point(&standard)
}

/// Fourth-order central differences along the posterior's axes, in its SDs. They use the batched
/// kernels, and so check those as well.
fn difference_error(
    model: &NativeModel,
    metric: &Metric,
    probe: &Probe,
    point: usize,
    step: f64,
) -> f64 {
    const STENCIL: [(f64, f64); 4] = [(-2.0, 1.0), (-1.0, -8.0), (1.0, 8.0), (2.0, -1.0)];
    let ((density, gradient), centre) = (&probe.native[point], &probe.points[point]);
    let stride = model.dim().div_ceil(MAX_DIFFERENCES);
    let is_due = |i: &usize| (i + point).is_multiple_of(stride) || *i >= model.layout.latent_dim;
    let [mut exact, mut differences] = [(); 2].map(|()| vec![0.0; model.dim()]);
    for i in (0..model.dim()).filter(is_due) {
        let direction = metric.direction(i);
        let moved =
            |steps: f64| centre.iter().zip(&direction).map(|(x, d)| x + steps * step * d).collect();
        let densities = model.log_densities(&STENCIL.map(|(steps, _)| moved(steps)));
        let weighted = densities.iter().zip(STENCIL).map(|(density, (_, weight))| weight * density);
        differences[i] = weighted.sum::<f64>() / (12.0 * step);
        exact[i] = gradient.iter().zip(&direction).map(|(slope, d)| slope * d).sum();
    }
    probe.gradient_error(&exact, &differences, 100.0 * f64::EPSILON * density.abs() / step)
}
