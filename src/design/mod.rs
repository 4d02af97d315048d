//! The model's inputs as numbers. One [`Design`] feeds both Stan's data and the native kernels.

mod build;
mod coding;
mod column;
mod covariates;
mod evaluate;
mod formula;
mod gaps;
mod identify;
mod layout;
mod priors;
mod settings;
mod simulate;
mod situation;
mod subset;
mod term;

use serde::{Deserialize, Serialize};

pub use coding::Frozen;
pub use column::{Column, Values};
pub use covariates::{CATALOGUE, Covariate, SCORE_UNKNOWN, Scope};
pub use evaluate::Row;
pub use layout::{Parameters, Quantity};
pub use priors::{Normal, Priors, Scale};
pub use settings::{Effects, Family, Missing, ModelConfig, ModuleConfig, Pooling};
pub use situation::{Action, Situation, Value};
pub use term::Term;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Module {
    /// How long a player keeps the ball.
    #[serde(alias = "M1")]
    Holding,
    /// Whether a pass is completed.
    #[serde(alias = "M2")]
    Success,
    /// Which team-mate gets a completed pass.
    #[serde(alias = "M3")]
    Receiver,
    /// Which of the team's players wins the ball when an opponent fails.
    Turnover,
}

impl Module {
    pub const ALL: [Self; 4] = [Self::Holding, Self::Success, Self::Receiver, Self::Turnover];

    pub fn is_choice(self) -> bool {
        matches!(self, Self::Receiver | Self::Turnover)
    }

    /// The scale of the module's coefficients.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Holding => "log rate of passing, per second",
            Self::Success => "log-odds of completing a pass",
            Self::Receiver => "log-odds of being the receiver, against another candidate",
            Self::Turnover => "log-odds of winning the ball, against another candidate",
        }
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug)]
pub struct Design {
    pub modules: Vec<ModuleDesign>,
    pub teams: Vec<String>,
    /// The teams' positions, from goalkeeper to striker.
    pub positions: Vec<String>,
    /// Team by team, in the order of play.
    pub outings: Vec<Outing>,
    /// What effects belong to, team by team. Empty if no module has effects.
    pub units: Vec<Unit>,
    pub effects: Effects,
    pub pooling: Pooling,
    pub priors: Priors,
}

/// A team in a match.
#[derive(Clone, Debug, PartialEq)]
pub struct Outing {
    /// Index into [`Design::teams`].
    pub team: usize,
    pub match_id: String,
}

/// A position or a player.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Such as `GK`, or in a league `Alderwick:GK`.
    pub name: String,
    /// Index into [`Design::teams`].
    pub team: usize,
}

/// Where an observation comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Origin {
    /// Index into [`Design::outings`].
    pub outing: u32,
    /// Index into that match's events.
    pub event: u32,
    /// Of the holder, or in `turnover` of the winner: an index into [`Design::positions`].
    pub position: u8,
}

/// One module's rows: a spell, a pass, or one candidate for the ball.
#[derive(Clone, Debug)]
pub struct ModuleDesign {
    pub module: Module,
    pub columns: Vec<Column>,
    /// The unit whose effect each row gets, if the module has effects.
    pub unit: Option<Vec<u32>>,
    pub response: Response,
    /// The law of a [`Response::Duration`].
    pub family: Family,
    /// For each observation.
    pub origins: Vec<Origin>,
    /// For each row, the position of its holder or candidate: an index into [`Design::positions`].
    pub positions: Vec<u8>,
    /// Observations that were left out because they lack a covariate's value.
    pub dropped: usize,
    formula: formula::Formula,
}

impl ModuleDesign {
    /// The names of the covariates behind its columns.
    pub fn covariates(&self) -> impl Iterator<Item = &str> {
        self.formula.covariates()
    }
}

#[derive(Clone, Debug)]
pub enum Response {
    /// Times, right-censored where `ended` is false.
    Duration { seconds: Vec<f64>, ended: Vec<bool> },
    /// Bernoulli logit.
    Binary { completed: Vec<bool> },
    /// Conditional logit: choice `i` is among rows `first[i]..first[i + 1]`, and falls on row `chosen[i]`.
    Choice { first: Vec<usize>, chosen: Vec<usize> },
}

impl Response {
    pub fn observations(&self) -> usize {
        match self {
            Self::Duration { seconds, .. } => seconds.len(),
            Self::Binary { completed } => completed.len(),
            Self::Choice { chosen, .. } => chosen.len(),
        }
    }

    /// The rows of one observation.
    pub fn rows_of(&self, observation: usize) -> std::ops::Range<usize> {
        match self {
            Self::Choice { first, .. } => first[observation]..first[observation + 1],
            _ => observation..observation + 1,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Choice { first, chosen } => first[chosen.len()],
            _ => self.observations(),
        }
    }
}

impl Design {
    /// The modules that have effects, in the order of a unit's effect vector.
    pub fn effect_modules(&self) -> impl Iterator<Item = Module> {
        self.modules.iter().filter(|module| module.unit.is_some()).map(|module| module.module)
    }

    /// Each team's stretch of [`units`](Self::units). Empty if there are no effects.
    pub fn unit_groups(&self) -> Vec<std::ops::Range<usize>> {
        let start = |team: usize| self.units.partition_point(|unit| unit.team < team);
        let groups = (0..self.teams.len()).map(|team| start(team)..start(team + 1));
        groups.filter(|units| !units.is_empty()).collect()
    }

    /// A module's place in [`modules`](Self::modules).
    pub fn module_index(&self, module: Module) -> Option<usize> {
        self.modules.iter().position(|design| design.module == module)
    }

    /// A module's place in a unit's effect vector.
    pub fn effect_index(&self, module: Module) -> Option<usize> {
        self.effect_modules().position(|other| other == module)
    }
}
