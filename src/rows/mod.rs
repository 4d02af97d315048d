//! One team's observations: spells on the ball, passes and balls won, each with who was on the pitch.

mod audit;
mod circumstances;
mod clock;
mod failures;
mod filter;
mod graph;
mod history;
mod inspection;
mod locations;
mod observations;
mod positions;
mod select;
mod settings;
mod team;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::events::{self, InputFile, Match, Omission, Season};
use crate::progress::Progress;
pub use audit::{Audit, PassCounts};
pub use clock::{Hold, Timeline};
pub(crate) use filter::MatchFilter;
pub use filter::{Date, Venue};
pub use graph::Graphs;
pub use history::{Links, PairCounts};
pub use inspection::Inspection;
pub use observations::{
    Holder, Lineup, MAX_ON_PITCH, MatchFacts, Moment, Pass, Places, Spell, TeamRows, Turnover,
};
pub(crate) use select::wrong_score;
pub use select::{Selection, mixed_providers};
pub use settings::{DataConfig, MOST_USED, RarePositions, WrongScores};

/// The name of the one fit of all teams.
pub const LEAGUE: &str = "league";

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

/// What counts as a change of control.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Changes {
    #[default]
    Passes,
    /// Also tackles, miscontrols, shots and whatever else hands the ball over, as failures.
    All,
}

/// How events become rows.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub clock: Clock,
    pub changes: Changes,
    /// Whether restarts count as passes.
    pub restarts: bool,
    /// Whether to make rows of the balls that the team wins.
    pub turnovers: bool,
}

/// The paper's rows, by this clock.
impl From<Clock> for Rules {
    fn from(clock: Clock) -> Self {
        Self { clock, changes: Changes::Passes, restarts: true, turnovers: false }
    }
}

/// The rows of every selected team, and the matches and files that they came from.
#[derive(Clone, Debug)]
pub struct Dataset {
    pub teams: Vec<TeamRows>,
    /// In the order of play: those of the named teams or, with none named, all. Those that the
    /// filters leave out are here too, since rows count their history.
    pub matches: Vec<Match>,
    pub inputs: Vec<InputFile>,
    pub omissions: Vec<Omission>,
    /// The full names of the opponents that the rows were filtered to.
    opponents: Vec<String>,
}

impl Dataset {
    /// Gives the teams that `data` names their full names, for a run to store. Part of a name may
    /// stop being enough once more teams are read.
    pub fn spell_out(&self, data: &mut DataConfig) {
        if !data.teams.is_empty() {
            data.teams = self.teams.iter().map(|rows| rows.team.clone()).collect();
        }
        data.opponents.clone_from(&self.opponents);
    }

    pub(crate) fn select(
        season: Season,
        selection: &Selection,
        rules: Rules,
        progress: &Progress,
    ) -> Result<Self> {
        let Season { mut matches, mut inputs, mut omissions } = season;
        let (teams, skipped) = selection.rows_and_omissions(&matches, rules, progress)?;
        let opponents = selection.filter.opponents(&matches)?;
        let is_selected = |name: &str| teams.iter().any(|rows| rows.team == name);
        if selection.names_teams() {
            matches.retain(|game| game.teams.iter().any(|team| is_selected(&team.name)));
        }
        omissions.retain(|omission| omission.may_concern(is_selected));
        omissions.extend(skipped);
        omissions.sort();
        mixed_providers(teams.iter().map(TeamRows::provider))
            .inspect(|sentence| progress.warn(sentence));
        inputs.extend(selection.input());
        Ok(Self { teams, matches, inputs, omissions, opponents })
    }
}

/// Reads the data and makes the rows of the selected teams.
pub fn load(data: &DataConfig, rules: impl Into<Rules>, progress: &Progress) -> Result<Dataset> {
    let selection = Selection::new(data)?;
    Dataset::select(events::read(data, progress)?, &selection, rules.into(), progress)
}
