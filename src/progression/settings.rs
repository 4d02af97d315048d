//! The `[progression]` table.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Grid;
use crate::settings::Count;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProgressionConfig {
    pub memory: Memory,
    /// A CSV file of zones, in place of the 38.
    pub zones: Option<PathBuf>,
    /// A regular grid, in place of the 38 zones.
    pub grid: Option<Grid>,
    /// Whether to tell pressed from free, where the data does.
    pub pressure: bool,
    /// A saved chain to rate the matches with, in place of fitting one.
    pub chain: Option<PathBuf>,
    /// `None` for a third of the most that anyone played, up to 900.
    pub min_minutes: Option<Count<0, 1_000_000>>,
    pub draws: Count<100, 10_000>,
}

impl Default for ProgressionConfig {
    fn default() -> Self {
        Self {
            memory: Memory::Simple,
            zones: None,
            grid: None,
            pressure: true,
            chain: None,
            min_minutes: None,
            draws: Count::new(1000).expect("it is in range"),
        }
    }
}

impl ProgressionConfig {
    /// Makes relative paths start from `folder`, the config file's.
    pub fn resolve_paths(&mut self, folder: &Path) {
        self.zones.iter_mut().chain(&mut self.chain).for_each(|path| *path = folder.join(&path));
    }
}

/// What the chain remembers of the way to a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Memory {
    /// Nothing, as in Yam's article
    Simple,
    /// The state before
    SecondOrder,
    /// The kind of action that brought the ball
    Action,
}

impl std::fmt::Display for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
