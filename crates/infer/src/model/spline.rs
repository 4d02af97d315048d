//! Thin plate regression splines (Wood 2003) of one or two arguments, as independent effects.
//!
//! The spline that interpolates some knots is cut down to its smoothest directions, and scaled so
//! that its penalty is the sum of its squared coefficients. What the penalty leaves free, a line or
//! a plane, is kept apart.

use std::sync::Arc;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rustc_hash::FxHashMap;

use super::Basis;

/// An argument is rounded to the nearest of at most this many values: for a curve, and for a surface.
const GRID_VALUES: [usize; 2] = [256, 128];
/// Knots for each basis function.
const KNOTS_PER_FUNCTION: usize = 6;

type Point = [f64; 2];

#[derive(Clone, Debug)]
pub struct Spline {
    axes: Vec<Axis>,
    knots: Vec<Point>,
    /// From 1, the arguments and each knot's kernel, to the penalised functions.
    weights: Mat<f64>,
}

#[derive(Clone, Debug)]
struct Axis {
    grid: Vec<f64>,
    mean: f64,
    sd: f64,
}

/// Some rows' arguments, rounded and standardised.
pub struct Binned {
    /// Each row's index into the distinct points.
    pub bin: Arc<[u32]>,
    points: Vec<Point>,
}

impl Binned {
    /// Each row's value of one argument: the column of its unpenalised slope.
    pub fn argument(&self, axis: usize) -> impl Iterator<Item = f64> {
        self.bin.iter().map(move |&bin| self.points[bin as usize][axis])
    }
}

impl Axis {
    fn new(values: &[f64], most: usize) -> Option<Self> {
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        let (n, low, high) = (sorted.len(), *sorted.first()?, *sorted.last()?);
        let mean = sorted.iter().sum::<f64>() / n as f64;
        let sd = (sorted.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / n as f64).sqrt();
        let mut grid = sorted.clone();
        grid.dedup();
        if grid.len() > most {
            // Half are evenly spaced, and half are quantiles, which follow the data.
            let last = most / 2 - 1;
            let pair = |i: usize| {
                [low + (high - low) * i as f64 / last as f64, sorted[i * (n - 1) / last]]
            };
            grid = (0..=last).flat_map(pair).collect();
            grid.sort_unstable_by(f64::total_cmp);
            grid.dedup();
        }
        (high > low).then_some(Self { grid, mean, sd })
    }

    fn nearest(&self, value: f64) -> usize {
        let above = self.grid.partition_point(|&x| x < value).clamp(1, self.grid.len() - 1);
        above - usize::from(value - self.grid[above - 1] <= self.grid[above] - value)
    }
}

fn squared_distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)
}

/// Some of the points, each as far as it can be from those before.
fn spread_out(points: &[Point], count: usize) -> Vec<Point> {
    let (mut gaps, mut knots) = (vec![f64::INFINITY; points.len()], Vec::new());
    while knots.len() < count.min(points.len()) {
        let farthest = (0..points.len()).max_by(|&a, &b| gaps[a].total_cmp(&gaps[b]));
        let knot = points[farthest.expect("there are points")];
        gaps.iter_mut()
            .zip(points)
            .for_each(|(gap, &at)| *gap = gap.min(squared_distance(at, knot)));
        knots.push(knot);
    }
    knots
}

