//! The league fit: the whole command, and its gradient beside Stan's.

use std::path::Path;

use anyhow::Result;
use cpu_time::ProcessTime;
use passflow::config::Config;
use passflow::fit::Model;
use passflow::infer::Density;
use passflow::progress::Progress;
use passflow::rows::Dataset;
use passflow::stan::Compiler;
use serde_json::Value;

use crate::contest::measure;

const NATIVE_GRADIENTS: u32 = 200;
const STAN_GRADIENTS: &str = "10";

pub fn run(season: &Path, compiler: &Compiler) -> Result<()> {
    let (spec, out) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/league.toml"), tempfile::tempdir()?);
    let passflow = env!("CARGO_BIN_EXE_passflow");
    let cost = measure(&[
        &"command",
        &passflow,
        &"fit",
        &spec,
        &"--data",
        &season,
        &"--out",
        &out.path(),
        &"--no-verify",
    ])?;
    let record: Value = serde_json::from_slice(&std::fs::read(out.path().join("run.json"))?)?;
    let fit = &record["fits"][0];
    println!(
        "\n### The league\n\nObservations: {}\nDiagnostics: {}",
        fit["observations"], fit["diagnostics"]
    );
    println!("`fit`: {:.0} s wall, {:.0} s CPU, {:.0} MB", cost.wall, cost.cpu, cost.megabytes);

    let mut config = Config::read(&spec)?;
    config.data.path = vec![season.to_owned()];
    let model = Model::of_teams(&Dataset::read(&config, &Progress::default())?.teams, &config)?;
    let point = model.native.metric().point(&vec![0.0; model.native.dim()]);
    let (mut gradient, started) = (point.clone(), ProcessTime::now());
    for _ in 0..NATIVE_GRADIENTS {
        std::hint::black_box(model.native.log_density_gradient(&point, &mut gradient));
    }
    let native = (started.elapsed() / NATIVE_GRADIENTS).as_secs_f64();
    let (library, data) =
        (compiler.library(&model.stan_program()?)?, out.path().join("league/data.json"));
    let stan = measure(&[&"gradient", &library, &data, &STAN_GRADIENTS])?.cpu;
    println!(
        "A gradient of {} parameters ({} players): {:.2} ms native, {:.0} ms in Stan, {:.0} ×",
        point.len(),
        model.design.units.len(),
        1e3 * native,
        1e3 * stan,
        stan / native
    );
    Ok(())
}
