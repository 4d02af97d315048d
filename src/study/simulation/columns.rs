//! From a coefficient's name in the results, such as `zone[attack-left]:air`, back to its term.

use anyhow::{Context, Result, bail, ensure};

use crate::design::{
    CATALOGUE, Covariate, INTERCEPT, Module, Product, Situation, Term, Transform, Value, Variable,
};
use crate::events::Position;
use crate::events::table::key;
use crate::lookup::help_for_unknown;
use crate::rows::Changes;
use crate::{Fault, fault};

/// One column of a design. With no factors it is the intercept.
#[derive(Clone, Debug)]
pub struct Column(Vec<Factor>);

#[derive(Clone, Debug)]
struct Factor {
    covariate: &'static Covariate,
    variable: Variable,
    level: Option<String>,
}

/// `name` and `inside` of `name[inside]`.
pub fn indexed(text: &str) -> Option<(String, &str)> {
    let (name, inside) = text.trim().strip_suffix(']')?.split_once('[')?;
    Some((key(name), inside.trim()))
}

/// The parts between the separators that are outside all brackets.
pub fn split_outside<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    let mut depth = 0;
    let is_cut = |letter: char| {
        depth += i32::from("[(".contains(letter)) - i32::from("])".contains(letter));
        depth == 0 && separators.contains(&letter)
    };
    text.split(is_cut).map(str::trim).collect()
}

pub const NAME_THE_RUN: &str = "name the fit's folder with --parameters";

pub fn learnt_from_data(term: &str) -> Fault {
    fault!(
        "`{term}` cannot be simulated from a table, since its scale or levels came from the fitted data";
        "{NAME_THE_RUN}"
    )
}

impl Column {
    pub fn parse(term: &str, module: Module) -> Result<Self> {
        if key(term) == INTERCEPT {
            return Ok(Self(Vec::new()));
        }
        let factors = split_outside(term, &[':']).into_iter();
        let column = Self(factors.map(|text| Factor::parse(text, module)).collect::<Result<_>>()?);
        if let Some(product) = column.product() {
            Term::try_from(product.to_string())?.ensure_suits(module, Changes::Passes)?;
        }
        Ok(column)
    }

    /// As a fit would spell it.
    pub fn name(&self) -> String {
        let name = |Factor { variable, level, .. }: &Factor| {
            level.as_ref().map_or(variable.to_string(), |level| format!("{variable}[{level}]"))
        };
        self.0
            .iter()
            .map(name)
            .reduce(|all, next| all + ":" + &next)
            .unwrap_or(INTERCEPT.to_owned())
    }

    /// What makes this column, unless it is the intercept.
    pub fn product(&self) -> Option<Product> {
        let variables = self.0.iter().map(|factor| factor.variable.clone());
        (!self.0.is_empty()).then(|| Product(variables.collect()))
    }

    /// Its level, if it is the indicator of one level of `factor`.
    pub fn level_of(&self, factor: &str) -> Option<&str> {
        let [only] = &self.0[..] else { return None };
        only.level.as_deref().filter(|_| only.covariate.name == factor)
    }

    pub fn value(&self, situation: &Situation) -> f64 {
        let log = |x: f64, by: &Transform| if *by == Transform::Log { x.ln() } else { x.ln_1p() };
        let value = |factor: &Factor| match factor.covariate.value(situation) {
            Some(Value::Level(level)) => f64::from(factor.level.as_deref() == Some(level)),
            Some(Value::Number(x)) => factor.variable.transforms.iter().fold(x, log),
            None => f64::NAN,
        };
        self.0.iter().map(value).product()
    }
}

impl Factor {
    fn parse(text: &str, module: Module) -> Result<Self> {
        let (written, level) = indexed(text).map_or((key(text), None), |one| (one.0, Some(one.1)));
        let is_log = |transform: &Transform| matches!(transform, Transform::Log | Transform::Log1p);
        let variable = match Term::try_from(written.clone())?.fixed().map(|own| &own.0[..]) {
            Some([only]) if only.transforms.iter().all(is_log) => only.clone(),
            _ => bail!(learnt_from_data(text)),
        };
        let name = &*variable.name;
        let covariate = Covariate::named(name).with_context(|| {
            let suited = CATALOGUE.iter().filter(|known| known.suits(module));
            let known: Vec<&str> = suited.map(|known| known.name).chain([INTERCEPT]).collect();
            fault!(
                "`{name}` is not a built-in covariate of `{module}`";
                "{}; for a column of your own, {NAME_THE_RUN}", help_for_unknown(name, &known)
            )
        })?;
        // Opponents, dates and competitions are those of the fitted matches.
        ensure!(
            !covariate.gives_way || !(covariate.is_factor() || name == "date"),
            learnt_from_data(text)
        );
        let level = match (covariate.levels(&[]), level) {
            (None, None) => None,
            (Some(_), Some(level)) if name.ends_with("position") => {
                Some(Position::named(level)?.name().to_owned())
            }
            (Some(levels), Some(level)) => {
                let levels: Vec<&str> = levels.iter().map(String::as_str).collect();
                let is_known = levels.is_empty() || levels.contains(&level);
                ensure!(
                    is_known,
                    fault!("`{level}` is not a {name}"; "{}", help_for_unknown(level, &levels))
                );
                Some(level.to_owned())
            }
            (Some(_), None) => {
                bail!(fault!("`{name}` is a factor"; "name a level, as in `position[GK]`"))
            }
            (None, Some(_)) => {
                bail!(fault!("`{name}` is a number, and has no levels"; "write `{name}`"))
            }
        };
        Ok(Self { covariate, level, variable })
    }
}
