//! Tables with one slip each, and what a run says of its data: see tests/cases.

use std::fs;
use std::path::Path;

use crate::stored::{folder_with, passflow, read, succeed};
use crate::support::{WHOLE_PROCESS, in_project, run, run_record};
use crate::{round, without_stan};

/// A folder with copies of the tables.
pub fn tables() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for entry in in_project("tests/cases/tables").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    folder
}

fn other(folder: &Path, line: &str) -> crate::support::Outcome {
    run(without_stan(folder).args(line.split(' ')))
}

fn summary(folder: &Path, line: &str) -> String {
    succeed(folder, &format!("fit --preset paper --team Alderwick {line}"));
    read(folder, "results/summary.csv")
}

#[test]
fn slips_give_the_clean_fit_or_are_refused_by_their_cause() {
    let folder = tables();
    let folder = folder.path();
    let text = succeed(folder, "fit --preset paper --team Alderwick --data base.csv.gz");
    assert!(
        text.contains("1348 of 1348 passes kept") && text.contains("4.0 seconds on the ball"),
        "{text}"
    );
    let clean = read(folder, "results/summary.csv");
    for name in ["running-clock", "appended-twice-noscore", "player-spellings", "team-case"] {
        assert!(summary(folder, &format!("--data {name}.csv.gz")) == clean, "{name}");
    }
    for (name, cause) in [
        ("restart-empty", "`restart` is blank"),
        ("success-blank-false", "`success` is blank"),
        ("formation-excel", "a spreadsheet has turned it into a date"),
    ] {
        let outcome = passflow(folder, &format!("fit --data {name}.csv.gz"));
        assert!(outcome.code == 1 && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    assert!(
        succeed(folder, "fit --team Alderwick --data nolineup.csv.gz")
            .contains("1348 of 1348 passes kept")
    );
}

#[test]
fn a_running_clock_and_other_spellings_give_the_same_minutes_and_players() {
    let folder = tables();
    let players = |name: &str| {
        assert_eq!(other(folder.path(), &format!("progression --data {name}.csv.gz")).code, 0);
        read(folder.path(), "results/progression/players.csv")
    };
    let clean = players("base");
    let astrin = clean.lines().find(|line| line.starts_with("Astrin,")).unwrap();
    assert!(
        astrin
            .split(',')
            .any(|cell| cell.parse::<f64>().is_ok_and(|minutes| minutes.round() == 232.0)),
        "{astrin}"
    );
    assert!(players("running-clock") == clean);
    assert!(players("player-spellings").replace("Adrów", "Adrow") == clean);
}

#[test]
fn a_loser_who_is_not_in_the_line_up_does_not_refuse_the_league() {
    let folder = tables();
    fs::copy(in_project("examples/league.toml"), folder.path().join("league.toml")).unwrap();
    succeed(folder.path(), "fit league.toml --preset paper --data loser-off-pitch.csv.gz");
    assert!(read(folder.path(), "results/summary.csv").contains("effect[Brackmere:Byrel]"));
}

#[test]
fn mistyped_ids_of_line_ups_are_understood_or_named() {
    let folder = tables();
    let folder = folder.path();
    fs::write(
        folder.join("lineups-other.csv"),
        read(folder, "lineups-ok.csv").replace("simulated-05", "simulatd-05"),
    )
    .unwrap();
    let with = |name: &str| {
        fs::write(folder.join("fit.toml"), format!("data.lineups = 'lineups-{name}.csv'")).unwrap();
        summary(folder, "fit.toml --data base.csv.gz")
    };
    assert!(with("typo") == with("ok") && with("ok") != summary(folder, "--data base.csv.gz"));
    with("other");
    assert_eq!(run_record(folder)["skipped"][0]["name"], "simulatd-05");
    assert!(
        passflow(folder, "fit fit.toml --data base.csv.gz --team Alderwick --quiet")
            .stderr
            .contains("simulatd-05")
    );
}

#[test]
fn whatever_was_skipped_is_in_the_record_and_the_report_and_counts_are_of_what_was_used() {
    let folder = tables();
    let folder = folder.path();
    fs::create_dir(folder.join("data")).unwrap();
    for name in ["base.csv.gz", "alderwick-more.csv.gz"] {
        fs::rename(folder.join(name), folder.join("data").join(name)).unwrap();
    }
    fs::write(folder.join("data/cut.json"), "[{").unwrap();
    fs::write(folder.join("data/wages.csv"), "player,wage\n").unwrap();
    let outcome = passflow(folder, "fit --preset paper --data data");
    assert!(
        outcome.code == 3
            && outcome.stderr.contains("left out data/cut.json: the file is cut short"),
        "{}",
        outcome.stderr
    );
    let skipped = |record: serde_json::Value| -> Vec<String> {
        let all = record["skipped"].as_array().unwrap().iter();
        all.map(|one| {
            format!("{} {}", one["kind"].as_str().unwrap(), one["name"].as_str().unwrap())
        })
        .collect()
    };
    assert_eq!(
        skipped(run_record(folder)),
        [
            "bad_file data/cut.json",
            "team Dunmarrow",
            "repeated_match data/base.csv.gz",
            "unrelated_file data/wages.csv"
        ]
    );
    let report = read(folder, "results/report.html");
    for words in [
        "The results lack files that could not be read",
        "cut.json",
        "wages.csv",
        "Dunmarrow",
        "from 2000-01-01 to 2000-05-01",
    ] {
        assert!(report.contains(words), "{words}");
    }
    fs::write(folder.join("more.csv"), round(6)).unwrap();
    succeed(folder, "update results --data more.csv");
    assert_eq!(skipped(run_record(folder)), ["bad_file data/cut.json"]);

    let swapped = round(2)
        .replace("Alderwick", "#")
        .replace("Brackmere", "Alderwick")
        .replace('#', "Brackmere");
    let folder = folder_with("", [round(1), swapped]);
    succeed(folder.path(), "fit --data data --team Alderwick --formation 4-4-2");
    assert!(read(folder.path(), "results/report.html").contains("in 1 match on 2000-01-01"));
    assert_eq!(
        run_record(folder.path())["fits"][0]["match_ids"],
        serde_json::json!(["simulated-01"])
    );
}

#[test]
fn a_listed_match_with_no_events_is_recorded() {
    let folder = folder_with("", []);
    let source = in_project("tests/cases/providers/statsbombpy-dict");
    fs::copy(source.join("events/77001.json"), folder.path().join("data/77001.json")).unwrap();
    let listed = read(&source, "matches/matches.json");
    fs::write(folder.path().join("data/matches.json"), listed.replace("77001", "77002")).unwrap();
    passflow(folder.path(), "fit --preset paper --data data --team Harbour");
    let skipped = &run_record(folder.path())["skipped"][0];
    assert_eq!(
        (&skipped["kind"], &skipped["name"]),
        (&"match_without_events".into(), &"77002".into())
    );
    assert!(
        read(folder.path(), "results/report.html")
            .contains("Harbour Vale against Millbrook Town, 2031-03-01")
    );
}

#[test]
fn passflows_own_tables_are_read_only_where_they_are_named() {
    let folder = folder_with("", [1, 2].map(round));
    let folder = folder.path();
    for line in [
        "convert --data .",
        "convert --data data --out data",
        "simulate --team Juventus --passes 800",
    ] {
        assert_eq!(other(folder, line).code, 0);
    }
    fs::remove_file(folder.join("data/2.csv")).unwrap();
    for (data, matches) in [
        (".", 2),
        ("data", 2),
        ("results", 4),
        ("data/actions.parquet", 4),
        ("results/simulate", 8),
    ] {
        let outcome = other(folder, &format!("inspect --data {data} --out inspected"));
        assert!(
            outcome.stdout.starts_with(&format!("Matches read: {matches}.")),
            "{data}: {}{}",
            outcome.stdout,
            outcome.stderr
        );
    }
}

#[test]
fn results_that_a_later_fit_leaves_behind_are_marked_until_they_are_renewed() {
    let folder = folder_with(
        &WHOLE_PROCESS.replace("'player'", "'position'\npreset = 'paper'"),
        (1..=3).map(round),
    );
    let folder = folder.path();
    let stale = || {
        let is_marked = |name: &&str| {
            let has_note = folder.join(format!("results/{name}/STALE.txt")).exists();
            assert_eq!(
                has_note,
                read(folder, &format!("results/{name}/report.html")).contains("results are stale")
            );
            has_note
        };
        ["Alderwick", "Brackmere", "predict"].into_iter().filter(is_marked).collect::<Vec<_>>()
    };
    let predict =
        || assert_eq!(other(folder, "predict results --home Alderwick --away Brackmere").code, 0);
    succeed(folder, "fit fit.toml --data data --team Alderwick --team Brackmere");
    predict();
    assert_eq!(stale(), [""; 0]);
    succeed(folder, "fit fit.toml --data data --team Alderwick");
    assert_eq!(stale(), ["Brackmere", "predict"]);
    assert_eq!(run_record(folder)["stale"], serde_json::json!(["Brackmere", "predict"]));
    succeed(folder, "fit fit.toml --data data --team Alderwick --team Brackmere");
    assert_eq!(stale(), ["predict"]);
    predict();
    assert_eq!(stale(), [""; 0]);
}

/// A round under a provider's name, with other teams and ids.
fn from_provider(provider: &str, number: usize) -> String {
    let text = round(number)
        .replace("simulated", provider)
        .replace("wick,", "wick 2,")
        .replace("mere,", "mere 2,");
    let lines = text.lines().enumerate();
    lines
        .map(|(index, line)| format!("{line},{}\n", if index == 0 { "provider" } else { provider }))
        .collect()
}

#[test]
fn teams_are_ranked_only_within_a_provider_and_a_chain_says_whose_data_it_had() {
    let folder = folder_with(
        "",
        [
            round(1),
            round(2),
            round(3),
            from_provider("opta", 4),
            from_provider("opta", 5),
            from_provider("opta", 6),
        ],
    );
    let folder = folder.path();
    let outcome = passflow(folder, "fit --preset paper --data data");
    assert!(outcome.stderr.contains("can be compared only within each"), "{}", outcome.stderr);
    let report = read(folder, "results/report.html");
    assert!(
        report.contains("<h3>In Opta data</h3>")
            && report.contains("<h3>In tables that name no provider</h3>")
    );
    for entry in folder.join("results/figures").read_dir().unwrap() {
        let figure = fs::read_to_string(entry.unwrap().path()).unwrap();
        assert!(!(figure.contains(">Alderwick<") && figure.contains("Alderwick 2")));
    }
    assert_eq!(other(folder, "progression --data data/4.csv --out chain").code, 0);
    let warning = other(folder, "progression --data data/1.csv --chain chain").stderr;
    assert!(
        warning.contains("not fitted to tables that name no provider, but to Opta data"),
        "{warning}"
    );
}

#[test]
fn a_word_names_a_team_and_control_characters_reach_no_page() {
    let text = round(1)
        .replace("Alderwick", "Bay\u{7} Alder\u{1b}wick Rovers")
        .replace("Astrin", "As\u{8}trin");
    let folder = folder_with("", [text]);
    succeed(folder.path(), "fit --data data --team rovers");
    assert_eq!(other(folder.path(), "progression --data data --team rovers").code, 0);
    for page in ["results/report.html", "results/progression/report.html"] {
        let page = read(folder.path(), page);
        assert!(
            page.contains("wick Rovers")
                && page.chars().all(|letter| letter == '\n' || !letter.is_control())
        );
    }
}

#[test]
fn an_old_cmdstan_is_refused_if_named_and_else_passed_over() {
    let folder = crate::support::workspace("");
    let install = |version: &str, stanc: &str| {
        let cmdstan = folder.path().join(format!(".cmdstan/cmdstan-{version}"));
        fs::create_dir_all(cmdstan.join("bin")).unwrap();
        fs::write(cmdstan.join("makefile"), format!("CMDSTAN_VERSION := {version}\n")).unwrap();
        fs::write(cmdstan.join("bin").join(stanc), "").unwrap();
        cmdstan
    };
    let old = install("2.34.1", "stanc");
    let outcome = run(without_stan(folder.path()).env("CMDSTAN", old).args(["check", "fit.toml"]));
    assert!(
        outcome.code == 1
            && outcome.stderr.contains("CmdStan 2.34, and passflow needs 2.35 or later"),
        "{}",
        outcome.stderr
    );
    assert!(
        other(folder.path(), "fit fit.toml --engine cmdstan").stderr.contains("none was found")
    );
    let found =
        passflow::stan::CmdStan::find(Some(&install("2.35.0", "stanc.exe"))).unwrap().unwrap();
    assert!(found.stanc().ends_with("cmdstan-2.35.0/bin/stanc.exe"));
}
