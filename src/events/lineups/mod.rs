//! From what a provider says of line-ups, which may be nothing, to stints.

mod inference;
mod matching;
mod overrides;
mod placing;
mod presence;
pub mod profiles;

use anyhow::{Result, ensure};

use super::draft::{Draft, Label, Shape, Sheet};
use super::{Kind, Match, Side};
pub use overrides::apply_overrides;
pub use presence::follow_fixture;

const ELEVEN: usize = 11;

/// Makes a draft's stints.
pub fn settle(draft: Draft) -> Result<Match> {
    let Draft { mut game, sheets, labels, .. } = draft;
    for (side, mut sheets) in sheets.into_iter().enumerate() {
        if sheets.is_empty() {
            sheets = presence::from_appearances(&game, side)?;
        }
        let sheets = tidy(without_departed(sheets, &game, side), game.events.len());
        sheets.iter().try_for_each(|sheet| check(sheet, &game, side))?;
        let labels: Vec<&Label> =
            labels.iter().filter(|label| game.players[label.player].side == side).collect();
        let sheets = tidy(with_labels(sheets, &labels), game.events.len());
        let has_positions =
            sheets.iter().flat_map(|sheet| &sheet.players).any(|one| one.1.is_some());
        game.stints[side] = if has_positions {
            placing::stints(&game, &sheets)
        } else {
            inference::stints(&game, &sheets)
        };
    }
    Ok(game)
}

/// Replaces a match's positions and formations with those inferred from its events alone.
pub fn infer_positions(game: &mut Match) {
    for side in 0..2 {
        let sheets = game.stints[side].iter().map(|stint| Sheet {
            from: stint.from,
            players: stint.players.iter().map(|&(_, player)| (player, None)).collect(),
            players_inferred: stint.players_inferred,
            ..Sheet::default()
        });
        let mut sheets: Vec<Sheet> = sheets.collect();
        sheets.iter_mut().for_each(|sheet| sheet.players.sort());
        sheets.dedup_by(|next, previous| next.players == previous.players);
        game.stints[side] = inference::stints(game, &sheets);
    }
}

/// Takes players who leave for good off every later sheet. Ten men keep their formation.
fn without_departed(mut sheets: Vec<Sheet>, game: &Match, side: Side) -> Vec<Sheet> {
    for (index, event) in game.events.iter().enumerate() {
        if event.side != side || !matches!(event.kind, Kind::RedCard | Kind::Withdrawal) {
            continue;
        }
        let later = sheets.partition_point(|sheet| sheet.from <= index).max(1);
        let current = &sheets[later - 1];
        if current.players.iter().any(|&(player, _)| Some(player) == event.player) {
            sheets.insert(later, Sheet { from: index + 1, ..current.clone() });
            for sheet in &mut sheets[later..] {
                if let Some(place) =
                    sheet.players.iter().position(|one| Some(one.0) == event.player)
                {
                    sheet.players.remove(place);
                    sheet.shape = Shape::ShortHanded;
                }
            }
        }
    }
    sheets
}

/// Drops sheets that cover no event, and starts the first at the first event.
fn tidy(mut sheets: Vec<Sheet>, events: usize) -> Vec<Sheet> {
    sheets[0].from = 0;
    sheets.retain(|sheet| sheet.from < events);
    sheets.reverse();
    sheets.dedup_by_key(|sheet| sheet.from);
    sheets.reverse();
    sheets
}

fn check(sheet: &Sheet, game: &Match, side: Side) -> Result<()> {
    let mut players: Vec<_> = sheet.players.iter().map(|&(player, _)| player).collect();
    players.sort_unstable();
    players.dedup();
    let event = &game.events[sheet.from];
    ensure!(
        players.len() == sheet.players.len() && (1..=ELEVEN).contains(&players.len()),
        "the line-up of {} at {} s in period {} has {} entries for {} players\nhelp: list up to eleven players, each once",
        game.teams[side].name,
        event.seconds,
        event.period,
        sheet.players.len(),
        players.len()
    );
    Ok(())
}

/// Writes events' labels on the sheets, and starts a new sheet where a label contradicts them.
fn with_labels(mut sheets: Vec<Sheet>, labels: &[&Label]) -> Vec<Sheet> {
    for label in labels {
        let mut current = sheets.partition_point(|sheet| sheet.from <= label.event) - 1;
        let sheet = &sheets[current];
        let Some(place) = sheet.players.iter().position(|&(player, _)| player == label.player)
        else {
            continue;
        };
        let reshaped =
            ![sheet.shape, label.shape].contains(&Shape::Unstated) && sheet.shape != label.shape;
        let moved = sheet.players[place].1.zip(label.position).is_some_and(|(old, new)| old != new);
        if reshaped || moved {
            let players = sheet.players.iter().map(|&(player, _)| (player, None)).collect();
            sheets.insert(current + 1, Sheet { from: label.event, players, ..*sheet });
            current += 1;
        }
        let sheet = &mut sheets[current];
        sheet.players[place].1 = label.position.or(sheet.players[place].1);
        if label.shape != Shape::Unstated {
            sheet.shape = label.shape;
        }
    }
    sheets
}
