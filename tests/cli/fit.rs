use std::fs;

use passflow::stan::read_csv;

use crate::support::{in_project, run, run_record, serie_a, workspace};
use crate::{contents, without_stan};

#[test]
fn the_root_config_fits_the_sample() {
    let folder = tempfile::tempdir().unwrap();
    let outcome = run(without_stan(folder.path()).arg("fit").arg(in_project("config.toml")));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    assert_eq!(outcome.stdout.matches("in-play clock").count(), 4);
    assert_eq!(outcome.stderr.matches("`passflow setup` installs CmdStan").count(), 1);

    let summary = fs::read_to_string(folder.path().join("results/summary.csv")).unwrap();
    assert!(
        summary.starts_with("fit,module,term,mean,sd,median,q2.5,q97.5,ess_bulk,ess_tail,rhat\n")
    );
    assert_eq!(summary.matches(",success,air,").count(), 4);
    for row in [
        "holding,position[GK]",
        "success,air",
        "success,sd[air|match]",
        "success,effect[GK]",
        "effects,sd[success]",
        "effects,\"cor[success,receiver]\"",
    ] {
        assert!(summary.contains(&format!("\nAlderwick,{row},")), "{row}");
    }

    let paths = [1, 2, 3, 4]
        .map(|chain| folder.path().join(format!("results/Alderwick/draws/chain-{chain}.csv")));
    let air = read_csv(&paths).unwrap().column("success_coef.6").unwrap().concat();
    let mean: f64 = summary
        .split("Alderwick,success,air,")
        .nth(1)
        .unwrap()
        .split(',')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!((air.iter().sum::<f64>() / air.len() as f64 - mean).abs() < 1e-12);

    let record = run_record(folder.path());
    assert_eq!((&record["format_version"], &record["seed"]), (&3.into(), &1.into()));
    let model = &record["config"]["model"];
    assert_eq!((&model["preset"], &model["match_effects"]), (&"passing".into(), &true.into()));
    assert_eq!(model["receiver"]["covariates"][0], "graph_distance");
    let input = &record["inputs"][0];
    assert_eq!(
        input["sha256"],
        passflow::output::sha256_hex(&fs::read(input["path"].as_str().unwrap()).unwrap())
    );
}

#[test]
fn threads_do_not_change_the_summary_and_flags_override_keys() {
    let folder = workspace("sampler.seed = 9");
    let summary = |flags: &[&str]| {
        assert_eq!(
            run(without_stan(folder.path()).args(["fit", "fit.toml", "--quiet"]).args(flags))
                .stderr,
            ""
        );
        fs::read_to_string(folder.path().join("results/summary.csv")).unwrap()
    };
    let first = summary(&["--threads", "1"]);
    assert!(
        first == summary(&["--threads", "5", "--seed", "9"]) && first != summary(&["--seed", "10"])
    );
    assert!(summary(&["--team", "brackmere"]).contains("\nBrackmere,"));
    // The other team's results outlast that run.
    assert!(
        fs::read_to_string(folder.path().join("results/Alderwick/summary.csv"))
            .unwrap()
            .contains("\nAlderwick,")
    );
}

#[test]
fn an_unconverged_fit_is_saved_and_exits_with_3() {
    let folder = workspace("sampler = { chains = 2, draws = 20, max_draws = 40 }");
    let outcome = run(without_stan(folder.path()).args(["fit", "fit.toml"]));
    assert!(
        outcome.code == 3 && outcome.stderr.contains("help: raise `sampler.max_draws`"),
        "{}",
        outcome.stderr
    );
    assert_eq!(run_record(folder.path())["fits"][0]["draws_per_chain"], 40);
}

#[test]
fn a_rerun_with_fewer_chains_leaves_no_old_ones() {
    let (four, two) = (workspace(""), workspace("sampler.chains = 2"));
    for config in [&four, &two] {
        assert_eq!(
            run(without_stan(four.path()).arg("fit").arg(config.path().join("fit.toml"))).code,
            0
        );
    }
    assert_eq!(contents(&four.path().join("results/Alderwick/draws")).len(), 4);
}

#[test]
fn a_failing_toolchain_is_a_warning_that_loses_nothing() {
    let folder = workspace("stan.cmdstan = 'broken'");
    fs::create_dir_all(folder.path().join("broken/bin")).unwrap();
    fs::write(folder.path().join("broken/bin/stanc"), "").unwrap();
    fs::write(folder.path().join("broken/makefile"), "$(error no compiler here)").unwrap();
    let outcome = run(without_stan(folder.path()).args(["fit", "fit.toml"]));
    assert!(
        outcome.code == 0 && outcome.stderr.contains("warning: the results are saved"),
        "{}",
        outcome.stderr
    );
    assert_eq!(run_record(folder.path())["fits"][0]["stan_check"]["outcome"], "not_run");
}

#[test]
fn render_writes_what_fit_does_and_never_parts_draws_from_their_model() {
    let (folder, other) = (workspace(""), workspace("priors.lkj = 3"));
    assert_eq!(
        run(without_stan(folder.path()).args(["render", "fit.toml"])).stdout.lines().count(),
        3
    );
    let rendered = contents(&folder.path().join("results/Alderwick"));
    assert_eq!(run(without_stan(folder.path()).args(["fit", "fit.toml"])).code, 0);
    let fitted = contents(&folder.path().join("results/Alderwick"));
    assert!(rendered.len() == 3 && rendered.iter().all(|file| fitted.contains(file)));
    let outcome = run(without_stan(folder.path()).arg("render").arg(other.path().join("fit.toml")));
    assert!(
        outcome.code == 1 && outcome.stderr.contains("holds the draws of a different model"),
        "{}",
        outcome.stderr
    );
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn a_real_season_converges_and_a_prior_is_never_shown_as_an_estimate() {
    let folder = tempfile::tempdir().unwrap();
    let outcome = run(without_stan(folder.path())
        .args(["fit", "--team", "Juventus", "--data"])
        .arg(serie_a()));
    assert!(
        outcome.code == 0
            && outcome.stdout.contains("inferred")
            && !outcome.stdout.contains("not informed"),
        "{}",
        outcome.stderr
    );

    // Juventus 3-0 Cagliari, on the first day.
    let one_match = ["events/2575964.json", "matches_Italy.json", "players.json", "teams.json"]
        .map(|name| format!("--data={}", serie_a().join(name).display()));
    let outcome =
        run(without_stan(folder.path()).args(["fit", "--team", "Juventus"]).args(one_match));
    assert_eq!(
        (outcome.code, outcome.stdout.matches("not informed").count()),
        (0, 2),
        "{}{}",
        outcome.stdout,
        outcome.stderr
    );
    assert!(
        fs::read_to_string(folder.path().join("results/summary.csv"))
            .unwrap()
            .contains("\nJuventus,success,losing,,,,,,,,\n")
    );
}
