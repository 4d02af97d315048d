//! WhoScored's match-centre JSON: Opta's events under ids of its own, timed to the second.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::codes::{code, qualifier};
use super::heading::{Contestant, describe};
use super::{BEFORE_THE_MATCH, Qualifier, Record, draft};
use crate::Provider;
use crate::draft::{Contents, Entity, Name};
use crate::providers::{id_in_file_name, json};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MatchCentre {
    #[serde(default)]
    player_id_name_dictionary: BTreeMap<String, String>,
    start_date: Option<String>,
    home: Team,
    away: Team,
    events: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Team {
    team_id: u64,
    name: String,
    #[serde(default)]
    formations: Vec<Formation>,
    scores: Option<Scores>,
}

#[derive(Deserialize)]
struct Scores {
    /// At the end of play, without any shoot-out.
    running: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Formation {
    formation_id: u32,
    player_ids: Vec<u64>,
    formation_slots: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: f64,
    #[serde(default)]
    event_id: u32,
    r#type: Code,
    period: Code,
    minute: u16,
    /// Offsides and some cards have none.
    second: Option<u16>,
    team_id: u64,
    player_id: Option<u64>,
    outcome_type: Code,
    x: f64,
    y: f64,
    qualifiers: Vec<Mark>,
}

#[derive(Deserialize)]
struct Code {
    value: u16,
}

#[derive(Deserialize)]
struct Mark {
    r#type: Code,
    value: Option<String>,
}

pub fn events(text: &str, file_name: &str) -> Result<Contents> {
    let file: Value = json::parse(text)?;
    // The page has it under `matchCentreData`, beside the match's id.
    let centre = json::entries_with("events", &file).pop().context("there are no `events`")?;
    let MatchCentre { player_id_name_dictionary: names, start_date, home, away, mut events } =
        MatchCentre::deserialize(centre)?;
    let stated_id = ["matchId", "game_id"].into_iter().find_map(|key| file[key].as_u64());
    let id = stated_id.map(|id| id.to_string()).or(id_in_file_name(file_name).map(str::to_owned));

    for index in 1..events.len() {
        let before =
            events[index - 1].second.filter(|_| events[index - 1].minute == events[index].minute);
        events[index].second = events[index].second.or(before);
    }
    let mut records: Vec<Record> = events.into_iter().map(Entry::record).collect();
    for team in [&home, &away] {
        let id = team.team_id.to_string();
        let is_set_up = |one: &Record| one.type_id == code::TEAM_SET_UP && one.contestant_id == id;
        if let Some(first) = team.formations.first().filter(|_| !records.iter().any(is_set_up)) {
            records.push(first.set_up(id));
        }
    }
    let draft = draft(Provider::WhoScored, id, &records)?;
    let (id, mut contents) = (draft.game.id.clone(), Contents::from(draft));
    let teams = [home, away].map(|Team { team_id, name, scores, .. }| Contestant {
        id: team_id.to_string(),
        name: Some(name),
        goals: scores.and_then(|scores| scores.running),
    });
    describe(&mut contents, Provider::WhoScored, Some(id), start_date.as_deref(), teams);
    let named = |(id, name): (String, _)| Name::new(Provider::WhoScored, Entity::Player, &id, name);
    contents.names.extend(names.into_iter().map(named));
    Ok(contents)
}

impl Entry {
    fn record(self) -> Record {
        let qualifier = |Mark { r#type, value }| Qualifier { qualifier_id: r#type.value, value };
        Record {
            id: self.id as u64,
            event_id: self.event_id,
            type_id: self.r#type.value,
            period_id: self.period.value.try_into().unwrap_or(0),
            time_min: self.minute,
            time_sec: self.second.unwrap_or(0),
            contestant_id: self.team_id.to_string(),
            player_id: self.player_id.map(|id| id.to_string()),
            outcome: Some(u8::from(self.outcome_type.value == 1)),
            x: self.x,
            y: self.y,
            qualifier: self.qualifiers.into_iter().map(qualifier).collect(),
            ..Record::default()
        }
    }
}

impl Formation {
    /// The record with which Opta gives a team's starting line-up.
    fn set_up(&self, contestant_id: String) -> Record {
        let list =
            |numbers: &[u64]| numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
        let values = [
            (qualifier::FORMATION, self.formation_id.to_string()),
            (qualifier::PLAYERS, list(&self.player_ids)),
            (qualifier::SLOTS, list(&self.formation_slots)),
        ];
        Record {
            type_id: code::TEAM_SET_UP,
            period_id: BEFORE_THE_MATCH,
            contestant_id,
            qualifier: values
                .map(|(id, value)| Qualifier { qualifier_id: id, value: Some(value) })
                .into(),
            ..Record::default()
        }
    }
}
