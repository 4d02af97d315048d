//! The proposal of `blocks`: independent blocks, each with polynomial tails. The posterior's tails
//! are at most its prior's, which are lighter, so the importance weights are bounded and the
//! sampler is uniformly ergodic (Mengersen and Tweedie 1996).

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{Rng, RngExt};
use rand_distr::{Open01, StandardNormal};

use super::slices::SlicedDensity;
use super::{Approximation, random_stream};

/// The expected number of a draw's normal parameters that come from the heavy-tailed law instead.
const HEAVY_PER_DRAW: f64 = 0.04;
/// That law is Student's t with 2 degrees of freedom and this scale.
const HEAVY_SCALE: f64 = 2.0;

/// Draws that set the ceiling of [`LastBlock`]: it is this many times their upper quartile.
const CEILING_DRAWS: usize = 64;
const CEILING_FACTOR: f64 = 1.5;
/// Keeping some draws whatever their weight keeps the sliced density's heavy tails.
const MIN_KEEP: f64 = 0.01;

pub(super) fn draw_heavy(rng: &mut impl Rng) -> f64 {
    let p: f64 = rng.sample(Open01);
    HEAVY_SCALE * (2.0 * p - 1.0) / (2.0 * p * (1.0 - p)).sqrt()
}

pub(super) fn heavy_density(x: f64) -> f64 {
    let base = 2.0 + (x / HEAVY_SCALE).powi(2);
    (HEAVY_SCALE * base * base.sqrt()).recip()
}

/// It is fixed before the first draw, and never adapts.
pub struct Proposal<'a> {
    /// The normal blocks, and then the last block unless it is empty.
    blocks: Vec<Range<usize>>,
    normal_blocks: usize,
    heavy_share: f64,
    last: LastBlock<'a>,
}

/// Draws from a sliced density q, thinned by rejection towards the approximation's own density p
/// (Tierney 1994). Each is kept with probability p/(q·ceiling), held within limits, so the density
/// of those kept is known even where the ceiling is too low: q times that probability.
struct LastBlock<'a> {
    approximation: &'a dyn Approximation,
    sliced: SlicedDensity,
    log_ceiling: f64,
}

impl<'a> LastBlock<'a> {
    fn new(approximation: &'a dyn Approximation) -> Self {
        let sliced = SlicedDensity::fit(approximation.last_block().len(), &|block| {
            approximation.last_block_log_density(block)
        });
        let mut rng = random_stream(0, 0);
        let draws = (0..CEILING_DRAWS).map(|_| sliced.draw(&mut rng));
        let mut log_weights: Vec<f64> = draws
            .map(|(block, log_q)| approximation.last_block_log_density(&block) - log_q)
            .collect();
        log_weights.sort_unstable_by(f64::total_cmp);
        Self {
            approximation,
            sliced,
            log_ceiling: log_weights[CEILING_DRAWS * 3 / 4] + CEILING_FACTOR.ln(),
        }
    }

    fn draw(&self, rng: &mut impl Rng) -> (Vec<f64>, f64) {
        loop {
            let (block, log_q) = self.sliced.draw(rng);
            let ratio =
                (self.approximation.last_block_log_density(&block) - log_q - self.log_ceiling)
                    .exp();
            let keep = if ratio >= MIN_KEEP { ratio.min(1.0) } else { MIN_KEEP };
            if rng.random_bool(keep) {
                return (block, log_q + keep.ln());
            }
        }
    }
}

/// A point, with the proposal's log density of each of its blocks, up to a constant.
#[derive(Clone)]
pub struct Candidate {
    pub point: Vec<f64>,
    block_log_densities: Vec<f64>,
}

impl Candidate {
    pub(super) fn log_density(&self) -> f64 {
        self.block_log_densities.iter().sum()
    }
}

impl<'a> Proposal<'a> {
    pub fn new(approximation: &'a dyn Approximation) -> Self {
        let (mut blocks, last_block) = (approximation.normal_blocks(), approximation.last_block());
        let normal_blocks = blocks.len();
        let last = LastBlock::new(approximation);
        let heavy_share = HEAVY_PER_DRAW / last_block.start.max(1) as f64;
        blocks.extend((!last_block.is_empty()).then_some(last_block));
        Self { blocks, normal_blocks, heavy_share, last }
    }

    pub(super) fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub fn draw(&self, rng: &mut impl Rng) -> Candidate {
        let dim = self.blocks.last().map_or(0, |block| block.end);
        let mut candidate =
            Candidate { point: vec![0.0; dim], block_log_densities: vec![0.0; self.blocks()] };
        (0..self.blocks()).for_each(|block| self.redraw(&mut candidate, block, rng));
        candidate
    }

    /// Replaces one block of `candidate` with a fresh draw.
    pub(super) fn redraw(&self, candidate: &mut Candidate, block: usize, rng: &mut impl Rng) {
        let values = &mut candidate.point[self.blocks[block].clone()];
        candidate.block_log_densities[block] = if block < self.normal_blocks {
            values.fill_with(|| {
                if rng.random_bool(self.heavy_share) {
                    draw_heavy(rng)
                } else {
                    rng.sample(StandardNormal)
                }
            });
            self.normal_block_log_density(values)
        } else {
            let (point, log_density) = self.last.draw(rng);
            values.copy_from_slice(&point);
            log_density
        };
    }

    /// The number of parameters in the normal blocks, which come first.
    pub(super) fn normal_dim(&self) -> usize {
        self.blocks[..self.normal_blocks].last().map_or(0, |block| block.end)
    }

    /// Moves `candidate` to a point that has the same last block.
    pub(super) fn move_normal_blocks(&self, candidate: &mut Candidate, point: Vec<f64>) {
        for (block, log_density) in
            self.blocks[..self.normal_blocks].iter().zip(&mut candidate.block_log_densities)
        {
            *log_density = self.normal_block_log_density(&point[block.clone()]);
        }
        candidate.point = point;
    }

    fn normal_block_log_density(&self, values: &[f64]) -> f64 {
        let density = |&x: &f64| {
            (1.0 - self.heavy_share) * (-x * x / 2.0).exp() / TAU.sqrt()
                + self.heavy_share * heavy_density(x)
        };
        values.chunks(8).map(|few| few.iter().map(density).product::<f64>().ln()).sum()
    }
}
