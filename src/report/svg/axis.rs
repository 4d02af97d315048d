//! From values to pixels, and round numbers to label them with.

use super::canvas::{FAINT, Font, GRID, LINE_HEIGHT, Stroke, Svg, WIDTH};

/// What a chart measures along one direction, or by its shading.
#[derive(Clone, Default)]
pub struct Axis {
    pub(super) label: String,
    is_log: bool,
    is_percent: bool,
    range: Option<[f64; 2]>,
    /// The value that has no shade.
    pub(super) neutral: f64,
}

impl Axis {
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into(), ..Self::default() }
    }

    pub fn log(self) -> Self {
        Self { is_log: true, ..self }
    }

    /// Values are shares, and are labelled as percentages.
    pub fn percent(self) -> Self {
        Self { is_percent: true, ..self }
    }

    /// Values are ratios: on a log scale, and shaded away from 1.
    pub fn ratios(self) -> Self {
        Self { neutral: 1.0, ..self.log() }
    }

    /// Fixes the ends. Values beyond them are drawn at the edge.
    pub fn range(self, lower: f64, upper: f64) -> Self {
        Self { range: Some([lower, upper]), ..self }
    }

    fn warp(&self, value: f64) -> f64 {
        if self.is_log { value.max(0.0).log10() } else { value }
    }

    /// A scale that covers `values`, with `margin` as a share of their range to spare at each end.
    /// An end at zero stays there.
    pub(super) fn scale(&self, values: impl Iterator<Item = f64>, margin: f64) -> Scale {
        let [lower, upper] = match self.range {
            Some(range) => range.map(|end| self.warp(end)),
            None => {
                let [lower, upper] = extent(values.map(|value| self.warp(value)));
                let spare = |end: f64| {
                    if end == 0.0 && !self.is_log { 0.0 } else { margin * (upper - lower) }
                };
                [lower - spare(lower), upper + spare(upper)]
            }
        };
        let ends = match upper - lower {
            width if !width.is_finite() => [0.0, 1.0],
            width if width > 1e-9 * upper.abs() => [lower, upper],
            _ if lower == 0.0 => [0.0, 1.0],
            _ => [lower - 0.1 * lower.abs(), lower + 0.1 * lower.abs()],
        };
        Scale { axis: self.clone(), ends, pixels: [0.0, 1.0] }
    }
}

impl<T: Into<String>> From<T> for Axis {
    fn from(label: T) -> Self {
        Self::new(label)
    }
}

/// The least and the greatest finite value.
pub fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values
        .filter(|value| value.is_finite())
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[lower, upper], value| {
            [lower.min(value), upper.max(value)]
        })
}

pub struct Scale {
    pub axis: Axis,
    /// On the log scale if the axis is.
    pub ends: [f64; 2],
    pub pixels: [f64; 2],
}

impl Scale {
    pub fn onto(self, from: f64, to: f64) -> Self {
        Self { pixels: [from, to], ..self }
    }

    /// How far along the scale a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        if value.is_nan() {
            return value;
        }
        ((self.axis.warp(value) - self.ends[0]) / (self.ends[1] - self.ends[0])).clamp(0.0, 1.0)
    }

    pub fn at(&self, value: f64) -> f64 {
        self.pixels[0] + self.share(value) * (self.pixels[1] - self.pixels[0])
    }

    /// The lowest and the highest value.
    pub fn limits(&self) -> [f64; 2] {
        self.ends.map(|end| if self.axis.is_log { 10_f64.powf(end) } else { end })
    }

    /// Round values and their labels, at least `gap` pixels apart.
    pub fn ticks(&self, gap: f64) -> Vec<(f64, String)> {
        let most = ((self.pixels[1] - self.pixels[0]).abs() / gap).max(2.0);
        let (unit, sign) = if self.axis.is_percent { (100.0, "%") } else { (1.0, "") };
        let [lower, upper] = self.limits().map(|limit| limit * unit);
        let values = if self.axis.is_log && upper > 2.5 * lower {
            log_ticks(lower, upper, most)
        } else {
            linear_ticks(lower, upper, most)
        };
        values.into_iter().map(|value| (value / unit, format!("{}{sign}", label(value)))).collect()
    }

    /// Draws a horizontal axis at `bottom` with grid lines up to `top`, and gives where it ends.
    pub fn draw_below(&self, svg: &mut Svg, top: f64, bottom: f64) -> f64 {
        let font = Font { colour: FAINT, ..Font::MIDDLE };
        let widest =
            self.ticks(30.0).iter().map(|(_, label)| font.width(label)).fold(0.0, f64::max);
        for (value, label) in self.ticks(widest.max(20.0) + 12.0) {
            let (x, half) = (self.at(value), font.width(&label) / 2.0);
            svg.line([(x, top), (x, bottom + 3.0)], Stroke::new(GRID, 1.0));
            svg.text((x.min(WIDTH - half).max(half), bottom + 11.0), &label, font);
        }
        svg.line(self.pixels.map(|x| (x, bottom)), Stroke::new(FAINT, 1.0));
        let lines = font.wrap(&self.axis.label, WIDTH);
        let half = lines.iter().map(|line| font.width(line)).fold(0.0, f64::max) / 2.0;
        let x = ((self.pixels[0] + self.pixels[1]) / 2.0).min(WIDTH - half).max(half);
        let height = LINE_HEIGHT * lines.len() as f64;
        svg.lines((x, bottom + 21.0 + height / 2.0), &lines, font);
        bottom + 24.0 + height
    }
}

