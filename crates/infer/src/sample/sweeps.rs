//! Sweeps, for posteriors too large or too skewed for joint moves: their tuning, and their walks.

use super::chains::{Chains, Force, Streams, Sweep};
use super::independence::WARMUP;
use super::target::{Draw, Target, Walk, Walker};
use crate::Result;
use crate::lanes::{Lanes, WIDTH};
use crate::laplace::{HyperMove, STEPS_PER_AXIS};
use crate::monitor::{Monitor, advance};

/// The forces and pairs of turns to try, cheapest first, until the pilot accepts enough paths.
const PATHS: [(Force, usize); 6] = [
    (Force::Rough, 1),
    (Force::Exact, 1),
    (Force::Exact, 2),
    (Force::Exact, 3),
    (Force::Exact, 5),
    (Force::Exact, 8),
];
const ENOUGH_ACCEPTED: f64 = 0.78;
/// With this many rows a gradient is so dear that the rough force pays at a lower share.
const MANY_ROWS: usize = 100_000;
const ENOUGH_ROUGH_ACCEPTED: f64 = 0.6;
/// Draws take a second sweep if moving the hyperparameters leaves less than this share of the acceptance.
const ENOUGH_LEFT: f64 = 0.8;
/// A chain has stalled when more paths in a row than this are rejected. One on which the
/// hyperparameters moved may have failed for them, and counts for less.
const MAX_STALL: f64 = 25.0;
const MOVING_WEIGHT: f64 = 0.2;
const PILOT_SWEEPS: usize = 10;
/// The hyperparameters take fewer steps while less than this share of their moves is accepted.
const ENOUGH_HYPER_ACCEPTED: f64 = 0.35;
/// One sweep in this many takes shorter turns with the exact force, which can leave places that are
/// too steep for the usual ones. Where the rough force will do, there are fewer of those.
const CAREFUL_EVERY: usize = 20;
const ROUGH_CAREFUL_EVERY: usize = 100;
const REDRAW_EVERY: usize = 10;

#[derive(Clone, Copy)]
pub struct Sweeps {
    usual: Sweep,
    /// Its place among the paths.
    path: usize,
    /// Each draw takes a second sweep, which holds the hyperparameters still.
    is_double: bool,
    /// In the pilot run.
    pub acceptance: f64,
}

impl Sweeps {
    /// First the cheapest path that the whitened values allow, and then the most steps that the
    /// hyperparameters can take.
    pub fn tune(
        target: &Target,
        dearer_than: Option<Self>,
        rngs: Streams,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut chains = Chains::start(target.clone(), rngs)?;
        let mut pilot = |path: usize, hyper: HyperMove| -> Result<(Self, f64)> {
            let ((force, pairs), mut means) = (PATHS[path], [0.0; 2]);
            let usual = Sweep { force, pairs, hyper };
            for _ in 0..PILOT_SWEEPS {
                let outcome = chains.sweep(usual);
                for (mean, chances) in means.iter_mut().zip([outcome.chance, outcome.hyper_chance])
                {
                    *mean += chances.iter().sum::<f64>() / (PILOT_SWEEPS * WIDTH) as f64;
                }
                advance(monitor, 0)?;
            }
            Ok((Self { usual, path, is_double: false, acceptance: means[0] }, means[1]))
        };
        let rows: usize =
            target.part.joint.model.submodels.iter().map(|one| one.response.rows()).sum();
        let enough = |path: usize| {
            if path == 0 && rows >= MANY_ROWS { ENOUGH_ROUGH_ACCEPTED } else { ENOUGH_ACCEPTED }
        };
        let mut path = dearer_than.map_or(0, |earlier| earlier.path + 1);
        let mut alone = pilot(path, HyperMove::Steps(0))?.0.acceptance;
        while path + 1 < PATHS.len() && alone < enough(path) {
            path += 1;
            alone = pilot(path, HyperMove::Steps(0))?.0.acceptance;
        }
        // Fewer steps than there are axes would do no better than to redraw a few.
        let dim = target.part.marginal.mode().len();
        let mut moves = [STEPS_PER_AXIS * dim, dim].map(HyperMove::Steps).into_iter();
        loop {
            let hyper = moves.next().unwrap_or(HyperMove::Redraw);
            let (sweeps, hyper_acceptance) = pilot(path, hyper)?;
            if hyper_acceptance >= ENOUGH_HYPER_ACCEPTED || hyper == HyperMove::Redraw {
                return Ok(Self { is_double: sweeps.acceptance < ENOUGH_LEFT * alone, ..sweeps });
            }
        }
    }

    /// Whether its paths are the most careful that there are.
    pub fn is_last_resort(&self) -> bool {
        self.path + 1 == PATHS.len()
    }

    /// A chain for each random stream, of which the first `kept` are wanted.
    pub fn start(self, target: Target, rngs: Streams, kept: usize) -> Result<SweepWalker> {
        let walks = (0..kept.min(WIDTH)).map(|_| Walk::default()).collect();
        Ok(SweepWalker {
            chains: Chains::start(target, rngs)?,
            tuned: self,
            sweeps: 0,
            stalls: [0.0; WIDTH],
            walks,
        })
    }
}

pub struct SweepWalker<'a> {
    chains: Chains<'a>,
    tuned: Sweeps,
    sweeps: usize,
    stalls: Lanes<WIDTH>,
    walks: Vec<Walk>,
}

impl SweepWalker<'_> {
    fn next_sweep(&self) -> Sweep {
        let mut sweep = self.tuned.usual;
        let every = if sweep.force == Force::Rough { ROUGH_CAREFUL_EVERY } else { CAREFUL_EVERY };
        if self.sweeps.is_multiple_of(every) {
            (sweep.force, sweep.pairs) = (Force::Exact, 2 * sweep.pairs);
        }
        if self.sweeps % REDRAW_EVERY == 1 && sweep.hyper != HyperMove::Steps(0) {
            sweep.hyper = HyperMove::Redraw;
        }
        sweep
    }
}

impl Walker for SweepWalker<'_> {
    fn walk_to(&mut self, length: usize, monitor: &dyn Monitor) -> Result<()> {
        // A walk that stalls will be thrown away, unless there is nothing else to try.
        while self.sweeps < WARMUP + length
            && (self.tuned.is_last_resort() || !self.walks.iter().any(|walk| walk.has_stalled))
        {
            let sweep = self.next_sweep();
            let mut outcome = self.chains.sweep(sweep);
            if self.tuned.is_double {
                outcome = self.chains.sweep(Sweep { hyper: HyperMove::Steps(0), ..sweep });
            }
            self.sweeps += 1;
            for (lane, walk) in self.walks.iter_mut().enumerate().filter(|_| self.sweeps > WARMUP) {
                let weight = if outcome.held[lane] { 1.0 } else { MOVING_WEIGHT };
                self.stalls[lane] =
                    if outcome.moved[lane] { 0.0 } else { self.stalls[lane] + weight };
                walk.has_stalled |= self.stalls[lane] > MAX_STALL;
                walk.push(Draw { accepted: outcome.moved[lane], ..self.chains.draw(lane) });
            }
            advance(monitor, self.walks.len())?;
        }
        Ok(())
    }

    fn walks(&mut self) -> &mut [Walk] {
        &mut self.walks
    }
}
