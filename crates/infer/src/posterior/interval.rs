//! A median with its central 95% interval.

use super::quantile;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub median: f64,
    /// The 2.5% quantile.
    pub lower: f64,
    /// The 97.5% quantile.
    pub upper: f64,
}

impl Interval {
    pub fn of(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let [lower, median, upper] = [0.025, 0.5, 0.975].map(|p| quantile(&values, p));
        Self { median, lower, upper }
    }
}