/// Multiples of the smallest step of 1, 2 or 5 times a power of ten that gives at most `most` steps.
fn linear_ticks(lower: f64, upper: f64, most: f64) -> Vec<f64> {
    const SLACK: f64 = 1e-9;
    let least_step = (upper - lower) / most;
    let power = 10_f64.powf(least_step.log10().floor());
    let step =
        [1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least_step);
    let step = step.unwrap_or(10.0 * power);
    let [first, last] = [(lower / step - SLACK).ceil(), (upper / step + SLACK).floor()];
    match (first as i64..=last as i64).take(50).map(|index| index as f64 * step).collect::<Vec<_>>()
    {
        ticks if ticks.len() < 2 && most < 10.0 => linear_ticks(lower, upper, most + 1.0),
        ticks => ticks,
    }
}

fn log_ticks(lower: f64, upper: f64, most: f64) -> Vec<f64> {
    let [first, last] = [lower, upper].map(|end| end.log10().clamp(-300.0, 300.0).floor() as i32);
    let with_digits = |digits: &[f64]| -> Vec<f64> {
        (first..=last)
            .flat_map(|power| digits.iter().map(move |digit| digit * 10_f64.powi(power)))
            .filter(|value| (lower..=upper).contains(value))
            .collect()
    };
    let fits = |ticks: &Vec<f64>| ticks.len() as f64 <= most;
    [&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0][..], &[1.0, 2.0, 5.0], &[1.0, 3.0]]
        .into_iter()
        .map(with_digits)
        .find(fits)
        .unwrap_or_else(|| {
            let decades = with_digits(&[1.0]);
            let stride = (decades.len() as f64 / most).ceil().max(1.0);
            decades.into_iter().step_by(stride as usize).collect()
        })
}

fn label(value: f64) -> String {
    // Ten digits undo the rounding error of a multiple such as 3 × 0.1.
    let value: f64 = format!("{value:.9e}").parse().unwrap_or(value);
    let is_plain = value == 0.0 || (1e-4..1e7).contains(&value.abs());
    if is_plain { format!("{value}") } else { format!("{value:e}") }.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: Axis, values: &[f64]) -> String {
        let ticks = axis.scale(values.iter().copied(), 0.0).onto(0.0, 300.0).ticks(50.0);
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_whatever_the_values() {
        assert_eq!(labels(Axis::default(), &[-0.11, 0.33]), "−0.1 0 0.1 0.2 0.3");
        assert_eq!(labels(Axis::default().percent(), &[0.0, 1.0]), "0% 20% 40% 60% 80% 100%");
        assert_eq!(labels(Axis::default().log(), &[0.15, 6.0, 0.0]), "0.2 0.5 1 2 5");
        assert_eq!(labels(Axis::default(), &[10.0, f64::NAN]), "9 9.5 10 10.5 11");
        assert_eq!(labels(Axis::default(), &[]), "0 0.2 0.4 0.6 0.8 1");
    }
}
