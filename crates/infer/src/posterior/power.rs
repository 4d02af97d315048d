//! Power-scaling sensitivity (Kallioinen, Paananen, Bürkner and Vehtari 2024): how far a marginal
//! posterior moves when one factor of the density is raised to a power near 1.

use std::f64::consts::LN_2;

use super::smooth_log_weights;

const POWERS: [f64; 2] = [0.99, 1.01];

/// For each power, the importance weights that raise one factor of the density to it.
pub struct PowerWeights([Vec<f64>; 2]);

impl PowerWeights {
    /// From the factor's log at each draw.
    pub fn new(log_factor: &[f64]) -> Self {
        Self(POWERS.map(|power| {
            let mut log_weights: Vec<f64> = log_factor.iter().map(|x| (power - 1.0) * x).collect();
            smooth_log_weights(&mut log_weights);
            log_weights.into_iter().map(f64::exp).collect()
        }))
    }
}

/// A variable's sensitivity to each factor: the cumulative Jensen–Shannon distance that its law
/// moves, for each doubling of the power.
pub fn power_sensitivities<const N: usize>(
    values: &[f64],
    factors: &[PowerWeights; N],
) -> [f64; N] {
    let mut sorted: Vec<(f64, usize)> = values.iter().copied().zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    factors.each_ref().map(|PowerWeights(weights)| {
        let slopes = weights
            .iter()
            .zip(POWERS)
            .map(|(weights, power)| distance(&sorted, weights) / power.log2().abs());
        slopes.sum::<f64>() / POWERS.len() as f64
    })
}

/// Between the plain and the weighted draws: the larger of the distances by their distribution
/// functions and by their survival functions.
fn distance(sorted: &[(f64, usize)], weights: &[f64]) -> f64 {
    let (mut divergences, mut bounds) = ([0.0; 2], [0.0; 2]);
    let (step, mut q) = ((sorted.len() as f64).recip(), 0.0);
    for (rank, pair) in sorted.windows(2).enumerate() {
        let (width, p) = (pair[1].0 - pair[0].0, (rank + 1) as f64 * step);
        q += weights[pair[0].1];
        for (side, total) in [p + q, 2.0 - p - q].into_iter().enumerate() {
            divergences[side] += width * total * divergence((p - q) / total);
            bounds[side] += width * total;
        }
    }
    (divergences[0] / bounds[0]).max(divergences[1] / bounds[1]).sqrt()
}

/// The mean of (1 + d)·log₂(1 + d) and (1 − d)·log₂(1 − d), by its series where d is small.
fn divergence(d: f64) -> f64 {
    let square = d * d;
    let nats = if square < 0.002 {
        square * (1.0 + square * (1.0 / 6.0 + square / 15.0))
    } else {
        [1.0 + d, 1.0 - d].iter().filter(|&&x| x > 0.0).map(|x| x * x.ln()).sum()
    };
    nats * (0.5 / LN_2)
}
