//! A covariate as the user writes it: `air`, `log(length)`, `poly(minute, 2)`, `zone:pressure`.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{Covariate, Module};
use crate::events::table::key;
use crate::fault;
use crate::rows::Changes;

const MAX_CHARS: usize = 200;
const MAX_DEGREE: u8 = 5;

/// The product of its variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Term(pub(super) Vec<Variable>);

/// A built-in covariate or a column of the user's table, transformed.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variable {
    pub name: String,
    /// The innermost first.
    pub transforms: Vec<Transform>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Transform {
    Log,
    Log1p,
    Standardise,
    /// The powers of the standardised value, up to this degree.
    Poly(u8),
    Factor,
}

impl Term {
    pub fn plain(name: &str) -> Self {
        Self(vec![Variable { name: name.to_owned(), transforms: Vec::new() }])
    }

    /// The names of its variables, without their transforms.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|variable| variable.name.as_str())
    }

    /// Whether the two differ only in order.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.0.len() == other.0.len() && self.0.iter().all(|variable| other.0.contains(variable))
    }

    /// Other names than the built-in ones may be the user's columns, and pass for now.
    pub fn ensure_suits(&self, module: Module, changes: Changes) -> Result<()> {
        let mut built_in = self.names().filter_map(Covariate::named);
        built_in.try_for_each(|covariate| covariate.ensure_suits(module, changes))
    }
}

impl TryFrom<String> for Term {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        ensure!(
            text.len() <= MAX_CHARS,
            fault!("a covariate is longer than {MAX_CHARS} characters"; "give each its own quotes")
        );
        let variables: Vec<Variable> =
            text.split(':').map(Variable::parse).collect::<Result<_>>()?;
        for (index, variable) in variables.iter().enumerate() {
            ensure!(
                !variables[..index].contains(variable),
                fault!(
                    "`{text}` has `{variable}` twice";
                    "for a square, write `poly({variable}, 2)`"
                )
            );
        }
        Ok(Self(variables))
    }
}

impl Variable {
    fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let call = text.strip_suffix(')').and_then(|text| text.split_once('('));
        let (transform, inner) = match call.map(|(function, inner)| (key(function), inner)) {
            Some((function, inner)) if function == "log" => (Transform::Log, inner),
            Some((function, inner)) if function == "log1p" => (Transform::Log1p, inner),
            Some((function, inner)) if function == "factor" => (Transform::Factor, inner),
            Some((function, inner)) if ["standardise", "standardize"].contains(&&*function) => {
                (Transform::Standardise, inner)
            }
            Some((function, inner)) if function == "poly" => {
                let parts = inner.rsplit_once(',').map(|(inner, d)| (inner, d.trim().parse()));
                let Some((inner, Ok(degree @ 1..=MAX_DEGREE))) = parts else {
                    bail!(fault!(
                        "`{text}` lacks a degree from 1 to {MAX_DEGREE}";
                        "write it like `poly(length, 2)`"
                    ));
                };
                (Transform::Poly(degree), inner)
            }
            _ => {
                let name = key(text);
                ensure!(
                    !name.is_empty() && name.matches('(').count() == name.matches(')').count(),
                    fault!(
                        "`{text}` is not a covariate";
                        "write a name, a transform such as `log(length)`, or a product such as `log(length):air`"
                    )
                );
                return Ok(Self { name, transforms: Vec::new() });
            }
        };
        let mut variable = Self::parse(inner)?;
        ensure!(
            !matches!(variable.transforms.last(), Some(Transform::Poly(_) | Transform::Factor)),
            fault!(
                "`{text}` transforms several columns at once";
                "put `poly` or `factor` outermost"
            )
        );
        variable.transforms.push(transform);
        Ok(variable)
    }
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wrap = |inner: String, transform: &Transform| match transform {
            Transform::Log => format!("log({inner})"),
            Transform::Log1p => format!("log1p({inner})"),
            Transform::Standardise => format!("standardise({inner})"),
            Transform::Poly(degree) => format!("poly({inner},{degree})"),
            Transform::Factor => format!("factor({inner})"),
        };
        f.write_str(&self.transforms.iter().fold(self.name.clone(), wrap))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Variable::to_string).collect::<Vec<_>>().join(":"))
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        term.to_string()
    }
}
