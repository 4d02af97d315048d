//! The user's own Stan program and template.

use std::fs;

use crate::support::{in_project, passflow, run, workspace};

/// A parameter whose posterior is its prior, N(3, 0.5²).
fn with_a_new_parameter(program: &str) -> String {
    let declared = program.replace("\nparameters {", "\nparameters {\n  real tau;");
    declared.replace("\nmodel {", "\nmodel {\n  tau ~ normal(3, 0.5);")
}

#[test]
fn an_edited_program_or_template_is_fitted_by_both_stan_engines() {
    let model = "model.preset = 'paper'\nmodel.modules = ['holding']\n";
    let plain = workspace(model);
    assert_eq!(run(passflow(plain.path()).args(["render", "fit.toml"])).code, 0);
    let sources = [
        ("program", plain.path().join("results/Alderwick/model.stan"), "cmdstan"),
        ("template", in_project("templates/stan/process.stan.tera"), "bridgestan"),
    ];
    for (key, source, engine) in sources {
        let folder = workspace(&format!("{model}stan.{key} = 'mine'"));
        fs::write(
            folder.path().join("mine"),
            with_a_new_parameter(&fs::read_to_string(source).unwrap()),
        )
        .unwrap();
        let native = run(passflow(folder.path()).args(["fit", "fit.toml"]));
        assert!(native.code == 1 && native.stderr.contains("use --engine bridgestan or cmdstan"));

        let outcome = run(passflow(folder.path()).args(["fit", "fit.toml", "--engine", engine]));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let summary = fs::read_to_string(folder.path().join("results/summary.csv")).unwrap();
        let tau = summary.split("Alderwick,stan,tau,").nth(1).unwrap().split(',');
        let moments: Vec<f64> = tau.take(2).map(|cell| cell.parse().unwrap()).collect();
        assert!((moments[0] - 3.0).abs() < 0.05 && (moments[1] - 0.5).abs() < 0.05, "{moments:?}");
        assert!(summary.contains("Alderwick,holding,position[GK],"));
    }
}

#[test]
fn a_slip_in_the_program_is_shown_with_its_line_and_cause() {
    let folder = workspace("stan.program = 'mine.stan'\nsampler.engine = 'cmdstan'");
    fs::write(
        folder.path().join("mine.stan"),
        "parameters {\n  real tau;\n}\nmodel {\n  tua ~ normal(0, 1);\n}\n",
    )
    .unwrap();
    let outcome = run(passflow(folder.path()).args(["fit", "fit.toml"]));
    assert!(
        outcome.code == 1
            && ["line 5", "not in scope"].iter().all(|part| outcome.stderr.contains(part)),
        "{}",
        outcome.stderr
    );
}
