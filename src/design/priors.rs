//! The `[priors]` table, and priors for single terms.

use anyhow::bail;
use serde::{Deserialize, Serialize};

use crate::fault;

/// Priors, on the covariates' own scale. The defaults are the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
            bail!(fault!(
                "{value} is out of range for a prior";
                "give a number from 0.001 to 1000"
            ));
        }
        Ok(Self(value))
    }
}

/// One coefficient's prior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a prior such as { mean = -1.5, sd = 0.5 }")]
pub struct Normal {
    #[serde(default, deserialize_with = "moderate")]
    pub mean: f64,
    pub sd: Scale,
}

fn moderate<'de, D: serde::Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
    let mean = f64::deserialize(from)?;
    if mean.abs() <= 100.0 {
        return Ok(mean);
    }
    Err(serde::de::Error::custom(fault!(
        "{mean} is out of range for a prior's mean";
        "give a number from -100 to 100"
    )))
}
