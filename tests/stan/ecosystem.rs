//! Our files in other people's tools: cmdstanpy, ArviZ, plain CmdStan and Python's bridgestan.

use std::fs;
use std::path::Path;
use std::process::Command;

use passflow::config::Config;
use passflow::fit::Model;
use passflow::infer::Density;
use passflow::output::sha256_hex;
use passflow::rows::Dataset;
use passflow::stan::CmdStan;

use crate::compiler;
use crate::support::{in_project, passflow, run, workspace};

fn succeed(command: &mut Command) {
    let outcome = run(command);
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
}

/// Runs one check of `ecosystem.py` in a fit's folder.
fn python(folder: &Path, check: &str) -> Command {
    let mut command =
        Command::new(std::env::var_os("PASSFLOW_TEST_PYTHON").expect("scripts/test sets it"));
    command.arg(in_project("tests/stan/ecosystem.py")).arg(check);
    command.current_dir(folder.join("results/Alderwick"));
    command.env("CMDSTAN", CmdStan::require(None).unwrap().folder);
    command
}

#[test]
fn cmdstanpy_and_arviz_read_our_draws_and_find_our_figures() {
    let folder = workspace("");
    succeed(passflow(folder.path()).args(["fit", "fit.toml", "--no-verify"]));
    succeed(&mut python(folder.path(), "draws"));
}

#[test]
fn plain_cmdstan_builds_our_program_and_samples_the_same_posterior_from_our_data() {
    let folder = workspace("model.preset = 'paper'\nmodel.modules = ['M1']");
    succeed(passflow(folder.path()).args(["fit", "fit.toml", "--no-verify"]));
    let program = fs::read(folder.path().join("results/Alderwick/model.stan")).unwrap();
    // It is kept between test runs, so that make has work only when the program changes.
    let plain = Path::new(env!("CARGO_TARGET_TMPDIR")).join(&sha256_hex(&program)[..16]);
    let model = plain.join("model");
    if !model.exists() {
        fs::create_dir_all(&plain).unwrap();
        fs::write(plain.join("model.stan"), program).unwrap();
    }
    succeed(CmdStan::require(None).unwrap().make().unwrap().arg("STAN_THREADS=true").arg(&model));
    succeed(python(folder.path(), "cmdstan").arg(model));
}

#[test]
fn pythons_bridgestan_loads_our_library_and_finds_the_native_gradient() {
    let folder = workspace("");
    succeed(passflow(folder.path()).args(["render", "fit.toml"]));
    let config = Config::read(&folder.path().join("fit.toml")).unwrap();
    let teams = Dataset::read(&config, &Default::default()).unwrap().teams;
    let model = Model::of_team(&teams[0], &config).unwrap();
    let point: Vec<f64> = (0..model.native.dim()).map(|index| (index as f64).sin()).collect();
    let mut gradient = vec![0.0; point.len()];
    model.native.log_density_gradient(&point, &mut gradient);
    let program = fs::read_to_string(folder.path().join("results/Alderwick/model.stan")).unwrap();
    let native = serde_json::json!({ "point": point, "gradient": gradient }).to_string();
    succeed(
        python(folder.path(), "bridgestan").arg(compiler().library(&program).unwrap()).arg(native),
    );
}
