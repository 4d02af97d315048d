//! Chains that move in step, one in each lane.
//!
//! A sweep is one Hamiltonian path of the whitened values. In one of its turns the hyperparameters
//! move too, by steps that leave their approximate posterior as it is, and the exact density accepts
//! or rejects the whole (Liu 2001, surrogate transitions; Zhou 2020, mixed HMC). That turn is picked
//! at random, so the way back is as likely. Kicks by any function of the place keep the path
//! reversible and its volume the same, so a rough force is as exact as the true one.

use std::array::from_fn;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use super::path::Path;
use super::target::{Draw, Target};
use crate::lanes::{Lanes, WIDTH, add, add_product, copy_lanes, dots, mul};
use crate::laplace::{Conditional, HyperMove};
use crate::{Error, Result};

/// No accepted path has a squared momentum of more than this for each value.
const DIVERGED: f64 = 1000.0;

pub type Streams = [ChaCha8Rng; WIDTH];
type Values = Vec<Lanes<WIDTH>>;

/// What kicks the whitened values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Force {
    /// Pooled observations, which cost far less than the likelihood.
    Rough,
    /// The gradient of the density.
    Exact,
}

#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    pub force: Force,
    /// Of turns.
    pub pairs: usize,
    pub hyper: HyperMove,
}

pub struct Chains<'a> {
    target: Target<'a>,
    rngs: Streams,
    /// It picks the turn in which the hyperparameters move, which all lanes share.
    schedule: ChaCha8Rng,
    at: Conditional<WIDTH>,
    state: State,
}

struct State {
    whitened: Values,
    latent: Values,
    /// Of what the standard normal leaves over.
    force: Values,
    kind: Force,
    /// NaN unless it was needed.
    log_joint: Lanes<WIDTH>,
}

/// Each lane's chances of its path and of its hyperparameters' move, and whether it moved.
pub struct Outcome {
    pub chance: Lanes<WIDTH>,
    pub hyper_chance: Lanes<WIDTH>,
    pub moved: [bool; WIDTH],
    /// Whether the path left the hyperparameters where they were.
    pub held: [bool; WIDTH],
}

fn chance(log_ratio: f64) -> f64 {
    if log_ratio.is_nan() { 0.0 } else { log_ratio.min(0.0).exp() }
}

fn normals(rngs: &mut Streams, count: usize) -> Values {
    let mut values = vec![[0.0; WIDTH]; count];
    for (lane, rng) in rngs.iter_mut().enumerate() {
        values.iter_mut().for_each(|value| value[lane] = rng.sample(StandardNormal));
    }
    values
}

impl State {
    fn new(
        target: &Target,
        at: &Conditional<WIDTH>,
        whitened: Values,
        kind: Force,
        is_end: bool,
    ) -> Self {
        let expansion = &target.part.expansion;
        let (latent, mut log_joint) = (expansion.latent(at, &whitened), [f64::NAN; WIDTH]);
        let mut force;
        if kind == Force::Exact {
            (log_joint, force) = target.log_joint::<WIDTH, true>(&at.prior, &latent);
            force = expansion.whiten_gradient(at, &force);
            force.iter_mut().zip(&whitened).for_each(|(slope, &x)| *slope = add(*slope, x));
        } else {
            force = expansion.whiten_gradient(at, &expansion.rough_remainder(&latent));
            if is_end {
                (log_joint, _) = target.log_joint::<WIDTH, false>(&at.prior, &latent);
            }
        }
        Self { whitened, latent, force, kind, log_joint }
    }

    fn copy_lanes(&mut self, from: &Self, lanes: [bool; WIDTH]) {
        copy_lanes(&mut self.whitened, &from.whitened, lanes);
        copy_lanes(&mut self.latent, &from.latent, lanes);
        copy_lanes(&mut self.force, &from.force, lanes);
        copy_lanes(std::slice::from_mut(&mut self.log_joint), &[from.log_joint], lanes);
    }

    fn kick(&self, momentum: &mut Values, weight: f64) {
        momentum
            .iter_mut()
            .zip(&self.force)
            .for_each(|(p, &force)| add_product(p, force, [weight; WIDTH]));
    }

    /// Less what the hyperparameters' own moves have accounted for.
    fn energy(&self, at: &Conditional<WIDTH>, momentum: &Values) -> Lanes<WIDTH> {
        let [squares] = dots([momentum], momentum);
        from_fn(|i| squares[i] / 2.0 - self.log_joint[i] - at.log_jacobian[i] + at.log_marginal[i])
    }
}

