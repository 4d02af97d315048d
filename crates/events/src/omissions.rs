//! What was there, or was listed, and was not used.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omitted {
    /// A file, or one match in it, that cannot be read.
    BadFile,
    /// A team that was not fitted, though none was named.
    Team,
    /// A match file lists it.
    MatchWithoutEvents,
    /// An id in `data.lineups` that is of no match read.
    Lineups,
    /// A file with a match that was also found elsewhere.
    RepeatedMatch,
    /// A folder of passflow's own results.
    OwnResults,
    UnrelatedFile,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Omission {
    pub kind: Omitted,
    /// The file, folder, team or match id.
    pub name: String,
    pub reason: String,
    /// The teams that it concerns, where that is known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub teams: Vec<String>,
}

impl Omission {
    pub fn may_concern(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.teams.is_empty() || self.teams.iter().any(|team| is_wanted(team))
    }
}

impl Omitted {
    pub fn of(self, name: impl Into<String>, reason: impl Into<String>) -> Omission {
        Omission { kind: self, name: name.into(), reason: reason.into(), teams: Vec::new() }
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::BadFile => "files that could not be read",
            Self::Team => "teams that were skipped",
            Self::MatchWithoutEvents => "listed matches with no events",
            Self::Lineups => "ids in `data.lineups` of no match that was read",
            Self::RepeatedMatch => "files that repeat a match",
            Self::OwnResults => "folders of passflow's own results",
            Self::UnrelatedFile => "files with no event data",
        }
    }

    /// A line that names the first few omissions of this kind, if there are any.
    pub fn line(self, omissions: &[Omission]) -> Option<String> {
        const SHOWN: usize = 5;
        let mut names: Vec<&str> =
            omissions.iter().filter(|one| one.kind == self).map(|one| &*one.name).collect();
        names.dedup();
        let more = match names.len().saturating_sub(SHOWN) {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        names.truncate(SHOWN);
        (!names.is_empty()).then(|| format!("{}: {}{more}", self.heading(), names.join(", ")))
    }
}
