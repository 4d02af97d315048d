//! `passflow init`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use passflow::config::DataConfig;
use passflow::output::text_table;
use passflow::progress::Progress;
use passflow::rows::{self, Clock};

use crate::cli::common::print;

/// The tables that do not depend on the data, with their defaults.
const MODEL: &str = include_str!("init.toml");

#[derive(clap::Args)]
pub struct Init {
    /// Files or folders of event data
    #[arg(required = true, value_name = "DATA")]
    data: Vec<PathBuf>,
    /// A team to keep (repeatable) [default: every team]
    #[arg(long, value_name = "NAME")]
    team: Vec<String>,
}

impl Init {
    pub fn run(self, progress: &Progress) -> Result<()> {
        let data = DataConfig { path: self.data, teams: self.team, ..DataConfig::default() };
        let teams = rows::load(&data, Clock::default(), progress)?.teams;
        // The config may be saved anywhere, and relative paths would start from there.
        let paths = data.path.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
        let paths = toml::Value::try_from(paths).context("a config cannot hold that path")?;
        let found = teams.iter().map(|rows| {
            let formation =
                rows.main_formation().map_or(String::new(), |main| format!("mostly {}", main.name));
            vec![format!("#   {}", rows.team), formation, format!("{} passes", rows.passes.len())]
        });
        let found = text_table(&found.collect::<Vec<_>>(), 2);
        let names = toml::Value::from(teams.iter().map(|rows| &*rows.team).collect::<Vec<_>>());
        print(&format!(
            "[data]\n\
             # Files or folders. Relative paths start from this file.\n\
             path = {paths}\n\
             # The teams to fit:\n\
             {found}\
             teams = {names}\n\
             # Keep only one formation, such as \"4-4-2\", or each team's \"most-used\".\n\
             # formation = \"any\"\n\
             # Keep only some of each team's matches: also by `until`, `last`, `opponents` and `venue`.\n\
             # since = 2024-08-31\n\
             # Line-ups that replace those read or inferred, laid out as `passflow inspect` writes them.\n\
             # lineups = \"lineups.csv\"\n\n\
             {MODEL}"
        ))?;
        progress.note("save this with `> my.toml`, then run `passflow fit my.toml`");
        Ok(())
    }
}
