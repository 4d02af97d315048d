//! An entry of a `covariates` list, in the notation of lme4, brms and mgcv.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::groups::Group;
use super::product::{Product, Transform, Variable};
use super::{Covariate, Module};
use crate::events::table::key;
use crate::fault;
use crate::rows::Changes;

const MAX_CHARS: usize = 400;
/// The sizes that a smooth's basis may have.
const SMOOTH_SIZES: std::ops::RangeInclusive<usize> = 4..=100;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Term {
    /// `air`, `log(length):air`, `poly(minute, 2)`
    Fixed(Product),
    /// `(1 + air | player)`
    Varying(VaryingTerm),
    /// `s(x, y)`, `s(x, by = team)`
    Smooth(SmoothTerm),
}

#[derive(Clone, Debug, PartialEq)]
pub struct VaryingTerm {
    pub has_intercept: bool,
    pub slopes: Vec<Product>,
    pub is_correlated: bool,
    /// Terms with the same one are correlated across modules.
    pub id: Option<String>,
    pub group: GroupName,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SmoothTerm {
    pub arguments: Vec<Variable>,
    /// mgcv's `k`, if it is given.
    pub size: Option<usize>,
    pub by: Option<GroupName>,
}

/// `g`, or `g:h` for each combination of theirs.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupName(pub Vec<String>);

/// The parts between the separators that are outside all parentheses.
fn split_outside(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_cut = |letter: char| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == separator && depth == 0
    };
    text.split(is_cut).map(str::trim).collect()
}

/// What is between a first `(` and the `)` that closes it, if that is the last.
fn enclosed(text: &str) -> Option<&str> {
    let (inner, mut depth) = (text.trim().strip_prefix('(')?.strip_suffix(')')?, 0);
    let stays_inside = inner.chars().all(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth >= 0
    });
    (stays_inside && depth == 0).then_some(inner)
}

impl Term {
    pub fn plain(name: &str) -> Self {
        Self::Fixed(Product::plain(name))
    }

    pub fn fixed(&self) -> Option<&Product> {
        if let Self::Fixed(product) = self { Some(product) } else { None }
    }

    pub fn variables(&self) -> Vec<&Variable> {
        match self {
            Self::Fixed(product) => product.0.iter().collect(),
            Self::Varying(term) => term.slopes.iter().flat_map(|slope| &slope.0).collect(),
            Self::Smooth(term) => term.arguments.iter().collect(),
        }
    }

    /// The names of its variables, without their transforms. A group is not among them.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables().into_iter().map(|variable| variable.name.as_str())
    }

    pub fn group(&self) -> Option<&GroupName> {
        match self {
            Self::Fixed(_) => None,
            Self::Varying(term) => Some(&term.group),
            Self::Smooth(term) => term.by.as_ref(),
        }
    }

    /// Whether the two would give the model the same parameter twice.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Fixed(a), Self::Fixed(b)) => a.is_same_as(b),
            (Self::Varying(a), Self::Varying(b)) => {
                let shares_slope = a.slopes.iter().any(|slope| b.has_slope(slope));
                is_reordering(&a.group.0, &b.group.0)
                    && (shares_slope || (a.has_intercept && b.has_intercept))
            }
            (Self::Smooth(a), Self::Smooth(b)) => {
                a.by == b.by && is_reordering(&a.arguments, &b.arguments)
            }
            _ => false,
        }
    }

    /// Other names than the built-in ones may be the user's columns, and pass for now.
    pub fn ensure_suits(&self, module: Module, changes: Changes) -> Result<()> {
        let members = self.group().into_iter().flat_map(|group| &group.0).map(String::as_str);
        let built_in = self.names().chain(members).filter_map(Covariate::named);
        built_in.filter(|one| !one.gives_way).try_for_each(|one| one.ensure_suits(module, changes))
    }
}

pub(super) fn is_reordering<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && a.iter().all(|one| b.contains(one))
}

impl TryFrom<String> for Term {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        ensure!(
            text.len() <= MAX_CHARS,
            fault!("a covariate is longer than {MAX_CHARS} characters"; "give each its own quotes")
        );
        let text = text.trim();
        let smooth = text.strip_prefix(['s', 'S']).and_then(enclosed);
        let opens_group = text.starts_with('(') || split_outside(text, '|').len() > 1;
        if let Some(inner) = smooth {
            SmoothTerm::parse(text, inner).map(Self::Smooth)
        } else if text.contains(['|', '+']) && opens_group {
            VaryingTerm::parse(text).map(Self::Varying)
        } else {
            Product::parse(text).map(Self::Fixed)
        }
    }
}

impl VaryingTerm {
    pub fn has_slope(&self, slope: &Product) -> bool {
        self.slopes.iter().any(|own| own.is_same_as(slope))
    }

