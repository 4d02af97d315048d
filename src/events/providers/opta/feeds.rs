//! What surrounds the events in each feed: F24 and F7 in XML, and MA3 in JSON.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::{Record, draft};
use crate::events::Provider;
use crate::events::draft::{Contents, Entity, Fixture, FixtureTeam, Name};
use crate::events::providers::{json, parse_xml};

/// A team as a feed's heading gives it.
struct Contestant {
    id: String,
    name: Option<String>,
    goals: Option<u32>,
}

/// `teams` is home, then away.
fn describe(
    contents: &mut Contents,
    match_id: Option<String>,
    date: Option<&str>,
    teams: [Contestant; 2],
) {
    let names =
        teams.iter().filter_map(|team| Some(name(Entity::Team, &team.id, team.name.clone()?)));
    contents.names.extend(names);
    // F7 writes 20180923T150000, and the others 2018-09-23.
    let figures =
        date.map(|date| date.replace('-', "")).filter(|date| date.is_ascii() && date.len() >= 8);
    contents.fixtures.push(Fixture {
        provider: Provider::Opta,
        match_id,
        date: figures.map(|date| format!("{}-{}-{}", &date[..4], &date[4..6], &date[6..8])),
        teams: teams.map(|Contestant { id, goals, .. }| FixtureTeam {
            id,
            goals,
            ..FixtureTeam::default()
        }),
    });
}

fn name(entity: Entity, id: &str, name: String) -> Name {
    Name { provider: Provider::Opta, entity, id: id.to_owned(), name, role: None }
}

pub fn f24(text: &str, _: &str) -> Result<Contents> {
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
    let mut contents = Contents::default();
    for game in parse_xml::<Games>(text)?.games {
        let draft = draft(game.id, &game.events)?;
        if let Some((home_id, away_id)) = game.home_id.zip(game.away_id) {
            let home = Contestant { id: home_id, name: game.home_name, goals: game.home_goals };
            let away = Contestant { id: away_id, name: game.away_name, goals: game.away_goals };
            describe(
                &mut contents,
                Some(draft.game.id.clone()),
                game.date.as_deref(),
                [home, away],
            );
        }
        contents.drafts.push(draft);
    }
    Ok(contents)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SoccerDocument {
    #[serde(rename = "@uID")]
    id: Option<String>,
    match_data: MatchData,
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
struct Player {
    #[serde(rename = "@uID")]
    id: String,
    #[serde(rename = "PersonName")]
    name: PersonName,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct PersonName {
    first: String,
    last: String,
    known: Option<String>,
}

pub fn f7(text: &str, _: &str) -> Result<Contents> {
    #[derive(Deserialize)]
    struct Feed {
        #[serde(rename = "SoccerDocument")]
        documents: Vec<SoccerDocument>,
    }
    // F7 puts a letter before the ids that F24 gives bare.
    let bare = |id: &str| id.trim_start_matches(['f', 't', 'p']).to_owned();
    let mut contents = Contents::default();
    for SoccerDocument { id, match_data, team: teams } in parse_xml::<Feed>(text)?.documents {
        let contestant = |side: &str| {
            let data = match_data.team_data.iter().find(|data| data.side == side);
            let data = data.with_context(|| format!("there is no {side} team"))?;
            let name = teams.iter().find(|team| team.id == data.id).map(|team| team.name.clone());
            anyhow::Ok(Contestant { id: bare(&data.id), name, goals: data.goals })
        };
        let contestants = [contestant("Home")?, contestant("Away")?];
        describe(
            &mut contents,
            id.as_deref().map(bare),
            match_data.match_info.date.as_deref(),
            contestants,
        );
        for Player { id, name: PersonName { first, last, known } } in
            teams.into_iter().flat_map(|team| team.player)
        {
            let full = known.unwrap_or_else(|| format!("{first} {last}").trim().to_owned());
            contents.names.push(name(Entity::Player, &bare(&id), full));
        }
    }
    Ok(contents)
}

pub fn ma3(text: &str, _: &str) -> Result<Contents> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Feed {
        match_info: Heading,
        live_data: LiveData,
    }
    #[derive(Deserialize)]
    struct Heading {
        id: String,
        date: Option<String>,
        contestant: [Club; 2],
    }
    #[derive(Deserialize)]
    struct Club {
        id: String,
        name: String,
        position: String,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct LiveData {
        #[serde(default)]
        match_details: serde_json::Value,
        event: Vec<Record>,
    }
    let Feed { match_info: Heading { id, date, contestant: mut clubs }, live_data } =
        json::parse(text)?;
    clubs.sort_by_key(|club| club.position != "home");
    let teams = clubs.map(|Club { id, name, position }| {
        let goals = live_data.match_details["scores"]["total"][position].as_u64();
        Contestant { id, name: Some(name), goals: goals.and_then(|goals| goals.try_into().ok()) }
    });
    let mut contents = Contents::from(draft(Some(id.clone()), &live_data.event)?);
    describe(&mut contents, Some(id), date.as_deref(), teams);
    Ok(contents)
}
