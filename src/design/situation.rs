//! What one row of a module is about.

use super::{Module, Response};
use crate::events::{Extra, Point};
use crate::rows::{Holder, Lineup, Pass, Spell, TeamRows, Turnover};

#[derive(Clone, Copy)]
pub enum Action<'a> {
    Spell(&'a Spell),
    Pass(&'a Pass),
    Turnover(&'a Turnover),
}

#[derive(Clone, Copy)]
pub struct Situation<'a> {
    /// Gives the team's names, matches and line-ups. The action need not be among its rows.
    pub rows: &'a TeamRows,
    pub action: Action<'a>,
    /// The holder's slot, or in a choice the candidate's.
    pub slot: usize,
}

/// A covariate's value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Number(f64),
    Level(&'a str),
}

impl<'a> Situation<'a> {
    pub fn holder(&self) -> &'a Holder {
        match self.action {
            Action::Spell(Spell { holder, .. })
            | Action::Pass(Pass { holder, .. })
            | Action::Turnover(Turnover { holder, .. }) => holder,
        }
    }

    pub fn lineup(&self) -> &'a Lineup {
        &self.rows.lineups[self.holder().lineup]
    }

    pub fn position(&self, slot: usize) -> &'a str {
        &self.rows.positions[self.lineup().positions[slot]]
    }

    pub fn player(&self, slot: usize) -> &'a str {
        &self.rows.players[self.lineup().players[slot]]
    }

    pub(super) fn pass(&self) -> Option<&'a Pass> {
        if let Action::Pass(pass) = self.action { Some(pass) } else { None }
    }

    pub(super) fn turnover(&self) -> Option<&'a Turnover> {
        if let Action::Turnover(turnover) = self.action { Some(turnover) } else { None }
    }

    /// By the user's table of locations if there is one, and otherwise by the formation.
    pub(super) fn place(&self, slot: usize) -> Option<Point> {
        self.places().map_or(Some(self.lineup().places[slot]), |places| places[slot])
    }

    /// From the user's table of locations.
    pub(super) fn places(&self) -> Option<&'a [Option<Point>]> {
        match self.action {
            Action::Pass(Pass { places, .. }) | Action::Turnover(Turnover { places, .. }) => {
                places.as_deref()
            }
            Action::Spell(_) => None,
        }
    }

    /// The place of the player whom the ball comes from.
    pub(super) fn source(&self) -> Option<Point> {
        self.turnover().map_or_else(|| self.place(self.holder().slot), |turnover| turnover.loser)
    }

    /// The value in one of the user's own columns.
    pub(super) fn extra(&self, name: &str) -> Option<Value<'a>> {
        let Holder { match_index, moment, .. } = self.holder();
        match self.rows.matches.get(*match_index)?.extras.get(name)? {
            Extra::Numbers(numbers) => numbers.get(moment.event)?.map(Value::Number),
            Extra::Texts(texts) => texts.get(moment.event)?.as_deref().map(Value::Level),
        }
    }

    /// Each of a module's observations, as the situation of its holder.
    pub(super) fn observations(module: Module, rows: &'a TeamRows) -> Vec<Self> {
        let of = |action| {
            let situation = Self { rows, action, slot: 0 };
            Self { slot: situation.holder().slot, ..situation }
        };
        let passes = rows.passes.iter();
        match module {
            Module::Holding => rows.spells.iter().map(Action::Spell).map(of).collect(),
            Module::Success => passes.map(Action::Pass).map(of).collect(),
            Module::Receiver => {
                passes.filter(|pass| pass.receiver.is_some()).map(Action::Pass).map(of).collect()
            }
            Module::Turnover => rows.turnovers.iter().map(Action::Turnover).map(of).collect(),
        }
    }

    /// The rows of an observation: itself, or in a choice everyone who could have got the ball.
    pub fn rows_in(self, module: Module) -> impl Iterator<Item = Self> + Clone {
        let holder = self.holder().slot;
        let slots =
            if module.is_choice() { 0..self.lineup().positions.len() } else { holder..holder + 1 };
        let is_open = move |&slot: &usize| module != Module::Receiver || slot != holder;
        slots.filter(is_open).map(move |slot| Self { slot, ..self })
    }
}

impl Response {
    pub(super) fn of(module: Module, observations: &[Situation]) -> Self {
        if module.is_choice() {
            let (mut first, mut chosen) = (vec![0], Vec::new());
            for observation in observations {
                let taker = observation.pass().map_or(Some(observation.slot), |pass| pass.receiver);
                let (start, rows) = (first[first.len() - 1], observation.rows_in(module));
                chosen.push(start + rows.clone().take_while(|row| Some(row.slot) != taker).count());
                first.push(start + rows.count());
            }
            return Self::Choice { first, chosen };
        }
        let spells = observations.iter().filter_map(|observation| match observation.action {
            Action::Spell(spell) => Some((spell.seconds, !spell.censored)),
            _ => None,
        });
        if module == Module::Holding {
            let (seconds, ended) = spells.unzip();
            return Self::Duration { seconds, ended };
        }
        let passes = observations.iter().filter_map(Situation::pass);
        Self::Binary { completed: passes.map(|pass| pass.success).collect() }
    }
}
