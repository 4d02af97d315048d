//! A column of a design matrix.

use std::f64::consts::TAU;
use std::sync::Arc;

/// A column whose coefficient has a prior of its own.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub values: Values,
    pub prior: Prior,
}

/// A normal prior.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prior {
    pub mean: f64,
    pub sd: f64,
}

/// One value for each row. A factor's indicators share its codes, so that they stay small.
#[derive(Clone, Debug)]
pub enum Values {
    Numbers(Arc<[f64]>),
    Indicator { codes: Arc<[u32]>, level: u32 },
}

impl Prior {
    pub const STANDARD: Self = Self { mean: 0.0, sd: 1.0 };

    pub fn precision(self) -> f64 {
        self.sd.powi(-2)
    }

    pub fn log_density(self, x: f64) -> f64 {
        -((x - self.mean) / self.sd).powi(2) / 2.0 - (self.sd * TAU.sqrt()).ln()
    }
}

impl Column {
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

impl Values {
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &f64> + Clone {
        let rows = match self {
            Self::Numbers(values) => values.len(),
            Self::Indicator { codes, .. } => codes.len(),
        };
        (0..rows).map(|row| &self[row])
    }

    /// Whether every value is 0 or 1.
    pub fn is_flag(&self) -> bool {
        self.iter().all(|&value| value == 0.0 || value == 1.0)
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
