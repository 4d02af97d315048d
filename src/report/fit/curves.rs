//! Smooths, polynomials and the hazard, drawn as curves and maps.

use anyhow::Result;

use super::words::{CUT_OUT, Words, capital};
use crate::design::{Covariate, Module};
use crate::figures::{CurveFigure, CurvePoint, Figures, HazardStep};
use crate::output::{Cell, Table};
use crate::posterior::Interval;
use crate::report::html::Page;
use crate::report::svg::{Axis, HeatMap, Pitch, Plot, Svg, Zone, extent};

const BAND: &str = "Median and 95% interval";
/// The covariates along and across the pitch, and what happens at that place.
const PLACES: [([&str; 2], &str); 2] =
    [(["x", "y"], "where it starts"), (["end_x", "end_y"], "where it ends")];
/// The covariates that are read off a pass's end.
const OF_THE_END: [&str; 4] = ["length", "angle", "end_x", "end_y"];
/// The last step of the hazard has no end, and is drawn up to this multiple of its start.
const LAST_STEP: f64 = 1.25;

pub fn section(page: &mut Page, figures: &Figures, words: Words) {
    if figures.curves.is_empty() && figures.hazard.is_empty() {
        return;
    }
    page.heading("Curves");
    if !figures.curves.is_empty() {
        page.note(
            "Each shows one term, with the others held equal. 1 is a smooth's average, or a \
             polynomial's value at its covariate's mean. curves.csv has the numbers.",
        );
    }
    hazard(page, &figures.hazard);
    let (whole, of_levels): (Vec<_>, Vec<_>) =
        figures.curves.iter().partition(|curve| curve.level.is_none());
    whole.iter().for_each(|curve| draw(page, &[curve], figures, words));
    for term in of_levels.chunk_by(|a, b| (a.module, &a.term) == (b.module, &b.term)) {
        let measure = capital(words.measure(term[0].module));
        page.details(format!("{measure}: each part of {}", term[0].term), |page| {
            page.note(
                "Each multiplies what the other terms give, and 1 is no departure from them.",
            );
            draw(page, term, figures, words);
        });
    }
}

/// Some curves of one term, on one scale.
fn draw(page: &mut Page, curves: &[&CurveFigure], figures: &Figures, words: Words) {
    let ratios = |curve: &CurveFigure| -> Vec<Interval> {
        curve.points.iter().map(|point| figures.ratio(curve.module, point.interval)).collect()
    };
    let reach = curves.iter().flat_map(|curve| {
        let is_map = curve.axes.len() > 1;
        let ends =
            move |one: Interval| if is_map { [one.median; 2] } else { [one.lower, one.upper] };
        ratios(curve).into_iter().flat_map(ends)
    });
    let [lowest, highest] = extent(reach.chain([1.0]));
    for curve in curves {
        let (measure, ratios) = (capital(words.measure(curve.module)), ratios(curve));
        let scale = Axis::new(format!("{measure}, as a ratio")).ratios().range(lowest, highest);
        let names: Vec<&str> = curve.axes.iter().map(|axis| &*axis.0).collect();
        let place = PLACES.iter().find(|(pair, _)| pair.iter().all(|name| names.contains(name)));
        let (chart, caption): (Svg, _) = match (&curve.axes[..], place) {
            ([axis], _) => (line(axis, scale, &ratios).into(), "The dashed line is no difference."),
            ([first, second], Some((pair, _))) => (
                pitch([&first.1, &second.1], first.0 == pair[0], scale, &ratios).into(),
                "Medians. A dot marks a place whose 95% interval includes 1.",
            ),
            ([first, second], None) => (
                heat_map([first, second], scale, &ratios).into(),
                "Medians. Combinations that seldom occur are extrapolated.",
            ),
            _ => continue,
        };
        let by = place.map_or_else(|| names.join(" and "), |place| place.1.to_owned());
        let (mut stem, mut title) =
            (format!("{}-curve-{}", curve.module, names.join("-")), format!("{measure}, by {by}"));
        if let Some(level) = &curve.level {
            (stem, title) = (format!("{stem}-{level}"), format!("{title}: {level}"));
        }
        let mut caption = format!("{}. {caption}", curve.term);
        if curve.module == Module::Success && names.iter().any(|name| OF_THE_END.contains(name)) {
            caption += &format!(" {CUT_OUT}");
        }
        page.figure(&stem, title, caption, chart);
    }
}

