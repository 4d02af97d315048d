//! The model's inputs as numbers. One [`Design`] feeds both Stan's data and the native kernels.

mod build;
mod covariates;
mod identify;
mod layout;
mod simulate;

use serde::{Deserialize, Serialize};

pub use covariates::Covariate;
pub use layout::{Parameters, Quantity};

use crate::config::Priors;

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
}

impl Module {
    pub const ALL: [Self; 3] = [Self::Holding, Self::Success, Self::Receiver];

    /// The scale of the module's coefficients.
    pub fn meaning(self) -> &'static str {
        match self {
            Self::Holding => "log rate of passing, per second",
            Self::Success => "log-odds of completing a pass",
            Self::Receiver => "log-odds of being the receiver, against another candidate",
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
    /// Names of the units that effects belong to. Empty if no module has effects.
    pub units: Vec<String>,
    pub priors: Priors,
}

/// One module's rows: a spell, a pass, or one candidate for a pass.
#[derive(Clone, Debug)]
pub struct ModuleDesign {
    pub module: Module,
    pub columns: Vec<Column>,
    /// The unit whose effect each row gets, if the module has effects.
    pub unit: Option<Vec<u32>>,
    pub response: Response,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub term: String,
    pub values: Vec<f64>,
}

#[derive(Clone, Debug)]
pub enum Response {
    /// Exponential times, right-censored where `ended` is false.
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

    /// A module's place in a unit's effect vector.
    pub fn effect_index(&self, module: Module) -> Option<usize> {
        self.effect_modules().position(|other| other == module)
    }
}
