//! A formula fitted to the hyperparameters' approximate log posterior, which needs no factorisation.
//!
//! It is the sum of a slice along each axis, and of a cubic that ties the axes together. Two groups
//! that can explain the same thing have such a tie, and so do a correlation and its SDs. The cubic is
//! in bounded functions of the axes, so far from the mode the slices rule.

use std::array::from_fn;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use rayon::prelude::*;

use super::search::{LogDensities, Mode};
use super::slice::{STEPS, Slice};
use crate::Result;
use crate::lanes::WIDTH;

/// Two axes are tied if moving them by one of these pairs of steps differs by [`MIN_TIE`] from the two slices.
const CORNERS: [[f64; 2]; 2] = [[-2.5, 1.5], [1.5, -2.5]];
const MIN_TIE: f64 = 0.08;
/// The cubic takes the strongest ties, until it has so many terms for each axis.
const TERMS_PER_AXIS: usize = 12;
/// An axis's bounded function levels off at this many of its scales, or at 1.
const REACH: f64 = 3.0;
/// No point counts as further above the formula, or is believed to be further above the mode. At an SD
/// of a billionth, rounding can make a log density anything.
const MAX_ERROR: f64 = 6.0;
/// The share of a term's sum of squares that shrinks its weight.
const RIDGE: f64 = 0.003;

pub struct Emulator {
    pub mode: Mode,
    /// The log density there.
    top: f64,
    slices: Vec<Slice>,
    /// Each is the product of three bounded functions. The one after the last axis's is 1.
    terms: Vec<[usize; 3]>,
    weights: Vec<f64>,
    /// The terms that each axis is in.
    terms_of: Vec<Vec<usize>>,
}

/// A point, with the formula's value there.
pub struct Emulated {
    pub point: Vec<f64>,
    pub log_density: f64,
    bounded: Vec<f64>,
}

pub fn evaluate(points: &[Vec<f64>], log_densities: &LogDensities) -> Result<Vec<f64>> {
    let batch = |few: &[Vec<f64>]| log_densities(from_fn(|i| few[i % few.len()].clone()));
    let mut heights =
        points.par_chunks(WIDTH).map(batch).collect::<Result<Vec<_>>>()?.into_flattened();
    heights.truncate(points.len());
    Ok(heights)
}

/// The constant, each axis's powers, and the products within ties and within pairs of ties that meet.
fn terms(dim: usize, ties: &[[usize; 2]]) -> Vec<[usize; 3]> {
    let powers = (0..dim).flat_map(|a| [[a, dim, dim], [a, a, dim], [a, a, a]]);
    let mut terms: Vec<[usize; 3]> = powers.chain([[dim; 3]]).collect();
    for (at, &[a, b]) in ties.iter().enumerate() {
        if terms.len() > TERMS_PER_AXIS * dim {
            break;
        }
        let meeting = ties[..at].iter().filter(|tie| tie.contains(&a) || tie.contains(&b));
        let thirds = meeting.flatten().filter(|&&c| c != a && c != b);
        for mut term in [dim, a, b].iter().chain(thirds).map(|&c| [a, b, c]) {
            term.sort_unstable();
            terms.extend((!terms.contains(&term)).then_some(term));
        }
    }
    terms
}

impl Emulator {
    /// Until it is fitted, it is the sum of the slices.
    pub fn new(mode: Mode, log_densities: &LogDensities) -> Result<Self> {
        let (dim, at) = (mode.point.len(), &mode);
        let along = (0..dim).flat_map(|axis| STEPS.map(|step| at.moved(&[(axis, step)])));
        let mut heights =
            evaluate(&along.chain([at.point.clone()]).collect::<Vec<_>>(), log_densities)?;
        let top = heights[heights.len() - 1];
        heights.iter_mut().for_each(|height| *height -= top);
        let slices: Vec<Slice> = heights.as_chunks().0.iter().map(Slice::new).collect();

        let pairs: Vec<[usize; 2]> = (0..dim).flat_map(|b| (0..b).map(move |a| [a, b])).collect();
        let corners =
            pairs.iter().flat_map(|&[a, b]| CORNERS.map(|[s, t]| at.moved(&[(a, s), (b, t)])));
        let heights = evaluate(&corners.collect::<Vec<_>>(), log_densities)?;
        let strength = |([a, b], heights): ([usize; 2], &[f64])| {
            let gap = |([s, t], height): ([f64; 2], &f64)| {
                height - top - slices[a].at(s) - slices[b].at(t)
            };
            (
                [a, b],
                CORNERS
                    .into_iter()
                    .zip(heights)
                    .map(gap)
                    .fold(0.0, |most, gap| gap.abs().max(most)),
            )
        };
        let mut ties: Vec<_> =
            pairs.into_iter().zip(heights.chunks(CORNERS.len())).map(strength).collect();
        ties.retain(|tie| tie.1 >= MIN_TIE);
        ties.sort_by(|a, b| b.1.total_cmp(&a.1));
        let terms = terms(dim, &ties.iter().map(|tie| tie.0).collect::<Vec<_>>());
        let with = |axis: usize| (0..terms.len()).filter(|&at| terms[at].contains(&axis)).collect();
        let (terms_of, weights) = ((0..dim).map(with).collect(), vec![0.0; terms.len()]);
        Ok(Self { mode, top, slices, terms, weights, terms_of })
    }

