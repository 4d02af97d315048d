//! Labelled rows of estimates with their intervals.

use super::axis::{Axis, Scale};
use super::canvas::{FAINT, Font, INK, LINE_HEIGHT, Stroke, Svg, WIDTH};
use super::legend::{Key, Look, draw_legend};
use crate::posterior::Interval;

const LABEL_ROOM: f64 = 0.42 * WIDTH;
const GROUP_HEIGHT: f64 = 24.0;
const SERIES_HEIGHT: f64 = 10.0;

/// One series' estimate in one row.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    interval: Option<Interval>,
    wider: Option<Interval>,
}

impl From<Interval> for Mark {
    fn from(interval: Interval) -> Self {
        Some(interval).into()
    }
}

impl From<Option<Interval>> for Mark {
    fn from(interval: Option<Interval>) -> Self {
        Self { interval, wider: None }
    }
}

/// An interval, and a wider one that is drawn thinner.
impl From<(Interval, Interval)> for Mark {
    fn from((interval, wider): (Interval, Interval)) -> Self {
        Self { interval: Some(interval), wider: Some(wider) }
    }
}

impl From<f64> for Mark {
    fn from(value: f64) -> Self {
        Interval { median: value, lower: value, upper: value }.into()
    }
}

#[derive(Clone, Default)]
pub struct Forest {
    axis: Axis,
    reference: Option<f64>,
    series: Vec<String>,
    /// A row with no marks at all is a subheading.
    rows: Vec<(String, Option<Vec<Mark>>)>,
}

impl Forest {
    pub fn new(axis: impl Into<Axis>) -> Self {
        Self { axis: axis.into(), ..Self::default() }
    }

    /// A line at the value that means no effect.
    pub fn reference(self, value: f64) -> Self {
        Self { reference: Some(value), ..self }
    }

    pub fn series(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { series: names.into_iter().map(Into::into).collect(), ..self }
    }

    pub fn group(mut self, title: impl Into<String>) -> Self {
        self.rows.push((title.into(), None));
        self
    }

    /// One mark for each series.
    pub fn row(
        mut self,
        label: impl Into<String>,
        marks: impl IntoIterator<Item = impl Into<Mark>>,
    ) -> Self {
        self.rows.push((label.into(), Some(marks.into_iter().map(Into::into).collect())));
        self
    }

    pub fn rows<Marks: IntoIterator<Item: Into<Mark>>>(
        self,
        rows: impl IntoIterator<Item = (impl Into<String>, Marks)>,
    ) -> Self {
        rows.into_iter().fold(self, |forest, (label, marks)| forest.row(label, marks))
    }
}

impl Mark {
    fn draw(self, svg: &mut Svg, scale: &Scale, look: Look, y: f64) {
        let Some(interval) = self.interval.filter(|one| !one.median.is_nan()) else { return };
        let ends = |one: Interval| [one.lower, one.upper].map(|end| (scale.at(end), y));
        if let Some(wider) = self.wider {
            svg.line(ends(wider), Stroke::new(look.colour(), 1.1));
        }
        svg.line(ends(interval), Stroke::new(look.colour(), 2.8));
        look.marker(svg, (scale.at(interval.median), y));
    }
}

impl From<Forest> for Svg {
    fn from(forest: Forest) -> Self {
        let mut svg = Self::default();
        let keys = forest.series.iter().enumerate().map(|(index, name)| Key {
            name,
            look: Look(index),
            line: None,
            area: None,
            has_marker: true,
        });
        let top = draw_legend(&mut svg, keys);

        let lines = |label: &str| Font::END.wrap(label, LABEL_ROOM);
        let height = |(label, marks): &(String, Option<Vec<Mark>>)| match marks {
            None => GROUP_HEIGHT,
            Some(marks) => {
                let text = LINE_HEIGHT * lines(label).len() as f64;
                7.0 + text.max(SERIES_HEIGHT * marks.len() as f64)
            }
        };
        let marked =
            || forest.rows.iter().filter_map(|(label, marks)| Some((label, marks.as_ref()?)));
        let widths =
            marked().flat_map(|(label, _)| lines(label)).map(|line| Font::END.width(&line));
        let left = widths.fold(0.0, f64::max) + 10.0;
        let values = marked()
            .flat_map(|(_, marks)| {
                marks.iter().flat_map(|mark| [mark.interval, mark.wider]).flatten()
            })
            .flat_map(|interval| [interval.lower, interval.median, interval.upper])
            .chain(forest.reference);
        let scale = forest.axis.scale(values, 0.05).onto(left, WIDTH - 8.0);
        let bottom = top + forest.rows.iter().map(height).sum::<f64>() + 2.0;
        svg.height = scale.draw_below(&mut svg, top, bottom);
        if let Some(x) = forest.reference.map(|value| scale.at(value)) {
            svg.line([(x, top), (x, bottom)], Stroke { dashes: "4 3", ..Stroke::new(FAINT, 1.2) });
        }

        let mut y = top;
        for (index, row) in forest.rows.iter().enumerate() {
            let (height, (label, marks)) = (height(row), row);
            let middle = y + height / 2.0;
            match marks {
                None => {
                    let font = Font { is_bold: true, has_halo: true, ..Font::START };
                    svg.text((0.0, middle + 2.0), &font.shorten(label, WIDTH), font);
                }
                Some(marks) => {
                    if index % 2 == 0 {
                        svg.rectangle((0.0, y), (WIDTH, y + height), INK, 0.04);
                    }
                    svg.lines((left - 8.0, middle), &lines(label), Font::END);
                    let first = middle - SERIES_HEIGHT * (marks.len() as f64 - 1.0) / 2.0;
                    for (series, &mark) in marks.iter().enumerate() {
                        let y = first + SERIES_HEIGHT * series as f64;
                        mark.draw(&mut svg, &scale, Look(series), y);
                    }
                }
            }
            y += height;
        }
        svg
    }
}
