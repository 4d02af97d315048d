//! From one variable to numbers: its transforms, with what they learnt from the rows.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail, ensure};
use statrs::statistics::Statistics;

use super::product::{Transform, Variable};
use super::{CATALOGUE, Covariate, GROUPS, Group, Module, Situation, Value};
use crate::events::Extra;
use crate::lookup::help_for_unknown;
use crate::rows::{Changes, TeamRows};
use crate::{Fault, fault};

const MAX_LEVELS: usize = 200;
/// Beyond this, squares and products of a column lose the precision that fitting needs.
const MAX_SIZE: f64 = 1e6;

/// Values that stand in for a situation's own, by the covariate's name.
pub type Frozen<'a> = BTreeMap<&'a str, Value<'a>>;

/// Where a variable's values come from.
#[derive(Clone, Debug)]
pub(super) struct Reader {
    pub name: String,
    /// `None` for a column of the user's.
    built_in: Option<&'static Covariate>,
    is_text: bool,
}

impl Reader {
    pub fn new(name: &str, module: Module, teams: &[TeamRows]) -> Result<Self> {
        Self::among(name, module, teams, &[]).map_err(|error| match Group::named(name) {
            Some(_) => {
                fault!("`{name}` is a group, and not a covariate"; "write `(1 | {name})`").into()
            }
            None => error,
        })
    }

    /// Of a covariate whose values are a group's levels.
    pub fn of_group(name: &str, module: Module, teams: &[TeamRows]) -> Result<Self> {
        Self::among(name, module, teams, &GROUPS)
    }

    /// An unknown name may be a slip for one of `groups` too.
    fn among(name: &str, module: Module, teams: &[TeamRows], groups: &[Group]) -> Result<Self> {
        let extras = || teams.iter().flat_map(|rows| &rows.matches).flat_map(|game| &game.extras);
        let (built_in, mut own) = (Covariate::named(name), extras().filter(|one| one.0 == name));
        let built_in = built_in.filter(|known| !known.gives_way || own.clone().next().is_none());
        match (built_in, own.clone().next()) {
            (Some(_), Some(_)) => bail!(fault!(
                "`{name}` is both a built-in covariate and a column of the data";
                "give the column another name"
            )),
            (None, None) => {
                let suited = CATALOGUE.iter().filter(|known| {
                    known.suits(module) && (groups.is_empty() || known.is_factor())
                });
                let mut known: Vec<&str> = groups.iter().map(|group| group.name).collect();
                known.extend(
                    suited
                        .map(|known| known.name)
                        .filter(|name| groups.iter().all(|one| one.name != *name)),
                );
                let kind = if groups.is_empty() { "covariate" } else { "group" };
                known.extend(
                    extras().map(|one| one.0.as_str()).collect::<std::collections::BTreeSet<_>>(),
                );
                bail!(fault!("unknown {kind} `{name}`"; "{}", help_for_unknown(name, &known)))
            }
            _ => {}
        }
        let has_text = own
            .any(|one| matches!(one.1, Extra::Texts(texts) if texts.iter().any(Option::is_some)));
        Ok(Self { name: name.to_owned(), built_in, is_text: has_text })
    }

    pub fn read<'a>(&self, situation: &Situation<'a>) -> Option<Value<'a>> {
        self.built_in.map_or_else(|| situation.extra(&self.name), |known| known.value(situation))
    }

    pub fn ensure_suits(&self, module: Module, changes: Changes) -> Result<()> {
        self.built_in.map_or(Ok(()), |known| known.ensure_suits(module, changes))
    }

    /// In a situation that is not among the rows.
    pub fn lacks_value(&self) -> Fault {
        let name = &self.name;
        fault!(
            "`{name}` has no value in a match that is not played";
            "give it one, as with --set {name}=0, or fit without it"
        )
    }

    pub fn is_built_in(&self) -> bool {
        self.built_in.is_some()
    }

    pub fn varies_by_candidate(&self) -> bool {
        self.built_in.is_some_and(Covariate::varies_by_candidate)
    }
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// The log of the value plus this.
    Log(f64),
    Scale {
        mean: f64,
        sd: f64,
    },
}

#[derive(Clone, Debug)]
pub(super) enum Basis {
    /// The value's powers up to this: 1 for the value itself.
    Powers(u8),
    Levels(Vec<String>),
}

#[derive(Clone, Debug)]
pub(super) struct Coding {
    pub variable: Variable,
    pub reader: Reader,
    steps: Vec<Step>,
    pub basis: Basis,
    /// Where nearly all of a number's fitted values lie, before any transform.
    pub range: [f64; 2],
}

/// A variable's value in each of some rows: a transformed number, or a level's index.
pub(super) enum Coded {
    Numbers(Vec<f64>),
    Levels(std::sync::Arc<[u32]>),
}

impl Coded {
    /// None for a factor.
    pub fn numbers(&self) -> &[f64] {
        if let Self::Numbers(numbers) = self { numbers } else { &[] }
    }
}

