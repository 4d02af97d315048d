//! The `model.hazard` table: a piecewise hazard's intervals, where they are not to be learnt.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::fault;
use crate::infer::model::Intervals;

const MAX_CUTS: usize = 19;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HazardConfig {
    /// The seconds at which one interval ends and the next starts.
    pub cuts: Vec<f64>,
    /// The start of the interval whose ratio is 1: 0, or one of the cuts.
    pub reference: f64,
}

impl HazardConfig {
    pub fn of(Intervals { starts, reference }: &Intervals) -> Self {
        Self { cuts: starts[1..].to_vec(), reference: starts[*reference] }
    }

    pub(super) fn intervals(&self) -> Result<Intervals> {
        let starts = [&[0.0], &self.cuts[..]].concat();
        let reference = starts.iter().take_while(|&&start| start != self.reference).count();
        let rises = starts.is_sorted_by(|a, b| a < b && b.is_finite());
        ensure!(
            rises && self.cuts.len() <= MAX_CUTS && reference < starts.len(),
            fault!(
                "`hazard` does not divide time into intervals";
                "give up to {MAX_CUTS} rising `cuts` above 0, and 0 or one of them as `reference`"
            )
        );
        Ok(Intervals { starts, reference })
    }
}
