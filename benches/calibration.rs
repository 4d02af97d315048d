//! Simulation-based calibration at full length: `cargo bench --bench calibration`.

use anyhow::{Result, ensure};
use passflow::config::{Method, SamplerConfig};
use passflow::fit::Model;
use passflow::progress::Progress;
use passflow::sample::Request;
use passflow::verify::{calibrate, calibration_crossed, calibration_design, calibration_league};

const REPLICATIONS: usize = 1000;
const CROSSED: usize = 500;
const LEAGUES: usize = 200;

fn main() -> Result<()> {
    let sampler = |model: &Model, request: &Request| model.sample(None, request, &());
    println!(
        "| Passes | Sampler | Least uniform quantity | Its p-value | Limit |\n| --: | --- | --- | --: | --: |"
    );
    let mut all_uniform = true;
    for passes in [100, 1000] {
        for (method, draws) in [(Method::Blocks, 1000), (Method::Nuts, 400)] {
            let request = Request {
                method,
                draws,
                chains: 1,
                warmup: 300,
                ..SamplerConfig::default().request()
            };
            let bar = Progress::visible().bar(REPLICATIONS, "replications");
            let calibration =
                calibrate(&calibration_design(passes)?, REPLICATIONS, &request, &sampler, bar)?;
            let (quantity, p_value) = calibration.worst();
            println!(
                "| {passes} | {method} | `{quantity}` | {p_value:.4} | {:.4} |",
                calibration.threshold()
            );
            all_uniform &= calibration.is_uniform();
        }
    }

    for (method, draws) in [(Method::Blocks, 400), (Method::Nuts, 400)] {
        let request = Request {
            method,
            draws,
            chains: 1,
            target_acceptance: 0.95,
            ..SamplerConfig::default().request()
        };
        let bar = Progress::visible().bar(CROSSED, "crossed models");
        let calibration = calibrate(&calibration_crossed(1200)?, CROSSED, &request, &sampler, bar)?;
        let (quantity, p_value) = calibration.worst();
        println!(
            "| 1,200, crossed | {method} | `{quantity}` | {p_value:.4} | {:.5} |",
            calibration.threshold()
        );
        all_uniform &= calibration.is_uniform();
    }

    let request = Request {
        method: Method::Nuts,
        draws: 200,
        chains: 1,
        warmup: 200,
        ..SamplerConfig::default().request()
    };
    let bar = Progress::visible().bar(LEAGUES, "leagues");
    let calibration = calibrate(&calibration_league(4, 500)?, LEAGUES, &request, &sampler, bar)?;
    let (quantity, p_value) = calibration.worst();
    println!(
        "| 4 × 500, league | nuts | `{quantity}` | {p_value:.4} | {:.5} |",
        calibration.threshold()
    );
    all_uniform &= calibration.is_uniform();
    println!("\n| In the league | Coverage of 95% intervals |\n| --- | --: |");
    for group in ["holding", "success", "receiver", "turnover", "effects sd", "effects cor"] {
        println!(
            "| {group} | {:.1}% |",
            100.0 * calibration.coverage_of(|name| name.starts_with(group))
        );
    }
    ensure!(all_uniform, "some ranks are not uniform");
    Ok(())
}
