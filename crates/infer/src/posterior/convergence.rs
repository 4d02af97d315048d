//! Rank-normalised split R-hat and effective sample sizes, as Stan computes them (Vehtari, Gelman,
//! Simpson, Carpenter and Bürkner 2021). An undefined diagnostic is `None`.

use std::cell::RefCell;

use statrs::distribution::{ContinuousCDF, Normal};

use super::autocorrelation::Centred;

#[derive(Clone, Copy, Debug, Default)]
pub struct Convergence {
    pub ess_bulk: Option<f64>,
    /// The smaller of the effective sizes for the 5% and 95% quantiles.
    pub ess_tail: Option<f64>,
    /// The larger of the R-hats of the draws and of their distances from the median.
    pub rhat: Option<f64>,
}

impl Convergence {
    pub fn of(chains: &[Vec<f64>]) -> Self {
        let (values, length) = (Vec::from_iter(halves(chains)).concat(), chains[0].len() / 2);
        // As in R's `posterior`, draws are constant only if all chains together are.
        if length < 4
            || values.iter().any(|x| !x.is_finite())
            || values.iter().all(|&x| x == values[0])
        {
            return Self::default();
        }
        let order = in_order(&values);
        let [low, median, high] =
            [0.05, 0.5, 0.95].map(|p| quantile_by(order.len(), |at| order[at].0, p));
        let [below, above] = [(-1.0, low), (1.0, high)].map(|(side, limit)| {
            let is_beyond = values.iter().map(|&x| f64::from(side * x >= side * limit));
            Centred::new(is_beyond.collect(), length).effective_size()
        });
        let [scores, folded] =
            [&order, &folded(&order, median)].map(|own| Centred::new(normal_scores(own), length));
        Self {
            ess_bulk: scores.effective_size(),
            ess_tail: below.into_iter().chain(above).reduce(f64::min),
            rhat: Some(scores.rhat().max(folded.rhat())),
        }
    }
}

fn halves(chains: &[Vec<f64>]) -> impl Iterator<Item = &[f64]> {
    chains.iter().flat_map(|chain| [&chain[..chain.len() / 2], &chain[chain.len().div_ceil(2)..]])
}

/// Each chain's two halves. An odd chain loses its middle draw.
pub fn split_chains(chains: &[Vec<f64>]) -> Vec<Vec<f64>> {
    halves(chains).map(<[f64]>::to_vec).collect()
}

/// The quantile of sorted values by linear interpolation: R's type 7.
pub fn quantile(sorted: &[f64], p: f64) -> f64 {
    quantile_by(sorted.len(), |at| sorted[at], p)
}

/// The same, from a function that gives the value of each rank.
pub(super) fn quantile_by(count: usize, mut value: impl FnMut(usize) -> f64, p: f64) -> f64 {
    let place = p * (count - 1) as f64;
    let (below, above) = (value(place.floor() as usize), value(place.ceil() as usize));
    below + place.fract() * (above - below)
}

/// Finite values from the least up, each with its index.
fn in_order(values: &[f64]) -> Vec<(f64, usize)> {
    // Whole numbers sort fastest. Each has a value's place in the range, and then its index.
    let (least, most) = values.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (x.min(a), x.max(b)));
    let scale = f64::from(u32::MAX) / (most - least);
    let key = |(&x, index): (&f64, u64)| u64::from(((x - least) * scale) as u32) << 32 | index;
    let mut keys: Vec<u64> = values.iter().zip(0..).map(key).collect();
    keys.sort_unstable();
    let mut order: Vec<_> =
        keys.iter().map(|&key| key as u32 as usize).map(|at| (values[at], at)).collect();
    if !order.is_sorted_by(|a, b| a.0 <= b.0) {
        order.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
    order
}

/// The same for their distances from `centre`. The furthest of those left is at one end or the other.
fn folded(order: &[(f64, usize)], centre: f64) -> Vec<(f64, usize)> {
    let (mut folded, mut ends) = (order.to_vec(), [0, order.len() - 1]);
    for next in folded.iter_mut().rev() {
        let distances = ends.map(|at| (order[at].0 - centre).abs());
        let side = usize::from(distances[1] > distances[0]);
        *next = (distances[side], order[ends[side]].1);
        ends = [ends[0] + 1 - side, ends[1] - side];
    }
    folded
}

/// Φ⁻¹((rank − 3/8) / (n + 1/4)) of each value, with ties at their mean rank.
fn normal_scores(order: &[(f64, usize)]) -> Vec<f64> {
    // By twice the rank, for the n that was met last.
    thread_local!(static TABLE: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) });
    let (mut scores, mut below, n) = (vec![0.0; order.len()], 0, order.len());
    TABLE.with_borrow_mut(|table| {
        if table.len() != 2 * n - 1 {
            let score = |twice: usize| {
                Normal::standard().inverse_cdf((twice as f64 / 2.0 - 0.375) / (n as f64 + 0.25))
            };
            *table = (2..=2 * n).map(score).collect();
        }
        for ties in order.chunk_by(|a, b| a.0 == b.0) {
            ties.iter().for_each(|&(_, index)| scores[index] = table[2 * below + ties.len() - 1]);
            below += ties.len();
        }
    });
    scores
}
