//! Which slots of a predictor make up the cells, and which rows and observations are alike.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::model::{Response, Slot};

/// A slot with more distinct values than this is never part of a cell.
const MAX_CELL_VALUES: usize = 32;
/// Cells pay while a run of observations that share them is at least this long, on average.
const MIN_MEAN_RUN: usize = 4;

/// Round numbers differ only in their high bits, which the hash spreads poorly.
fn hashable(number: f64) -> u64 {
    number.to_bits().swap_bytes()
}

pub struct Partition {
    pub part_of: Vec<u32>,
    pub parts: usize,
}

impl Partition {
    fn whole(items: usize) -> Self {
        Self { part_of: vec![0; items], parts: 1 }
    }

    /// Rows that have the same entries in all these slots.
    pub fn of_rows(rows: usize, slots: &[&Slot]) -> Self {
        // The terms of one group share their codes.
        let is_new = |&(at, slot): &(usize, &&Slot)| {
            let has_same_codes = |other: &&Slot| {
                other.bare_codes().zip(slot.bare_codes()).is_some_and(|(a, b)| std::ptr::eq(a, b))
            };
            !slots[..at].iter().any(has_same_codes)
        };
        slots.iter().enumerate().filter(is_new).fold(Self::whole(rows), |so_far, (_, slot)| {
            so_far.split(usize::MAX, |row| key(slot, row)).expect("there is no limit")
        })
    }

    /// From a partition of rows, that of the observations by their rows' parts.
    pub fn of_observations(&self, response: &Response) -> Self {
        let rows = |observation: usize| &self.part_of[response.rows_of(observation)];
        Self::whole(response.observations()).split(usize::MAX, rows).expect("there is no limit")
    }

    /// Each part's items, in order.
    pub fn members(&self) -> Vec<Vec<usize>> {
        let mut members = vec![Vec::new(); self.parts];
        self.part_of.iter().enumerate().for_each(|(item, &part)| members[part as usize].push(item));
        members
    }

    /// Splits each part by its items' keys, unless that makes more than `limit` parts.
    fn split<K: Hash + Eq>(&self, limit: usize, key: impl Fn(usize) -> K) -> Option<Self> {
        let mut numbers = FxHashMap::default();
        let mut part_of = Vec::with_capacity(self.part_of.len());
        for (item, &part) in self.part_of.iter().enumerate() {
            let next = numbers.len() as u32;
            part_of.push(*numbers.entry((part, key(item))).or_insert(next));
            if numbers.len() > limit {
                return None;
            }
        }
        Some(Self { part_of, parts: numbers.len() })
    }
}

pub fn key(slot: &Slot, row: usize) -> (u32, u64) {
    match slot.entry(row) {
        (_, 0.0) => (0, 0),
        (parameter, value) => (parameter as u32, hashable(value)),
    }
}

/// The observations in groups that share their cells, and for each slot whether the cells hold it.
pub fn group_observations(response: &Response, slots: &[Slot]) -> (Vec<Vec<usize>>, Vec<bool>) {
    let widths = Partition::whole(response.observations());
    let mut groups =
        widths.split(usize::MAX, |one| response.rows_of(one).len()).expect("there is no limit");
    let limit = (2 * groups.parts).max(response.observations() / MIN_MEAN_RUN);
    // Groups and factors come first, as they would make the most levels.
    let mut order: Vec<usize> = (0..slots.len()).collect();
    order.sort_by_key(|&j| slots[j].values.is_some());
    let mut in_cells = vec![false; slots.len()];
    for j in order {
        let slot = &slots[j];
        let has_few_values = slot.values.is_none_or(|values| {
            Partition::whole(response.rows())
                .split(MAX_CELL_VALUES, |row| hashable(values[row]))
                .is_some()
        });
        let finer = has_few_values.then(|| {
            let rows = Partition::of_rows(response.rows(), &[slot]);
            groups.split(limit, |observation| &rows.part_of[response.rows_of(observation)])
        });
        if let Some(finer) = finer.flatten() {
            (groups, in_cells[j]) = (finer, true);
        }
    }
    (groups.members(), in_cells)
}
