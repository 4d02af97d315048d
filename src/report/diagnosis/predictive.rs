//! Posterior predictive checks, in words, tables and charts.

use super::decimals;
use crate::design::Module;
use crate::diagnose::{self, Diagnosis, PredictiveCheck, Statistic};
use crate::output::{Cell, Table};
use crate::posterior::Interval;
use crate::report::html::Page;
use crate::report::svg::{Axis, Forest, Plot};

const SHOWN_PAIRS: usize = 12;

/// A statistic's name in CSV files, and what a reader is told that it is.
fn names(statistic: Statistic) -> (&'static str, &'static str) {
    match statistic {
        Statistic::WaitingTime => ("waiting_time", "Mean waiting time, in seconds per pass"),
        Statistic::CompletionRate => ("completion_rate", "Completion rate"),
        Statistic::TimeQuantiles => ("time_quantiles", "Gap in the spells' quantiles, in seconds"),
        Statistic::Calibration => ("calibration", "Gap between fitted and actual completion"),
        Statistic::Pairs => ("pairs", "Share of balls that go to another position than expected"),
        Statistic::SpellsByMatch => {
            ("spells_by_match", "Spread of the mean spell between matches, in seconds")
        }
        Statistic::CompletionByMatch => {
            ("completion_by_match", "Spread of completion between matches")
        }
    }
}

fn is_in_seconds(check: &PredictiveCheck) -> bool {
    check.module == Module::Holding
}

/// Enough to tell the replays' range from a value just outside it.
fn digits(check: &PredictiveCheck) -> usize {
    let digits = decimals(check.expected);
    if is_in_seconds(check) { digits } else { digits.clamp(3, 4) - 2 }
}

fn value(check: &PredictiveCheck, value: f64) -> Cell {
    if is_in_seconds(check) {
        Cell::number(value, digits(check))
    } else {
        Cell::percent(value, digits(check))
    }
}

fn expected(check: &PredictiveCheck) -> Cell {
    let Interval { lower, upper, .. } = check.expected;
    if is_in_seconds(check) {
        Cell::range(lower, upper, digits(check))
    } else {
        Cell::percent_range(lower, upper, digits(check))
    }
}

/// The cells, with those that are furthest from the model for their uncertainty first.
fn worst_cells(check: &PredictiveCheck) -> Vec<&diagnose::Cell> {
    let least_width = if check.statistic == Statistic::Pairs { 4.0 } else { 1e-9 };
    let surprise = |cell: &diagnose::Cell| {
        (cell.observed - cell.expected.median).abs()
            / (cell.expected.upper - cell.expected.lower).max(least_width)
    };
    let mut cells: Vec<&diagnose::Cell> = check.cells.iter().collect();
    cells.sort_by(|a, b| surprise(b).total_cmp(&surprise(a)));
    cells
}

/// What the check shows, in one sentence with its numbers.
pub fn verdict(check: &PredictiveCheck) -> String {
    let (seen, replayed) = (value(check, check.observed), expected(check));
    let worst = worst_cells(check);
    match (check.statistic, &check.cells[..]) {
        (Statistic::WaitingTime, _) => {
            format!("A pass comes every {seen} s, and the model expects {replayed} s.")
        }
        (Statistic::CompletionRate, _) => {
            format!("{seen} of passes are completed, and the model expects {replayed}.")
        }
        (Statistic::TimeQuantiles, [short, _, middle, _, long]) => format!(
            "The median spell lasts {:.1} s and the middle 80% {:.1} to {:.1} s; in the model, {:.1} s and {:.1} to {:.1} s.",
            middle.observed,
            short.observed,
            long.observed,
            middle.expected.median,
            short.expected.median,
            long.expected.median
        ),
        (Statistic::Calibration, [_, ..]) => format!(
            "Fitted chances of completion are off by {seen} on average, and chance explains {replayed}; passes rated {} succeed {} of the time.",
            value(check, worst[0].expected.median),
            value(check, worst[0].observed)
        ),
        (Statistic::Pairs, [_, ..]) => format!(
            "{seen} of {} go to another position than the model expects, and chance explains {replayed}; {} has {:.0} where it expects {:.0}.",
            if check.module == Module::Receiver {
                "completed passes"
            } else {
                "the opponents' lost balls"
            },
            worst[0].label,
            worst[0].observed,
            worst[0].expected.median
        ),
        (Statistic::SpellsByMatch, _) => {
            format!(
                "The mean spell varies by {seen} s between matches, and chance explains {replayed} s."
            )
        }
        (Statistic::CompletionByMatch, _) => {
            format!("Completion varies by {seen} between matches, and chance explains {replayed}.")
        }
        (statistic, _) => format!("{}: {seen}, against {replayed}.", names(statistic).1),
    }
}

/// What is wrong, and what follows from it, where the check fails.
fn diagnosis_of(check: &PredictiveCheck, diagnosis: &Diagnosis) -> (&'static str, &'static str) {
    let by_match = if diagnosis.is_clustered {
        "Use the match-clustered intervals."
    } else {
        "Look for a match that is unlike the others."
    };
    match check.statistic {
        Statistic::WaitingTime => {
            ("The model misses the mean waiting time", "Its rates are not seconds per pass.")
        }
        Statistic::CompletionRate => {
            ("The model misses the completion rate", "Look for a prior that is too tight.")
        }
        Statistic::TimeQuantiles => (
            "Holding times do not follow the model's law",
            "Do not read off it how common short or long spells are. The piecewise family is usually the closest, and the Weibull the next.",
        ),
        Statistic::Calibration => (
            "The chances of completion are not calibrated",
            "An interaction or a curve in length may be missing.",
        ),
        Statistic::Pairs => (
            "Some pairs of positions link up more than the model allows",
            "Take a single pair's traffic from the data.",
        ),
        Statistic::SpellsByMatch => {
            ("Tempo varies between matches more than the model allows", by_match)
        }
        Statistic::CompletionByMatch => {
            ("Completion varies between matches more than the model allows", by_match)
        }
    }
}

