//! Flags that the commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use passflow::config::Config;

/// The config file, and flags that override its `[data]` table.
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
