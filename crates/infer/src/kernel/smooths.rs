//! A smooth as a table of its values, which rows then look up like any effect.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::lanes::{Lanes, add_product, vectorised};
use crate::model::{Slot, Smooth};

/// Entries whose sums are taken together.
const GROUP: usize = 8;

pub struct SmoothTable {
    /// Its entries' places, after θ itself. There is one for each level and bin that occur together.
    pub entries: Range<usize>,
    levels: Vec<Level>,
}

struct Level {
    /// In θ: its coefficients, and those of the columns that the table has taken in.
    parameters: Vec<usize>,
    /// Group by group, each parameter's multiplier in each entry. A last group is filled with 0.
    basis: Vec<[f64; GROUP]>,
}

impl SmoothTable {
    /// Also gives each row's entry, counted from `start`. It takes in those of `slots` that are the
    /// same in all rows of an entry, such as the smooth's own straight part.
    pub fn new(
        smooth: &Smooth,
        first: usize,
        start: usize,
        slots: &mut Vec<Slot>,
    ) -> (Self, Vec<u32>) {
        // One row of each entry, and each row's entry among those of its level.
        let (mut examples, mut numbers) = (vec![Vec::new(); smooth.levels], FxHashMap::default());
        let number = |row: usize| {
            let own = &mut examples[smooth.level_of(row)];
            *numbers.entry((smooth.level_of(row), smooth.bin[row])).or_insert_with(|| {
                own.push(row);
                own.len() as u32 - 1
            })
        };
        let mut entries: Vec<u32> = (0..smooth.bin.len()).map(number).collect();
        let follows_entry = |slot: &mut Slot| {
            let example = |row: usize| examples[smooth.level_of(row)][entries[row] as usize];
            slot.codes.is_none()
                && (0..entries.len()).all(|row| slot.entry(row) == slot.entry(example(row)))
        };
        let taken: Vec<Slot> = slots.extract_if(.., follows_entry).collect();
        let (mut levels, mut firsts) = (Vec::new(), vec![0]);
        for (level, rows) in examples.iter().enumerate() {
            let own = (first + level..).step_by(smooth.levels).take(smooth.basis.functions);
            let parameters: Vec<usize> =
                own.chain(taken.iter().map(|slot| slot.parameters.start)).collect();
            let mut basis = vec![[0.0; GROUP]; rows.len().div_ceil(GROUP) * parameters.len()];
            for (at, &row) in rows.iter().enumerate() {
                let values = smooth.basis.at(smooth.bin[row]).iter().copied();
                let values = values.chain(taken.iter().map(|slot| slot.entry(row).1));
                basis[at / GROUP * parameters.len()..]
                    .iter_mut()
                    .zip(values)
                    .for_each(|(own, x)| own[at % GROUP] = x);
            }
            firsts.push(firsts[level] + rows.len().next_multiple_of(GROUP));
            levels.push(Level { parameters, basis });
        }
        entries
            .iter_mut()
            .enumerate()
            .for_each(|(row, entry)| *entry += firsts[smooth.level_of(row)] as u32);
        (Self { entries: start..start + firsts[smooth.levels], levels }, entries)
    }

    pub fn tabulate<const L: usize>(&self, theta: &mut [Lanes<L>]) {
        self.for_each_group(
            theta,
            #[inline(always)]
            |basis, coefficients, entries| {
                let mut sums = [[0.0; L]; GROUP];
                for (values, &coefficient) in basis.iter().zip(&*coefficients) {
                    for at in 0..GROUP {
                        add_product(&mut sums[at], coefficient, [values[at]; L]);
                    }
                }
                *entries = sums;
            },
        );
    }

    /// Adds the derivatives by its entries to those by its coefficients.
    pub fn backpropagate<const L: usize>(&self, gradient: &mut [Lanes<L>]) {
        self.for_each_group(
            gradient,
            #[inline(always)]
            |basis, coefficients, &mut entries| {
                for (values, coefficient) in basis.iter().zip(coefficients) {
                    let mut sum = *coefficient;
                    for at in 0..GROUP {
                        add_product(&mut sum, entries[at], [values[at]; L]);
                    }
                    *coefficient = sum;
                }
            },
        );
    }

    fn for_each_group<const L: usize>(
        &self,
        theta: &mut [Lanes<L>],
        step: impl Fn(&[[f64; GROUP]], &mut [Lanes<L>], &mut [Lanes<L>; GROUP]),
    ) {
        let (own, tables) = theta.split_at_mut(self.entries.start);
        let mut groups = tables.as_chunks_mut().0.iter_mut();
        vectorised(
            #[inline(always)]
            |_| {
                for Level { parameters, basis } in &self.levels {
                    let mut coefficients: Vec<Lanes<L>> =
                        parameters.iter().map(|&i| own[i]).collect();
                    for (basis, entries) in basis.chunks(parameters.len()).zip(&mut groups) {
                        step(basis, &mut coefficients, entries);
                    }
                    parameters.iter().zip(coefficients).for_each(|(&i, value)| own[i] = value);
                }
            },
        )
    }
}
