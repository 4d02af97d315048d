//! The posterior under several priors, in the layout of the paper's Tables 9 to 14.

use anyhow::Result;

use super::{
    Exhibit, add_by_module, clock_name, interval_cell, module_rank, save_exhibits, warn_of,
};
use crate::config::Priors;
use crate::design::Quantity;
use crate::events::Position;
use crate::output::{Cell, OutputFolder, Table};
use crate::posterior::Interval;
use crate::report::diagnosis::{power_table, power_verdict};
use crate::report::html::Page;
use crate::report::svg::{Axis, Forest};
use crate::study::{Refits, Sensitivity, Shift};

const TEAMS_ABREAST: usize = 4;
const SHIFTS_DRAWN: usize = 12;

/// What sets a prior apart from the first.
fn prior_label(priors: &[Priors], index: usize) -> String {
    let (prior, reference) = (priors[index], priors[0]);
    let keys = [
        ("coefficient SD", prior.coefficient_sd, reference.coefficient_sd),
        ("effect SD rate", prior.effect_sd_rate, reference.effect_sd_rate),
        ("LKJ shape", prior.lkj, reference.lkj),
    ];
    let shown = keys.iter().filter(|key| index == 0 || key.1 != key.2);
    shown.map(|(name, value, _)| format!("{name} {}", value.get())).collect::<Vec<_>>().join(", ")
}

fn reading(shift: &Shift) -> &'static str {
    match (shift.matters(), shift.is_beyond_noise()) {
        (true, _) => "the prior matters",
        (false, true) => "real, but small",
        (false, false) => "within Monte Carlo error",
    }
}

/// The modules and terms of some fits, single effects aside, with positions from goalkeeper to striker.
pub(super) fn terms<'a>(all: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<(&'a str, &'a str)> {
    let mut terms: Vec<(&str, &str)> = Vec::new();
    for term in all {
        terms.extend((!terms.contains(&term)).then_some(term));
    }
    let position = |term: &str| Position::named(term.strip_prefix("position[")?).ok();
    terms.sort_by_key(|&(module, term)| {
        (module_rank(module), position(term).is_none(), position(term))
    });
    terms
}

pub(super) fn shown_terms(fit: &Refits) -> impl Iterator<Item = (&str, &str)> {
    let quantities = fit.summaries[0].estimates.iter().map(|estimate| &estimate.quantity);
    quantities.filter(|one| !one.is_effect()).map(|one| (&*one.module, &*one.term))
}

pub(super) fn estimate_cell(fit: &Refits, prior: usize, (module, term): (&str, &str)) -> Cell {
    match fit.summaries[prior].get(module, term) {
        Some(estimate) if estimate.quantity.informed => interval_cell(estimate.interval),
        Some(_) => "not informed".into(),
        None => Cell::default(),
    }
}

/// Teams of one formation go side by side.
fn panels(study: &Sensitivity) -> Vec<Vec<&Refits>> {
    let mut panels: Vec<Vec<&Refits>> = Vec::new();
    for fit in &study.fits {
        let has_room = |panel: &&mut Vec<&Refits>| {
            panel[0].formation == fit.formation && panel.len() < TEAMS_ABREAST
        };
        match panels.iter_mut().find(has_room) {
            Some(panel) => panel.push(fit),
            None => panels.push(vec![fit]),
        }
    }
    panels
}

fn estimate_tables(study: &Sensitivity) -> Vec<Exhibit> {
    let (mut exhibits, panels) = (Vec::new(), panels(study));
    for (prior, panel) in
        (0..study.priors.len()).flat_map(|prior| panels.iter().map(move |one| (prior, one)))
    {
        let mut table = Table::new(["Term"].into_iter().chain(panel.iter().map(|fit| &*fit.name)));
        let row = |term: (&'_ str, &'_ str)| {
            [term.1.into()]
                .into_iter()
                .chain(panel.iter().map(|fit| estimate_cell(fit, prior, term)))
                .collect()
        };
        let terms = terms(panel.iter().flat_map(|fit| shown_terms(fit)));
        add_by_module(&mut table, terms.into_iter().map(|term| (term.0, row(term))));
        let caption = format!(
            "Posterior medians and 95% intervals with {}{}, by the {} clock.",
            prior_label(&study.priors, prior),
            panel[0].formation.as_ref().map_or(String::new(), |name| format!(", in a {name}")),
            clock_name(study.config.model.clock)
        );
        exhibits.push(Exhibit {
            stem: format!("estimates-{}", exhibits.len() + 1),
            caption,
            table,
        });
    }
    exhibits
}

