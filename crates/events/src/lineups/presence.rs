//! Who is on the pitch: as the records list them, mended wherever the events show otherwise.
//!
//! Records of line-ups and substitutions are often partial, early, late or absent. The match is
//! followed event by event. A player who has the ball and is not on the pitch takes a free place
//! if there is one, and else the place of the team-mate who can best be spared.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::ELEVEN;
use super::timing::{appearances, likeliest_stop, shown_by};
use crate::draft::{Shape, Sheet, Swap};
use crate::lookup::{is_one_slip_apart, spelling};
use crate::{Kind, Line, Match, PlayerIndex, Side, fault};

/// A player who takes turns with a team-mate more often than this is no slip in one record.
const MAX_STRAY_PASSES: usize = 3;

type Players = BTreeSet<PlayerIndex>;

pub struct Presence<'a> {
    game: &'a Match,
    side: Side,
    seen: Vec<Vec<usize>>,
    /// So far. The last holds from its start to the end of the match.
    sheets: Vec<Sheet>,
    /// Who is on the pitch by the records alone, from each event at which they change.
    listed: Vec<(usize, Players)>,
    /// Everyone whom the records put on the pitch at some time.
    expected: Players,
    /// Two players who share a place, by the records or by an earlier mend.
    partners: Vec<[PlayerIndex; 2]>,
    /// Those who lost their place in a mend, and not by any record.
    displaced: Players,
    withdrawn: Players,
    /// Each player who is sent off, and the first event without him.
    dismissed: Vec<(PlayerIndex, usize)>,
    /// Each player who takes the place of a team-mate who plays on, and the event.
    strays: Vec<(PlayerIndex, usize)>,
}

fn players_of(sheet: &Sheet) -> Players {
    sheet.players.iter().map(|&(player, _)| player).collect()
}

fn has(sheet: &Sheet, player: PlayerIndex) -> bool {
    sheet.players.iter().any(|&(listed, _)| listed == player)
}

pub fn follow(
    game: &Match,
    side: Side,
    mut stated: Vec<Sheet>,
    mut swaps: Vec<Swap>,
) -> Presence<'_> {
    stated.extend(stated.is_empty().then(Sheet::default));
    stated[0].from = 0;
    swaps.sort_by_key(|swap| swap.event);
    let mut partners: Vec<[PlayerIndex; 2]> =
        swaps.iter().filter_map(|swap| Some([swap.off?, swap.on?])).collect();
    for pair in stated.windows(2) {
        let (before, after) = (players_of(&pair[0]), players_of(&pair[1]));
        for &off in before.difference(&after) {
            partners.extend(after.difference(&before).map(|&on| [off, on]));
        }
    }
    let substitutes = swaps.iter().filter_map(|swap| swap.on);
    let mut presence = Presence {
        game,
        side,
        seen: appearances(game),
        sheets: vec![Sheet::default()],
        listed: vec![(0, Players::new())],
        expected: stated.iter().flat_map(players_of).chain(substitutes).collect(),
        partners,
        displaced: Players::new(),
        withdrawn: Players::new(),
        dismissed: Vec::new(),
        strays: Vec::new(),
    };
    let (mut stated, mut swaps) = (stated.into_iter().peekable(), swaps.into_iter().peekable());
    for (index, event) in game.events.iter().enumerate() {
        while let Some(sheet) = stated.next_if(|sheet| sheet.from <= index) {
            presence.field(sheet, index);
        }
        while let Some(swap) = swaps.next_if(|swap| swap.event <= index) {
            presence.substitute(swap);
        }
        if event.side == side {
            presence.observe(index);
        }
    }
    presence
}

