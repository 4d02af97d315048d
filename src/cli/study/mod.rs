//! Commands that take several fits, or simulate.

mod recover;
mod reproduce;
mod sensitivity;
mod simulate;

use std::path::Path;

use anyhow::Result;
use passflow::output::OutputFolder;
use passflow::progress::Progress;

use super::common::{Verdict, print};

#[derive(clap::Subcommand)]
pub enum StudyCommand {
    /// Refit under several priors, and show how far each estimate moves
    #[command(after_help = "Examples:
  passflow sensitivity config.toml
  passflow sensitivity --data serie-a --team Juventus --effect-sd-rate 0.5,2 --lkj 1,4")]
    Sensitivity(sensitivity::Sensitivity),
    /// Draw a season from given parameters or from a fit, as a flat table
    #[command(after_help = "Examples:
  passflow simulate --team Juventus
  passflow simulate --parameters results --passes 20000
  passflow fit results/simulate/config.toml --out refit")]
    Simulate(simulate::Simulate),
    /// Fit many simulated seasons, and report bias, RMSE and coverage
    #[command(after_help = "Examples:
  passflow recover
  passflow recover --parameters results --team Alderwick --passes 3000")]
    Recover(recover::Recover),
    /// Make the paper's tables and figures, beside the published values
    #[command(after_help = "Examples:
  passflow reproduce
  passflow reproduce --data serie-a")]
    Reproduce(reproduce::Reproduce),
}

impl StudyCommand {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        match self {
            Self::Sensitivity(command) => command.run(progress),
            Self::Simulate(command) => command.run(progress),
            Self::Recover(command) => command.run(progress),
            Self::Reproduce(command) => command.run(progress),
        }
    }
}

/// Opens the folder of a study, and fails now if its files could not be written later.
fn open(out: &Path) -> Result<OutputFolder> {
    let folder = OutputFolder::open(out)?;
    folder.ensure_replaceable(["report.html", "tables.md", "tables.tex"])?;
    Ok(folder)
}

/// Moves the results in, prints `text`, and warns of each fit that cannot be trusted.
fn finish(
    out: &OutputFolder,
    text: &str,
    doubts: Vec<String>,
    progress: &Progress,
) -> Result<Verdict> {
    out.commit()?;
    print(text)?;
    progress.note(&format!("The report is {}", out.path("report.html").display()));
    doubts.iter().for_each(|doubt| progress.warn(doubt));
    Ok(if doubts.is_empty() { Verdict::Sound } else { Verdict::Doubtful })
}
