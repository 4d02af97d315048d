//! `crosscheck`: each of passflow's samplers against CmdStan's, in units of Monte Carlo error.

use anyhow::Result;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

use crate::config::{Config, Count, Engine, Method};
use crate::design::Quantity;
use crate::model::Model;
use crate::posterior::{Draws, effective_size, quantile, split_chains};
use crate::progress::Progress;

/// The chance that samplers of the same posterior are called different, over all comparisons.
const FALSE_ALARM: f64 = 0.001;
/// Draws from all chains, enough to see an SD that is a tenth off.
const MIN_TOTAL_DRAWS: usize = 16_000;

/// One statistic of one quantity, from two samplers.
#[derive(Clone, Debug)]
pub struct Difference {
    pub quantity: String,
    pub statistic: &'static str,
    pub ours: f64,
    pub reference: f64,
    /// The difference in Monte Carlo standard errors. Infinite if it cannot be computed.
    pub z: f64,
}

pub struct Comparison {
    pub engine: Engine,
    pub method: Method,
    /// The method that ran, which `auto` chose.
    pub ran: Method,
    /// The sampler's own doubt about its draws.
    pub doubt: Option<String>,
    /// The largest first.
    pub differences: Vec<Difference>,
}

pub struct Crosscheck {
    pub comparisons: Vec<Comparison>,
    /// CmdStan's doubt about its draws.
    pub reference_doubt: Option<String>,
    pub critical_z: f64,
}

impl Crosscheck {
    pub fn agrees(&self, comparison: &Comparison) -> bool {
        comparison.differences.iter().all(|difference| difference.z.abs() <= self.critical_z)
    }

    pub fn passes(&self) -> bool {
        self.reference_doubt.is_none()
            && self.comparisons.iter().all(|comparison| self.agrees(comparison))
    }
}

/// The largest |z| that chance explains among this many comparisons, by Bonferroni's bound.
pub fn critical_z(comparisons: usize) -> f64 {
    -Normal::standard().inverse_cdf(FALSE_ALARM / (2 * comparisons) as f64)
}

/// Fits `model` with CmdStan and with each engine and method, and compares them.
pub fn crosscheck(
    model: &Model,
    config: &Config,
    engines: &[Engine],
    methods: &[Method],
    progress: &Progress,
) -> Result<Crosscheck> {
    let fit = |engine: Engine, method: Method| {
        progress.note(&format!("Sampling with {engine} {method}"));
        let mut config = config.clone();
        config.stan.generate.clear();
        let sampler = &mut config.sampler;
        (sampler.engine, sampler.method) = (engine, method);
        sampler.draws = Count::new(
            sampler.draws.get().max(MIN_TOTAL_DRAWS.div_ceil(sampler.chains.get())) as i64,
        )?;
        model.fit(&config, progress)
    };
    let reference = fit(Engine::Cmdstan, Method::Nuts)?;
    let quantities: Vec<Quantity> =
        reference.summary.all().map(|one| one.quantity.clone()).collect();
    let mut comparisons = Vec::new();
    for &engine in engines {
        for &method in methods {
            let ours = fit(engine, method)?;
            let differences = compare(&quantities, &ours.sampled.draws, &reference.sampled.draws)?;
            comparisons.push(Comparison {
                engine,
                method,
                ran: ours.sampled.health.method,
                doubt: ours.doubt(),
                differences,
            });
        }
    }
    let count = comparisons.iter().map(|comparison| comparison.differences.len()).sum();
    Ok(Crosscheck {
        comparisons,
        reference_doubt: reference.doubt(),
        critical_z: critical_z(count),
    })
}

/// The mean, SD and 2.5% and 97.5% quantiles of every quantity, the largest difference first.
pub fn compare(
    quantities: &[Quantity],
    ours: &Draws,
    reference: &Draws,
) -> Result<Vec<Difference>> {
    let of_quantity = |quantity: &Quantity| {
        Ok(differences(
            quantity.label(),
            [ours.column(&quantity.column)?, reference.column(&quantity.column)?],
        ))
    };
    let differences: Vec<Vec<Difference>> =
        quantities.par_iter().map(of_quantity).collect::<Result<_>>()?;
    let mut differences = differences.concat();
    differences.sort_by(|a, b| b.z.abs().total_cmp(&a.z.abs()));
    Ok(differences)
}

fn differences(quantity: String, samples: [Vec<Vec<f64>>; 2]) -> Vec<Difference> {
    let sort = |mut values: Vec<f64>| {
        values.sort_unstable_by(f64::total_cmp);
        values
    };
    let sorted = samples.each_ref().map(|chains| sort(chains.concat()));
    let (means, pooled) = (sorted.each_ref().map(|values| values.mean()), sort(sorted.concat()));
    let difference = |statistic, [ours, reference]: [f64; 2], z: f64| Difference {
        quantity: quantity.clone(),
        statistic,
        ours,
        reference,
        z,
    };
    // Quantiles are compared by the share of draws below the pooled one, whose error is well estimated.
    let of_quantile = |statistic, p: f64| {
        let cut = quantile(&pooled, p);
        difference(
            statistic,
            sorted.each_ref().map(|values| quantile(values, p)),
            z_of_means(&samples, |_, x| f64::from(x <= cut)),
        )
    };
    vec![
        difference("mean", means, z_of_means(&samples, |_, x| x)),
        difference(
            "sd",
            sorted.each_ref().map(|values| values.std_dev()),
            z_of_means(&samples, |sample, x| (x - means[sample]).powi(2)),
        ),
        of_quantile("q2.5", 0.025),
        of_quantile("q97.5", 0.975),
    ]
}

/// The difference between the two samples' means of `f`, over its standard error. If the samplers
/// agree, `f` has one variance, so it is pooled; each sample has its own effective size.
fn z_of_means(samples: &[Vec<Vec<f64>>; 2], f: impl Fn(usize, f64) -> f64) -> f64 {
    let mapped = [0, 1].map(|sample| -> Vec<Vec<f64>> {
        samples[sample].iter().map(|chain| chain.iter().map(|&x| f(sample, x)).collect()).collect()
    });
    let variance = mapped.iter().flatten().flatten().variance();
    let [ours, reference] = mapped.each_ref().map(|chains| chains.iter().flatten().mean());
    // A sample that never reaches a tail has no effective size there: that of its draws stands in.
    let size = |sample: usize| {
        [&mapped[sample], &samples[sample]]
            .into_iter()
            .find_map(|chains| effective_size(&split_chains(chains)))
    };
    let inverse_sizes: Option<f64> = (0..2).map(|sample| size(sample).map(f64::recip)).sum();
    inverse_sizes
        .map(|sum| (ours - reference) / (variance * sum).sqrt())
        .filter(|z| !z.is_nan())
        .unwrap_or(f64::INFINITY)
}
