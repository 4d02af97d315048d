//! Flags that the commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use passflow::config::{Config, Count, DataConfig, Preset};
use passflow::rows::{Date, Venue};

pub const PRESETS: [&str; 2] = ["passing", "paper"];

/// The config file, and flags that override its `[data]` table and its preset.
#[derive(clap::Args)]
pub struct Source {
    /// A TOML config file. Every key has a default, so --data alone is enough
    pub config: Option<PathBuf>,
    /// A file or folder of event data (repeatable)
    #[arg(long, value_name = "PATH")]
    pub data: Vec<PathBuf>,
    /// A team to keep (repeatable) [default: every team]
    #[arg(long, value_name = "NAME")]
    pub team: Vec<String>,
    /// A formation to keep, such as 4-4-2, or "most-used" [default: any]
    #[arg(long, value_name = "SHAPE")]
    pub formation: Option<String>,
    /// A set of defaults, which the config's other keys override [default: passing]
    #[arg(long, value_parser = named::<Preset>(PRESETS))]
    pub preset: Option<Preset>,
    #[command(flatten)]
    pub filters: Filters,
}

// Not a doc comment, which clap would show as the help of each command that has these.
#[derive(Clone, Default, PartialEq, clap::Args)]
pub struct Filters {
    /// Keep matches from this day on, such as 2024-08-31
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// Keep matches up to and including this day
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Keep each team's last N matches, after the other filters
    #[arg(long, value_name = "N", value_parser = match_count)]
    last: Option<Count<1, 1_000_000>>,
    /// Keep matches against this team (repeatable)
    #[arg(long, value_name = "NAME")]
    opponent: Vec<String>,
    /// Keep each team's matches at home, or away
    #[arg(long)]
    venue: Option<Venue>,
}

fn match_count(text: &str) -> Result<Count<1, 1_000_000>> {
    Count::new(text.parse()?)
}

impl Filters {
    fn apply(&self, data: &mut DataConfig) {
        data.since = self.since.clone().or(data.since.take());
        data.until = self.until.clone().or(data.until.take());
        data.last = self.last.or(data.last);
        data.venue = self.venue.or(data.venue);
        if !self.opponent.is_empty() {
            (data.opponents, data.is_stored) = (self.opponent.clone(), false);
        }
    }
}

impl Source {
    pub fn config(&self) -> Result<Config> {
        Ok(self.apply(self.config.as_deref().map_or(Ok(Config::default()), Config::read)?))
    }

    pub fn apply(&self, mut config: Config) -> Config {
        if !self.data.is_empty() {
            config.data.path = self.data.clone();
        }
        if !self.team.is_empty() {
            config.data.teams = self.team.clone();
        }
        config.data.formation = self.formation.clone().or(config.data.formation);
        config.model.preset = self.preset.unwrap_or(config.model.preset);
        self.filters.apply(&mut config.data);
        config
    }
}

#[derive(clap::Args)]
pub struct Out {
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results")]
    pub out: PathBuf,
}

/// Prints results. A reader that has stopped reading, such as `head`, is no error.
pub fn print(text: &str) -> Result<()> {
    use std::io::{ErrorKind, Write};
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(cause.into()),
        _ => Ok(()),
    }
}

/// How a command ended, when it did not fail outright.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Sound,
    /// Results were written, but convergence or a check failed, or some input was lost.
    Doubtful,
}

/// Parses one of `names` as a config would.
pub fn named<T>(names: impl IntoIterator<Item = &'static str>) -> impl TypedValueParser<Value = T>
where
    T: serde::de::DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}
