//! Whole numbers with limits.

use serde::{Deserialize, Serialize};

use crate::fault;

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "i64")]
pub struct Count<const MIN: usize, const MAX: usize>(usize);

impl<const MIN: usize, const MAX: usize> Count<MIN, MAX> {
    pub fn new(number: i64) -> anyhow::Result<Self> {
        match usize::try_from(number) {
            Ok(count) if (MIN..=MAX).contains(&count) => Ok(Self(count)),
            _ => anyhow::bail!(fault!(
                "{number} is out of range";
                "give a whole number from {MIN} to {MAX}"
            )),
        }
    }

    /// For defaults, which are in range.
    pub(super) fn of(count: usize) -> Self {
        Self(count)
    }

    pub fn get(self) -> usize {
        self.0
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<i64> for Count<MIN, MAX> {
    type Error = anyhow::Error;

    fn try_from(number: i64) -> anyhow::Result<Self> {
        Self::new(number)
    }
}
