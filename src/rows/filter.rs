//! Which of a team's matches to keep: by date, opponent and venue, and then the last few.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::DataConfig;
use super::team::Outing;
use crate::events::Match;
use crate::lookup::team_named;
use crate::{Fault, fault};

/// A day of the calendar, as `YYYY-MM-DD`, which sorts as the days do.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Date(String);

impl FromStr for Date {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        match text.trim().parse() {
            Ok(toml::value::Datetime { date: Some(date), time: None, .. }) => {
                Ok(Self(date.to_string()))
            }
            _ => Err(fault!("`{text}` is not a date"; "write year-month-day, as in 2024-08-31")),
        }
    }
}

/// TOML has dates of its own, and JSON has only text.
impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            toml::Value::Datetime(date) => date.to_string(),
            other => other.to_string(),
        };
        text.parse().map_err(D::Error::custom)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where a team plays a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Venue {
    Home,
    Away,
}

/// The filters of the `[data]` table.
pub(crate) struct MatchFilter {
    since: Option<Date>,
    until: Option<Date>,
    last: Option<usize>,
    opponents: Vec<String>,
    venue: Option<Venue>,
    /// A run has its opponents' full names, and need not have kept a match of each.
    has_full_names: bool,
}

impl MatchFilter {
    pub fn new(data: &DataConfig) -> Result<Self> {
        if let (Some(since), Some(until)) = (&data.since, &data.until) {
            ensure!(
                since <= until,
                fault!("`since` is {since}, which is after `until`, {until}"; "swap them")
            );
        }
        Ok(Self {
            since: data.since.clone(),
            until: data.until.clone(),
            last: data.last.map(|count| count.get()),
            opponents: data.opponents.clone(),
            venue: data.venue,
            has_full_names: data.is_stored,
        })
    }

    pub fn keeps_all(&self) -> bool {
        !self.needs_dates() && self.opponents.is_empty() && self.venue.is_none()
    }

    fn needs_dates(&self) -> bool {
        self.since.is_some() || self.until.is_some() || self.last.is_some()
    }

    /// The full names of the opponents to keep.
    pub(super) fn opponents(&self, matches: &[Match]) -> Result<Vec<String>> {
        if self.has_full_names || self.opponents.is_empty() {
            return Ok(self.opponents.clone());
        }
        let names: Vec<&str> = outings_by_team(matches).into_keys().collect();
        self.opponents.iter().map(|name| team_named(name, &names).map(str::to_owned)).collect()
    }

    /// Marks the outings that are left out. They are one team's, in the order of play.
    pub(super) fn mark(&self, outings: &mut [Outing], opponents: &[String]) -> Result<()> {
        let mut room = self.last.unwrap_or(usize::MAX);
        for outing in outings.iter_mut().rev() {
            outing.is_wanted = self.passes(outing, opponents)? && room > 0;
            room -= usize::from(outing.is_wanted);
        }
        Ok(())
    }

    /// A match need have a date or a venue only if no other filter leaves it out.
    fn passes(&self, &Outing { game, side, .. }: &Outing, opponents: &[String]) -> Result<bool> {
        let is_in_range = |date: &String| {
            self.since.as_ref().is_none_or(|since| since.0 <= *date)
                && self.until.as_ref().is_none_or(|until| *date <= until.0)
        };
        let venue = game.home_known.then_some([Venue::Home, Venue::Away][side]);
        let passes = (opponents.is_empty() || opponents.contains(&game.teams[1 - side].name))
            && game.date.as_ref().is_none_or(is_in_range)
            && self.venue.zip(venue).is_none_or(|(wanted, venue)| wanted == venue);
        ensure!(
            !passes || game.date.is_some() || !self.needs_dates(),
            fault!(
                "match {} has no date, which `since`, `until` and `last` need", game.id;
                "add the provider's file of matches, or give a flat table a `date` column"
            )
            .at(&game.source)
        );
        ensure!(
            !passes || venue.is_some() || self.venue.is_none(),
            fault!(
                "match {} does not say which team is at home, which `venue` needs", game.id;
                "add the provider's file of matches, or give a flat table a `home` column"
            )
            .at(&game.source)
        );
        Ok(passes)
    }

    /// For each match, whether it is kept for each of its sides. `named` teams must keep one.
    pub fn sides(&self, matches: &[Match], named: &[String]) -> Result<Vec<[bool; 2]>> {
        let (mut sides, opponents) = (vec![[false; 2]; matches.len()], self.opponents(matches)?);
        for (team, mut outings) in outings_by_team(matches) {
            self.mark(&mut outings, &opponents)?;
            if named.iter().any(|name| name == team) {
                ensure_any_wanted(team, &outings)?;
            }
            outings.iter().for_each(|outing| sides[outing.index][outing.side] = outing.is_wanted);
        }
        ensure!(sides.as_flattened().contains(&true), nothing_left("the data", matches.iter()));
        Ok(sides)
    }
}

pub(super) fn outings_by_team(matches: &[Match]) -> BTreeMap<&str, Vec<Outing<'_>>> {
    let mut by_name: BTreeMap<&str, Vec<Outing>> = BTreeMap::new();
    for (index, game) in matches.iter().enumerate() {
        for (side, team) in game.teams.iter().enumerate() {
            let outing = Outing { game, index, side, is_wanted: true };
            by_name.entry(&team.name).or_default().push(outing);
        }
    }
    by_name
}

pub(super) fn ensure_any_wanted(team: &str, outings: &[Outing]) -> Result<()> {
    let wanted = outings.iter().find(|outing| outing.is_wanted).map(drop);
    wanted.with_context(|| nothing_left(team, outings.iter().map(|outing| outing.game)))
}

/// `matches` are in the order of play.
pub(super) fn nothing_left<'a>(
    whose: &str,
    matches: impl ExactSizeIterator<Item = &'a Match>,
) -> Fault {
    let count = matches.len();
    let dates: Vec<&str> = matches.filter_map(|game| game.date.as_deref()).collect();
    let span = dates.first().zip(dates.last());
    let span = span.map_or(String::new(), |(first, last)| format!(", from {first} to {last}"));
    fault!(
        "the filters leave out every match of {whose}, which has {count}{span}";
        "loosen `since`, `until`, `opponents` or `venue`; `passflow inspect` without them lists the matches"
    )
}
