//! Each position's or player's counts, and effects against the team's mean.

use anyhow::Result;

use super::passing::commonest;
use super::{Assessed, Tally};
use crate::config::Effects;
use crate::design::{Design, Module, Quantity};
use crate::diagnose::Diagnosis;
use crate::model::Fit;
use crate::posterior::{Draws, Interval};
use crate::rows::{Holder, TeamRows};

#[derive(Clone, Default)]
pub struct UnitFigures {
    pub name: String,
    /// A position's usual player, or a player's usual position.
    pub mostly: String,
    pub passes: Tally,
    pub received: usize,
    pub won: usize,
    /// Those that the data inform, less the team's mean.
    pub effects: Vec<(Module, Quantity, Assessed)>,
}

impl UnitFigures {
    pub fn effect(&self, module: Module) -> Option<Assessed> {
        self.effects.iter().find(|effect| effect.0 == module).map(|effect| effect.2)
    }
}

pub(super) fn of_team(
    team: usize,
    rows: &TeamRows,
    design: &Design,
    fit: &Fit,
    diagnosis: Option<&Diagnosis>,
) -> Result<Vec<UnitFigures>> {
    let mut units = counted(rows, design.effects == Effects::Player);
    let Some(diagnosis) = diagnosis else { return Ok(units) };
    let first_unit = design.units.partition_point(|unit| unit.team < team);
    for module in design.effect_modules() {
        let name = module.to_string();
        let effects: Vec<(usize, &Quantity)> = (fit.summary.estimates.iter())
            .map(|estimate| &estimate.quantity)
            .filter(|quantity| quantity.informed && quantity.module == name)
            .filter_map(|quantity| Some((quantity.unit()?, quantity)))
            .filter(|&(unit, _)| design.units[unit].team == team)
            .collect();
        let intervals = centred(effects.iter().map(|effect| effect.1), &fit.sampled.draws)?;
        for ((unit, quantity), posterior) in effects.into_iter().zip(intervals) {
            let judged = Assessed { posterior, wider: diagnosis.wider(quantity, posterior) };
            units[unit - first_unit].effects.push((module, quantity.clone(), judged));
        }
    }
    Ok(units)
}

fn counted(rows: &TeamRows, are_players: bool) -> Vec<UnitFigures> {
    let (names, others) = if are_players {
        (&rows.players, &rows.positions)
    } else {
        (&rows.positions, &rows.players)
    };
    // A slot's unit, and its index among `others`.
    let indices = |holder: &Holder, slot: usize| {
        let lineup = &rows.lineups[holder.lineup];
        let (player, position) = (lineup.players[slot], lineup.positions[slot]);
        if are_players { (player, position) } else { (position, player) }
    };
    let named = |name: &String| UnitFigures { name: name.clone(), ..UnitFigures::default() };
    let mut units: Vec<UnitFigures> = names.iter().map(named).collect();
    let mut shared_passes = vec![vec![0; others.len()]; names.len()];
    for pass in &rows.passes {
        let (unit, other) = indices(&pass.holder, pass.holder.slot);
        units[unit].passes.add(pass);
        shared_passes[unit][other] += 1;
        if let Some(receiver) = pass.receiver {
            units[indices(&pass.holder, receiver).0].received += 1;
        }
    }
    for turnover in &rows.turnovers {
        units[indices(&turnover.holder, turnover.holder.slot).0].won += 1;
    }
    for (unit, counts) in units.iter_mut().zip(shared_passes) {
        unit.mostly = commonest(others.iter().zip(counts)).cloned().unwrap_or_default();
    }
    units
}

/// Effects less their mean, draw by draw. Raw effects share a shift that the data cannot tell from
/// the intercept, and that would swamp their intervals.
fn centred<'a>(
    effects: impl Iterator<Item = &'a Quantity>,
    draws: &Draws,
) -> Result<Vec<Interval>> {
    let values: Vec<Vec<f64>> =
        effects.map(|effect| Ok(draws.column(&effect.column)?.concat())).collect::<Result<_>>()?;
    let mean_at =
        |draw: usize| values.iter().map(|unit| unit[draw]).sum::<f64>() / values.len() as f64;
    let means: Vec<f64> = (0..draws.chains() * draws.draws_per_chain()).map(mean_at).collect();
    let interval = |unit: &Vec<f64>| {
        Interval::of(unit.iter().zip(&means).map(|(value, mean)| value - mean).collect())
    };
    Ok(values.iter().map(interval).collect())
}
