//! From a flat table's cells to matches.

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

use super::builder::{Builder, Entry, Identity, Row, by_match, period_of};
use super::cells::{Cells, Texts, Values, key};
use super::dates::Dates;
use super::{GROUPINGS, LINEUP, OPTIONAL, REQUIRED, checks, inferred};
use crate::draft::{Contents, Draft, Origin, Shape, unused};
use crate::lookup::help_for_unknown;
use crate::{
    Event, Extra, Formation, Inferred, Kind, Point, Position, Provider, Restart, SHOOT_OUT, Side,
    fault,
};

struct Columns {
    period: Values<f64>,
    seconds: Values<f64>,
    team: Identity,
    player: Identity,
    receiver: Identity,
    kind: Texts,
    restart: Texts,
    success: Values<bool>,
    air: Values<bool>,
    under_pressure: Values<bool>,
    start: [Values<f64>; 2],
    end: [Values<f64>; 2],
    position: Texts,
    formation: Texts,
    date: Dates,
    home: Values<bool>,
    final_score: Values<f64>,
    provider: Texts,
    inferred: Texts,
    /// In the order of [`GROUPINGS`].
    groupings: [Option<Texts>; 2],
}

/// A fault in any row refuses the whole table, which its maker must mend.
pub fn matches(cells: &Cells, origin: Origin) -> Result<Contents> {
    let (columns, extras) = (Columns::new(cells)?, extras(cells)?);
    let draft = |(id, rows): (String, Vec<usize>)| {
        let rows = rows.into_iter().map(|row| columns.row(row).with_context(|| cells.place(row)));
        let rows: Vec<Row> = rows.collect::<Result<_>>()?;
        let mut draft = Draft::new(Provider::Other, id.clone());
        draft.origin = origin;
        let Builder { mut draft, event_rows, sides, .. } = Builder::build(cells, draft, rows)?;
        columns.note_facts(cells, &mut draft, &sides)?;
        [draft.game.competition, draft.game.season] =
            columns.groupings.each_ref().map(|column| only_value(column.as_ref()?, &sides));
        draft.game.extras =
            extras.iter().map(|(name, extra)| (name.clone(), pick(extra, &event_rows))).collect();
        if origin != Origin::Stored {
            let has_heights = event_rows.iter().any(|&row| columns.air.get(row).is_some());
            checks::check_match(&draft)
                .and_then(|()| checks::check_heights(&draft, cells.has("air") && !has_heights))
                .with_context(|| format!("match {id}"))?;
        }
        Ok(draft)
    };
    let matches = by_match(cells, &cells.texts("match_id")?, origin)?;
    let drafts: Vec<Result<Draft>> = matches.into_par_iter().map(draft).collect();
    Ok(Contents { drafts: drafts.into_iter().collect::<Result<_>>()?, ..Contents::default() })
}

impl Columns {
    fn new(cells: &Cells) -> Result<Self> {
        Ok(Self {
            period: cells.numbers("period")?,
            seconds: cells.numbers("seconds")?,
            team: Identity::new(cells, &["team"], "team_id")?,
            player: Identity::new(cells, &["player"], "player_id")?,
            receiver: Identity::new(cells, &["receiver"], "receiver_id")?,
            kind: cells.texts("type")?,
            restart: cells.texts("restart")?,
            success: cells.flags("success")?,
            air: cells.flags("air")?,
            under_pressure: cells.flags("under_pressure")?,
            start: [cells.numbers("x")?, cells.numbers("y")?],
            end: [cells.numbers("end_x")?, cells.numbers("end_y")?],
            position: cells.texts("position")?,
            formation: cells.texts("formation")?,
            date: Dates::new(cells, "date")?,
            home: cells.flags("home")?,
            final_score: cells.numbers("final_score")?,
            provider: cells.texts("provider")?,
            inferred: cells.texts("inferred")?,
            groupings: GROUPINGS.map(|name| cells.texts(name).ok()),
        })
    }

    fn is_inferred(&self, row: usize, word: &str) -> bool {
        self.inferred
            .get(row)
            .is_some_and(|words| words.split(' ').any(|one| one.eq_ignore_ascii_case(word)))
    }

