//! Opta's F24 events, and the F7 and squads feeds that name their players: in XML, or as JSON.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::heading::{Contestant, describe, first_label};
use super::{Record, draft};
use crate::Provider;
use crate::draft::{Contents, Entity, Name};
use crate::providers::{json, parse_xml};

#[derive(Deserialize)]
struct Games {
    #[serde(rename = "Game")]
    games: Vec<Game>,
}

#[derive(Deserialize)]
struct Game {
    #[serde(rename = "@id")]
    id: Option<String>,
    #[serde(rename = "@game_date")]
    date: Option<String>,
    #[serde(rename = "@competition_id")]
    competition_id: Option<String>,
    #[serde(rename = "@competition_name")]
    competition_name: Option<String>,
    #[serde(rename = "@season_id")]
    season_id: Option<String>,
    #[serde(rename = "@season_name")]
    season_name: Option<String>,
    #[serde(rename = "@home_team_id")]
    home_id: Option<String>,
    #[serde(rename = "@home_team_name")]
    home_name: Option<String>,
    #[serde(rename = "@home_score")]
    home_goals: Option<u32>,
    #[serde(rename = "@away_team_id")]
    away_id: Option<String>,
    #[serde(rename = "@away_team_name")]
    away_name: Option<String>,
    #[serde(rename = "@away_score")]
    away_goals: Option<u32>,
    #[serde(rename = "Event")]
    events: Vec<Record>,
}

#[derive(Deserialize)]
struct Feed {
    #[serde(rename = "SoccerDocument", alias = "OptaDocument")]
    documents: Vec<Document>,
}

/// A squads feed has only teams.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    #[serde(rename = "@uID")]
    id: Option<String>,
    match_data: Option<MatchData>,
    team: Vec<Team>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct MatchData {
    match_info: MatchInfo,
    team_data: Vec<TeamData>,
}

#[derive(Deserialize)]
struct MatchInfo {
    #[serde(rename = "Date")]
    date: Option<String>,
}

