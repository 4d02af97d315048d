//! Pareto smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry 2024).

/// The shape k of a generalised Pareto law fitted to the largest weights. Moments up to 1/k exist.
pub fn pareto_shape(mut weights: Vec<f64>) -> Option<f64> {
    let cut = weights.len() - tail_length(weights.len())? - 1;
    let (_, &mut threshold, tail) = weights.select_nth_unstable_by(cut, f64::total_cmp);
    tail.sort_unstable_by(f64::total_cmp);
    tail.iter_mut().for_each(|weight| *weight -= threshold);
    Some(Pareto::fit(tail)?.shape)
}

/// The largest k at which this many draws give a reliable estimate: min(1 − 1/log₁₀ S, 0.7).
pub fn pareto_k_limit(draws: usize) -> f64 {
    (1.0 - (draws as f64).log10().recip()).min(0.7)
}

/// Replaces the largest weights by the quantiles of their Pareto fit, scales all to sum to 1, and
/// gives k. Where no tail can be fitted, as among equal weights or under 25, they are only scaled.
pub fn smooth_log_weights(log_weights: &mut [f64]) -> Option<f64> {
    let top = log_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    log_weights.iter_mut().for_each(|log_weight| *log_weight -= top);
    let shape = smooth_tail(log_weights);
    let log_total = crate::lanes::log_sum_exp(log_weights);
    log_weights.iter_mut().for_each(|log_weight| *log_weight -= log_total);
    shape
}

/// The largest of `log_weights` is 0, and stays their bound.
fn smooth_tail(log_weights: &mut [f64]) -> Option<f64> {
    let n = tail_length(log_weights.len())?;
    // The bits of |x| sort as |x| does, and integers are quicker to compare.
    let depth = |log_weight: f64| log_weight.abs().to_bits();
    let mut depths: Vec<u64> = log_weights.iter().map(|&log_weight| depth(log_weight)).collect();
    let cut = *depths.select_nth_unstable(n).1;
    let within = (0..log_weights.len()).map(|at| (depth(log_weights[at]), at));
    let mut tail: Vec<(u64, usize)> = within.filter(|&(depth, _)| depth <= cut).collect();
    tail.sort_unstable();
    let rising = || tail[..n].iter().rev().map(|&(_, at)| at);

    let threshold = (-f64::from_bits(cut)).exp();
    let excesses: Vec<f64> = rising().map(|at| log_weights[at].exp() - threshold).collect();
    let law = Pareto::fit(&excesses)?;
    for (rank, at) in rising().enumerate() {
        let weight = threshold + law.quantile((rank as f64 + 0.5) / n as f64);
        log_weights[at] = weight.ln().min(0.0);
    }
    Some(law.shape)
}

/// How many of the largest weights make the tail, if that is enough to fit.
fn tail_length(weights: usize) -> Option<usize> {
    Some((weights / 5).min((9 * weights).isqrt())).filter(|&n| n >= 5)
}

/// A generalised Pareto law that starts at 0.
struct Pareto {
    shape: f64,
    scale: f64,
}

impl Pareto {
    /// Zhang and Stephens's fit (2009) to sorted values, with the shape pulled towards 0.5 by the
    /// weight of ten values.
    fn fit(sorted: &[f64]) -> Option<Self> {
        let (n, count) = (sorted.len(), sorted.len() as f64);
        let (grid, quartile) = (30 + n.isqrt(), sorted[(n + 2) / 4 - 1]);
        let thetas = (1..=grid).map(|j| {
            sorted[n - 1].recip()
                + (1.0 - (grid as f64 / (j as f64 - 0.5)).sqrt()) / (3.0 * quartile)
        });
        let profile: Vec<(f64, f64)> = thetas
            .map(|theta| {
                let shape = shape_given(theta, sorted);
                (theta, count * ((-theta / shape).ln() - shape - 1.0))
            })
            .collect();
        let top = profile.iter().map(|&(_, height)| height).fold(f64::NEG_INFINITY, f64::max);
        let (weighted, total) = profile.iter().fold((0.0, 0.0), |sums, &(theta, height)| {
            let weight = (height - top).exp();
            (sums.0 + weight * theta, sums.1 + weight)
        });
        let theta = weighted / total;
        let shape = shape_given(theta, sorted);
        let law = Self { shape: (count * shape + 5.0) / (count + 10.0), scale: -shape / theta };
        (law.shape.is_finite() && law.scale > 0.0).then_some(law)
    }

    fn quantile(&self, p: f64) -> f64 {
        self.scale * (-self.shape * (1.0 - p).ln()).exp_m1() / self.shape
    }
}

/// The mean of log(1 − θx). One log serves a run of terms, unless their product overflows.
fn shape_given(theta: f64, values: &[f64]) -> f64 {
    let log_of_run = |run: &[f64]| {
        let factors = run.iter().map(|x| 1.0 - theta * x);
        let product: f64 = factors.clone().product();
        if product.is_normal() { product.ln() } else { factors.map(f64::ln).sum() }
    };
    values.chunks(16).map(log_of_run).sum::<f64>() / values.len() as f64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fewer_draws_bear_a_lighter_tail() {
        let limits = [100, 1000, 10_000].map(pareto_k_limit);
        assert!(limits[0] == 0.5 && (limits[1] - 2.0 / 3.0).abs() < 1e-15 && limits[2] == 0.7);
    }

    #[test]
    fn recovers_the_shape_from_exact_pareto_quantiles() {
        for k in [-0.3, 0.2, 0.9] {
            let weights =
                (0..100_000).map(|i| (((f64::from(i) + 0.5) / 1e5).powf(-k) - 1.0) / k).collect();
            let fitted = pareto_shape(weights).unwrap();
            assert!((fitted - k).abs() < 0.02, "{fitted} for {k}");
        }
        assert_eq!(pareto_shape(vec![1.0; 1000]), None);
    }
}
