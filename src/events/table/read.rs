//! From a flat table's cells to matches.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};

use super::cells::{Cells, Texts, Values, key};
use super::{LINEUP, OPTIONAL, REQUIRED, checks, inferred};
use crate::events::draft::{Contents, Draft, Label, Shape, Sheet, unused};
use crate::events::{
    Event, Extra, Formation, Inferred, Kind, PlayerIndex, Point, Position, Provider, Restart,
    SHOOT_OUT, Side,
};
use crate::lookup::help_for_unknown;

/// A period, and seconds into it.
type Time = (f64, f64);

/// A name and an id, of which either may stand for both.
struct Identity {
    name: Texts,
    id: Texts,
}

impl Identity {
    fn new(cells: &Cells, column: &str) -> Result<Self> {
        Ok(Self { name: cells.texts(column)?, id: cells.texts(&format!("{column}_id"))? })
    }

    /// The id, then the name.
    fn get(&self, row: usize) -> Option<(&str, &str)> {
        let name = self.name.get(row).map(whole);
        Some((self.id.get(row).map(whole).or(name)?, name.unwrap_or_default()))
    }

    fn require(&self, row: usize) -> Result<(&str, &str)> {
        self.get(row).map_or_else(|| self.name.require(row).map(|name| (name, name)), Ok)
    }
}

/// pandas writes the id 7 as `7.0` in a column that has gaps.
fn whole(id: &str) -> &str {
    id.strip_suffix(".0")
        .filter(|figures| figures.bytes().all(|byte| byte.is_ascii_digit()))
        .unwrap_or(id)
}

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
    date: Texts,
    home: Values<bool>,
    final_score: Values<f64>,
    provider: Texts,
    inferred: Texts,
}

pub fn matches(cells: &Cells) -> Result<Contents> {
    let columns = Columns::new(cells)?;
    let extras = extras(cells)?;
    let match_ids = cells.texts("match_id")?;
    let mut by_match: BTreeMap<&str, Vec<(Time, usize)>> = BTreeMap::new();
    for row in cells.rows() {
        let key = || {
            anyhow::Ok((
                match_ids.require(row)?,
                (columns.period.require(row)?, columns.seconds.require(row)?),
            ))
        };
        let (id, time) = key().with_context(|| cells.place(row))?;
        by_match.entry(id).or_default().push((time, row));
    }
    ensure!(
        !by_match.is_empty(),
        "the table has no rows\nhelp: export it again, or move it out of the data"
    );
    let drafts = by_match.into_iter().map(|(id, mut rows)| {
        rows.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let mut builder = Builder::new(&columns, id);
        for &(time, row) in &rows {
            builder.add(row, time).with_context(|| cells.place(row))?;
        }
        let (mut draft, event_rows) = builder.finish()?;
        draft.game.extras =
            extras.iter().map(|(name, extra)| (name.clone(), pick(extra, &event_rows))).collect();
        checks::check_match(&draft).with_context(|| format!("match {id}"))?;
        Ok(draft)
    });
    Ok(Contents { drafts: drafts.collect::<Result<_>>()?, ..Contents::default() })
}

impl Columns {
    fn new(cells: &Cells) -> Result<Self> {
        Ok(Self {
            period: cells.numbers("period")?,
            seconds: cells.numbers("seconds")?,
            team: Identity::new(cells, "team")?,
            player: Identity::new(cells, "player")?,
            receiver: Identity::new(cells, "receiver")?,
            kind: cells.texts("type")?,
            restart: cells.texts("restart")?,
            success: cells.flags("success")?,
            air: cells.flags("air")?,
            under_pressure: cells.flags("under_pressure")?,
            start: [cells.numbers("x")?, cells.numbers("y")?],
            end: [cells.numbers("end_x")?, cells.numbers("end_y")?],
            position: cells.texts("position")?,
            formation: cells.texts("formation")?,
            date: cells.texts("date")?,
            home: cells.flags("home")?,
            final_score: cells.numbers("final_score")?,
            provider: cells.texts("provider")?,
            inferred: cells.texts("inferred")?,
        })
    }