/// Each parameter's largest shift beside its Monte Carlo error, for some fits side by side.
pub(super) fn shift_table(panel: &[&Refits], stem: String) -> Exhibit {
    let mut table =
        Table::new(["Term"].into_iter().chain(panel.iter().flat_map(|_| ["Shift", "Error"])));
    table.spans([("", 1)].into_iter().chain(panel.iter().map(|fit| (&*fit.name, 2))));
    let cells = |fit: &Refits, (module, term): (&str, &str)| {
        let is_it = |one: &Quantity| one.module == module && one.term == term;
        let Some(shift) = fit.shifts.iter().find(|shift| is_it(&shift.quantity)) else {
            return Default::default();
        };
        let size = Cell::number(shift.size, 2);
        [if shift.matters() { size.strong() } else { size }, Cell::number(shift.error, 2)]
    };
    let rows = terms(panel.iter().flat_map(|fit| shown_terms(fit))).into_iter().map(|term| {
        (
            term.0,
            [term.1.into()]
                .into_iter()
                .chain(panel.iter().flat_map(|fit| cells(fit, term)))
                .collect(),
        )
    });
    add_by_module(&mut table, rows);
    let caption = "The largest shift of each posterior mean under another prior, and its Monte Carlo error, in posterior SDs. Those that matter are in bold.";
    Exhibit { stem, caption: caption.to_owned(), table }
}

pub(super) fn overview(study: &Sensitivity) -> Table {
    let mut table = Table::new(["Fit", "Moves most", "With", "Shift", "Error", "Reading"]);
    for (fit, shift) in study.fits.iter().filter_map(|fit| Some((fit, fit.largest_shift()?))) {
        let [size, error] = [shift.size, shift.error].map(|value| Cell::number(value, 2));
        let with = prior_label(&study.priors, shift.prior).into();
        table.row([
            (&fit.name).into(),
            shift.quantity.label().into(),
            with,
            size,
            error,
            reading(shift).into(),
        ]);
    }
    table
}

/// A headline, and the numbers behind it.
fn verdict(study: &Sensitivity) -> (&'static str, String) {
    let shifts = || study.fits.iter().flat_map(|fit| &fit.shifts);
    let (all, mattering) = (shifts().count(), shifts().filter(|shift| shift.matters()).count());
    let detail = format!(
        "{mattering} of {all} estimates move by a quarter of a posterior SD or more, beyond Monte Carlo error."
    );
    (
        if mattering == 0 {
            "These priors change no conclusion"
        } else {
            "Some estimates depend on the prior"
        },
        detail,
    )
}

pub fn sensitivity_text(study: &Sensitivity) -> String {
    let tables = estimate_tables(study)
        .into_iter()
        .map(|one| format!("{}\n{}\n", one.caption, one.table.to_text()));
    let (headline, detail) = verdict(study);
    let overview = overview(study).to_text();
    tables.collect::<String>()
        + &format!(
            "Shifts of the posterior mean, in posterior SDs\n{overview}\n{headline}: {detail}\n"
        )
}

/// `estimates.csv` and `shifts.csv`, with a row for each quantity.
pub(super) fn long_tables(study: &Sensitivity) -> [Table; 2] {
    let keys = ["coefficient_sd", "effect_sd_rate", "lkj"];
    let header = |rest: &'static [&'static str]| {
        ["fit", "module", "term"].into_iter().chain(keys).chain(rest.iter().copied())
    };
    let mut estimates = Table::new(header(&["mean", "sd", "median", "q2.5", "q97.5", "ess_bulk"]));
    let mut shifts = Table::new(header(&["shift", "error", "reading"]));
    for fit in &study.fits {
        let row = |quantity: &Quantity, prior: usize, numbers: Vec<f64>| {
            let Priors { coefficient_sd, effect_sd_rate, lkj } = study.priors[prior];
            let numbers = [coefficient_sd, effect_sd_rate, lkj]
                .map(|key| key.get())
                .into_iter()
                .chain(numbers);
            let labels = [&fit.name, &quantity.module, &quantity.term].map(Cell::from);
            labels.into_iter().chain(numbers.map(|number| Cell::number(number, 4)))
        };
        for (prior, summary) in fit.summaries.iter().enumerate() {
            for one in summary.estimates.iter().filter(|one| one.quantity.informed) {
                let (Interval { median, lower, upper }, ess) =
                    (one.interval, one.convergence.ess_bulk);
                estimates.row(row(
                    &one.quantity,
                    prior,
                    vec![one.mean, one.sd, median, lower, upper, ess.unwrap_or(f64::NAN)],
                ));
            }
        }
        for shift in &fit.shifts {
            shifts.row(
                row(&shift.quantity, shift.prior, vec![shift.size, shift.error])
                    .chain([reading(shift).into()]),
            );
        }
    }
    [estimates, shifts]
}

