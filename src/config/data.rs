//! The `[data]` table: what to read, and which of it to keep.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataConfig {
    /// Files and folders.
    pub path: Vec<PathBuf>,
    /// Empty for every team.
    pub teams: Vec<String>,
    /// `None` for each team's most used.
    pub formation: Option<String>,
}

impl DataConfig {
    /// Makes relative paths start from `folder`, the config file's.
    pub fn resolve_paths(&mut self, folder: &Path) {
        self.path.iter_mut().for_each(|path| *path = folder.join(&path));
    }
}
