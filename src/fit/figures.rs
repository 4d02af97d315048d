//! What a reader needs beside the raw estimates.

use anyhow::Result;

use crate::design::{Design, Module, Quantity, Response};
use crate::posterior::{Draws, Interval};

pub struct Figures {
    /// For each indicator of a position in `holding`, the mean length of its spells in seconds.
    pub mean_spells: Vec<(String, f64)>,
    /// Effects less their module's mean, draw by draw. Raw effects share a shift that the data
    /// cannot tell from the intercept, and that would swamp their intervals.
    pub centred_effects: Vec<(Quantity, Interval)>,
}

impl Figures {
    pub fn new(design: &Design, quantities: &[&Quantity], draws: &Draws) -> Result<Self> {
        let mut centred_effects = Vec::new();
        for module in design.effect_modules() {
            centred_effects.extend(centred(module, quantities, draws)?);
        }
        Ok(Self { mean_spells: mean_spells(design), centred_effects })
    }
}

fn mean_spells(design: &Design) -> Vec<(String, f64)> {
    let mut means = Vec::new();
    for module in &design.modules {
        let Response::Duration { seconds, .. } = &module.response else { continue };
        for column in module.columns.iter().filter(|column| column.term.starts_with("position[")) {
            let total: f64 = column.values.iter().zip(seconds).map(|(x, time)| x * time).sum();
            means.push((column.term.clone(), total / column.values.iter().sum::<f64>()));
        }
    }
    means
}

fn centred(
    module: Module,
    quantities: &[&Quantity],
    draws: &Draws,
) -> Result<Vec<(Quantity, Interval)>> {
    let is_effect = |quantity: &&&Quantity| {
        quantity.is_effect() && quantity.informed && quantity.module == module.to_string()
    };
    let effects: Vec<&Quantity> = quantities.iter().filter(is_effect).copied().collect();
    let values: Vec<Vec<f64>> = effects
        .iter()
        .map(|effect| Ok(draws.column(&effect.column)?.concat()))
        .collect::<Result<_>>()?;
    let mean_at =
        |draw: usize| values.iter().map(|unit| unit[draw]).sum::<f64>() / values.len() as f64;
    let means: Vec<f64> = (0..draws.chains() * draws.draws_per_chain()).map(mean_at).collect();
    let intervals = values.iter().map(|unit| {
        Interval::of(unit.iter().zip(&means).map(|(value, mean)| value - mean).collect())
    });
    Ok(effects.into_iter().cloned().zip(intervals).collect())
}
