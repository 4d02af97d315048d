//! From the rows of any table of events to matches.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::cells::{Cells, Texts};
use super::clock;
use crate::draft::{Draft, Label, Origin, Shape, Sheet, unused};
use crate::lookup::{better_spelling, spelling};
use crate::{Event, Kind, PlayerIndex, Position, SHOOT_OUT, Side, fault};

/// A team or player: a name, an id, or both.
#[derive(Clone, Copy, Debug)]
pub struct Who<'a> {
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
}

/// The columns of a name and an id, of which either may stand for both.
pub struct Identity {
    name: Texts,
    id: Texts,
}

impl Identity {
    pub fn new(cells: &Cells, names: &[&str], id: &str) -> Result<Self> {
        Ok(Self { name: cells.first_of(names)?, id: cells.texts(id)? })
    }

    pub fn get(&self, row: usize) -> Option<Who<'_>> {
        let who = Who { id: self.id.id(row), name: self.name.id(row) };
        who.id.or(who.name).map(|_| who)
    }

    pub fn require(&self, row: usize) -> Result<Who<'_>> {
        self.get(row).map_or_else(
            || self.name.require(row).map(|name| Who { id: None, name: Some(name) }),
            Ok,
        )
    }
}

#[derive(Clone, Copy)]
pub enum Entry {
    /// The row's period, time, side and players take the place of the event's.
    Event(Event),
    /// The player is on the pitch, with the others who are listed at this time.
    Lineup {
        players_inferred: bool,
        positions_inferred: bool,
    },
    /// The player is substituted.
    Off,
    Unused(&'static str),
}

impl Entry {
    pub fn event(kind: Kind) -> Event {
        Event::new(0, 0.0, 0, kind)
    }
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Among the table's cells.
    pub index: usize,
    pub period: u8,
    pub seconds: f64,
    pub team: Option<Who<'a>>,
    pub player: Option<Who<'a>>,
    pub receiver: Option<Who<'a>>,
    pub position: Option<Position>,
    pub shape: Shape,
    pub entry: Entry,
}

pub fn period_of(number: f64) -> Result<u8> {
    ensure!(
        [1.0, 2.0, 3.0, 4.0, 5.0].contains(&number),
        fault!(
            "there is no period {number}";
            "use 1 and 2, then 3 and 4 for extra time and 5 for a shoot-out"
        )
    );
    Ok(number as u8)
}

/// Each match's id and rows. Ids that differ only in case are one, unless passflow stored them.
pub fn by_match(cells: &Cells, ids: &Texts, origin: Origin) -> Result<Vec<(String, Vec<usize>)>> {
    let mut matches: BTreeMap<String, (String, Vec<usize>)> = BTreeMap::new();
    let rows: Vec<usize> = cells.rows().collect();
    for run in rows.chunk_by(|&a, &b| ids.get(a) == ids.get(b)) {
        let id = ids.require(run[0]).with_context(|| cells.place(run[0]))?;
        let id = ids.id(run[0]).filter(|_| origin != Origin::Stored).unwrap_or(id);
        let key = if origin == Origin::Stored { id.to_owned() } else { id.to_lowercase() };
        matches.entry(key).or_insert_with(|| (id.to_owned(), Vec::new())).1.extend(run);
    }
    ensure!(
        !matches.is_empty(),
        fault!("the table has no rows"; "export it again, or move it out of the data")
    );
    Ok(matches.into_values().collect())
}

/// The key and the name that each name in a match stands for.
struct Names<'a>(FxHashMap<&'a str, (Option<&'a str>, &'a str)>);

impl<'a> Names<'a> {
    /// Spellings of one name become one. It takes the id that other rows give it, if they agree.
    fn new(all: impl Iterator<Item = Who<'a>>) -> Self {
        let mut ids: FxHashMap<&str, Vec<&str>> = FxHashMap::default();
        for (name, id) in all.filter_map(|who| Some((who.name?, who.id))) {
            let known = ids.entry(name).or_default();
            known.extend(id.filter(|id| known.len() < 2 && !known.contains(id)));
        }
        let mut spellings: FxHashMap<String, Vec<&str>> = FxHashMap::default();
        ids.keys().for_each(|&name| spellings.entry(spelling(name)).or_default().push(name));
        let settled = spellings.into_values().flat_map(|names| {
            let best = names.iter().copied().fold(names[0], better_spelling);
            let mut given = names.iter().flat_map(|name| &ids[name]).copied();
            let id = given.next().filter(|&first| given.all(|id| id == first));
            names.into_iter().map(move |name| (name, (id, best)))
        });
        Self(settled.collect())
    }

