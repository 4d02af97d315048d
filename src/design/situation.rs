//! What one row of a module is about.

use super::Module;
use super::module::Outcome;
use crate::events::{Extra, Point};
use crate::rows::{Holder, Lineup, MatchFacts, Pass, Spell, TeamRows, Turnover};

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

impl<'a> Action<'a> {
    pub fn holder(self) -> &'a Holder {
        match self {
            Self::Spell(Spell { holder, .. })
            | Self::Pass(Pass { holder, .. })
            | Self::Turnover(Turnover { holder, .. }) => holder,
        }
    }

    pub(super) fn spell(self) -> Option<&'a Spell> {
        if let Self::Spell(spell) = self { Some(spell) } else { None }
    }

    pub(super) fn pass(self) -> Option<&'a Pass> {
        if let Self::Pass(pass) = self { Some(pass) } else { None }
    }
}

impl TeamRows {
    /// Such as `Alderwick v Brackwater, 2031-03-01`, with this team first.
    pub(super) fn match_name(&self, game: &MatchFacts) -> String {
        format!("{} v {}, {}", self.team, game.opponent, game.date.as_ref().unwrap_or(&game.id))
    }
}

impl<'a> Situation<'a> {
    pub fn holder(&self) -> &'a Holder {
        self.action.holder()
    }

    pub fn game(&self) -> &'a MatchFacts {
        &self.rows.matches[self.holder().match_index]
    }

    /// His name stands in where he has none.
    pub fn player_id(&self, slot: usize) -> &'a str {
        self.rows
            .player_ids
            .get(self.lineup().players[slot])
            .map_or(self.player(slot), String::as_str)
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
        self.action.pass()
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
    pub fn observations(module: Module, rows: &'a TeamRows) -> Vec<Self> {
        let of = |action: Action<'a>| Self { rows, action, slot: action.holder().slot };
        (module.definition().actions)(rows).into_iter().map(of).collect()
    }

    /// The rows of an observation: itself, or in a choice everyone who could have got the ball.
    pub fn rows_in(self, module: Module) -> impl Iterator<Item = Self> + Clone {
        let holder = self.holder().slot;
        let (slots, skips_holder) = match module.definition().outcome {
            Outcome::Choice { holder_can_be_chosen, .. } => {
                (0..self.lineup().positions.len(), !holder_can_be_chosen)
            }
            _ => (holder..holder + 1, false),
        };
        let is_open = move |&slot: &usize| !skips_holder || slot != holder;
        slots.filter(is_open).map(move |slot| Self { slot, ..self })
    }
}
