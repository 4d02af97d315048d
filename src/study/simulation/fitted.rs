//! A fit's posterior medians, as the truth.

use anyhow::{Context, Result, ensure};
use statrs::statistics::Statistics;

use super::file::{Choice, Entry};
use super::squad::Squad;
use super::truth::{Process, Truth, Value};
use crate::config::{Config, HazardConfig};
use crate::design::{Design, Quantity, Role, SCORE_UNKNOWN};
use crate::fault;
use crate::infer::model::{Hazard, Place};
use crate::posterior::{Draws, Interval};
use crate::predict::{Eleven, Posterior, TeamSheet};
use crate::progress::Progress;
use crate::rows::{Graphs, TeamRows};

/// One fit of a built-in model.
pub(crate) struct Fitted<'a> {
    pub name: String,
    pub config: &'a Config,
    pub teams: Vec<TeamRows>,
    pub design: Design,
    pub draws: Draws,
}

impl Truth {
    /// `summary` has values that replace the medians.
    pub(crate) fn of_fit(
        fit: Fitted,
        summary: &[Entry],
        choice: &Choice,
        progress: &Progress,
    ) -> Result<Self> {
        let config = refitting(&fit, choice)?;
        let Fitted { name, teams, design, draws, .. } = fit;
        let quantities = design.quantities();
        let mut centres = Vec::new();
        for quantity in &quantities {
            let is_unknown = !quantity.informed && quantity.role == Role::Coefficient;
            if is_unknown && !quantity.term.contains('[') {
                let label = quantity.label();
                progress.warn(&format!("{name}'s `{label}` was not informed, so 0 is used"));
            }
            let values = draws.column(&quantity.column)?.concat();
            centres.push(if is_unknown { 0.0 } else { Interval::of(values).median });
        }
        let model = design.model();
        let parameters_at = |centres: &[f64]| {
            let places = quantities.iter().zip(centres);
            model.parameters_from(places.filter_map(|(one, &value)| Some((one.place?, value))))
        };
        // Means of correlation matrices are one too, and medians need not be.
        if parameters_at(&centres).is_err() {
            let all = quantities.iter().zip(&mut centres);
            for (quantity, centre) in all.filter(|one| one.0.role == Role::Correlation) {
                *centre = draws.column(&quantity.column)?.concat().mean();
            }
        }
        for Entry { place, module, term, value } in summary {
            let at = quantities.iter().position(|one| one.module == *module && one.term == *term);
            let at = at.with_context(|| {
                fault!("{place}: the fit has no `{module} {term}`"; "to change the model, copy the table to another folder")
            })?;
            let is_positive = matches!(
                quantities[at].place,
                Some(Place::Sd { .. } | Place::PositiveAuxiliary { .. })
            );
            centres[at] = value.unwrap_or(centres[at]);
            ensure!(
                !is_positive || centres[at] >= 0.0,
                fault!("{place}: `{term}` cannot be negative"; "give 0 or more")
            );
        }
        let parameters = parameters_at(&centres).ok().with_context(super::groups::impossible)?;

        let (mut values, mut unlisted) = (Vec::new(), Vec::new());
        for (quantity, &centre) in quantities.iter().zip(&centres) {
            let list = match quantity.role {
                _ if !is_used(quantity, &design) => continue,
                Role::Level | Role::Basis => &mut unlisted,
                _ => &mut values,
            };
            list.push(Value::of(quantity, centre));
        }

        let posterior = Posterior::new(design.clone(), &draws)?;
        let graphs = Graphs::new(&config.data.graphs)?;
        let squad = |(team, rows): (usize, TeamRows)| {
            let main = rows.main_formation().map(|formation| formation.name.clone());
            let wanted =
                TeamSheet { formation: choice.formation.clone().or(main), ..TeamSheet::default() };
            let sheet = Eleven::of_sheet(&posterior, &rows, &wanted, true, &graphs)?.into_sheet();
            Squad::fitted(sheet, rows, &design, team)
        };
        let squads: Vec<Squad> = teams.into_iter().enumerate().map(squad).collect::<Result<_>>()?;
        let team = |Squad { sheet, .. }: &Squad| (sheet.team.clone(), sheet.lineups[0].formation);
        let (teams, model, offsets) =
            (squads.iter().map(team).collect(), config.model.clone(), Vec::new());
        let process =
            Process { model, design, quantities, parameters, offsets, squads, is_fitted: true };
        Ok(Self {
            name,
            teams,
            values,
            config,
            unlisted,
            process: process.into(),
            drawn: Vec::new(),
        })
    }
}

/// A simulated score is never in doubt, no fitted match is played again, and a level with no data is left out.
fn is_used(quantity: &Quantity, design: &Design) -> bool {
    let is_of_match = matches!(quantity.place, Some(Place::Effect { block, .. }) if design.blocks[block].varies_by_match());
    !is_of_match
        && !quantity.term.contains(SCORE_UNKNOWN)
        && (quantity.informed || !quantity.term.contains('['))
}

/// The fit's model and priors, without what concerns its data.
fn refitting(fit: &Fitted, choice: &Choice) -> Result<Config> {
    let mut config =
        Config { model: fit.config.model.clone(), priors: fit.config.priors, ..Config::default() };
    config.data.teams.clone_from(&fit.design.teams);
    config.data.formation = Some("any".to_owned());
    config.data.graphs.clone_from(&fit.config.data.graphs);
    config.model.clock = choice.clock.unwrap_or(config.model.clock);
    for module in &fit.design.modules {
        if let Some(Hazard::Piecewise(intervals)) = module.response().hazard() {
            config.model.hazard = Some(HazardConfig::of(intervals));
        }
    }
    config.model.validate()?;
    Ok(config)
}
