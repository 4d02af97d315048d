//! Values as shades. Darker is further from zero, so a map reads in grey and for any eyes.

use super::axis::{Axis, Scale};
use super::canvas::{INK, Svg, WHITE, WIDTH};

type Ramp = [[f64; 3]; 3];

const BLUES: Ramp = [[246.0, 249.0, 252.0], [115.0, 172.0, 214.0], [8.0, 56.0, 112.0]];
const ORANGES: Ramp = [[252.0, 249.0, 246.0], [240.0, 160.0, 80.0], [130.0, 52.0, 4.0]];

pub struct Shading {
    scale: Scale,
}

impl Shading {
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        Self { scale: axis.scale(values, 0.0).onto(0.2 * WIDTH, 0.8 * WIDTH) }
    }

    /// The fill at a share of the scale, and the colour of text on it. Below the axis's neutral
    /// value, which is usually zero, it is orange.
    fn colours_at(&self, share: f64) -> (String, &'static str) {
        let neutral = self.scale.axis.neutral;
        let zero = if self.scale.limits()[0] < neutral { self.scale.share(neutral) } else { 0.0 };
        let ramp = if share < zero { ORANGES } else { BLUES };
        let depth = (share - zero).abs() / zero.max(1.0 - zero);
        let (from, to, along) = if depth < 0.5 {
            (ramp[0], ramp[1], 2.0 * depth)
        } else {
            (ramp[1], ramp[2], 2.0 * depth - 1.0)
        };
        let [red, green, blue] = [0, 1, 2].map(|at| (from[at] + along * (to[at] - from[at])) as u8);
        (format!("#{red:02x}{green:02x}{blue:02x}"), if depth > 0.68 { WHITE } else { INK })
    }

    /// The fill for a value, and the colour of text on it. NaN is left white.
    pub fn colours(&self, value: f64) -> (String, &'static str) {
        if value.is_nan() {
            (WHITE.to_owned(), INK)
        } else {
            self.colours_at(self.scale.share(value))
        }
    }

    /// Draws the key below `top`, and gives where it ends.
    pub fn draw_key(&self, svg: &mut Svg, top: f64) -> f64 {
        const STEPS: u8 = 24;
        let ([left, right], bottom) = (self.scale.pixels, top + 10.0);
        let end = self.scale.draw_below(svg, top, bottom);
        for step in 0..STEPS {
            let share = |offset: f64| (f64::from(step) + offset) / f64::from(STEPS);
            let x = left + (right - left) * share(0.0);
            svg.rectangle((x, top), (right, bottom), &self.colours_at(share(0.5)).0, 1.0);
        }
        end
    }
}
