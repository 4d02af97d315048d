//! kloppy's `to_df()` of an event dataset, with any columns of names and positions added to it.

use anyhow::{Context, Result};

use super::coordinates::Coordinates;
use super::{FrameKeys, draft, ensure_one_match, matches_in};
use crate::draft::{Contents, Shape, unused};
use crate::providers::to_milliseconds;
use crate::table::builder::{Entry, Identity, Row, period_of};
use crate::table::cells::{Texts, Values};
use crate::table::grid::Layout;
use crate::table::{Cells, key};
use crate::{Event, Kind, Point, Position, Provider, Restart};

pub const LAYOUT: Layout = Layout {
    name: "kloppy's to_df()",
    required: &[
        "event_type",
        "period_id",
        "timestamp",
        "team_id|team|team_name",
        "player_id|player|player_name",
        "coordinates_x",
        "coordinates_y",
        "end_coordinates_x",
        "end_coordinates_y",
        "result",
    ],
    is_exact: false,
    uses: None,
};

struct Columns {
    kind: Texts,
    period: Values<f64>,
    seconds: Values<f64>,
    team: Identity,
    player: Identity,
    receiver: Identity,
    position: Texts,
    formation: Texts,
    start: [Values<f64>; 2],
    end: [Values<f64>; 2],
    result: Texts,
    set_piece: Texts,
    pass_type: Texts,
    goalkeeper_type: Texts,
    card: Texts,
    air: Values<bool>,
    /// kloppy marks only the events that are under pressure.
    under_pressure: Option<Values<bool>>,
}

pub fn events(cells: &Cells, file_name: &str, keys: FrameKeys) -> Result<Contents> {
    let columns = Columns::new(cells)?;
    ensure_one_match(&columns.period, cells)?;
    let points: Vec<[f64; 2]> = cells.rows().filter_map(|row| pair(&columns.start, row)).collect();
    let system = Coordinates::settle(&points, keys.coordinates)?;
    let mut contents = Contents::default();
    for (id, rows) in matches_in(cells, file_name, "coordinates_x")? {
        // Of several providers in one frame, only some may record pressure.
        let pressure = columns.under_pressure.as_ref();
        let pressure = pressure.filter(|flags| rows.iter().any(|&row| flags.get(row).is_some()));
        let rows = rows
            .iter()
            .map(|&row| columns.row(row, system, pressure).with_context(|| cells.place(row)));
        let rows = rows.collect::<Result<_>>();
        contents.add(&id, rows.and_then(|rows| draft(cells, Provider::Kloppy, &id, rows, keys)));
    }
    Ok(contents)
}

fn pair([x, y]: &[Values<f64>; 2], row: usize) -> Option<[f64; 2]> {
    Some([x.get(row)?, y.get(row)?])
}

impl Columns {
    fn new(cells: &Cells) -> Result<Self> {
        let pressure =
            ["is_under_pressure", "under_pressure"].into_iter().find(|name| cells.has(name));
        Ok(Self {
            kind: cells.texts("event_type")?,
            period: cells.numbers("period_id")?,
            seconds: cells.durations("timestamp")?,
            team: Identity::new(cells, &["team", "team_name"], "team_id")?,
            player: Identity::new(cells, &["player", "player_name"], "player_id")?,
            receiver: Identity::new(cells, &["receiver_player", "receiver"], "receiver_player_id")?,
            position: cells.first_of(&["position", "player_position"])?,
            formation: cells.texts("formation")?,
            start: [cells.numbers("coordinates_x")?, cells.numbers("coordinates_y")?],
            end: [cells.numbers("end_coordinates_x")?, cells.numbers("end_coordinates_y")?],
            result: cells.texts("result")?,
            set_piece: cells.texts("set_piece_type")?,
            pass_type: cells.texts("pass_type")?,
            goalkeeper_type: cells.texts("goalkeeper_type")?,
            card: cells.texts("card_type")?,
            air: cells.flags("air")?,
            under_pressure: pressure.map(|name| cells.flags(name)).transpose()?,
        })
    }

