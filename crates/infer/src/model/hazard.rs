//! The distributions of a time, given its log rate.

use rand::{Rng, RngExt};
use rand_distr::Exp1;
use statrs::function::gamma::gamma;

const MAX_INTERVALS: usize = 20;
const MIN_ENDS_PER_INTERVAL: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub enum Hazard {
    /// Exponential times.
    Constant,
    /// Survival is exp(−(λt)^k). The auxiliary parameter is log k.
    Weibull,
    /// The hazard is λ times a ratio for each interval. The auxiliary parameters are the log ratios.
    Piecewise(Intervals),
}

/// Interval `j` is the times above `starts[j]`, up to the next start. The first includes 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Intervals {
    pub starts: Vec<f64>,
    /// The one whose ratio is 1, and is no parameter.
    pub reference: usize,
}

impl Intervals {
    /// Intervals in which about equally many times end, with the middle one as the reference.
    pub fn of_equal_ends(seconds: &[f64], ended: &[bool]) -> Self {
        let mut ends: Vec<f64> =
            seconds.iter().zip(ended).filter(|one| *one.1).map(|one| *one.0).collect();
        ends.sort_unstable_by(f64::total_cmp);
        let count = (ends.len() / MIN_ENDS_PER_INTERVAL).clamp(1, MAX_INTERVALS);
        // Half-way between two times, so that times in whole seconds lie inside their intervals.
        let cut = |j: usize| {
            let below = ends[j * ends.len() / count];
            let above = ends.get(ends.partition_point(|&time| time <= below))?;
            Some((50.0 * (below + above)).round() / 100.0)
        };
        let mut starts: Vec<f64> = [0.0].into_iter().chain((1..count).filter_map(cut)).collect();
        starts.dedup();
        let mut intervals = Self { starts, reference: 0 };
        intervals.reference = ends.get(ends.len() / 2).map_or(0, |&median| intervals.of(median));
        intervals
    }

    /// The interval that a time ends in.
    pub fn of(&self, time: f64) -> usize {
        self.starts[1..].partition_point(|&start| start < time)
    }

    /// Infinite for the last.
    pub fn width(&self, interval: usize) -> f64 {
        self.starts.get(interval + 1).unwrap_or(&f64::INFINITY) - self.starts[interval]
    }

    /// The index of an interval's log ratio among the auxiliary parameters.
    pub fn parameter(&self, interval: usize) -> Option<usize> {
        (interval != self.reference).then(|| interval - usize::from(interval > self.reference))
    }

    /// Each interval's ratio, and the cumulative hazard at its start for a rate of 1.
    pub(super) fn tabulate(&self, auxiliary: &[f64]) -> Vec<(f64, f64)> {
        let mut so_far = 0.0;
        let entry = |interval: usize| {
            let ratio = self.parameter(interval).map_or(1.0, |j| auxiliary[j].exp());
            let at_start = so_far;
            so_far += ratio * self.width(interval);
            (ratio, at_start)
        };
        (0..self.starts.len()).map(entry).collect()
    }
}

impl Hazard {
    pub fn auxiliaries(&self) -> usize {
        match self {
            Self::Constant => 0,
            Self::Weibull => 1,
            Self::Piecewise(intervals) => intervals.starts.len() - 1,
        }
    }

    /// A function from a log rate, a time and whether it ended, to the log-likelihood.
    pub(super) fn log_likelihood(&self, auxiliary: &[f64]) -> impl Fn(f64, f64, bool) -> f64 {
        let (table, shape) = (self.table(auxiliary), self.shape(auxiliary));
        move |log_rate, time, ended| {
            let (log_hazard, cumulative) = match self {
                Self::Constant => (log_rate, time * log_rate.exp()),
                Self::Weibull => {
                    let log_cumulative = shape * (log_rate + time.ln());
                    (auxiliary[0] + log_cumulative - time.ln(), log_cumulative.exp())
                }
                Self::Piecewise(intervals) => {
                    let j = intervals.of(time);
                    let ((ratio, before), rest) = (table[j], time - intervals.starts[j]);
                    let log_ratio = intervals.parameter(j).map_or(0.0, |at| auxiliary[at]);
                    (log_rate + log_ratio, log_rate.exp() * (before + ratio * rest))
                }
            };
            f64::from(ended) * log_hazard - cumulative
        }
    }

    /// A function that draws a time at a log rate, by inverting the cumulative hazard.
    pub fn sampler<R: Rng>(&self, auxiliary: &[f64]) -> impl Fn(f64, &mut R) -> f64 {
        let (table, shape) = (self.table(auxiliary), self.shape(auxiliary));
        move |log_rate, rng| {
            let (cumulative, scale): (f64, f64) = (rng.sample(Exp1), (-log_rate).exp());
            match self {
                Self::Constant => cumulative * scale,
                Self::Weibull => cumulative.powf(shape.recip()) * scale,
                Self::Piecewise(intervals) => {
                    let j = table[1..].partition_point(|entry| entry.1 < cumulative * scale);
                    intervals.starts[j] + (cumulative * scale - table[j].1) / table[j].0
                }
            }
        }
    }

    /// A function from a log rate to the mean time.
    pub fn mean(&self, auxiliary: &[f64]) -> impl Fn(f64) -> f64 {
        let (table, at_rate_1) =
            (self.table(auxiliary), gamma(1.0 + self.shape(auxiliary).recip()));
        move |log_rate| match self {
            Self::Constant => (-log_rate).exp(),
            Self::Weibull => at_rate_1 * (-log_rate).exp(),
            Self::Piecewise(intervals) => {
                let (rate, mut surviving) = (log_rate.exp(), 1.0);
                let time_in = |(j, &(ratio, _)): (usize, &(f64, f64))| {
                    let ending = -surviving * (-rate * ratio * intervals.width(j)).exp_m1();
                    surviving -= ending;
                    ending / (rate * ratio)
                };
                table.iter().enumerate().map(time_in).sum()
            }
        }
    }

    pub(super) fn table(&self, auxiliary: &[f64]) -> Vec<(f64, f64)> {
        if let Self::Piecewise(intervals) = self {
            intervals.tabulate(auxiliary)
        } else {
            Vec::new()
        }
    }

    pub(super) fn shape(&self, auxiliary: &[f64]) -> f64 {
        if *self == Self::Weibull { auxiliary[0].exp() } else { 1.0 }
    }
}
