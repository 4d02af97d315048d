//! A density that can be drawn from, fitted to a log density of a few parameters by slicing it
//! along decorrelated axes. Slices keep the skew that a normal fit would lose: a log SD has a long
//! left tail and a short right one.

use faer::{Mat, Side};
use rand::{Rng, RngExt, distr::weighted::WeightedIndex};

use super::proposal::{draw_heavy, heavy_density};

/// A slice ends where the log density has fallen this far.
const DROP: f64 = 9.0;
const SEARCH_SWEEPS: usize = 3;
const SEARCH_BINS: usize = 16;
const FINAL_BINS: usize = 40;
/// Slices miss the corners where several parameters are extreme together, so this share of the
/// draws is stretched by this factor.
const WIDE_SHARE: f64 = 0.25;
const WIDE_FACTOR: f64 = 1.8;
/// The share of each axis's draws that come from a heavy-tailed law.
const HEAVY_SHARE: f64 = 0.005;

/// x = origin + axes·u, with each entry of u drawn from its own histogram.
pub struct SlicedDensity {
    origin: Vec<f64>,
    /// Upper triangular.
    axes: Mat<f64>,
    histograms: Vec<Histogram>,
}

impl SlicedDensity {
    pub fn fit(dim: usize, log_density: &dyn Fn(&[f64]) -> f64) -> Self {
        let mut fit =
            Self { origin: vec![0.0; dim], axes: Mat::identity(dim, dim), histograms: Vec::new() };
        let at = |fit: &Self, steps: &[(usize, f64)]| {
            let mut u = vec![0.0; dim];
            steps.iter().for_each(|&(axis, step)| u[axis] = step);
            log_density(&fit.point(&u))
        };
        // Move to each slice's mean in turn, and take its SD as the axis's length.
        for axis in (0..SEARCH_SWEEPS).flat_map(|_| 0..dim) {
            let (mean, sd) =
                Histogram::of(SEARCH_BINS, &|step| at(&fit, &[(axis, step)])).moments();
            fit.origin[axis] += mean * fit.axes[(axis, axis)];
            fit.axes[(axis, axis)] *= sd;
        }
        // In those units the precision has about 1 on its diagonal; differences give the rest.
        let precision = Mat::from_fn(dim, dim, |i, j| {
            let corner = |a: f64, b: f64| a * b * at(&fit, &[(i, a), (j, b)]);
            if i > j {
                -(corner(1.0, 1.0) + corner(1.0, -1.0) + corner(-1.0, 1.0) + corner(-1.0, -1.0))
                    / 4.0
            } else {
                f64::from(i == j)
            }
        });
        if let Ok(root) = precision.llt(Side::Lower) {
            root.L().solve_lower_triangular_in_place(fit.axes.as_mut().transpose_mut());
        }
        fit.histograms = (0..dim)
            .map(|axis| Histogram::of(FINAL_BINS, &|step| at(&fit, &[(axis, step)])))
            .collect();
        fit
    }

    fn point(&self, u: &[f64]) -> Vec<f64> {
        (0..u.len())
            .map(|i| self.origin[i] + (i..u.len()).map(|j| self.axes[(i, j)] * u[j]).sum::<f64>())
            .collect()
    }

    /// A point, and its log density up to a constant.
    pub fn draw(&self, rng: &mut impl Rng) -> (Vec<f64>, f64) {
        let stretch = if rng.random_bool(WIDE_SHARE) { WIDE_FACTOR } else { 1.0 };
        let draw = |histogram: &Histogram| {
            stretch
                * if rng.random_bool(HEAVY_SHARE) { draw_heavy(rng) } else { histogram.draw(rng) }
        };
        let u: Vec<f64> = self.histograms.iter().map(draw).collect();
        let density = |stretch: f64| -> f64 {
            let axis = |histogram: &Histogram, u: f64| {
                (1.0 - HEAVY_SHARE) * histogram.density(u) + HEAVY_SHARE * heavy_density(u)
            };
            self.histograms
                .iter()
                .zip(&u)
                .map(|(histogram, u)| axis(histogram, u / stretch) / stretch)
                .product()
        };
        (
            self.point(&u),
            ((1.0 - WIDE_SHARE) * density(1.0) + WIDE_SHARE * density(WIDE_FACTOR)).ln(),
        )
    }
}

struct Histogram {
    start: f64,
    width: f64,
    /// Each bin's probability.
    mass: Vec<f64>,
    bins: WeightedIndex<f64>,
}

impl Histogram {
    fn of(bins: usize, log_density: &dyn Fn(f64) -> f64) -> Self {
        // Walk out in growing steps until the density is well below the highest yet seen.
        let mut top = log_density(0.0);
        let [start, end] = [-1.0, 1.0].map(|mut step: f64| {
            while step.abs() < 1e4 {
                let height = log_density(step);
                top = top.max(height);
                if height <= top - DROP || height.is_nan() {
                    break;
                }
                step *= 1.5;
            }
            step
        });
        let width = (end - start) / bins as f64;
        let heights: Vec<f64> =
            (0..bins).map(|bin| log_density(start + (bin as f64 + 0.5) * width)).collect();
        let top = heights.iter().copied().fold(f64::MIN, f64::max);
        let weights: Vec<f64> =
            heights.iter().map(|height| (height - top).exp().max(1e-12)).collect();
        let total: f64 = weights.iter().sum();
        let mass: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        Self {
            start,
            width,
            bins: WeightedIndex::new(&mass).expect("every weight is in (0, 1]"),
            mass,
        }
    }

    /// The mean and SD.
    fn moments(&self) -> (f64, f64) {
        let expect = |f: &dyn Fn(f64) -> f64| -> f64 {
            self.mass
                .iter()
                .enumerate()
                .map(|(bin, mass)| mass * f(self.start + (bin as f64 + 0.5) * self.width))
                .sum()
        };
        let mean = expect(&|x| x);
        (mean, (expect(&|x| (x - mean).powi(2)) + self.width.powi(2) / 12.0).sqrt())
    }

    fn draw(&self, rng: &mut impl Rng) -> f64 {
        self.start + (rng.sample(&self.bins) as f64 + rng.random::<f64>()) * self.width
    }

    fn density(&self, x: f64) -> f64 {
        let bin = (x - self.start) / self.width;
        if bin < 0.0 {
            0.0
        } else {
            self.mass.get(bin as usize).map_or(0.0, |mass| mass / self.width)
        }
    }
}
