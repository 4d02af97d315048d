//! A smooth as a table of its values, which rows then look up like any effect.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::lanes::Lanes;
use crate::model::Smooth;

pub struct SmoothTable {
    /// Its entries' places, after θ itself. There is one for each level and bin that occur together.
    pub entries: Range<usize>,
    /// The place in θ of its first coefficient.
    first: usize,
    /// For each level, the basis at each of its entries.
    bases: Vec<Mat<f64>>,
}

impl SmoothTable {
    /// Also gives each row's entry, counted from `start`.
    pub fn new(smooth: &Smooth, first: usize, start: usize) -> (Self, Vec<u32>) {
        let key = |row: usize| (smooth.level_of(row), smooth.bin[row]);
        let mut keys: Vec<(usize, u32)> = (0..smooth.bin.len()).map(key).collect();
        keys.sort_unstable();
        keys.dedup();
        let basis_of = |level: usize| {
            let own = &keys[keys.partition_point(|key| key.0 < level)
                ..keys.partition_point(|key| key.0 <= level)];
            Mat::from_fn(own.len(), smooth.basis.functions, |i, j| smooth.basis.at(own[i].1)[j])
        };
        let bases = (0..smooth.levels).map(basis_of).collect();
        let entry = |row: usize| keys.partition_point(|&other| other < key(row)) as u32;
        (
            Self { entries: start..start + keys.len(), first, bases },
            (0..smooth.bin.len()).map(entry).collect(),
        )
    }

    pub fn tabulate<const L: usize>(&self, theta: &mut [Lanes<L>]) {
        self.for_each_level(theta, |basis, coefficients, entries| {
            matmul(entries, Accum::Replace, basis, coefficients, 1.0, Par::Seq)
        });
    }

    /// Adds the derivatives by its entries to those by its coefficients.
    pub fn backpropagate<const L: usize>(&self, gradient: &mut [Lanes<L>]) {
        self.for_each_level(gradient, |basis, coefficients, entries| {
            matmul(coefficients, Accum::Add, basis.transpose(), entries, 1.0, Par::Seq)
        });
    }

    fn for_each_level<const L: usize>(
        &self,
        theta: &mut [Lanes<L>],
        step: impl Fn(MatRef<f64>, MatMut<f64>, MatMut<f64>),
    ) {
        let (own, tables) = theta.split_at_mut(self.entries.start);
        let (levels, functions) = (self.bases.len(), self.bases[0].ncols());
        let own = own[self.first..][..levels * functions].as_flattened_mut();
        let mut coefficients = MatMut::from_row_major_slice_mut(own, functions, levels * L);
        let mut next = 0;
        for (level, basis) in self.bases.iter().enumerate() {
            let entries = tables[next..][..basis.nrows()].as_flattened_mut();
            let entries = MatMut::from_row_major_slice_mut(entries, basis.nrows(), L);
            step(basis.as_ref(), coefficients.as_mut().subcols_mut(level * L, L), entries);
            next += basis.nrows();
        }
    }
}
