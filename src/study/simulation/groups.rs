//! A table's SDs and correlations, and the terms that they call for.

use anyhow::{Result, bail, ensure};

use super::columns::{Column, learnt_from_data, split_outside};
use super::table::module_named;
use crate::config::{Effects, ModelConfig};
use crate::design::{GroupName, Module, SHARED, Term, VaryingTerm};
use crate::{Fault, fault};

/// Something that varies: a column by a group or, with no group, a module's effects of positions.
#[derive(Clone, Debug)]
pub struct Varying {
    pub module: Module,
    by: Option<(Column, GroupName)>,
}

pub fn impossible() -> Fault {
    fault!(
        "the effects' correlations are not possible";
        "give values between -1 and 1 that can hold together"
    )
}

impl Varying {
    pub fn of_positions(module: Module) -> Result<Self> {
        ensure!(
            module.definition().has_unit_effects,
            fault!("`{module}` has no effects"; "use `position[GK]` and so on")
        );
        Ok(Self { module, by: None })
    }

    /// What is inside `sd[…]` or `cor[…]`. `module` is `None` for what modules share.
    pub fn parse_all(inside: &str, module: Option<Module>) -> Result<Vec<Self>> {
        let (names, group) =
            inside.rsplit_once('|').map_or((inside, None), |one| (one.0, Some(one.1)));
        let group = group.map(|group| Term::try_from(format!("(1 | {group})"))).transpose()?;
        let parse = |name: &str| {
            let Some(group) = group.as_ref().and_then(Term::group) else {
                let Some(_) = module else { return Self::of_positions(module_named(name)?) };
                ensure!(!name.starts_with("s("), learnt_from_data(name));
                bail!(fault!("`{inside}` names no group"; "write it like `sd[intercept|match]`"));
            };
            let (module, name) = match (module, name.split_once(' ')) {
                (Some(module), _) => (module, name),
                (None, Some((module, name))) => (module_named(module)?, name),
                (None, None) => bail!(fault!(
                    "`{inside}` names no module";
                    "give its module in place of `{SHARED}`, or write it like `cor[success intercept,receiver intercept|player]`"
                )),
            };
            Ok(Self { module, by: Some((Column::parse(name, module)?, group.clone())) })
        };
        split_outside(names, &[',', ';']).into_iter().map(parse).collect()
    }

    /// The module and term of its SD, as a fit would spell them.
    pub fn sd_name(&self) -> (String, String) {
        match &self.by {
            Some((column, group)) => {
                (self.module.to_string(), format!("sd[{}|{group}]", column.name()))
            }
            None => (SHARED.to_owned(), format!("sd[{}]", self.module)),
        }
    }

    /// Adds what the model needs for it, given all the pairs that are correlated.
    pub fn add_to(&self, model: &mut ModelConfig, correlated: &[[Self; 2]]) {
        let Some((column, group)) = &self.by else {
            model.effects = Effects::Position;
            return;
        };
        let is_alike = |other: &Self| {
            other.module == self.module && other.by.as_ref().is_some_and(|by| by.1 == *group)
        };
        let is_same = |other: &Self| {
            is_alike(other)
                && other.by.as_ref().is_some_and(|by| by.0.product() == column.product())
        };
        let is_correlated = correlated.iter().flatten().any(is_same);
        let terms = model.module_mut(self.module).covariates.get_or_insert_default();
        if *group == GroupName::plain("match") && !is_correlated {
            terms.extend(column.product().map(Term::Fixed).filter(|term| !terms.contains(term)));
            model.match_effects = Some(true);
            return;
        }
        let is_shared = correlated
            .iter()
            .any(|pair| pair[0].module != pair[1].module && pair.iter().any(is_alike));
        let mut term = VaryingTerm {
            has_intercept: false,
            slopes: Vec::new(),
            is_correlated,
            id: (is_correlated && is_shared).then(|| group.0.join("_")),
            group: group.clone(),
        };
        let is_begun = |other: &Term| matches!(other, Term::Varying(own) if own.group == *group && own.is_correlated == is_correlated);
        if let Some(Term::Varying(begun)) =
            terms.iter().position(is_begun).map(|at| terms.remove(at))
        {
            term = begun;
        }
        term.has_intercept |= column.product().is_none();
        term.slopes.extend(column.product().filter(|slope| !term.has_slope(slope)));
        terms.push(Term::Varying(term));
    }
}
