//! Who has the ball, as a Markov process, or with Weibull times a semi-Markov one.

use std::ops::Range;

use faer::{Col, Mat, linalg::solvers::Solve};
use rand::{Rng, RngExt};
use rand_distr::Exp1;
use statrs::function::gamma::gamma;

#[derive(Clone, Debug)]
pub struct Process {
    /// Each player's λ, per second.
    pub rates: Vec<f64>,
    /// Each player's Weibull shape: 1 if his times are exponential.
    pub shapes: Vec<f64>,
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

    /// Q, with qᵢⱼ = λᵢ·P(i → j) and qᵢᵢ = −λᵢ. A semi-Markov process has none.
    pub fn generator(&self) -> Option<Mat<f64>> {
        let n = self.rates.len();
        let entry = |i: usize, j: usize| self.rates[i] * (self.jumps[(i, j)] - f64::from(i == j));
        self.shapes.iter().all(|&shape| shape == 1.0).then(|| Mat::from_fn(n, n, entry))
    }

    /// exp(Qt): the chance that each player has the ball `seconds` after each other had it.
    pub fn transitions(&self, seconds: f64) -> Option<Mat<f64>> {
        // Scaling and squaring: at a norm of at most 1, 18 terms of the series reach rounding error.
        let fastest = self.rates.iter().copied().fold(0.0, f64::max);
        let squarings = (2.0 * fastest * seconds).log2().ceil().clamp(0.0, 64.0) as i32;
        let step = self.generator()? * (seconds / 2f64.powi(squarings));
        let identity = Mat::<f64>::identity(step.nrows(), step.nrows());
        let series = (1..=18)
            .rev()
            .fold(identity.clone(), |rest, k| &identity + &step * rest / f64::from(k));
        Some((0..squarings).fold(series, |power, _| &power * &power))
    }

    /// Each player's mean time on the ball, Γ(1 + 1/k)/λ.
    pub fn mean_holds(&self) -> Vec<f64> {
        self.rates
            .iter()
            .zip(&self.shapes)
            .map(|(rate, shape)| gamma(1.0 + shape.recip()) / rate)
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
            let seconds =
                rng.sample::<f64, _>(Exp1).powf(self.shapes[player].recip()) / self.rates[player];
            let touch = Touch { player, seconds };
            player = pick(self.jumps.row(player).iter().copied(), rng).unwrap_or(player);
            touch
        })
    }
}

/// An index, with these probabilities.
pub(super) fn pick(chances: impl Iterator<Item = f64>, rng: &mut impl Rng) -> Option<usize> {
    let mut left: f64 = rng.random();
    chances.into_iter().position(|chance| {
        left -= chance;
        left < 0.0
    })
}
