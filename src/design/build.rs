//! From teams' rows to their design.

use anyhow::{Context, Result, bail, ensure};

use super::coding::Reader;
use super::formula::Formula;
use super::{
    Design, Effects, Family, ModelConfig, Module, ModuleDesign, Normal, Origin, Outing, Pooling,
    Priors, Response, Situation, Term, Unit, covariates, gaps,
};
use crate::fault;
use crate::lookup::{fold, help_for_unknown};
use crate::rows::{LEAGUE, TeamRows};

/// A provider's resolution in time is taken to lie in this range, in seconds.
const RESOLUTION_S: (f64, f64) = (0.1, 1.0);

impl Design {
    pub fn new(rows: &TeamRows, model: &ModelConfig, priors: Priors) -> Result<Self> {
        Self::of_teams(std::slice::from_ref(rows), model, priors)
    }

    /// One team's design, or with `pooling = "league"` that of several.
    pub fn of_teams(teams: &[TeamRows], model: &ModelConfig, priors: Priors) -> Result<Self> {
        model.validate()?;
        let is_league = model.pooling == Pooling::League;
        ensure!(
            is_league || teams.len() == 1,
            "several teams in one fit need `pooling = \"league\"`"
        );
        let has_effects = model.modules.iter().any(|&module| module != Module::Holding);
        let mut design = Self {
            modules: Vec::new(),
            teams: teams.iter().map(|rows| rows.team.clone()).collect(),
            positions: covariates::positions(teams),
            outings: Vec::new(),
            units: Vec::new(),
            effects: if has_effects { model.effects } else { Effects::None },
            pooling: model.pooling,
            priors,
        };
        for (team, rows) in teams.iter().enumerate() {
            let outings =
                rows.matches.iter().map(|game| Outing { team, match_id: game.id.clone() });
            design.outings.extend(outings);
            let names = match design.effects {
                Effects::Position => &rows.positions[..],
                Effects::Player => &rows.players,
                Effects::None => &[],
            };
            design.units.extend(names.iter().map(|name| Unit {
                name: if is_league { format!("{}:{name}", rows.team) } else { name.clone() },
                team,
            }));
        }
        for &module in &model.modules {
            let built = design.module_design(teams, model, module)?;
            design.modules.push(built);
        }
        Ok(design)
    }

    fn module_design(
        &self,
        teams: &[TeamRows],
        model: &ModelConfig,
        module: Module,
    ) -> Result<ModuleDesign> {
        let mut terms = model.covariates(module);
        let spanning = match self.pooling {
            Pooling::League if !module.is_choice() => Some(Term::plain("team")),
            _ => (module == Module::Holding).then(|| Term::plain("position")),
        };
        if let Some(team) = spanning
            .as_ref()
            .filter(|&term| self.pooling == Pooling::League && !terms.contains(term))
        {
            terms.insert(0, team.clone());
        }
        let place = || {
            model.module(module).place.clone().unwrap_or(format!("in `model.{module}.covariates`"))
        };
        let mut by_team: Vec<Vec<Situation>> =
            teams.iter().map(|rows| Situation::observations(module, rows)).collect();
        let stand_ins = gaps::terms_for_unknown_scores(&terms, &by_team);
        terms.extend(stand_ins.iter().cloned());
        let names = terms.iter().flat_map(Term::names);
        let readers: Result<Vec<_>> = names.map(|name| Reader::new(name, module, teams)).collect();
        let readers = readers.with_context(place)?;
        let dropped = gaps::drop_incomplete(&mut by_team, module, &readers, model.missing)
            .with_context(place)?;
        let observations = by_team.concat();
        let mut response = Response::of(module, &observations);
        ensure_observed(
            &response,
            module,
            if let [rows] = teams { &rows.team } else { LEAGUE },
            dropped,
        )?;
        let family = if module == Module::Holding { model.family } else { Family::Exponential };
        if let (Response::Duration { seconds, .. }, Family::Weibull) = (&mut response, family) {
            resolve_short_times(seconds);
        }

        let rows: Vec<Situation> =
            observations.iter().flat_map(|one| one.rows_in(module)).collect();
        let (formula, columns) =
            Formula::learn(module, &terms, spanning.as_ref(), &readers, teams, &rows)
                .with_context(place)?;
        let has_effects = module != Module::Holding && self.effects != Effects::None;
        ensure!(
            has_effects || !columns.is_empty(),
            fault!(
                "`{module}` has no covariates and no effects, so there is nothing to fit";
                "give it a covariate, or leave it out of `model.modules`"
            )
        );
        let mut design = ModuleDesign {
            module,
            columns,
            unit: has_effects.then(Vec::new),
            response,
            family,
            origins: Vec::new(),
            positions: Vec::new(),
            dropped,
            formula,
        };
        for (team, observations) in by_team.iter().enumerate() {
            self.label_rows(&mut design, team, &teams[team], observations);
        }
        for (column, product) in design.columns.iter_mut().zip(&design.formula.products) {
            // It is a mix of the game state's effects, which are small, and may rest on one match.
            let is_stand_in = product.term.as_ref().is_some_and(|term| stand_ins.contains(term));
            column.prior = is_stand_in.then_some(Normal::STANDARD);
        }
        set_priors(&mut design, model).with_context(|| format!("in `model.{module}.priors`"))?;
        design.ensure_identified().with_context(place)?;
        Ok(design)
    }

