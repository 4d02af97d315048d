//! From teams' rows to their design.

use anyhow::{Context, Result, bail, ensure};

use super::blocks::Blocks;
use super::coding::Reader;
use super::formula::{Formula, Source};
use super::groups::{Grouping, Level, Levels};
use super::learn::Learner;
use super::{
    Design, Effects, Frozen, ModelConfig, Module, ModuleDesign, Origin, Outing, Pooling, Priors,
    Product, Situation, Term, Unit, covariates, gaps, response,
};
use crate::fault;
use crate::infer::model::{Prior, Submodel};
use crate::lookup::{fold, help_for_unknown};
use crate::rows::{LEAGUE, TeamRows};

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
        let has_effects = model.modules.iter().any(|&module| model.has_unit_effects(module));
        let mut design = Self {
            modules: Vec::new(),
            blocks: Vec::new(),
            teams: teams.iter().map(|rows| rows.team.clone()).collect(),
            positions: covariates::positions(teams),
            players: Levels::default(),
            outings: Vec::new(),
            units: Vec::new(),
            effects: if has_effects { model.effects } else { Effects::None },
            pooling: model.pooling,
            has_match_effects: false,
            priors,
        };
        let mut unit_levels = Levels::default();
        for (team, rows) in teams.iter().enumerate() {
            design.outings.extend(rows.matches.iter().map(|game| Outing {
                team,
                match_id: game.id.clone(),
                name: rows.match_name(game),
                opponent: game.opponent.clone(),
            }));
            let (names, ids) = match design.effects {
                Effects::Position => (&rows.positions[..], &rows.positions[..]),
                Effects::Player => (&rows.players[..], &rows.player_ids[..]),
                Effects::None => Default::default(),
            };
            for (at, own) in names.iter().enumerate() {
                let name = if is_league { format!("{}:{own}", rows.team) } else { own.clone() };
                unit_levels.insert(Level::of_unit(
                    &rows.team,
                    own,
                    name.clone(),
                    ids.get(at).unwrap_or(own),
                ));
                design.units.push(Unit { name, team });
            }
        }
        let has_matches = |rows: &TeamRows| {
            rows.passes
                .iter()
                .any(|pass| pass.holder.match_index != rows.passes[0].holder.match_index)
        };
        design.has_match_effects = model.has_match_effects() && teams.iter().any(has_matches);
        let mut blocks = Blocks::new(priors);
        for &module in &model.modules {
            let built = design.module_design(teams, model, module, &mut blocks, &unit_levels)?;
            design.modules.push(built);
        }
        design.players.tell_namesakes_apart();
        design.blocks = blocks.finish(|module| model.place_of(module))?;
        for ModuleDesign { submodel, .. } in &mut design.modules {
            let levels = |block: usize| design.blocks[block].block.levels;
            submodel.predictor.varying.iter_mut().for_each(|one| one.levels = levels(one.block));
            submodel.predictor.smooths.iter_mut().for_each(|one| one.levels = levels(one.block));
        }
        Ok(design)
    }

    fn module_design(
        &mut self,
        teams: &[TeamRows],
        model: &ModelConfig,
        module: Module,
        blocks: &mut Blocks,
        units: &Levels,
    ) -> Result<ModuleDesign> {
        let place = || model.place_of(module);
        let (mut terms, spanning) = terms_of(model, module);
        let mut by_team: Vec<Vec<Situation>> =
            teams.iter().map(|rows| Situation::observations(module, rows)).collect();
        let stand_ins = gaps::terms_for_unknown_scores(&terms, &by_team);
        terms.extend(stand_ins.iter().cloned().map(Term::Fixed));
        let readers = readers_of(&terms, model, module, teams).with_context(place)?;
        let dropped = gaps::drop_incomplete(&mut by_team, module, &readers, model.missing)
            .with_context(place)?;
        let observations = by_team.concat();
        let name = if let [rows] = teams { &rows.team } else { LEAGUE };
        let response = response::of(module, &observations, model, name, dropped)?;
        let rows: Vec<Situation> =
            observations.iter().flat_map(|one| one.rows_in(module)).collect();
        let (origins, positions) = self.locate(module, teams, &by_team);

        let prior = Prior { mean: 0.0, sd: self.priors.coefficient_sd.get() };
        let mut learner =
            Learner::new(module, teams, &rows, &terms, blocks, prior).with_context(place)?;
        let unit_block = model
            .has_unit_effects(module)
            .then(|| learner.add_unit_effects(model.effects))
            .transpose()?;
        learner.add_terms(spanning.as_ref()).with_context(place)?;
        if self.has_match_effects {
            let outings = origins
                .iter()
                .enumerate()
                .flat_map(|(at, origin)| response.rows_of(at).map(|_| origin.outing));
            learner.add_match_effects(&outings.collect::<Vec<_>>())?;
        }
        let Learner { mut formula, coded, .. } = learner;
        ensure!(
            formula.columns.len() + formula.groups.len() + formula.smooths.len() > 0,
            fault!(
                "`{module}` has no covariates and no effects, so there is nothing to fit";
                "give it a covariate, or leave it out of `model.modules`"
            )
        );
        // A stand-in is a mix of the game state's effects, which are small, and may rest on one match.
        let is_stand_in =
            |source: &Source| source.term().is_some_and(|term| stand_ins.contains(term));
        formula
            .columns
            .iter_mut()
            .filter(|one| is_stand_in(&one.source))
            .for_each(|one| one.prior = Prior::STANDARD);
        set_priors(&mut formula, model, module)
            .with_context(|| format!("in `model.{module}.priors`"))?;

        unit_block.inspect(|&block| blocks.list[block].levels = units.clone());
        let number = &mut |block: usize, level| blocks.list[block].levels.insert(level);
        let predictor = formula.predictor(&rows, &coded, &Frozen::new(), number)?;
        let (players, levels) = Grouping::built_in("player").code(&rows, &Frozen::new())?;
        let indices: Vec<u32> =
            levels.into_iter().map(|level| self.players.insert(level)).collect();
        let design = ModuleDesign {
            module,
            submodel: Submodel { name: module.to_string(), predictor, response },
            origins,
            positions,
            players: players.into_iter().map(|code| indices[code as usize]).collect(),
            dropped,
            formula: formula.into(),
        };
        design.ensure_identified().with_context(place)?;
        Ok(design)
    }

    /// Each observation's origin, and each row's position.
    fn locate(
        &self,
        module: Module,
        teams: &[TeamRows],
        by_team: &[Vec<Situation>],
    ) -> (Vec<Origin>, Vec<u8>) {
        let (mut origins, mut of_rows) = (Vec::new(), Vec::new());
        for (team, (rows, observations)) in teams.iter().zip(by_team).enumerate() {
            let first_outing = self.outings.partition_point(|outing| outing.team < team);
            let shared =
                |name| self.positions.iter().take_while(|&other| other != name).count() as u8;
            let positions: Vec<u8> = rows.positions.iter().map(shared).collect();
            for observation in observations {
                let (holder, lineup) = (observation.holder(), observation.lineup());
                origins.push(Origin {
                    outing: (first_outing + holder.match_index) as u32,
                    event: holder.moment.event as u32,
                    position: positions[lineup.positions[holder.slot]],
                });
                of_rows.extend(
                    observation.rows_in(module).map(|row| positions[lineup.positions[row.slot]]),
                );
            }
        }
        (origins, of_rows)
    }
}

