//! Who has the ball, as a Markov process, or with other times than exponential ones a semi-Markov one.

use std::ops::Range;

use faer::{Col, Mat, linalg::solvers::Solve};
use rand::Rng;

use crate::infer::model::{Hazard, draw_choice};

#[derive(Clone, Debug)]
pub struct Process {
    /// Each player's λ, per second.
    pub rates: Vec<f64>,
    /// The distribution of each player's times, and its own parameters.
    pub times: Vec<(Hazard, Vec<f64>)>,
    /// The chance that the ball goes next from each player to each other.
    pub jumps: Mat<f64>,
    /// They come first.
    pub home_players: usize,
}

/// One player's time on the ball in a simulated passage.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub player: usize,
    pub seconds: f64,
}

impl Process {
    pub fn side(&self, side: usize) -> Range<usize> {
        if side == 0 { 0..self.home_players } else { self.home_players..self.rates.len() }
    }

    /// Q: the changes of control from i to j for each second that i has the ball, P(i → j) over his
    /// mean time. With exponential times that is λᵢ·P(i → j). Each row sums to 0.
    pub fn generator(&self) -> Mat<f64> {
        let holds = self.mean_holds();
        Mat::from_fn(holds.len(), holds.len(), |i, j| {
            (self.jumps[(i, j)] - f64::from(i == j)) / holds[i]
        })
    }

    /// exp(Qt): the chance that each player has the ball `seconds` after each other had it. Unless
    /// times are exponential, it is that of the Markov process with the same mean times.
    pub fn transitions(&self, seconds: f64) -> Mat<f64> {
        // Scaling and squaring: at a norm of at most 1, 18 terms of the series reach rounding error.
        let fastest = self.mean_holds().into_iter().map(f64::recip).fold(0.0, f64::max);
        let squarings = (2.0 * fastest * seconds).log2().ceil().clamp(0.0, 64.0) as i32;
        let step = self.generator() * (seconds / 2f64.powi(squarings));
        let identity = Mat::<f64>::identity(step.nrows(), step.nrows());
        let series = (1..=18)
            .rev()
            .fold(identity.clone(), |rest, k| &identity + &step * rest / f64::from(k));
        (0..squarings).fold(series, |power, _| &power * &power)
    }

    /// Each player's mean time on the ball.
    pub fn mean_holds(&self) -> Vec<f64> {
        self.rates
            .iter()
            .zip(&self.times)
            .map(|(rate, (hazard, auxiliary))| hazard.mean(auxiliary)(rate.ln()))
            .collect()
    }

    /// Each player's long-run share of all touches: the ν with νP = ν.
    pub fn touch_shares(&self) -> Vec<f64> {
        // With E all ones, ν(I − P + E) = 1′ says both that and that ν sums to 1.
        let n = self.rates.len();
        let system = Mat::from_fn(n, n, |i, j| f64::from(i == j) - self.jumps[(j, i)] + 1.0);
        system.partial_piv_lu().solve(Col::<f64>::ones(n)).iter().copied().collect()
    }

    /// Each player's long-run share of the time in play.
    pub fn time_shares(&self) -> Vec<f64> {
        let times: Vec<f64> = self
            .touch_shares()
            .iter()
            .zip(self.mean_holds())
            .map(|(share, hold)| share * hold)
            .collect();
        let total: f64 = times.iter().sum();
        times.iter().map(|time| time / total).collect()
    }

    /// The chance that a player keeps the ball in his team.
    pub fn retention(&self, player: usize) -> f64 {
        self.side(usize::from(player >= self.home_players))
            .map(|mate| self.jumps[(player, mate)])
            .sum()
    }

    /// Play from when `first` gets the ball, without end.
    pub fn play<'a>(
        &'a self,
        first: usize,
        rng: &'a mut impl Rng,
    ) -> impl Iterator<Item = Touch> + 'a {
        let mut player = first;
        std::iter::repeat_with(move || {
            let (hazard, auxiliary) = &self.times[player];
            let touch =
                Touch { player, seconds: hazard.sampler(auxiliary)(self.rates[player].ln(), rng) };
            player = draw_choice(&self.jumps.row(player).iter().copied().collect::<Vec<_>>(), rng);
            touch
        })
    }
}
