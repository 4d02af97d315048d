//! From a team's rows to its design.

use anyhow::{Result, bail};

use super::covariates::Source;
use super::{Column, Design, Module, ModuleDesign, Response};
use crate::config::{Effects, ModelConfig, Priors};
use crate::rows::{Holder, Pass, TeamRows};

/// What one row of a module is about.
struct Subject<'a> {
    holder: &'a Holder,
    pass: Option<&'a Pass>,
    /// The holder's slot, or in a choice the candidate's.
    slot: usize,
}

impl Design {
    pub fn new(rows: &TeamRows, model: &ModelConfig, priors: Priors) -> Result<Self> {
        let modules = model.modules.iter().map(|&module| module_design(rows, model, module));
        let modules: Vec<ModuleDesign> = modules.collect::<Result<_>>()?;
        let has_effects = modules.iter().any(|module| module.unit.is_some());
        Ok(Self {
            modules,
            units: if has_effects { rows.positions.clone() } else { Vec::new() },
            priors,
        })
    }
}

fn module_design(rows: &TeamRows, model: &ModelConfig, module: Module) -> Result<ModuleDesign> {
    let (subjects, response) = match module {
        Module::Holding => spells(rows),
        Module::Success => passes(rows),
        Module::Receiver => candidates(rows),
    };
    let lack = match &response {
        Response::Duration { seconds, .. } if seconds.iter().all(|&time| time == 0.0) => {
            Some("no spell on the ball with a time above 0")
        }
        Response::Binary { completed } if completed.is_empty() => Some("no pass"),
        Response::Choice { chosen, .. } if chosen.is_empty() => {
            Some("no completed pass with a known receiver")
        }
        _ => None,
    };
    if let Some(lack) = lack {
        bail!(
            "{} has {lack}, so `{module}` cannot be fitted\nhelp: see what was dropped with `passflow inspect`, or leave `{module}` out of `model.modules`",
            rows.team
        );
    }

    let lineup = |subject: &Subject| &rows.lineups[subject.holder.lineup];
    let positions: Vec<u32> =
        subjects.iter().map(|subject| lineup(subject).positions[subject.slot] as u32).collect();
    let column = |term: &str, value: &dyn Fn(&Subject) -> Option<f64>| Column {
        term: term.to_owned(),
        values: subjects.iter().map(|subject| value(subject).unwrap_or(f64::NAN)).collect(),
    };
    let covariates = model.covariates(module);
    // In `holding`, one indicator for each position stands in for the intercept.
    let positions_span_intercept = module == Module::Holding
        && covariates.iter().any(|covariate| matches!(covariate.source, Source::Position));
    let mut columns = Vec::new();
    if module != Module::Receiver && !positions_span_intercept {
        columns.push(column("intercept", &|_| Some(1.0)));
    }
    for covariate in covariates {
        // A covariate of another module would lack its pass, and is refused here.
        let covariate = super::Covariate::named(covariate.name, module)?;
        match covariate.source {
            Source::Holder(value) => {
                columns.push(column(covariate.name, &|subject| Some(value(subject.holder))))
            }
            Source::Pass(value) => {
                columns.push(column(covariate.name, &|subject| subject.pass.map(value)))
            }
            Source::Candidate(value) => {
                columns.push(column(covariate.name, &|subject| {
                    subject.pass.map(|pass| value(pass, lineup(subject), subject.slot))
                }));
            }
            Source::Position => {
                let reference_levels = usize::from(!positions_span_intercept);
                columns.extend(
                    rows.positions.iter().zip(0..).skip(reference_levels).map(|(name, index)| {
                        Column {
                            term: format!("position[{name}]"),
                            values: positions
                                .iter()
                                .map(|&position| f64::from(position == index))
                                .collect(),
                        }
                    }),
                );
            }
        }
    }
    let has_effects = module != Module::Holding && model.effects != Effects::None;
    if columns.is_empty() && !has_effects {
        bail!(
            "`{module}` has no covariates and no effects, so there is nothing to fit\nhelp: give it a covariate, or leave it out of `model.modules`"
        );
    }
    Ok(ModuleDesign { module, columns, unit: has_effects.then_some(positions), response })
}

fn spells(rows: &TeamRows) -> (Vec<Subject<'_>>, Response) {
    let subjects = rows.spells.iter().map(|spell| Subject {
        holder: &spell.holder,
        pass: None,
        slot: spell.holder.slot,
    });
    let (seconds, ended) = rows.spells.iter().map(|spell| (spell.seconds, !spell.censored)).unzip();
    (subjects.collect(), Response::Duration { seconds, ended })
}

fn passes(rows: &TeamRows) -> (Vec<Subject<'_>>, Response) {
    let subjects = rows.passes.iter().map(|pass| Subject {
        holder: &pass.holder,
        pass: Some(pass),
        slot: pass.holder.slot,
    });
    (
        subjects.collect(),
        Response::Binary { completed: rows.passes.iter().map(|pass| pass.success).collect() },
    )
}

/// For each pass with a known receiver, every team-mate on the pitch.
fn candidates(rows: &TeamRows) -> (Vec<Subject<'_>>, Response) {
    let (mut subjects, mut first, mut chosen) = (Vec::new(), vec![0], Vec::new());
    for pass in &rows.passes {
        let Some(receiver) = pass.receiver else { continue };
        let on_pitch = rows.lineups[pass.holder.lineup].positions.len();
        for slot in (0..on_pitch).filter(|&slot| slot != pass.holder.slot) {
            if slot == receiver {
                chosen.push(subjects.len());
            }
            subjects.push(Subject { holder: &pass.holder, pass: Some(pass), slot });
        }
        first.push(subjects.len());
    }
    (subjects, Response::Choice { first, chosen })
}
