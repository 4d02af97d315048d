//! The match to predict, as the user describes it.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;

use crate::design::Value;
use crate::events::Position;
use crate::settings::read_toml;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub home: TeamSheet,
    pub away: TeamSheet,
    /// The home team's goals and the away team's.
    pub score: [u8; 2],
    /// Covariates that are frozen at one value for everyone.
    pub values: BTreeMap<String, Given>,
    pub what_if: WhatIf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamSheet {
    pub team: Option<String>,
    /// `None` for the team's most used.
    pub formation: Option<String>,
    /// The other positions go to those who have played there most.
    pub players: BTreeMap<Position, String>,
    /// By covariate, and then by player or position.
    pub values: BTreeMap<String, BTreeMap<String, Given>>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WhatIf {
    /// Who goes off, and who takes his position.
    pub swap: Vec<[String; 2]>,
    /// A passer, and the team-mate whom he can no longer pass to.
    pub remove: Vec<[String; 2]>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "expected a number, true or false, or a level's name in quotes")]
pub enum Given {
    Flag(bool),
    Number(f64),
    Level(String),
}

impl Scenario {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(read_toml(path)?.0)
    }
}

impl Given {
    pub(super) fn value(&self) -> Value<'_> {
        match self {
            Self::Flag(flag) => Value::Number((*flag).into()),
            Self::Number(number) => Value::Number(*number),
            Self::Level(name) => Value::Level(name),
        }
    }
}

impl From<&str> for Given {
    fn from(text: &str) -> Self {
        let text = text.trim();
        let parsed = text.parse().map(Self::Number).or_else(|_| text.parse().map(Self::Flag));
        parsed.unwrap_or_else(|_| Self::Level(text.to_owned()))
    }
}

impl std::fmt::Display for Given {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.value() {
            Value::Number(number) => number.fmt(f),
            Value::Level(name) => name.fmt(f),
        }
    }
}
