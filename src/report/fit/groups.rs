//! How far the levels of each group differ, and which lie at the ends.

use anyhow::Result;

use super::words::{Words, capital, term_label};
use crate::figures::{Figures, LevelEffect, Spread};
use crate::model::Estimate;
use crate::output::{Cell, Table};
use crate::posterior::Interval;
use crate::report::html::Page;

pub fn section(page: &mut Page, figures: &Figures, words: Words) {
    if figures.spreads.is_empty() {
        return;
    }
    page.heading("Groups");
    let (intercepts, slopes): (Vec<_>, Vec<_>) =
        figures.spreads.iter().partition(|spread| spread.slope.is_none());
    for spread in intercepts {
        let [highest, lowest] = extremes(spread, figures);
        page.finding(
            format!("{}, by {}", capital(words.measure(spread.module)), spread.group),
            format!(
                "One {} typically differs from the average by {}. Highest: {highest}. Lowest: {lowest}.",
                spread.group,
                typical(spread, figures)
            ),
        );
    }
    let (of_matches, own): (Vec<_>, Vec<_>) =
        slopes.into_iter().partition(|one| one.is_match_effect);
    if !own.is_empty() {
        page.table("How far each situation's effect varies", &table(&own, figures, words));
    }
    if !of_matches.is_empty() {
        page.details("How far each situation's effect varies by match", |page| {
            page.table("", &table(&of_matches, figures, words));
        });
    }
    page.note(
        "A typical difference is one SD. The highest and the lowest are multiples of the average, \
         and one with little data is pulled towards 1. Where an interval includes 1, the rank may \
         be chance. groups.csv has every level.",
    );
}

/// One SD, as the percentage by which it raises the odds or lengthens the time.
fn typical(spread: &Spread, figures: &Figures) -> Cell {
    let ratio = figures.ratio(spread.module, spread.sd);
    let [a, median, b] =
        [ratio.lower, ratio.median, ratio.upper].map(|end| end.max(end.recip()) - 1.0);
    Cell::percent_interval(Interval { median, lower: a.min(b), upper: a.max(b) }, 0)
}

/// The levels with the highest and the lowest ratio. A higher rate is a shorter time.
fn extremes(spread: &Spread, figures: &Figures) -> [String; 2] {
    let mut ends = spread
        .extremes
        .each_ref()
        .map(|(name, effect)| (name, figures.ratio(spread.module, *effect)));
    ends.sort_by(|a, b| b.1.median.total_cmp(&a.1.median));
    ends.map(|(name, ratio)| format!("{name}, ×{}", Cell::interval(ratio, 2)))
}

fn table(spreads: &[&Spread], figures: &Figures, words: Words) -> Table {
    let mut table = Table::new(["Situation", "Typical difference", "Highest", "Lowest"]);
    for group in spreads.chunk_by(|a, b| (a.module, &a.group) == (b.module, &b.group)) {
        table.group(format!("{}, by {}", capital(words.measure(group[0].module)), group[0].group));
        for spread in group {
            let label = term_label(spread.slope.as_deref().unwrap_or_default(), spread.step);
            let [highest, lowest] = extremes(spread, figures).map(Cell::from);
            table.row([label.into(), typical(spread, figures), highest, lowest]);
        }
    }
    table
}

/// Each level's effects, on the model's own scale. One that the data cannot inform has empty cells.
pub fn groups_csv(levels: &[LevelEffect]) -> Result<Vec<u8>> {
    let mut table = Table::new([
        "module", "group", "term", "level", "id", "rows", "mean", "sd", "median", "q2.5", "q97.5",
        "ess_bulk", "ess_tail", "rhat",
    ]);
    for LevelEffect { module, group, term, level, id, rows, estimate } in levels {
        let Estimate { quantity, mean, sd, interval, convergence } = estimate;
        let names = [&module.to_string(), group, term, level, id].map(Cell::from);
        let numbers = [*mean, *sd, interval.median, interval.lower, interval.upper].map(Some);
        let checks = [convergence.ess_bulk, convergence.ess_tail, convergence.rhat];
        let numbers = numbers.into_iter().chain(checks).filter(|_| quantity.informed);
        let numbers = numbers.map(|number| Cell::number(number.unwrap_or(f64::NAN), 4));
        table.row(names.into_iter().chain([Cell::from(*rows)]).chain(numbers));
    }
    table.to_csv()
}
