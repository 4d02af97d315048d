//! A table's rows, as parameters and the model that has them.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::columns::{Column, NAME_THE_RUN, indexed};
use super::file::Entry;
use super::groups::{Varying, impossible};
use crate::config::{Effects, Family, HazardConfig, ModelConfig, Pooling};
use crate::design::{INTERCEPT, Module, SCORE_UNKNOWN, SHARED, Term};
use crate::events::table::key;
use crate::events::{Formation, Line, Position};
use crate::fault;
use crate::lookup::help_for_unknown;
use crate::progress::Progress;

pub enum Parameter {
    Coefficient(Module, Column),
    /// Of a position, and in a league of a team.
    Effect(Module, Option<String>, Position),
    Shape,
    /// The log hazard ratio between two times.
    Hazard(f64, f64),
    Sd(Varying),
    Correlation([Varying; 2]),
}

pub struct Given {
    pub place: String,
    pub parameter: Parameter,
    pub value: f64,
}

pub struct Table(pub Vec<Given>);

impl Parameter {
    fn parse(entry: &Entry, value: f64) -> Result<Self> {
        let module =
            (key(&entry.module) != SHARED).then(|| module_named(&entry.module)).transpose()?;
        let (kind, inside) = indexed(&entry.term).unwrap_or((key(&entry.term), ""));
        let unknown = || {
            fault!(
                "`{}` is not a term of `{}`", entry.term, entry.module;
                "write it like `sd[success]`, `cor[success,receiver]`, `sd[air|match]` or `cor[intercept,air|player]`"
            )
        };
        Ok(match (&*kind, module) {
            ("sd" | "cor", _) => match (&*kind, &Varying::parse_all(inside, module)?[..]) {
                ("sd", [only]) => {
                    ensure!(value >= 0.0, fault!("an SD cannot be {value}"; "give 0 or more"));
                    Self::Sd(only.clone())
                }
                ("cor", [a, b]) if a.sd_name() != b.sd_name() => {
                    ensure!(value.abs() < 1.0, impossible());
                    Self::Correlation([a.clone(), b.clone()])
                }
                _ => bail!(unknown()),
            },
            (_, None) => bail!(unknown()),
            ("effect", Some(module)) => {
                let (team, name) =
                    inside.rsplit_once(':').map_or((None, inside), |one| (Some(one.0), one.1));
                let position = Position::named(name).ok().with_context(|| fault!(
                    "`{name}` is not a position, and players' effects cannot be simulated from a table";
                    "{NAME_THE_RUN}"
                ))?;
                Self::Effect(
                    Varying::of_positions(module)?.module,
                    team.map(str::to_owned),
                    position,
                )
            }
            ("shape", Some(Module::Holding)) => {
                ensure!(
                    value > 0.0,
                    fault!("a Weibull shape must be above 0"; "1 is the exponential")
                );
                Self::Shape
            }
            ("hazard", Some(Module::Holding)) => {
                let time = |text: &str| {
                    if text.is_empty() { Some(f64::INFINITY) } else { text.trim().parse().ok() }
                };
                let times = inside.split_once('-').and_then(|(from, to)| time(from).zip(time(to)));
                let (from, to) = times.filter(|(from, to)| from < to).with_context(|| {
                    fault!(
                        "`{}` names no interval of seconds", entry.term;
                        "write it like `hazard[0-1.5]`, or `hazard[6-]` for the last"
                    )
                })?;
                Self::Hazard(from, to)
            }
            (_, Some(module)) => {
                ensure!(
                    kind != INTERCEPT || !module.is_choice(),
                    fault!("an intercept cancels out of the choice in `{module}`"; "remove it")
                );
                Self::Coefficient(module, Column::parse(&entry.term, module)?)
            }
        })
    }

    /// Its module and term, as a fit would spell them. A correlation's depend on the design.
    pub fn name(&self) -> Option<(String, String)> {
        let (module, term) = match self {
            Self::Coefficient(module, column) => (*module, column.name()),
            Self::Effect(module, team, position) => {
                let team = team.as_ref().map_or(String::new(), |team| format!("{team}:"));
                (*module, format!("effect[{team}{}]", position.name()))
            }
            Self::Shape => (Module::Holding, "shape".to_owned()),
            Self::Hazard(from, f64::INFINITY) => (Module::Holding, format!("hazard[{from}-]")),
            Self::Hazard(from, to) => (Module::Holding, format!("hazard[{from}-{to}]")),
            Self::Sd(varying) => return Some(varying.sd_name()),
            Self::Correlation(_) => return None,
        };
        Some((module.to_string(), term))
    }
}

impl Table {
    pub fn new(name: &str, entries: &[Entry], progress: &Progress) -> Result<Self> {
        let mut all = Vec::new();
        // A simulated score is never in doubt.
        for entry in entries.iter().filter(|entry| !entry.term.contains(SCORE_UNKNOWN)) {
            let Entry { place, module, term, .. } = entry;
            // A level that the data never had is left out, and so counts as missing if it is needed.
            let value = match entry.value {
                None if term.contains('[') => continue,
                None => {
                    progress.warn(&format!(
                        "{place}: {name}'s `{module} {term}` was not informed, so 0 is used"
                    ));
                    0.0
                }
                Some(value) => value,
            };
            let parameter = Parameter::parse(entry, value).context(place.clone())?;
            all.push(Given { place: place.clone(), parameter, value });
        }
        ensure!(!all.is_empty(), fault!("{name} has no coefficients"; "give at least one"));
        Ok(Self(all))
    }