#[derive(Deserialize)]
struct TeamData {
    #[serde(rename = "@TeamRef")]
    id: String,
    #[serde(rename = "@Side")]
    side: String,
    #[serde(rename = "@Score")]
    goals: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Team {
    #[serde(rename = "@uID")]
    id: String,
    name: String,
    #[serde(default)]
    player: Vec<Player>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Player {
    #[serde(rename = "@uID")]
    id: String,
    /// In a squads feed.
    name: Option<String>,
    #[serde(default)]
    person_name: PersonName,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct PersonName {
    first: String,
    last: String,
    known: Option<String>,
}

pub fn events(text: &str, _: &str) -> Result<Contents> {
    Ok(parse_xml::<Games>(text)?.contents())
}

pub fn squads(text: &str, _: &str) -> Result<Contents> {
    parse_xml::<Feed>(text)?.contents()
}

/// Either feed or both, in whatever a converter has wrapped them.
pub fn as_json(text: &str, _: &str) -> Result<Contents> {
    let (file, mut contents) = (like_xml("", json::parse(text)?), Contents::default());
    for games in json::entries_with("Game", &file) {
        contents.append(Games::deserialize(games)?.contents());
    }
    for key in ["SoccerDocument", "OptaDocument"] {
        for feed in json::entries_with(key, &file) {
            contents.append(Feed::deserialize(feed)?.contents()?);
        }
    }
    Ok(contents)
}

/// Gives JSON the shape that the XML has. Converters put attributes under `@attributes`, write a
/// list of one as its item, and may or may not put numbers in quotes.
fn like_xml(key: &str, value: Value) -> Value {
    const LISTS: [&str; 8] =
        ["Game", "Event", "Q", "SoccerDocument", "OptaDocument", "Team", "TeamData", "Player"];
    const NUMBERS: [&str; 12] = [
        "@event_id",
        "@type_id",
        "@period_id",
        "@min",
        "@sec",
        "@outcome",
        "@x",
        "@y",
        "@qualifier_id",
        "@home_score",
        "@away_score",
        "@Score",
    ];
    let object = |fields: Map<String, Value>| {
        let mut shaped = Map::new();
        for (name, inner) in fields {
            match (&*name, inner) {
                ("@attributes", Value::Object(attributes)) => {
                    let marked =
                        attributes.into_iter().map(|(name, one)| (format!("@{name}"), one));
                    shaped.extend(marked);
                }
                (_, inner) => _ = shaped.insert(name, inner),
            }
        }
        let shape = |(name, inner): (String, Value)| {
            let inner = match (key, &*name, inner) {
                ("Event", "@id", Value::String(id)) => {
                    id.parse().map_or(Value::Null, Value::Number)
                }
                ("Event", "@id", id) => id,
                ("Game", "@game_date", Value::Object(mut times)) => times.remove("utc").into(),
                (.., inner) => like_xml(&name, inner),
            };
            match inner {
                Value::Object(_) if LISTS.contains(&&*name) => (name, Value::Array(vec![inner])),
                inner => (name, inner),
            }
        };
        Value::Object(shaped.into_iter().map(shape).collect())
    };
    match value {
        Value::Object(fields) => object(fields),
        Value::Array(items) => items.into_iter().map(|item| like_xml(key, item)).collect(),
        Value::String(text) if NUMBERS.contains(&key) => {
            text.parse().map_or(text.into(), Value::Number)
        }
        Value::Number(number) if !NUMBERS.contains(&key) => number.to_string().into(),
        other => other,
    }
}

impl Games {
    fn contents(self) -> Contents {
        let mut contents = Contents::default();
        for game in self.games {
            let mut draft = draft(Provider::Opta, game.id.clone(), &game.events);
            if let Ok(draft) = &mut draft {
                draft.game.competition = first_label([game.competition_name, game.competition_id]);
                draft.game.season = first_label([game.season_name, game.season_id]);
            }
            let id = draft.as_ref().ok().map(|draft| draft.game.id.clone()).or(game.id);
            if let Some((home_id, away_id)) = game.home_id.zip(game.away_id) {
                let home = Contestant { id: home_id, name: game.home_name, goals: game.home_goals };
                let away = Contestant { id: away_id, name: game.away_name, goals: game.away_goals };
                describe(
                    &mut contents,
                    Provider::Opta,
                    id.clone(),
                    game.date.as_deref(),
                    [home, away],
                );
            }
            contents.add(id.as_deref().unwrap_or("with no id"), draft);
        }
        contents
    }
}

impl Feed {
    fn contents(self) -> Result<Contents> {
        // These feeds put a letter before the ids that F24 gives bare.
        let bare = |id: &str| id.trim_start_matches(['f', 'g', 't', 'p']).to_owned();
        let named = |entity, id: &str, name| Name::new(Provider::Opta, entity, &bare(id), name);
        let mut contents = Contents::default();
        for Document { id, match_data, team: teams } in self.documents {
            if let Some(MatchData { match_info, team_data }) = match_data {
                let contestant = |side: &str| {
                    let data = team_data.iter().find(|data| data.side == side);
                    let data = data.with_context(|| format!("there is no {side} team"))?;
                    anyhow::Ok(Contestant { id: bare(&data.id), name: None, goals: data.goals })
                };
                let (id, teams) =
                    (id.as_deref().map(bare), [contestant("Home")?, contestant("Away")?]);
                describe(&mut contents, Provider::Opta, id, match_info.date.as_deref(), teams);
            }
            for team in teams {
                contents.names.push(named(Entity::Team, &team.id, team.name));
                for Player { id, name, person_name: PersonName { first, last, known } } in
                    team.player
                {
                    let full = format!("{first} {last}").trim().to_owned();
                    let name =
                        known.into_iter().chain(name).chain([full]).find(|one| !one.is_empty());
                    contents.names.extend(name.map(|name| named(Entity::Player, &id, name)));
                }
            }
        }
        Ok(contents)
    }
}
