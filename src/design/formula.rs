//! From a module's terms to its columns, with factors coded as in R.

use anyhow::{Result, ensure};

use super::coding::{Basis, Coded, Coding, Frozen, Reader};
use super::{Column, Module, Situation, Term, Values};
use crate::fault;
use crate::rows::TeamRows;

pub const INTERCEPT: &str = "intercept";
const MAX_COLUMNS: usize = 500;
/// Of numbers in a module's matrix, indicators aside: 3.2 GB.
const MAX_CELLS: usize = 400_000_000;

/// Makes the same columns for any rows.
#[derive(Clone, Debug)]
pub(super) struct Formula {
    codings: Vec<Coding>,
    pub products: Vec<Product>,
}

/// One column.
#[derive(Clone, Debug)]
pub(super) struct Product {
    /// The term that it is part of. `None` for the intercept.
    pub term: Option<Term>,
    /// Each factor's coding, and its level or power.
    factors: Vec<(usize, u16)>,
}

impl Formula {
    /// `readers` has one for each name in `terms`. If `spanning` is among the terms, it keeps all
    /// its levels and stands in for the intercept.
    pub fn learn(
        module: Module,
        terms: &[Term],
        spanning: Option<&Term>,
        readers: &[Reader],
        teams: &[TeamRows],
        rows: &[Situation],
    ) -> Result<(Self, Vec<Column>)> {
        let mut codings: Vec<Coding> = Vec::new();
        for (variable, reader) in terms.iter().flat_map(|term| &term.0).zip(readers) {
            if codings.iter().all(|coding| coding.variable != *variable) {
                codings.push(Coding::learn(variable, reader.clone(), teams, rows)?);
            }
        }
        let mut formula = Self { codings, products: Vec::new() };
        let coded = formula.code(rows, &Frozen::new())?;
        let spanning = spanning.filter(|&term| terms.contains(term));
        if !module.is_choice() && spanning.is_none() {
            formula.products.push(Product { term: None, factors: Vec::new() });
        }
        for term in terms {
            let members: Vec<usize> = (term.0.iter())
                .filter_map(|one| formula.codings.iter().position(|coding| coding.variable == *one))
                .collect();
            let mut products: Vec<Vec<(usize, u16)>> = vec![Vec::new()];
            for &member in &members {
                // A factor drops its first level if the model already has the term without it.
                let rest = || {
                    members
                        .iter()
                        .filter(|&&other| other != member)
                        .map(|&other| &formula.codings[other])
                };
                let without = Term(rest().map(|coding| coding.variable.clone()).collect());
                let cancels =
                    module.is_choice() && !rest().any(|one| one.reader.varies_by_candidate());
                let is_implied = cancels
                    || (without.0.is_empty() && spanning != Some(term))
                    || terms.iter().any(|other| other.is_same_as(&without));
                let picks: Vec<u16> = match (&formula.codings[member].basis, &coded[member]) {
                    (Basis::Levels(levels), Coded::Levels(codes)) => {
                        let reference = codes.iter().min().filter(|_| is_implied);
                        (0..levels.len() as u16).filter(|level| Some(level) != reference).collect()
                    }
                    (Basis::Powers(degree), _) => (1..=u16::from(*degree)).collect(),
                    _ => unreachable!("a factor is coded by its levels"),
                };
                ensure!(
                    formula.products.len() + products.len() * picks.len() <= MAX_COLUMNS,
                    fault!(
                        "with `{term}` there are more than {MAX_COLUMNS} columns";
                        "use fewer factors, or fewer levels"
                    )
                );
                products = (products.iter())
                    .flat_map(|so_far| {
                        picks.iter().map(move |&pick| [so_far, &[(member, pick)][..]].concat())
                    })
                    .collect();
            }
            let products =
                products.into_iter().map(|factors| Product { term: Some(term.clone()), factors });
            formula.products.extend(products);
        }
        let dense = formula.products.iter().filter(|one| indicator(one, &coded).is_none()).count();
        ensure!(
            dense * rows.len() <= MAX_CELLS,
            fault!(
                "{dense} columns of {} rows are more than the limit of {MAX_CELLS} values", rows.len();
                "use fewer products with factors"
            )
        );
        let columns = formula.columns_of(&coded, rows.len());
        Ok((formula, columns))
    }

    pub fn columns(&self, rows: &[Situation], frozen: &Frozen) -> Result<Vec<Values>> {
        let coded = self.code(rows, frozen)?;
        Ok(self.products.iter().map(|product| values(product, &coded, rows.len())).collect())
    }

    /// The names of the covariates that it reads.
    pub fn covariates(&self) -> impl Iterator<Item = &str> {
        self.codings.iter().map(|coding| coding.reader.name.as_str())
    }

    fn code(&self, rows: &[Situation], frozen: &Frozen) -> Result<Vec<Coded>> {
        self.codings.iter().map(|coding| coding.code(rows, frozen)).collect()
    }

    fn columns_of(&self, coded: &[Coded], rows: usize) -> Vec<Column> {
        let name = |&(coding, pick): &(usize, u16)| {
            let Coding { variable, basis, .. } = &self.codings[coding];
            match basis {
                Basis::Powers(1) => variable.to_string(),
                Basis::Powers(_) => format!("{variable}[{pick}]"),
                Basis::Levels(levels) => format!("{variable}[{}]", levels[usize::from(pick)]),
            }
        };
        let column = |product: &Product| Column {
            term: match &product.factors[..] {
                [] => INTERCEPT.to_owned(),
                factors => factors.iter().map(name).collect::<Vec<_>>().join(":"),
            },
            values: values(product, coded, rows),
            prior: None,
        };
        self.products.iter().map(column).collect()
    }
}

fn indicator(product: &Product, coded: &[Coded]) -> Option<Values> {
    let [(coding, level)] = product.factors[..] else { return None };
    let Coded::Levels(codes) = &coded[coding] else { return None };
    Some(Values::Indicator { codes: codes.clone(), level })
}

fn values(product: &Product, coded: &[Coded], rows: usize) -> Values {
    indicator(product, coded).unwrap_or_else(|| {
        let mut values = vec![1.0; rows];
        for &(coding, pick) in &product.factors {
            match &coded[coding] {
                Coded::Numbers(numbers) => (0..pick).for_each(|_| {
                    values.iter_mut().zip(numbers).for_each(|(value, x)| *value = *value * x + 0.0);
                }),
                Coded::Levels(codes) => {
                    let others = values.iter_mut().zip(codes.iter()).filter(|one| *one.1 != pick);
                    others.for_each(|(value, _)| *value = 0.0);
                }
            }
        }
        Values::Numbers(values)
    })
}