/// A module's terms, and the factor that stands in for its intercept if it is among them. In a
/// league that is `team`, which is added unless the user lets the intercept vary by team.
fn terms_of(model: &ModelConfig, module: Module) -> (Vec<Term>, Option<Product>) {
    let mut terms = model.covariates(module);
    if model.pooling == Pooling::Team || module.is_choice() {
        return (terms, module.definition().level_factor.map(Product::plain));
    }
    if !terms.contains(&Term::plain("team")) && !model.has_intercepts_by(module, "team") {
        terms.insert(0, Term::plain("team"));
    }
    (terms, Some(Product::plain("team")))
}

/// Of everything that the terms read and that an observation may lack.
fn readers_of(
    terms: &[Term],
    model: &ModelConfig,
    module: Module,
    teams: &[TeamRows],
) -> Result<Vec<Reader>> {
    let mut readers = Vec::new();
    for term in terms {
        let of_term = || -> Result<Vec<Reader>> {
            let mut own: Vec<Reader> =
                term.names().map(|name| Reader::new(name, module, teams)).collect::<Result<_>>()?;
            if let Some(group) = term.group() {
                own.extend(Grouping::new(group, module, teams)?.readers().cloned());
            }
            own.iter().try_for_each(|reader| reader.ensure_suits(module, model.changes))?;
            Ok(own)
        };
        readers.extend(match term {
            Term::Fixed(_) => of_term()?,
            _ => of_term().with_context(|| format!("in `{term}`"))?,
        });
    }
    Ok(readers)
}

/// A prior for one column goes before a prior for its whole term.
fn set_priors(formula: &mut Formula, model: &ModelConfig, module: Module) -> Result<()> {
    let spelling = |name: &str| fold(name).replace(char::is_whitespace, "");
    let terms: Vec<String> = formula
        .columns
        .iter()
        .map(|column| column.source.term().map_or(String::new(), Product::to_string))
        .collect();
    let names: Vec<String> = formula.columns.iter().map(|column| column.name.clone()).collect();
    let priors = &model.module(module).priors;
    for labels in [&terms, &names] {
        for (column, label) in formula.columns.iter_mut().zip(labels) {
            let given = priors.iter().find(|(key, _)| spelling(key) == spelling(label));
            column.prior = given
                .map_or(column.prior, |(_, prior)| Prior { mean: prior.mean, sd: prior.sd.get() });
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
