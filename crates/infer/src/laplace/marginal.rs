//! Proposals of the hyperparameters, which follow their approximate posterior and cost next to nothing.
//!
//! Their density is the emulator's, held between a floor and a ceiling. Both are multiples of an
//! envelope, which is a t for each axis. So its tails are heavier than the posterior's, whatever the
//! emulator does far from the points that it was fitted to.

use rand::seq::index;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use super::emulator::{Emulated, Emulator, evaluate};
use super::envelope::SplitT;
use super::search::{LogDensities, Mode};
use crate::posterior::quantile;
use crate::{Result, random_stream};

/// The emulator is fitted in rounds, each to more points from itself raised to this power. A round
/// has a point for each of its unknowns, and at least `MIN_POINTS`.
const ROUNDS: usize = 5;
const POWER: f64 = 0.7;
const MIN_POINTS: usize = 48;
/// The last envelope is fitted to the points that the emulator did not overrate by more than this.
const MAX_OVERRATING: f64 = 2.0;
/// Metropolis steps on each axis that make a point all but independent of the one before.
pub const STEPS_PER_AXIS: usize = 8;
/// This share of them is a random walk, which can follow a ridge that the envelope misses.
const WALK_SHARE: f64 = 0.15;
const REDRAWN_AXES: usize = 4;
/// About the share of proposals that are the envelope's own, where the emulator would have fewer.
const FLOOR: f64 = 0.03;
/// The ceiling is this many times a high quantile of the emulator over the envelope.
const HEADROOM: f64 = 2.0;
const HIGH_QUANTILE: f64 = 0.99;

/// How hyperparameters move in a sweep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HyperMove {
    /// By so many Metropolis steps on the proposals' density.
    Steps(usize),
    /// A few are drawn from the envelope. That can leave a corner which the emulator underrates.
    Redraw,
}

pub struct Marginal {
    envelope: Vec<SplitT>,
    emulator: Emulator,
    /// Of the log of the emulator over the envelope.
    limits: [f64; 2],
}

/// A point, with what its density follows from.
struct Place {
    emulated: Emulated,
    log_envelope: f64,
}

impl Marginal {
    pub fn fit(mode: Mode, log_densities: &LogDensities) -> Result<Self> {
        let envelope = mode.point.iter().zip(&mode.scales).map(|(&x, &sd)| SplitT::even(x, sd));
        let (envelope, limits) = (envelope.collect(), [f64::NEG_INFINITY, f64::INFINITY]);
        let mut marginal = Self { envelope, emulator: Emulator::new(mode, log_densities)?, limits };
        let (mut points, mut heights, rng) = (Vec::new(), Vec::new(), &mut random_stream(0, 0));
        if marginal.envelope.is_empty() {
            return Ok(Self { limits: [0.0; 2], ..marginal });
        }
        let (count, mut typical) = (MIN_POINTS.max(marginal.emulator.unknowns()), Vec::new());
        for round in 0..ROUNDS {
            let more = marginal.explore(count, rng);
            heights.extend(evaluate(&more, log_densities)?);
            let tried = more.iter().zip(&heights[points.len()..]).filter(|_| round > 0);
            let borne_out = tried.filter(|&(point, &height)| {
                marginal.emulator.error(point, height) > -MAX_OVERRATING
            });
            typical.extend(borne_out.map(|(point, _)| point.clone()));
            marginal.envelop(if typical.len() < MIN_POINTS { &more } else { &typical });
            points.extend(more);
            marginal.emulator.fit(&points, &heights);
        }
        let places = typical
            .into_iter()
            .chain([marginal.mode().to_vec()])
            .map(|point| marginal.place(point));
        let mut ratios: Vec<f64> =
            places.map(|at| at.emulated.log_density - at.log_envelope).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        // The low ratios are about the emulator's whole mass.
        let [low, high] = [0.25, HIGH_QUANTILE].map(|p| quantile(&ratios, p));
        marginal.limits = [low + FLOOR.ln(), high + HEADROOM.ln()];
        Ok(marginal)
    }

