//! The `[data]` table: what to read, and which of it to keep.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataConfig {
    /// Files and folders.
    #[serde(deserialize_with = "one_or_many")]
    pub path: Vec<PathBuf>,
    /// Empty for every team.
    #[serde(deserialize_with = "one_or_many")]
    pub teams: Vec<String>,
    /// `None` for each team's most used.
    pub formation: Option<String>,
    /// A CSV file of line-ups that replace those read or inferred.
    pub lineups: Option<PathBuf>,
    /// A CSV file of where players are, for distances between them.
    pub locations: Option<PathBuf>,
    /// For a formation, the pairs of positions that are neighbours, in place of the reconstruction.
    pub graphs: BTreeMap<String, Vec<[String; 2]>>,
}

impl DataConfig {
    /// Makes relative paths start from `folder`, the config file's.
    pub fn resolve_paths(&mut self, folder: &Path) {
        self.path
            .iter_mut()
            .chain(&mut self.lineups)
            .chain(&mut self.locations)
            .for_each(|path| *path = folder.join(&path));
    }
}

fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected text in quotes, or a list of such texts")]
    enum OneOrMany<T> {
        One(T),
        Many(Vec<T>),
    }
    Ok(match OneOrMany::deserialize(from)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}
