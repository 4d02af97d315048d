//! Sweeps of two exact moves, for posteriors too large or too skewed for joint moves.
//!
//! The hyperparameters move with the whitened values held. They take a few Metropolis steps on
//! their approximate posterior, and the exact density then accepts or rejects where they got to
//! (Liu 2001, surrogate transitions). The whitened values move by Hamiltonian Monte Carlo, for a
//! quarter turn of their standard normal, which is integrated exactly (Shahbaba et al. 2014).

use std::f64::consts::FRAC_PI_2;

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};
use rayon::prelude::*;

use super::independence::WARMUP;
use super::surrogate::Surrogate;
use super::target::{State, Target, Walk};
use super::{Monitor, advance};
use crate::laplace::dot;
use crate::{Error, Result};

/// The numbers of leapfrog steps to try, until a pilot run accepts enough.
const STEPS: [usize; 6] = [1, 2, 3, 5, 8, 12];
const PILOT_SWEEPS: usize = 12;
const ENOUGH_ACCEPTED: f64 = 0.8;
/// One move in this many takes shorter steps, which can leave places that are too steep for the usual ones.
const CAREFUL_EVERY: usize = 16;
/// A rise in energy that no accepted path goes through.
const DIVERGED: f64 = 1000.0;

pub struct Sweeps {
    steps: usize,
    /// In the pilot run, of the move that is accepted less.
    pub acceptance: f64,
}

struct Chain<R> {
    rng: R,
    state: State,
    /// The hyperparameters, in the slices' coordinates.
    u: Vec<f64>,
}

/// The chance that a move had, and whether it was made.
#[derive(Clone, Copy)]
struct Outcome {
    chance: f64,
    moved: bool,
}

/// Chains that move in step, so that their densities are computed together.
struct Chains<'a, R> {
    target: &'a Target<'a>,
    surrogate: Surrogate,
    chains: Vec<Chain<R>>,
}

impl Sweeps {
    pub fn tune<R: Rng + Send>(target: &Target, rngs: Vec<R>) -> Result<Self> {
        let (mut chains, mut sweeps) =
            (Chains::start(target, rngs)?, Self { steps: 0, acceptance: 0.0 });
        for steps in STEPS {
            let (mut totals, count) = ([0.0; 2], (PILOT_SWEEPS * chains.chains.len()) as f64);
            for _ in 0..PILOT_SWEEPS {
                for (total, outcomes) in
                    totals.iter_mut().zip([chains.move_hyper(), chains.move_whitened(steps)])
                {
                    *total += outcomes.iter().map(|outcome| outcome.chance).sum::<f64>() / count;
                }
            }
            sweeps = Self { steps, acceptance: totals[0].min(totals[1]) };
            if totals[1] >= ENOUGH_ACCEPTED {
                break;
            }
        }
        Ok(sweeps)
    }

    /// One walk for each random stream.
    pub fn walks<R: Rng + Send>(
        &self,
        target: &Target,
        draws: usize,
        rngs: Vec<R>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Walk>> {
        let mut walks: Vec<(Walk, usize)> = rngs.iter().map(|_| Default::default()).collect();
        let mut chains = Chains::start(target, rngs)?;
        for iteration in 0..WARMUP + draws {
            let is_careful = iteration < WARMUP / 4 || iteration.is_multiple_of(CAREFUL_EVERY);
            let outcomes = chains.move_hyper().into_iter();
            let outcomes = outcomes.zip(chains.move_whitened(if is_careful {
                2 * self.steps + 1
            } else {
                self.steps
            }));
            let kept =
                walks.iter_mut().zip(&chains.chains).zip(outcomes).filter(|_| iteration >= WARMUP);
            for (((walk, stall), chain), (hyper, whitened)) in kept {
                *stall = if whitened.moved { 0 } else { *stall + 1 };
                walk.longest_stall = walk.longest_stall.max(*stall);
                let accepted = (f64::from(hyper.moved) + f64::from(whitened.moved)) / 2.0;
                walk.draws.push(target.draw(&chain.state, accepted));
            }
            advance(monitor, walks.len())?;
        }
        Ok(walks.into_iter().map(|(walk, _)| walk).collect())
    }
}

impl<R: Rng> Chain<R> {
    fn normals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.rng.sample(StandardNormal)).collect()
    }

    /// Moves with probability min(1, ratio).
    fn consider(&mut self, proposed: State, log_ratio: f64) -> Outcome {
        let moved = log_ratio + self.rng.sample::<f64, _>(Exp1) > 0.0;
        if moved {
            self.state = proposed;
        }
        Outcome { chance: if log_ratio.is_nan() { 0.0 } else { log_ratio.min(0.0).exp() }, moved }
    }
}

