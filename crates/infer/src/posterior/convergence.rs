//! Rank-normalised split R-hat and effective sample sizes, as Stan computes them (Vehtari, Gelman,
//! Simpson, Carpenter and Bürkner 2021). An undefined diagnostic is `None`.

use std::cell::RefCell;

use realfft::RealFftPlanner;
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::statistics::Statistics;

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
        let halves = split_chains(chains);
        let is_usable = |half: &Vec<f64>| half.len() >= 4 && half.iter().all(|x| x.is_finite());
        // As in R's `posterior`, draws are constant only if all chains together are.
        let varies = || halves.iter().flatten().any(|&x| x != halves[0][0]);
        if !halves.iter().all(is_usable) || !varies() {
            return Self::default();
        }
        let mapped = |f: &dyn Fn(f64) -> f64| -> Vec<Vec<f64>> {
            halves.iter().map(|half| half.iter().map(|&x| f(x)).collect()).collect()
        };
        let (scores, sorted) = normal_scores(&halves);
        let [low, median, high] = [0.05, 0.5, 0.95].map(|p| quantile(&sorted, p));
        let tails = [mapped(&|x| f64::from(x <= low)), mapped(&|x| f64::from(x >= high))];
        let (folded_scores, _) = normal_scores(&mapped(&|x| (x - median).abs()));
        Self {
            ess_bulk: effective_size(&scores),
            ess_tail: tails.iter().filter_map(|tail| effective_size(tail)).reduce(f64::min),
            rhat: Some(rhat(&scores).max(rhat(&folded_scores))),
        }
    }
}

/// Each chain's two halves. An odd chain loses its middle draw.
pub fn split_chains(chains: &[Vec<f64>]) -> Vec<Vec<f64>> {
    chains
        .iter()
        .flat_map(|chain| [&chain[..chain.len() / 2], &chain[chain.len().div_ceil(2)..]])
        .map(<[f64]>::to_vec)
        .collect()
}

/// The quantile of sorted values by linear interpolation: R's type 7.
pub fn quantile(sorted: &[f64], p: f64) -> f64 {
    let place = p * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// Φ⁻¹((rank − 3/8) / (n + 1/4)) over all chains, with ties at their mean rank; and the sorted values.
fn normal_scores(chains: &[Vec<f64>]) -> (Vec<Vec<f64>>, Vec<f64>) {
    let mut order: Vec<(f64, usize)> = chains.iter().flatten().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut scores, mut below) = (vec![0.0; order.len()], 0);
    for ties in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = below as f64 + (ties.len() + 1) as f64 / 2.0;
        let score = Normal::standard().inverse_cdf((rank - 0.375) / (order.len() as f64 + 0.25));
        ties.iter().for_each(|&(_, index)| scores[index] = score);
        below += ties.len();
    }
    (
        scores.chunks(chains[0].len()).map(<[f64]>::to_vec).collect(),
        order.into_iter().map(|(value, _)| value).collect(),
    )
}

/// The mean variance within chains, W, and the estimate of the whole variance, var⁺.
fn variances(chains: &[Vec<f64>]) -> (f64, f64) {
    let n = chains[0].len() as f64;
    let means: Vec<f64> = chains.iter().map(|chain| chain.iter().sum::<f64>() / n).collect();
    let squares = chains
        .iter()
        .zip(&means)
        .map(|(chain, mean)| chain.iter().map(|x| (x - mean).powi(2)).sum::<f64>());
    let within = squares.mean() / (n - 1.0);
    (within, within * (n - 1.0) / n + means.variance())
}

fn rhat(chains: &[Vec<f64>]) -> f64 {
    let (within, whole) = variances(chains);
    (whole / within).sqrt()
}

/// The effective sample size for the mean of two or more chains, by Geyer's initial monotone sequence.
pub fn effective_size(chains: &[Vec<f64>]) -> Option<f64> {
    let (within, whole) = variances(chains);
    if whole <= 0.0 || whole.is_nan() {
        return None;
    }
    let (n, autocovariance) = (chains[0].len(), mean_autocovariance(chains));
    let correlation = |lag: usize| 1.0 - (within - autocovariance[lag]) / whole;
    let mut rho = vec![0.0; n];
    let (mut even, mut odd, mut lag) = (1.0, correlation(1), 1);
    rho[..2].copy_from_slice(&[even, odd]);
    while lag + 4 < n && even + odd > 0.0 {
        (even, odd) = (correlation(lag + 1), correlation(lag + 2));
        let previous = rho[lag - 1] + rho[lag];
        if even + odd > previous {
            rho[lag + 1..lag + 3].fill(previous / 2.0);
        } else if even + odd >= 0.0 {
            rho[lag + 1..lag + 3].copy_from_slice(&[even, odd]);
        }
        lag += 2;
    }
    let total = (n * chains.len()) as f64;
    let time = -1.0 + 2.0 * rho[..lag].iter().sum::<f64>() + even.max(0.0);
    Some(total / time.max(total.log10().recip()))
}

/// The chains' autocovariances, with divisor n, averaged. Zero padding keeps the FFT from wrapping round.
fn mean_autocovariance(chains: &[Vec<f64>]) -> Vec<f64> {
    thread_local!(static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new()));
    const SIZES: &str = "the plans made these buffers";
    let n = chains[0].len();
    let padded = (2 * n).next_power_of_two();
    let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
        (planner.plan_fft_forward(padded), planner.plan_fft_inverse(padded))
    });
    let (mut signal, mut spectrum, mut power) =
        (forward.make_input_vec(), forward.make_output_vec(), inverse.make_input_vec());
    for chain in chains {
        let mean = chain.iter().sum::<f64>() / n as f64;
        signal.fill(0.0);
        signal.iter_mut().zip(chain).for_each(|(slot, x)| *slot = x - mean);
        forward.process(&mut signal, &mut spectrum).expect(SIZES);
        power
            .iter_mut()
            .zip(&spectrum)
            .for_each(|(power, amplitude)| power.re += amplitude.norm_sqr());
    }
    inverse.process(&mut power, &mut signal).expect(SIZES);
    signal[..n].iter().map(|sum| sum / (padded * n * chains.len()) as f64).collect()
}
