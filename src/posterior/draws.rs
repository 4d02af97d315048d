//! Draws that keep their chain, iteration and variable.

use anyhow::{Context, Result};

/// Columns are named as in Stan's CSV files, `lp__` first.
#[derive(Clone, Debug, PartialEq)]
pub struct Draws {
    names: Vec<String>,
    /// For each chain, its rows one after another.
    chains: Vec<Vec<f64>>,
}

impl Draws {
    /// # Panics
    /// Unless every chain has the same whole number of rows.
    pub fn new(names: Vec<String>, chains: Vec<Vec<f64>>) -> Self {
        assert!(
            chains
                .iter()
                .all(|chain| chain.len() == chains[0].len()
                    && chain.len().is_multiple_of(names.len()))
        );
        Self { names, chains }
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

    /// One variable, chain by chain.
    pub fn column(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        let index = self
            .names
            .iter()
            .position(|other| other == name)
            .with_context(|| format!("the draws have no column `{name}`"))?;
        Ok((0..self.chains())
            .map(|chain| self.rows(chain).map(|row| row[index]).collect())
            .collect())
    }
}