impl<'a, R: Rng + Send> Chains<'a, R> {
    /// Each at the densest of a few proposals, and so never far up a steep wall.
    fn start(target: &'a Target, rngs: Vec<R>) -> Result<Self> {
        const STARTS: usize = 4;
        let start = |mut rng: R| {
            let mut draw =
                || (0..target.part.latent_dim()).map(|_| rng.sample(StandardNormal)).collect();
            let starts = (0..STARTS).map(|_| (target.central.clone(), draw())).collect();
            let states = target
                .states::<true>(starts)
                .into_iter()
                .filter(|state| state.log_joint.is_finite());
            let state =
                states.max_by(|a, b| a.log_joint.total_cmp(&b.log_joint)).ok_or(Error::NoStart)?;
            Ok(Chain { rng, state, u: vec![0.0; target.central.hyper.len()] })
        };
        let chains = rngs.into_iter().map(start).collect::<Result<_>>()?;
        Ok(Self { target, surrogate: Surrogate::new(target), chains })
    }

    fn move_hyper(&mut self) -> Vec<Outcome> {
        let (target, surrogate) = (self.target, &self.surrogate);
        if target.central.hyper.is_empty() {
            return vec![Outcome { chance: 1.0, moved: true }; self.chains.len()];
        }
        let propose = |chain: &mut Chain<R>| {
            let here = (chain.u.clone(), chain.state.at.clone());
            let (u, at) = surrogate.propose(target, here, &mut chain.rng);
            (u, (at, chain.state.whitened.clone()))
        };
        let (places, points): (Vec<Vec<f64>>, Vec<_>) = match target.is_large() {
            true => self.chains.par_iter_mut().map(propose).unzip(),
            false => self.chains.iter_mut().map(propose).unzip(),
        };
        let decide = |((chain, u), proposed): ((&mut Chain<R>, Vec<f64>), State)| {
            let excess = |state: &State| state.log_density() - state.at.log_marginal;
            let log_ratio = if u == chain.u {
                f64::NEG_INFINITY
            } else {
                excess(&proposed) - excess(&chain.state)
            };
            let outcome = chain.consider(proposed, log_ratio);
            if outcome.moved {
                chain.u = u;
            }
            outcome
        };
        self.chains.iter_mut().zip(places).zip(target.states::<true>(points)).map(decide).collect()
    }

    fn move_whitened(&mut self, steps: usize) -> Vec<Outcome> {
        let (angle, dim) = (FRAC_PI_2 / steps as f64, self.target.part.latent_dim());
        let (sin, cos) = angle.sin_cos();
        let mut states: Vec<State> = self.chains.iter().map(|chain| chain.state.clone()).collect();
        let mut momenta: Vec<Vec<f64>> =
            self.chains.iter_mut().map(|chain| chain.normals(dim)).collect();
        let energy = |(state, momentum): (&State, &Vec<f64>)| {
            dot(momentum, momentum) / 2.0 - state.log_joint
        };
        let mut before: Vec<f64> = states.iter().zip(&momenta).map(energy).collect();
        // The force of what the standard normal leaves over.
        let half_kick = |state: &State, momentum: &mut [f64]| {
            let forces = state.gradient.iter().zip(&state.whitened).map(|(slope, x)| slope + x);
            momentum.iter_mut().zip(forces).for_each(|(p, force)| *p += angle / 2.0 * force);
        };
        for _ in 0..steps {
            let turn = |(mut state, momentum): (State, &mut Vec<f64>)| {
                half_kick(&state, momentum);
                for (x, p) in state.whitened.iter_mut().zip(momentum) {
                    (*x, *p) = (cos * *x + sin * *p, cos * *p - sin * *x);
                }
                (state.at, state.whitened)
            };
            states = self
                .target
                .states::<true>(states.into_iter().zip(&mut momenta).map(turn).collect());
            for (at, (state, momentum)) in states.iter_mut().zip(&mut momenta).enumerate() {
                half_kick(state, momentum);
                // A path that has diverged is rejected. It waits where it began, which is cheap to compute.
                if !energy((state, momentum)).is_finite()
                    || energy((state, momentum)) > before[at] + DIVERGED
                {
                    (*state, *momentum, before[at]) =
                        (self.chains[at].state.clone(), vec![0.0; dim], f64::NEG_INFINITY);
                }
            }
        }
        let after: Vec<f64> = states.iter().zip(&momenta).map(energy).collect();
        let decide = |(at, (chain, state)): (usize, (&mut Chain<R>, State))| {
            chain.consider(state, before[at] - after[at])
        };
        self.chains.iter_mut().zip(states).enumerate().map(decide).collect()
    }
}