    fn is_inferred(&self, row: usize, word: &str) -> bool {
        self.inferred
            .get(row)
            .is_some_and(|words| words.split(' ').any(|one| one.eq_ignore_ascii_case(word)))
    }
}

/// One match, row by row.
struct Builder<'a> {
    columns: &'a Columns,
    draft: Draft,
    event_rows: Vec<usize>,
    /// Receivers wait until every player is known, since they may be given by name alone.
    receivers: Vec<(usize, (&'a str, &'a str))>,
    /// The time of the line-up that each side is in the middle of listing.
    listing: [Option<Time>; 2],
    home: Option<Side>,
    final_score: [Option<u32>; 2],
}

impl<'a> Builder<'a> {
    fn new(columns: &'a Columns, id: &str) -> Self {
        Self {
            columns,
            draft: Draft::new(Provider::Other, id.to_owned()),
            event_rows: Vec::new(),
            receivers: Vec::new(),
            listing: [None; 2],
            home: None,
            final_score: [None; 2],
        }
    }

    fn add(&mut self, row: usize, time @ (period, seconds): Time) -> Result<()> {
        let columns = self.columns;
        if period == f64::from(SHOOT_OUT) {
            self.draft.leave_unused(unused::SHOOT_OUT);
            return Ok(());
        }
        ensure!(
            [1.0, 2.0, 3.0, 4.0].contains(&period),
            "there is no period {period}\nhelp: use 1 and 2, then 3 and 4 for extra time and 5 for a shoot-out"
        );
        let (team_id, team) = columns.team.require(row)?;
        let side = self.draft.side(team_id, team)?;
        self.note_match_facts(row, side)?;
        let player = columns
            .player
            .get(row)
            .map(|(id, name)| self.draft.player(side, id, name))
            .transpose()?;
        let position = columns.position.get(row).map(Position::named).transpose()?;
        let shape = columns.formation.get(row).map_or(Ok(Shape::Unstated), shape_of)?;
        let kind = columns.kind.require(row)?;
        if kind.eq_ignore_ascii_case(LINEUP) {
            let player = player.context("the line-up row has no player\nhelp: fill it in")?;
            self.list(row, time, side, shape, (player, position));
            return Ok(());
        }
        self.listing = [None; 2];
        let index = self.draft.game.events.len();
        if let Some(player) = player.filter(|_| position.is_some() || shape != Shape::Unstated) {
            self.draft.labels.push(Label { event: index, player, position, shape });
        }
        let kind = word("type", kind, Kind::ALL, Kind::name)?;
        let restart =
            columns.restart.get(row).map(|text| word("restart", text, Restart::ALL, Restart::name));
        let event = Event {
            player,
            restart: restart.transpose()?,
            success: columns.success.get(row),
            start: point(&columns.start, row)?,
            end: point(&columns.end, row)?,
            air: columns.air.get(row).unwrap_or(false),
            under_pressure: columns.under_pressure.get(row),
            inferred: Inferred {
                receiver: columns.is_inferred(row, inferred::RECEIVER),
                success: columns.is_inferred(row, inferred::SUCCESS),
                air: columns.is_inferred(row, inferred::AIR),
            },
            ..Event::new(period as u8, seconds, side, kind)
        };
        if event.is_completed_pass() {
            self.receivers.extend(columns.receiver.get(row).map(|receiver| (index, receiver)));
        }
        self.event_rows.push(row);
        self.draft.push(event)
    }

    /// Facts of the match or the team, which any of its rows may give.
    fn note_match_facts(&mut self, row: usize, side: Side) -> Result<()> {
        let (columns, game) = (self.columns, &mut self.draft.game);
        if let Some(text) = columns.provider.get(row) {
            game.provider = word("provider", text, Provider::ALL, Provider::name)?;
        }
        if let (None, Some(text)) = (&game.date, columns.date.get(row)) {
            game.date = Some(checks::iso_date(text)?);
        }
        if let Some(is_home) = columns.home.get(row) {
            let home = if is_home { side } else { 1 - side };
            ensure!(
                self.home.replace(home).is_none_or(|earlier| earlier == home),
                "`home` contradicts an earlier row\nhelp: make it true for one team and false for the other"
            );
        }
        if let Some(goals) = columns.final_score.get(row) {
            ensure!(
                f64::from(goals as u32) == goals,
                "`final_score` is {goals}\nhelp: give the team's number of goals"
            );
            self.final_score[side] = Some(goals as u32);
        }
        Ok(())
    }

