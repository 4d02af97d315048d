//! The heaviness of a tail, as in Pareto smoothed importance sampling (Vehtari, Simpson, Gelman,
//! Yao and Gabry 2024).

/// The shape k of a generalised Pareto law fitted to the largest weights. Moments up to 1/k exist.
///
/// The fit is Zhang and Stephens's (2009), pulled towards 0.5 with the weight of ten values.
pub fn pareto_shape(mut weights: Vec<f64>) -> Option<f64> {
    let total = weights.len() as f64;
    let n = (0.2 * total).min(3.0 * total.sqrt()).ceil() as usize;
    if n < 5 {
        return None;
    }
    let cut = weights.len() - n - 1;
    let (_, &mut threshold, tail) = weights.select_nth_unstable_by(cut, f64::total_cmp);
    tail.sort_unstable_by(f64::total_cmp);
    tail.iter_mut().for_each(|weight| *weight -= threshold);

    let count = n as f64;
    let shape_at = |theta: f64| tail.iter().map(|x| (-theta * x).ln_1p()).sum::<f64>() / count;
    let (grid, quartile) = (30 + n.isqrt(), tail[(n + 2) / 4 - 1]);
    let thetas = (1..=grid).map(|j| {
        tail[n - 1].recip() + (1.0 - (grid as f64 / (j as f64 - 0.5)).sqrt()) / (3.0 * quartile)
    });
    let profile: Vec<(f64, f64)> = thetas
        .map(|theta| {
            let shape = shape_at(theta);
            (theta, count * ((-theta / shape).ln() - shape - 1.0))
        })
        .collect();
    let top = profile.iter().map(|&(_, height)| height).fold(f64::NEG_INFINITY, f64::max);
    let expect = |f: fn(f64) -> f64| {
        profile.iter().map(|&(theta, height)| f(theta) * (height - top).exp()).sum::<f64>()
    };
    let shape = (count * shape_at(expect(|theta| theta) / expect(|_| 1.0)) + 5.0) / (count + 10.0);
    shape.is_finite().then_some(shape)
}

#[cfg(test)]
mod tests {
    use super::*;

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
