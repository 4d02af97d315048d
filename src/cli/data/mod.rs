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
    #[command(after_help = "Examples:
  passflow init season/ > config.toml
  passflow init season/ --team Juventus > juventus.toml")]
    Init(init::Init),
    /// Fetch a season of open Wyscout or StatsBomb data
    #[command(after_help = "Examples:
  passflow download statsbomb
  passflow download wyscout Italy --out serie-a")]
    Download(download::Download),
    /// Show what was read, inferred and dropped, with descriptive tables
    #[command(after_help = "Examples:
  passflow inspect --data season/
  passflow inspect config.toml --team Juventus")]
    Inspect(inspect::Inspect),
    /// Write provider files as one flat table
    #[command(after_help = "Examples:
  passflow convert --data season/
  passflow convert --data season/ --format csv --out table")]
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
