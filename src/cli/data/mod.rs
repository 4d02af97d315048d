//! Commands that work on the data alone.

mod convert;
mod download;
mod init;
mod inspect;

use anyhow::Result;
use passflow::progress::Progress;

use super::common::Verdict;

#[derive(clap::Subcommand)]
pub enum DataCommand {
    /// Print a commented config for some data
    Init(init::Init),
    /// Fetch a season of open Wyscout or StatsBomb data
    Download(download::Download),
    /// Show what was read, inferred and dropped, with descriptive tables
    Inspect(inspect::Inspect),
    /// Write provider files as one flat table
    Convert(convert::Convert),
}

impl DataCommand {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        match self {
            Self::Init(command) => command.run(progress).map(|()| Verdict::Sound),
            Self::Download(command) => command.run(progress).map(|()| Verdict::Sound),
            Self::Inspect(command) => command.run(progress),
            Self::Convert(command) => command.run(progress).map(|()| Verdict::Sound),
        }
    }
}
