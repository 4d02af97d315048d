//! The `[model]` table.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use super::{Covariate, GroupName, HazardConfig, Module, Normal, Scope, Term};
use crate::fault;
use crate::rows::{Changes, Clock, Rules};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self", default = "ModelConfig::default", deny_unknown_fields)]
pub struct ModelConfig {
    pub preset: Preset,
    #[serde(deserialize_with = "module_set")]
    pub modules: Vec<Module>,
    pub effects: Effects,
    pub pooling: Pooling,
    pub clock: Clock,
    pub changes: Changes,
    /// Whether restarts count as passes.
    pub restarts: bool,
    /// `None` for the preset's, like the next.
    pub family: Option<Family>,
    pub match_effects: Option<bool>,
    /// `None` to learn a piecewise hazard's intervals from the times.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hazard: Option<HazardConfig>,
    pub missing: Missing,
    pub holding: ModuleConfig,
    pub success: ModuleConfig,
    pub receiver: ModuleConfig,
    pub turnover: ModuleConfig,
}

impl Default for ModelConfig {
    fn default() -> Self {
        Self {
            preset: Preset::default(),
            modules: vec![Module::Holding, Module::Success, Module::Receiver],
            effects: Effects::Position,
            pooling: Pooling::Team,
            clock: Clock::default(),
            changes: Changes::default(),
            restarts: true,
            family: None,
            match_effects: None,
            hazard: None,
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

    /// Where a module's terms were written, for an error.
    pub(super) fn place_of(&self, module: Module) -> String {
        self.module(module).place.clone().unwrap_or(format!("in `model.{module}.covariates`"))
    }

    pub fn of_preset(preset: Preset) -> Self {
        Self { preset, ..Self::default() }
    }

    pub fn family(&self) -> Family {
        self.family.unwrap_or(if self.preset == Preset::Paper {
            Family::Exponential
        } else {
            Family::Piecewise
        })
    }

    pub fn has_match_effects(&self) -> bool {
        self.match_effects.unwrap_or(self.preset != Preset::Paper)
    }

    /// The user's list for a module, or else the paper's as far as it suits this model, and then the
    /// groups of the `passing` preset. Those stay beside a user's list as long as match effects do.
    pub fn covariates(&self, module: Module) -> Vec<Term> {
        let (definition, own) = (module.definition(), &self.module(module).covariates);
        let parse = |text: &str| -> Term {
            text.to_owned().try_into().expect("the presets' terms are well formed")
        };
        let is_by_player = self.effects == Effects::Player && definition.has_unit_effects;
        let mut terms = own.clone().unwrap_or_else(|| {
            let suits = |name: &&str| {
                self.changes == Changes::Passes
                    || Covariate::named(name).is_none_or(|known| known.scope != Scope::Pass)
            };
            // Without it, players' effects would only measure their positions.
            let position = is_by_player.then_some("position");
            definition.covariates.iter().copied().filter(suits).chain(position).map(parse).collect()
        });
        let has_groups = self.preset == Preset::Passing && self.effects != Effects::None;
        if has_groups && (own.is_none() || self.has_match_effects()) {
            for &group in definition.passing_groups {
                let term = parse(&format!("(1 | {group})"));
                let is_settled = match group {
                    "player" => is_by_player,
                    _ => self.has_intercepts_by(module, "pair"),
                };
                if !is_settled && !terms.iter().any(|other| other.overlaps(&term)) {
                    terms.push(term);
                }
            }
        }
        terms
    }

    /// Whether the user's list lets the module's intercept vary by this group.
    pub fn has_intercepts_by(&self, module: Module, group: &str) -> bool {
        let mut terms = self.module(module).covariates.iter().flatten();
        terms.any(|term| matches!(term, Term::Varying(own) if own.has_intercept && own.group == GroupName::plain(group)))
    }

    /// Whether `effects` applies to a module. It gives way to the user's own term for the same units.
    pub fn has_unit_effects(&self, module: Module) -> bool {
        module.definition().has_unit_effects
            && match self.effects {
                Effects::None => false,
                Effects::Player => !self.has_intercepts_by(module, "player"),
                Effects::Position => {
                    self.pooling == Pooling::League || !self.has_intercepts_by(module, "position")
                }
            }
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
        self.hazard.as_ref().map(HazardConfig::intervals).transpose()?;
        for module in Module::ALL {
            let terms = self.covariates(module);
            for (index, term) in terms.iter().enumerate() {
                match terms[..index].iter().find(|earlier| earlier.overlaps(term)) {
                    Some(Term::Varying(earlier)) if Term::Varying(earlier.clone()) != *term => {
                        bail!(fault!(
                            "`{term}` repeats a part of `{}` in `{module}`", Term::Varying(earlier.clone());
                            "join them, or start one with `0 +` to leave its intercept out"
                        ))
                    }
                    Some(_) => bail!(
                        fault!("`{term}` is listed twice for `{module}`"; "remove one of them")
                    ),
                    None => {}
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

/// What the preset decides is written out, so that a stored config keeps its meaning.
impl Serialize for ModelConfig {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [holding, success, receiver, turnover] = Module::ALL.map(|module| ModuleConfig {
            covariates: Some(self.covariates(module)),
            ..self.module(module).clone()
        });
        let (family, match_effects) = (Some(self.family()), Some(self.has_match_effects()));
        Self::serialize(
            &Self { family, match_effects, holding, success, receiver, turnover, ..self.clone() },
            serializer,
        )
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

/// A set of defaults, which other keys override.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Preset {
    /// The model of Grieshop et al., on each team's most used formation.
    Paper,
    /// The paper's covariates on all passes, with match, player and pair effects and a piecewise hazard.
    #[default]
    Passing,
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

/// The distribution of holding times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Exponential,
    /// Survival is exp(−(λh)^k), with log k standard normal.
    Weibull,
    /// The hazard is λ times a learned ratio for each of up to 20 intervals of time.
    Piecewise,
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