fn shift_chart(fit: &Refits) -> Forest {
    let mut shifts: Vec<&Shift> = fit.shifts.iter().collect();
    shifts.sort_by(|a, b| b.size.abs().total_cmp(&a.size.abs()));
    let row = |shift: &&Shift| {
        let [lower, upper] = [-2.0, 2.0].map(|errors| shift.size + errors * shift.error);
        (shift.quantity.label(), [Interval { median: shift.size, lower, upper }])
    };
    let reach = shifts.iter().map(|shift| shift.size.abs() + 2.0 * shift.error).fold(0.5, f64::max);
    let axis = Axis::new("Shift, in posterior SDs").range(-reach, reach);
    Forest::new(axis).reference(0.0).rows(shifts.iter().take(SHIFTS_DRAWN).map(row))
}

/// Which fits cannot be trusted, and why.
pub fn sensitivity_doubts(study: &Sensitivity) -> Vec<String> {
    let doubts = study.fits.iter().flat_map(|fit| fit.doubts.iter().map(move |doubt| (fit, doubt)));
    doubts
        .map(|(fit, (prior, doubt))| {
            format!("{} with {}: {doubt}", fit.name, prior_label(&study.priors, *prior))
        })
        .collect()
}

pub fn save_sensitivity(study: &Sensitivity, out: &OutputFolder) -> Result<()> {
    let (estimates, panels) = (estimate_tables(study), panels(study));
    let shifts: Vec<Exhibit> = panels
        .iter()
        .zip(1..)
        .map(|(panel, number)| shift_table(panel, format!("shifts-{number}")))
        .collect();
    save_exhibits(None, &estimates.iter().chain(&shifts).collect::<Vec<_>>(), out)?;
    for (name, table) in ["estimates.csv", "shifts.csv"].into_iter().zip(long_tables(study)) {
        out.write(name, &table.to_csv()?)?;
    }

    let (config, (headline, detail)) = (&study.config, verdict(study));
    let subtitle = format!(
        "{} priors, {} clock, {} engine, seed {}",
        study.priors.len(),
        clock_name(config.model.clock),
        config.sampler.engine,
        config.sampler.seed.get()
    );
    let mut page = Page::new("Prior sensitivity", subtitle);
    warn_of(&mut page, sensitivity_doubts(study));
    let others: Vec<String> =
        (1..study.priors.len()).map(|prior| prior_label(&study.priors, prior)).collect();
    page.heading("What moved").finding(headline, detail).paragraph(format!(
        "The reference prior has {}. Each other prior changes one of them: {}. Every fit has its own seed, so even a prior that changes nothing shows shifts of a few Monte Carlo errors.",
        prior_label(&study.priors, 0),
        others.join("; ")
    ));
    page.table("Each fit's largest shift of a posterior mean, in posterior SDs", &overview(study));
    for fit in &study.fits {
        let caption = "The estimates that moved most, with two Monte Carlo errors either side.";
        page.figure(&format!("shifts-{}", fit.name), &fit.name, caption, shift_chart(fit));
    }
    page.details("Every parameter's largest shift", |page| {
        shifts.iter().for_each(|one| one.show(page))
    });
    page.heading("The posterior under each prior");
    for (prior, exhibits) in estimates.chunks(panels.len().max(1)).enumerate() {
        page.subheading(format!("With {}", prior_label(&study.priors, prior)));
        exhibits.iter().for_each(|one| one.show(&mut page));
    }
    for (index, (fit, diagnosis)) in
        study.fits.iter().filter_map(|fit| Some((fit, fit.diagnosis.as_ref()?))).enumerate()
    {
        if index == 0 {
            page.heading("Power-scaling")
                .paragraph("The same question, put to the reference fit's own draws.");
        }
        page.details(format!("{}. {}", fit.name, power_verdict(diagnosis)), |page| {
            page.table("Power-scaling sensitivity", &power_table(diagnosis));
        });
    }
    page.save(out, "")
}
