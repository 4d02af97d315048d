//! The command line: it parses flags, calls the library and prints.

mod common;
mod data;
mod model;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use passflow::progress::Progress;

use common::Verdict;

/// Bayesian models of ball possession from football event data
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use. The draws do not depend on it [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Show no progress, only results and warnings
    #[arg(long, short, global = true)]
    quiet: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    #[command(flatten)]
    Model(model::ModelCommand),
    #[command(flatten)]
    Data(data::DataCommand),
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Verdict::Sound) => ExitCode::SUCCESS,
        Ok(Verdict::Doubtful) => ExitCode::from(3),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(cli: Cli) -> Result<Verdict> {
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }
    let progress = if cli.quiet { Progress::default() } else { Progress::visible() };
    match cli.command {
        Command::Model(command) => command.run(&progress),
        Command::Data(command) => command.run(&progress),
    }
}
