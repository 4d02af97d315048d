//! Commands that work on the data alone.

use anyhow::Result;
use passflow::progress::Progress;

use super::common::Verdict;

#[derive(clap::Subcommand)]
pub enum DataCommand {}

impl DataCommand {
    pub fn run(self, _progress: &Progress) -> Result<Verdict> {
        match self {}
    }
}
