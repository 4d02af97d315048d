//! A fit's estimates, for the terminal and as `summary.csv`.

use anyhow::Result;
use polars::prelude::*;

use super::number;
use crate::design::Module;
use crate::fit::TeamFit;
use crate::output::{csv_bytes, text_table};
use crate::posterior::{Estimate, Interval, Summary};
use crate::rows::Clock;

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

/// A fit in the manner of the paper's tables: medians and 95% intervals, module by module.
pub fn fit_text(fit: &TeamFit) -> String {
    let record = &fit.record;
    let clock = match record.clock {
        Clock::InPlay => "in-play",
        Clock::TeamGap => "team-gap",
    };
    let formation = record.formation.as_deref().unwrap_or("any formation");
    let mut text = format!("{}, {formation}, {clock} clock\n{}\n", record.fit, record.audit)
        .replace(|c: char| c.is_control() && c != '\n', " ");
    let of_module = |name: String| {
        fit.summary.estimates.iter().filter(move |estimate| {
            estimate.quantity.module == name && !estimate.quantity.is_effect()
        })
    };
    for module in Module::ALL {
        let Some(observations) = record.observations.get(&module.to_string()) else { continue };
        text += &section(
            &format!("{module}: {} ({observations} observations)", module.meaning()),
            of_module(module.to_string()).map(|estimate| row(fit, estimate)),
        );
    }
    text += &section(
        "effects: spread between positions, in log-odds",
        of_module("effects".to_owned()).map(|estimate| row(fit, estimate)),
    );
    let centred = fit
        .figures
        .centred_effects
        .iter()
        .map(|(quantity, interval)| cells(quantity.label(), interval));
    text += &section("effects: each position against the team's mean, in log-odds", centred);

    let (sampler, worst) = (&record.sampler, &record.diagnostics);
    let accepted = sampler
        .acceptance
        .map_or(String::new(), |share| format!(" ({:.0}% accepted)", 100.0 * share));
    let fallback = sampler.fallback.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
    text + &format!(
        "\n{} {}{accepted}{fallback}: {} chains of {} draws, R-hat ≤ {:.3}, bulk ESS ≥ {:.0}, tail ESS ≥ {:.0}\n",
        record.engine,
        sampler.method,
        record.chains,
        record.draws_per_chain,
        worst.rhat,
        worst.ess_bulk,
        worst.ess_tail
    )
}

fn section(title: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut rows: Vec<Vec<String>> = rows.collect();
    let Some(width) = rows.iter().map(Vec::len).max() else { return String::new() };
    let header = ["", "median", "2.5%", "97.5%", "seconds per pass", "mean spell"];
    rows.insert(0, header[..width].iter().map(|&name| name.to_owned()).collect());
    format!("\n{title}\n{}", text_table(&rows, 1))
}

fn cells(term: String, interval: &Interval) -> Vec<String> {
    vec![
        format!("  {term}"),
        number(interval.median),
        number(interval.lower),
        number(interval.upper),
    ]
}

fn row(fit: &TeamFit, estimate: &Estimate) -> Vec<String> {
    let quantity = &estimate.quantity;
    if !quantity.informed {
        return vec![format!("  {}", quantity.term), "not informed".to_owned()];
    }
    let mut row = cells(quantity.term.clone(), &estimate.interval);
    let mean_spell =
        fit.figures.mean_spells.iter().find(|(term, _)| {
            *term == quantity.term && quantity.module == Module::Holding.to_string()
        });
    if let Some((_, seconds)) = mean_spell {
        row.extend(
            [(-estimate.interval.median).exp(), *seconds].map(|seconds| format!("{seconds:.1}")),
        );
    }
    row
}
