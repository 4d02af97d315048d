//! How the rate of passing changes over a spell, and what a change in that rate does to the time.

use statrs::statistics::Statistics;

use crate::design::{Design, Parameters};
use crate::infer::model::{Hazard, Place};
use crate::model::Summary;
use crate::posterior::Interval;

/// One interval of a piecewise hazard.
#[derive(Clone, Copy, Debug)]
pub struct HazardStep {
    /// In seconds. The last has no end.
    pub start: f64,
    /// Against the reference interval, where it is exactly 0.
    pub log_ratio: Interval,
}

/// Empty unless the hazard is piecewise, with more than one interval.
pub(super) fn steps(design: &Design, summary: &Summary) -> Vec<HazardStep> {
    let Some((submodel, Hazard::Piecewise(intervals))) = hazard_in(design) else {
        return Vec::new();
    };
    let step = |(at, &start): (usize, &f64)| {
        let place = intervals.parameter(at).map(|index| Place::Auxiliary { submodel, index });
        let estimate =
            summary.estimates.iter().find(|one| place.is_some() && one.quantity.place == place);
        let none = Interval { median: 0.0, lower: 0.0, upper: 0.0 };
        HazardStep { start, log_ratio: estimate.map_or(none, |estimate| estimate.interval) }
    };
    intervals.starts.iter().enumerate().filter(|_| intervals.starts.len() > 1).map(step).collect()
}

fn hazard_in(design: &Design) -> Option<(usize, &Hazard)> {
    let mut modules = design.modules.iter().enumerate();
    modules.find_map(|(index, module)| Some((index, module.response().hazard()?)))
}

/// The distribution of the time on the ball in the average situation, at the posterior mean.
#[derive(Clone, Debug)]
pub struct UsualSpell {
    hazard: Hazard,
    auxiliary: Vec<f64>,
    log_rate: f64,
}

impl Default for UsualSpell {
    fn default() -> Self {
        Self { hazard: Hazard::Constant, auxiliary: Vec::new(), log_rate: 0.0 }
    }
}

impl UsualSpell {
    pub(super) fn new(design: &Design, sample: &[Parameters], log_rate: f64) -> Self {
        let Some((index, hazard)) = hazard_in(design) else { return Self::default() };
        let mean = |at: usize| sample.iter().map(|draw| draw.auxiliary[index][at]).mean();
        let auxiliary = (0..hazard.auxiliaries()).map(mean).collect();
        Self { hazard: hazard.clone(), auxiliary, log_rate }
    }

    /// The change in the log of the mean time, when the log rate rises by `change`.
    ///
    /// That is −`change` for exponential and Weibull times, whose rate scales the time. A piecewise
    /// hazard is scaled itself, so twice the rate need not be half the time.
    pub fn log_time_ratio(&self, change: f64) -> f64 {
        if !matches!(self.hazard, Hazard::Piecewise(_)) {
            return -change;
        }
        let mean = self.hazard.mean(&self.auxiliary);
        (mean(self.log_rate + change) / mean(self.log_rate)).ln()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::model::Intervals;

    #[test]
    fn twice_a_piecewise_rate_is_not_half_the_time() {
        // Nothing ends in the first second, so the mean is 1 + 1/λ.
        let hazard = Hazard::Piecewise(Intervals { starts: vec![0.0, 1.0], reference: 1 });
        let spell = UsualSpell { hazard, auxiliary: vec![-18.0], log_rate: 0.0 };
        assert!((spell.log_time_ratio(2_f64.ln()).exp() - 0.75).abs() < 1e-6);
    }
}
