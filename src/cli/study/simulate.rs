//! `passflow simulate`.

use std::path::PathBuf;

use anyhow::Result;
use passflow::output::OutputFolder;
use passflow::progress::Progress;
use passflow::report;
use passflow::rows::Clock;
use passflow::study::{Choice, SeasonSize, Simulation, Truth};

use crate::cli::common::{Verdict, print};

#[derive(clap::Args)]
pub struct Simulate {
    #[command(flatten)]
    generating: Generating,
    /// Each team's passes
    #[arg(long, value_name = "N", default_value_t = 16_000)]
    passes: usize,
    /// The table's format
    #[arg(long, value_parser = ["csv", "parquet"], default_value = "csv")]
    format: String,
    /// The seed of all random numbers
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/simulate")]
    out: PathBuf,
}

/// The flags that say what to simulate.
#[derive(clap::Args)]
pub struct Generating {
    /// The folder of a fit, or a CSV file with the columns module, term and value, such as a
    /// summary.csv [default: the paper's published values]
    #[arg(long, value_name = "PATH")]
    pub parameters: Option<PathBuf>,
    /// A fit or team of the parameters to use (repeatable) [default: each one]
    #[arg(long, value_name = "NAME")]
    pub team: Vec<String>,
    /// The number of the published table to take values from, 9 to 15
    #[arg(long, value_name = "N")]
    pub table: Option<u32>,
    /// The formation [default: a fit's main one, or the one whose positions are named]
    #[arg(long, value_name = "SHAPE")]
    formation: Option<String>,
    /// What a holding time measures [default: a fit's own; team-gap for published values; else in-play]
    #[arg(long, value_parser = ["in-play", "team-gap"])]
    clock: Option<String>,
    /// Each team's matches [default: 38, or fewer for a short season]
    #[arg(long, value_name = "N")]
    pub matches: Option<usize>,
}

impl Generating {
    pub fn truths(&self, progress: &Progress) -> Result<Vec<Truth>> {
        let clock = |name: &str| if name == "in-play" { Clock::InPlay } else { Clock::TeamGap };
        let choice = Choice {
            fits: self.team.clone(),
            table: self.table,
            formation: self.formation.clone(),
            clock: self.clock.as_deref().map(clock),
        };
        match &self.parameters {
            Some(path) => Truth::read(path, &choice, progress),
            None => Truth::published(&choice),
        }
    }
}

impl Simulate {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let size = SeasonSize::new(self.passes, self.generating.matches)?;
        let truths = self.generating.truths(progress)?;
        let (out, name) = (OutputFolder::open(&self.out)?, format!("simulated.{}", self.format));
        out.ensure_replaceable([&name, "truth.csv", "truth-levels.csv", "config.toml"])?;
        let spinner = progress.spinner("simulating");
        report::save_simulation(&Simulation::new(&truths, size, self.seed, 0)?, &name, &out)?;
        out.commit()?;
        drop(spinner);
        print(&report::simulation_text(&truths, size, &out))?;
        Ok(Verdict::Sound)
    }
}
