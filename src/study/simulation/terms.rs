//! From a term's name in the results, such as `zone[attack-left]:air`, back to its value.

use anyhow::{Context, Result, bail, ensure};

use crate::design::{CATALOGUE, Covariate, Module, Situation, Term, Value};
use crate::events::Position;
use crate::events::table::key;
use crate::fault;
use crate::lookup::help_for_unknown;
use crate::rows::Changes;

/// One column of a design. With no factors it is the intercept.
#[derive(Clone, Debug)]
pub struct Product(Vec<Factor>);

#[derive(Clone, Debug)]
struct Factor {
    covariate: &'static Covariate,
    /// As a config spells it, with any transform.
    variable: String,
    level: Option<String>,
    /// The value is the log of the covariate plus this.
    log_offset: Option<f64>,
}

/// `name` and `inside` of `name[inside]`.
pub fn indexed(text: &str) -> Option<(String, &str)> {
    let (name, inside) = text.trim().strip_suffix(']')?.split_once('[')?;
    Some((key(name), inside.trim()))
}

impl Product {
    pub fn parse(term: &str, module: Module) -> Result<Self> {
        if key(term) == "intercept" && !module.is_choice() {
            return Ok(Self(Vec::new()));
        }
        let mut depth = 0;
        let factors = term.split(|letter| {
            depth += i32::from(letter == '[') - i32::from(letter == ']');
            letter == ':' && depth == 0
        });
        let product = Self(factors.map(|text| Factor::parse(text, module)).collect::<Result<_>>()?);
        product.covariate()?.map_or(Ok(()), |term| term.ensure_suits(module, Changes::Passes))?;
        Ok(product)
    }

    /// As a fit would spell it.
    pub fn name(&self) -> String {
        let name = |Factor { variable, level, .. }: &Factor| {
            level.as_ref().map_or(variable.clone(), |level| format!("{variable}[{level}]"))
        };
        if self.0.is_empty() { "intercept".to_owned() } else { self.joined(name) }
    }

    /// The entry of a config's list that makes this column, unless it is the intercept.
    pub fn covariate(&self) -> Result<Option<Term>> {
        let text = self.joined(|factor| factor.variable.clone());
        (!self.0.is_empty()).then(|| text.try_into()).transpose()
    }

    /// Its level, if it is the indicator of one level of `factor`.
    pub fn level_of(&self, factor: &str) -> Option<&str> {
        let [only] = &self.0[..] else { return None };
        only.level.as_deref().filter(|_| only.covariate.name == factor)
    }

    pub fn value(&self, situation: &Situation) -> f64 {
        let value = |factor: &Factor| match factor.covariate.value(situation) {
            Some(Value::Level(level)) => f64::from(factor.level.as_deref() == Some(level)),
            Some(Value::Number(x)) => factor.log_offset.map_or(x, |offset| (x + offset).ln()),
            None => f64::NAN,
        };
        self.0.iter().map(value).product()
    }

    fn joined(&self, part: impl Fn(&Factor) -> String) -> String {
        self.0.iter().map(part).collect::<Vec<_>>().join(":")
    }
}

impl Factor {
    fn parse(text: &str, module: Module) -> Result<Self> {
        let (variable, level) = indexed(text).map_or((key(text), None), |one| (one.0, Some(one.1)));
        let (name, log_offset) = match variable.strip_suffix(')').and_then(|x| x.split_once('(')) {
            None => (&*variable, None),
            Some(("log", name)) => (name, Some(0.0)),
            Some(("log1p", name)) => (name, Some(1.0)),
            Some(_) => bail!(fault!(
                "`{variable}` cannot be simulated, since its scale or levels came from the fitted data";
                "use the covariate as it is, or with `log` or `log1p`"
            )),
        };
        let covariate = Covariate::named(name).with_context(|| {
            let suited = CATALOGUE.iter().filter(|known| known.suits(module));
            let known: Vec<&str> = suited.map(|known| known.name).chain(["intercept"]).collect();
            fault!(
                "`{name}` is not a built-in covariate of `{module}`, so it cannot be simulated";
                "{}", help_for_unknown(name, &known)
            )
        })?;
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
        Ok(Self { covariate, level, log_offset, variable })
    }
}
