//! How each series looks, and the key that names it.

use super::canvas::{Font, Pixel, Stroke, Svg, WHITE, WIDTH};

/// After Okabe and Ito's palette for colour-blind readers, without its yellow, which is faint on white.
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#1b2430", "#cc79a7", "#e69f00"];
const DASHES: [&str; 5] = ["none", "6 3", "2 2", "8 3 2 3", "12 3"];
const MARKER_RADIUS: f64 = 3.8;

/// The look of the series with this index.
#[derive(Clone, Copy)]
pub struct Look(pub usize);

impl Look {
    pub fn colour(self) -> &'static str {
        COLOURS[self.0 % COLOURS.len()]
    }

    pub fn stroke(self, width: f64) -> Stroke {
        Stroke { dashes: DASHES[self.0 % DASHES.len()], ..Stroke::new(self.colour(), width) }
    }

    /// A disc, a square, a triangle, a diamond or a ring.
    pub fn marker(self, svg: &mut Svg, (x, y): Pixel) {
        if !(x.is_finite() && y.is_finite()) {
            return;
        }
        let corners: &[Pixel] = match self.0 % 5 {
            0 => return svg.circle((x, y), MARKER_RADIUS, self.colour(), WHITE),
            1 => &[(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
            2 => &[(0.0, -1.25), (1.15, 0.85), (-1.15, 0.85)],
            3 => &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
            _ => return svg.circle((x, y), MARKER_RADIUS - 0.5, WHITE, self.colour()),
        };
        let corners =
            corners.iter().map(|(dx, dy)| (x + MARKER_RADIUS * dx, y + MARKER_RADIUS * dy));
        svg.polygon(corners, self.colour(), 1.0);
    }
}

/// A series' entry in the key, with whichever of the three it is drawn with.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub name: &'a str,
    pub look: Look,
    pub line: Option<Stroke>,
    /// Opacity.
    pub area: Option<f64>,
    pub has_marker: bool,
}

/// Draws the named keys across the top, and gives the height that they take.
pub fn draw_legend<'a>(svg: &mut Svg, keys: impl Iterator<Item = Key<'a>>) -> f64 {
    const SAMPLE: f64 = 20.0;
    const ROW: f64 = 17.0;
    let (mut x, mut height) = (WIDTH, 0.0);
    for key in keys.filter(|key| !key.name.is_empty()) {
        let name = Font::START.shorten(key.name, WIDTH - SAMPLE - 6.0);
        let width = SAMPLE + 5.0 + Font::START.width(&name);
        if x + width > WIDTH {
            (x, height) = (0.0, height + ROW);
        }
        let y = height - ROW / 2.0;
        if let Some(opacity) = key.area {
            svg.rectangle((x, y - 5.0), (x + SAMPLE, y + 5.0), key.look.colour(), opacity);
        }
        if let Some(stroke) = key.line {
            svg.line([(x, y), (x + SAMPLE, y)], stroke);
        }
        if key.has_marker {
            key.look.marker(svg, (x + SAMPLE / 2.0, y));
        }
        svg.text((x + SAMPLE + 5.0, y), &name, Font::START);
        x += width + 12.0;
    }
    height + 4.0
}
