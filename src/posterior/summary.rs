//! Each reported quantity's estimate, and whether the draws can be trusted.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::{Convergence, Draws, quantile};
use crate::design::Quantity;

pub const MAX_RHAT: f64 = 1.01;
pub const MIN_ESS: f64 = 400.0;

#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub median: f64,
    /// The 2.5% quantile.
    pub lower: f64,
    /// The 97.5% quantile.
    pub upper: f64,
}

impl Interval {
    pub fn of(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let [lower, median, upper] = [0.025, 0.5, 0.975].map(|p| quantile(&values, p));
        Self { median, lower, upper }
    }
}

#[derive(Clone, Debug)]
pub struct Estimate {
    pub quantity: Quantity,
    pub mean: f64,
    pub sd: f64,
    pub interval: Interval,
    pub convergence: Convergence,
}

#[derive(Clone, Debug)]
pub struct Summary {
    pub estimates: Vec<Estimate>,
}

/// The worst diagnostics over all quantities. One that is undefined counts as the worst possible.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Worst {
    pub rhat: f64,
    pub ess_bulk: f64,
    pub ess_tail: f64,
}

impl Worst {
    pub fn has_converged(&self) -> bool {
        self.rhat <= MAX_RHAT && self.ess_bulk.min(self.ess_tail) >= MIN_ESS
    }
}

impl Summary {
    pub fn new(quantities: &[Quantity], draws: &Draws) -> Result<Self> {
        let estimate = |quantity: &Quantity| {
            let chains = draws.column(&quantity.column)?;
            let values = chains.concat();
            let (mean, sd) = (values.iter().mean(), values.iter().std_dev());
            Ok(Estimate {
                quantity: quantity.clone(),
                mean,
                sd,
                interval: Interval::of(values),
                convergence: Convergence::of(&chains),
            })
        };
        Ok(Self { estimates: quantities.par_iter().map(estimate).collect::<Result<_>>()? })
    }

    /// The estimate of a term, such as `("success", "air")`.
    pub fn get(&self, module: &str, term: &str) -> Option<&Estimate> {
        self.estimates
            .iter()
            .find(|estimate| estimate.quantity.module == module && estimate.quantity.term == term)
    }

    pub fn worst(&self) -> Worst {
        let all = || self.estimates.iter().map(|estimate| estimate.convergence);
        let least = |ess: fn(Convergence) -> Option<f64>| {
            all().map(|each| ess(each).unwrap_or(0.0)).fold(f64::INFINITY, f64::min)
        };
        Worst {
            rhat: all().map(|each| each.rhat.unwrap_or(f64::INFINITY)).fold(0.0, f64::max),
            ess_bulk: least(|each| each.ess_bulk),
            ess_tail: least(|each| each.ess_tail),
        }
    }
}
