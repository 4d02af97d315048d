//! `sensitivity`, `simulate`, `recover` and `reproduce`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use polars_core::prelude::*;
use polars_io::prelude::*;

use crate::support::{Outcome, in_project, run, serie_a, workspace};
use crate::without_stan;

type Row = BTreeMap<String, String>;

fn succeed(folder: &Path, arguments: &str) -> Outcome {
    let outcome = run(without_stan(folder).args(arguments.split(' ')));
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome
}

fn rows(path: &Path) -> Vec<Row> {
    let as_text = CsvReadOptions::default().with_infer_schema_length(Some(0));
    let table =
        as_text.into_reader_with_file_handle(fs::File::open(path).unwrap()).finish().unwrap();
    let cell = |column: &Column, row| {
        (column.name().to_string(), column.str().unwrap().get(row).unwrap_or("").to_owned())
    };
    (0..table.height())
        .map(|row| table.columns().iter().map(|column| cell(column, row)).collect())
        .collect()
}

fn find<'a>(rows: &'a [Row], wanted: &[(&str, &str)]) -> &'a Row {
    let found = rows.iter().find(|row| wanted.iter().all(|&(name, value)| row[name] == value));
    found.unwrap_or_else(|| panic!("no row has {wanted:?}"))
}

fn number(row: &Row, name: &str) -> f64 {
    row[name].parse().unwrap()
}

#[test]
fn the_papers_priors_move_nothing_and_a_tight_one_moves_much() {
    let folder = workspace("model.preset = 'paper'");
    let (folder, out) = (folder.path(), folder.path().join("results/sensitivity"));
    assert!(
        succeed(folder, "sensitivity fit.toml")
            .stdout
            .contains("These priors change no conclusion")
    );
    let errors: Vec<f64> =
        rows(&out.join("shifts.csv")).iter().map(|row| number(row, "error")).collect();
    assert!(
        errors.len() == 48 && errors.iter().all(|error| (0.01..0.08).contains(error)),
        "{errors:?}"
    );
    for name in ["tables.md", "tables.tex", "report.html"] {
        assert!(
            fs::read_to_string(out.join(name))
                .unwrap()
                .contains("with coefficient SD 15, in a 4-4-2")
        );
    }

    let outcome = succeed(folder, "sensitivity fit.toml --coefficient-sd 0.2 --effect-sd-rate 20");
    assert!(outcome.stdout.contains("Some estimates depend on the prior"));
    let (shifts, estimates) = (rows(&out.join("shifts.csv")), rows(&out.join("estimates.csv")));
    let air = |prior| find(&estimates, &[("term", "air"), ("coefficient_sd", prior)]);
    let shift = find(
        &shifts,
        &[("term", "air"), ("coefficient_sd", "0.2"), ("reading", "the prior matters")],
    );
    let expected =
        (number(air("0.2"), "mean") - number(air("10.0"), "mean")) / number(air("10.0"), "sd");
    assert!(expected > 1.0 && (number(shift, "shift") - expected).abs() < 1e-9);
    let spread = |rate| {
        find(
            &estimates,
            &[("term", "sd[receiver]"), ("coefficient_sd", "10.0"), ("effect_sd_rate", rate)],
        )
    };
    assert!(number(spread("20.0"), "mean") < 0.8 * number(spread("1.0"), "mean"));
}

#[test]
fn a_fit_of_what_simulate_writes_recovers_the_fit_behind_it() {
    for (settings, teams) in [
        ("model = { preset = 'paper', clock = 'team-gap', family = 'weibull' }", ""),
        ("model = { preset = 'paper', pooling = 'league' }", " --team Alderwick --team Brackmere"),
    ] {
        let folder = workspace(settings);
        let folder = folder.path();
        succeed(folder, &format!("fit fit.toml{teams}"));
        succeed(folder, "simulate --parameters results --passes 8000");
        succeed(folder, "fit results/simulate/config.toml --out refit");
        let [first, truths, refit] =
            ["results/summary.csv", "results/simulate/truth.csv", "refit/summary.csv"]
                .map(|name| rows(&folder.join(name)));
        assert_eq!((first.len(), refit.len()), (truths.len(), truths.len()));
        for truth in &truths {
            let key = ["fit", "module", "term"].map(|name| (name, &*truth[name]));
            assert_eq!(truth["truth"], find(&first, &key)["median"]);
            let found = find(&refit, &key);
            assert!(
                (number(found, "mean") - number(truth, "truth")).abs() < 4.0 * number(found, "sd"),
                "{truth:?} {found:?}"
            );
        }
    }
}

