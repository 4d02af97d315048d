//! The frames of matches, teams and players that statsbombpy and socceraction give beside the events.

use anyhow::{Context, Result};

use super::FrameKeys;
use crate::Provider;
use crate::draft::{Contents, Entity, Fixture, FixtureTeam, Name};
use crate::table::Cells;
use crate::table::dates::Dates;
use crate::table::grid::Layout;

const fn exactly(name: &'static str, required: &'static [&'static str]) -> Layout {
    Layout { name, required, is_exact: true, uses: None }
}

pub const MATCHES: Layout = exactly(
    "statsbombpy's matches",
    &["match_id", "match_date", "home_team", "away_team", "home_score", "away_score", "kick_off"],
);
pub const GAMES: Layout =
    exactly("socceraction's games", &["game_id", "game_date", "home_team_id", "away_team_id"]);
pub const TEAMS: Layout = exactly("socceraction's teams", &["team_id", "team_name"]);
pub const PLAYERS: Layout = exactly("socceraction's players", &["player_id", "player_name"]);

pub fn matches(cells: &Cells, _: &str, _: FrameKeys) -> Result<Contents> {
    fixtures(cells, Provider::StatsBomb, "match")
}

pub fn games(cells: &Cells, _: &str, _: FrameKeys) -> Result<Contents> {
    fixtures(cells, Provider::Spadl, "game")
}

/// `word` starts the names of the columns of ids and dates.
fn fixtures(cells: &Cells, provider: Provider, word: &str) -> Result<Contents> {
    let (ids, dates) =
        (cells.texts(&format!("{word}_id"))?, Dates::new(cells, &format!("{word}_date"))?);
    let [home, away] = ["home", "away"].map(|side| {
        let team = cells.first_of(&[&format!("{side}_team_id"), &format!("{side}_team")])?;
        anyhow::Ok((team, cells.numbers(&format!("{side}_score"))?))
    });
    let sides = [home?, away?];
    let competitions = cells.first_of(&["competition_name", "competition", "competition_id"])?;
    let seasons = cells.first_of(&["season_name", "season", "season_id"])?;
    let fixture = |row| {
        let [home, away] = sides.each_ref().map(|(teams, goals)| {
            let (id, goals) = (teams.id(row)?.to_owned(), goals.get(row).map(|goals| goals as u32));
            Some(FixtureTeam { id, goals, ..FixtureTeam::default() })
        });
        let (match_id, date) = (Some(ids.id(row)?.to_owned()), dates.get(row).map(str::to_owned));
        // statsbombpy puts the country first: `England - Premier League`.
        let competition = (competitions.id(row))
            .map(|name| name.split_once(" - ").map_or(name, |(_, name)| name).to_owned());
        let season = seasons.id(row).map(str::to_owned);
        Some(Fixture { provider, match_id, date, competition, season, teams: [home?, away?] })
    };
    let fixtures = cells.rows().map(|row| {
        fixture(row)
            .with_context(|| format!("{}: the match lacks its id or a team", cells.place(row)))
    });
    Ok(Contents { fixtures: fixtures.collect::<Result<_>>()?, ..Contents::default() })
}

/// kloppy and SPADL keep the provider's ids, so the names serve for both.
pub fn names(cells: &Cells, _: &str, _: FrameKeys) -> Result<Contents> {
    let mut contents = Contents::default();
    for (entity, word) in [(Entity::Team, "team"), (Entity::Player, "player")] {
        let (ids, names) =
            (cells.texts(&format!("{word}_id"))?, cells.texts(&format!("{word}_name"))?);
        for (id, name) in cells.rows().filter_map(|row| ids.id(row).zip(names.get(row))) {
            let named = |provider| Name::new(provider, entity, id, name.to_owned());
            contents.names.extend([Provider::Spadl, Provider::Kloppy].map(named));
        }
    }
    Ok(contents)
}
