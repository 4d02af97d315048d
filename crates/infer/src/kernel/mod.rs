//! A submodel's log-likelihood and its gradient, fast, and at several points at once.

mod evaluation;
mod grouping;
mod piecewise;
mod smooths;
mod tables;
mod weibull;

use std::array::from_fn;

use crate::lanes::{Lanes, lane, vectorised};
use crate::model::Submodel;
use evaluation::Evaluation;
pub use grouping::Partition;
use tables::Tables;
use weibull::Weibull;

/// A log-likelihood in each lane, and its gradient unless that was not asked for.
pub type Evaluated<const L: usize> = (Lanes<L>, Vec<Lanes<L>>);

pub struct Kernel {
    /// `None` for a family that is no sum of exps.
    tables: Option<Tables>,
}

impl Kernel {
    pub fn new(submodel: &Submodel) -> Self {
        Self { tables: Tables::new(submodel) }
    }

    /// At a θ of the submodel that it was made for.
    pub fn evaluate<const L: usize, const GRADIENT: bool>(
        &self,
        submodel: &Submodel,
        theta: &[Lanes<L>],
    ) -> Evaluated<L> {
        let fast = self.tables.as_ref().and_then(|tables| tables.evaluate::<L, GRADIENT>(theta));
        fast.unwrap_or_else(|| {
            let each: [(f64, Vec<f64>); L] = from_fn(|index| {
                let own = lane(theta, index);
                let tables = self.tables.as_ref().filter(|_| L > 1);
                match tables.and_then(|tables| tables.evaluate::<1, true>(own.as_chunks().0)) {
                    Some(([value], gradient)) => (value, gradient.into_flattened()),
                    None => submodel.gradient(&own),
                }
            });
            let slopes = (0..theta.len()).filter(|_| GRADIENT).map(|j| from_fn(|i| each[i].1[j]));
            (from_fn(|i| each[i].0), slopes.collect())
        })
    }
}

impl Tables {
    /// `None` if exp might overflow in any lane.
    fn evaluate<const L: usize, const GRADIENT: bool>(
        &self,
        own: &[Lanes<L>],
    ) -> Option<Evaluated<L>> {
        let mut theta = if self.weibull.is_some() { Weibull::to_kernel(own) } else { own.to_vec() };
        theta.resize(self.statistic.len(), [0.0; L]);
        self.smooths.iter().for_each(|smooth| smooth.tabulate(&mut theta));
        let mut evaluated = vectorised(
            #[inline(always)]
            |is_fused| Evaluation::<L, GRADIENT> { tables: self, theta }.run(is_fused),
        )?;
        self.smooths
            .iter()
            .filter(|_| GRADIENT)
            .for_each(|smooth| smooth.backpropagate(&mut evaluated.1));
        evaluated.1.truncate(own.len());
        self.weibull.iter().for_each(|weibull| weibull.correct(own, &mut evaluated));
        Some(evaluated)
    }
}
