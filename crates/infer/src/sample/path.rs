//! A quarter turn of the whitened values about their momenta, with kicks for what is not normal.
//!
//! The standard normal's own motion is a rotation, which is exact (Shahbaba et al. 2014). What it
//! leaves over is mostly cubic, and along a rotation a cubic is a sum of waves of frequency 1 and 3.
//! The kicks have the weights that integrate those two exactly, as in Filon's quadrature.

use std::f64::consts::FRAC_PI_2;

/// Pairs of equal turns, with a kick before, between and after them.
#[derive(Clone, Copy)]
pub struct Path {
    pub turns: usize,
    pub angle: f64,
    at_end: f64,
    in_middle: f64,
}

impl Path {
    pub fn of_pairs(pairs: usize) -> Self {
        let angle = FRAC_PI_2 / (2 * pairs) as f64;
        // For each frequency k: in_middle + 2·at_end·cos(k·angle) = ∫ cos(kt) dt over ±angle.
        let [(slow, slow_ends), (fast, fast_ends)] =
            [1.0, 3.0].map(|k: f64| (2.0 * (k * angle).sin() / k, 2.0 * (k * angle).cos()));
        let at_end = (slow - fast) / (slow_ends - fast_ends);
        Self { turns: 2 * pairs, angle, at_end, in_middle: slow - at_end * slow_ends }
    }

    /// The weight of the kick after so many turns.
    pub fn kick(&self, turns: usize) -> f64 {
        match turns {
            _ if turns == 0 || turns == self.turns => self.at_end,
            _ if turns % 2 == 1 => self.in_middle,
            _ => 2.0 * self.at_end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_kicks_integrate_waves_of_frequency_1_and_3() {
        for (path, k) in
            [1, 2, 5].into_iter().flat_map(|pairs| [1.0, 3.0].map(|k| (Path::of_pairs(pairs), k)))
        {
            let wave =
                |turns: usize| path.kick(turns) * (k * path.angle * turns as f64 + 0.7).cos();
            let integral = ((k * FRAC_PI_2 + 0.7).sin() - 0.7_f64.sin()) / k;
            assert!(((0..=path.turns).map(wave).sum::<f64>() - integral).abs() < 1e-12);
        }
    }
}
