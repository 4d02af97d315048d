//! Posterior predictive checks: the data beside seasons that the fitted model replays.

use anyhow::Result;
use rand::Rng;
use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::measures::{Gauge, Measures};
use crate::design::{Design, Module, ModuleDesign, Parameters, Response};
use crate::posterior::Interval;

/// A misfit lies this many SDs from the replicates' mean. A sound model then seldom has any.
const MISFIT_SDS: f64 = 3.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    /// Seconds on the ball for each pass. An intercept all but guarantees it.
    WaitingTime,
    /// The share of passes completed. An intercept all but guarantees it.
    CompletionRate,
    /// The root mean square gap between five quantiles of the spells and the model's, in seconds.
    TimeQuantiles,
    /// The root mean square gap in completion, over ten bins of fitted probability.
    Calibration,
    /// The share of choices that would have to move to give the model's counts by pair of
    /// positions, or in `turnover` by the winner's position.
    Pairs,
    /// The root mean square gap between a match's mean spell and the model's, in seconds.
    SpellsByMatch,
    /// The root mean square gap between a match's completion and the model's.
    CompletionByMatch,
}

#[derive(Clone, Debug)]
pub struct PredictiveCheck {
    pub module: Module,
    pub statistic: Statistic,
    pub observed: f64,
    pub replicated: Vec<f64>,
    pub expected: Interval,
    /// The parts that the statistic sums up, for quantiles, calibration and pairs.
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug)]
pub struct Cell {
    pub label: String,
    pub observed: f64,
    pub expected: Interval,
}

impl PredictiveCheck {
    /// The share of replicates above the observed value, with ties counted as half.
    pub fn p_value(&self) -> f64 {
        let worth =
            |&value: &f64| f64::from(value > self.observed) + f64::from(value >= self.observed);
        self.replicated.iter().map(worth).mean() / 2.0
    }

    /// A gap can only be too large, and the paper's two statistics can be off either way.
    pub fn misfits(&self) -> bool {
        let z = (self.observed - self.replicated.iter().mean()) / self.replicated.iter().std_dev();
        (if self.is_the_papers() { z.abs() } else { z }) > MISFIT_SDS
    }

    pub fn is_the_papers(&self) -> bool {
        matches!(self.statistic, Statistic::WaitingTime | Statistic::CompletionRate)
    }
}

/// From a replicate's number to each module's outcomes, laid out as Stan generates them.
pub type Replicate<'a> = dyn Fn(usize) -> Result<Vec<Vec<f64>>> + Sync + 'a;

pub fn checks(
    design: &Design,
    centre: &Parameters,
    replicates: usize,
    replicate: &Replicate,
    rng: &mut impl Rng,
) -> Result<Vec<PredictiveCheck>> {
    let gauges: Vec<Gauge> =
        (0..design.modules.len()).map(|index| Gauge::new(design, index, centre, rng)).collect();
    let measure = |number| {
        let outcomes = replicate(number)?.into_iter().zip(&gauges);
        Ok(outcomes.map(|(outcomes, gauge)| gauge.replicated(outcomes)).collect())
    };
    let measured: Vec<Vec<Measures>> =
        (0..replicates).into_par_iter().map(measure).collect::<Result<_>>()?;
    let of = |(index, gauge): (usize, &Gauge)| {
        let replicates: Vec<&Measures> = measured.iter().map(|season| &season[index]).collect();
        of_module(&design.modules[index], gauge, &replicates)
    };
    Ok(gauges.iter().enumerate().flat_map(of).collect())
}

fn of_module(
    module: &ModuleDesign,
    gauge: &Gauge,
    replicates: &[&Measures],
) -> Vec<PredictiveCheck> {
    let observed = gauge.observed();
    let check = |statistic, value: &dyn Fn(&Measures) -> f64, cells| {
        let replicated: Vec<f64> = replicates.iter().copied().map(value).collect();
        let expected = Interval::of(replicated.clone());
        let (module, observed) = (module.module, value(&observed));
        PredictiveCheck { module, statistic, observed, replicated, expected, cells }
    };
    let cell = |(at, label): (usize, String)| Cell {
        label,
        observed: observed.cells[at],
        expected: Interval::of(replicates.iter().map(|one| one.cells[at]).collect()),
    };
    let cells = gauge.cell_labels().into_iter().enumerate().map(cell);
    let mean_cells = means(replicates, |one| &one.cells);
    let [overall, table, spread] = match module.response() {
        Response::Normal { .. } => return Vec::new(),
        Response::Duration { .. } => {
            [Statistic::WaitingTime, Statistic::TimeQuantiles, Statistic::SpellsByMatch]
        }
        Response::Binary { .. } => {
            [Statistic::CompletionRate, Statistic::Calibration, Statistic::CompletionByMatch]
        }
        Response::Choice { .. } => {
            let choices = module.response().observations() as f64;
            let moved = |one: &Measures| {
                one.cells.iter().zip(&mean_cells).map(|(a, b)| (a - b).abs()).sum::<f64>()
                    / (2.0 * choices)
            };
            let possible = cells.filter(|cell| cell.observed + cell.expected.upper > 0.0);
            return vec![check(Statistic::Pairs, &moved, possible.collect())];
        }
    };
    let alike = vec![1.0; mean_cells.len()];
    let mut checks = vec![
        check(overall, &|one| one.overall, Vec::new()),
        check(table, &|one| gap(&one.cells, &mean_cells, &alike), cells.collect()),
    ];
    let sizes = &gauge.outings.sizes;
    if sizes.iter().filter(|&&size| size > 0.0).count() > 1 {
        let by_outing = means(replicates, |one| &one.by_outing);
        checks.push(check(spread, &|one| gap(&one.by_outing, &by_outing, sizes), Vec::new()));
    }
    checks
}

fn means(replicates: &[&Measures], part: fn(&Measures) -> &Vec<f64>) -> Vec<f64> {
    let mean = |at: usize| replicates.iter().map(|one| part(one)[at]).mean();
    (0..part(replicates[0]).len()).map(mean).collect()
}

/// The weighted root mean square difference.
fn gap(values: &[f64], expected: &[f64], weights: &[f64]) -> f64 {
    let squares = values.iter().zip(expected).zip(weights).map(|((a, b), w)| w * (a - b).powi(2));
    (squares.sum::<f64>() / weights.iter().sum::<f64>()).sqrt()
}
