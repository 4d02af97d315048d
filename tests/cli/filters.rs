//! Filters in every command that reads data. `tests/reading/filters.rs` lists the sample's matches.

use std::collections::BTreeSet;
use std::path::Path;

use passflow::fit::{StoredRun, load_teams};
use passflow::progress::Progress;

use crate::stored::{folder_with, read, succeed};
use crate::support::{Outcome, run, run_record};
use crate::{round, without_stan};

fn passflow(folder: &Path, line: &str) -> Outcome {
    run(without_stan(folder).args(line.split(' ')))
}

/// The distinct cells of a column.
fn column(folder: &Path, file: &str, name: &str) -> String {
    let text = read(folder, file);
    let mut lines = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let index = lines.next().unwrap().iter().position(|&header| header == name).unwrap();
    let cells: BTreeSet<&str> = lines.map(|cells| cells[index]).collect();
    Vec::from_iter(cells).join(" ").replace("simulated-", "")
}

#[test]
fn an_updated_run_equals_one_fit_and_reopens_to_the_same_rows() {
    let config = "data.teams = 'Alderwick'\ndata.since = 2000-02-01\ndata.last = 5\n\
                  model.receiver.covariates = ['passes_received_season']";
    let folder = folder_with(config, (1..=6).map(round));
    let folder = folder.path();
    let filters = "--last 2 --opponent corvale --opponent dunmarrow";
    let used = || run_record(folder)["fits"][0]["match_ids"].to_string().replace("simulated-", "");
    succeed(
        folder,
        &format!("fit fit.toml --data data/1.csv --data data/2.csv --data data/3.csv {filters}"),
    );
    assert_eq!(used(), r#"["03","05"]"#);
    succeed(folder, "update results --data data/4.csv --data data/5.csv --data data/6.csv");
    assert_eq!(used(), r#"["09","11"]"#);
    let text = succeed(folder, &format!("fit fit.toml --data data --out whole {filters}"));
    assert!(text.contains("the filters left out 4 matches"), "{text}");
    assert!(read(folder, "results/summary.csv") == read(folder, "whole/summary.csv"));

    let (run, progress) = (StoredRun::open(&folder.join("results")).unwrap(), Progress::default());
    let mut config = run.config.clone();
    config.data.path = vec![folder.join("data")];
    let rows =
        [run.load(None, &progress).unwrap().teams, load_teams(&config, &progress).unwrap().teams];
    assert!(format!("{:?}", rows[0]) == format!("{:?}", rows[1]));
}

#[test]
fn a_run_reopens_though_it_kept_no_match_of_an_opponent() {
    // In the first round Alderwick plays Brackmere, and Corvale plays Dunmarrow.
    let folder = folder_with("", [round(1)]);
    succeed(folder.path(), "fit --data data --opponent brackmere --opponent dunmarrow");
    let run = StoredRun::open(&folder.path().join("results")).unwrap();
    assert_eq!(run.team_names(), ["Alderwick", "Corvale"]);
    let fit = run.load(Some("Alderwick"), &Progress::default()).unwrap();
    assert_eq!(fit.teams[0].matches[0].opponent, "Brackmere");
}

#[test]
fn inspect_convert_and_progression_see_only_what_is_kept() {
    let folder = folder_with("", (1..=6).map(round));
    let folder = folder.path();
    let succeed = |line: &str| {
        let outcome = passflow(folder, &format!("{line} --data data"));
        assert_eq!(outcome.code, 0, "{line}: {}", outcome.stderr);
    };
    succeed("inspect --team Alderwick --venue away --until 2000-04-01");
    for file in ["matches", "passes", "lineups"] {
        assert_eq!(column(folder, &format!("results/{file}.csv"), "match_id"), "03 07");
    }
    succeed("convert --format csv --last 1 --venue home");
    assert_eq!(column(folder, "results/actions.csv", "match_id"), "09 10 11 12");
    succeed("progression --opponent Alderwick --since 2000-05-01 --actions --out rated");
    assert_eq!(column(folder, "rated/actions.csv", "match_id"), "09 11");
    for file in ["rated/teams.csv", "rated/players.csv"] {
        assert_eq!(column(folder, file, "team"), "Corvale Dunmarrow");
    }
}

#[test]
fn every_command_takes_the_flags_and_refuses_bad_ones() {
    let folder = folder_with("", [round(1)]);
    for command in [
        "fit",
        "render",
        "check",
        "sensitivity",
        "compare fit.toml fit.toml",
        "inspect",
        "convert",
        "progression",
    ] {
        let outcome = passflow(folder.path(), &format!("{command} --data data --since 2001-01-01"));
        assert_eq!(outcome.code, 1, "{command}");
        assert!(outcome.stderr.contains("the filters leave out every match"), "{}", outcome.stderr);
    }
    for (flags, expected) in [
        ("crosscheck --since 2000-13-01", "`2000-13-01` is not a date"),
        ("reproduce --last 0", "0 is out of range"),
        ("fit --venue neutral", "home, away"),
    ] {
        let outcome = passflow(folder.path(), flags);
        assert!(outcome.code == 2 && outcome.stderr.contains(expected), "{}", outcome.stderr);
    }
}
