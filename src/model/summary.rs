//! Each reported quantity's estimate, and whether the draws can be trusted.

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::Statistics;

use crate::design::{Quantity, Role};
use crate::posterior::{Convergence, Draws, Interval};

pub const MAX_RHAT: f64 = 1.01;
pub const MIN_ESS: f64 = 400.0;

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
    /// What `summary.csv` lists.
    pub estimates: Vec<Estimate>,
    /// The groups' levels, and the coefficients of smooths and polynomials.
    pub unlisted: Vec<Estimate>,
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
        let all: Vec<Estimate> = quantities.par_iter().map(estimate).collect::<Result<_>>()?;
        let (unlisted, estimates) =
            all.into_iter().partition(|one| matches!(one.quantity.role, Role::Level | Role::Basis));
        Ok(Self { estimates, unlisted })
    }

    pub fn all(&self) -> impl Iterator<Item = &Estimate> + Clone {
        self.estimates.iter().chain(&self.unlisted)
    }

    /// The estimate of a term, such as `("success", "air")`.
    pub fn get(&self, module: &str, term: &str) -> Option<&Estimate> {
        self.all()
            .find(|estimate| estimate.quantity.module == module && estimate.quantity.term == term)
    }

    pub fn worst(&self) -> Worst {
        let all = || self.all().map(|estimate| estimate.convergence);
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
