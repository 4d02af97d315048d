//! The native density, against the paper's equations written down row by row.

use std::f64::consts::TAU;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat};
use passflow::design::{Column, Design, Response};
use passflow::fit::Model;
use passflow::infer::model::Prior;
use passflow::infer::{Density, random_stream};
use passflow::posterior::Draws;
use passflow::verify::{check, toy_rows};
use rand::RngExt;
use statrs::distribution::{Continuous, ContinuousCDF, Weibull};

use crate::support::{config, design, league, season};

/// The draws that have these raw points.
fn draws_at(model: &Model, points: &[Vec<f64>]) -> Draws {
    let (latent, places) = (&model.native.model, model.native.model.places());
    let parameters = points.iter().map(|point| model.native.parameters_at(point));
    let rows = parameters.flat_map(|one| places.iter().map(move |&place| one.get(place))).collect();
    Draws::new(places.iter().map(|&place| latent.column_name(place)).collect(), vec![rows])
}

/// A variable's values at a point, in Stan's order.
fn variable(model: &Model, point: &[f64], name: &str) -> Vec<f64> {
    let draws = draws_at(model, &[point.to_vec()]);
    let columns = draws.names().iter().zip(draws.rows(0).flatten());
    columns.filter(|(column, _)| column.split('.').next() == Some(name)).map(|one| *one.1).collect()
}

/// Coefficients, any log shape, effects, SDs and correlations.
fn natural(model: &Model, point: &[f64]) -> Vec<f64> {
    let of = |name| variable(model, point, name);
    let mut values =
        ["holding_coef", "success_coef", "receiver_coef", "turnover_coef"].map(of).concat();
    values.extend(of("holding_shape").iter().map(|shape| shape.ln()));
    values.extend(["effect", "effect_sd"].map(of).concat());
    let size = of("effect_sd").len();
    values.extend(
        of("effect_cor")
            .iter()
            .enumerate()
            .filter(|(at, _)| at % size > at / size)
            .map(|one| one.1),
    );
    values
}

fn log_sum_exp(terms: &[f64]) -> f64 {
    let top = terms.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln()
}

fn log_likelihood(model: &Model, point: &[f64]) -> f64 {
    let (effects, units) = (variable(model, point, "effect"), model.design.units.len());
    let (shape, mut total) = (variable(model, point, "holding_shape"), 0.0);
    for module in &model.design.modules {
        let coefficients = variable(model, point, &format!("{}_coef", module.module));
        let effect = |row: usize| {
            let unit = module.submodel.predictor.varying.first()?;
            Some(effects[unit.term * units + unit.level[row] as usize])
        };
        let predictor = |row: usize| {
            module.columns().iter().zip(&coefficients).map(|(x, b)| x.values[row] * b).sum::<f64>()
                + effect(row).unwrap_or(0.0)
        };
        for i in 0..module.response().observations() {
            total += match module.response() {
                Response::Duration { seconds, ended, .. } if !shape.is_empty() => {
                    let law = Weibull::new(shape[0], (-predictor(i)).exp()).unwrap();
                    if ended[i] { law.ln_pdf(seconds[i]) } else { law.sf(seconds[i]).ln() }
                }
                Response::Duration { seconds, ended, .. } => {
                    f64::from(ended[i]) * predictor(i) - seconds[i] * predictor(i).exp()
                }
                Response::Normal { .. } => unreachable!("no module is normal"),
                Response::Binary { completed } => {
                    f64::from(completed[i]) * predictor(i) - log_sum_exp(&[0.0, predictor(i)])
                }
                Response::Choice { first, chosen } => {
                    predictor(chosen[i])
                        - log_sum_exp(&(first[i]..first[i + 1]).map(predictor).collect::<Vec<_>>())
                }
            };
        }
    }
    total
}

/// The paper's priors on the natural parameters, up to a constant.
fn log_prior(model: &Model, point: &[f64]) -> f64 {
    let of = |name| variable(model, point, name);
    let (effects, sd, cor) = (of("effect"), of("effect_sd"), of("effect_cor"));
    let (size, units) = (sd.len(), model.design.units.len());
    let correlation = Mat::from_fn(size, size, |i, j| cor[i * size + j]);
    let covariance = Mat::from_fn(size, size, |i, j| sd[i] * sd[j] * correlation[(i, j)]);
    let normal = |unit: usize| {
        let effect = Col::from_fn(size, |k| effects[k * units + unit]);
        -(effect.transpose() * covariance.partial_piv_lu().solve(&effect)
            + covariance.determinant().ln())
            / 2.0
    };
    let coefficients =
        ["holding_coef", "success_coef", "receiver_coef", "turnover_coef"].map(of).concat();
    let lkj_2 = correlation.determinant().ln();
    -coefficients.iter().map(|b| b * b / 200.0).sum::<f64>()
        - of("holding_shape").iter().map(|shape| shape.ln().powi(2) / 2.0).sum::<f64>()
        + (0..units).map(normal).sum::<f64>()
        - sd.iter().sum::<f64>()
        + lkj_2
}

/// log |det| of the map from unconstrained to natural parameters, by central differences.
fn log_jacobian(model: &Model, point: &[f64]) -> f64 {
    let moved = |i: usize, step: f64| {
        natural(
            model,
            &point
                .iter()
                .enumerate()
                .map(|(j, x)| x + if i == j { step } else { 0.0 })
                .collect::<Vec<_>>(),
        )
    };
    let sides: Vec<_> = (0..point.len()).map(|i| (moved(i, 1e-5), moved(i, -1e-5))).collect();
    Mat::from_fn(point.len(), point.len(), |j, i| (sides[i].0[j] - sides[i].1[j]) / 2e-5)
        .determinant()
        .abs()
        .ln()
}