impl Spline {
    /// `size` counts the constant and the slopes too, as mgcv's `k` does. `None` if the arguments
    /// have too few distinct values to bend, or follow from each other.
    pub fn fit(arguments: &[Vec<f64>], size: usize) -> Option<Self> {
        let (free, most) = (arguments.len() + 1, GRID_VALUES[arguments.len() - 1]);
        let axes = arguments.iter().map(|values| Axis::new(values, most)).collect::<Option<_>>()?;
        let mut spline = Self { axes, knots: Vec::new(), weights: Mat::new() };
        let Binned { bin, points } = spline.bin(arguments);
        spline.knots = spread_out(&points, KNOTS_PER_FUNCTION * size);
        let knots = spline.knots.len();
        let functions = size.min(knots).checked_sub(free).filter(|&count| count > 0)?;

        let at_knots = spline.features(&spline.knots);
        let orthogonal = at_knots.subcols(0, free).qr().compute_Q();
        let allowed = orthogonal.subcols(free, knots - free);
        let penalty = allowed.transpose() * at_knots.subcols(free, knots) * allowed;
        let eigen = penalty.self_adjoint_eigen(Side::Lower).ok()?;
        let strength = |j: usize| eigen.S()[knots - free - 1 - j];
        let functions = (0..functions).take_while(|&j| strength(j) > 1e-9 * strength(0)).count();
        let smoothest = Mat::from_fn(knots - free, functions, |i, j| {
            eigen.U()[(i, knots - free - 1 - j)] / strength(j).sqrt()
        });
        let of_kernels = allowed * smoothest;

        // Over the rows, the functions are made orthogonal to the line and to each other.
        let mut shares = vec![0.0; points.len()];
        bin.iter().for_each(|&bin| shares[bin as usize] += 1.0 / arguments[0].len() as f64);
        let mut features = spline.features(&points);
        features.row_iter_mut().zip(&shares).for_each(|(mut row, share)| row *= share.sqrt());
        let (line, bends) =
            (features.subcols(0, free), features.subcols(free, knots) * &of_kernels);
        let gram = line.transpose() * line;
        let root =
            gram.llt(Side::Lower).ok().filter(|root| root.L()[(free - 1, free - 1)] > 1e-3)?;
        let fitted = root.solve(line.transpose() * &bends);
        let rest = bends - line * &fitted;
        let eigen = (rest.transpose() * &rest).self_adjoint_eigen(Side::Lower).ok()?;
        let total = rest.norm_l2();
        // An eigenvector's sign is arbitrary, and stored draws need the same basis again.
        let probe =
            Mat::from_fn(1, points.len(), |_, bin| (bin as f64 + 1.0).sin()) * &rest * eigen.U();
        let rotation = Mat::from_fn(functions, functions, |i, j| {
            let j = functions - 1 - j;
            eigen.U()[(i, j)] * probe[(0, j)].signum() / total
        });
        let stacked = Mat::from_fn(free + knots, functions, |i, j| {
            if i < free { -fitted[(i, j)] } else { of_kernels[(i - free, j)] }
        });
        spline.weights = stacked * rotation;
        (total > 1e-9).then_some(spline)
    }

    /// A value beyond the fitted range counts as the nearest end of it.
    pub fn bin(&self, arguments: &[Vec<f64>]) -> Binned {
        let (mut numbers, mut points) = (FxHashMap::default(), Vec::new());
        let number = |row: usize| {
            let cell: [usize; 2] = std::array::from_fn(|axis| {
                self.axes.get(axis).map_or(0, |own| own.nearest(arguments[axis][row]))
            });
            *numbers.entry(cell).or_insert_with(|| {
                points.push(std::array::from_fn(|axis| {
                    self.axes
                        .get(axis)
                        .map_or(0.0, |own| (own.grid[cell[axis]] - own.mean) / own.sd)
                }));
                points.len() as u32 - 1
            })
        };
        Binned { bin: (0..arguments[0].len()).map(number).collect(), points }
    }

    /// The penalised functions. With standard normal coefficients their sum has a root mean square
    /// of 1 over the fitted rows, so its SD is on the predictor's scale.
    pub fn bends(&self, binned: &Binned) -> Basis {
        let values = self.features(&binned.points) * &self.weights;
        let rows = values.row_iter().flat_map(|row| row.iter().copied());
        Basis { functions: values.ncols(), values: rows.collect() }
    }

    /// The same with the constant and the slopes, for a curve that is shrunk to none.
    pub fn departures(&self, binned: &Binned) -> Basis {
        let (bends, free) = (self.bends(binned), self.axes.len() + 1);
        let scale = (free as f64 + 1.0).sqrt();
        let rows = binned.points.iter().zip(0..).flat_map(|(point, bin)| {
            [&1.0].into_iter().chain(&point[..free - 1]).chain(bends.at(bin)).map(|x| x / scale)
        });
        Basis { functions: free + bends.functions, values: rows.collect() }
    }

    /// For each point: 1, its arguments, and each knot's kernel, r³ or r²·log r.
    fn features(&self, points: &[Point]) -> Mat<f64> {
        let free = self.axes.len() + 1;
        Mat::from_fn(points.len(), free + self.knots.len(), |i, j| match j.checked_sub(free) {
            None if j == 0 => 1.0,
            None => points[i][j - 1],
            Some(knot) => match squared_distance(points[i], self.knots[knot]) {
                0.0 => 0.0,
                square if free == 2 => square * square.sqrt(),
                square => square * square.ln() / 2.0,
            },
        })
    }
}
