//! A piecewise constant hazard through the exponential kernel.
//!
//! A time that ends in interval j has the exposure Cⱼ + rⱼ·(time − start), where r is the interval's
//! ratio and C the cumulative hazard at its start.

use crate::lanes::{Lanes, add_product, mul};
use crate::model::Intervals;

/// r and C of each interval, and the derivatives of the summed terms by them.
pub struct Baseline<const L: usize> {
    pub values: Vec<[Lanes<L>; 2]>,
    pub adjoints: Vec<[Lanes<L>; 2]>,
}

impl<const L: usize> Baseline<L> {
    #[inline(always)]
    pub fn new(intervals: Option<&Intervals>, log_ratios: &[Lanes<L>]) -> Self {
        let (mut values, mut so_far) = (Vec::new(), [0.0; L]);
        if let Some(intervals) = intervals {
            for j in 0..intervals.starts.len() {
                let ratio =
                    intervals.parameter(j).map_or([1.0; L], |at| log_ratios[at].map(f64::exp));
                values.push([ratio, so_far]);
                add_product(&mut so_far, ratio, [intervals.width(j); L]);
            }
        }
        Self { adjoints: vec![[[0.0; L]; 2]; values.len()], values }
    }

    /// Subtracts the summed terms' derivatives by the log ratios.
    #[inline(always)]
    pub fn backpropagate(&self, intervals: &Intervals, gradient: &mut [Lanes<L>]) {
        let mut later = [0.0; L];
        for (j, &[mut by_ratio, by_cumulative]) in self.adjoints.iter().enumerate().rev() {
            if j + 1 < self.values.len() {
                add_product(&mut by_ratio, later, [intervals.width(j); L]);
            }
            if let Some(at) = intervals.parameter(j) {
                add_product(&mut gradient[at], mul(by_ratio, self.values[j][0]), [-1.0; L]);
            }
            add_product(&mut later, by_cumulative, [1.0; L]);
        }
    }
}
