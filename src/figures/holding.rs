//! Seconds on the ball, for each team and each of its positions.

use std::collections::BTreeMap;

use anyhow::Result;
use statrs::function::gamma::ln_gamma;

use super::Judged;
use crate::design::{Column, Design, Module, Response};
use crate::diagnose::Diagnosis;
use crate::model::Fit;
use crate::posterior::Interval;

const FEW_MATCHES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct TimeOnBall {
    /// The model's mean time to a change of control, at the group's mean covariates x: with
    /// Weibull shape k, Γ(1 + 1/k)·exp(−x·β).
    pub seconds: Judged,
    pub spells: usize,
    /// As observed, with spells that were cut short.
    pub mean_spell: f64,
}

/// A team's spells, or those of one of its positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Group {
    pub team: usize,
    pub position: Option<usize>,
}

#[derive(Default)]
pub(super) struct Groups {
    /// Each group, its number of spells and their mean length.
    observed: Vec<(Group, usize, f64)>,
    /// Each group's mean of each column.
    weights: Vec<Vec<f64>>,
    /// The same, without the terms that few matches inform and that few of the group's spells have.
    /// They hardly move its mean, but would make it seem to rest on those matches alone.
    pub clustered_weights: Vec<Vec<f64>>,
}

impl Groups {
    pub fn new(design: &Design) -> Self {
        let holding = design.module_index(Module::Holding).map(|index| &design.modules[index]);
        let Some((module, Response::Duration { seconds, .. })) =
            holding.map(|module| (module, &module.response))
        else {
            return Self::default();
        };
        let mut members: BTreeMap<Group, Vec<usize>> = BTreeMap::new();
        for (row, origin) in module.origins.iter().enumerate() {
            let team = design.outings[origin.outing as usize].team;
            for position in [None, Some(origin.position.into())] {
                members.entry(Group { team, position }).or_default().push(row);
            }
        }
        let summarise = |(&group, rows): (&Group, &Vec<usize>)| {
            let weights = module.columns.iter().map(|column| mean(rows, |row| column.values[row]));
            ((group, rows.len(), mean(rows, |row| seconds[row])), weights.collect())
        };
        let (observed, weights): (_, Vec<Vec<f64>>) = members.iter().map(summarise).unzip();
        let is_rare = |column: &Column| {
            let present =
                module.origins.iter().zip(column.values.iter()).filter(|one| *one.1 != 0.0);
            let mut outings: Vec<u32> = present.map(|(origin, _)| origin.outing).collect();
            outings.dedup();
            outings.len() < FEW_MATCHES
        };
        let rare: Vec<bool> = module.columns.iter().map(is_rare).collect();
        let without_rare = |weights: &Vec<f64>| {
            let kept = |(&weight, &is_rare): (&f64, &bool)| {
                if is_rare && weight.abs() < 0.5 { 0.0 } else { weight }
            };
            weights.iter().zip(&rare).map(kept).collect()
        };
        Self { observed, clustered_weights: weights.iter().map(without_rare).collect(), weights }
    }

    pub fn times(&self, fit: &Fit, diagnosis: &Diagnosis) -> Result<Vec<(Group, TimeOnBall)>> {
        let (draws, name) = (&fit.sampled.draws, Module::Holding.to_string());
        let estimates = fit.summary.estimates.iter().filter(|one| one.quantity.module == name);
        let mut columns: Vec<Vec<f64>> = estimates
            .map(|estimate| Ok(draws.column(&estimate.quantity.column)?.concat()))
            .collect::<Result<_>>()?;
        // The shape, if there is one, follows the coefficients.
        let shapes = columns.split_off(self.weights.first().map_or(0, Vec::len));
        let offsets = match shapes.first() {
            Some(shapes) => shapes.iter().map(|shape| ln_gamma(1.0 + 1.0 / shape)).collect(),
            None => vec![0.0; draws.chains() * draws.draws_per_chain()],
        };
        let time = |(index, &(group, spells, mean_spell)): (usize, &(Group, usize, f64))| {
            let mut log_seconds = offsets.clone();
            for (weight, column) in self.weights[index].iter().zip(&columns) {
                log_seconds.iter_mut().zip(column).for_each(|(total, b)| *total -= weight * b);
            }
            let posterior = Interval::of(log_seconds);
            let wider = diagnosis.wider_contrast(index, posterior);
            let seconds = Judged { posterior, wider }.map(f64::exp);
            (group, TimeOnBall { seconds, spells, mean_spell })
        };
        Ok(self.observed.iter().enumerate().map(time).collect())
    }
}

fn mean(rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    rows.iter().map(|&row| value(row)).sum::<f64>() / rows.len() as f64
}
