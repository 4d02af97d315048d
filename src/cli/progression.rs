//! `passflow progression`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use passflow::config::{Config, Count};
use passflow::fault;
use passflow::output::OutputFolder;
use passflow::progress::Progress;
use passflow::progression::{Grid, Memory, Progression};
use passflow::report::progression as report;

use super::common::{Source, print};

#[derive(clap::Args)]
#[command(
    mut_arg("formation", |arg| arg.hide(true)),
    mut_arg("team", |arg| arg.help("A team to show (repeatable). The chain is fitted to all of them")),
    after_help = "Examples:
  passflow progression --data season/
  passflow progression --data season/ --team Juventus --memory second-order
  passflow progression --data last-match.json --chain results/progression --out last-match
  passflow progression --data season/ --possession 2576335@63:20"
)]
pub struct ProgressionCommand {
    #[command(flatten)]
    source: Source,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/progression")]
    out: PathBuf,
    /// What the chain remembers of the way to a state [default: simple]
    #[arg(long)]
    memory: Option<Memory>,
    /// A CSV file of zones, in place of the 38
    #[arg(long, value_name = "FILE")]
    zones: Option<PathBuf>,
    /// A regular grid of zones, such as 16x12
    #[arg(long, value_name = "ALONGxACROSS", conflicts_with = "zones")]
    grid: Option<Grid>,
    /// Do not tell pressed from free
    #[arg(long)]
    no_pressure: bool,
    /// Rate the matches with a saved chain: chain.json, or its folder
    #[arg(long, value_name = "PATH", conflicts_with_all = ["memory", "zones", "grid", "no_pressure"])]
    chain: Option<PathBuf>,
    /// Rank only those who played this long [default: a third of the most, up to 900]
    #[arg(long, value_name = "N")]
    min_minutes: Option<u32>,
    /// Also write every action with its value, as actions.csv
    #[arg(long)]
    actions: bool,
    /// Print a possession and write nothing: MATCH:NUMBER or MATCH@MM:SS (repeatable)
    #[arg(long, value_name = "WHICH", conflicts_with = "actions")]
    possession: Vec<String>,
    /// The seed of the intervals' draws [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u32>,
}

impl ProgressionCommand {
    pub fn run(self, progress: &Progress) -> Result<()> {
        let config = self.config()?;
        if !self.possession.is_empty() {
            return self.list(&Progression::of(&config, progress)?);
        }
        let out = OutputFolder::open(&self.out)?;
        out.ensure_replaceable(["states.csv", "players.csv", "teams.csv", "report.html"])?;
        let progression = Progression::of(&config, progress)?;
        report::save(&progression, self.actions, &out)?;
        out.commit()?;
        print(&report::text(&progression))?;
        print(&format!("\nThe report is {}\n", out.path("report.html").display()))
    }

    fn list(&self, progression: &Progression) -> Result<()> {
        let mut texts = Vec::new();
        for wanted in &self.possession {
            let found = progression.find(wanted)?.into_iter();
            texts.extend(found.map(|listing| report::possession_text(progression, listing)));
        }
        print(&texts.join("\n"))
    }

    fn config(&self) -> Result<Config> {
        ensure!(
            self.source.formation.is_none(),
            fault!("progression rates whole matches, in every formation"; "leave out --formation")
        );
        let mut config = self.source.config()?;
        let count = |number: u32| i64::from(number);
        config.sampler.seed = self.seed.map(count).map_or(Ok(config.sampler.seed), Count::new)?;
        let keys = &mut config.progression;
        let has_zones = self.zones.is_some() || self.grid.is_some();
        if has_zones {
            (keys.zones, keys.grid) = (self.zones.clone(), self.grid);
        }
        if has_zones || self.memory.is_some() || self.no_pressure || self.chain.is_some() {
            keys.chain.clone_from(&self.chain);
        }
        keys.memory = self.memory.unwrap_or(keys.memory);
        keys.pressure &= !self.no_pressure;
        keys.min_minutes =
            self.min_minutes.map(count).map(Count::new).transpose()?.or(keys.min_minutes);
        Ok(config)
    }
}
