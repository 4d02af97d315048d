//! `check`: the log density and gradient from the native kernels, from Stan and from finite differences.

use std::ops::Range;

use anyhow::Result;
use rand::{Rng, RngExt};
use rayon::prelude::*;

use super::{Disagreement, Probe};
use crate::config::SamplerConfig;
use crate::model::Model;
use crate::native::NativeModel;
use crate::progress::Bar;
use crate::sample::{Approximation, Density, Request, random_stream, sample};
use crate::stan::Compiler;

const POINTS_PER_REGION: usize = 8;
const DIFFERENCE_TOLERANCE: f64 = 1e-6;
/// No one step suits every point, and a wrong gradient is wrong at all of them, so the best counts.
const DIFFERENCE_STEPS: [f64; 3] = [1e-2, 1e-3, 1e-4];
/// Differences are taken along about this many parameters at each point, and always the covariance's.
const MAX_DIFFERENCES: usize = 64;
/// The far tails reach this many posterior SDs from the centre.
const TAIL_SDS: f64 = 100.0;
/// There, log SDs and unconstrained correlations span this: SDs of 0.007 to 4.5 log-odds. Above
/// that the effects' precision matrix is so ill conditioned that both sides lose digits.
const TAIL_COVARIANCE: Range<f64> = -5.0..1.5;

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
    let request = Request { chains: 1, draws: 25 * POINTS_PER_REGION, ..Request::first(sampler) };
    let draws = sample(&model.native, &model.native, &request, &Bar::hidden())?
        .constrain(&model.native)?
        .draws;
    let mut rng = random_stream(request.seed, 0);
    let mut scattered = |sds, covariance: Range<f64>| {
        (0..POINTS_PER_REGION)
            .map(|_| scattered_point(&model.native, sds, &covariance, &mut rng))
            .collect()
    };
    let regions: [(&str, Vec<Vec<f64>>); 3] = [
        ("posterior draws", model.native.points_among(&draws, POINTS_PER_REGION)),
        ("random points", scattered(2.0, -2.0..2.0)),
        ("far tails", scattered(TAIL_SDS, TAIL_COVARIANCE)),
    ];
    let probe =
        Probe::new(&model.native, regions.iter().flat_map(|(_, points)| points.clone()).collect());
    let stan = stan
        .map(|(compiler, program)| probe.against_stan(compiler, program, &model.stan_data(&[])?))
        .transpose()?;
    let least_difference_error = |point| {
        DIFFERENCE_STEPS.into_iter().fold(f64::INFINITY, |least, step| match least {
            0.0 => least,
            _ => least.min(difference_error(&model.native, &probe, point, step)),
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

/// A uniform point in a box, drawn in towards the centre for as long as its density overflows.
fn scattered_point(
    model: &NativeModel,
    sds: f64,
    covariance: &Range<f64>,
    rng: &mut impl Rng,
) -> Vec<f64> {
    let reach =
        |i: usize| if model.last_block().contains(&i) { covariance.clone() } else { -sds..sds };
    let mut point: Vec<f64> = (0..model.dim()).map(|i| rng.random_range(reach(i))).collect();
    for _ in 0..20 {
        if model.log_density(&point) > -1e100 {
            break;
        }
        point.iter_mut().for_each(|x| *x /= 2.0);
    }
    point
}

/// Fourth-order central differences. They use the batched kernels, and so check those as well.
fn difference_error(model: &NativeModel, probe: &Probe, point: usize, step: f64) -> f64 {
    const STENCIL: [(f64, f64); 4] = [(-2.0, 1.0), (-1.0, -8.0), (1.0, 8.0), (2.0, -1.0)];
    let moved = |i: usize, steps: f64| {
        let mut moved = probe.points[point].clone();
        moved[i] += steps * step;
        moved
    };
    let stride = model.dim().div_ceil(MAX_DIFFERENCES);
    let is_due = |i: &usize| (i + point).is_multiple_of(stride) || model.last_block().contains(i);
    let due: Vec<usize> = (0..model.dim()).filter(is_due).collect();
    let neighbours: Vec<Vec<f64>> =
        due.iter().flat_map(|&i| STENCIL.map(|(steps, _)| moved(i, steps))).collect();
    let slope = |densities: &[f64]| {
        densities.iter().zip(STENCIL).map(|(density, (_, weight))| weight * density).sum::<f64>()
            / (12.0 * step)
    };
    let mut gradient = probe.native[point].1.clone();
    for (&i, densities) in due.iter().zip(model.log_densities(&neighbours).chunks(STENCIL.len())) {
        gradient[i] = slope(densities);
    }
    let rounding = 100.0 * f64::EPSILON * probe.native[point].0.abs() / step;
    probe.gradient_error(point, &gradient, rounding)
}
