//! A chain as a file. It holds counts, from which everything else follows.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Chain, History};
use crate::fault;

pub const CHAIN_FILE: &str = "chain.json";
const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Stored<C> {
    format_version: u32,
    chain: C,
}

impl Chain {
    pub fn to_json(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(&Stored { format_version: FORMAT_VERSION, chain: self })?)
    }

    /// Reads a saved chain, from its file or from the folder of results that holds it.
    pub fn read(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(CHAIN_FILE) } else { path.to_owned() };
        let read = || {
            ensure!(path.metadata()?.len() <= MAX_FILE_BYTES, "it is over 1 GB");
            Self::from_json(&std::fs::read_to_string(&path)?)
        };
        read().map_err(|cause| {
            anyhow::anyhow!(fault!(
                "cannot read a chain from {}: {cause:#}", path.display();
                "give the {CHAIN_FILE} that `passflow progression` wrote, unchanged"
            ))
        })
    }

    fn from_json(text: &str) -> Result<Self> {
        let stored: Stored<&serde_json::value::RawValue> = serde_json::from_str(text)?;
        ensure!(
            stored.format_version == FORMAT_VERSION,
            "it has format version {}, and this passflow reads version {FORMAT_VERSION}",
            stored.format_version
        );
        let chain: Self = serde_json::from_str(stored.chain.get())?;
        chain.is_consistent().then_some(chain).context("its nodes, steps and counts do not agree")
    }

    fn is_consistent(&self) -> bool {
        let states = self.states.count();
        let pooled = self.nodes.iter().filter(|node| node.history == History::Any);
        let mut counts = self.tallies.iter().flat_map(|tally| &tally.counts);
        self.nodes.is_sorted_by(|a, b| a < b)
            && pooled.map(|node| node.state).eq(0..states)
            && self.nodes.iter().all(|node| match node.history {
                History::From(before) => node.state.max(before) < states,
                _ => node.state < states,
            })
            && self.steps.is_sorted_by(|a, b| a < b)
            && self.steps.iter().all(|&[from, to]| from < self.goal() && to <= self.turnover())
            && !self.tallies.is_empty()
            && counts.all(|&[step, _]| (step as usize) < self.steps.len())
    }
}