    fn parameters(&self) -> impl Iterator<Item = &Parameter> + Clone {
        self.0.iter().map(|given| &given.parameter)
    }

    fn columns(&self, module: Module) -> impl Iterator<Item = &Column> + Clone {
        self.parameters().filter_map(move |parameter| match parameter {
            Parameter::Coefficient(own, column) if *own == module => Some(column),
            _ => None,
        })
    }

    /// The teams and positions that have effects in a module.
    pub fn effects(&self, module: Module) -> impl Iterator<Item = (Option<&str>, Position)> {
        self.parameters().filter_map(move |parameter| match parameter {
            Parameter::Effect(own, team, position) if *own == module => {
                Some((team.as_deref(), *position))
            }
            _ => None,
        })
    }

    /// Those of a league. None for one team's table.
    pub fn teams(&self) -> BTreeSet<&str> {
        let of_module = |module| {
            let of_terms = self.columns(module).filter_map(|column| column.level_of("team"));
            of_terms.chain(self.effects(module).filter_map(|unit| unit.0))
        };
        Module::ALL.into_iter().flat_map(of_module).collect()
    }

    /// `model`, with just the modules and terms that have these parameters.
    pub fn model(&self, mut model: ModelConfig) -> Result<ModelConfig> {
        let (mut modules, mut varying, mut correlated) = (Vec::new(), Vec::new(), Vec::new());
        model.effects = Effects::None;
        Module::ALL.into_iter().for_each(|one| model.module_mut(one).covariates = Some(Vec::new()));
        for parameter in self.parameters() {
            match parameter {
                Parameter::Coefficient(module, column) => {
                    let terms = model.module_mut(*module).covariates.get_or_insert_default();
                    let is_new = |term: &Term| !terms.iter().any(|other| other.overlaps(term));
                    terms.extend(column.product().map(Term::Fixed).filter(is_new));
                    modules.push(*module);
                }
                Parameter::Effect(module, ..) => varying.push(Varying::of_positions(*module)?),
                Parameter::Shape => {
                    model.family = Some(Family::Weibull);
                    modules.push(Module::Holding);
                }
                Parameter::Hazard(..) => modules.push(Module::Holding),
                Parameter::Sd(own) => varying.push(own.clone()),
                Parameter::Correlation(pair) => correlated.push(pair.clone()),
            }
        }
        for own in varying.iter().chain(correlated.iter().flatten()) {
            own.add_to(&mut model, &correlated);
            modules.push(own.module);
        }
        model.modules = Module::ALL.into_iter().filter(|one| modules.contains(one)).collect();
        if let Some(hazard) = self.hazard()? {
            ensure!(
                model.family.is_none(),
                fault!("it has both `shape` and `hazard`"; "keep one family's")
            );
            (model.family, model.hazard) = (Some(Family::Piecewise), Some(hazard));
        }
        if !self.teams().is_empty() {
            model.pooling = Pooling::League;
        }
        Ok(model)
    }

    /// The reference is the first interval that has no row.
    fn hazard(&self) -> Result<Option<HazardConfig>> {
        let intervals = self.parameters().filter_map(|parameter| {
            if let Parameter::Hazard(from, to) = *parameter { Some([from, to]) } else { None }
        });
        let mut bounds: Vec<f64> = intervals.clone().flatten().collect();
        if bounds.is_empty() {
            return Ok(None);
        }
        bounds.extend([0.0, f64::INFINITY]);
        bounds.sort_by(f64::total_cmp);
        bounds.dedup();
        let gap = bounds.windows(2).find(|pair| intervals.clone().all(|given| given != **pair));
        let tile = intervals.clone().all(|given| bounds.windows(2).any(|pair| given == *pair));
        let gap = gap.filter(|_| tile).with_context(|| {
            fault!(
                "the intervals of `hazard` overlap, or leave none out";
                "give each interval once, but for the reference, whose log ratio is 0"
            )
        })?;
        Ok(Some(HazardConfig { cuts: bounds[1..bounds.len() - 1].to_vec(), reference: gap[0] }))
    }

    /// The one asked for, or else the commonest that has the positions that the parameters name.
    pub fn formation(&self, team: &str, asked: Option<&str>) -> Result<&'static Formation> {
        let mut lists: Vec<(String, BTreeSet<Position>)> = Vec::new();
        for module in Module::ALL {
            if self.effects(module).next().is_some() {
                let own =
                    self.effects(module).filter(|unit| unit.0.is_none_or(|name| name == team));
                lists.push((format!("{module} effect"), own.map(|unit| unit.1).collect()));
            }
            let of_module = || self.columns(module);
            let levels = of_module().filter_map(|column| column.level_of("position"));
            let mut positions: BTreeSet<Position> =
                levels.map(Position::named).collect::<Result<_>>()?;
            let has_reference = module.is_choice()
                || of_module().any(|one| one.name() == INTERCEPT || one.level_of("team").is_some());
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
        let formation = Formation::named(asked)?;
        if let Some((name, position)) = gap(formation) {
            bail!(fault!(
                "{team} has no `{name}[{}]`, which a {} needs", position.name(), formation.name;
                "{help}"
            ));
        }
        Ok(formation)
    }
}

pub fn module_named(name: &str) -> Result<Module> {
    let names = Module::ALL.map(|module| module.to_string());
    let found = names.iter().position(|known| *known == key(name));
    found.map(|index| Module::ALL[index]).ok_or_else(|| {
        let known: Vec<&str> = names.iter().map(String::as_str).chain([SHARED]).collect();
        anyhow!(fault!("`{name}` is not a module"; "{}", help_for_unknown(name, &known)))
    })
}
