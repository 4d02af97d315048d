//! Sweeps, for posteriors too large or too skewed for joint moves: their tuning, and their walks.

use super::chains::{Chains, Force, Streams, Sweep};
use super::independence::WARMUP;
use super::target::{Draw, Target, Walk};
use crate::Result;
use crate::lanes::WIDTH;
use crate::laplace::{HyperMove, STEPS_PER_AXIS};
use crate::monitor::{Monitor, advance};

/// The forces and pairs of turns to try, cheapest first, and the share of paths that must be accepted.
const PATHS: [(Force, usize, f64); 6] = [
    (Force::Rough, 1, 0.62),
    (Force::Exact, 1, 0.7),
    (Force::Exact, 2, 0.75),
    (Force::Exact, 3, 0.75),
    (Force::Exact, 5, 0.75),
    (Force::Exact, 8, 0.0),
];
const PILOT_SWEEPS: usize = 10;
/// The hyperparameters take fewer steps while less than this share of their moves is accepted.
const ENOUGH_HYPER_ACCEPTED: f64 = 0.45;
/// One sweep in this many takes shorter turns with the exact force, which can leave places that are
/// too steep for the usual ones. Where the rough force will do, there are fewer of those.
const CAREFUL_EVERY: usize = 20;
const ROUGH_CAREFUL_EVERY: usize = 100;
const REDRAW_EVERY: usize = 10;

#[derive(Clone, Copy)]
pub struct Sweeps {
    usual: Sweep,
    /// In the pilot run.
    pub acceptance: f64,
}

impl Sweeps {
    /// First the cheapest path that the whitened values allow, and then the most steps that the
    /// hyperparameters can take.
    pub fn tune(target: &Target, rngs: Streams, monitor: &dyn Monitor) -> Result<Self> {
        let mut chains = Chains::start(target, rngs)?;
        let mut pilot = |usual: Sweep| -> Result<(Self, f64)> {
            let mut means = [0.0; 2];
            for _ in 0..PILOT_SWEEPS {
                let outcome = chains.sweep(usual);
                for (mean, chances) in means.iter_mut().zip([outcome.chance, outcome.hyper_chance])
                {
                    *mean += chances.iter().sum::<f64>() / (PILOT_SWEEPS * WIDTH) as f64;
                }
                advance(monitor, 0)?;
            }
            Ok((Self { usual, acceptance: means[0] }, means[1]))
        };
        let mut usual = Sweep { force: Force::Rough, pairs: 1, hyper: HyperMove::Steps(0) };
        for (force, pairs, enough) in PATHS {
            usual = Sweep { force, pairs, ..usual };
            if pilot(usual)?.0.acceptance >= enough {
                break;
            }
        }
        let mut steps = STEPS_PER_AXIS * target.part.marginal.mode().len();
        loop {
            let (sweeps, hyper_acceptance) =
                pilot(Sweep { hyper: HyperMove::Steps(steps), ..usual })?;
            if sweeps.acceptance.min(hyper_acceptance) >= ENOUGH_HYPER_ACCEPTED || steps <= 3 {
                return Ok(sweeps);
            }
            steps /= 3;
        }
    }

    /// One walk for each random stream.
    pub fn walks(
        &self,
        target: &Target,
        draws: usize,
        rngs: Streams,
        monitor: &dyn Monitor,
    ) -> Result<[Walk; WIDTH]> {
        let mut chains = Chains::start(target, rngs)?;
        let (mut walks, mut stalls): ([Walk; WIDTH], _) = (Default::default(), [0; WIDTH]);
        let careful = Sweep { force: Force::Exact, pairs: 2 * self.usual.pairs, ..self.usual };
        let every =
            if self.usual.force == Force::Rough { ROUGH_CAREFUL_EVERY } else { CAREFUL_EVERY };
        for iteration in 0..WARMUP + draws {
            let mut sweep = if iteration.is_multiple_of(every) { careful } else { self.usual };
            if iteration % REDRAW_EVERY == 1 && sweep.hyper != HyperMove::Steps(0) {
                sweep.hyper = HyperMove::Redraw;
            }
            let outcome = chains.sweep(sweep);
            for (lane, walk) in walks.iter_mut().enumerate().filter(|_| iteration >= WARMUP) {
                let accepted = outcome.moved[lane];
                stalls[lane] = if accepted { 0 } else { stalls[lane] + 1 };
                walk.longest_stall = walk.longest_stall.max(stalls[lane]);
                walk.draws.push(Draw { accepted, ..chains.draw(lane) });
            }
            advance(monitor, WIDTH)?;
        }
        Ok(walks)
    }
}
