//! The `[stan]` table.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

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
    /// Makes relative paths start from `folder`, the config file's.
    pub fn resolve_paths(&mut self, folder: &Path) {
        let paths = [&mut self.cmdstan, &mut self.template, &mut self.program];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
    }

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