impl<'a> Chains<'a> {
    /// Each at the densest of a few proposals, and so never far up a steep wall.
    pub fn start(target: Target<'a>, mut rngs: Streams) -> Result<Self> {
        const STARTS: usize = 3;
        let (at, dim) = (target.part.central(), target.part.latent_dim());
        let mut draw = || State::new(&target, &at, normals(&mut rngs, dim), Force::Rough, true);
        let mut state = draw();
        for other in (1..STARTS).map(|_| draw()) {
            state.copy_lanes(&other, from_fn(|i| other.log_joint[i] > state.log_joint[i]));
        }
        if !state.log_joint.iter().all(|x| x.is_finite()) {
            return Err(Error::NoStart);
        }
        Ok(Self { target, schedule: ChaCha8Rng::from_rng(&mut rngs[0]), rngs, at, state })
    }

    pub fn draw(&self, lane: usize) -> Draw {
        self.target.draw(&self.at.prior, &self.state.latent, self.state.log_joint, lane)
    }

    /// The lanes that stay, each with the chance 1 − min(1, ratio).
    fn reject(&mut self, log_ratios: Lanes<WIDTH>) -> [bool; WIDTH] {
        let moves = from_fn(|lane| log_ratios[lane] + self.rngs[lane].sample::<f64, _>(Exp1) > 0.0);
        moves.map(|moves: bool| !moves)
    }

    /// One Metropolis move on the hyperparameters' approximate posterior, and each lane's chance of it.
    fn move_hyper(&mut self, how: HyperMove) -> (Conditional<WIDTH>, Lanes<WIDTH>) {
        let (part, mut gains) = (self.target.part, [0.0; WIDTH]);
        let mut there = part.conditional(from_fn(|lane| {
            let (hyper, gain) =
                part.marginal.propose(&self.at.prior.hyper[lane], how, &mut self.rngs[lane]);
            gains[lane] = gain;
            hyper
        }));
        let log_ratios = from_fn(|i| there.log_marginal[i] - self.at.log_marginal[i] - gains[i]);
        let stays = self.reject(log_ratios);
        there.copy_lanes(&self.at, stays);
        (there, log_ratios.map(chance))
    }

    /// Where a path ends, and the log of its Metropolis ratio.
    fn follow(&mut self, path: Path, there: &Conditional<WIDTH>) -> (State, Lanes<WIDTH>) {
        let (moving_turn, dim) =
            (self.schedule.random_range(1..=path.turns), self.state.latent.len());
        let mut momentum = normals(&mut self.rngs, dim);
        let before = self.state.energy(&self.at, &momentum);
        self.state.kick(&mut momentum, path.kick(0));
        let ((sin, cos), mut has_diverged) = (path.angle.sin_cos(), [false; WIDTH]);
        let (mut whitened, mut turn) = (self.state.whitened.clone(), 1);
        loop {
            // A path that has diverged is rejected. It waits where it began, which is cheap to compute.
            let [squares] = dots([&momentum], &momentum);
            has_diverged = from_fn(|i| has_diverged[i] || !squares[i].lt(&(DIVERGED * dim as f64)));
            for (x, p) in whitened.iter_mut().zip(&mut momentum) {
                let (mut new_x, mut new_p) = (mul(*x, [cos; WIDTH]), mul(*p, [cos; WIDTH]));
                add_product(&mut new_x, *p, [sin; WIDTH]);
                add_product(&mut new_p, *x, [-sin; WIDTH]);
                (*x, *p) = (new_x, new_p);
            }
            copy_lanes(&mut whitened, &self.state.whitened, has_diverged);
            let at = if turn < moving_turn { &self.at } else { there };
            let state = State::new(&self.target, at, whitened, self.state.kind, turn == path.turns);
            state.kick(&mut momentum, path.kick(turn));
            if turn == path.turns {
                let after = state.energy(at, &momentum);
                return (
                    state,
                    from_fn(|i| if has_diverged[i] { f64::NAN } else { before[i] - after[i] }),
                );
            }
            (whitened, turn) = (state.whitened, turn + 1);
        }
    }

    pub fn sweep(&mut self, Sweep { force, pairs, hyper }: Sweep) -> Outcome {
        if self.state.kind != force {
            let whitened = std::mem::take(&mut self.state.whitened);
            self.state = State::new(&self.target, &self.at, whitened, force, true);
        }
        let (mut there, hyper_chance) = match hyper {
            HyperMove::Steps(0) => (self.at.clone(), [1.0; WIDTH]),
            _ => self.move_hyper(hyper),
        };
        let held = from_fn(|lane| there.prior.hyper[lane] == self.at.prior.hyper[lane]);
        let (mut end, log_ratios) = self.follow(Path::of_pairs(pairs), &there);
        let stays = self.reject(log_ratios);
        end.copy_lanes(&self.state, stays);
        there.copy_lanes(&self.at, stays);
        (self.state, self.at) = (end, there);
        Outcome {
            chance: log_ratios.map(chance),
            hyper_chance,
            held,
            moved: stays.map(|stays| !stays),
        }
    }
}