/// Each true value is within four posterior SDs of the refit's mean. Gives how many were compared.
fn compare_refit(folder: &Path, is_compared: impl Fn(&Row) -> bool) -> usize {
    succeed(folder, "fit results/simulate/config.toml --out refit");
    let refit = rows(&folder.join("refit/summary.csv"));
    let mut truths = rows(&folder.join("results/simulate/truth.csv"));
    truths.retain(is_compared);
    for truth in &truths {
        let found = find(&refit, &["fit", "module", "term"].map(|name| (name, &*truth[name])));
        let error = (number(found, "mean") - number(truth, "truth")).abs();
        assert!(error < 4.0 * number(found, "sd"), "{truth:?} {found:?}");
    }
    truths.len()
}

#[test]
fn a_fit_with_smooths_players_and_own_columns_is_simulated() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    // The user's column says which passes fail, but for one in five.
    let with_column = |round: u32| {
        let path = in_project(&format!("data/sample/simulated-round-{round}.csv"));
        let line = |(at, line): (usize, &str)| match at {
            0 => format!("{line},risk\n"),
            _ if line.contains(",pass,false,") != at.is_multiple_of(5) => format!("{line},high\n"),
            _ => format!("{line},low\n"),
        };
        let text: String =
            fs::read_to_string(path).unwrap().lines().enumerate().map(line).collect();
        fs::write(folder.join(format!("round-{round}.csv")), text).unwrap();
    };
    (1..=3).for_each(with_column);
    let config = "[data]\npath = ['round-1.csv', 'round-2.csv', 'round-3.csv']\nteams = 'Alderwick'
[model]\nmodules = ['holding', 'success', 'turnover']\nchanges = 'all'\neffects = 'player'\nmatch_effects = false
holding.covariates = ['winning', 'standardise(date)']\nturnover.covariates = ['distance']
success.covariates = ['risk', 's(x, k = 5)', 'poly(minute, 2)', '(1 | opponent)']";
    fs::write(folder.join("fit.toml"), config).unwrap();
    succeed(folder, "fit fit.toml");
    succeed(folder, "simulate --parameters results/summary.csv --passes 3000 --matches 6");
    let truths = rows(&folder.join("results/simulate/truth.csv"));
    assert!(number(find(&truths, &[("term", "risk[low]")]), "truth") > 2.0);
    let levels = rows(&folder.join("results/simulate/truth-levels.csv"));
    assert!(levels.iter().any(|row| row["term"].starts_with("s(x")));
    let terms = ["risk[low]", "winning", "distance", "effect[Abrel]"];
    let is_compared =
        |row: &Row| terms.contains(&&*row["term"]) || row["term"].starts_with("hazard");
    assert!(compare_refit(folder, is_compared) > 20);

    succeed(folder, "recover --parameters results --seasons 2");
    let errors = rows(&folder.join("results/recover/tables/recovery.csv"));
    let is_aside = |term| find(&errors, &[("Term", term)])["Coverage"].is_empty();
    assert!(is_aside("standardise(date)") && !is_aside("risk[low]") && !is_aside("sd[success]"));
}

#[test]
fn a_default_fit_is_simulated_from_its_folder_and_from_a_copy_of_its_summary() {
    let folder = workspace("");
    let folder = folder.path();
    succeed(folder, "fit fit.toml");
    fs::copy(folder.join("results/summary.csv"), folder.join("copy.csv")).unwrap();
    for source in ["results", "copy.csv --formation 4-4-2"] {
        succeed(folder, &format!("simulate --passes 3000 --matches 15 --parameters {source}"));
        assert!(compare_refit(folder, |_| true) > 60);
    }
}

#[test]
fn the_first_releases_runs_are_simulated() {
    for name in ["format-1", "format-1-player", "format-1-position", "format-2"] {
        let folder = workspace("");
        let outcome = run(without_stan(folder.path())
            .args(["simulate", "--passes", "300", "--parameters"])
            .arg(in_project("tests/stored").join(name)));
        assert_eq!(outcome.code, 0, "{name}: {}", outcome.stderr);
        let events = rows(&folder.path().join("results/simulate/simulated.csv"));
        assert_eq!(find(&events, &[("team", "Alderwick"), ("position", "GK")])["player"], "Abrel");
    }
}

