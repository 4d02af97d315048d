//! Compilation, its cache, and the commands that go through Stan.

use passflow::fit::Model;
use passflow::stan::CmdStan;
use passflow::verify::toy_rows;

use crate::compiler;
use crate::support::{design, passflow, run, run_record, workspace};

#[test]
fn covariates_team_and_priors_share_one_compiled_program() {
    let library = |passes, settings| {
        compiler()
            .library(
                &Model::new(design(&toy_rows(passes, 1), settings))
                    .unwrap()
                    .stan_program()
                    .unwrap(),
            )
            .unwrap()
    };
    let paper = library(100, "");
    let built = paper.metadata().unwrap().modified().unwrap();
    assert_eq!(library(300, "priors = { coefficient_sd = 5, lkj = 1 }"), paper);
    assert_eq!(
        library(
            100,
            "model = { holding.covariates = [], success.covariates = ['position', 'air'] }"
        ),
        paper
    );
    assert_eq!(paper.metadata().unwrap().modified().unwrap(), built);
    assert_ne!(library(100, "model.modules = ['M1']"), paper);
}

#[test]
fn a_faulty_program_is_reported_by_its_cause_and_nothing_is_written_in_cmdstan() {
    let before = std::time::SystemTime::now();
    let error =
        compiler().executable("model { target += no_such_thing; }").unwrap_err().to_string();
    assert!(
        error.contains("Semantic error in 'model.stan', line 1")
            && error.contains("help: the full log is"),
        "{error}"
    );
    let files =
        walkdir::WalkDir::new(CmdStan::require(None).unwrap().folder.join("src")).into_iter();
    assert!(
        files
            .map(|file| file.unwrap().metadata().unwrap().modified().unwrap())
            .all(|modified| modified < before)
    );
}

#[test]
fn fit_records_stans_check_and_its_draws_do_not_depend_on_it() {
    let folder = workspace("");
    let fit = |flags: &[&str]| {
        let outcome = run(passflow(folder.path()).args(["fit", "fit.toml"]).args(flags));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        (
            outcome.stdout,
            std::fs::read(folder.path().join("results/summary.csv")).unwrap(),
            run_record(folder.path())["fits"][0]["stan_check"].clone(),
        )
    };
    let (stdout, summary, check) = fit(&[]);
    assert!(stdout.contains("agrees at posterior draws, through BridgeStan"), "{stdout}");
    assert!(
        check["agrees"] == true && check["relative_error"]["gradient"].as_f64().unwrap() < 1e-9
    );
    let (_, unchecked_summary, skipped) = fit(&["--no-verify"]);
    assert!(summary == unchecked_summary && skipped["outcome"] == "not_run");
}

#[test]
fn stansummary_reads_each_engines_draws_and_finds_our_figures() {
    let folder =
        workspace("model.preset = 'paper'\nsampler = { chains = 2, draws = 500, warmup = 200 }");
    for engine in ["native", "bridgestan", "cmdstan"] {
        let outcome = run(passflow(folder.path()).args(["fit", "fit.toml", "--engine", engine]));
        assert_eq!(outcome.code, 0, "{}", outcome.stderr);
        let mut stansummary = std::process::Command::new(
            CmdStan::require(None).unwrap().folder.join("bin/stansummary"),
        );
        let table = format!("{engine}.csv");
        stansummary.current_dir(folder.path().join("results/Alderwick")).args([
            "-s",
            "12",
            "-p",
            "2.5",
            "-c",
            &table,
            "draws/chain-1.csv",
            "draws/chain-2.csv",
        ]);
        assert_eq!(run(&mut stansummary).code, 0);

        let cells = |file: &str, start: &str, names: [&str; 6]| {
            let text = std::fs::read_to_string(folder.path().join("results/Alderwick").join(file))
                .unwrap();
            let row: Vec<&str> =
                text.lines().find(|line| line.starts_with(start)).unwrap().split(',').collect();
            names.map(|name| {
                row[text
                    .lines()
                    .next()
                    .unwrap()
                    .split(',')
                    .position(|column| column == name)
                    .unwrap()]
                .parse::<f64>()
                .unwrap()
            })
        };
        let ours = cells(
            "summary.csv",
            "Alderwick,success,air,",
            ["mean", "sd", "q2.5", "ess_bulk", "ess_tail", "rhat"],
        );
        let stans = cells(
            &table,
            "\"success_coef[6]\"",
            ["Mean", "StdDev", "2.5%", "ESS_bulk", "ESS_tail", "R_hat"],
        );
        assert!(
            ours.iter().zip(stans).all(|(ours, stans)| (ours / stans - 1.0).abs() < 1e-6),
            "{engine}: {ours:?} against {stans:?}"
        );
    }
}

#[test]
fn setup_check_and_crosscheck_succeed() {
    let folder = workspace("model.preset = 'paper'\nmodel.modules = ['M1']");
    for (command, agreements) in [("setup", 3), ("check", 3), ("crosscheck", 4)] {
        let outcome = run(passflow(folder.path()).args([command, "fit.toml"]));
        assert_eq!(
            (outcome.code, outcome.stdout.matches("agrees").count()),
            (0, agreements),
            "{}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
}

/// The cache is the one way to put a wrong program behind the command line.
#[test]
fn a_disagreement_is_exit_code_3() {
    let folder = workspace("model.preset = 'paper'\nmodel.modules = ['M1']");
    let program = Model::new(design(&toy_rows(100, 1), "model.modules = ['M1']"))
        .unwrap()
        .stan_program()
        .unwrap();
    // That moves the coefficient, whose posterior SD is near 0.07, by about a fifth of it.
    let wrong = program.replace("\nmodel {", "\nmodel {\n  target += -3 * holding_coef[1];");
    let (cache, own_cache) = (passflow::stan::cache_folder().unwrap(), folder.path().join("cache"));
    for build in [passflow::stan::Compiler::library, passflow::stan::Compiler::executable] {
        let place =
            own_cache.join(build(&compiler(), &program).unwrap().strip_prefix(&cache).unwrap());
        std::fs::create_dir_all(place.parent().unwrap()).unwrap();
        std::fs::copy(build(&compiler(), &wrong).unwrap(), place).unwrap();
    }
    for arguments in [&["check"][..], &["fit"], &["crosscheck", "--engine=native"]] {
        let mut command = passflow(folder.path());
        command
            .env("PASSFLOW_CACHE", &own_cache)
            .env("CMDSTAN", CmdStan::require(None).unwrap().folder);
        let outcome = run(command.args(arguments).arg("fit.toml"));
        assert!(
            outcome.code == 3 && outcome.stdout.contains("DISAGREES"),
            "{}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
    assert_eq!(run_record(folder.path())["fits"][0]["stan_check"]["agrees"], false);
}
