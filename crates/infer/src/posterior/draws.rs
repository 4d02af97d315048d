//! Draws that keep their chain, iteration and variable.

use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// Columns are named as in Stan's CSV files, `lp__` first.
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    names: Vec<String>,
    indices: FxHashMap<String, usize>,
    /// For each chain, its rows one after another.
    chains: Vec<Vec<f64>>,
}

impl Draws {
    /// # Panics
    /// Unless every chain has the same whole number of rows.
    pub fn new(names: Vec<String>, chains: Vec<Vec<f64>>) -> Self {
        let is_whole = |chain: &Vec<f64>| chain.len().is_multiple_of(names.len());
        assert!(chains.iter().all(|chain| chain.len() == chains[0].len() && is_whole(chain)));
        Self { indices: names.iter().cloned().zip(0..).collect(), names, chains }
    }

    /// Each chain, followed by the same one of `later`, which must have the same columns.
    pub fn followed_by(mut self, later: Self) -> Self {
        assert_eq!((&self.names, self.chains.len()), (&later.names, later.chains.len()));
        for (chain, more) in self.chains.iter_mut().zip(later.chains) {
            chain.reserve_exact(more.len());
            chain.extend(more);
        }
        self
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn chains(&self) -> usize {
        self.chains.len()
    }

    pub fn draws_per_chain(&self) -> usize {
        self.chains.first().map_or(0, |chain| chain.len() / self.names.len())
    }

    pub fn rows(&self, chain: usize) -> impl Iterator<Item = &[f64]> {
        self.chains[chain].chunks(self.names.len())
    }

    /// `count` rows, or all if there are fewer, spread evenly over the chains.
    pub fn spread(&self, count: usize) -> Vec<&[f64]> {
        let rows: Vec<&[f64]> = (0..self.chains()).flat_map(|chain| self.rows(chain)).collect();
        let count = count.min(rows.len());
        (0..count).map(|draw| rows[draw * rows.len() / count]).collect()
    }

    pub fn index_of(&self, name: &str) -> Result<usize> {
        self.indices.get(name).copied().ok_or_else(|| Error::MissingColumn(name.to_owned()))
    }

    /// One variable, chain by chain.
    pub fn column(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        let index = self.index_of(name)?;
        Ok((0..self.chains())
            .map(|chain| self.rows(chain).map(|row| row[index]).collect())
            .collect())
    }
}
