//! The engine alone: on each instruction set, and as a factor gets more levels.

use std::sync::Arc;

use anyhow::Result;
use cpu_time::ProcessTime;
use passflow::design::{Column, Design, Module};
use passflow::infer::lanes::{instruction_sets, use_instruction_set};
use passflow::infer::model::{Prior, Values};
use passflow::infer::{Density, random_stream};
use rand::RngExt;

use crate::contest::Contest;

const EVALUATIONS: u32 = 400;

pub fn kernels(designs: &[(&str, &Design)]) -> Result<()> {
    println!(
        "\n### Kernels\n\n| Model | Instructions | A density in a batch, µs | A gradient, µs | A fit, CPU s |"
    );
    println!("| --- | --- | --: | --: | --: |");
    for (name, design) in designs {
        for (index, instructions) in instruction_sets().enumerate().rev() {
            use_instruction_set(index);
            let contest = Contest::new(design)?;
            let native = &contest.model.native;
            let point = native.metric().point(&vec![0.0; native.dim()]);
            let (points, mut gradient) = (vec![point.clone(); EVALUATIONS as usize], point);
            let started = ProcessTime::now();
            std::hint::black_box(native.log_densities(&points));
            let (density, started) = (started.elapsed() / EVALUATIONS, ProcessTime::now());
            points.iter().for_each(|point| _ = native.log_density_gradient(point, &mut gradient));
            let gradient = started.elapsed() / EVALUATIONS;
            println!(
                "| {name} | {instructions} | {} | {} | {:.2} |",
                density.as_micros(),
                gradient.as_micros(),
                contest.cpu
            );
        }
    }
    Ok(())
}

/// Adds a simulated factor to `success`, with a coefficient for each level but the first.
fn with_factor(mut design: Design, levels: u32) -> Design {
    let mut rng = random_stream(1, 0);
    for module in design.modules.iter_mut().filter(|one| one.module == Module::Success) {
        let codes: Arc<[u32]> =
            (0..module.response().rows()).map(|_| rng.random_range(0..levels)).collect();
        module.submodel.predictor.columns.extend((1..levels).map(|level| Column {
            name: format!("simulated[{level}]"),
            values: Values::Indicator { codes: codes.clone(), level },
            prior: Prior { mean: 0.0, sd: design.priors.coefficient_sd.get() },
        }));
    }
    design
}

pub fn factor_levels(designs: &[(&str, &Design)]) -> Result<()> {
    println!(
        "\n### A factor in `success`\n\n| Model | Levels | CPU s | Least bulk ESS |\n| --- | --: | --: | --: |"
    );
    for (name, design) in designs {
        for levels in [20, 200] {
            let contest = Contest::new(&with_factor((*design).clone(), levels))?;
            println!("| {name} | {levels} | {:.2} | {:.0} |", contest.cpu, contest.ess);
        }
    }
    Ok(())
}
