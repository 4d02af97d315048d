//! Both samplers, against posteriors that are small enough to integrate on a grid.

use passflow::config::Method;
use passflow::design::Design;
use passflow::fit::Model;
use passflow::posterior::{effective_size, split_chains};
use passflow::verify::toy_rows;

use crate::support::{design, request};

/// A density on evenly spaced midpoints.
struct Marginal {
    points: Vec<f64>,
    weights: Vec<f64>,
}

fn midpoints(from: f64, to: f64, count: u32) -> Vec<f64> {
    (0..count).map(|i| from + (to - from) * (f64::from(i) + 0.5) / f64::from(count)).collect()
}

impl Marginal {
    fn expect(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.points.iter().zip(&self.weights).map(|(&x, weight)| f(x) * weight).sum::<f64>()
            / self.weights.iter().sum::<f64>()
    }

    fn quantile(&self, p: f64) -> f64 {
        let (mut left, step) =
            (p * self.weights.iter().sum::<f64>(), self.points[1] - self.points[0]);
        for (x, weight) in self.points.iter().zip(&self.weights) {
            if left <= *weight {
                return x + step * (left / weight - 0.5);
            }
            left -= weight;
        }
        unreachable!("p is below 1")
    }
}

/// The draws' mean, variance and tail probabilities are within four Monte Carlo errors of the truth.
fn assert_draws_follow(design: Design, marginals: &[(&str, Marginal)]) {
    let model = Model::new(design).unwrap();
    for method in [Method::Blocks, Method::Nuts] {
        let request =
            passflow::sample::Request { target_acceptance: 0.95, ..request(method, 25_000) };
        let draws = model.sample(None, &request, &()).unwrap().draws;
        for (column, marginal) in marginals {
            let (mean, low, high) =
                (marginal.expect(|x| x), marginal.quantile(0.025), marginal.quantile(0.975));
            let variance = marginal.expect(|x| (x - mean).powi(2));
            let statistics = [
                ("mean", &(|x| x) as &dyn Fn(f64) -> f64, mean),
                ("variance", &|x: f64| (x - mean).powi(2), variance),
                ("q2.5", &|x| f64::from(x < low), 0.025),
                ("q97.5", &|x| f64::from(x > high), 0.025),
            ];
            for (name, f, truth) in statistics {
                let chains: Vec<Vec<f64>> = draws
                    .column(column)
                    .unwrap()
                    .iter()
                    .map(|chain| chain.iter().map(|&x| f(x)).collect())
                    .collect();
                let estimate = chains.concat().iter().sum::<f64>() / 100_000.0;
                let size = effective_size(&split_chains(&chains)).unwrap();
                let error = (marginal.expect(|x| (f(x) - truth).powi(2)) / size).sqrt();
                assert!(size > 5000.0, "{method} {column} {name}: only {size} effective draws");
                assert!(
                    (estimate - truth).abs() < 4.0 * error,
                    "{method} {column} {name}: {estimate} against {truth} ± {error}"
                );
            }
        }
    }
}

#[test]
fn a_rate_from_four_spells() {
    let mut rows = toy_rows(4, 1);
    let spells = [(2.0, false), (0.0, false), (5.5, true), (1.5, false)];
    for (spell, observed) in rows.spells.iter_mut().zip(spells) {
        (spell.seconds, spell.censored) = observed;
    }
    let points = midpoints(-10.0, 3.0, 5000);
    let weights = points.iter().map(|w| (3.0 * w - 9.0 * w.exp() - w * w / 200.0).exp()).collect();
    assert_draws_follow(
        design(&rows, "model = { modules = ['M1'], holding.covariates = [] }"),
        &[("holding_coef.1", Marginal { points, weights })],
    );
}

#[test]
fn completion_with_effects_of_four_positions() {
    /// Completed and failed passes.
    const COUNTS: [(i32, i32); 4] = [(18, 2), (9, 6), (25, 5), (4, 4)];
    let outcomes = COUNTS
        .iter()
        .zip(0..)
        .flat_map(|(&(good, bad), unit)| (0..good + bad).map(move |pass| (unit, pass < good)));
    let mut rows = toy_rows(outcomes.clone().count(), 1);
    rows.positions.truncate(COUNTS.len());
    for (pass, observed) in rows.passes.iter_mut().zip(outcomes) {
        (pass.holder.slot, pass.success) = observed;
    }
    let design = design(&rows, "model = { modules = ['M2'], success.covariates = [] }");

    // Given the intercept and the SD, the positions are independent: each is a sum over its log-odds.
    let (intercepts, sds, standard) =
        (midpoints(-9.0, 11.0, 800), midpoints(0.0, 10.0, 1000), midpoints(-6.0, 6.0, 160));
    let normal: Vec<f64> = standard.iter().map(|z| (-z * z / 2.0).exp()).collect();
    let joint = |intercept: f64, sd: f64| {
        let mut likelihoods = [0.0; 4];
        for (z, weight) in standard.iter().zip(&normal) {
            let p = 1.0 / (1.0 + (-intercept - sd * z).exp());
            likelihoods
                .iter_mut()
                .zip(COUNTS)
                .for_each(|(sum, (good, bad))| *sum += weight * p.powi(good) * (1.0 - p).powi(bad));
        }
        likelihoods.iter().product::<f64>() * (-intercept * intercept / 200.0 - sd).exp()
    };
    let table: Vec<Vec<f64>> = intercepts
        .iter()
        .map(|&intercept| sds.iter().map(|&sd| joint(intercept, sd)).collect())
        .collect();
    let of_intercept = Marginal {
        weights: table.iter().map(|row| row.iter().sum()).collect(),
        points: intercepts,
    };
    let of_sd = Marginal {
        weights: (0..sds.len()).map(|j| table.iter().map(|row| row[j]).sum()).collect(),
        points: sds,
    };
    assert_draws_follow(design, &[("success_coef.1", of_intercept), ("effect_sd.1", of_sd)]);
}