    fn row(
        &self,
        row: usize,
        system: Coordinates,
        pressure: Option<&Values<bool>>,
    ) -> Result<Row<'_>> {
        let point = |columns| pair(columns, row).map(|at| system.point(at)).transpose();
        let entry = match self.kind_of(row)? {
            Ok(kind) => {
                let under_pressure = pressure.map(|flags| flags.get(row) == Some(true));
                let end = point(&self.end)?.filter(|_| kind != Kind::Shot);
                Entry::Event(Event {
                    under_pressure,
                    ..self.event(row, kind, point(&self.start)?, end)
                })
            }
            Err(entry) => entry,
        };
        Ok(Row {
            index: row,
            period: period_of(self.period.require(row)?)?,
            seconds: to_milliseconds(self.seconds.require(row)?.max(0.0)),
            team: self.team.get(row),
            player: self.player.get(row),
            receiver: self.receiver.get(row),
            // kloppy also has positions as broad as `Defender`, which say nothing of a slot.
            position: self.position.get(row).and_then(|label| Position::named(label).ok()),
            shape: self.formation.get(row).map_or(Shape::Unstated, Shape::of),
            entry,
        })
    }

    fn event(&self, row: usize, kind: Kind, start: Option<Point>, end: Option<Point>) -> Event {
        let mut event = Event { start, end, ..Entry::event(kind) };
        event.success = match (kind, self.result.get(row)) {
            (Kind::Shot, result) => Some(result == Some("GOAL")),
            (Kind::Pass | Kind::TakeOn, Some(result)) => Some(result == "COMPLETE"),
            (Kind::Duel, Some(result @ ("WON" | "LOST"))) => Some(result == "WON"),
            _ => None,
        };
        if matches!(kind, Kind::Pass | Kind::Shot) {
            let name =
                self.set_piece.get(row).map(|name| key(name).replace("corner_kick", "corner"));
            event.restart =
                Restart::ALL.iter().copied().find(|one| Some(one.name()) == name.as_deref());
        }
        // A frame has only the last of a pass's types, which may hide its height.
        match (self.air.get(row), self.pass_type.get(row)) {
            _ if kind != Kind::Pass => {}
            (Some(air), _) => event.air = air,
            (_, Some("HIGH_PASS" | "LAUNCH" | "CHIPPED_PASS")) => event.air = true,
            (_, None | Some("SIMPLE_PASS")) => {
                event.inferred.air = event.restart == Some(Restart::GoalKick);
            }
            _ => event.inferred.air = true,
        }
        event
    }

    /// The kind of event, or what else the row is.
    fn kind_of(&self, row: usize) -> Result<Result<Kind, Entry>> {
        let unused = |reason| Ok(Err(Entry::Unused(reason)));
        let name = key(self.kind.require(row)?);
        Ok(Ok(match (name.strip_prefix("generic:").unwrap_or(&name), self.result.get(row)) {
            (_, Some("OWN_GOAL")) => Kind::OwnGoal,
            ("pass", _) => Kind::Pass,
            ("carry", _) => Kind::Carry,
            ("take_on", _) => Kind::TakeOn,
            ("shot", _) => Kind::Shot,
            ("clearance", _) => Kind::Clearance,
            ("interception", Some("LOST" | "OUT")) | ("block" | "blocked_pass", _) => Kind::Block,
            ("interception" | "recovery", _) => Kind::Recovery,
            ("miscontrol", _) => Kind::Miscontrol,
            ("dispossessed", _) => Kind::Dispossessed,
            ("duel", _) => Kind::Duel,
            ("goalkeeper", _) => match self.goalkeeper_type.get(row) {
                Some("CLAIM" | "PICK_UP") => Kind::Recovery,
                _ => Kind::Save,
            },
            ("foul_committed", _) => Kind::Foul,
            ("foul_won", _) => Kind::FoulWon,
            ("offside", _) => Kind::Offside,
            ("ball_out", _) => Kind::BallOut,
            ("injury_stoppage" | "referee_ball_drop" | "start_delay", _) => Kind::Stoppage,
            ("half_end" | "end", _) => Kind::PeriodEnd,
            ("card", _) if matches!(self.card.get(row), Some("RED" | "SECOND_YELLOW")) => {
                Kind::RedCard
            }
            ("substitution", _) => return Ok(Err(Entry::Off)),
            ("formation_change" | "starting_xi", _) => return unused(unused::LINEUP),
            ("card" | "pressure" | "player_on" | "player_off", _) => {
                return unused(unused::OFF_THE_BALL);
            }
            _ => return unused(unused::OTHER_TYPE),
        }))
    }
}
