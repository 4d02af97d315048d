//! Lines, bands, points and histograms between two axes.

use super::axis::{Axis, Scale, extent};
use super::canvas::{FAINT, Font, GRID, Stroke, Svg, WIDTH};
use super::legend::{Key, Look, draw_legend};

const BAND_OPACITY: f64 = 0.22;
const BIN_OPACITY: f64 = 0.45;
/// Lines with more points than this, such as traces, are drawn thin and unbroken.
const DENSE_POINTS: usize = 120;

#[derive(Clone)]
enum Layer {
    Line(Vec<(f64, f64)>),
    /// x, lower and upper.
    Band(Vec<(f64, f64, f64)>),
    Points(Vec<(f64, f64)>),
    /// Left edge, right edge and height.
    Bins(Vec<(f64, f64, f64)>),
    Vertical(f64),
}

impl Layer {
    /// What the axes must cover. NaN asks nothing of its axis.
    fn reach(&self) -> Vec<(f64, f64)> {
        match self {
            Self::Line(points) | Self::Points(points) => points.clone(),
            Self::Band(band) => {
                band.iter().flat_map(|&(x, low, high)| [(x, low), (x, high)]).collect()
            }
            Self::Bins(bins) => {
                bins.iter().flat_map(|&(from, to, y)| [(from, 0.0), (to, y)]).collect()
            }
            Self::Vertical(x) => vec![(*x, f64::NAN)],
        }
    }

    fn stroke(&self, look: Look) -> Option<Stroke> {
        match self {
            Self::Line(points) if points.len() > DENSE_POINTS => {
                Some(Stroke { opacity: 0.8, ..Stroke::new(look.colour(), 0.8) })
            }
            Self::Line(_) | Self::Vertical(_) => Some(look.stroke(2.0)),
            _ => None,
        }
    }

    fn opacity(&self) -> Option<f64> {
        match self {
            Self::Band(_) => Some(BAND_OPACITY),
            Self::Bins(_) => Some(BIN_OPACITY),
            _ => None,
        }
    }

    fn draw(&self, svg: &mut Svg, across: &Scale, up: &Scale, look: Look) {
        let at = |x: f64, y: f64| (across.at(x), up.at(y));
        let stroke = self.stroke(look).unwrap_or(Stroke::new(look.colour(), 1.6));
        match self {
            Self::Line(points) => svg.line(points.iter().map(|&(x, y)| at(x, y)), stroke),
            Self::Band(band) => {
                let lower = band.iter().map(|&(x, low, _)| at(x, low));
                let upper = band.iter().rev().map(|&(x, _, high)| at(x, high));
                svg.polygon(lower.chain(upper), look.colour(), BAND_OPACITY);
            }
            Self::Points(points) => points.iter().for_each(|&(x, y)| look.marker(svg, at(x, y))),
            Self::Bins(bins) => {
                for &(from, to, height) in bins {
                    let (right, top) = at(to, height);
                    svg.rectangle(at(from, 0.0), (right - 0.6, top), look.colour(), BIN_OPACITY);
                }
            }
            Self::Vertical(x) => svg.line(up.pixels.map(|y| (across.at(*x), y)), stroke),
        }
    }
}

/// Layers with one name share a look and an entry in the key. An empty name has no entry.
#[derive(Clone)]
pub struct Plot {
    across: Axis,
    up: Axis,
    height: f64,
    reference: Option<f64>,
    layers: Vec<(String, Layer)>,
}

impl Plot {
    pub fn new(across: impl Into<Axis>, up: impl Into<Axis>) -> Self {
        let (across, up) = (across.into(), up.into());
        Self { across, up, height: 200.0, reference: None, layers: Vec::new() }
    }

    /// The share of `values` in each of about √n equal bins.
    pub fn histogram(across: impl Into<Axis>, name: impl Into<String>, values: &[f64]) -> Self {
        let count = (values.len() as f64).sqrt().clamp(1.0, 30.0) as usize;
        let [lower, upper] = extent(values.iter().copied());
        let width = ((upper - lower) / count as f64).max(1e-6 * upper.abs()).max(f64::MIN_POSITIVE);
        let edge = |bin: usize| lower + width * bin as f64;
        let mut bins: Vec<_> = (0..count).map(|bin| (edge(bin), edge(bin + 1), 0.0)).collect();
        for value in values.iter().filter(|value| value.is_finite()) {
            bins[(((value - lower) / width) as usize).min(count - 1)].2 +=
                1.0 / values.len() as f64;
        }
        Self::new(across, Axis::default().percent()).short().with(name, Layer::Bins(bins))
    }