impl Coding {
    /// Learns means, SDs and levels from `rows`, none of which lacks a value.
    pub fn learn(
        variable: &Variable,
        reader: Reader,
        teams: &[TeamRows],
        rows: &[Situation],
    ) -> Result<Self> {
        let listed = reader.built_in.and_then(|known| known.levels(teams));
        let is_text = reader.is_text || listed.is_some();
        let mut coding = Self {
            variable: variable.clone(),
            reader,
            steps: Vec::new(),
            basis: Basis::Powers(1),
            range: [0.0; 2],
        };
        if !is_text {
            coding.range = coding.range_in(rows)?;
        }
        let mut is_factor = is_text;
        for &transform in &variable.transforms {
            ensure!(
                !is_text || transform == Transform::Factor,
                fault!(
                    "`{variable}` needs numbers, and `{}` has text", variable.name;
                    "use it as it is, as a factor, or mend its cells that are not numbers"
                )
            );
            match transform {
                Transform::Log => coding.steps.push(Step::Log(0.0)),
                Transform::Log1p => coding.steps.push(Step::Log(1.0)),
                Transform::Standardise | Transform::Poly(_) => {
                    let values = coding.numbers(rows, &Frozen::new())?;
                    let (mean, sd) = (values.iter().mean(), values.iter().std_dev());
                    ensure!(
                        sd > 1e-12 * mean.abs(),
                        fault!("`{variable}` never varies"; "remove it")
                    );
                    coding.steps.push(Step::Scale { mean, sd });
                }
                Transform::Factor => is_factor = true,
            }
            if let Transform::Poly(degree) = transform {
                coding.basis = Basis::Powers(degree);
            }
        }
        if is_factor {
            coding.basis = Basis::Levels(listed.map_or_else(|| coding.levels_in(rows), Ok)?);
        }
        Ok(coding)
    }

    /// The 0.5% and 99.5% quantiles of some evenly spaced rows.
    fn range_in(&self, rows: &[Situation]) -> Result<[f64; 2]> {
        const ENOUGH_ROWS: usize = 5000;
        // This step does not keep to one candidate of ten.
        let step = (rows.len() / ENOUGH_ROWS / 10) * 10 + 1;
        let some: Vec<Situation> = rows.iter().step_by(step).copied().collect();
        let mut values = self.numbers(&some, &Frozen::new())?;
        values.sort_unstable_by(f64::total_cmp);
        Ok([0.005, 0.995].map(|p| crate::posterior::quantile(&values, p)))
    }

    pub fn transform(&self, number: f64) -> f64 {
        self.steps.iter().fold(number, |value, step| match step {
            Step::Log(offset) => (value + offset).ln(),
            Step::Scale { mean, sd } => (value - mean) / sd,
        })
    }

    /// Numbers in their order, and then texts in theirs.
    fn levels_in(&self, rows: &[Situation]) -> Result<Vec<String>> {
        let mut seen: Vec<Value> = Vec::new();
        for row in rows {
            let value = self.value(row, &Frozen::new())?;
            if !seen.contains(&value) {
                seen.push(value);
            }
            ensure!(
                seen.len() <= MAX_LEVELS,
                fault!(
                    "`{}` has more than {MAX_LEVELS} levels, such as `{}`", self.variable, level_name(value);
                    "group them, or if it is meant as a number, mend its cells that are not numbers"
                )
            );
        }
        let mut names: Vec<String> =
            seen.into_iter().map(|value| level_name(value).into()).collect();
        let number = |name: &str| name.parse().unwrap_or(f64::INFINITY);
        names.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
        names.dedup();
        let texts: Vec<&String> = names.iter().filter(|name| number(name).is_infinite()).collect();
        let is_asked_for = self.variable.transforms.contains(&Transform::Factor);
        if let Some(text) = texts.first().filter(|_| !is_asked_for && texts.len() < names.len()) {
            bail!(fault!(
                "`{}` mixes numbers with text, such as `{text}`", self.variable;
                "leave cells with no value empty, or write `factor({})`", self.variable
            ));
        }
        Ok(names)
    }

    fn value<'a>(&self, row: &Situation<'a>, frozen: &Frozen<'a>) -> Result<Value<'a>> {
        let name = &self.reader.name;
        let given = frozen.get(name.as_str()).copied().or_else(|| self.reader.read(row));
        let given = given.with_context(|| self.reader.lacks_value())?;
        let Value::Number(number) = given else { return Ok(given) };
        let value = self.transform(number);
        ensure!(
            value.is_finite(),
            fault!(
                "`{}` has no value where `{name}` is {number}", self.variable;
                "`log` needs numbers above 0, and `log1p` takes 0 as well"
            )
        );
        Ok(Value::Number(value + 0.0))
    }

    fn numbers(&self, rows: &[Situation], frozen: &Frozen) -> Result<Vec<f64>> {
        let number = |row| match self.value(row, frozen)? {
            Value::Number(number) => Ok(number),
            Value::Level(text) => bail!("`{}` needs a number, not `{text}`", self.reader.name),
        };
        rows.iter().map(number).collect()
    }

    pub fn code(&self, rows: &[Situation], frozen: &Frozen) -> Result<Coded> {
        let Basis::Levels(levels) = &self.basis else {
            let numbers = self.numbers(rows, frozen)?;
            if let Some(large) = numbers.iter().find(|number| number.abs() > MAX_SIZE) {
                bail!(fault!(
                    "`{}` reaches {large:e}, beyond the limit of a million", self.variable;
                    "write `standardise({})`", self.variable
                ));
            }
            return Ok(Coded::Numbers(numbers));
        };
        let index = |row| {
            let name = level_name(self.value(row, frozen)?);
            let index = levels.iter().position(|level| *level == name).ok_or_else(|| {
                let levels: Vec<&str> = levels.iter().map(String::as_str).collect();
                anyhow!(fault!(
                    "the fit has no `{}` of `{name}`", self.variable;
                    "{}", help_for_unknown(&name, &levels)
                ))
            })?;
            Ok(index as u32)
        };
        Ok(Coded::Levels(rows.iter().map(index).collect::<Result<_>>()?))
    }
}

pub(super) fn level_name(value: Value<'_>) -> std::borrow::Cow<'_, str> {
    match value {
        Value::Number(number) => number.to_string().into(),
        Value::Level(name) => name.into(),
    }
}