    fn parse(text: &str) -> Result<Self> {
        let malformed = |cause: &str| {
            fault!(
                "`{text}` {cause}";
                "write one term, like `(1 | match)`, `(1 + air | player)`, `(0 + air || team)` or `(1 | id | player)`"
            )
        };
        let Some(inner) = enclosed(text) else {
            bail!(malformed("is not one term in parentheses"))
        };
        let (left, id, group) = match split_outside(inner, '|')[..] {
            [left, group] => (left, None, group),
            [left, id, group] => (left, Some(key(id)), group),
            _ => bail!(malformed("has too many bars, or none")),
        };
        let mut term = Self {
            has_intercept: true,
            slopes: Vec::new(),
            is_correlated: id.as_ref().is_none_or(|id| !id.is_empty()),
            id: id.filter(|id| !id.is_empty()),
            group: GroupName::parse(text, group)?,
        };
        // lme4 also takes the intercept away with `a - 1`.
        let without_one = left.strip_suffix('1').and_then(|rest| rest.trim_end().strip_suffix('-'));
        term.has_intercept = without_one.is_none();
        for part in split_outside(without_one.unwrap_or(left), '+') {
            match part {
                "1" => {}
                "0" | "-1" => term.has_intercept = false,
                "" => bail!(malformed("lacks a term before its bar")),
                _ => {
                    let slope = Product::parse(part)
                        .map_err(|error| error.context(format!("in `{text}`")))?;
                    ensure!(
                        !term.has_slope(&slope),
                        fault!("`{text}` has `{slope}` twice"; "remove one")
                    );
                    term.slopes.push(slope);
                }
            }
        }
        ensure!(
            term.has_intercept || !term.slopes.is_empty(),
            malformed("has nothing that varies")
        );
        Ok(term)
    }
}

impl SmoothTerm {
    fn parse(text: &str, inner: &str) -> Result<Self> {
        let malformed = |cause: &str| fault!("`{text}` {cause}"; "write it like `s(length)`, `s(x, y, k = 40)` or `s(x, y, by = team)`");
        let mut term = Self { arguments: Vec::new(), size: None, by: None };
        for part in split_outside(inner, ',') {
            match part.split_once('=').map(|(name, value)| (key(name), value.trim())) {
                Some((name, group)) if name == "by" => {
                    term.by = Some(GroupName::parse(text, group)?)
                }
                Some((name, size)) if name == "k" => {
                    term.size = size.parse().ok().filter(|size| SMOOTH_SIZES.contains(size));
                    let (least, most) = SMOOTH_SIZES.into_inner();
                    ensure!(
                        term.size.is_some(),
                        malformed(&format!("needs a `k` from {least} to {most}"))
                    );
                }
                Some((name, _)) => {
                    bail!(malformed(&format!("has `{name}`, and a smooth takes only `by` and `k`")))
                }
                None => {
                    let variable = Variable::parse(part)
                        .map_err(|error| error.context(format!("in `{text}`")))?;
                    let is_wide = matches!(
                        variable.transforms.last(),
                        Some(Transform::Poly(_) | Transform::Factor)
                    );
                    ensure!(
                        !is_wide && !part.contains(':'),
                        malformed("needs plain numbers to smooth")
                    );
                    ensure!(
                        !term.arguments.contains(&variable),
                        malformed("has an argument twice")
                    );
                    term.arguments.push(variable);
                }
            }
        }
        ensure!((1..=2).contains(&term.arguments.len()), malformed("needs one or two covariates"));
        Ok(term)
    }
}

impl GroupName {
    pub fn plain(name: &str) -> Self {
        Self(vec![name.to_owned()])
    }

    fn parse(term: &str, text: &str) -> Result<Self> {
        let names: Vec<String> = text.split(':').map(key).collect();
        let is_new = |(at, name): (usize, &String)| !name.is_empty() && !names[..at].contains(name);
        let is_sum = text.contains(['/', '+', '*'])
            && Group::named(&key(text.split(['/', '+', '*']).next().unwrap_or(""))).is_some();
        ensure!(
            names.iter().enumerate().all(is_new) && !is_sum,
            fault!(
                "`{term}` does not name one group";
                "name a group such as `match`, or a combination such as `team:position`, and give each other group a term of its own"
            )
        );
        Ok(Self(names))
    }
}

impl fmt::Display for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(":"))
    }
}

impl fmt::Display for SmoothTerm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.arguments.iter().map(Variable::to_string).collect();
        parts.extend(self.size.map(|size| format!("k={size}")));
        parts.extend(self.by.as_ref().map(|by| format!("by={by}")));
        write!(f, "s({})", parts.join(","))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(product) => product.fmt(f),
            Self::Smooth(smooth) => smooth.fmt(f),
            Self::Varying(VaryingTerm { has_intercept, slopes, is_correlated, id, group }) => {
                write!(f, "({}", u8::from(*has_intercept))?;
                slopes.iter().try_for_each(|slope| write!(f, " + {slope}"))?;
                match id {
                    Some(id) => write!(f, " | {id} | {group})"),
                    None if *is_correlated => write!(f, " | {group})"),
                    None => write!(f, " || {group})"),
                }
            }
        }
    }
}

impl From<Term> for String {
    fn from(term: Term) -> Self {
        term.to_string()
    }
}
