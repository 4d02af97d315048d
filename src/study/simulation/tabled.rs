//! A table's values, as the truth.
//!
//! A design is learnt from rows, and a table comes with none. So a short season is played with no
//! model at all, and the table's values are given to the design of that.

use anyhow::{Context, Result, bail, ensure};

use super::generator::Generator;
use super::groups::{Varying, impossible};
use super::squad::Squad;
use super::table::{Given, Parameter, Table};
use super::truth::{Process, Truth, Value};
use super::{FIRST_STREAM, MAX_TEAMS, SeasonSize, Simulation};
use crate::config::{Config, Pooling};
use crate::design::{BlockKind, Design, Quantity, Role};
use crate::fault;
use crate::infer::model::Place;
use crate::infer::random_stream;
use crate::rows::{Graphs, LEAGUE};

/// Long enough for each covariate to vary within some match.
const PILOT: SeasonSize = SeasonSize { passes: 1200, matches: 8 };

impl Truth {
    pub(super) fn of_table(
        name: &str,
        table: &Table,
        base: &Config,
        formation: Option<&str>,
    ) -> Result<Self> {
        let mut config = Config { model: table.model(base.model.clone())?, ..base.clone() };
        let is_league = config.model.pooling == Pooling::League;
        let names = if is_league { Vec::from_iter(table.teams()) } else { vec![name] };
        ensure!(names.len() <= MAX_TEAMS, fault!("it has more than {MAX_TEAMS} teams"; "split it"));
        config.data.teams = names.iter().map(|&team| team.to_owned()).collect();
        let team = |team: &str| Ok((team.to_owned(), table.formation(team, formation)?));
        let teams: Vec<_> = names.into_iter().map(team).collect::<Result<_>>()?;
        let graphs = Graphs::new(&config.data.graphs)?;
        let squads: Vec<Squad> =
            teams.iter().map(|(team, shape)| Squad::nameless(team, shape, &graphs)).collect();
        let design = pilot_design(&squads, &config, &graphs)?;
        let quantities = design.quantities();

        let (mut values, mut offsets, mut places) = (Vec::<Value>::new(), Vec::new(), Vec::new());
        for Given { place, parameter, value } in &table.0 {
            let (module, term) = name_among(parameter, &quantities).context(place.clone())?;
            ensure!(
                values.iter().all(|other| (&other.module, &other.term) != (&module, &term)),
                fault!(
                    "{place}: `{module} {term}` is given twice";
                    "remove one, or add a column `fit` that tells the teams apart"
                )
            );
            let own = values.push_mut(Value { module, term, value: *value });
            match (quantities.iter().find(|one| own.is(one)).and_then(|one| one.place), parameter) {
                (Some(place), _) => places.push((place, *value)),
                (None, Parameter::Coefficient(module, column)) => {
                    offsets.push((*module, column.clone(), *value))
                }
                // In a league, an effect that names no team is that of each one that has none of its own.
                (None, Parameter::Effect(_, None, position)) => {
                    let ending = format!(":{}]", position.name());
                    let all = quantities.iter().filter(|one| {
                        one.is_effect() && one.module == own.module && one.term.ends_with(&ending)
                    });
                    places.splice(..0, all.filter_map(|one| Some((one.place?, *value))));
                }
                (None, _) => {}
            }
        }
        let parameters = design.model().parameters_from(places).ok().with_context(impossible)?;
        let model = config.model.clone();
        let process =
            Process { model, design, quantities, parameters, offsets, squads, is_fitted: false };
        let is_drawn = |&(block, term): &(usize, usize)| {
            let own = &process.design.blocks[block];
            own.kind != BlockKind::Units || table.effects(own.module_of(term)).next().is_none()
        };
        Ok(Self {
            name: if is_league { LEAGUE } else { name }.to_owned(),
            teams,
            values,
            config,
            unlisted: Vec::new(),
            drawn: process.group_terms().filter(is_drawn).collect(),
            process: process.into(),
        })
    }
}

fn pilot_design(squads: &[Squad], config: &Config, graphs: &Graphs) -> Result<Design> {
    let (mut pilot, rng) =
        (Simulation::empty(config.clone()), &mut random_stream(0, FIRST_STREAM - 1));
    for squad in squads {
        let generator =
            Generator::new(squad, &config.model, None, pilot.next_numbers(PILOT), graphs);
        pilot.play(&generator, PILOT, rng)?;
    }
    Design::of_teams(&pilot.into_dataset()?.teams, &config.model, config.priors)
}

/// A parameter's module and term. An SD or a correlation has to be one of the quantities.
fn name_among(parameter: &Parameter, quantities: &[Quantity]) -> Result<(String, String)> {
    let locate = |varying: &Varying| {
        let (module, term) = varying.sd_name();
        let own = quantities.iter().find(|one| one.module == module && one.term == term);
        let Some(Place::Sd { block, term }) = own.and_then(|one| one.place) else {
            bail!(fault!(
                "no fit has `{module} {term}`";
                "remove it: a factor's first level does not vary, nor does a position or a fact of the match vary by match"
            ));
        };
        Ok((block, term))
    };
    let Parameter::Correlation([a, b]) = parameter else {
        if let Parameter::Sd(varying) = parameter {
            locate(varying)?;
        }
        return parameter.name().context("it has no name");
    };
    let ((block, a), (_, b)) = (locate(a)?, locate(b)?);
    let place = Some(Place::Correlation { block, terms: [a.min(b), a.max(b)] });
    let own = quantities.iter().find(|one| one.role == Role::Correlation && one.place == place);
    own.map(|one| (one.module.clone(), one.term.clone())).with_context(impossible)
}
