//! Bad input gets one clear error, and earlier results stay as they were.

use std::fs;

use crate::support::{run, workspace};
use crate::{contents, without_stan};

#[test]
fn a_bad_config_is_explained_and_changes_nothing() {
    let folder = workspace("");
    assert_eq!(run(without_stan(folder.path()).args(["fit", "fit.toml"])).code, 0);
    let before = contents(&folder.path().join("results"));
    let good = fs::read_to_string(folder.path().join("fit.toml")).unwrap();
    let cases = [
        (
            "[sampler]\nchians = 4",
            "bad.toml, line 2: unknown key `chians`\n  | chians = 4\nhelp: did you mean `chains`?",
        ),
        ("[prior]", "line 1: unknown key `prior`\n  | [prior]\nhelp: did you mean `priors`?"),
        (
            "[model]\nclock = 'inplay'",
            "line 2: unknown value `inplay`\n  | clock = 'inplay'\nhelp: did you mean `in-play`?",
        ),
        ("[model]\nmodules = ['M1', 'sucess']", "help: did you mean `success`?"),
        ("[model]\nmodules = []", "the model has no modules"),
        ("[model.success]\ncovariates = [\n'air',\n'lenght']", "unknown covariate `lenght`"),
        (
            "[model.success]\ncovariates = ['lenght']",
            "bad.toml, line 2: unknown covariate `lenght`\nhelp: did you mean `length`?",
        ),
        ("[model.holding]\ncovariates = ['air']", "`air` is not a covariate of `holding`"),
        ("[model.success]\ncovariates = ['air', 'Air']", "`air` is listed twice"),
        (
            "[model]\neffects = 'none'\nreceiver.covariates = []",
            "`receiver` has no covariates and no effects",
        ),
        ("[priors]\ncoefficient_sd = -1", "line 2: -1 is out of range for a prior"),
        ("[priors]\nlkj = nan", "NaN is out of range for a prior"),
        ("[priors]\nlkj = 2,5", "numbers with a decimal point"),
        ("[sampler]\nchains = 64\ndraws = 1000000", "more than the limit of 2000000"),
        ("[sampler]\nchains = 0", "help: give a whole number from 1 to 64"),
        ("[sampler]\nengine = “native”", "straight quotes"),
        ("[sampler]\nengine = 'cmdstan'\nmethod = 'blocks'", "cannot run `blocks`"),
        ("[sampler]\nengine = 'cmdstan'", "help: `passflow setup` installs CmdStan"),
    ];
    for (settings, message) in cases {
        fs::write(folder.path().join("bad.toml"), format!("{settings}\n{good}")).unwrap();
        let outcome = run(without_stan(folder.path()).args(["fit", "bad.toml"]));
        assert!(
            outcome.code == 1
                && outcome.stderr.contains(message)
                && outcome.stderr.contains("\nhelp: "),
            "{settings}\n{}",
            outcome.stderr
        );
        assert!(outcome.stdout.is_empty() && outcome.stderr.matches("error: ").count() == 1);
    }
    assert!(contents(&folder.path().join("results")) == before);
}

#[test]
fn bad_arguments_are_explained() {
    let folder = workspace("");
    let cases: [(&[&str], i32, &str); 7] = [
        (&["fit"], 1, "pass --data FOLDER"),
        (&["fit", "missing.toml"], 1, "cannot read missing.toml"),
        (&["fit", "."], 1, "pass event data with --data"),
        (&["fit", "fit.toml", "--team", "Aldervick"], 1, "did you mean `Alderwick`?"),
        (&["fit", "fit.toml", "--out", "fit.toml"], 1, "choose another folder with --out"),
        (&["fit", "fit.toml", "--engine", "stan"], 2, "cmdstan"),
        (&["fit", "fit.toml", "--threads", "0"], 2, "--threads"),
    ];
    for (arguments, code, message) in cases {
        let outcome = run(without_stan(folder.path()).args(arguments));
        assert!(
            outcome.code == code && outcome.stderr.contains(message),
            "{arguments:?}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn a_users_file_in_the_way_is_never_replaced() {
    let folder = workspace("");
    fs::write(folder.path().join("summary.csv"), "my notes").unwrap();
    let outcome = run(without_stan(folder.path()).args(["fit", "fit.toml", "--out", "."]));
    assert!(
        outcome.code == 1 && outcome.stderr.contains("summary.csv was not written by passflow"),
        "{}",
        outcome.stderr
    );
    assert_eq!(fs::read_to_string(folder.path().join("summary.csv")).unwrap(), "my notes");
}