/// Such as `length, in metres`.
fn with_unit(name: &str) -> String {
    Covariate::named(name).map_or(name.to_owned(), |known| format!("{name}, in {}", known.unit))
}

fn banded(across: String, up: Axis, points: impl Iterator<Item = (f64, Interval)> + Clone) -> Plot {
    Plot::new(across, up)
        .reference(1.0)
        .band(BAND, points.clone().map(|(x, ratio)| (x, ratio.lower, ratio.upper)))
        .line(BAND, points.map(|(x, ratio)| (x, ratio.median)))
}

fn line((name, values): &(String, Vec<f64>), scale: Axis, ratios: &[Interval]) -> Plot {
    banded(with_unit(name), scale, values.iter().copied().zip(ratios.iter().copied()))
}

/// `grid` has the middles of the cells, which start at 0.
fn pitch(grid: [&[f64]; 2], is_length_first: bool, scale: Axis, ratios: &[Interval]) -> Pitch {
    let zone = |(point, ratio): (usize, &Interval)| {
        let edges =
            |axis: usize, at: usize| [-1.0, 1.0].map(|side| grid[axis][at] + side * grid[axis][0]);
        let (first, second) = (edges(0, point / grid[1].len()), edges(1, point % grid[1].len()));
        let (x, y) = if is_length_first { (first, second) } else { (second, first) };
        let label = if (ratio.lower..=ratio.upper).contains(&1.0) { "·" } else { "" };
        Zone { x, y, value: ratio.median, label: label.to_owned() }
    };
    Pitch::zones(scale, ratios.iter().enumerate().map(zone))
}

/// The first covariate rises to the right, and the second upwards.
fn heat_map([across, up]: [&(String, Vec<f64>); 2], scale: Axis, ratios: &[Interval]) -> HeatMap {
    let labels = |values: &[f64]| -> Vec<String> {
        let [low, high] = extent(values.iter().copied());
        let decimals = (-((high - low) / values.len() as f64).log10().floor()).clamp(0.0, 8.0);
        values.iter().map(|&value| Cell::number(value, decimals as usize).to_string()).collect()
    };
    let row =
        |at: usize| ratios.iter().skip(at).step_by(up.1.len()).map(|one| one.median).collect();
    let values = (0..up.1.len()).rev().map(row).collect();
    HeatMap::new(scale, labels(&up.1).into_iter().rev(), labels(&across.1), values)
        .titles(with_unit(&up.0), with_unit(&across.0))
}

fn hazard(page: &mut Page, steps: &[HazardStep]) {
    let Some(last) = steps.last() else { return };
    let ends = steps.iter().skip(1).map(|next| next.start).chain([LAST_STEP * last.start]);
    let corners = steps.iter().zip(ends).flat_map(|(step, end)| {
        let Interval { median, lower, upper } = step.log_ratio;
        let ratio = Interval { median: median.exp(), lower: lower.exp(), upper: upper.exp() };
        [(step.start, ratio), (end, ratio)]
    });
    page.figure(
        "hazard",
        "How soon the ball moves on",
        "How likely a spell that has lasted so long is to end in the next moment, against one of \
         the median length. The last step holds for all longer spells.",
        banded("Seconds so far".to_owned(), Axis::new("Rate, as a ratio").log(), corners),
    );
}

/// Each term's part in its module's predictor, at each point of its grid.
pub fn curves_csv(curves: &[CurveFigure]) -> Result<Vec<u8>> {
    let mut table = Table::new([
        "module",
        "term",
        "level",
        "covariate",
        "value",
        "covariate_2",
        "value_2",
        "mean",
        "sd",
        "median",
        "q2.5",
        "q97.5",
    ]);
    for CurveFigure { module, term, level, axes, points } in curves {
        let names = [module.to_string().into(), term.into(), level.as_ref().map(Cell::from).into()];
        let stride = axes.get(1).map_or(1, |second| second.1.len());
        for (point, &CurvePoint { mean, sd, interval }) in points.iter().enumerate() {
            let place =
                [point / stride, point % stride].into_iter().enumerate().flat_map(|(axis, at)| {
                    axes.get(axis).map_or_else(Default::default, |(name, values)| {
                        [name.into(), Cell::number(values[at], 4)]
                    })
                });
            let numbers = [mean, sd, interval.median, interval.lower, interval.upper];
            table
                .row(names.iter().cloned().chain(place).chain(numbers.map(|x| Cell::number(x, 4))));
        }
    }
    table.to_csv()
}
