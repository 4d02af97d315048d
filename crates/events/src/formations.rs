//! The one table of positions, and the formations made of them.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use serde::Deserialize;

use super::Point;
use crate::lookup::help_for_unknown;
use crate::{Fault, fault};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Line {
    Goal,
    Defence,
    Midfield,
    Attack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flank {
    Left,
    Centre,
    Right,
}

#[derive(Deserialize)]
struct PositionEntry {
    name: String,
    line: Line,
    at: [i32; 2],
    also: Vec<String>,
}

static POSITIONS: LazyLock<Vec<PositionEntry>> =
    LazyLock::new(|| embedded(include_str!("../data/positions.toml")));

/// The one list in an embedded TOML file.
pub(super) fn embedded<T: serde::de::DeserializeOwned>(text: &str) -> Vec<T> {
    let lists: BTreeMap<String, Vec<T>> = toml::from_str(text).expect("tests load every table");
    lists.into_values().flatten().collect()
}

/// Positions sort from goalkeeper to striker.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Position(u8);

impl Position {
    /// Accepts every provider's spelling, in any case.
    pub fn named(label: &str) -> Result<Self> {
        fn key(label: &str) -> String {
            let letters = label.chars().filter(char::is_ascii_alphanumeric);
            letters.map(|letter| letter.to_ascii_lowercase()).collect()
        }
        static BY_KEY: LazyLock<HashMap<String, Position>> = LazyLock::new(|| {
            let entries = POSITIONS.iter().zip(0..).flat_map(|(entry, index)| {
                entry.also.iter().chain([&entry.name]).map(move |name| (key(name), Position(index)))
            });
            entries.collect()
        });
        BY_KEY.get(&key(label)).copied().ok_or_else(|| {
            let names: Vec<&str> = POSITIONS.iter().map(|entry| entry.name.as_str()).collect();
            anyhow!(fault!("`{label}` is not a position"; "{}", help_for_unknown(label, &names)))
        })
    }

    pub fn name(self) -> &'static str {
        &self.entry().name
    }

    /// The providers' other names for it.
    pub fn spellings(self) -> &'static [String] {
        &self.entry().also
    }

    pub fn line(self) -> Line {
        self.entry().line
    }

    pub fn flank(self) -> Flank {
        match self.name().as_bytes()[0] {
            b'L' => Flank::Left,
            b'R' => Flank::Right,
            _ => Flank::Centre,
        }
    }

    /// A nominal place, whatever the formation.
    pub fn place(self) -> Point {
        self.entry().at.into()
    }

    fn entry(self) -> &'static PositionEntry {
        &POSITIONS[usize::from(self.0)]
    }
}

impl TryFrom<String> for Position {
    type Error = anyhow::Error;

    fn try_from(label: String) -> Result<Self> {
        Self::named(&label)
    }
}

impl std::fmt::Debug for Position {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, PartialEq, Deserialize)]
pub struct Formation {
    pub name: String,
    #[serde(default)]
    also: Vec<String>,
    /// Eleven positions, each with a schematic place in whole metres.
    pub slots: BTreeMap<Position, [i32; 2]>,
}

static FORMATIONS: LazyLock<Vec<Formation>> =
    LazyLock::new(|| embedded(include_str!("../data/formations.toml")));

impl Formation {
    /// The commonest come first.
    pub fn all() -> &'static [Self] {
        &FORMATIONS
    }

    /// Accepts `4-4-2` and `442`.
    pub fn find(label: &str) -> Option<&'static Self> {
        let figures = |text: &str| text.trim().replace('-', "");
        let wanted = figures(label);
        FORMATIONS.iter().find(|formation| {
            formation.also.iter().chain([&formation.name]).any(|name| figures(name) == wanted)
        })
    }

    /// As [`find`](Self::find), for a label that a user typed.
    pub fn named(label: &str) -> Result<&'static Self, Fault> {
        Self::find(label).ok_or_else(|| {
            let is_year = |figures: &str| figures.len() == 4 && figures.starts_with("200");
            let is_serial_date =
                label.parse().is_ok_and(|day: u32| (36_500..38_500).contains(&day));
            if is_serial_date || label.contains('/') || label.split(['-', '.', ' ']).any(is_year) {
                return fault!(
                    "`{label}` is not a formation: a spreadsheet has turned it into a date";
                    "write formations as 442, which a spreadsheet leaves alone"
                );
            }
            let names: Vec<&str> = FORMATIONS.iter().map(|known| known.name.as_str()).collect();
            fault!("`{label}` is not a formation"; "choose from {}", names.join(", "))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_formations_have_the_papers_positions() {
        let names = |label| {
            let slots = Formation::find(label).unwrap().slots.keys();
            slots.map(|position| position.name()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(names("442"), "GK LB LCB RCB RB LW LCMF RCMF RW SS CF");
        assert_eq!(names("3-5-2"), "GK LCB CB RCB LWB LCMF DMF RCMF RWB SS CF");
        assert!(Formation::all().iter().all(|formation| formation.slots.len() == 11));
    }
}
