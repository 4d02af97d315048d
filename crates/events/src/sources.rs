//! What to read, and how.

use std::path::{Path, PathBuf};

use crate::Coordinates;

/// The files to read, and what they do not say of themselves.
#[derive(Clone, Debug)]
pub struct Sources {
    /// Files and folders.
    pub path: Vec<PathBuf>,
    /// Of saved kloppy frames that do not show theirs.
    pub coordinates: Option<Coordinates>,
    /// Saved frames that do not show their direction have every team attacking to the right.
    pub left_to_right: bool,
    /// A CSV file of line-ups that replace those read or inferred.
    pub lineups: Option<PathBuf>,
    /// Files that are not event data, though they may lie under `path`.
    pub ignored: Vec<PathBuf>,
    /// Lists the files that the caller has written under a folder. Those are results, not data.
    pub written_in: fn(&Path) -> Vec<String>,
}

impl Default for Sources {
    fn default() -> Self {
        Self {
            path: Vec::new(),
            coordinates: None,
            left_to_right: false,
            lineups: None,
            ignored: Vec::new(),
            written_in: |_| Vec::new(),
        }
    }
}

impl From<&Path> for Sources {
    fn from(path: &Path) -> Self {
        Self { path: vec![path.to_owned()], ..Self::default() }
    }
}
