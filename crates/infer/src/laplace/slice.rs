//! A log density along one axis, from its values at a few steps from the mode.

/// Where it is evaluated, in the axis's own scale. A log SD has a long left tail and a short right one.
pub const STEPS: [f64; 12] = [-9.0, -6.0, -4.0, -2.6, -1.5, -0.7, 0.7, 1.5, 2.2, 3.0, 3.9, 5.0];
const CELLS: usize = 112;
const CELL: f64 = (STEPS[STEPS.len() - 1] - STEPS[0]) / CELLS as f64;
/// Beyond the steps it falls in a straight line, by at least this much for each unit.
const MIN_FALL: f64 = 0.1;
/// A lower value counts as this far below the highest.
const MAX_DROP: f64 = 1e4;

pub struct Slice([f64; CELLS + 1]);

impl Slice {
    /// From the heights at [`STEPS`], over that at 0.
    pub fn new(heights: &[f64; STEPS.len()]) -> Self {
        let top = heights.iter().copied().fold(0.0, f64::max);
        // On this scale a steep wall cannot make a parabola overshoot.
        let squeeze = |height: f64| ((top - height).min(MAX_DROP) / 2.0).ln_1p();
        let mut knots: Vec<(f64, f64)> =
            STEPS.into_iter().zip(heights.iter().map(|&y| squeeze(y))).collect();
        knots.insert(STEPS.partition_point(|&step| step < 0.0), (0.0, squeeze(0.0)));
        Self(std::array::from_fn(|at| {
            top - 2.0 * interpolate(&knots, STEPS[0] + at as f64 * CELL).exp_m1()
        }))
    }

    pub fn at(&self, step: f64) -> f64 {
        let place = (step - STEPS[0]) / CELL;
        let cell = (place as usize).min(CELLS - 1);
        let (left, rise) = (self.0[cell], self.0[cell + 1] - self.0[cell]);
        match place {
            ..0.0 => left + place * rise.max(MIN_FALL * CELL),
            _ if place > CELLS as f64 => {
                self.0[CELLS] + (place - CELLS as f64) * rise.min(-MIN_FALL * CELL)
            }
            _ => left + (place - cell as f64) * rise,
        }
    }
}

/// Between two knots, a blend of the parabolas that also pass through the knots on either side.
fn interpolate(knots: &[(f64, f64)], x: f64) -> f64 {
    let parabola = |first: usize| {
        let [(a, p), (b, q), (c, r)] = [0, 1, 2].map(|at| knots[first.min(knots.len() - 3) + at]);
        let (left, right) = ((q - p) / (b - a), (r - q) / (c - b));
        p + (x - a) * (left + (x - b) * (right - left) / (c - a))
    };
    let below = knots.partition_point(|knot| knot.0 <= x).clamp(1, knots.len() - 1) - 1;
    let share = (x - knots[below].0) / (knots[below + 1].0 - knots[below].0);
    (1.0 - share) * parabola(below.saturating_sub(1)) + share * parabola(below)
}
