//! A column of a design matrix.

use std::sync::Arc;

use super::{ModuleDesign, Normal};

#[derive(Clone, Debug)]
pub struct Column {
    pub term: String,
    pub values: Values,
    /// `None` for the default prior.
    pub prior: Option<Normal>,
}

/// One value for each row. A factor's indicators share its codes, so that a league's stay small.
#[derive(Clone, Debug)]
pub enum Values {
    Numbers(Vec<f64>),
    Indicator { codes: Arc<[u16]>, level: u16 },
}

impl Column {
    pub fn new(term: &str, values: Vec<f64>) -> Self {
        Self { term: term.to_owned(), values: Values::Numbers(values), prior: None }
    }

    /// Whether the two are indicators of one factor.
    pub fn shares_codes(&self, other: &Self) -> bool {
        match (&self.values, &other.values) {
            (Values::Indicator { codes, .. }, Values::Indicator { codes: others, .. }) => {
                Arc::ptr_eq(codes, others)
            }
            _ => false,
        }
    }
}

impl ModuleDesign {
    /// Adds the columns, times their coefficients, to each row's total. A factor takes one pass.
    pub(super) fn add_columns(&self, coefficients: &[f64], totals: &mut [f64]) {
        let mut coefficients = coefficients.iter();
        for factor in self.columns.chunk_by(Column::shares_codes) {
            let mut by_level = Vec::new();
            for (column, b) in factor.iter().zip(&mut coefficients) {
                match &column.values {
                    Values::Numbers(values) => {
                        totals.iter_mut().zip(values).for_each(|(total, x)| *total += x * b)
                    }
                    Values::Indicator { level, .. } => {
                        by_level.resize(by_level.len().max(usize::from(*level) + 1), 0.0);
                        by_level[usize::from(*level)] = *b;
                    }
                }
            }
            if let Values::Indicator { codes, .. } = &factor[0].values {
                for (total, &code) in totals.iter_mut().zip(codes.iter()) {
                    *total += by_level.get(usize::from(code)).unwrap_or(&0.0);
                }
            }
        }
    }
}

impl Values {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &f64> + Clone {
        let rows = match self {
            Self::Numbers(values) => values.len(),
            Self::Indicator { codes, .. } => codes.len(),
        };
        (0..rows).map(|row| &self[row])
    }
}

impl std::ops::Index<usize> for Values {
    type Output = f64;

    #[inline]
    fn index(&self, row: usize) -> &f64 {
        match self {
            Self::Numbers(values) => &values[row],
            Self::Indicator { codes, level } if codes[row] == *level => &1.0,
            Self::Indicator { .. } => &0.0,
        }
    }
}

impl FromIterator<f64> for Values {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::Numbers(values.into_iter().collect())
    }
}
