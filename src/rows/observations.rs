//! What a team's rows hold.

use std::collections::BTreeMap;

use super::{Audit, Clock, Links};
use crate::events::{Extra, Formation, Point, Provider};

pub const MAX_ON_PITCH: usize = 11;

#[derive(Clone, Debug, Default)]
pub struct TeamRows {
    pub team: String,
    /// Unique within its [`provider`](Self::provider).
    pub team_id: String,
    /// The formation that the rows were filtered to, if any.
    pub formation: Option<String>,
    pub clock: Clock,
    /// Names of the positions that occur in `lineups`, from goalkeeper to striker.
    pub positions: Vec<String>,
    /// Names of the players who occur in `lineups`, in the order that they appear. No two are the same.
    pub players: Vec<String>,
    /// The provider's id for each of `players`.
    pub player_ids: Vec<String>,
    /// In the order of play.
    pub matches: Vec<MatchFacts>,
    pub lineups: Vec<Lineup>,
    pub spells: Vec<Spell>,
    pub passes: Vec<Pass>,
    pub turnovers: Vec<Turnover>,
    pub audit: Audit,
}

impl TeamRows {
    /// A team's matches are all from one provider, whose ids tell it from other teams.
    pub fn provider(&self) -> Provider {
        self.matches.first().map_or_else(Provider::default, |game| game.provider)
    }
}

#[derive(Clone, Debug, Default)]
pub struct MatchFacts {
    pub id: String,
    pub provider: Provider,
    pub opponent: String,
    pub opponent_id: String,
    /// `YYYY-MM-DD`.
    pub date: Option<String>,
    pub competition: Option<String>,
    pub season: Option<String>,
    /// Its goals do not add up to its official score, so its rows' goal difference is 0.
    pub score_unknown: bool,
    /// Whether the team is at home, where known.
    pub home: Option<bool>,
    /// The user's own columns, with a value for each event.
    pub extras: BTreeMap<String, Extra>,
}

/// Who is on the pitch, in which positions. Each list has an entry for each of their slots.
#[derive(Clone, Debug)]
pub struct Lineup {
    pub formation: &'static Formation,
    /// Indices into [`TeamRows::positions`]. Two are the same where a rare one counts as the other.
    pub positions: Vec<usize>,
    /// Indices into [`TeamRows::players`].
    pub players: Vec<usize>,
    /// The slots' schematic places in the formation.
    pub places: Vec<Point>,
    /// Steps between the players in the formation's neighbour graph.
    pub graph_distance: Vec<Vec<u8>>,
}

/// Who has the ball, and in what circumstances.
#[derive(Clone, Copy, Debug, Default)]
pub struct Holder {
    /// Index into [`TeamRows::matches`].
    pub match_index: usize,
    /// Index into [`TeamRows::lineups`].
    pub lineup: usize,
    /// Index into that line-up's players.
    pub slot: usize,
    /// The team's goals minus its opponent's, before the action.
    pub goal_difference: i32,
    pub moment: Moment,
}

/// The event that a row is about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    /// Index into the match's events.
    pub event: usize,
    /// By the match clock, on which the second half starts at 45.
    pub minute: f64,
    /// Where the action starts, as the team sees it; for a spell, where the player got the ball.
    pub place: Option<Point>,
    pub under_pressure: Option<bool>,
    pub restart: bool,
}

/// Each slot's place by the user's table of locations, if there is one.
pub type Places = Option<Box<[Option<Point>]>>;

#[derive(Clone, Debug)]
pub struct Spell {
    pub holder: Holder,
    /// Finite, and 0 where it is below the provider's resolution.
    pub seconds: f64,
    /// The spell ended in something that does not count as a change of control.
    pub censored: bool,
}

/// A pass or, where all changes count, another action that lost the ball. That has no length.
#[derive(Clone, Debug)]
pub struct Pass {
    pub holder: Holder,
    pub start: Point,
    pub end: Point,
    pub air: bool,
    pub success: bool,
    /// The slot of a successful pass's receiver, where known. Never the passer's.
    pub receiver: Option<usize>,
    /// Each slot's earlier receptions in this match, before any filter.
    pub received_in_match: [u32; MAX_ON_PITCH],
    /// Each slot's earlier receptions in all the matches read, before any filter.
    pub received_in_season: [u32; MAX_ON_PITCH],
    pub links: Links,
    pub places: Places,
}

impl Default for Pass {
    fn default() -> Self {
        Self {
            holder: Holder::default(),
            start: Point::CENTRE_SPOT,
            end: Point::CENTRE_SPOT,
            air: false,
            success: false,
            receiver: None,
            received_in_match: Default::default(),
            received_in_season: Default::default(),
            links: Links::default(),
            places: None,
        }
    }
}

/// An opponent's failure, after which one of the team's players had the ball in play.
#[derive(Clone, Debug)]
pub struct Turnover {
    /// The player who won the ball, at the moment of the failure.
    pub holder: Holder,
    /// The place of the loser, or else of his slot, as the team sees it.
    pub loser: Option<Point>,
    /// The balls that each slot has won earlier in this match.
    pub won_in_match: [u32; MAX_ON_PITCH],
    pub places: Places,
}
