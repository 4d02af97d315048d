//! From matches to a flat table that reads back as the same matches.

use std::collections::BTreeMap;

use anyhow::Result;
use polars_core::prelude::*;
use polars_io::prelude::*;

use super::{GROUPINGS, LINEUP, columns, inferred};
use crate::{Event, Extra, Match, PlayerIndex, Position, Side, Stint};

/// A row: an event, or a player of the stint that starts with that event.
struct Row<'a> {
    game: &'a Match,
    index: usize,
    side: Side,
    player: Option<PlayerIndex>,
    listed: Option<(&'a Stint, Position)>,
}

impl<'a> Row<'a> {
    fn event(&self) -> Option<&'a Event> {
        self.listed.is_none().then(|| &self.game.events[self.index])
    }

    /// The match, on the line-up rows that carry its facts.
    fn facts(&self) -> Option<&'a Match> {
        self.listed.map(|_| self.game)
    }

    fn inferred(&self) -> Option<String> {
        let marks = match self.listed {
            Some((stint, _)) => vec![
                (stint.players_inferred, inferred::PLAYER),
                (stint.positions_inferred, inferred::POSITION),
            ],
            None => {
                let marks = self.game.events[self.index].inferred;
                vec![
                    (marks.receiver, inferred::RECEIVER),
                    (marks.success, inferred::SUCCESS),
                    (marks.air, inferred::AIR),
                ]
            }
        };
        let words: Vec<&str> = marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    fn extra(&self, name: &str) -> Option<&'a Extra> {
        self.event().and(self.game.extras.get(name))
    }
}

fn rows(game: &Match) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    for (index, event) in game.events.iter().enumerate() {
        for (side, stints) in game.stints.iter().enumerate() {
            for stint in stints.iter().filter(|stint| stint.from == index) {
                rows.extend(stint.players.iter().map(|&(position, player)| Row {
                    game,
                    index,
                    side,
                    player: Some(player),
                    listed: Some((stint, position)),
                }));
            }
        }
        rows.push(Row { game, index, side: event.side, player: event.player, listed: None });
    }
    rows
}

pub fn frame<'a>(matches: impl IntoIterator<Item = &'a Match>) -> Result<DataFrame> {
    let matches: Vec<&Match> = matches.into_iter().collect();
    let rows: Vec<Row> = matches.iter().flat_map(|game| rows(game)).collect();
    let mut columns = columns! { row in rows;
        "match_id" => &*row.game.id,
        "period" => i32::from(row.game.events[row.index].period),
        "seconds" => row.game.events[row.index].seconds,
        "team" => &*row.game.teams[row.side].name,
        "player" => row.player.map(|player| &*row.game.players[player].name),
        "type" => row.event().map_or(LINEUP, |event| event.kind.name()),
        "success" => row.event().and_then(|event| event.success),
        "x" => row.event().and_then(|event| Some(event.start?.x)),
        "y" => row.event().and_then(|event| Some(event.start?.y)),
        "end_x" => row.event().and_then(|event| Some(event.end?.x)),
        "end_y" => row.event().and_then(|event| Some(event.end?.y)),
        "restart" => row.event().and_then(|event| Some(event.restart?.name())),
        "air" => row.event().map(|event| event.air),
        "under_pressure" => row.event().and_then(|event| event.under_pressure),
        "receiver" => row.event().and_then(|event| Some(&*row.game.players[event.receiver?].name)),
        "position" => row.listed.map(|(_, position)| position.name()),
        "formation" => row.listed.map(|(stint, _)| &*stint.formation.name),
        "date" => row.facts().and_then(|game| game.date.as_deref()),
        "home" => row.facts().and_then(|game| game.home_known.then_some(row.side == 0)),
        "final_score" => row.facts().and_then(|game| Some(game.official_score?[row.side])),
        "provider" => row.facts().map(|game| game.provider.name()),
        "team_id" => &*row.game.teams[row.side].id,
        "player_id" => row.player.map(|player| &*row.game.players[player].id),
        "receiver_id" => row.event().and_then(|event| Some(&*row.game.players[event.receiver?].id)),
        "inferred" => row.inferred(),
    };
    let mut holds_text: BTreeMap<&str, bool> = BTreeMap::new();
    for (name, extra) in matches.iter().flat_map(|game| &game.extras) {
        *holds_text.entry(name).or_default() |= matches!(extra, Extra::Texts(_));
    }
    for name in GROUPINGS {
        if matches.iter().any(|game| grouping(game, name).is_some()) {
            holds_text.insert(name, true);
        }
    }
    for (name, holds_text) in holds_text {
        let number = |row: &Row| match row.extra(name)? {
            Extra::Numbers(numbers) => numbers[row.index],
            Extra::Texts(_) => None,
        };
        let text = |row: &Row| match row.extra(name)? {
            Extra::Numbers(_) => number(row).map(|number| number.to_string()),
            Extra::Texts(texts) => texts[row.index].clone(),
        };
        columns.extend(if holds_text {
            columns! { row in rows; name => text(row).or_else(|| grouping(row.facts()?, name).cloned()), }
        } else {
            columns! { row in rows; name => number(row), }
        });
    }
    Ok(DataFrame::new(rows.len(), columns)?)
}

fn grouping<'a>(game: &'a Match, name: &str) -> Option<&'a String> {
    let index = GROUPINGS.iter().position(|&grouping| grouping == name)?;
    [&game.competition, &game.season][index].as_ref()
}

pub fn parquet_bytes(mut table: DataFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    ParquetWriter::new(&mut bytes).finish(&mut table)?;
    Ok(bytes)
}
