//! The simulation study: the paper's Table 15 and Figure 5, with bias, RMSE and coverage.

use anyhow::Result;

use super::{
    Exhibit, add_by_module, clock_name, interval_cell, published_cell, save_exhibits, warn_of,
};
use crate::output::{Cell, OutputFolder, Table};
use crate::posterior::Interval;
use crate::report::diagnosis::decimals;
use crate::report::html::Page;
use crate::report::svg::Plot;
use crate::study::{Coverage, RECOVERY_TABLE, Recovered, Recovery, published_estimates};

/// Figure 5 shows these, where the model has them.
const DRAWN: [(&str, &str); 6] = [
    ("holding", "position[GK]"),
    ("holding", "winning"),
    ("success", "intercept"),
    ("success", "forward"),
    ("success", "air"),
    ("receiver", "graph_distance"),
];

pub(super) fn coverage_sentence(coverage: Coverage) -> String {
    format!(
        "{} of {} intervals hold the value that generated them, with a Monte Carlo error of {:.1} points. The aim is 95%.",
        Cell::percent(coverage.share, 1),
        Cell::from(coverage.intervals),
        100.0 * coverage.error
    )
}

fn design_sentence(study: &Recovery) -> String {
    format!(
        "{} simulated seasons of {} passes in {} matches, by the {} clock",
        study.seasons,
        Cell::from(study.size.passes),
        study.size.matches,
        clock_name(study.truth.config.model.clock)
    )
}

/// Table 15, and the table of errors. The published column needs the published truth.
pub(super) fn tables(study: &Recovery, is_the_papers: bool) -> [Exhibit; 2] {
    let header = ["Term", "Truth", "First season", "Posterior means", "Published"];
    let mut estimates = Table::new(header.into_iter().take(4 + usize::from(is_the_papers)));
    let mut errors =
        Table::new(["Term", "Truth", "Bias", "Error of bias", "RMSE", "Coverage", "Seasons"]);
    let published = |one: &Recovered| {
        let mut all = published_estimates().iter().filter(|row| row.table == RECOVERY_TABLE);
        all.find(|row| row.module == one.truth.module && row.term == one.truth.term)
            .map(|row| published_cell(row.interval))
    };
    let start = |one: &Recovered| {
        let digits = decimals(one.estimates[0].2);
        (vec![(&one.truth.term).into(), Cell::number(one.truth.value, digits)], digits)
    };
    let rows = || study.parameters.iter().map(|one| (&*one.truth.module, one, start(one)));
    add_by_module(
        &mut estimates,
        rows().map(|(module, one, (mut cells, _))| {
            let first = one
                .estimates
                .first()
                .filter(|estimate| estimate.0 == 1)
                .map(|estimate| interval_cell(estimate.2));
            cells.extend([
                first.into(),
                interval_cell(Interval::of(one.means())),
                published(one).into(),
            ]);
            (module, cells)
        }),
    );
    add_by_module(
        &mut errors,
        rows().map(|(module, one, (mut cells, digits))| {
            cells.extend(
                [one.bias().0, one.bias().1, one.rmse()]
                    .map(|value| Cell::number(value, digits + 1)),
            );
            let coverage = if one.is_set_aside {
                "set aside".into()
            } else {
                Cell::percent(one.coverage(), 0)
            };
            cells.extend([coverage, one.estimates.len().into()]);
            (module, cells)
        }),
    );
    let (design, number) = (design_sentence(study), if is_the_papers { "Table 15. " } else { "" });
    [
        Exhibit {
            stem: if is_the_papers { "table-15" } else { "estimates" }.to_owned(),
            caption: format!(
                "{number}From {design}: the first season's posterior median and 95% interval, and the median and middle 95% of all seasons' posterior means."
            ),
            table: estimates,
        },
        Exhibit {
            stem: "recovery".to_owned(),
            caption: format!(
                "Errors of the posterior mean, and coverage of the 95% interval, over {design}."
            ),
            table: errors,
        },
    ]
}

pub(super) fn section(page: &mut Page, study: &Recovery, exhibits: &[Exhibit; 2]) {
    warn_of(page, recovery_doubts(study));
    page.finding(
        format!("Coverage is {}", Cell::percent(study.coverage.share, 1)),
        coverage_sentence(study.coverage),
    );
    if study.parameters.iter().any(|one| one.is_set_aside) {
        page.note("A true SD of 0 is set aside, with its correlations, since no interval of positive draws can hold it. So is what depends on the centre or scale of a smooth, a polynomial or a standardised covariate, which each fit learns from its own rows.");
    }
    let is_drawn = |one: &&Recovered| DRAWN.contains(&(&one.truth.module, &one.truth.term));
    let (mut drawn, others): (Vec<&Recovered>, Vec<&Recovered>) =
        study.parameters.iter().partition(is_drawn);
    drawn.extend(others.into_iter().take(DRAWN.len() - drawn.len()));
    for one in drawn {
        let (means, name) = (one.means(), format!("{} {}", one.truth.module, one.truth.term));
        let middle = Interval::of(means.clone());
        let chart = Plot::histogram("Posterior mean", "Simulated seasons", &means)
            .vertical("Truth", one.truth.value)
            .vertical("Middle 95%", middle.lower)
            .vertical("Middle 95%", middle.upper)
            .short();
        let stem = format!("figure-5-{}", name.replace([' ', '_', '['], "-").replace(']', ""));
        page.figure(&stem, format!("Figure 5: {name}"), "", chart);
    }
    exhibits.iter().for_each(|one| one.show(page));
}

/// Which seasons' fits cannot be trusted, and why.
pub fn recovery_doubts(study: &Recovery) -> Vec<String> {
    study.doubts.iter().map(|(season, doubt)| format!("season {season}: {doubt}")).collect()
}

pub fn recovery_text(study: &Recovery, is_the_papers: bool) -> String {
    let tables = tables(study, is_the_papers)
        .map(|one| format!("{}\n{}\n", one.caption, one.table.to_text()));
    format!("{}{}\n", tables.concat(), coverage_sentence(study.coverage))
}

/// A row for each parameter in each season.
pub(super) fn seasons_table(study: &Recovery) -> Table {
    let mut table =
        Table::new(["season", "module", "term", "truth", "mean", "median", "q2.5", "q97.5"]);
    for one in &study.parameters {
        for &(season, mean, Interval { median, lower, upper }) in &one.estimates {
            let numbers =
                [one.truth.value, mean, median, lower, upper].map(|value| Cell::number(value, 4));
            table.row(
                [season.into(), (&one.truth.module).into(), (&one.truth.term).into()]
                    .into_iter()
                    .chain(numbers),
            );
        }
    }
    table
}

pub fn save_recovery(study: &Recovery, is_the_papers: bool, out: &OutputFolder) -> Result<()> {
    let exhibits = tables(study, is_the_papers);
    save_exhibits(None, &exhibits.each_ref(), out)?;
    out.write("seasons.csv", &seasons_table(study).to_csv()?)?;
    let origin = if is_the_papers {
        "the paper's Table 15".to_owned()
    } else {
        format!("the values of {}", study.truth.name)
    };
    let mut page =
        Page::new("Simulation study", format!("{}, from {origin}", design_sentence(study)));
    page.paragraph(
        "Each season was drawn from the model and then fitted. This shows that the fit finds what generated the data. It says nothing of whether the model suits real football.",
    );
    section(&mut page, study, &exhibits);
    page.save(out, "")
}
