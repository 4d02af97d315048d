//! socceraction's SPADL actions, with or without their names.

use anyhow::{Context, Result};

use super::coordinates::Coordinates;
use super::{FrameKeys, draft, matches_in};
use crate::draft::{Contents, Shape, unused};
use crate::providers::to_milliseconds;
use crate::table::builder::{Entry, Identity, Row, period_of};
use crate::table::cells::{Texts, Values};
use crate::table::grid::Layout;
use crate::table::{Cells, checks};
use crate::{Event, Kind, Point, Position, Provider, Restart, fault};

pub const LAYOUT: Layout = Layout {
    name: "SPADL",
    required: &[
        "game_id",
        "period_id",
        "time_seconds",
        "team_id",
        "player_id",
        "start_x",
        "start_y",
        "end_x",
        "end_y",
        "type_id|type_name",
        "result_id|result_name",
    ],
    is_exact: false,
    uses: None,
};

/// In the order of their ids.
const RESULTS: [&str; 6] = ["fail", "success", "offside", "owngoal", "yellow_card", "red_card"];
const TYPES: [(&str, Option<Kind>, Option<Restart>); 23] = [
    ("pass", Some(Kind::Pass), None),
    ("cross", Some(Kind::Pass), None),
    ("throw_in", Some(Kind::Pass), Some(Restart::ThrowIn)),
    ("freekick_crossed", Some(Kind::Pass), Some(Restart::FreeKick)),
    ("freekick_short", Some(Kind::Pass), Some(Restart::FreeKick)),
    ("corner_crossed", Some(Kind::Pass), Some(Restart::Corner)),
    ("corner_short", Some(Kind::Pass), Some(Restart::Corner)),
    ("take_on", Some(Kind::TakeOn), None),
    ("foul", Some(Kind::Foul), None),
    ("tackle", Some(Kind::Duel), None),
    ("interception", Some(Kind::Recovery), None),
    ("shot", Some(Kind::Shot), None),
    ("shot_penalty", Some(Kind::Shot), Some(Restart::Penalty)),
    ("shot_freekick", Some(Kind::Shot), Some(Restart::FreeKick)),
    ("keeper_save", Some(Kind::Save), None),
    ("keeper_claim", Some(Kind::Recovery), None),
    ("keeper_punch", Some(Kind::Save), None),
    ("keeper_pick_up", Some(Kind::Recovery), None),
    ("clearance", Some(Kind::Clearance), None),
    ("bad_touch", Some(Kind::Miscontrol), None),
    ("non_action", None, None),
    ("dribble", Some(Kind::Carry), None),
    ("goalkick", Some(Kind::Pass), Some(Restart::GoalKick)),
];

struct Columns {
    period: Values<f64>,
    seconds: Values<f64>,
    team: Identity,
    player: Identity,
    position: Texts,
    start: [Values<f64>; 2],
    end: [Values<f64>; 2],
    kind: Texts,
    result: Texts,
}

pub fn actions(cells: &Cells, file_name: &str, keys: FrameKeys) -> Result<Contents> {
    let columns = Columns {
        period: cells.numbers("period_id")?,
        seconds: cells.numbers("time_seconds")?,
        team: Identity::new(cells, &["team_name", "team"], "team_id")?,
        player: Identity::new(cells, &["player_name", "player"], "player_id")?,
        position: cells.first_of(&["position_name", "position", "starting_position_name"])?,
        start: [cells.numbers("start_x")?, cells.numbers("start_y")?],
        end: [cells.numbers("end_x")?, cells.numbers("end_y")?],
        kind: cells.first_of(&["type_name", "type_id"])?,
        result: cells.first_of(&["result_name", "result_id"])?,
    };
    let mut contents = Contents::default();
    for (id, rows) in matches_in(cells, file_name, "start_x")? {
        let rows = columns.rows(cells, &rows);
        contents.add(&id, rows.and_then(|rows| draft(cells, Provider::Spadl, &id, rows, keys)));
    }
    Ok(contents)
}

/// The index of a cell that holds one of `names`, or its number.
fn code<'a>(
    column: &Texts,
    row: usize,
    mut names: impl ExactSizeIterator<Item = &'a str>,
) -> Result<usize> {
    let text = column.id(row).map_or_else(|| column.require(row), Ok)?;
    let number = text.parse().ok().filter(|&number| number < names.len());
    (number.or_else(|| names.position(|name| name == text))).with_context(|| {
        fault!(
            "`{text}` is no type or result of SPADL";
            "save the actions as socceraction gives them"
        )
    })
}

impl Columns {
    fn rows(&self, cells: &Cells, indices: &[usize]) -> Result<Vec<Row<'_>>> {
        let (mut rows, mut booked) = (Vec::new(), Vec::new());
        for &index in indices {
            let (row, result) = self.row(index).with_context(|| cells.place(index))?;
            rows.push(row);
            // SPADL gives a second yellow card as a yellow one.
            let player = row.player.and_then(|who| who.id);
            if result == "red_card" || (result == "yellow_card" && booked.contains(&player)) {
                rows.push(Row { entry: Entry::Event(Entry::event(Kind::RedCard)), ..row });
            }
            booked.extend((result == "yellow_card").then_some(player));
        }
        Ok(rows)
    }

    /// Also gives its result.
    fn row(&self, row: usize) -> Result<(Row<'_>, &'static str)> {
        let result = RESULTS[code(&self.result, row, RESULTS.into_iter())?];
        let (_, kind, restart) = TYPES[code(&self.kind, row, TYPES.iter().map(|one| one.0))?];
        let kind = match (kind, result) {
            (_, "owngoal") => Some(Kind::OwnGoal),
            (Some(Kind::Recovery), "fail") => Some(Kind::Block),
            (kind, _) => kind,
        };
        let point = |[x, y]: &[Values<f64>; 2]| {
            let Some((x, y)) = x.get(row).zip(y.get(row)) else { return Ok(None) };
            checks::on_pitch(Point { x, y })?;
            Coordinates::Sportec.point([x, y]).map(Some)
        };
        let (start, end) = (point(&self.start)?, point(&self.end)?);
        let event = |kind| {
            let has_outcome = matches!(kind, Kind::Pass | Kind::Shot | Kind::TakeOn | Kind::Duel);
            Entry::Event(Event {
                restart,
                success: has_outcome.then_some(result == "success"),
                start,
                end: end.filter(|_| matches!(kind, Kind::Pass | Kind::Carry)),
                ..Entry::event(kind)
            })
        };
        let parsed = Row {
            index: row,
            period: period_of(self.period.require(row)?)?,
            seconds: to_milliseconds(self.seconds.require(row)?.max(0.0)),
            team: self.team.get(row),
            // Wyscout's player 0 is nobody.
            player: self.player.get(row).filter(|who| who.id != Some("0")),
            receiver: None,
            position: self.position.get(row).and_then(|label| Position::named(label).ok()),
            shape: Shape::Unstated,
            entry: kind.map_or(Entry::Unused(unused::OTHER_TYPE), event),
        };
        Ok((parsed, result))
    }
}
