//! The config file. Every key has a default.

mod data;
mod model;
mod priors;
mod sampler;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, Serialize};

pub use data::{DataConfig, MOST_USED, RarePositions, WrongScores};
pub use model::{Effects, Family, Missing, ModelConfig, ModuleConfig, Pooling};
pub use priors::{Normal, Priors, Scale};
pub use sampler::{Count, Engine, Method, SamplerConfig};

use crate::design::Module;
use crate::lookup::help_for_unknown;
pub use crate::rows::Changes;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data: DataConfig,
    pub model: ModelConfig,
    pub priors: Priors,
    pub sampler: SamplerConfig,
    pub stan: StanConfig,
    pub progression: crate::progression::ProgressionConfig,
}

/// The `[stan]` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StanConfig {
    /// CmdStan's folder, if it is not in one of the usual places.
    pub cmdstan: Option<PathBuf>,
    /// A Tera template in place of the built-in one.
    pub template: Option<PathBuf>,
    /// A Stan program in place of the rendered one. It gets the same data.
    pub program: Option<PathBuf>,
    /// The generated quantities to switch on.
    pub generate: Vec<Generated>,
}

impl StanConfig {
    /// Whether the user's own Stan takes the place of the built-in program.
    pub fn is_own(&self) -> bool {
        self.program.is_some() || self.template.is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Generated {
    LogPrior,
    LogLik,
    Replicates,
}

impl Config {
    /// Reads a config file. Paths in it are taken from its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut config, text): (Self, _) = read_toml(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        config.data.resolve_paths(folder);
        config.progression.resolve_paths(folder);
        let StanConfig { cmdstan, template, program, .. } = &mut config.stan;
        [cmdstan, template, program]
            .into_iter()
            .flatten()
            .for_each(|path| *path = folder.join(&path));
        let document = toml::de::DeTable::parse(&text)?;
        for module in Module::ALL {
            let table = document
                .get_ref()
                .get("model")
                .and_then(|model| model.get_ref().get(module.to_string()));
            let list = table.and_then(|table| table.get_ref().get("covariates"));
            config.model.module_mut(module).place = list.map(|list| {
                format!("{}, line {}", path.display(), line_at(&text, list.span().start) + 1)
            });
        }
        Ok(config)
    }
}

/// A file of settings, and its text.
pub(crate) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<(T, String)> {
    let file = path.display();
    if path.is_dir() || path.metadata().is_ok_and(|about| about.len() > MAX_CONFIG_BYTES) {
        bail!(
            "{file} is not a config file, which is TOML of at most 1 MB\nhelp: pass event data with --data"
        );
    }
    let text = std::fs::read_to_string(path).map_err(|cause| {
        anyhow!("cannot read {file}: {cause}\nhelp: a config is a TOML file saved as UTF-8; `passflow init DATA` makes one")
    })?;
    let settings =
        toml::from_str(&text).map_err(|error| anyhow!("{file}, {}", explain(&error, &text)))?;
    Ok((settings, text))
}

/// Counted from 0.
fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The place, the line, the cause and the mend of a fault in `text`.
fn explain(error: &toml::de::Error, text: &str) -> String {
    const EXCERPT_CHARS: usize = 120;
    let line_index = line_at(text, error.span().map_or(0, |span| span.start));
    let line = text.lines().nth(line_index).unwrap_or("").trim();
    let excerpt: String = line.chars().filter(|c| !c.is_control()).take(EXCERPT_CHARS).collect();
    // Serde words these two as "unknown field `a`, expected one of `b`, `c`".
    let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
    let message = match (error.message().split(" `").next(), quoted.split_first()) {
        (Some("unknown field"), Some((name, known))) => {
            format!("unknown key `{name}`\n{}", help_for_unknown(name, known))
        }
        (Some("unknown variant"), Some((name, known))) => {
            format!("unknown value `{name}`\n{}", help_for_unknown(name, known))
        }
        _ => error.message().to_owned(),
    };
    let (cause, mend) = message.split_once("\nhelp: ").unwrap_or((
        &message,
        "a line is `key = value`, with ordinary spaces: text in straight quotes ('single' ones for a path with backslashes), unquoted numbers with a decimal point, lists in [brackets]",
    ));
    format!("line {}: {cause}\n  | {excerpt}\nhelp: {mend}", line_index + 1)
}
