//! `summary.csv`.

use anyhow::Result;
use polars_core::df;

use crate::model::{Estimate, Summary};
use crate::output::csv_bytes;

/// The summaries of some named fits. A term that the data cannot inform has empty cells.
pub fn summary_csv(fits: &[(&str, &Summary)]) -> Result<Vec<u8>> {
    let rows = || {
        fits.iter().flat_map(|&(fit, summary)| {
            summary.estimates.iter().map(move |estimate| (fit, estimate))
        })
    };
    let numbers = |value: fn(&Estimate) -> Option<f64>| -> Vec<Option<f64>> {
        rows().map(|(_, estimate)| value(estimate).filter(|_| estimate.quantity.informed)).collect()
    };
    csv_bytes(&df!(
        "fit" => rows().map(|(fit, _)| fit).collect::<Vec<_>>(),
        "module" => rows().map(|(_, estimate)| estimate.quantity.module.as_str()).collect::<Vec<_>>(),
        "term" => rows().map(|(_, estimate)| estimate.quantity.term.as_str()).collect::<Vec<_>>(),
        "mean" => numbers(|estimate| Some(estimate.mean)),
        "sd" => numbers(|estimate| Some(estimate.sd)),
        "median" => numbers(|estimate| Some(estimate.interval.median)),
        "q2.5" => numbers(|estimate| Some(estimate.interval.lower)),
        "q97.5" => numbers(|estimate| Some(estimate.interval.upper)),
        "ess_bulk" => numbers(|estimate| estimate.convergence.ess_bulk),
        "ess_tail" => numbers(|estimate| estimate.convergence.ess_tail),
        "rhat" => numbers(|estimate| estimate.convergence.rhat),
    )?)
}