    /// The key, and the name, which may be empty.
    fn resolve(&self, who: Who<'a>) -> (&'a str, &'a str) {
        let name = who.name.unwrap_or_default();
        let (id, name) = self.0.get(name).copied().unwrap_or((None, name));
        (who.id.or(id).unwrap_or(name), name)
    }
}

/// One match, row by row.
pub struct Builder<'a> {
    pub draft: Draft,
    /// For each event, the index of its row.
    pub event_rows: Vec<usize>,
    /// For each row of a team, its index and side.
    pub sides: Vec<(usize, Side)>,
    teams: Names<'a>,
    players: Names<'a>,
    /// Receivers wait until every player is known, since they may be given by name alone.
    receivers: Vec<(usize, Who<'a>)>,
    /// The time of the line-up that each side is in the middle of listing.
    listing: [Option<(u8, f64)>; 2],
}

impl<'a> Builder<'a> {
    pub fn build(cells: &Cells, mut draft: Draft, mut rows: Vec<Row<'a>>) -> Result<Self> {
        rows.sort_by(|a, b| a.period.cmp(&b.period).then(a.seconds.total_cmp(&b.seconds)));
        let is_stored = draft.origin == Origin::Stored;
        if !is_stored {
            clock::restart_each_period(&mut rows);
        }
        let mended = || rows.iter().filter(|_| !is_stored);
        draft.goes_by_names = mended().filter_map(|row| row.player).any(|who| who.id.is_none());
        let mut builder = Self {
            draft,
            event_rows: Vec::new(),
            sides: Vec::new(),
            teams: Names::new(mended().filter_map(|row| row.team)),
            players: Names::new(mended().flat_map(|row| [row.player, row.receiver]).flatten()),
            receivers: Vec::new(),
            listing: [None; 2],
        };
        for row in &rows {
            builder.add(row).with_context(|| cells.place(row.index))?;
        }
        builder.name_receivers()?;
        Ok(builder)
    }

    fn add(&mut self, row: &Row<'a>) -> Result<()> {
        let team = match (row.team, row.entry) {
            _ if row.period == SHOOT_OUT => Err(unused::SHOOT_OUT),
            (_, Entry::Unused(reason)) => Err(reason),
            (team, _) => team.ok_or(unused::NO_TEAM),
        };
        let (id, name) = match team {
            Ok(team) => self.teams.resolve(team),
            Err(reason) => {
                self.draft.leave_unused(reason);
                return Ok(());
            }
        };
        let side = self.draft.side(id, name)?;
        self.sides.push((row.index, side));
        let player = row.player.map(|who| self.players.resolve(who));
        let player = player.map(|(id, name)| self.draft.player(side, id, name)).transpose()?;
        match row.entry {
            Entry::Event(event) => return self.push(row, Event { side, player, ..event }),
            Entry::Lineup { players_inferred, positions_inferred } => {
                let player = player
                    .with_context(|| fault!("the line-up row has no player"; "fill it in"))?;
                let sheet = Sheet {
                    shape: row.shape,
                    players_inferred,
                    positions_inferred,
                    ..Sheet::default()
                };
                self.list(row, side, sheet, player);
            }
            Entry::Off | Entry::Unused(_) => self.draft.substitute(side, player, None),
        }
        self.draft.leave_unused(unused::LINEUP);
        Ok(())
    }

    fn push(&mut self, row: &Row<'a>, event: Event) -> Result<()> {
        self.listing = [None; 2];
        let index = self.draft.game.events.len();
        self.draft.push(Event { period: row.period, seconds: row.seconds, ..event })?;
        if index == self.draft.game.events.len() {
            return Ok(());
        }
        let Row { position, shape, .. } = *row;
        if let Some(player) =
            event.player.filter(|_| position.is_some() || shape != Shape::Unstated)
        {
            self.draft.labels.push(Label { event: index, player, position, shape });
        }
        let receiver = row.receiver.filter(|_| event.is_completed_pass());
        self.receivers.extend(receiver.map(|receiver| (index, receiver)));
        self.event_rows.push(row.index);
        Ok(())
    }

    fn list(&mut self, row: &Row, side: Side, sheet: Sheet, player: PlayerIndex) {
        let time = (row.period, row.seconds);
        if self.listing[side].replace(time) != Some(time) {
            self.draft.field(side, sheet);
        }
        let sheet = self.draft.sheets[side].last_mut();
        sheet.into_iter().for_each(|sheet| sheet.players.push((player, row.position)));
    }

    fn name_receivers(&mut self) -> Result<()> {
        let draft = &mut self.draft;
        for &(index, who) in &self.receivers {
            let (id, name) = self.players.resolve(who);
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
        Ok(())
    }
}
