//! The `[model]` table.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Module, Normal, Term};
use crate::fault;
use crate::rows::{Changes, Clock, Rules};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self", default = "ModelConfig::default", deny_unknown_fields)]
pub struct ModelConfig {
    #[serde(deserialize_with = "module_set")]
    pub modules: Vec<Module>,
    pub effects: Effects,
    pub pooling: Pooling,
    pub clock: Clock,
    pub changes: Changes,
    /// Whether restarts count as passes.
    pub restarts: bool,
    pub family: Family,
    pub missing: Missing,
    pub holding: ModuleConfig,
    pub success: ModuleConfig,
    pub receiver: ModuleConfig,
    pub turnover: ModuleConfig,
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self {
            modules: vec![Module::Holding, Module::Success, Module::Receiver],
            effects: Effects::Position,
            pooling: Pooling::Team,
            clock: Clock::default(),
            changes: Changes::default(),
            restarts: true,
            family: Family::default(),
            missing: Missing::Error,
            holding: ModuleConfig::default(),
            success: ModuleConfig::default(),
            receiver: ModuleConfig::default(),
            turnover: ModuleConfig::default(),
        }
    }
}

impl ModelConfig {
    pub fn module(&self, module: Module) -> &ModuleConfig {
        [&self.holding, &self.success, &self.receiver, &self.turnover][module as usize]
    }

    pub fn module_mut(&mut self, module: Module) -> &mut ModuleConfig {
        match module {
            Module::Holding => &mut self.holding,
            Module::Success => &mut self.success,
            Module::Receiver => &mut self.receiver,
            Module::Turnover => &mut self.turnover,
        }
    }

    /// The user's list for a module, or else the paper's, as far as it suits this model.
    pub fn covariates(&self, module: Module) -> Vec<Term> {
        let listed = self.module(module).covariates.clone();
        listed.unwrap_or_else(|| {
            let papers: &[&str] = match (module, self.changes) {
                (Module::Holding, _) => &["position", "winning", "losing"],
                (Module::Success, Changes::Passes) => {
                    &["length", "forward", "start_half", "end_third", "air", "winning", "losing"]
                }
                (Module::Success, Changes::All) => &["winning", "losing"],
                (Module::Receiver, _) => &["graph_distance", "passes_received"],
                (Module::Turnover, _) => &["distance"],
            };
            // Without it, players' effects would only measure their positions.
            let needs_position = self.effects == Effects::Player && module != Module::Holding;
            let names = papers.iter().copied().chain(needs_position.then_some("position"));
            names.map(Term::plain).collect()
        })
    }

    pub fn rules(&self) -> Rules {
        let turnovers = self.modules.contains(&Module::Turnover);
        Rules { clock: self.clock, changes: self.changes, restarts: self.restarts, turnovers }
    }

    /// Refuses keys that contradict each other, and covariates that their module cannot have.
    pub fn validate(&self) -> Result<()> {
        ensure!(
            self.changes == Changes::Passes || self.clock == Clock::InPlay,
            fault!(
                "`changes = \"all\"` needs the in-play clock, since team gaps run from pass to pass";
                "remove `clock` or `changes`"
            )
        );
        for module in Module::ALL {
            let terms = self.covariates(module);
            for (index, term) in terms.iter().enumerate() {
                if terms[..index].iter().any(|earlier| earlier.is_same_as(term)) {
                    bail!(fault!("`{term}` is listed twice for `{module}`"; "remove one of them"));
                }
                term.ensure_suits(module, self.changes)?;
            }
        }
        Ok(())
    }
}

impl<'de> Deserialize<'de> for ModelConfig {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let model = Self::deserialize(deserializer)?;
        model.validate().map_err(D::Error::custom)?;
        Ok(model)
    }
}

/// The default covariates are written out, so that a stored config keeps its meaning.
impl Serialize for ModelConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [holding, success, receiver, turnover] = Module::ALL.map(|module| ModuleConfig {
            covariates: Some(self.covariates(module)),
            ..self.module(module).clone()
        });
        Self::serialize(&Self { holding, success, receiver, turnover, ..self.clone() }, serializer)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table with the key `covariates`")]
pub struct ModuleConfig {
    /// `None` for the default list.
    pub covariates: Option<Vec<Term>>,
    /// By a term's name in the results, or by its covariate.
    pub priors: BTreeMap<String, Normal>,
    /// The file and line of `covariates`. Only the data can tell whether a name is a slip.
    #[serde(skip)]
    pub place: Option<String>,
}

/// The unit that random effects belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effects {
    Position,
    Player,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// A fit for each team.
    Team,
    /// One fit, with a term for each team, and shared slopes and covariance.
    League,
}

/// The law of holding times.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    #[default]
    Exponential,
    /// Survival is exp(−(λh)^k), with log k standard normal.
    Weibull,
}

/// What becomes of an observation that lacks a value in one of the user's own columns or locations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Missing {
    Error,
    /// It is left out of that module, and counted.
    Drop,
}

fn module_set<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Module>, D::Error> {
    let listed = Vec::<Module>::deserialize(deserializer)?;
    if listed.is_empty() {
        return Err(D::Error::custom(fault!(
            "the model has no modules";
            "list at least one, such as \"success\""
        )));
    }
    Ok(Module::ALL.into_iter().filter(|module| listed.contains(module)).collect())
}
