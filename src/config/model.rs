//! The `[model]` and `[priors]` tables.

use anyhow::bail;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::design::{Covariate, Module};
use crate::rows::Clock;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    #[serde(deserialize_with = "module_set")]
    pub modules: Vec<Module>,
    pub effects: Effects,
    pub pooling: Pooling,
    pub clock: Clock,
    #[serde(deserialize_with = "table_of::<_, { Module::Holding as usize }>")]
    pub holding: ModuleConfig,
    #[serde(deserialize_with = "table_of::<_, { Module::Success as usize }>")]
    pub success: ModuleConfig,
    #[serde(deserialize_with = "table_of::<_, { Module::Receiver as usize }>")]
    pub receiver: ModuleConfig,
}

impl Default for ModelConfig {
    fn default() -> Self {
        let [holding, success, receiver] =
            Module::ALL.map(|module| ModuleConfig { covariates: Covariate::defaults(module) });
        Self {
            modules: Module::ALL.to_vec(),
            effects: Effects::Position,
            pooling: Pooling::Team,
            clock: Clock::default(),
            holding,
            success,
            receiver,
        }
    }
}

impl ModelConfig {
    pub fn covariates(&self, module: Module) -> &[Covariate] {
        match module {
            Module::Holding => &self.holding.covariates,
            Module::Success => &self.success.covariates,
            Module::Receiver => &self.receiver.covariates,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct ModuleConfig {
    pub covariates: Vec<Covariate>,
}

/// The unit that random effects belong to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effects {
    Position,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// A fit for each team.
    Team,
}

fn module_set<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Module>, D::Error> {
    let listed = Vec::<Module>::deserialize(deserializer)?;
    if listed.is_empty() {
        return Err(D::Error::custom(
            "the model has no modules\nhelp: list at least one, such as \"success\"",
        ));
    }
    Ok(Module::ALL.into_iter().filter(|module| listed.contains(module)).collect())
}

/// A module's table. Each name is looked up as it is read, so that an error has its line.
fn table_of<'de, D: Deserializer<'de>, const MODULE: usize>(
    deserializer: D,
) -> Result<ModuleConfig, D::Error> {
    #[derive(Deserialize)]
    #[serde(try_from = "String")]
    struct Named<const MODULE: usize>(Covariate);

    impl<const MODULE: usize> TryFrom<String> for Named<MODULE> {
        type Error = anyhow::Error;

        fn try_from(name: String) -> anyhow::Result<Self> {
            Covariate::named(&name, Module::ALL[MODULE]).map(Self)
        }
    }

    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a table with the key `covariates`")]
    struct Table<const MODULE: usize> {
        covariates: Option<Vec<Named<MODULE>>>,
    }

    let Some(named) = Table::<MODULE>::deserialize(deserializer)?.covariates else {
        return Ok(ModuleConfig { covariates: Covariate::defaults(Module::ALL[MODULE]) });
    };
    let mut covariates: Vec<Covariate> = Vec::new();
    for Named(covariate) in named {
        if covariates.iter().any(|earlier| earlier.name == covariate.name) {
            let name = covariate.name;
            return Err(D::Error::custom(format!(
                "`{name}` is listed twice\nhelp: remove one of them"
            )));
        }
        covariates.push(covariate);
    }
    Ok(ModuleConfig { covariates })
}

/// Priors, on the covariates' own scale. The defaults are the paper's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Priors {
    /// Coefficients are normal with mean 0 and this SD.
    pub coefficient_sd: Scale,
    /// The SDs of effects are exponential with this rate.
    pub effect_sd_rate: Scale,
    /// The correlation of effects is LKJ with this shape.
    pub lkj: Scale,
}

impl Default for Priors {
    fn default() -> Self {
        Self { coefficient_sd: Scale(10.0), effect_sd_rate: Scale(1.0), lkj: Scale(2.0) }
    }
}

/// A prior's positive parameter.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Scale(f64);

impl Scale {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Scale {
    type Error = anyhow::Error;

    fn try_from(value: f64) -> anyhow::Result<Self> {
        if !(1e-3..=1e3).contains(&value) {
            bail!("{value} is out of range for a prior\nhelp: give a number from 0.001 to 1000");
        }
        Ok(Self(value))
    }
}
