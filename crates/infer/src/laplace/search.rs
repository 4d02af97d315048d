//! The search for the mode of the hyperparameters' approximate posterior, one axis at a time.

use crate::Result;
use crate::lanes::{Lanes, WIDTH};

/// Where an axis is probed, in its own scale.
const PROBES: Lanes<WIDTH> = [-1.5, -0.5, 0.5, 1.5];
const FIRST_SCALE: f64 = 0.3;
const MAX_SCALE: f64 = 1.0;
const MAX_PASSES: usize = 12;
/// The search ends when no axis moves by this share of its scale.
const SETTLED: f64 = 0.5;

/// The log density at a few points. The error is a cancellation.
pub type LogDensities<'a> = dyn Fn([Vec<f64>; WIDTH]) -> Result<Lanes<WIDTH>> + Sync + 'a;

pub struct Mode {
    pub point: Vec<f64>,
    /// Each axis's SD by the curvature there.
    pub scales: Vec<f64>,
}

impl Mode {
    pub fn starting_at(point: Vec<f64>) -> Self {
        Self { scales: vec![FIRST_SCALE; point.len()], point }
    }

    /// The point, with some axes moved by so many of their scales.
    pub fn moved(&self, steps: &[(usize, f64)]) -> Vec<f64> {
        let mut point = self.point.clone();
        steps.iter().for_each(|&(axis, step)| point[axis] += step * self.scales[axis]);
        point
    }

    pub fn search(&mut self, log_densities: &LogDensities) -> Result<()> {
        for _ in 0..MAX_PASSES {
            let mut is_settled = true;
            for axis in 0..self.point.len() {
                let heights = log_densities(PROBES.map(|step| self.moved(&[(axis, step)])))?;
                let (step, sd) = vertex(heights);
                self.point = self.moved(&[(axis, step)]);
                self.scales[axis] = (self.scales[axis] * sd).min(MAX_SCALE);
                is_settled &= step.abs() < SETTLED && sd > 0.5;
            }
            if is_settled {
                break;
            }
        }
        Ok(())
    }
}

/// The top and the SD of the parabola through the three highest probes, within safe limits.
fn vertex(heights: Lanes<WIDTH>) -> (f64, f64) {
    let best = (0..WIDTH).max_by(|&a, &b| heights[a].total_cmp(&heights[b])).unwrap_or(0);
    let middle = best.clamp(1, WIDTH - 2);
    let [left, centre, right] = [middle - 1, middle, middle + 1].map(|at| heights[at]);
    let curvature = 2.0 * centre - left - right;
    if !curvature.is_finite() {
        (if heights[best].is_finite() { PROBES[best] } else { 0.0 }, 0.5)
    } else if curvature <= 0.0 {
        (2.0 * PROBES[best], 2.0)
    } else {
        let top = PROBES[middle] + (right - left) / (2.0 * curvature);
        // Far from the top the scale stays, so that steps do not shrink before they get there.
        let least = if top.abs() > 1.5 { 1.0 } else { 0.05 };
        (top.clamp(-3.0, 3.0), curvature.sqrt().recip().clamp(least, 2.0))
    }
}
