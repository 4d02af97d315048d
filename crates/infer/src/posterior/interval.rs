//! A median with its central 95% interval.

use super::convergence::quantile_by;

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
        // Each rank is selected among the values from the last one's on.
        let (count, mut settled) = (values.len(), 0);
        let mut select = |rank: usize| {
            let from = if rank < settled { 0 } else { settled };
            settled = rank;
            *values[from..].select_nth_unstable_by(rank - from, f64::total_cmp).1
        };
        let [lower, median, upper] =
            [0.025, 0.5, 0.975].map(|p| quantile_by(count, &mut select, p));
        Self { median, lower, upper }
    }
}
