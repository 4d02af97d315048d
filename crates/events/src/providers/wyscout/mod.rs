//! Wyscout, and what its two versions share.

pub mod catalogue;
mod formations;
pub mod v2;
pub mod v3;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::Value;

use super::json::{self, Number};
use crate::draft::{Contents, Draft};
use crate::pitch::Grid;
use crate::{PlayerIndex, Point, Provider, SHOOT_OUT, Side, restarts};
use catalogue::Attached;

#[derive(Clone, Copy, Deserialize)]
struct Place {
    x: Number,
    y: Number,
}

impl Place {
    fn point(self) -> Result<Point> {
        Grid::WYSCOUT.point(self.x.0, self.y.0)
    }

    /// `None` for (0, 0) and (100, 100), which stand for "not recorded" except at a corner kick.
    fn recorded(self) -> Result<Option<Point>> {
        let is_placeholder = self.x.0 == self.y.0 && [0.0, 100.0].contains(&self.x.0);
        (!is_placeholder).then(|| self.point()).transpose()
    }
}

const GOAL_KICK_SPOT: Point = Point { x: 5.5, ..Point::CENTRE_SPOT };

fn period_of(label: &str) -> Result<u8> {
    Ok(match label {
        "1H" => 1,
        "2H" => 2,
        "E1" | "1E" => 3,
        "E2" | "2E" => 4,
        "P" => SHOOT_OUT,
        _ => bail!("`{label}` is not a period"),
    })
}

/// Player 0 is nobody.
fn enrol(draft: &mut Draft, side: Side, id: i64, name: &str) -> Result<Option<PlayerIndex>> {
    (id != 0).then(|| draft.player(side, itoa::Buffer::new().format(id), name)).transpose()
}

/// Reads a bare array of records, or `{"events": […]}` with whatever is attached to it. `fill`
/// adds one match's records to its draft.
fn read<'a, R: Deserialize<'a>>(
    text: &'a str,
    match_id: impl Fn(&R) -> u64,
    fill: impl Fn(&mut Draft, &[R]) -> Result<()>,
) -> Result<Contents> {
    let (mut records, mut contents, formations) = if text.trim_start().starts_with('[') {
        (json::parse::<Vec<R>>(text)?, Contents::default(), Value::Null)
    } else {
        json::parse::<Attached<R>>(text)?.split()?
    };
    records.sort_by_key(&match_id);
    for records in records.chunk_by(|a, b| match_id(a) == match_id(b)) {
        let id = match_id(&records[0]).to_string();
        let mut draft = Draft::new(Provider::Wyscout, id.clone());
        draft.game.events.reserve(records.len());
        let filled = fill(&mut draft, records)
            .and_then(|()| formations::field(&mut draft, &formations).context("`formations`"));
        restarts::infer_kick_offs_and_heights(&mut draft.game.events);
        contents.add(&id, filled.map(|()| draft));
    }
    Ok(contents)
}

/// A period, and seconds on some clock.
type Time = (u8, f64);

/// Records with their times, in the order of play. Ties keep the file's order.
fn in_order<R>(
    records: &[R],
    id: impl Fn(&R) -> u64,
    time: impl Fn(&R) -> Result<Time>,
) -> Result<Vec<(Time, &R)>> {
    let timed = records
        .iter()
        .map(|record| Ok((time(record).with_context(|| format!("event {}", id(record)))?, record)));
    let mut timed = timed.collect::<Result<Vec<_>>>()?;
    timed.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    Ok(timed)
}