    fn explore(&self, count: usize, rng: &mut impl Rng) -> Vec<Vec<f64>> {
        let mut place = self.place(self.mode().to_vec());
        let next = |_| {
            self.walk(&mut place, 3 * self.envelope.len(), POWER, rng);
            place.emulated.point.clone()
        };
        (0..count).map(next).collect()
    }

    fn envelop(&mut self, points: &[Vec<f64>]) {
        for (axis, (own, scale)) in
            self.envelope.iter_mut().zip(&self.emulator.mode.scales).enumerate()
        {
            *own = SplitT::covering(points.iter().map(|x| x[axis]).collect(), scale / 2.0);
        }
    }

    pub fn mode(&self) -> &[f64] {
        &self.emulator.mode.point
    }

    /// Each axis's SD, roughly.
    pub fn scales(&self) -> Vec<f64> {
        // A t that covers a normal raised to the power has four fifths of its SD as its scale.
        self.envelope.iter().map(|own| (own.scales[0] + own.scales[1]) / 1.6).collect()
    }

    fn place(&self, point: Vec<f64>) -> Place {
        let logs = self.envelope.iter().zip(&point).map(|(own, &x)| own.density(x).ln());
        Place { log_envelope: logs.sum(), emulated: self.emulator.at(point) }
    }

    /// The proposals' log density, up to a constant, from the emulator's and the envelope's.
    fn limited(&self, log_density: f64, log_envelope: f64) -> f64 {
        log_density.max(log_envelope + self.limits[0]).min(log_envelope + self.limits[1])
    }

    fn height(&self, place: &Place) -> f64 {
        self.limited(place.emulated.log_density, place.log_envelope)
    }

    /// Metropolis steps on a power of the density. Each picks its axis at random, so that their
    /// sequence is reversible too.
    fn walk(&self, place: &mut Place, steps: usize, power: f64, rng: &mut impl Rng) {
        for _ in 0..steps {
            let axis = rng.random_range(0..self.envelope.len());
            let (own, from) = (&self.envelope[axis], place.emulated.point[axis]);
            let is_walk = rng.random_bool(WALK_SHARE);
            let to = match is_walk {
                true => from + own.scales[1] * rng.sample::<f64, _>(StandardNormal),
                false => own.draw(rng),
            };
            let (before, change) = (self.height(place), (own.density(to) / own.density(from)).ln());
            let least = if is_walk { 0.0 } else { change } - rng.sample::<f64, _>(Exp1);
            let log_envelope = place.log_envelope + change;
            let accept =
                |log_density| power * (self.limited(log_density, log_envelope) - before) > least;
            if self.emulator.try_move(&mut place.emulated, axis, to, accept) {
                place.log_envelope = log_envelope;
            }
        }
    }

    /// Where a move leads, and the log of its density over that of the move back.
    pub fn propose(&self, point: &[f64], how: HyperMove, rng: &mut impl Rng) -> (Vec<f64>, f64) {
        let (mut place, dim) = (self.place(point.to_vec()), point.len());
        let HyperMove::Steps(steps) = how else {
            let mut point = point.to_vec();
            for axis in index::sample(rng, dim, dim.min(REDRAWN_AXES)) {
                point[axis] = self.envelope[axis].draw(rng);
            }
            let there = self.place(point);
            return (there.emulated.point, there.log_envelope - place.log_envelope);
        };
        let before = self.height(&place);
        self.walk(&mut place, steps, 1.0, rng);
        let gain = self.height(&place) - before;
        (place.emulated.point, gain)
    }

    /// An independent draw by rejection from the envelope, and its log density up to a constant. The
    /// tries that it takes grow exponentially with the axes.
    pub fn draw(&self, rng: &mut impl Rng) -> (Vec<f64>, f64) {
        loop {
            let place = self.place(self.envelope.iter().map(|own| own.draw(rng)).collect());
            let height = self.height(&place);
            if height + rng.sample::<f64, _>(Exp1) >= place.log_envelope + self.limits[1] {
                return (place.emulated.point, height);
            }
        }
    }
}
