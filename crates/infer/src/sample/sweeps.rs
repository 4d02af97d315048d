//! Sweeps of two exact moves, for posteriors too large or too skewed for joint moves.
//!
//! The hyperparameters move with the whitened values held. They take a few Metropolis steps on
//! their approximate posterior, and the exact density then accepts or rejects where they got to
//! (Liu 2001, surrogate transitions). The whitened values move by Hamiltonian Monte Carlo, for a
//! quarter turn of their standard normal, which is integrated exactly (Shahbaba et al. 2014).

use std::f64::consts::FRAC_PI_2;

use rand::seq::index;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use super::independence::WARMUP;
use super::target::{State, Target, Walk};
use super::{Monitor, advance};
use crate::laplace::dot;
use crate::{Error, Result};

/// Hyperparameters that one Metropolis step draws afresh.
const AXES_AT_ONCE: usize = 8;
/// The numbers of leapfrog steps to try, until a pilot run accepts enough.
const STEPS: [usize; 6] = [1, 2, 3, 5, 8, 12];
const PILOT_SWEEPS: usize = 24;
const ENOUGH_ACCEPTED: f64 = 0.8;
/// This share of the moves takes shorter steps, which can leave places that are too steep for the usual ones.
const CAREFUL_SHARE: f64 = 0.1;

pub struct Sweeps {
    steps: usize,
    /// In the pilot run, of the move that is accepted less.
    pub acceptance: f64,
}

struct Chain<'a, R> {
    target: &'a Target<'a>,
    rng: &'a mut R,
    state: State,
    /// The hyperparameters, in the slices' coordinates.
    u: Vec<f64>,
}

impl Sweeps {
    pub fn tune(target: &Target, rng: &mut impl Rng) -> Result<Self> {
        let mut chain = Chain::start(target, rng)?;
        let mut sweeps = Self { steps: 0, acceptance: 0.0 };
        for steps in STEPS {
            let chances: Vec<[f64; 2]> = (0..PILOT_SWEEPS)
                .map(|_| [chain.move_hyper().0, chain.move_whitened(steps).0])
                .collect();
            let [of_hyper, of_whitened] = [0, 1]
                .map(|j| chances.iter().map(|both| both[j]).sum::<f64>() / PILOT_SWEEPS as f64);
            sweeps = Self { steps, acceptance: of_hyper.min(of_whitened) };
            if of_whitened >= ENOUGH_ACCEPTED {
                break;
            }
        }
        Ok(sweeps)
    }

    pub fn walk(
        &self,
        target: &Target,
        draws: usize,
        rng: &mut impl Rng,
        monitor: &dyn Monitor,
    ) -> Result<Walk> {
        let (mut chain, mut walk, mut stall) = (Chain::start(target, rng)?, Walk::default(), 0);
        for iteration in 0..WARMUP + draws {
            let is_careful = iteration < WARMUP / 4 || chain.rng.random_bool(CAREFUL_SHARE);
            let (_, hyper_moved) = chain.move_hyper();
            let (_, moved) =
                chain.move_whitened(if is_careful { 2 * self.steps + 1 } else { self.steps });
            if iteration >= WARMUP {
                stall = if moved { 0 } else { stall + 1 };
                walk.longest_stall = walk.longest_stall.max(stall);
                walk.draws.push(
                    target.draw(&chain.state, (f64::from(hyper_moved) + f64::from(moved)) / 2.0),
                );
            }
            advance(monitor, 1)?;
        }
        Ok(walk)
    }
}

impl<'a, R: Rng> Chain<'a, R> {
    /// At the densest of a few proposals, and so never far up a steep wall.
    fn start(target: &'a Target, rng: &'a mut R) -> Result<Self> {
        const STARTS: usize = 4;
        let mut draw =
            || (0..target.part.latent_dim()).map(|_| rng.sample(StandardNormal)).collect();
        let starts = (0..STARTS).map(|_| (target.central.clone(), draw())).collect();
        let states =
            target.states::<true>(starts).into_iter().filter(|state| state.log_joint.is_finite());
        let state =
            states.max_by(|a, b| a.log_joint.total_cmp(&b.log_joint)).ok_or(Error::NoStart)?;
        Ok(Self { target, rng, state, u: vec![0.0; target.central.hyper.len()] })
    }

    /// Moves with probability min(1, ratio), and gives that and whether it did.
    fn consider(&mut self, proposed: State, log_ratio: f64) -> (f64, bool) {
        let accepted = log_ratio + self.rng.sample::<f64, _>(Exp1) > 0.0;
        if accepted {
            self.state = proposed;
        }
        (if log_ratio.is_nan() { 0.0 } else { log_ratio.min(0.0).exp() }, accepted)
    }

    fn move_hyper(&mut self) -> (f64, bool) {
        let (slices, dim) = (&self.target.part.slices, self.u.len());
        if dim == 0 {
            return (1.0, true);
        }
        let (mut u, mut at) = (self.u.clone(), self.state.at.clone());
        for _ in 0..=dim.div_ceil(AXES_AT_ONCE) {
            let (axes, mut next) =
                (index::sample(self.rng, dim, dim.min(AXES_AT_ONCE)).into_vec(), u.clone());
            slices.redraw(&mut next, &axes, self.rng);
            let Some(there) = self.target.conditional(&next) else { continue };
            let log_ratio = there.log_marginal - at.log_marginal + slices.log_density(&u, &axes)
                - slices.log_density(&next, &axes);
            if log_ratio + self.rng.sample::<f64, _>(Exp1) > 0.0 {
                (u, at) = (next, there);
            }
        }
        if u == self.u {
            return (0.0, false);
        }
        let proposed = self.target.state::<true>(at, self.state.whitened.clone());
        let excess = |state: &State| state.log_density() - state.at.log_marginal;
        let log_ratio = excess(&proposed) - excess(&self.state);
        let (chance, accepted) = self.consider(proposed, log_ratio);
        if accepted {
            self.u = u;
        }
        (chance, accepted)
    }

    fn move_whitened(&mut self, steps: usize) -> (f64, bool) {
        let angle = FRAC_PI_2 / steps as f64;
        let (sin, cos) = angle.sin_cos();
        let mut momentum: Vec<f64> =
            self.state.whitened.iter().map(|_| self.rng.sample(StandardNormal)).collect();
        let energy =
            |state: &State, momentum: &[f64]| dot(momentum, momentum) / 2.0 - state.log_joint;
        // The force of what the standard normal leaves over.
        let half_kick = |state: &State, momentum: &mut [f64]| {
            let forces = state.gradient.iter().zip(&state.whitened).map(|(slope, x)| slope + x);
            momentum.iter_mut().zip(forces).for_each(|(p, force)| *p += angle / 2.0 * force);
        };
        let (before, mut state) = (energy(&self.state, &momentum), self.state.clone());
        for _ in 0..steps {
            half_kick(&state, &mut momentum);
            for (x, p) in state.whitened.iter_mut().zip(&mut momentum) {
                (*x, *p) = (cos * *x + sin * *p, cos * *p - sin * *x);
            }
            state = self.target.state::<true>(state.at, state.whitened);
            if !state.log_joint.is_finite() {
                return (0.0, false);
            }
            half_kick(&state, &mut momentum);
        }
        let log_ratio = before - energy(&state, &momentum);
        self.consider(state, log_ratio)
    }
}
