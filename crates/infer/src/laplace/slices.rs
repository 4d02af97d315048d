//! A density that can be drawn from, fitted to a log density by slicing it along decorrelated axes.
//! Slices keep the skew that a normal fit would lose: a log SD has a long left tail and a short
//! right one.

use faer::{Mat, Side};
use rand::{Rng, RngExt, distr::weighted::WeightedIndex};
use rand_distr::Open01;
use rayon::prelude::*;

/// A slice ends where the log density has fallen this far.
const DROP: f64 = 9.0;
const BINS: usize = 64;
const FLAT_SHARE: f64 = 0.1;
const FLAT_POWER: f64 = 0.35;
/// An axis with a larger SD than this is not turned. It has a long tail, into which a tie that holds
/// at the mode would carry the other axes.
const MAX_TURNED_SD: f64 = 0.35;
/// A weaker tie between two axes is left out.
const MIN_CORRELATION: f64 = 0.35;
/// Slices miss the corners where several parameters are extreme together, so this share of the
/// draws is stretched by this factor.
const WIDE_SHARE: f64 = 0.05;
const WIDE_FACTOR: f64 = 1.8;
/// The share of each axis's draws that come from a heavy-tailed distribution.
const HEAVY_SHARE: f64 = 0.005;
/// That is Student's t with 2 degrees of freedom and this scale.
const HEAVY_SCALE: f64 = 2.0;

type LogDensity<'a> = dyn Fn(&[f64]) -> f64 + Sync + 'a;

