//! From what a provider says of line-ups, which may be nothing, to stints.

mod inference;
mod matching;
mod overrides;
mod placing;
mod presence;
pub mod profiles;
mod timing;

use anyhow::{Result, ensure};

use super::Match;
use super::draft::{Draft, Label, Origin, Shape, Sheet};
pub use overrides::apply_overrides;
pub use timing::follow_fixture;

const ELEVEN: usize = 11;

/// Makes a draft's stints.
pub fn settle(draft: Draft) -> Result<Match> {
    let Draft { mut game, origin, goes_by_names, sheets, swaps, labels, .. } = draft;
    for (side, (mut sheets, swaps)) in sheets.into_iter().zip(swaps).enumerate() {
        if origin != Origin::Stored {
            let presence = presence::follow(&game, side, sheets, swaps);
            if goes_by_names {
                presence.ensure_no_misspelling()?;
            }
            sheets = presence.into_sheets();
        }
        // A side may be without players only in an excerpt, where it never has the ball.
        sheets.extend(sheets.is_empty().then(Sheet::default));
        ensure!(
            sheets.iter().all(|sheet| sheet.players.len() <= ELEVEN),
            "a line-up has more than eleven players"
        );
        let labels: Vec<&Label> =
            labels.iter().filter(|label| game.players[label.player].side == side).collect();
        let events = game.events.len();
        let sheets = tidy(with_labels(tidy(sheets, events), &labels), events);
        let lacks_positions = |sheet: &&Sheet| sheet.players.iter().all(|one| one.1.is_none());
        let unstated = sheets.iter().take_while(lacks_positions).count();
        let mut stints = if unstated > 0 { inference::stints(&game, &sheets) } else { Vec::new() };
        stints.truncate(unstated);
        stints.extend(placing::stints(&game, &sheets[unstated..]));
        stints.dedup_by(|next, previous| next.is_like(previous));
        game.stints[side] = stints;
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

/// Drops sheets that cover no event, and starts the first at the first event.
fn tidy(mut sheets: Vec<Sheet>, events: usize) -> Vec<Sheet> {
    sheets[0].from = 0;
    sheets.retain(|sheet| sheet.from < events);
    sheets.reverse();
    sheets.dedup_by_key(|sheet| sheet.from);
    sheets.reverse();
    sheets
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
