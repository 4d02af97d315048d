//! The formations that Wyscout's API attaches to a match's events on request.

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{enrol, period_of};
use crate::Position;
use crate::draft::{Draft, Shape, Sheet};
use crate::providers::json::entries_with;

/// A team's line-up from some second of a period. Each substitution starts a new one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scheme {
    scheme: String,
    match_period: String,
    start_sec: f64,
    #[serde(default)]
    players: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Selection {
    player_id: i64,
    position: Option<String>,
}

/// `formations` is keyed by team, period, second and scheme.
pub fn field(draft: &mut Draft, formations: &Value) -> Result<()> {
    for side in 0..2 {
        let mut timed = Vec::new();
        for entry in entries_with("scheme", &formations[&draft.game.teams[side].id]) {
            let scheme = Scheme::deserialize(entry)?;
            timed.push(((period_of(&scheme.match_period)?, scheme.start_sec), scheme));
        }
        timed.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        for (time, scheme) in timed {
            let mut players = Vec::new();
            for entry in entries_with("playerId", &scheme.players) {
                let Selection { player_id, position } = Selection::deserialize(entry)?;
                let position = position.and_then(|label| Position::named(&label).ok());
                players.extend(enrol(draft, side, player_id, "")?.map(|player| (player, position)));
            }
            let from =
                draft.game.events.partition_point(|event| (event.period, event.seconds) < time);
            let shape = Shape::of(&scheme.scheme);
            draft.sheets[side].push(Sheet { from, shape, players, ..Sheet::default() });
        }
    }
    Ok(())
}