/// Within so many posterior SDs.
fn random_points(model: &Model, count: usize, reach: f64) -> Vec<Vec<f64>> {
    let mut rng = random_stream(3, 0);
    let (metric, dim) = (model.native.metric(), model.native.dim());
    let mut standard = || (0..dim).map(|_| rng.random_range(-reach..reach)).collect::<Vec<f64>>();
    (0..count).map(|_| metric.point(&standard())).collect()
}

#[test]
fn the_standardised_density_is_the_papers_posterior_times_a_jacobian() {
    for design in [season(600, 0.4, ""), league(2, 300, "family = 'weibull'")] {
        assert_is_the_posterior(Model::new(design).unwrap());
    }
}

fn assert_is_the_posterior(model: Model) {
    let points = random_points(&model, 5, 1.5);
    let plain = |point: &Vec<f64>| {
        log_likelihood(&model, point) + log_prior(&model, point) + log_jacobian(&model, point)
    };
    let gaps: Vec<f64> = model
        .native
        .log_densities(&points)
        .iter()
        .zip(&points)
        .map(|(native, point)| native - plain(point))
        .collect();
    assert!(gaps.iter().all(|gap| (gap - gaps[0]).abs() < 1e-6), "{gaps:?}");

    let draw = &model.native.parameters_at(&points[0]);
    let pointwise = (0..model.design.modules.len())
        .flat_map(|module| model.native.model.log_likelihoods(module, draw));
    assert!((pointwise.sum::<f64>() / log_likelihood(&model, &points[0]) - 1.0).abs() < 1e-12);
}

/// Continuous covariates, more levels than one chunk holds, times of zero and a team of ten.
fn awkward_design(settings: &str) -> Design {
    let mut rows = toy_rows(5000, 2);
    let mut ten_men = rows.lineups[0].clone();
    ten_men.positions.pop();
    ten_men.players.pop();
    rows.lineups.push(ten_men);
    let can_lose_the_last = rows
        .passes
        .iter_mut()
        .step_by(3)
        .filter(|pass| pass.holder.slot < 10 && pass.receiver != Some(10));
    can_lose_the_last.for_each(|pass| pass.holder.lineup = 1);
    rows.spells.iter_mut().step_by(7).for_each(|spell| spell.seconds = 0.0);
    let (mut design, mut rng) = (design(&rows, settings), random_stream(2, 1));
    for module in &mut design.modules {
        let values = (0..module.response().rows()).map(|_| rng.random_range(-1.0..1.0)).collect();
        module.submodel.predictor.columns.push(Column {
            name: "noise".to_owned(),
            values,
            prior: Prior { mean: 0.0, sd: 10.0 },
        });
    }
    design
}

#[test]
fn kernels_match_the_row_by_row_likelihood_near_the_mode_and_where_exp_overflows() {
    for (module, far) in [("holding", 30.0), ("success", 5000.0), ("receiver", 50_000.0)] {
        let model = Model::new(awkward_design(&format!(
            "model = {{ modules = ['{module}'], effects = 'none' }}"
        )))
        .unwrap();
        for reach in [2.0, far] {
            // Eleven points make one full batch and one partial one.
            let points = random_points(&model, 11, reach);
            for (batched, point) in model.native.log_densities(&points).into_iter().zip(&points) {
                let coefficients = variable(&model, point, &format!("{module}_coef"));
                let prior: f64 =
                    coefficients.iter().map(|b| -b * b / 200.0 - (100.0 * TAU).ln() / 2.0).sum();
                let expected = log_likelihood(&model, point) + prior;
                let mut gradient = vec![0.0; point.len()];
                let single = model.native.log_density_gradient(point, &mut gradient);
                assert!(
                    (batched / expected - 1.0).abs() < 1e-11
                        && (single / expected - 1.0).abs() < 1e-11,
                    "{module}: {batched}, {single}, {expected}"
                );

                // Along the ray from the origin, the slope is gradient · point.
                let scaled =
                    [1.0 + 1e-5, 1.0 - 1e-5].map(|scale| point.iter().map(|x| x * scale).collect());
                let ends = model.native.log_densities(&scaled);
                let slope: f64 = gradient.iter().zip(point).map(|(g, x)| g * x).sum();
                assert!(
                    ((ends[0] - ends[1]) / 2e-5 / slope - 1.0).abs() < 1e-5,
                    "{module} at reach {reach}"
                );
            }
        }
    }
}

#[test]
fn gradients_match_finite_differences_with_any_number_of_effects() {
    for settings in [
        "",
        "model.modules = ['M1', 'M3']",
        "model.effects = 'none'",
        "model = { modules = ['M1', 'M2', 'M3', 'turnover'], family = 'weibull' }",
        "model = { modules = ['M2', 'turnover'], pooling = 'league' }",
        "priors = { coefficient_sd = 0.3, effect_sd_rate = 4, lkj = 0.7 }",
    ] {
        let check =
            check(&Model::new(awkward_design(settings)).unwrap(), None, &config("").sampler)
                .unwrap();
        assert!(check.passes(), "{}", passflow::report::check_text(settings, &check));
    }
}

#[test]
fn draws_lead_back_to_their_unconstrained_points() {
    let model = Model::new(season(200, 0.4, "")).unwrap();
    let points = random_points(&model, 4, 2.0);
    let back = model.points_among(&draws_at(&model, &points), 4).unwrap().concat();
    assert!(
        back.len() == 4 * 48
            && back.iter().zip(points.concat()).all(|(a, b)| (a - b).abs() < 1e-12)
    );
}
