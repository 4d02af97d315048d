//! A covariate as the user writes it: `air`, `log(length)`, `poly(minute, 2)`, `zone:pressure`.

use std::fmt;

use anyhow::{Result, bail, ensure};

use super::term::is_reordering;
use crate::events::table::key;
use crate::fault;

const MAX_DEGREE: u8 = 5;

/// The product of its variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Product(pub Vec<Variable>);

/// A built-in covariate or a column of the user's table, transformed.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    /// The innermost first.
    pub transforms: Vec<Transform>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transform {
    Log,
    Log1p,
    Standardise,
    /// The powers of the standardised value, up to this degree.
    Poly(u8),
    Factor,
}

impl Product {
    pub fn plain(name: &str) -> Self {
        Self(vec![Variable { name: name.to_owned(), transforms: Vec::new() }])
    }

    /// The names of its variables, without their transforms.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|variable| variable.name.as_str())
    }

    /// Whether the two differ only in order.
    pub fn is_same_as(&self, other: &Self) -> bool {
        is_reordering(&self.0, &other.0)
    }

    pub fn parse(text: &str) -> Result<Self> {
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
    /// Whether the two differ only by a shift and a scale, at least in their first column.
    pub(super) fn is_line_in(&self, other: &Self) -> bool {
        let logs = |variable: &Self| {
            let mut transforms = variable.transforms.clone();
            while transforms
                .pop_if(|last| matches!(last, Transform::Standardise | Transform::Poly(_)))
                .is_some()
            {}
            transforms
        };
        self.name == other.name && logs(self) == logs(other)
    }

    pub(super) fn parse(text: &str) -> Result<Self> {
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
            Some((function, _)) if ["s", "te", "ti", "t2"].contains(&&*function) => bail!(fault!(
                "`{text}` is not a smooth that stands as a term of its own";
                "write it like `s(length)`, `s(x, y)` or `s(x, y, by = team)`"
            )),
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

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Variable::to_string).collect::<Vec<_>>().join(":"))
    }
}
