//! The config file. Every key has a default. Each stage owns its table, and this gathers them.

mod stages;

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::design::Module;
pub use crate::design::{
    Effects, Family, HazardConfig, Missing, ModelConfig, ModuleConfig, Normal, Pooling, Preset,
    Priors, Scale,
};
pub use crate::progression::ProgressionConfig;
pub use crate::rows::{Changes, DataConfig, MOST_USED, RarePositions, WrongScores};
pub use crate::settings::{Count, Engine, Method, SamplerConfig};
use crate::settings::{line_at, read_toml};
pub use crate::stan::{Generated, StanConfig};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data: DataConfig,
    pub model: ModelConfig,
    pub priors: Priors,
    pub sampler: SamplerConfig,
    pub stan: StanConfig,
    pub progression: ProgressionConfig,
}

impl Config {
    /// Reads a config file. Paths in it are taken from its own folder.
    pub fn read(path: &Path) -> Result<Self> {
        let (mut config, text): (Self, _) = read_toml(path)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        config.data.resolve_paths(folder);
        config.progression.resolve_paths(folder);
        config.stan.resolve_paths(folder);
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
