//! Wyscout's matches, players and teams: files of their own, or attached to a match's events.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use crate::draft::{Change, Contents, Entity, Fixture, FixtureTeam, Name};
use crate::providers::date_of;
use crate::providers::json::{self, Loose};
use crate::{Line, Provider};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MatchEntry {
    wy_id: u64,
    dateutc: Option<String>,
    #[serde(default)]
    competition_id: serde_json::Value,
    #[serde(default)]
    season_id: serde_json::Value,
    teams_data: BTreeMap<String, TeamData>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TeamData {
    team_id: u64,
    side: String,
    score: u32,
    /// The score after extra time, or 0 if there was none.
    #[serde(rename = "scoreET", default)]
    score_after_extra_time: u32,
    formation: Option<Squad>,
}

#[derive(Deserialize)]
struct Squad {
    #[serde(default)]
    lineup: Vec<Member>,
    #[serde(default)]
    bench: Vec<Member>,
    substitutions: Option<Substitutions>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a list of substitutions, or \"null\"")]
enum Substitutions {
    Some(Vec<Substitution>),
    None(Null),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Null {
    Null,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Member {
    player_id: i64,
    /// The minute of the card, or 0.
    red_cards: Option<Loose>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Substitution {
    player_in: i64,
    player_out: i64,
    minute: u32,
}

impl MatchEntry {
    fn fixture(self) -> Result<Fixture> {
        let mut teams: Vec<TeamData> = self.teams_data.into_values().collect();
        teams.sort_by_key(|team| team.side != "home");
        let Ok(teams) = <[TeamData; 2]>::try_from(teams) else {
            bail!("match {} does not have two teams", self.wy_id);
        };
        Ok(Fixture {
            provider: Provider::Wyscout,
            match_id: Some(self.wy_id.to_string()),
            date: self.dateutc.as_deref().and_then(date_of),
            competition: json::label(&self.competition_id),
            season: json::label(&self.season_id),
            teams: teams.map(TeamData::fixture_team),
        })
    }
}

impl TeamData {
    fn fixture_team(self) -> FixtureTeam {
        let somebody = |id: i64| (id != 0).then(|| id.to_string());
        let mut team = FixtureTeam {
            id: self.team_id.to_string(),
            goals: Some(self.score.max(self.score_after_extra_time)),
            ..FixtureTeam::default()
        };
        let Some(squad) = self.formation else { return team };
        team.starters = squad.lineup.iter().filter_map(|one| somebody(one.player_id)).collect();
        match squad.substitutions {
            Some(Substitutions::Some(list)) => {
                team.changes.extend(list.iter().map(|change| Change {
                    minute: change.minute,
                    off: somebody(change.player_out),
                    on: somebody(change.player_in),
                    is_dismissal: false,
                }))
            }
            Some(Substitutions::None(Null::Null)) | None => {}
        }
        team.changes.extend(squad.lineup.iter().chain(&squad.bench).filter_map(|member| {
            let minute = member.red_cards?.0.filter(|&minute| minute > 0.0)? as u32;
            Some(Change { minute, off: somebody(member.player_id), on: None, is_dismissal: true })
        }));
        team.changes.sort_by_key(|change| change.minute);
        team
    }
}

/// A player or a team.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    wy_id: i64,
    #[serde(alias = "shortName")]
    name: String,
    role: Option<Role>,
}

#[derive(Deserialize)]
struct Role {
    code2: String,
}

impl Entry {
    fn name(self, entity: Entity) -> Name {
        let role = self.role.and_then(|role| match role.code2.as_str() {
            "GK" => Some(Line::Goal),
            "DF" => Some(Line::Defence),
            "MD" => Some(Line::Midfield),
            "FW" => Some(Line::Attack),
            _ => None,
        });
        // The public data set escapes its names twice.
        let name = serde_json::from_str(&format!("\"{}\"", self.name)).unwrap_or(self.name);
        Name { provider: Provider::Wyscout, entity, id: self.wy_id.to_string(), name, role }
    }
}

pub fn matches(text: &str, _: &str) -> Result<Contents> {
    let entries: Vec<MatchEntry> = one_or_many(text)?;
    let fixtures = entries.into_iter().map(MatchEntry::fixture).collect::<Result<_>>()?;
    Ok(Contents { fixtures, ..Contents::default() })
}

pub fn players(text: &str, _: &str) -> Result<Contents> {
    names(text, Entity::Player)
}

pub fn teams(text: &str, _: &str) -> Result<Contents> {
    names(text, Entity::Team)
}

fn names(text: &str, entity: Entity) -> Result<Contents> {
    let entries = one_or_many::<Option<Entry>>(text)?.into_iter().flatten();
    Ok(Contents { names: entries.map(|entry| entry.name(entity)).collect(), ..Contents::default() })
}

fn one_or_many<'a, T: Deserialize<'a>>(text: &'a str) -> Result<Vec<T>> {
    if text.trim_start().starts_with('[') {
        json::parse(text)
    } else {
        Ok(vec![json::parse(text)?])
    }
}

/// A match's events, with the entries that Wyscout attaches on request.
#[derive(Deserialize)]
pub struct Attached<R> {
    events: Vec<R>,
    r#match: Option<MatchEntry>,
    #[serde(default)]
    teams: Value,
    #[serde(default)]
    players: Value,
    #[serde(default)]
    formations: Value,
}

impl<R> Attached<R> {
    /// The events, the other entries, and the formations.
    pub fn split(self) -> Result<(Vec<R>, Contents, Value)> {
        let fixtures = self.r#match.map(MatchEntry::fixture).into_iter().collect::<Result<_>>()?;
        let mut names = Vec::new();
        for (key, entity, value) in
            [("`teams`", Entity::Team, &self.teams), ("`players`", Entity::Player, &self.players)]
        {
            for entry in json::entries_with("wyId", value) {
                names.push(Entry::deserialize(entry).context(key)?.name(entity));
            }
        }
        Ok((self.events, Contents { fixtures, names, ..Contents::default() }, self.formations))
    }
}
