//! The rankings of `compare`, for the terminal and as `comparison.csv`.

use anyhow::Result;

use crate::compare::{Comparison, Criterion, Ranking};
use crate::output::{Cell, Table, printable};

/// A difference is called clear beyond this many standard errors.
const CLEAR: f64 = 2.0;

/// The rankings of the only fit, or over all teams.
pub fn comparison_text(comparison: &Comparison) -> String {
    let header = ["", "elpd", "difference", "SE", "per 1,000", "largest k", "k too high", ""];
    let (mut table, rankings) = (Table::new(header), &comparison.rankings);
    let Some(first) = rankings.first() else { return String::new() };
    for ranking in rankings.iter().filter(|ranking| ranking.fit == first.fit) {
        let Ranking { module, observations, matches, .. } = ranking;
        let left_out = match ranking.criterion {
            Criterion::Loo => "PSIS-LOO",
            Criterion::HeldOut => "held-out matches",
        };
        table.group(format!("{module}, {left_out} (n = {observations}, matches = {matches})"));
        for (place, rank) in ranking.ranks.iter().enumerate() {
            let behind = |value: f64| (place > 0).then(|| Cell::number(value, 1)).into();
            let verdict = match rank.standard_error {
                _ if place == 0 => "best",
                Some(error) if -rank.difference > CLEAR * error => "worse",
                _ => "not clearly worse",
            };
            table.row([
                (&rank.spec).into(),
                Cell::number(rank.elpd, 1),
                behind(rank.difference),
                behind(rank.standard_error.unwrap_or(f64::NAN)),
                behind(1000.0 * rank.difference / *observations as f64),
                rank.largest_k.map(|k| Cell::number(k, 2)).into(),
                rank.largest_k.map(|_| Cell::from(rank.unreliable)).into(),
                verdict.into(),
            ]);
        }
    }
    format!(
        "{}: log predictive density (elpd), with standard errors clustered by match\n{}",
        printable(&first.fit),
        table.to_text()
    )
}

pub fn comparison_csv(comparison: &Comparison) -> Result<Vec<u8>> {
    let mut table = Table::new([
        "fit",
        "module",
        "criterion",
        "rank",
        "spec",
        "elpd",
        "difference",
        "se",
        "observations",
        "matches",
        "largest_k",
        "k_too_high",
    ]);
    for ranking in &comparison.rankings {
        for (rank, place) in ranking.ranks.iter().zip(1usize..) {
            let number = |value: Option<f64>| value.map(|value| Cell::number(value, 2)).into();
            table.row([
                (&ranking.fit).into(),
                ranking.module.to_string().into(),
                if ranking.criterion == Criterion::Loo { "psis_loo" } else { "held_out" }.into(),
                place.into(),
                (&rank.spec).into(),
                number(Some(rank.elpd)),
                number(Some(rank.difference)),
                number(rank.standard_error),
                ranking.observations.into(),
                ranking.matches.into(),
                number(rank.largest_k),
                rank.largest_k.map(|_| Cell::from(rank.unreliable)).into(),
            ]);
        }
    }
    table.to_csv()
}
