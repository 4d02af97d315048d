//! One team's observations: spells on the ball and passes, each with who was on the pitch.

mod audit;
mod clock;
mod graph;
mod inspection;
mod select;
mod team;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::DataConfig;
use crate::events::{self, InputFile, Point};
use crate::progress::Progress;
pub use audit::{Audit, PassCounts};
pub use clock::{Hold, Timeline};
pub use inspection::Inspection;
pub use select::Selection;

/// What a holding time measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Clock {
    /// From the start of the action that gave the player the ball to the start of the one that cedes it.
    #[default]
    InPlay,
    /// The time since the team's previous pass in the period, as in the paper's tables.
    TeamGap,
}

pub const MAX_ON_PITCH: usize = 11;

/// Who is on the pitch, in which positions.
#[derive(Clone, Debug)]
pub struct Lineup {
    /// For each player on the pitch, an index into [`TeamRows::positions`]. No two are the same.
    pub positions: Vec<usize>,
    /// Steps between those players in their formation's neighbour graph.
    pub graph_distance: Vec<Vec<u8>>,
}

/// Who has the ball, and in what circumstances.
#[derive(Clone, Copy, Debug)]
pub struct Holder {
    /// Counts the team's matches from 0, in the order of play.
    pub match_index: usize,
    /// Index into [`TeamRows::lineups`].
    pub lineup: usize,
    /// Index into that line-up's players.
    pub slot: usize,
    /// The team's goals minus its opponent's, before the action.
    pub goal_difference: i32,
}

#[derive(Clone, Debug)]
pub struct Spell {
    pub holder: Holder,
    /// Finite, and 0 where it is below the provider's resolution.
    pub seconds: f64,
    /// The spell ended in something other than a pass.
    pub censored: bool,
}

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
}

#[derive(Clone, Debug)]
pub struct TeamRows {
    pub team: String,
    /// The formation that the rows were filtered to, if any.
    pub formation: Option<String>,
    pub clock: Clock,
    /// Names of the positions that occur in `lineups`, from goalkeeper to striker.
    pub positions: Vec<String>,
    pub lineups: Vec<Lineup>,
    pub spells: Vec<Spell>,
    pub passes: Vec<Pass>,
    pub audit: Audit,
}

/// The rows of every selected team, and the files that they came from.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub teams: Vec<TeamRows>,
    pub inputs: Vec<InputFile>,
}

/// Reads the data and makes the rows of the selected teams.
pub fn load(data: &DataConfig, clock: Clock, progress: &Progress) -> Result<Dataset> {
    let selection = Selection::new(data)?;
    let season = events::read(data, progress)?;
    let teams = selection.rows(&season.matches, clock, progress)?;
    Ok(Dataset { teams, inputs: season.inputs })
}
