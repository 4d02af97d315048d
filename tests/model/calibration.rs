//! A short simulation-based calibration. `benches/calibration.rs` is the long one.

use passflow::config::Method;
use passflow::fit::Model;
use passflow::sample::Request;
use passflow::stan::Sampled;
use passflow::verify::{
    Calibration, calibrate, calibration_crossed, calibration_design, calibration_league,
    calibration_squads,
};

use crate::support::{Tilted, dropped_jacobian, request, sample_on};

fn calibration(
    method: Method,
    sampler: &(dyn Fn(&Model, &Request) -> Sampled + Sync),
) -> Calibration {
    let request = Request {
        chains: 1,
        warmup: 200,
        ..request(method, if method == Method::Blocks { 1000 } else { 200 })
    };
    let bar = passflow::progress::Bar::hidden();
    calibrate(
        &calibration_design(100).unwrap(),
        200,
        &request,
        &|model, request| Ok(sampler(model, request)),
        bar,
    )
    .unwrap()
}

#[test]
fn both_samplers_give_uniform_ranks() {
    for method in [Method::Blocks, Method::Nuts] {
        let calibration =
            calibration(method, &|model, request| model.sample(None, request, &()).unwrap());
        assert!(calibration.is_uniform(), "{method}: {:?}", calibration.worst());
    }
}

#[test]
fn crossed_groups_with_slopes_and_smooths_give_uniform_ranks() {
    let request = Request { chains: 1, ..request(Method::Blocks, 240) };
    let sampler = |model: &Model, request: &Request| model.sample(None, request, &());
    let (design, bar) = (calibration_crossed(800).unwrap(), passflow::progress::Bar::hidden());
    let calibration = calibrate(&design, 150, &request, &sampler, bar).unwrap();
    assert!(calibration.is_uniform(), "{:?}", calibration.worst());
}

#[test]
fn a_league_with_four_modules_is_recovered_with_nominal_coverage() {
    // Fifteen ranks to a bin: with five, the χ² law understates how often small p-values arise.
    const LEAGUES: usize = 150;
    let request = Request { chains: 1, warmup: 150, ..request(Method::Nuts, 120) };
    let sampler = |model: &Model, request: &Request| Ok(model.sample(None, request, &()).unwrap());
    let (design, bar) = (calibration_league(3, 200).unwrap(), passflow::progress::Bar::hidden());
    let calibration = calibrate(&design, LEAGUES, &request, &sampler, bar).unwrap();
    assert!(calibration.is_uniform(), "{:?}", calibration.worst());
    // Three standard errors, for the three quantities of the smallest group.
    let allowance = 3.0 * (0.95 * 0.05 / (3 * LEAGUES) as f64).sqrt();
    for group in ["holding", "success", "receiver", "turnover", "effects sd", "effects cor"] {
        let coverage = calibration.coverage_of(|name| name.starts_with(group));
        assert!((coverage - 0.95).abs() < allowance, "{group}: {coverage}");
    }
}

#[test]
fn a_league_with_players_of_few_passes_gives_uniform_ranks() {
    let request = Request { chains: 1, ..request(Method::Blocks, 400) };
    let sampler = |model: &Model, request: &Request| model.sample(None, request, &());
    let (design, bar) = (calibration_squads(2, 800).unwrap(), passflow::progress::Bar::hidden());
    let calibration = calibrate(&design, 150, &request, &sampler, bar).unwrap();
    println!("{:?}, limit {}", calibration.worst(), calibration.threshold());
    assert!(calibration.is_uniform(), "{:?}", calibration.worst());
    // Three standard errors, as if a league's substitutes were one quantity.
    let coverage = calibration.coverage_of(|name| name.contains("Substitute"));
    println!("substitutes: {coverage}");
    assert!((coverage - 0.95).abs() < 3.0 * (0.95 * 0.05 / 150.0_f64).sqrt(), "{coverage}");
}

#[test]
fn a_dropped_jacobian_does_not() {
    let calibration = calibration(Method::Blocks, &|model, request| {
        sample_on(&Tilted(model, &dropped_jacobian), model, request)
    });
    assert!(
        !calibration.is_uniform() && calibration.worst().0.starts_with("effects sd"),
        "{:?}",
        calibration.worst()
    );
}
