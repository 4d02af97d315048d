//! A short simulation-based calibration. `benches/calibration.rs` is the long one.

use passflow::config::Method;
use passflow::fit::Model;
use passflow::sample::{Request, Sampled};
use passflow::verify::{Calibration, calibrate, calibration_design};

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
    let bar = indicatif::ProgressBar::hidden();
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
            calibration(method, &|model, request| sample_on(&model.native, model, request));
        assert!(calibration.is_uniform(), "{method}: {:?}", calibration.worst());
    }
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
