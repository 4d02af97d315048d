//! The effective sample size for a mean, and the variances that R-hat compares.

use std::cell::RefCell;

use realfft::RealFftPlanner;
use statrs::statistics::Statistics;

use crate::lanes::{dot, sum};

/// Autocovariances up to this lag are summed directly. Good chains need no more.
const DIRECT_LAGS: usize = 48;

/// Chains of one length, end to end, each less its mean.
pub(super) struct Centred {
    values: Vec<f64>,
    length: usize,
    /// The mean variance within chains, W, and the estimate of the whole variance, var⁺.
    within: f64,
    whole: f64,
}

impl Centred {
    pub fn new(mut values: Vec<f64>, length: usize) -> Self {
        let n = length as f64;
        let centre = |chain: &mut [f64]| {
            let mean = sum(chain) / n;
            chain.iter_mut().for_each(|x| *x -= mean);
            mean
        };
        let means: Vec<f64> = values.chunks_mut(length).map(centre).collect();
        let within = dot(&values, &values) / (means.len() as f64 * (n - 1.0));
        Self { values, length, within, whole: within * (n - 1.0) / n + means.variance() }
    }

    pub fn rhat(&self) -> f64 {
        (self.whole / self.within).sqrt()
    }

    /// By Geyer's initial monotone sequence.
    pub fn effective_size(&self) -> Option<f64> {
        if self.whole <= 0.0 || self.whole.is_nan() {
            return None;
        }
        let (n, total, mut all_lags) = (self.length, self.values.len() as f64, None);
        let mut correlation = |lag: usize| {
            let covariance = match lag {
                ..DIRECT_LAGS => {
                    self.values.chunks(n).map(|chain| dot(&chain[..n - lag], &chain[lag..])).sum()
                }
                _ => all_lags.get_or_insert_with(|| self.lagged_products())[lag],
            };
            1.0 - (self.within - covariance / total) / self.whole
        };
        let (mut even, mut odd) = (1.0, correlation(1));
        let (mut rho, mut lag) = (vec![even, odd], 1);
        while lag + 4 < n && even + odd > 0.0 {
            (even, odd) = (correlation(lag + 1), correlation(lag + 2));
            let previous = rho[lag - 1] + rho[lag];
            rho.extend(match even + odd {
                pair if pair > previous => [previous / 2.0; 2],
                0.0.. => [even, odd],
                _ => [0.0; 2],
            });
            lag += 2;
        }
        let time = -1.0 + 2.0 * rho[..lag].iter().sum::<f64>() + even.max(0.0);
        Some(total / time.max(total.log10().recip()))
    }

    /// Σ xₜ·xₜ₊ₖ within chains, for every k. Zero padding keeps the FFT from wrapping round.
    fn lagged_products(&self) -> Vec<f64> {
        thread_local!(static PLANNER: RefCell<RealFftPlanner<f64>> = RefCell::new(RealFftPlanner::new()));
        const SIZES: &str = "the plans made these buffers";
        let padded = (2 * self.length).next_power_of_two();
        let (forward, inverse) = PLANNER.with_borrow_mut(|planner| {
            (planner.plan_fft_forward(padded), planner.plan_fft_inverse(padded))
        });
        let (mut signal, mut spectrum, mut power) =
            (forward.make_input_vec(), forward.make_output_vec(), inverse.make_input_vec());
        for chain in self.values.chunks(self.length) {
            signal.fill(0.0);
            signal[..self.length].copy_from_slice(chain);
            forward.process(&mut signal, &mut spectrum).expect(SIZES);
            power
                .iter_mut()
                .zip(&spectrum)
                .for_each(|(power, amplitude)| power.re += amplitude.norm_sqr());
        }
        inverse.process(&mut power, &mut signal).expect(SIZES);
        signal[..self.length].iter().map(|sum| sum / padded as f64).collect()
    }
}

/// The effective sample size for the mean of two or more chains.
pub fn effective_size(chains: &[Vec<f64>]) -> Option<f64> {
    Centred::new(chains.concat(), chains[0].len()).effective_size()
}