#[test]
fn a_seed_gives_one_study_on_any_number_of_threads() {
    let folder = workspace("");
    let seasons = ["--threads 1", "--threads 2", "--seed 2"].map(|flags| {
        succeed(folder.path(), &format!("recover --seasons 3 {flags}"));
        fs::read(folder.path().join("results/recover/seasons.csv")).unwrap()
    });
    assert!(seasons[0] == seasons[1] && seasons[0] != seasons[2]);
    let table = rows(&folder.path().join("results/recover/tables/table-15.csv"));
    let air = find(&table, &[("Term", "air")]);
    assert_eq!(["Truth", "Published"].map(|name| number(air, name)), [-1.5, -1.28]);
}

#[test]
fn with_no_data_reproduce_makes_every_exhibit_and_claims_no_finding() {
    let folder = workspace("");
    let outcome = succeed(folder.path(), "reproduce --seasons 2");
    let out = folder.path().join("results/reproduce");
    let page = fs::read_to_string(out.join("report.html")).unwrap();
    for text in [&outcome.stdout, &page, &fs::read_to_string(out.join("tables.md")).unwrap()] {
        assert!(text.contains("SIMULATED seasons") && !text.contains("slow down"));
    }
    assert!(
        (1..=15).all(|number| !rows(&out.join(format!("tables/table-{number}.csv"))).is_empty())
    );
    assert!((1..=5).all(|number| page.contains(&format!("Figure {number}: "))));
    let formations = rows(&out.join("tables/table-3.csv"));
    let usual = find(&formations, &[("Formation", "4-4-2")]);
    assert_eq!([&usual["Published Passes"], &usual["Simulated Passes"]], ["15832"; 2]);
    let table = rows(&out.join("tables/table-10.csv"));
    let air = |source| number(find(&table, &[("Term", "air"), ("Source", source)]), "Juventus");
    assert!(air("Published") == -2.04 && (air("Simulated") + 2.04).abs() < 0.25);
}

#[test]
fn bad_requests_are_explained() {
    let folder = workspace("");
    for (arguments, code, message) in [
        ("sensitivity fit.toml --coefficient-sd 10", 1, "the config's own prior"),
        ("sensitivity fit.toml --lkj 0", 2, "0 is out of range for a prior"),
        ("simulate --team Juventis", 1, "did you mean `Juventus`?"),
        ("simulate --team Inter --formation 4-4-2", 1, "choose one of 3-5-2"),
        ("simulate --passes 100000000", 1, "more than the limit"),
        ("simulate --matches 0", 1, "cannot be played in 0 matches"),
        (
            "simulate --parameters fit.toml",
            1,
            "fit.toml: it has no header with `module` and `term`",
        ),
        ("recover --table 9", 1, "choose one of Fiorentina, Crotone, Inter with --team"),
        ("reproduce fit.toml", 1, "none of the paper's clubs"),
    ] {
        let outcome = run(without_stan(folder.path()).args(arguments.split(' ')));
        assert!(
            outcome.code == code && outcome.stderr.contains(message),
            "{arguments}: {}",
            outcome.stderr
        );
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn the_public_season_gives_the_findings_that_the_docs_report() {
    let folder = workspace("");
    let outcome = run(without_stan(folder.path())
        .args(["reproduce", "--seasons", "2", "--data"])
        .arg(serie_a()));
    assert!(
        outcome.code == 0 && outcome.stdout.contains("public Serie A 2017/18"),
        "{}",
        outcome.stderr
    );
    let out = folder.path().join("results/reproduce");
    let findings = rows(&out.join("tables/findings.csv"));
    let verdicts = |finding| {
        let row = find(&findings, &[("The paper's finding", finding)]);
        ["team-gap", "in-play"].map(|clock| row[&format!("By the {clock} clock")].clone())
    };
    assert_eq!(verdicts("Passes in the air fail more often"), ["holds"; 2]);
    assert_eq!(verdicts("The coefficients' prior does not matter"), ["holds"; 2]);
    assert_eq!(verdicts("Strong teams slow down when losing"), ["not shown"; 2]);
    let clustered = rows(&out.join("team-gap/Inter/clustered.csv"));
    assert!(
        number(find(&clustered, &[("module", "holding"), ("term", "winning")]), "width_ratio")
            > 3.0
    );
    let teams = rows(&out.join("tables/table-2.csv"));
    for team in ["Inter", "Milan"] {
        let row = find(&teams, &[("Team", team)]);
        assert!((number(row, "Published Total") - number(row, "2017/18 Total")).abs() < 0.05);
    }
}
