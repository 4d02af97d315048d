//! The parameters that generate a season, and the model that they belong to.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::effects::EffectLaw;
use super::terms::{Product, indexed};
use crate::config::{Config, Effects, Family, Pooling};
use crate::design::{Module, SCORE_UNKNOWN};
use crate::events::table::key;
use crate::events::{Formation, Line, Position};
use crate::fault;
use crate::lookup::help_for_unknown;
use crate::progress::Progress;
use crate::rows::LEAGUE;

/// A row of a table of parameters.
pub(super) struct Entry {
    pub place: String,
    pub module: String,
    pub term: String,
    /// `None` where a fit's data could not inform it.
    pub value: Option<f64>,
}

/// A parameter, spelt as in `summary.csv`.
#[derive(Clone, Debug)]
pub struct Value {
    pub module: String,
    pub term: String,
    pub value: f64,
}

/// One fit's parameters.
#[derive(Clone, Debug)]
pub struct Truth {
    pub name: String,
    pub teams: Vec<(String, &'static Formation)>,
    /// In the order given.
    pub values: Vec<Value>,
    /// What a fit needs to recover them.
    pub config: Config,
    pub(super) coefficients: Vec<(Module, Product, f64)>,
    pub(super) shape: f64,
    pub(super) effects: EffectLaw,
}

impl Truth {
    pub(super) fn new(
        name: &str,
        entries: Vec<Entry>,
        base: &Config,
        formation_of: &dyn Fn(&str) -> Option<String>,
        progress: &Progress,
    ) -> Result<Self> {
        let mut truth = Self {
            name: name.to_owned(),
            teams: Vec::new(),
            values: Vec::new(),
            config: base.clone(),
            coefficients: Vec::new(),
            shape: 1.0,
            effects: EffectLaw::default(),
        };
        let mut seen = BTreeSet::new();
        // A simulated score is never in doubt.
        for entry in entries.iter().filter(|entry| !entry.term.starts_with(SCORE_UNKNOWN)) {
            // A level that the data never had is left out, and so counts as missing if it is needed.
            let value = match entry.value {
                None if entry.term.contains('[') => continue,
                None => {
                    let Entry { place, module, term, .. } = entry;
                    progress.warn(&format!(
                        "{place}: {name}'s `{module} {term}` was not informed, so 0 is used"
                    ));
                    0.0
                }
                Some(value) => value,
            };
            let (module, term) = truth.add(entry, value).context(entry.place.clone())?;
            ensure!(
                seen.insert((module.clone(), term.clone())),
                fault!(
                    "{}: `{module} {term}` is given twice", entry.place;
                    "remove one, or add a column `fit` that tells the teams apart"
                )
            );
            truth.values.push(Value { module, term, value });
        }
        truth.effects.ensure_possible()?;
        truth.settle_model()?;
        for team in truth.config.data.teams.clone() {
            let formation = truth.formation(&team, formation_of(&team));
            truth.teams.push((team, formation?));
        }
        Ok(truth)
    }

    pub fn get(&self, module: &str, term: &str) -> Option<f64> {
        self.values.iter().find(|one| one.module == module && one.term == term).map(|one| one.value)
    }

    /// Files one parameter, and gives its module and term as a fit would spell them.
    fn add(&mut self, entry: &Entry, value: f64) -> Result<(String, String)> {
        if key(&entry.module) == "effects" {
            return Ok(("effects".to_owned(), self.effects.add_covariance(&entry.term, value)?));
        }
        let module = module_named(&entry.module)?;
        let term = match indexed(&entry.term) {
            Some((name, unit)) if name == "effect" => {
                self.effects.add_effect(module, unit, value)?
            }
            None if module == Module::Holding && key(&entry.term) == "shape" => {
                ensure!(
                    value > 0.0,
                    fault!("a Weibull shape must be above 0"; "1 is the exponential")
                );
                (self.shape, self.config.model.family) = (value, Some(Family::Weibull));
                "shape".to_owned()
            }
            _ => {
                let product = Product::parse(&entry.term, module)?;
                self.coefficients.push_mut((module, product, value)).1.name()
            }
        };
        Ok((module.to_string(), term))
    }

