//! Every kind of term in every family, on simulated rows that know no football.

use std::sync::Arc;

use passflow_infer::model::{
    Block, Column, Covariance, Hazard, Intervals, Model, Place, Predictor, Prior, Response, Smooth,
    Spline, Submodel, Values, Varying,
};
use passflow_infer::posterior::Convergence;
use passflow_infer::sample::{Method, Request, sample};
use passflow_infer::{Density, NativeModel, random_stream};
use rand::RngExt;
use statrs::distribution::{Continuous, ContinuousCDF, Exp, Normal, Weibull};
use statrs::statistics::Statistics;

const REQUEST: Request = Request {
    method: Method::Auto,
    chains: 4,
    draws: 3000,
    warmup: 300,
    seed: 1,
    target_acceptance: 0.9,
};

fn families(observations: usize) -> [Response; 6] {
    let times = |hazard| Response::Duration {
        seconds: vec![1.0; observations],
        ended: vec![true; observations],
        hazard,
    };
    [
        times(Hazard::Constant),
        times(Hazard::Weibull),
        times(Hazard::Piecewise(Intervals { starts: vec![0.0, 0.3, 1.0, 2.0], reference: 1 })),
        Response::Binary { completed: vec![true; observations] },
        Response::Choice {
            first: (0..=observations).map(|i| 3 * i).collect(),
            chosen: vec![0; observations],
        },
        Response::Normal { values: vec![0.0; observations] },
    ]
}

/// Correlated slopes, a crossed group, a curve, a surface, and a curve for each level.
fn every_term(response: Response) -> Model {
    let (rows, rng) = (response.rows(), &mut random_stream(3, 0));
    let [a, b]: [Vec<f64>; 2] =
        [(); 2].map(|()| (0..rows).map(|_| rng.random_range(-1.0..1.0)).collect());
    let [g, h]: [Arc<[u32]>; 2] =
        [8, 5].map(|n| (0..rows).map(|_| rng.random_range(0..n)).collect());
    let slope: Values = a.iter().copied().collect();
    let block = |name: &str, levels, terms, covariance| {
        let sds = if covariance == Covariance::Shared { 1 } else { terms };
        Block { name: name.to_owned(), levels, terms, covariance, sd_rates: vec![4.0; sds] }
    };
    let mut blocks = vec![
        block("g", 8, 2, Covariance::Correlated { lkj: 2.0 }),
        block("h", 5, 1, Covariance::Independent),
    ];
    let mut smooths = Vec::new();
    for (arguments, level) in
        [(vec![b.clone()], None), (vec![a, b.clone()], None), (vec![b], Some(h.clone()))]
    {
        let spline = Spline::fit(&arguments, 6).unwrap();
        let (binned, levels) = (spline.bin(&arguments), if level.is_some() { 5 } else { 1 });
        let basis = Arc::new(if level.is_some() {
            spline.departures(&binned)
        } else {
            spline.bends(&binned)
        });
        blocks.push(block(
            &format!("s{}", blocks.len()),
            levels,
            basis.functions,
            Covariance::Shared,
        ));
        smooths.push(Smooth { block: blocks.len() - 1, basis, bin: binned.bin, levels, level });
    }
    let column = |name: &str, values| Column {
        name: name.to_owned(),
        values,
        prior: Prior { mean: 0.1, sd: 0.5 },
    };
    let predictor = Predictor {
        rows,
        columns: vec![
            column("a", slope.clone()),
            column("h[2]", Values::Indicator { codes: h.clone(), level: 2 }),
        ],
        varying: vec![
            Varying { block: 0, term: 0, levels: 8, level: g.clone(), values: None },
            Varying { block: 0, term: 1, levels: 8, level: g, values: Some(slope) },
            Varying { block: 1, term: 0, levels: 5, level: h, values: None },
        ],
        smooths,
    };
    let model =
        Model { submodels: vec![Submodel { name: "y".to_owned(), predictor, response }], blocks };
    let mut truth = model.draw_prior(rng);
    truth.auxiliary[0].iter_mut().for_each(|log| *log /= 4.0);
    model.replicate(&truth, rng)
}

#[test]
fn the_kernel_gives_the_sum_of_the_rows_and_its_gradient() {
    for response in families(600) {
        let native = NativeModel::new(every_term(response)).unwrap();
        let rng = &mut random_stream(1, 0);
        let point: Vec<f64> = (0..native.dim()).map(|_| rng.random_range(-1.0..1.0)).collect();
        let mut gradient = vec![0.0; point.len()];
        let density = native.log_density_gradient(&point, &mut gradient);
        let parameters = native.parameters_at(&point);
        let by_rows = native.model.log_likelihoods(0, &parameters).iter().sum::<f64>()
            + native.log_prior(&parameters);
        assert!((density / by_rows - 1.0).abs() < 1e-11, "{density} against {by_rows}");
        for (i, slope) in gradient.iter().enumerate() {
            let moved = [1e-5, -1e-5].map(|step| {
                let mut moved = point.clone();
                moved[i] += step;
                moved
            });
            let heights = native.log_densities(&moved);
            let difference = (heights[0] - heights[1]) / 2e-5;
            assert!(
                (difference - slope).abs() < 1e-5 * slope.abs().max(10.0),
                "{i}: {slope}, {difference}"
            );
        }
    }
}

