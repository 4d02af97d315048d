//! From rows and terms to a model. One [`Design`] feeds both Stan and the native engine.

mod blocks;
mod build;
mod coding;
mod covariates;
mod curves;
mod formula;
mod gaps;
mod groups;
mod hazard;
mod identify;
mod learn;
mod module;
mod priors;
mod product;
mod quantities;
mod response;
mod row;
mod settings;
mod situation;
mod term;

use std::sync::Arc;

use rand::Rng;

pub use blocks::{BlockDesign, BlockKind};
pub use coding::Frozen;
pub use covariates::{CATALOGUE, Covariate, SCORE_UNKNOWN, Scope};
pub use curves::Curve;
pub use formula::INTERCEPT;
pub use groups::{GROUPS, Group, Level, Levels};
pub use hazard::HazardConfig;
pub use module::{Definition, Module};
pub use priors::{Normal, Priors, Scale};
pub use product::{Product, Transform, Variable};
pub use quantities::{Quantity, Role, SHARED};
pub use row::Row;
pub use settings::{Effects, Family, Missing, ModelConfig, ModuleConfig, Pooling, Preset};
pub use situation::{Action, Situation, Value};
pub use term::{GroupName, SmoothTerm, Term, VaryingTerm};

pub use crate::infer::model::{Column, Parameters, Response, Values};
use crate::infer::model::{Model, Submodel};

#[derive(Clone, Debug)]
pub struct Design {
    pub modules: Vec<ModuleDesign>,
    pub blocks: Vec<BlockDesign>,
    pub teams: Vec<String>,
    /// The teams' positions, from goalkeeper to striker.
    pub positions: Vec<String>,
    /// Everyone who has a row.
    pub players: Levels,
    /// Team by team, in the order of play.
    pub outings: Vec<Outing>,
    /// What `model.effects` belong to, team by team. Empty if no module has them.
    pub units: Vec<Unit>,
    pub effects: Effects,
    pub pooling: Pooling,
    /// False if they are switched off, or if no team has two matches.
    pub has_match_effects: bool,
    pub priors: Priors,
}

/// A team in a match.
#[derive(Clone, Debug, PartialEq)]
pub struct Outing {
    /// Index into [`Design::teams`].
    pub team: usize,
    pub match_id: String,
    pub name: String,
    pub opponent: String,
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
    pub submodel: Submodel,
    /// For each observation.
    pub origins: Vec<Origin>,
    /// For each row, the position of its holder or candidate: an index into [`Design::positions`].
    pub positions: Vec<u8>,
    /// For each row, that player: an index into [`Design::players`].
    pub players: Vec<u32>,
    /// Observations that were left out because they lack a covariate's value.
    pub dropped: usize,
    formula: Arc<formula::Formula>,
}

impl ModuleDesign {
    pub fn response(&self) -> &Response {
        &self.submodel.response
    }

    pub fn columns(&self) -> &[Column] {
        &self.submodel.predictor.columns
    }

    /// The names of the covariates that it reads.
    pub fn covariates(&self) -> impl Iterator<Item = &str> {
        self.formula.covariates()
    }

    /// The entry of `covariates` that a column comes from. `None` for the intercept, and for a smooth's.
    pub fn term_of(&self, column: usize) -> Option<&Product> {
        self.formula.columns.get(column)?.source.term()
    }

    /// The same terms, on the observations that `keep` accepts.
    pub fn subset(&self, keep: impl Fn(&Origin) -> bool) -> Self {
        let kept: Vec<usize> =
            (0..self.origins.len()).filter(|&i| keep(&self.origins[i])).collect();
        let rows = || kept.iter().flat_map(|&i| self.response().rows_of(i));
        Self {
            submodel: self.submodel.subset(&kept),
            origins: kept.iter().map(|&i| self.origins[i]).collect(),
            positions: rows().map(|row| self.positions[row]).collect(),
            players: rows().map(|row| self.players[row]).collect(),
            formula: self.formula.clone(),
            ..*self
        }
    }
}

impl Design {
    /// Its submodels are in the order of [`modules`](Self::modules), and its blocks in that of [`blocks`](Self::blocks).
    pub fn model(&self) -> Model {
        Model {
            submodels: self.modules.iter().map(|module| module.submodel.clone()).collect(),
            blocks: self.blocks.iter().map(|design| design.block.clone()).collect(),
        }
    }

    /// The same terms and levels, on the observations that `keep` accepts.
    pub fn subset(&self, keep: impl Fn(&Origin) -> bool) -> Self {
        Self {
            modules: self.modules.iter().map(|module| module.subset(&keep)).collect(),
            ..self.clone()
        }
    }

    /// The same rows and terms, with outcomes drawn given `parameters`. No spell is censored.
    pub fn replicate(&self, parameters: &Parameters, rng: &mut impl Rng) -> Self {
        let mut replicate = self.clone();
        let submodels = self.model().replicate(parameters, rng).submodels;
        replicate
            .modules
            .iter_mut()
            .zip(submodels)
            .for_each(|(module, drawn)| module.submodel = drawn);
        replicate
    }

    /// The index in [`blocks`](Self::blocks) of the effects of `model.effects`.
    pub fn unit_block(&self) -> Option<usize> {
        self.blocks.iter().position(|block| block.kind == BlockKind::Units)
    }

    /// The modules that have those effects, in the order of that block's terms.
    pub fn effect_modules(&self) -> impl Iterator<Item = Module> {
        self.unit_block().into_iter().flat_map(|block| self.blocks[block].modules())
    }

    /// Whether any effect belongs to a player, and not only to his position.
    pub fn knows_players(&self) -> bool {
        let mut groups =
            self.blocks.iter().flat_map(|block| &block.group).flat_map(|group| &group.0);
        groups.any(|name| name == "player" || name == "pair")
    }

    /// A module's place in [`modules`](Self::modules).
    pub fn module_index(&self, module: Module) -> Option<usize> {
        self.modules.iter().position(|design| design.module == module)
    }
}
