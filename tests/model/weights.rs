//! Smoothed importance weights and power-scaling, against values pinned from arviz-stats 1.3.3.

use passflow::posterior::{PowerWeights, power_sensitivities, smooth_log_weights};

/// From Park and Miller's generator, which is easy to repeat in any language.
fn uniforms(count: usize) -> Vec<f64> {
    let states = std::iter::successors(Some(12_345_u64), |x| Some(x * 48_271 % 2_147_483_647));
    states.skip(1).take(count).map(|state| state as f64 / 2_147_483_647.0).collect()
}

/// So many weights u⁻ᵏ. Then the fitted k, the largest and the first log weight, and u's weighted mean.
const PSISLW: [(usize, f64, [f64; 4]); 5] = [
    (100, 0.3, [0.407916600219, -3.18462991845, -4.57631705803, 0.421075676538]),
    (1000, 0.05, [0.162970999228, -6.54587682587, -6.89450077114, 0.491709879556]),
    (1000, 0.8, [0.837833666408, -2.18890599775, -7.29996887047, 0.202211976787]),
    (4000, 0.5, [0.454852204938, -4.6703660232, -8.34125722604, 0.335995370642]),
    (1000, 30.0, [21.4256651686, -5.98916471972e-11, -151.324518002, 0.000260098837539]),
];

#[test]
fn smoothed_weights_match_arviz() {
    for (count, power, pinned) in PSISLW {
        let u = uniforms(count);
        let mut logs: Vec<f64> = u.iter().map(|u| -power * u.ln()).collect();
        let k = smooth_log_weights(&mut logs).unwrap();
        let mean = logs.iter().zip(&u).map(|(log, u)| log.exp() * u).sum();
        let ours = [k, logs.iter().copied().fold(f64::MIN, f64::max), logs[0], mean];
        assert!(ours.iter().zip(pinned).all(|(a, b)| (a - b).abs() < 1e-8), "{ours:?} {pinned:?}");
    }
}

#[test]
fn weights_with_no_tail_are_only_scaled() {
    for (mut logs, first) in [(vec![3.0; 1000], 0.001), (vec![0.0, 3f64.ln()], 0.25)] {
        assert_eq!(smooth_log_weights(&mut logs), None);
        assert!((logs[0].exp() - first).abs() < 1e-15);
    }
}

#[test]
fn power_scaling_matches_arviz() {
    let x: Vec<f64> = uniforms(4000).iter().map(|u| (u / (1.0 - u)).ln()).collect();
    let of_x = |f: fn(f64) -> f64| x.iter().map(|&x| f(x)).collect::<Vec<f64>>();
    let factors = [of_x(|x| -(x - 1.0).powi(2) / 8.0), of_x(|x| -3.0 * x.abs())]
        .map(|log_factor| PowerWeights::new(&log_factor));
    for (values, pinned) in [
        (of_x(|x| x), [0.14996061835, 0.41265495034]),
        (of_x(|x| (x / 2.0).exp()), [0.19513352774, 1.30100824981]),
    ] {
        let ours = power_sensitivities(&values, &factors);
        // ArviZ sets the tail's length by the draws' effective size, which moves the fourth digit.
        assert!((0..2).all(|k| (ours[k] / pinned[k] - 1.0).abs() < 1e-3), "{ours:?} {pinned:?}");
    }
}