    pub fn line(
        self,
        name: impl Into<String>,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        self.with(name, Layer::Line(points.into_iter().collect()))
    }

    /// Shades between a lower and an upper value at each x.
    pub fn band(
        self,
        name: impl Into<String>,
        band: impl IntoIterator<Item = (f64, f64, f64)>,
    ) -> Self {
        self.with(name, Layer::Band(band.into_iter().collect()))
    }

    pub fn points(
        self,
        name: impl Into<String>,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        self.with(name, Layer::Points(points.into_iter().collect()))
    }

    pub fn vertical(self, name: impl Into<String>, x: f64) -> Self {
        self.with(name, Layer::Vertical(x))
    }

    /// A line across, at the height that means no effect.
    pub fn reference(self, y: f64) -> Self {
        Self { reference: Some(y), ..self }
    }

    pub fn short(self) -> Self {
        Self { height: 110.0, ..self }
    }

    fn with(mut self, name: impl Into<String>, layer: Layer) -> Self {
        self.layers.push((name.into(), layer));
        self
    }

    fn keys(&self) -> Vec<Key<'_>> {
        let mut keys: Vec<Key> = Vec::new();
        for (name, layer) in &self.layers {
            let index = keys.iter().position(|key| key.name == name).unwrap_or(keys.len());
            if index == keys.len() {
                keys.push(Key {
                    name,
                    look: Look(index),
                    line: None,
                    area: None,
                    has_marker: false,
                });
            }
            let key = &mut keys[index];
            key.line = key.line.or(layer.stroke(key.look));
            key.area = key.area.or(layer.opacity());
            key.has_marker |= matches!(layer, Layer::Points(_));
        }
        keys
    }
}

impl From<Plot> for Svg {
    fn from(plot: Plot) -> Self {
        const TICK_GAP: f64 = 26.0;
        let (mut svg, keys) = (Self::default(), plot.keys());
        let top = draw_legend(&mut svg, keys.iter().copied()) + 5.0;
        let bottom = top + plot.height;
        let reach: Vec<(f64, f64)> =
            plot.layers.iter().flat_map(|(_, layer)| layer.reach()).collect();

        let heights = reach.iter().map(|point| point.1).chain(plot.reference);
        let up = plot.up.scale(heights, 0.05).onto(bottom, top);
        let (ticks, font) = (up.ticks(TICK_GAP), Font { colour: FAINT, ..Font::END });
        let label_room = if plot.up.label.is_empty() { 0.0 } else { 18.0 };
        let widest = ticks.iter().map(|(_, label)| font.width(label)).fold(0.0, f64::max);
        let across = plot.across.scale(reach.iter().map(|point| point.0), 0.03);
        let across = across.onto(label_room + widest + 6.0, WIDTH - 8.0);
        for (value, label) in ticks {
            svg.line(across.pixels.map(|x| (x, up.at(value))), Stroke::new(GRID, 1.0));
            svg.text((across.pixels[0] - 5.0, up.at(value)), &label, font);
        }
        svg.height = across.draw_below(&mut svg, top, bottom);
        let font = Font { colour: FAINT, is_upright: true, ..Font::MIDDLE };
        let label = font.shorten(&plot.up.label, svg.height);
        let middle = ((top + bottom) / 2.0).max(font.width(&label) / 2.0);
        svg.text((7.0, middle), &label, font);

        if let Some(y) = plot.reference.map(|value| up.at(value)) {
            svg.line(
                across.pixels.map(|x| (x, y)),
                Stroke { dashes: "4 3", ..Stroke::new(FAINT, 1.2) },
            );
        }
        for (name, layer) in &plot.layers {
            let look = Look(keys.iter().position(|key| key.name == name).unwrap_or(0));
            layer.draw(&mut svg, &across, &up, look);
        }
        svg
    }
}
