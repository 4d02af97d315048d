//! The pitch in metres, and the providers' grids on it.

pub const PITCH_LENGTH_M: f64 = 105.0;
pub const PITCH_WIDTH_M: f64 = 68.0;

/// A place in metres on a 105 × 68 pitch, attacking towards x = 105, with y = 0 on the attacker's left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const CENTRE_SPOT: Self = Self { x: PITCH_LENGTH_M / 2.0, y: PITCH_WIDTH_M / 2.0 };

    /// In metres.
    pub fn distance(self, other: Self) -> f64 {
        ((self.x - other.x).powi(2) + (self.y - other.y).powi(2)).sqrt()
    }

    /// To the centimetre. It must be on the pitch.
    pub(super) fn rounded(self) -> Self {
        Self { x: to_centimetres(self.x), y: to_centimetres(self.y) }
    }

    /// The same place as the opponents see it.
    pub fn rotated(self) -> Self {
        Self { x: PITCH_LENGTH_M - self.x, y: PITCH_WIDTH_M - self.y }
    }
}

impl From<[i32; 2]> for Point {
    fn from([x, y]: [i32; 2]) -> Self {
        Self { x: x.into(), y: y.into() }
    }
}

/// Markings from an edge of the pitch to its middle.
type Markings = [f64; 5];

/// Goal line, goal area, penalty spot, penalty area, halfway line.
const ALONG_M: Markings = [0.0, 5.5, 11.0, 16.5, PITCH_LENGTH_M / 2.0];
/// Touchline, penalty area, goal area, goalpost, centre.
const ACROSS_M: Markings = [0.0, 13.84, 24.84, 30.34, PITCH_WIDTH_M / 2.0];

/// How far outside its grid a point may lie, as a share of the grid's size.
const MARGIN: f64 = 0.05;

/// A provider's coordinates, given by where they put the pitch markings.
pub struct Grid {
    along: Markings,
    across: Markings,
    y_starts_on_the_right: bool,
}

impl Grid {
    pub const STATSBOMB: Self = Self {
        along: [0.0, 6.0, 12.0, 18.0, 60.0],
        across: [0.0, 18.0, 30.0, 36.0, 40.0],
        y_starts_on_the_right: false,
    };
    pub const WYSCOUT: Self = Self {
        along: [0.0, 6.0, 10.0, 16.0, 50.0],
        across: [0.0, 19.0, 37.0, 44.0, 50.0],
        y_starts_on_the_right: false,
    };
    pub const OPTA: Self = Self {
        along: [0.0, 5.8, 11.5, 17.0, 50.0],
        across: [0.0, 21.1, 36.8, 45.2, 50.0],
        y_starts_on_the_right: true,
    };

    /// Interpolates between markings, to the centimetre. Points just off the pitch move onto it.
    pub fn point(&self, x: f64, y: f64) -> anyhow::Result<Point> {
        let (length, width) = (2.0 * self.along[4], 2.0 * self.across[4]);
        let fits = |value: f64, size: f64| (-MARGIN..=1.0 + MARGIN).contains(&(value / size));
        anyhow::ensure!(
            fits(x, length) && fits(y, width),
            "({x}, {y}) is off the provider's {length} × {width} grid"
        );
        let y = if self.y_starts_on_the_right { width - y } else { y };
        Ok(Point { x: metres(x, &self.along, &ALONG_M), y: metres(y, &self.across, &ACROSS_M) })
    }
}

fn metres(value: f64, grid: &Markings, pitch: &Markings) -> f64 {
    let from_edge = value.min(2.0 * grid[4] - value).max(0.0);
    let band = grid[1..4].iter().filter(|&&marking| marking < from_edge).count();
    let share = (from_edge - grid[band]) / (grid[band + 1] - grid[band]);
    let from_edge_m = pitch[band] + share * (pitch[band + 1] - pitch[band]);
    to_centimetres(if value > grid[4] { 2.0 * pitch[4] - from_edge_m } else { from_edge_m })
}

fn to_centimetres(metres: f64) -> f64 {
    // Metres are not negative, and `round` is a slow call on plain x86-64.
    f64::from((metres * 100.0 + 0.5) as u32) / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_left_corner_of_the_far_box_is_the_same_place_on_every_grid() {
        let corner = Point { x: 88.5, y: 13.84 };
        assert_eq!(Grid::STATSBOMB.point(102.0, 18.0).unwrap(), corner);
        assert_eq!(Grid::WYSCOUT.point(84.0, 19.0).unwrap(), corner);
        assert_eq!(Grid::OPTA.point(83.0, 78.9).unwrap(), corner);
    }

    #[test]
    fn points_just_off_the_pitch_move_onto_it_and_others_are_refused() {
        assert_eq!(Grid::STATSBOMB.point(120.7, -0.5).unwrap(), Point { x: 105.0, y: 0.0 });
        assert!(Grid::WYSCOUT.point(120.0, 40.0).is_err());
        assert!(Grid::OPTA.point(f64::NAN, 40.0).is_err());
    }
}
