//! Opta's MA3 feed: in JSON or XML, and whole or with only its `liveData`.

use anyhow::Result;
use serde::Deserialize;

use super::heading::{Contestant, describe, first_label};
use super::{Record, draft};
use crate::draft::{Billing, Contents};
use crate::providers::{date_of, file_stem, json, parse_xml};
use crate::{Provider, period_start_s};

/// XML has a list's items inside an element of their own, and JSON has them bare.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feed {
    match_info: Option<Heading>,
    live_data: LiveData,
}

#[derive(Deserialize)]
struct Heading {
    #[serde(alias = "@id")]
    id: String,
    #[serde(alias = "@date")]
    date: Option<String>,
    contestant: Option<[Club; 2]>,
    contestants: Option<Clubs>,
    competition: Option<Named>,
    #[serde(rename = "tournamentCalendar")]
    season: Option<Named>,
}

#[derive(Deserialize)]
struct Named {
    #[serde(alias = "@name")]
    name: Option<String>,
    #[serde(rename = "$text")]
    text: Option<String>,
}

#[derive(Deserialize)]
struct Clubs {
    contestant: [Club; 2],
}

#[derive(Deserialize)]
struct Club {
    #[serde(alias = "@id")]
    id: String,
    #[serde(alias = "@name")]
    name: String,
    #[serde(alias = "@position")]
    position: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LiveData {
    match_details: Option<Details>,
    #[serde(default)]
    event: Vec<Record>,
    events: Option<Records>,
}

#[derive(Deserialize)]
struct Records {
    event: Vec<Record>,
}

#[derive(Deserialize)]
struct Details {
    scores: Option<Scores>,
}

#[derive(Deserialize)]
struct Scores {
    /// Without any shoot-out.
    total: Option<Score>,
}

#[derive(Deserialize)]
struct Score {
    #[serde(alias = "@home")]
    home: u32,
    #[serde(alias = "@away")]
    away: u32,
}

pub fn as_json(text: &str, file_name: &str) -> Result<Contents> {
    json::parse::<Feed>(text)?.contents(file_name)
}

pub fn as_xml(text: &str, file_name: &str) -> Result<Contents> {
    parse_xml::<Feed>(text)?.contents(file_name)
}

pub fn live_data(text: &str, file_name: &str) -> Result<Contents> {
    Feed { match_info: None, live_data: json::parse(text)? }.contents(file_name)
}

impl Feed {
    fn contents(self, file_name: &str) -> Result<Contents> {
        let LiveData { match_details, event, events } = self.live_data;
        let records = events.map_or(event, |events| events.event);
        let score = match_details.and_then(|details| details.scores?.total);
        let score = score.map(|Score { home, away }| [home, away]);
        let Some(Heading { id, date, contestant, contestants, competition, season }) =
            self.match_info
        else {
            return without_heading(&records, score, file_stem(file_name));
        };
        let mut draft = draft(Provider::Opta, Some(id.clone()), &records)?;
        [draft.game.competition, draft.game.season] = [competition, season]
            .map(|named| named.and_then(|Named { name, text }| first_label([name, text])));
        let mut contents = Contents::from(draft);
        let clubs = contestant.or(contestants.map(|clubs| clubs.contestant));
        let mut clubs = clubs.ok_or_else(|| anyhow::anyhow!("`matchInfo` has no `contestant`"))?;
        clubs.sort_by_key(|club| club.position != "home");
        let teams = clubs.map(|Club { id, name, position }| {
            let goals = score.map(|score| score[usize::from(position != "home")]);
            Contestant { id, name: Some(name), goals }
        });
        describe(&mut contents, Provider::Opta, Some(id), date.as_deref(), teams);
        Ok(contents)
    }
}

/// Such files are commonly named like `2024-08-31_Home Team - Away Team`.
fn without_heading(records: &[Record], score: Option<[u32; 2]>, stem: &str) -> Result<Contents> {
    let date = date_of(stem).filter(|date| date.parse::<chrono::NaiveDate>().is_ok());
    let billed = date.as_ref().map(|date| stem[date.len()..].trim_start_matches(['_', ' ', '-']));
    let names = billed.and_then(|billed| {
        let names: Vec<String> = billed.split(" - ").map(|name| name.trim().to_owned()).collect();
        <[String; 2]>::try_from(names).ok()
    });
    let mut draft = draft(Provider::Opta, names.is_some().then(|| stem.to_owned()), records)?;
    let in_play = records.iter().find(|record| period_start_s(record.period_id).is_some());
    draft.game.date = date.or_else(|| date_of(&in_play?.time_stamp));
    draft.billing = Some(Billing { names, score });
    Ok(draft.into())
}