    fn row(&self, row: usize) -> Result<Row<'_>> {
        let period = period_of(self.period.require(row)?)?;
        let is_play = period != SHOOT_OUT;
        Ok(Row {
            index: row,
            period,
            seconds: self.seconds.require(row)?,
            team: is_play.then(|| self.team.require(row)).transpose()?,
            player: self.player.get(row),
            receiver: self.receiver.get(row),
            position: self.position.get(row).map(Position::named).transpose()?,
            shape: self.formation.get(row).map_or(Ok(Shape::Unstated), shape_of)?,
            entry: if is_play { self.entry(row)? } else { Entry::Unused(unused::SHOOT_OUT) },
        })
    }

    fn entry(&self, row: usize) -> Result<Entry> {
        let kind = self.kind.require(row)?;
        if kind.eq_ignore_ascii_case(LINEUP) {
            return Ok(Entry::Lineup {
                players_inferred: self.is_inferred(row, inferred::PLAYER),
                positions_inferred: self.is_inferred(row, inferred::POSITION),
            });
        }
        let restart =
            self.restart.get(row).map(|text| word("restart", text, Restart::ALL, Restart::name));
        Ok(Entry::Event(Event {
            restart: restart.transpose()?,
            success: self.success.get(row),
            start: point(&self.start, row)?,
            end: point(&self.end, row)?,
            air: self.air.get(row).unwrap_or(false),
            under_pressure: self.under_pressure.get(row),
            inferred: Inferred {
                receiver: self.is_inferred(row, inferred::RECEIVER),
                success: self.is_inferred(row, inferred::SUCCESS),
                air: self.is_inferred(row, inferred::AIR),
            },
            ..Entry::event(word("type", kind, Kind::ALL, Kind::name)?)
        }))
    }

    /// Facts of the match or of a team, which any of its rows may give.
    fn note_facts(&self, cells: &Cells, draft: &mut Draft, sides: &[(usize, Side)]) -> Result<()> {
        let (mut home, mut final_score) = (None, [None; 2]);
        let game = &mut draft.game;
        for &(row, side) in sides {
            let mut note = || {
                if let Some(text) = self.provider.get(row) {
                    game.provider = word("provider", text, Provider::ALL, Provider::name)?;
                }
                if game.date.is_none() {
                    game.date = self.date.get(row).map(str::to_owned);
                }
                if let Some(is_home) = self.home.get(row) {
                    let stated = if is_home { side } else { 1 - side };
                    ensure!(
                        home.replace(stated).is_none_or(|earlier| earlier == stated),
                        fault!(
                            "`home` contradicts an earlier row";
                            "make it true for one team and false for the other"
                        )
                    );
                }
                if let Some(goals) = self.final_score.get(row) {
                    ensure!(
                        f64::from(goals as u32) == goals,
                        fault!("`final_score` is {goals}"; "give the team's number of goals")
                    );
                    final_score[side] = Some(goals as u32);
                }
                Ok(())
            };
            note().with_context(|| cells.place(row))?;
        }
        game.official_score = final_score[0].zip(final_score[1]).map(<[u32; 2]>::from);
        home.into_iter().for_each(|home| draft.set_home(home));
        Ok(())
    }
}

/// The value that all of a match's filled cells have, if they agree.
fn only_value(column: &Texts, rows: &[(usize, Side)]) -> Option<String> {
    let mut values = rows.iter().filter_map(|&(row, _)| column.id(row));
    let first = values.next()?;
    values.all(|value| value == first).then(|| first.to_owned())
}

fn word<T: Copy>(column: &str, text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let find = |text: &str| all.iter().copied().find(|&one| name(one) == text);
    find(text).or_else(|| find(&key(text))).with_context(|| {
        let names: Vec<&str> = all.iter().map(|&one| name(one)).collect();
        fault!("`{text}` is not a `{column}`"; "{}", help_for_unknown(text, &names))
    })
}

fn shape_of(label: &str) -> Result<Shape> {
    match Shape::of(label) {
        Shape::Unstated => Ok(Shape::Known(Formation::named(label)?)),
        shape => Ok(shape),
    }
}

fn point([x, y]: &[Values<f64>; 2], row: usize) -> Result<Option<Point>> {
    match (x.get(row), y.get(row)) {
        (None, None) => Ok(None),
        (Some(x), Some(y)) => checks::on_pitch(Point { x, y }).map(Some),
        _ => bail!(fault!("a point has only one coordinate"; "give both, or neither")),
    }
}

/// The columns that passflow does not define: numbers if every cell is one, and else text.
fn extras(cells: &Cells) -> Result<Vec<(String, Extra)>> {
    let height = cells.rows().last().map_or(0, |last| last + 1);
    let names = cells.names().filter(|name| !REQUIRED.contains(name) && !OPTIONAL.contains(name));
    let (kinds, mut extras) = (cells.texts("type")?, Vec::new());
    let is_event = |row| kinds.get(row).is_some_and(|kind| !kind.eq_ignore_ascii_case(LINEUP));
    for name in names {
        let is_grouping = GROUPINGS.contains(&name);
        if is_grouping {
            let texts = cells.texts(name)?;
            if !cells.rows().any(|row| is_event(row) && texts.get(row).is_some()) {
                continue;
            }
        }
        let extra = match cells.numbers(name) {
            Ok(numbers) => Extra::Numbers((0..height).map(|row| numbers.get(row)).collect()),
            Err(_) => {
                let texts = cells.texts(name)?;
                let text = |row| texts.get(row).filter(|_| !is_grouping || is_event(row));
                // The match's own label may be text beside the events' numbers.
                let number = |row| match text(row) {
                    Some(text) => text.parse().ok().filter(|one: &f64| one.is_finite()).map(Some),
                    None => Some(None),
                };
                match is_grouping.then(|| (0..height).map(number).collect()).flatten() {
                    Some(numbers) => Extra::Numbers(numbers),
                    None => {
                        Extra::Texts((0..height).map(|row| text(row).map(str::to_owned)).collect())
                    }
                }
            }
        };
        extras.push((name.to_owned(), extra));
    }
    Ok(extras)
}

fn pick(extra: &Extra, rows: &[usize]) -> Extra {
    match extra {
        Extra::Numbers(all) => Extra::Numbers(rows.iter().map(|&row| all[row]).collect()),
        Extra::Texts(all) => Extra::Texts(rows.iter().map(|&row| all[row].clone()).collect()),
    }
}
