//! The command line: it parses flags, calls the library and prints.

mod common;
mod compare;
mod data;
mod fit;
mod model;
mod predict;
mod progression;
mod signals;
mod study;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use passflow::progress::{Progress, tell};

use common::Verdict;

/// Bayesian models of ball possession from football event data
#[derive(Parser)]
#[command(
    version,
    after_help = "Examples:
  passflow inspect --data season/                 What the files hold
  passflow fit --data season/ --team Juventus     One team's passing, with a report
  passflow init season/ > config.toml             A config to edit, for `passflow fit config.toml`
  passflow progression --data season/             Who moves the ball towards goal

`passflow COMMAND --help` has more. Exit codes: 0 done; 1 bad input or a failed step; 2 wrong usage;
3 results were written, but convergence or a check failed, or some files could not be read."
)]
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
    /// Fit the passing process to each team, write a report, and check the fit against Stan
    Fit(fit::Fit),
    /// Add new matches to an earlier run, and show what moved
    Update(fit::Update),
    #[command(flatten)]
    Model(model::ModelCommand),
    /// Rate who moves the ball towards goal, with an absorbing Markov chain
    Progression(progression::ProgressionCommand),
    /// Rank specs, module by module, by how well they predict
    Compare(compare::Compare),
    /// Predict possession between two line-ups, and what a change would do to it
    Predict(predict::Predict),
    /// List the built-in covariates, with their units
    #[command(
        after_help = "Examples:\n  passflow covariates\n  passflow covariates | grep -i goal"
    )]
    Covariates,
    #[command(flatten)]
    Study(study::StudyCommand),
    #[command(flatten)]
    Data(data::DataCommand),
    /// Print a script with which a shell completes passflow's commands and flags
    #[command(after_help = "Examples:
  source <(passflow completions bash)
  passflow completions zsh > ~/.zfunc/_passflow
  passflow completions fish > ~/.config/fish/completions/passflow.fish")]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Verdict::Sound) => ExitCode::SUCCESS,
        Ok(Verdict::Doubtful) => ExitCode::from(3),
        Err(error) => {
            tell(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn hide_caught_panics() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |details| {
        if !passflow::events::table::is_catching_panics() {
            report(details);
        }
    }));
}

fn run(cli: Cli) -> Result<Verdict> {
    signals::tidy_up_when_stopped()?;
    hide_caught_panics();
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build_global()?;
    }
    let progress = if cli.quiet { Progress::default() } else { Progress::visible() };
    let verdict = match cli.command {
        Command::Fit(command) => command.run(&progress),
        Command::Update(command) => command.run(&progress),
        Command::Model(command) => command.run(&progress),
        Command::Progression(command) => command.run(&progress).map(|()| Verdict::Sound),
        Command::Study(command) => command.run(&progress),
        Command::Compare(command) => command.run(&progress),
        Command::Predict(command) => command.run(&progress),
        Command::Covariates => {
            common::print(&passflow::report::catalogue_text()).map(|()| Verdict::Sound)
        }
        Command::Data(command) => command.run(&progress),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "passflow", &mut script);
            common::print(&String::from_utf8(script)?).map(|()| Verdict::Sound)
        }
    }?;
    Ok(if progress.has_lost_input() { Verdict::Doubtful } else { verdict })
}