    fn settle_model(&mut self) -> Result<()> {
        let model = &mut self.config.model;
        let with_effects = self.effects.modules();
        model.effects = if with_effects.is_empty() { Effects::None } else { Effects::Position };
        model.modules.clear();
        let tables =
            [&mut model.holding, &mut model.success, &mut model.receiver, &mut model.turnover];
        for (module, table) in Module::ALL.into_iter().zip(tables) {
            let (mut terms, mut is_used) = (Vec::new(), with_effects.contains(&module));
            for (_, product, _) in self.coefficients.iter().filter(|one| one.0 == module) {
                terms.extend(product.covariate()?.filter(|term| !terms.contains(term)));
                is_used = true;
            }
            table.covariates = Some(terms);
            model.modules.extend(is_used.then_some(module));
        }
        ensure!(
            !model.modules.is_empty(),
            fault!("{} has no coefficients", self.name; "give at least one")
        );

        let of_terms = self.coefficients.iter().filter_map(|one| one.1.level_of("team"));
        let teams: BTreeSet<&str> = of_terms.chain(self.effects.teams()).collect();
        ensure!(
            teams.len() <= super::MAX_TEAMS,
            fault!("it has more than {} teams", super::MAX_TEAMS; "split it")
        );
        self.config.data.teams = teams.into_iter().map(str::to_owned).collect();
        if self.config.data.teams.is_empty() {
            self.config.data.teams.push(self.name.clone());
        } else {
            (self.config.model.pooling, self.name) = (Pooling::League, LEAGUE.to_owned());
        }
        Ok(())
    }

    /// The one asked for, or else the commonest that has the positions that the parameters name.
    fn formation(&self, team: &str, asked: Option<String>) -> Result<&'static Formation> {
        let mut lists = self.effects.positions(team);
        for module in Module::ALL {
            let of_module =
                || self.coefficients.iter().filter(|one| one.0 == module).map(|one| &one.1);
            let levels = of_module().filter_map(|product| product.level_of("position"));
            let mut positions: BTreeSet<Position> =
                levels.map(Position::named).collect::<Result<_>>()?;
            let has_reference = module.is_choice()
                || of_module()
                    .any(|one| one.name() == "intercept" || one.level_of("team").is_some());
            if has_reference && !positions.is_empty() {
                positions
                    .extend(Formation::all()[0].slots.keys().find(|one| one.line() == Line::Goal));
            }
            lists
                .extend((!positions.is_empty()).then(|| (format!("{module} position"), positions)));
        }
        let gap = |formation: &Formation| {
            lists.iter().find_map(|(name, given)| {
                Some((name, *formation.slots.keys().find(|position| !given.contains(position))?))
            })
        };
        let possible: Vec<&Formation> =
            Formation::all().iter().filter(|one| gap(one).is_none()).collect();
        let names = possible.iter().map(|one| one.name.as_str()).collect::<Vec<_>>().join(", ");
        let help = match possible.len() {
            0 => "give a value for each of a formation's eleven positions".to_owned(),
            _ => format!("choose one of {names} with --formation"),
        };
        let Some(asked) = asked else {
            let is_settled = lists.is_empty() || lists.iter().any(|list| list.1.len() == 11);
            let first = possible.first().copied().filter(|_| is_settled);
            return first.with_context(
                || fault!("{team}'s positions are not those of one formation"; "{help}"),
            );
        };
        let formation = Formation::named(&asked)?;
        if let Some((name, position)) = gap(formation) {
            bail!(fault!(
                "{team} has no `{name}[{}]`, which a {} needs", position.name(), formation.name;
                "{help}"
            ));
        }
        Ok(formation)
    }
}

pub(super) fn module_named(name: &str) -> Result<Module> {
    let names = Module::ALL.map(|module| module.to_string());
    let found = names.iter().position(|known| *known == key(name));
    found.map(|index| Module::ALL[index]).ok_or_else(|| {
        let known: Vec<&str> = names.iter().map(String::as_str).chain(["effects"]).collect();
        anyhow!(fault!("`{name}` is not a module"; "{}", help_for_unknown(name, &known)))
    })
}
