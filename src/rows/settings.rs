//! The `[data]` table: what to read, and which of it to keep.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer, Serialize};

use super::{Date, Venue};
use crate::events::{Coordinates, Sources};
use crate::output::OutputFolder;
use crate::settings::Count;

/// The value of `formation` that keeps each team's most used.
pub const MOST_USED: &str = "most-used";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataConfig {
    /// Files and folders.
    #[serde(deserialize_with = "one_or_many")]
    pub path: Vec<PathBuf>,
    /// Empty for every team.
    #[serde(deserialize_with = "one_or_many")]
    pub teams: Vec<String>,
    /// A formation, [`MOST_USED`], or `any`, which `None` means too.
    pub formation: Option<String>,
    /// The first day to keep.
    pub since: Option<Date>,
    /// The last day to keep.
    pub until: Option<Date>,
    /// Keeps each team's last so many of the matches that pass the other filters.
    pub last: Option<Count<1, 1_000_000>>,
    /// Empty for every opponent.
    #[serde(deserialize_with = "one_or_many")]
    pub opponents: Vec<String>,
    pub venue: Option<Venue>,
    pub rare_positions: Option<RarePositions>,
    pub wrong_scores: Option<WrongScores>,
    /// Of saved kloppy frames that do not show theirs.
    pub coordinates: Option<Coordinates>,
    /// Saved frames that do not show their direction have every team attacking to the right.
    pub left_to_right: bool,
    /// A CSV file of line-ups that replace those read or inferred.
    pub lineups: Option<PathBuf>,
    /// A CSV file of where players are, for distances between them.
    pub locations: Option<PathBuf>,
    /// For a formation, the pairs of positions that are neighbours, in place of the reconstruction.
    pub graphs: BTreeMap<String, Vec<[String; 2]>>,
    /// It is from a run's record, whose matches may be only some of those that were read.
    #[serde(skip)]
    pub is_stored: bool,
}

/// What becomes of a position that a team has hardly used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RarePositions {
    /// It counts as the nearest of the team's usual positions.
    #[default]
    Group,
    Keep,
}

/// What becomes of a match whose goals do not add up to its official score.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WrongScores {
    /// Its rows count, and its game state is unknown.
    #[default]
    Keep,
    Drop,
}

impl DataConfig {
    /// Replaces each team's name, wherever it is given.
    pub fn rename_teams(&mut self, new_name: impl Fn(&String) -> String) {
        self.teams.iter_mut().chain(&mut self.opponents).for_each(|name| *name = new_name(name));
    }

    /// Makes relative paths start from `folder`, the config file's.
    pub fn resolve_paths(&mut self, folder: &Path) {
        self.path
            .iter_mut()
            .chain(&mut self.lineups)
            .chain(&mut self.locations)
            .for_each(|path| *path = folder.join(&path));
    }
}

impl From<&DataConfig> for Sources {
    fn from(data: &DataConfig) -> Self {
        Self {
            path: data.path.clone(),
            coordinates: data.coordinates,
            left_to_right: data.left_to_right,
            lineups: data.lineups.clone(),
            ignored: data.locations.iter().cloned().collect(),
            written_in: |folder| {
                OutputFolder::written_in(folder).unwrap_or_default().into_keys().collect()
            },
        }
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