/// Each check, and under it the cells that it sums up.
pub fn csv_table(diagnosis: &Diagnosis) -> Table {
    let mut table = Table::new([
        "module", "check", "part", "observed", "median", "q2.5", "q97.5", "p_value", "misfit",
    ]);
    for check in &diagnosis.predictive {
        let row = |part: &str, observed: f64, Interval { median, lower, upper }: Interval| {
            let labels =
                [check.module.to_string().into(), names(check.statistic).0.into(), part.into()];
            labels.into_iter().chain([observed, median, lower, upper].map(|x| Cell::number(x, 4)))
        };
        let outcome = [Cell::number(check.p_value(), 3), check.misfits().to_string().into()];
        table.row(row("", check.observed, check.expected).chain(outcome));
        for cell in &check.cells {
            table.row(row(&cell.label, cell.observed, cell.expected));
        }
    }
    table
}

/// The replicates of a statistic, with their 95% range and the observed value.
pub fn histogram(check: &PredictiveCheck) -> Plot {
    let axis = Axis::new(names(check.statistic).1);
    let axis = if is_in_seconds(check) { axis } else { axis.percent() };
    Plot::histogram(axis, "Replayed", &check.replicated)
        .vertical("Observed", check.observed)
        .vertical("95% range", check.expected.lower)
        .vertical("95% range", check.expected.upper)
        .short()
}

pub fn section(page: &mut Page, diagnosis: &Diagnosis) {
    let replicates = diagnosis.predictive.first().map_or(0, |check| check.replicated.len());
    let maker = if diagnosis.replicated_by_stan { "The Stan program" } else { "The model" };
    page.paragraph(format!(
        "{maker} replayed these matches {replicates} times. A misfit is something in the data that the replays do not reproduce. \
         With thousands of passes even a small one shows, so judge each by its size."
    ));
    for check in diagnosis.misfits() {
        let (headline, advice) = diagnosis_of(check, diagnosis);
        page.finding(headline, format!("{} {advice}", verdict(check)));
    }
    let mut table = Table::new(["Module", "Check", "Observed", "95% of replays", "Verdict"]);
    for check in &diagnosis.predictive {
        let is_low = check.is_the_papers() && check.observed < check.expected.lower;
        let outcome = match (check.misfits(), is_low || check.observed > check.expected.upper) {
            (true, _) => Cell::from("misfit").strong(),
            (false, true) => "borderline".into(),
            (false, false) => "fits".into(),
        };
        let labels = [check.module.to_string().into(), names(check.statistic).1.into()];
        table.row(labels.into_iter().chain([
            value(check, check.observed),
            expected(check),
            outcome,
        ]));
    }
    page.table("Posterior predictive checks", &table).note(
        "The mean waiting time and the completion rate are the paper's two checks. An intercept all but guarantees them.",
    );
    diagnosis
        .predictive
        .iter()
        .filter(|check| !check.cells.is_empty())
        .for_each(|check| figure(page, check));
    page.details("The paper's two checks, and the spread between matches", |page| {
        diagnosis
            .predictive
            .iter()
            .filter(|check| check.cells.is_empty())
            .for_each(|check| figure(page, check));
    });
}

fn figure(page: &mut Page, check: &PredictiveCheck) {
    let (name, meaning) = names(check.statistic);
    let (stem, caption) =
        (format!("check-{}-{}", check.module, name.replace('_', "-")), verdict(check));
    let compared = |axis: &str, cells: &mut dyn Iterator<Item = &diagnose::Cell>| {
        let row = |cell: &diagnose::Cell| {
            let seen =
                Interval { median: cell.observed, lower: cell.observed, upper: cell.observed };
            (cell.label.clone(), [cell.expected, seen])
        };
        Forest::new(axis).series(["Replayed", "Observed"]).rows(cells.map(row))
    };
    match check.statistic {
        Statistic::TimeQuantiles => {
            let chart = compared("Seconds on the ball", &mut check.cells.iter());
            page.figure(&stem, "Quantiles of the spells", caption, chart)
        }
        Statistic::Pairs => {
            let chart = compared("Count", &mut worst_cells(check).into_iter().take(SHOWN_PAIRS));
            page.figure(&stem, format!("Pairs that {} fits worst", check.module), caption, chart)
        }
        Statistic::Calibration => {
            let gaps = |value: fn(&diagnose::Cell) -> f64| {
                check
                    .cells
                    .iter()
                    .map(move |cell| (cell.expected.median, value(cell) - cell.expected.median))
            };
            let band = gaps(|cell| cell.expected.lower).zip(gaps(|cell| cell.expected.upper));
            let axes = ["Fitted chance of completion", "Actual less fitted"]
                .map(|label| Axis::new(label).percent());
            let [across, up] = axes;
            let chart = Plot::new(across, up)
                .band("95% of replays", band.map(|((x, lower), (_, upper))| (x, lower, upper)))
                .points("Observed", gaps(|cell| cell.observed));
            page.figure(&stem, "Calibration, in tenths of the passes", caption, chart)
        }
        _ => page.figure(&stem, meaning, caption, histogram(check)),
    };
}
