//! A module's terms, with what they learnt from the fitted rows. It makes the predictor of any rows.

use std::sync::Arc;

use anyhow::Result;

use super::coding::{Basis, Coded, Coding, Frozen};
use super::groups::{Grouping, Level};
use super::term::SmoothTerm;
use super::{Product, Situation};
use crate::infer::model::{Column, Predictor, Prior, Smooth, Spline, Values, Varying};

pub const INTERCEPT: &str = "intercept";

/// For each variable of a product, its coding, and its level or power. None makes an intercept.
pub(super) type Factors = Vec<(usize, u32)>;

#[derive(Clone, Debug, Default)]
pub(super) struct Formula {
    pub codings: Vec<Coding>,
    pub columns: Vec<FixedColumn>,
    pub groups: Vec<VaryingGroup>,
    pub smooths: Vec<FittedSmooth>,
}

#[derive(Clone, Debug)]
pub(super) struct FixedColumn {
    pub name: String,
    pub source: Source,
    pub prior: Prior,
}

/// What a column's values are.
#[derive(Clone, Debug)]
pub(super) enum Source {
    /// `term` is `None` for the intercept.
    Product { term: Option<Product>, factors: Factors },
    /// The unpenalised slope of a smooth along one of its arguments.
    Line { smooth: usize, axis: usize },
}

#[derive(Clone, Debug)]
pub(super) struct VaryingGroup {
    pub block: usize,
    pub grouping: Grouping,
    pub terms: Vec<VaryingColumn>,
}

#[derive(Clone, Debug)]
pub(super) struct VaryingColumn {
    /// Its index in the block.
    pub term: usize,
    /// `None` for an intercept.
    pub source: Option<Source>,
    /// What is taken off the values.
    pub centre: f64,
}

#[derive(Clone, Debug)]
pub(super) struct FittedSmooth {
    pub term: SmoothTerm,
    pub block: usize,
    /// The coding of each argument.
    pub arguments: Vec<usize>,
    pub spline: Spline,
    pub by: Option<Grouping>,
}

impl Source {
    pub fn term(&self) -> Option<&Product> {
        if let Self::Product { term, .. } = self { term.as_ref() } else { None }
    }

    pub fn factors(&self) -> &[(usize, u32)] {
        if let Self::Product { factors, .. } = self { factors } else { &[] }
    }
}

impl FittedSmooth {
    pub fn arguments_in(&self, coded: &[Coded]) -> Vec<Vec<f64>> {
        self.arguments.iter().map(|&coding| coded[coding].numbers().to_vec()).collect()
    }

    /// `level` is each row's, if it has a curve for each.
    pub fn at(&self, arguments: &[Vec<f64>], level: Option<Arc<[u32]>>) -> Smooth {
        let binned = self.spline.bin(arguments);
        let basis = if self.by.is_some() {
            self.spline.departures(&binned)
        } else {
            self.spline.bends(&binned)
        };
        Smooth { block: self.block, basis: Arc::new(basis), bin: binned.bin, levels: 1, level }
    }
}

impl Formula {
    pub fn code(&self, rows: &[Situation], frozen: &Frozen) -> Result<Vec<Coded>> {
        self.codings.iter().map(|coding| coding.code(rows, frozen)).collect()
    }

    /// `number` gives a level's index in a block. The counts of levels are left for the caller to set.
    pub fn predictor<'a>(
        &self,
        rows: &[Situation<'a>],
        coded: &[Coded],
        frozen: &Frozen<'a>,
        number: &mut dyn FnMut(usize, Level) -> u32,
    ) -> Result<Predictor> {
        let mut levels_of = |grouping: &Grouping, block: usize| -> Result<Arc<[u32]>> {
            let (codes, levels) = grouping.code(rows, frozen)?;
            let indices: Vec<u32> = levels.into_iter().map(|level| number(block, level)).collect();
            Ok(codes.into_iter().map(|code| indices[code as usize]).collect())
        };
        let column = |own: &FixedColumn| Column {
            name: own.name.clone(),
            values: self.values(&own.source, coded, rows.len()),
            prior: own.prior,
        };
        let columns = self.columns.iter().map(column).collect();
        let mut predictor = Predictor { rows: rows.len(), columns, ..Predictor::default() };
        for VaryingGroup { block, grouping, terms } in &self.groups {
            let level = levels_of(grouping, *block)?;
            predictor.varying.extend(terms.iter().map(|VaryingColumn { term, source, centre }| {
                let values =
                    source.as_ref().map(|source| match self.values(source, coded, rows.len()) {
                        values if *centre == 0.0 => values,
                        values => values.iter().map(|value| value - centre).collect(),
                    });
                Varying { block: *block, term: *term, levels: 0, level: level.clone(), values }
            }));
        }
        for smooth in &self.smooths {
            let level = smooth.by.as_ref().map(|by| levels_of(by, smooth.block)).transpose()?;
            predictor.smooths.push(smooth.at(&smooth.arguments_in(coded), level));
        }
        Ok(predictor)
    }

    pub fn values(&self, source: &Source, coded: &[Coded], rows: usize) -> Values {
        let factors = match source {
            Source::Product { factors, .. } => factors,
            Source::Line { smooth, axis } => {
                let smooth = &self.smooths[*smooth];
                return smooth.spline.bin(&smooth.arguments_in(coded)).argument(*axis).collect();
            }
        };
        if let [(coding, level)] = factors[..]
            && let Coded::Levels(codes) = &coded[coding]
        {
            return Values::Indicator { codes: codes.clone(), level };
        }
        let mut values = vec![1.0; rows];
        for &(coding, pick) in factors {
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
        Values::Numbers(values.into())
    }

    /// Such as `zone[attack-left]:air`.
    pub fn name(&self, factors: &[(usize, u32)]) -> String {
        let name = |&(coding, pick): &(usize, u32)| {
            let Coding { variable, basis, .. } = &self.codings[coding];
            match basis {
                Basis::Powers(1) => variable.to_string(),
                Basis::Powers(_) => format!("{variable}[{pick}]"),
                Basis::Levels(levels) => format!("{variable}[{}]", levels[pick as usize]),
            }
        };
        factors
            .iter()
            .map(name)
            .reduce(|all, next| all + ":" + &next)
            .unwrap_or(INTERCEPT.to_owned())
    }

    pub fn is_power(&self, coding: usize) -> bool {
        matches!(self.codings[coding].basis, Basis::Powers(2..))
    }

    /// Whether the column is one of several that only mean something together, as a curve.
    pub fn is_basis(&self, column: usize) -> bool {
        // A program may have added columns of its own to the predictor.
        let Some(FixedColumn { source, .. }) = self.columns.get(column) else { return false };
        matches!(source, Source::Line { .. })
            || source.factors().iter().any(|&(coding, _)| self.is_power(coding))
    }

    /// The names of the covariates that it reads.
    pub fn covariates(&self) -> impl Iterator<Item = &str> {
        let of_smooths = self.smooths.iter().flat_map(|smooth| &smooth.by);
        let groupings = self.groups.iter().map(|group| &group.grouping).chain(of_smooths);
        let readers = self
            .codings
            .iter()
            .map(|coding| &coding.reader)
            .chain(groupings.flat_map(Grouping::readers));
        readers.map(|reader| reader.name.as_str())
    }
}
