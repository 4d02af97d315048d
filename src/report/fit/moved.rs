//! What an update changed.

use anyhow::Result;

use super::words::{listed, matches};
use crate::output::{Cell, Table};
use crate::report::decimals;
use crate::report::html::Page;
use crate::runs::{MovedTerm, Movement, SavedFit};

/// The largest shifts that are shown, in all. Each fit gets at least two.
const SHOWN: usize = 10;

fn movements(fits: &[SavedFit]) -> impl Iterator<Item = (&SavedFit, &Movement)> {
    fits.iter().filter_map(|fit| Some((fit, fit.movement.as_ref()?)))
}

/// New matches move the edges of a hazard's steps, so those cannot be compared.
fn comparable<'a>(
    fit: &'a SavedFit,
    movement: &'a Movement,
) -> impl Iterator<Item = &'a MovedTerm> {
    let quantities = fit.summary.estimates.iter().map(|estimate| &estimate.quantity);
    let steps: Vec<_> = quantities.filter(|quantity| quantity.is_hazard_step()).collect();
    movement.terms.iter().filter(move |moved| {
        !steps.iter().any(|step| step.module == moved.module && step.term == moved.term)
    })
}

fn headline(fit: &SavedFit, movement: &Movement) -> String {
    let new = comparable(fit, movement).filter(|term| term.before.is_none());
    let mut names: Vec<&str> = new
        .map(|term| {
            term.term
                .strip_prefix("effect[")
                .and_then(|unit| unit.strip_suffix(']'))
                .unwrap_or(&term.term)
        })
        .collect();
    names.sort_unstable();
    names.dedup();
    let (fit, added) = (&fit.record.fit, matches(movement.new_matches));
    match (movement.earlier_matches, &names[..]) {
        (0, _) => format!("{fit}: fitted for the first time, on {added}"),
        (earlier, []) => format!("{fit}: {added} added to {earlier}"),
        (earlier, _) => format!("{fit}: {added} added to {earlier}. New: {}", listed(&names)),
    }
}

fn largest(fits: &[SavedFit]) -> Table {
    let mut table = Table::new(["Term", "Before", "Now", "Shift in SDs"]);
    for (fit, movement) in movements(fits) {
        table.group(headline(fit, movement));
        for term in comparable(fit, movement).take((SHOWN / fits.len()).max(2)) {
            let (Some(before), Some(shift)) = (term.before, term.shift()) else { continue };
            let decimals = decimals((term.after.upper - term.after.lower) / 4.0);
            let name = format!("{} {}", term.module, term.term);
            table.row([
                name.into(),
                Cell::interval(before, decimals),
                Cell::interval(term.after, decimals),
                Cell::number(shift, 1),
            ]);
        }
    }
    table
}

const SCALE: &str = "The largest shifts, on the model's own scale and in SDs of the earlier posterior. \
    Effects are set against their team's mean. A shift of under 0.1 may be only the sampler's noise.";

pub fn section(page: &mut Page, fits: &[SavedFit]) {
    if movements(fits).next().is_some() {
        page.heading("What moved").table("", &largest(fits)).note(SCALE);
    }
}

pub fn moved_text(fits: &[SavedFit]) -> String {
    format!("{}\n{SCALE}\n", largest(fits).to_text())
}

/// Every term before and after an update.
pub fn moved_csv(fits: &[SavedFit]) -> Result<Vec<u8>> {
    let mut table = Table::new([
        "fit",
        "module",
        "term",
        "before_median",
        "before_q2.5",
        "before_q97.5",
        "median",
        "q2.5",
        "q97.5",
        "shift_sds",
    ]);
    for (fit, movement) in movements(fits) {
        for moved @ MovedTerm { module, term, before, after } in &movement.terms {
            let quantiles = [*before, Some(*after)].into_iter().flat_map(|interval| {
                interval.map_or([f64::NAN; 3], |one| [one.median, one.lower, one.upper])
            });
            let numbers = quantiles.chain(moved.shift()).map(|number| Cell::number(number, 2));
            table.row([&fit.record.fit, module, term].map(Cell::from).into_iter().chain(numbers));
        }
    }
    table.to_csv()
}