    fn list(
        &mut self,
        row: usize,
        time: Time,
        side: Side,
        shape: Shape,
        entry: (PlayerIndex, Option<Position>),
    ) {
        if self.listing[side].replace(time) != Some(time) {
            let sheet = Sheet {
                shape,
                players_inferred: self.columns.is_inferred(row, inferred::PLAYER),
                positions_inferred: self.columns.is_inferred(row, inferred::POSITION),
                ..Sheet::default()
            };
            self.draft.field(side, sheet);
        }
        self.draft.sheets[side].last_mut().into_iter().for_each(|sheet| sheet.players.push(entry));
        self.draft.leave_unused(unused::LINEUP);
    }

    /// The draft, and the row of each of its events.
    fn finish(self) -> Result<(Draft, Vec<usize>)> {
        let Self { mut draft, event_rows, receivers, home, final_score: [first, second], .. } =
            self;
        for (index, (id, name)) in receivers {
            let Event { side, player: passer, .. } = draft.game.events[index];
            let squad =
                || draft.game.players.iter().enumerate().filter(|(_, one)| one.side == side);
            let known = squad()
                .find(|(_, one)| one.id == id)
                .or_else(|| squad().find(|(_, one)| id == name && one.name == name));
            let receiver =
                known.map(|(known, _)| known).map_or_else(|| draft.player(side, id, name), Ok)?;
            draft.game.events[index].receiver = Some(receiver).filter(|&one| Some(one) != passer);
        }
        draft.game.official_score = first.zip(second).map(<[u32; 2]>::from);
        home.into_iter().for_each(|home| draft.set_home(home));
        Ok((draft, event_rows))
    }
}

fn word<T: Copy>(column: &str, text: &str, all: &[T], name: fn(T) -> &'static str) -> Result<T> {
    let find = |text: &str| all.iter().copied().find(|&one| name(one) == text);
    find(text).or_else(|| find(&key(text))).with_context(|| {
        let names: Vec<&str> = all.iter().map(|&one| name(one)).collect();
        format!("`{text}` is not a `{column}`\n{}", help_for_unknown(text, &names))
    })
}

fn shape_of(label: &str) -> Result<Shape> {
    match Shape::of(label) {
        Shape::Unstated => Formation::named(label).map(Shape::Known),
        shape => Ok(shape),
    }
}

fn point([x, y]: &[Values<f64>; 2], row: usize) -> Result<Option<Point>> {
    match (x.get(row), y.get(row)) {
        (None, None) => Ok(None),
        (Some(x), Some(y)) => checks::on_pitch(Point { x, y }).map(Some),
        _ => bail!("a point has only one coordinate\nhelp: give both, or neither"),
    }
}

/// The columns that passflow does not define: numbers if every cell is one, and else text.
fn extras(cells: &Cells) -> Result<Vec<(String, Extra)>> {
    let height = cells.rows().last().map_or(0, |last| last + 1);
    let names = cells.names().filter(|name| !REQUIRED.contains(name) && !OPTIONAL.contains(name));
    let extra = |name: &str| {
        Ok(match cells.numbers(name) {
            Ok(numbers) => Extra::Numbers((0..height).map(|row| numbers.get(row)).collect()),
            Err(_) => {
                let texts = cells.texts(name)?;
                Extra::Texts((0..height).map(|row| texts.get(row).map(str::to_owned)).collect())
            }
        })
    };
    names.map(|name| extra(name).map(|extra| (name.to_owned(), extra))).collect()
}

fn pick(extra: &Extra, rows: &[usize]) -> Extra {
    match extra {
        Extra::Numbers(all) => Extra::Numbers(rows.iter().map(|&row| all[row]).collect()),
        Extra::Texts(all) => Extra::Texts(rows.iter().map(|&row| all[row].clone()).collect()),
    }
}