#[test]
fn densities_and_mean_times_are_those_of_an_independent_library() {
    let (log_rate, time): (f64, f64) = (-0.4, 1.7);
    let of = |hazard, ended, auxiliary: &[f64]| {
        let response = Response::Duration { seconds: vec![time], ended: vec![ended], hazard };
        response.log_likelihoods(vec![log_rate], auxiliary)[0]
    };
    let weibull = Weibull::new(0.3_f64.exp(), (-log_rate).exp()).unwrap();
    let pieces = Hazard::Piecewise(Intervals { starts: vec![0.0, 1.0], reference: 0 });
    let [early, late] = [log_rate, log_rate + 0.5].map(|log| Exp::new(log.exp()).unwrap());
    let normal = Response::Normal { values: vec![time] }.log_likelihoods(vec![0.2], &[0.3])[0];
    for (ours, theirs) in [
        (of(Hazard::Constant, true, &[]), early.ln_pdf(time)),
        (of(Hazard::Weibull, true, &[0.3]), weibull.ln_pdf(time)),
        (of(Hazard::Weibull, false, &[0.3]), weibull.sf(time).ln()),
        (of(pieces.clone(), true, &[0.5]), early.sf(1.0).ln() + late.ln_pdf(time - 1.0)),
        (of(pieces.clone(), false, &[0.5]), (early.sf(1.0) * late.sf(time - 1.0)).ln()),
        (normal, Normal::new(0.2, 0.3_f64.exp()).unwrap().ln_pdf(time)),
    ] {
        assert!((ours - theirs).abs() < 1e-12, "{ours} against {theirs}");
    }
    for hazard in [Hazard::Constant, Hazard::Weibull, pieces] {
        let (draw, rng) = (hazard.sampler(&[0.5]), &mut random_stream(2, 0));
        let times: Vec<f64> = (0..100_000).map(|_| draw(log_rate, rng)).collect();
        let error = times.iter().std_dev() / 316.0;
        assert!(
            (times.iter().mean() - hazard.mean(&[0.5])(log_rate)).abs() < 4.0 * error,
            "{hazard:?}"
        );
    }
}

/// `blocks` moves whitened effects and `nuts` raw ones, so they share no change of variables.
#[test]
fn both_samplers_find_the_same_posterior() {
    for response in families(400) {
        let native = NativeModel::new(every_term(response)).unwrap();
        let [blocks, nuts] = [Method::Blocks, Method::Nuts].map(|method| {
            sample(&native, None, &Request { method, ..REQUEST }, &()).unwrap().draws(&native)
        });
        let mut places = native.model.places();
        places.retain(|place| !matches!(place, Place::Correlation { terms: [a, b], .. } if a == b));
        let names = places.into_iter().map(|place| native.model.column_name(place));
        for name in names.chain(["lp__".to_owned()]) {
            let [a, b] = [&blocks, &nuts].map(|draws| {
                let chains = draws.column(&name).unwrap();
                let (values, ess) = (chains.concat(), Convergence::of(&chains).ess_bulk.unwrap());
                assert!(ess > 400.0, "{name}: {ess}");
                (values.iter().mean(), values.iter().variance() / ess)
            });
            assert!((a.0 - b.0).abs() < 4.5 * (a.1 + b.1).sqrt(), "{name}: {a:?} against {b:?}");
        }
    }
}

#[test]
fn a_smooth_finds_a_wave_and_a_sampler_can_be_cancelled() {
    let rng = &mut random_stream(5, 0);
    let x = [(0..2000).map(|_| rng.random_range(0.0..6.0)).collect::<Vec<f64>>()];
    let values = x[0].iter().map(|x| x.sin() + rng.random_range(-0.5..0.5)).collect();
    let spline = Spline::fit(&x, 10).unwrap();
    let binned = spline.bin(&x);
    let basis = Arc::new(spline.bends(&binned));
    let column =
        |values| Column { name: String::new(), values, prior: Prior { mean: 0.0, sd: 10.0 } };
    let columns =
        vec![column(x[0].iter().map(|_| 1.0).collect()), column(binned.argument(0).collect())];
    let block = Block {
        name: "s".into(),
        levels: 1,
        terms: basis.functions,
        covariance: Covariance::Shared,
        sd_rates: vec![1.0],
    };
    let smooths = vec![Smooth { block: 0, basis, bin: binned.bin, levels: 1, level: None }];
    let predictor = Predictor { rows: 2000, columns, varying: Vec::new(), smooths };
    let submodels =
        vec![Submodel { name: "y".into(), predictor, response: Response::Normal { values } }];
    let native = NativeModel::new(Model { submodels, blocks: vec![block] }).unwrap();
    let draws =
        sample(&native, None, &Request { draws: 100, ..REQUEST }, &()).unwrap().draws(&native);
    for parameters in native.model.parameters(&draws, 20).unwrap() {
        let errors = native
            .model
            .predictors(0, &parameters)
            .into_iter()
            .zip(&x[0])
            .map(|(fit, x)| fit - x.sin());
        // Ten coefficients from 2,000 values of SD 0.29 are 0.02 off, and a draw √2 times that.
        assert!(errors.quadratic_mean() < 0.06);
    }

    struct Impatient;
    impl passflow_infer::sample::Monitor for Impatient {
        fn advance(&self, _: usize) -> bool {
            false
        }
    }
    assert!(matches!(
        sample(&native, None, &REQUEST, &Impatient),
        Err(passflow_infer::Error::Cancelled)
    ));
}
