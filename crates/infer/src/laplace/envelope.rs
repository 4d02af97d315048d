//! Heavy-tailed distributions that are cheap to draw from: Student's t with 2 degrees of freedom.

use rand::{Rng, RngExt};
use rand_distr::Open01;

use crate::posterior::quantile;

const TAIL: f64 = 0.1;
/// The quantile at 1 − `TAIL`, for a scale of 1.
const QUANTILE_OVER_SCALE: f64 = 1.886;

/// It has a scale for each side, since a log SD has a long left tail and a short right one.
#[derive(Clone, Copy)]
pub struct SplitT {
    pub median: f64,
    pub scales: [f64; 2],
}

impl SplitT {
    pub const fn even(median: f64, scale: f64) -> Self {
        Self { median, scales: [scale; 2] }
    }

    /// One that covers these values, with scales of at least `least`.
    pub fn covering(mut values: Vec<f64>, least: f64) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let [low, median, high] = [TAIL, 0.5, 1.0 - TAIL].map(|p| quantile(&values, p));
        let scales =
            [median - low, high - median].map(|gap| (gap / QUANTILE_OVER_SCALE).max(least));
        Self { median, scales }
    }

    pub fn draw(&self, rng: &mut impl Rng) -> f64 {
        let p: f64 = rng.sample(Open01);
        let t = (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt();
        self.median + t * self.scales[usize::from(t > 0.0)]
    }

    pub fn density(&self, x: f64) -> f64 {
        let scale = self.scales[usize::from(x > self.median)];
        let base = 2.0 + ((x - self.median) / scale).powi(2);
        (scale * base * base.sqrt()).recip()
    }
}