    /// The number of values that a fit finds.
    pub fn unknowns(&self) -> usize {
        self.terms.len()
    }

    fn slice(&self, axis: usize, x: f64) -> f64 {
        self.slices[axis].at((x - self.mode.point[axis]) / self.mode.scales[axis])
    }

    fn bounded(&self, axis: usize, x: f64) -> f64 {
        let (step, reach) = (x - self.mode.point[axis], (REACH * self.mode.scales[axis]).min(1.0));
        step / (step * step + reach * reach).sqrt()
    }

    fn term(&self, index: usize, bounded: &[f64]) -> f64 {
        let [a, b, c] = self.terms[index];
        bounded[a] * bounded[b] * bounded[c]
    }

    fn cubic(&self, terms: impl Iterator<Item = usize>, bounded: &[f64]) -> f64 {
        terms.map(|index| self.weights[index] * self.term(index, bounded)).sum()
    }

    pub fn at(&self, point: Vec<f64>) -> Emulated {
        let axes = || point.iter().enumerate();
        let bounded: Vec<f64> =
            axes().map(|(axis, &x)| self.bounded(axis, x)).chain([1.0]).collect();
        let of_slices: f64 = axes().map(|(axis, &x)| self.slice(axis, x)).sum();
        Emulated {
            log_density: of_slices + self.cubic(0..self.terms.len(), &bounded),
            point,
            bounded,
        }
    }

    /// How far the log density at a point, which is `height`, is above the formula.
    pub fn error(&self, point: &[f64], height: f64) -> f64 {
        height - self.top - self.at(point.to_vec()).log_density
    }

    /// Moves one axis if `accept` takes the log density that would follow.
    pub fn try_move(
        &self,
        at: &mut Emulated,
        axis: usize,
        x: f64,
        accept: impl FnOnce(f64) -> bool,
    ) -> bool {
        let share = |x: f64, bounded: &[f64]| {
            self.slice(axis, x) + self.cubic(self.terms_of[axis].iter().copied(), bounded)
        };
        let before = share(at.point[axis], &at.bounded);
        let earlier = std::mem::replace(&mut at.bounded[axis], self.bounded(axis, x));
        let log_density = at.log_density + (share(x, &at.bounded) - before);
        let is_accepted = accept(log_density);
        match is_accepted {
            true => (at.point[axis], at.log_density) = (x, log_density),
            false => at.bounded[axis] = earlier,
        }
        is_accepted
    }

    /// Least squares on points and their log densities. One that is far below the formula so far, or far
    /// out in a tail, counts less. One above it counts in full, since a chain would stick there.
    pub fn fit(&mut self, points: &[Vec<f64>], heights: &[f64]) {
        let (unknowns, typical_drop) = (self.unknowns(), 3.0 + self.slices.len() as f64 / 2.0);
        let (mut rows, mut errors) = (Mat::zeros(unknowns, points.len()), Col::zeros(points.len()));
        for (index, (point, height)) in points
            .iter()
            .zip(heights)
            .enumerate()
            .filter(|one| (f64::MIN..self.top + MAX_ERROR).contains(one.1.1))
        {
            let (at, height) = (self.at(point.clone()), height - self.top);
            let error = (height - at.log_density).min(MAX_ERROR);
            let drop = -height.max(at.log_density) / typical_drop;
            let weight = drop.max(1.0).powi(-2) / (1.0 + error.min(0.0).powi(2) / 4.0).sqrt();
            (0..unknowns)
                .for_each(|term| rows[(term, index)] = weight * self.term(term, &at.bounded));
            errors[index] = weight * (error + self.cubic(0..unknowns, &at.bounded));
        }
        let mut normal = &rows * rows.transpose();
        (0..unknowns).for_each(|i| normal[(i, i)] += RIDGE * (normal[(i, i)] + 1.0));
        if let Ok(root) = normal.llt(Side::Lower) {
            self.weights = root.solve(&rows * &errors).iter().copied().collect();
        }
    }
}