impl Presence<'_> {
    /// Each sheet is marked if its players are not those of the records.
    pub fn into_sheets(self) -> Vec<Sheet> {
        let Self { mut sheets, listed, .. } = self;
        for sheet in &mut sheets {
            let current = listed.partition_point(|(from, _)| *from <= sheet.from) - 1;
            sheet.players_inferred |= players_of(sheet) != listed[current].1;
        }
        sheets.dedup_by(|next, previous| {
            (next.shape, &next.players, next.players_inferred, next.positions_inferred)
                == (
                    previous.shape,
                    &previous.players,
                    previous.players_inferred,
                    previous.positions_inferred,
                )
        });
        sheets
    }

    /// Where names are the keys, a twelfth player is most likely one of the eleven, misspelt.
    pub fn ensure_no_misspelling(&self) -> Result<()> {
        let Self { game, side, .. } = *self;
        let squad = || (0..game.players.len()).filter(|&player| game.players[player].side == side);
        let spelt: Vec<String> = game.players.iter().map(|player| spelling(&player.name)).collect();
        for player in squad().filter(|player| !self.expected.contains(player)) {
            let (name, team) = (&game.players[player].name, &game.teams[side].name);
            let is_twin = |&other: &PlayerIndex| {
                is_one_slip_apart(&spelt[player], &spelt[other]) && self.may_be_one(player, other)
            };
            if let Some(twin) = squad().find(is_twin) {
                bail!(fault!(
                    "{team} has both `{name}` and `{}`", game.players[twin].name;
                    "spell each player one way; if they are two, list both in the line-ups or add `player_id`"
                ));
            }
            let mut strays = self.strays.iter().filter(|stray| stray.0 == player);
            if let Some(&(_, event)) = strays.nth(MAX_STRAY_PASSES) {
                bail!(fault!(
                    "`{name}` is a twelfth player on the pitch for {team} at {} s in period {}", game.events[event].seconds, game.events[event].period;
                    "spell each player one way, or list the line-ups"
                ));
            }
        }
        Ok(())
    }

    /// Whether an unlisted player may be `other` misspelt: he has no place of his own beside him,
    /// and neither passes to the other.
    fn may_be_one(&self, player: PlayerIndex, other: PlayerIndex) -> bool {
        let is_shared = |event: &usize| self.seen[other].contains(event);
        let is_in_the_way = self.strays.iter().any(|stray| stray.0 == player)
            || (self.expected.contains(&other)
                && self.partners.iter().any(|pair| pair[1] == player));
        let (his, others) = (&self.seen[player], &self.seen[other]);
        let is_a_trace = his.len() <= MAX_STRAY_PASSES
            && others.first() < his.first()
            && his.last() < others.last();
        (is_in_the_way || is_a_trace) && !his.iter().any(is_shared)
    }

    fn current(&self) -> &Sheet {
        &self.sheets[self.sheets.len() - 1]
    }

    fn is_dismissed(&self, player: PlayerIndex) -> bool {
        self.dismissed.iter().any(|dismissal| dismissal.0 == player)
    }

    fn has_played(&self, player: PlayerIndex) -> bool {
        self.sheets.iter().any(|sheet| has(sheet, player))
    }

    fn has_room(&self, sheet: &Sheet) -> bool {
        let dismissals = self.dismissed.iter().filter(|dismissal| dismissal.1 <= sheet.from);
        sheet.players.len() + dismissals.count() < ELEVEN
    }

    /// The first of the latest unbroken run of sheets that meet a condition.
    fn since(&self, holds: impl Fn(&Sheet) -> bool) -> Option<usize> {
        self.sheets.iter().rev().take_while(|sheet| holds(sheet)).last().map(|sheet| sheet.from)
    }

    fn next_seen(&self, player: PlayerIndex, from: usize) -> Option<usize> {
        self.seen[player].get(self.seen[player].partition_point(|&event| event < from)).copied()
    }

    fn last_seen(&self, player: PlayerIndex, before: usize) -> Option<usize> {
        self.seen[player][..self.seen[player].partition_point(|&event| event < before)]
            .last()
            .copied()
    }

    /// Changes the sheets from an event on.
    fn edit(&mut self, from: usize, change: impl FnMut(&mut Sheet)) {
        let mut first = self.sheets.partition_point(|sheet| sheet.from <= from) - 1;
        if self.sheets[first].from < from {
            self.sheets.insert(first + 1, Sheet { from, ..self.sheets[first].clone() });
            first += 1;
        }
        self.sheets[first..].iter_mut().for_each(change);
    }

    /// Changes what the records say from an event on.
    fn list(&mut self, from: usize, change: impl FnOnce(&mut Players)) {
        let mut players = self.listed[self.listed.len() - 1].1.clone();
        change(&mut players);
        self.listed.push((from, players));
        self.edit(from, |_| {});
    }

    fn replace(&mut self, from: usize, off: PlayerIndex, on: PlayerIndex) {
        self.edit(from, |sheet| {
            sheet.players.iter_mut().filter(|one| one.0 == off).for_each(|place| place.0 = on);
        });
    }

    /// Ten men keep their formation.
    fn remove(&mut self, from: usize, player: PlayerIndex) {
        self.edit(from, |sheet| {
            sheet.players.retain(|one| one.0 != player);
            sheet.shape = Shape::ShortHanded;
        });
    }

    fn field(&mut self, mut sheet: Sheet, from: usize) {
        let mut named = Players::new();
        sheet.players.retain(|&(player, _)| named.insert(player));
        sheet.players.retain(|&(one, _)| !self.is_dismissed(one) && !self.withdrawn.contains(&one));
        if sheet.players.len() < named.len() {
            sheet.shape = Shape::ShortHanded;
        }
        if named.is_empty() {
            // The record gives a formation and no players, so they stay.
            sheet.players = self.current().players.iter().map(|one| (one.0, None)).collect();
        } else {
            self.list(from, |listed| *listed = players_of(&sheet));
            self.displaced.clear();
        }
        if sheet.players.len() > ELEVEN {
            // The bench is listed too.
            let next = |player| self.next_seen(player, from).unwrap_or(usize::MAX);
            sheet.players.sort_by_key(|&(player, position)| (position.is_none(), next(player)));
            sheet.players.truncate(ELEVEN);
        }
        self.edit(from, |current| *current = Sheet { from, ..sheet.clone() });
    }

    fn substitute(&mut self, Swap { event, off, on, is_dismissal }: Swap) {
        self.list(event, |listed| {
            listed.retain(|&player| Some(player) != off);
            listed.extend(on);
        });
        let on = on.filter(|&on| !has(self.current(), on));
        if let Some(off) = off.filter(|&off| !has(self.current(), off)) {
            // He has been there all along, though he has not had the ball of late.
            let is_unlisted = !self.has_played(off) && self.has_room(self.current());
            if on.is_some() && (is_unlisted || self.displaced.contains(&off)) {
                self.admit(off, event);
            }
            self.displaced.remove(&off);
        }
        match (off.filter(|&off| has(self.current(), off)), on) {
            (Some(off), Some(on)) => self.replace(event, off, on),
            (Some(off), None) => {
                self.remove(event, off);
                self.dismissed.extend(is_dismissal.then_some((off, event)));
            }
            (None, Some(on)) if self.has_room(self.current()) => {
                self.edit(event, |sheet| sheet.players.push((on, None)));
            }
            (None, Some(on)) => {
                if let Some(off) = self.best_spared(on, event, |_| true) {
                    self.replace(event, off, on);
                    self.displaced.insert(off);
                    self.partners.push([off, on]);
                }
            }
            (None, None) => {}
        }
    }

    fn observe(&mut self, index: usize) {
        let event = &self.game.events[index];
        for player in shown_by(event) {
            if has(self.current(), player) {
                continue;
            }
            let is_passer = event.kind == Kind::Pass && event.player == Some(player);
            if is_passer || self.displaced.contains(&player) {
                self.admit(player, index);
            } else if !self.expected.contains(&player) && !self.has_played(player) {
                self.admit_newcomer(player, index);
            }
        }
        let leaves = event.kind.is_departure();
        if let Some(player) = event.player.filter(|&player| leaves && has(self.current(), player)) {
            self.list(index + 1, |listed| _ = listed.remove(&player));
            self.remove(index + 1, player);
            match event.kind {
                Kind::RedCard => self.dismissed.push((player, index + 1)),
                _ => _ = self.withdrawn.insert(player),
            }
        }
    }

    /// Puts a player on the pitch at an event, whatever it takes.
    fn admit(&mut self, player: PlayerIndex, index: usize) {
        self.withdrawn.remove(&player);
        if self.is_dismissed(player) && self.current().players.len() < ELEVEN {
            self.edit(index, |sheet| sheet.players.push((player, None)));
            self.remove(index + 1, player);
        } else if !self.fill_free_place(player) {
            match self.best_spared(player, index, |_| true) {
                Some(off) => self.take_place(off, player, index),
                None => self.edit(index, |sheet| sheet.players.push((player, None))),
            }
        }
    }

    /// Any other touch than a pass may be a slip, so it costs no place of a player who plays on.
    fn admit_newcomer(&mut self, player: PlayerIndex, index: usize) {
        let is_done = |other| self.next_seen(other, index).is_none();
        let spared = self.best_spared(player, index, is_done);
        if let (false, Some(off)) = (self.fill_free_place(player), spared) {
            self.take_place(off, player, index);
        }
    }

    /// From when the place fell free, if one is.
    fn fill_free_place(&mut self, player: PlayerIndex) -> bool {
        let free_since = self.since(|sheet| self.has_room(sheet) && !has(sheet, player));
        free_since.inspect(|&from| self.edit(from, |sheet| sheet.players.push((player, None))));
        free_since.is_some()
    }

    /// His partner if he has one. Otherwise whoever stays unseen for most of his touches, and of
    /// those an outfield player who is never seen again, or has been unseen longest.
    fn best_spared(
        &self,
        player: PlayerIndex,
        index: usize,
        may_go: impl Fn(PlayerIndex) -> bool,
    ) -> Option<PlayerIndex> {
        let is_free = |other| self.next_seen(other, index) != Some(index) && may_go(other);
        let on_pitch = self.current().players.iter().filter(|one| is_free(one.0));
        let best = on_pitch.max_by_key(|&&(other, position)| {
            let next = self.next_seen(other, index).unwrap_or(usize::MAX);
            let line = position.map(|position| position.line()).or(self.game.players[other].role);
            (
                self.partners.iter().any(|pair| pair.contains(&player) && pair.contains(&other)),
                self.seen[player].partition_point(|&event| event < next),
                next == usize::MAX,
                line != Some(Line::Goal),
                Reverse(self.last_seen(other, index)),
            )
        });
        best.map(|&(other, _)| other)
    }

    fn take_place(&mut self, off: PlayerIndex, on: PlayerIndex, index: usize) {
        let entry = self.since(|sheet| has(sheet, off) && !has(sheet, on)).unwrap_or(index);
        let last = self.last_seen(off, index).filter(|&last| last >= entry);
        let earliest = last.map_or(entry, |last| last + 1);
        let plays_on = self.next_seen(off, index).is_some();
        let from = if self.displaced.remove(&on) || (plays_on && last.is_none()) {
            earliest
        } else if plays_on {
            index
        } else {
            let latest = self.next_seen(on, earliest).map_or(index, |first| first.min(index));
            likeliest_stop(&self.game.events, earliest, latest, None)
        };
        self.replace(from, off, on);
        self.strays.extend((plays_on && last.is_some()).then_some((on, index)));
        self.displaced.insert(off);
        self.partners.push([off, on]);
    }
}
