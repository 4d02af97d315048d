//! Simulation-based calibration at full length: `cargo bench --bench calibration`. A word after
//! `--` picks the models that have it in their name.

use anyhow::{Result, ensure};
use passflow::config::{Method, SamplerConfig};
use passflow::fit::Model;
use passflow::progress::Progress;
use passflow::sample::Request;
use passflow::verify::{
    calibrate, calibration_crossed, calibration_design, calibration_league, calibration_squads,
};

fn main() -> Result<()> {
    let (blocks, nuts) = (Method::Blocks, Method::Nuts);
    // The model, and its replications, sampler and draws.
    let cases = [
        ("The paper's, 100 passes", calibration_design(100)?, 1000, blocks, 1000),
        ("The paper's, 100 passes", calibration_design(100)?, 1000, nuts, 400),
        ("The paper's, 1,000 passes", calibration_design(1000)?, 1000, blocks, 1000),
        ("The paper's, 1,000 passes", calibration_design(1000)?, 1000, nuts, 400),
        ("Crossed, 1,200 passes", calibration_crossed(1200)?, 500, blocks, 400),
        ("Crossed, 1,200 passes", calibration_crossed(1200)?, 500, nuts, 400),
        ("A league, 4 × 500 passes", calibration_league(4, 500)?, 200, nuts, 200),
        ("With substitutes, 4 × 1,600 passes", calibration_squads(4, 1600)?, 300, blocks, 400),
    ];
    // `cargo bench` adds a flag of its own.
    let wanted = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "| Model | Sampler | Least uniform quantity | Its p-value | Limit | Coverage of 95% intervals |"
    );
    println!("| --- | --- | --- | --: | --: | --: |");
    let sampler = |model: &Model, request: &Request| model.sample(None, request, &());
    let mut all_uniform = true;
    for (name, design, replications, method, draws) in
        cases.into_iter().filter(|case| case.0.contains(&wanted))
    {
        let request = Request {
            method,
            draws,
            chains: 1,
            target_acceptance: 0.95,
            ..SamplerConfig::default().request()
        };
        let bar = Progress::visible().bar(replications, "replications");
        let calibration = calibrate(&design, replications, &request, &sampler, bar)?;
        let (quantity, p_value) = calibration.worst();
        println!(
            "| {name} | {method} | `{quantity}` | {p_value:.5} | {:.6} | {:.1}% |",
            calibration.threshold(),
            100.0 * calibration.coverage_of(|_| true)
        );
        all_uniform &= calibration.is_uniform();
    }
    ensure!(all_uniform, "some ranks are not uniform");
    Ok(())
}