    /// Adds the origins, positions and units of one team's observations.
    fn label_rows(
        &self,
        design: &mut ModuleDesign,
        team: usize,
        rows: &TeamRows,
        observations: &[Situation],
    ) {
        let first_outing = self.outings.partition_point(|outing| outing.team < team);
        let first_unit = self.units.partition_point(|unit| unit.team < team);
        let shared = |name| self.positions.iter().take_while(|&other| other != name).count() as u8;
        let positions: Vec<u8> = rows.positions.iter().map(shared).collect();
        for observation in observations {
            let (holder, lineup) = (observation.holder(), observation.lineup());
            design.origins.push(Origin {
                outing: (first_outing + holder.match_index) as u32,
                event: holder.moment.event as u32,
                position: positions[lineup.positions[holder.slot]],
            });
            let units =
                if self.effects == Effects::Player { &lineup.players } else { &lineup.positions };
            for row in observation.rows_in(design.module) {
                design.positions.push(positions[lineup.positions[row.slot]]);
                if let Some(unit) = &mut design.unit {
                    unit.push((first_unit + units[row.slot]) as u32);
                }
            }
        }
    }
}

fn ensure_observed(response: &Response, module: Module, name: &str, dropped: usize) -> Result<()> {
    let is_empty = match response {
        Response::Duration { seconds, .. } => seconds.iter().all(|&time| time == 0.0),
        _ => response.observations() == 0,
    };
    let lack = match module {
        _ if dropped > 0 => "no observation with all its covariates",
        Module::Holding => "no spell on the ball with a time above 0",
        Module::Success => "no pass",
        Module::Receiver => "no completed pass with a known receiver",
        Module::Turnover => "no ball won in play",
    };
    ensure!(
        !is_empty,
        fault!(
            "{name} has {lack}, so `{module}` cannot be fitted";
            "see what was dropped with `passflow inspect`, or leave `{module}` out of `model.modules`"
        )
    );
    Ok(())
}

/// A Weibull density is 0 or infinite at 0, so times below the resolution count as half of it.
fn resolve_short_times(seconds: &mut [f64]) {
    let shortest = seconds.iter().copied().filter(|&time| time > 0.0).fold(f64::INFINITY, f64::min);
    let resolution = shortest.clamp(RESOLUTION_S.0, RESOLUTION_S.1);
    seconds.iter_mut().filter(|time| **time < resolution).for_each(|time| *time = resolution / 2.0);
}

/// A prior for one column goes before a prior for its whole term.
fn set_priors(design: &mut ModuleDesign, model: &ModelConfig) -> Result<()> {
    let spelling = |name: &str| fold(name).replace(char::is_whitespace, "");
    let terms: Vec<String> = (design.formula.products.iter())
        .map(|product| product.term.as_ref().map_or(String::new(), Term::to_string))
        .collect();
    let names: Vec<String> = design.columns.iter().map(|column| column.term.clone()).collect();
    let priors = &model.module(design.module).priors;
    for labels in [&terms, &names] {
        for (column, label) in design.columns.iter_mut().zip(labels) {
            let given = priors.iter().find(|(key, _)| spelling(key) == spelling(label));
            column.prior = given.map(|(_, &prior)| prior).or(column.prior);
        }
    }
    let is_known =
        |key: &&String| terms.iter().chain(&names).any(|one| spelling(one) == spelling(key));
    if let Some(key) = priors.keys().find(|key| key.is_empty() || !is_known(key)) {
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        bail!(fault!("the model has no term `{key}`"; "{}", help_for_unknown(key, &names)));
    }
    Ok(())
}