pub fn draw_heavy(rng: &mut impl Rng) -> f64 {
    let p: f64 = rng.sample(Open01);
    HEAVY_SCALE * (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt()
}

pub fn heavy_density(x: f64) -> f64 {
    let base = 2.0 + (x / HEAVY_SCALE).powi(2);
    (HEAVY_SCALE * base * base.sqrt()).recip()
}

/// x = origin + axes·u, with each entry of u drawn from its own histogram.
pub struct Slices {
    pub origin: Vec<f64>,
    /// Upper triangular.
    pub axes: Mat<f64>,
    histograms: Vec<Histogram>,
}

impl Slices {
    pub(super) fn at(origin: Vec<f64>) -> Self {
        Self { axes: Mat::identity(origin.len(), origin.len()), origin, histograms: Vec::new() }
    }

    fn height(&self, log_density: &LogDensity, steps: &[(usize, f64)]) -> f64 {
        let mut u = vec![0.0; self.origin.len()];
        steps.iter().for_each(|&(axis, step)| u[axis] = step);
        log_density(&self.point(&u))
    }

    /// Moves to each slice's mode in turn, and takes its SD as the axis's length.
    pub(super) fn search(&mut self, log_density: &LogDensity) {
        for axis in 0..self.origin.len() {
            let (mode, sd) =
                Histogram::of(&|step| self.height(log_density, &[(axis, step)])).mode_and_sd();
            self.origin[axis] += mode * self.axes[(axis, axis)];
            self.axes[(axis, axis)] *= sd;
        }
    }

    /// After the search: turns the axes, and slices along them.
    pub(super) fn finish(&mut self, log_density: &LogDensity) {
        let dim = self.origin.len();
        // In the search's units the precision has about 1 on its diagonal; differences give the rest.
        let even = |steps: &[(usize, f64)]| {
            let opposite: Vec<_> = steps.iter().map(|&(axis, step)| (axis, -step)).collect();
            (self.height(log_density, steps) + self.height(log_density, &opposite)) / 2.0
        };
        let (centre, along): (f64, Vec<f64>) =
            (even(&[]), (0..dim).map(|i| even(&[(i, 1.0)])).collect());
        let is_turned = |axis: usize| self.axes[(axis, axis)] < MAX_TURNED_SD;
        let between = |i: usize, j: usize| match is_turned(i) && is_turned(j) {
            true => along[i] + along[j] - centre - even(&[(i, 1.0), (j, 1.0)]),
            false => 0.0,
        };
        let row = |i: usize| (0..i).map(|j| between(i, j)).collect();
        let mixed: Vec<Vec<f64>> = (0..dim).into_par_iter().map(row).collect();
        let tie = |value: &f64| if value.abs() < MIN_CORRELATION { 0.0 } else { *value };
        let precision =
            Mat::from_fn(dim, dim, |i, j| mixed[i].get(j).map_or(f64::from(i == j), tie));
        if let Ok(root) = precision.llt(Side::Lower) {
            root.L().solve_lower_triangular_in_place(self.axes.as_mut().transpose_mut());
        }
        let slice = |axis: usize| {
            Histogram::of(&|step| self.height(log_density, &[(axis, step)])).flattened()
        };
        self.histograms = (0..dim).into_par_iter().map(slice).collect();
    }

    pub fn point(&self, u: &[f64]) -> Vec<f64> {
        (0..u.len())
            .map(|i| self.origin[i] + (i..u.len()).map(|j| self.axes[(i, j)] * u[j]).sum::<f64>())
            .collect()
    }

    /// The inverse of [`point`](Self::point).
    pub fn coordinates(&self, point: &[f64]) -> Vec<f64> {
        let mut u = Mat::from_fn(point.len(), 1, |i, _| point[i] - self.origin[i]);
        self.axes.solve_upper_triangular_in_place(&mut u);
        u.col_as_slice(0).to_vec()
    }

    /// Draws some entries of u afresh.
    pub fn redraw(&self, u: &mut [f64], axes: &[usize], rng: &mut impl Rng) {
        let stretch = if rng.random_bool(WIDE_SHARE) { WIDE_FACTOR } else { 1.0 };
        for &axis in axes {
            let is_heavy = rng.random_bool(HEAVY_SHARE);
            u[axis] =
                stretch * if is_heavy { draw_heavy(rng) } else { self.histograms[axis].draw(rng) };
        }
    }

    /// The log density with which [`redraw`](Self::redraw) gives those entries.
    pub fn log_density(&self, u: &[f64], axes: &[usize]) -> f64 {
        let density = |stretch: f64| -> f64 {
            let of_axis = |&axis: &usize| {
                let (histogram, u) = (&self.histograms[axis], u[axis] / stretch);
                ((1.0 - HEAVY_SHARE) * histogram.density(u) + HEAVY_SHARE * heavy_density(u))
                    / stretch
            };
            axes.iter().map(of_axis).product()
        };
        ((1.0 - WIDE_SHARE) * density(1.0) + WIDE_SHARE * density(WIDE_FACTOR)).ln()
    }
}

struct Histogram {
    start: f64,
    width: f64,
    /// Each bin's probability.
    mass: Vec<f64>,
    bins: WeightedIndex<f64>,
}

/// Places and heights, in order, out to where the density is well below the highest seen. Steps
/// shrink where it falls steeply, and grow where it is flat.
fn survey(log_density: &dyn Fn(f64) -> f64) -> Vec<(f64, f64)> {
    const MAX_STEPS: usize = 40;
    let centre = (0.0, log_density(0.0).max(f64::MIN));
    let (mut knots, mut top) = (vec![centre], centre.1);
    for mut step in [-1.0, 1.0] {
        let mut last = centre;
        for _ in 0..MAX_STEPS {
            let next = (last.0 + step, log_density(last.0 + step));
            let fall = last.1 - next.1;
            if fall.is_nan() || fall > 2.0 + 2.0 * (top - last.1) + DROP / 3.0 {
                step /= 2.5;
                continue;
            }
            (last, top) = (*knots.push_mut(next), top.max(next.1));
            if next.1 < top - DROP {
                break;
            }
            step *= if fall < 0.3 { 1.8 } else { 1.2 };
        }
    }
    knots.sort_by(|a, b| a.0.total_cmp(&b.0));
    knots
}

/// Between two knots, a blend of the parabolas that also pass through the knots on either side.
fn interpolate(knots: &[(f64, f64)], x: f64) -> f64 {
    let parabola = |first: usize| {
        let Some(&[(a, p), (b, q), (c, r)]) = knots
            .get(first.min(knots.len().saturating_sub(3))..)
            .and_then(|rest| rest.first_chunk())
        else {
            return 0.0;
        };
        let (left, right) = ((q - p) / (b - a), (r - q) / (c - b));
        p + (x - a) * (left + (x - b) * (right - left) / (c - a))
    };
    let below = knots.partition_point(|knot| knot.0 <= x).clamp(1, knots.len().max(2) - 1) - 1;
    let Some(&[from, to]) = knots[below..].first_chunk() else { return 0.0 };
    let share = (x - from.0) / (to.0 - from.0);
    (1.0 - share) * parabola(below.saturating_sub(1)) + share * parabola(below)
}

impl Histogram {
    fn of(log_density: &dyn Fn(f64) -> f64) -> Self {
        let knots = survey(log_density);
        let start = knots[0].0;
        let width = (knots[knots.len() - 1].0 - start).max(1e-6) / BINS as f64;
        let heights: Vec<f64> =
            (0..BINS).map(|bin| interpolate(&knots, start + (bin as f64 + 0.5) * width)).collect();
        let top = heights.iter().copied().fold(f64::MIN, f64::max);
        let weights: Vec<f64> =
            heights.iter().map(|height| (height - top).exp().max(1e-12)).collect();
        Self::with_weights(start, width, weights)
    }

    fn with_weights(start: f64, width: f64, weights: Vec<f64>) -> Self {
        let total: f64 = weights.iter().sum();
        let mass: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        Self {
            start,
            width,
            bins: WeightedIndex::new(&mass).expect("every weight is in (0, 1]"),
            mass,
        }
    }

    /// A slice holds the other axes still, where they could make up for an extreme value. So its
    /// tails are too light, and it is mixed with a low power of itself.
    fn flattened(self) -> Self {
        let total: f64 = self.mass.iter().map(|mass| mass.powf(FLAT_POWER)).sum();
        let mixed =
            |mass: &f64| (1.0 - FLAT_SHARE) * mass + FLAT_SHARE * mass.powf(FLAT_POWER) / total;
        Self::with_weights(self.start, self.width, self.mass.iter().map(mixed).collect())
    }

    fn mode_and_sd(&self) -> (f64, f64) {
        let expect = |f: &dyn Fn(f64) -> f64| -> f64 {
            self.mass
                .iter()
                .enumerate()
                .map(|(bin, mass)| mass * f(self.start + (bin as f64 + 0.5) * self.width))
                .sum()
        };
        let mean = expect(&|x| x);
        let top = (0..BINS).max_by(|&a, &b| self.mass[a].total_cmp(&self.mass[b])).unwrap_or(0);
        (
            self.start + (top as f64 + 0.5) * self.width,
            (expect(&|x| (x - mean).powi(2)) + self.width.powi(2) / 12.0).sqrt(),
        )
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
