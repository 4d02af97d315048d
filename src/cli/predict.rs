//! `passflow predict`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use passflow::fit::StoredRun;
use passflow::output::OutputFolder;
use passflow::predict::{Given, Scenario};
use passflow::progress::Progress;
use passflow::report;

use super::common::{Verdict, print};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  passflow predict results --home Juventus --away Napoli --score 1-0
  passflow predict results --home Juventus --away Napoli --swap Pjanic Bentancur
  passflow predict results --scenario derby.toml --remove Juventus:GK Juventus:LCB")]
pub struct Predict {
    /// The results of a fit with all four modules and `changes = "all"`
    run: PathBuf,
    /// A TOML file of teams, line-ups, score and changes. Flags override it, or add to it
    #[arg(long, value_name = "FILE")]
    scenario: Option<PathBuf>,
    /// The home team
    #[arg(long, value_name = "TEAM")]
    home: Option<String>,
    /// The away team
    #[arg(long, value_name = "TEAM")]
    away: Option<String>,
    /// The score to freeze, with the home team first [default: 0-0]
    #[arg(long, value_name = "1-0", value_parser = score)]
    score: Option<[u8; 2]>,
    /// Freeze a covariate at a value (repeatable)
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, Given)>,
    /// What if one player took another's place (repeatable)
    #[arg(long, num_args = 2, value_names = ["OFF", "ON"])]
    swap: Vec<String>,
    /// What if a player could not pass to a team-mate (repeatable)
    #[arg(long, num_args = 2, value_names = ["FROM", "TO"])]
    remove: Vec<String>,
    /// The seed of the simulated passages
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u32,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/predict")]
    out: PathBuf,
}

fn score(text: &str) -> Result<[u8; 2]> {
    let goals = text
        .split_once(['-', '–', ':'])
        .map(|(home, away)| [home, away].map(|side| side.trim().parse()));
    let Some([Ok(home), Ok(away)]) = goals else { anyhow::bail!("write a score like 1-0") };
    Ok([home, away])
}

fn setting(text: &str) -> Result<(String, Given)> {
    let (name, value) = text.split_once('=').context("write it like minute=60")?;
    Ok((name.to_owned(), value.into()))
}

impl Predict {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let mut scenario =
            self.scenario.as_deref().map_or(Ok(Scenario::default()), Scenario::read)?;
        scenario.home.team = self.home.or(scenario.home.team);
        scenario.away.team = self.away.or(scenario.away.team);
        scenario.score = self.score.unwrap_or(scenario.score);
        scenario.values.extend(self.set);
        scenario.what_if.swap.extend_from_slice(self.swap.as_chunks().0);
        scenario.what_if.remove.extend_from_slice(self.remove.as_chunks().0);
        let run = StoredRun::open(&self.run)?;
        let out = OutputFolder::open(&self.out)?;
        let prediction = passflow::runs::predict(&run, &scenario, self.seed, progress)?;
        report::save_prediction(&prediction, &out)?;
        out.commit()?;
        print(&report::prediction_text(&prediction))?;
        progress.note(&format!("Results are in {}", self.out.display()));
        Ok(Verdict::Sound)
    }
}
