//! `convert`, `inspect` and `init`, through the program.

use std::path::Path;

use passflow::config::Config;

use crate::support::*;
use crate::{opta, statsbomb, wyscout};

/// Rows are all that a fit sees of the data, so equal rows are equal fits.
pub fn assert_converts_without_change(data: &Path, formats: &[&str]) {
    let expected = all_rows(data).unwrap();
    for format in formats {
        let out = tempfile::tempdir().unwrap();
        printed(passflow(
            out.path(),
            &["convert", "--data", data.to_str().unwrap(), "--format", format],
        ));
        let table = out.path().join(format!("results/actions.{format}"));
        assert!(all_rows(&table).unwrap() == expected, "{} as {format}", data.display());
    }
}

#[test]
fn every_providers_match_converts_without_change() {
    for mut files in [
        statsbomb::files(),
        wyscout::v2_files(),
        wyscout::v3_files(),
        opta::f24_files(),
        opta::ma3_files(),
    ] {
        files.iter_mut().for_each(|file| file.1 = file.1.replace("Club 2", "=1+1, Club 2"));
        assert_converts_without_change(folder_with(&files).path(), &["parquet", "csv"]);
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn serie_a_converts_without_change() {
    assert_converts_without_change(&real_data("serie-a-2017-18"), &["parquet"]);
}

#[test]
fn a_table_beside_its_provider_files_is_a_repeat() {
    let folder = folder_with(&wyscout::v2_files());
    let before = all_rows(folder.path()).unwrap();
    for command in ["convert", "inspect"] {
        printed(passflow(folder.path(), &[command, "--data", "."]));
    }
    assert!(all_rows(folder.path()).unwrap() == before);
}

#[test]
fn inspect_accounts_for_every_record_and_pass() {
    let folder = folder_with(&statsbomb::files());
    let text = printed(passflow(folder.path(), &["inspect", "--data", ".", "--team", "club 2"]));
    assert!(text.contains("2 of 3 passes kept; dropped 1 with no outcome"), "{text}");
    let file =
        |name: &str| std::fs::read_to_string(folder.path().join("results").join(name)).unwrap();
    assert!(file("matches.csv").starts_with("match_id,home,away,home_goals,away_goals,"));
    assert!(file("matches.csv").contains("\n7,Club 1,Club 2,2,0,2,0,true,2000-01-02,statsbomb,"));
    let counts = file("records.csv");
    assert_eq!(
        counts
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().parse::<u32>().unwrap())
            .sum::<u32>(),
        17
    );
    assert!(file("passes.csv").contains("\n7,Club 2,3,2,0,0,0,1,0,0,1,"));
    assert_eq!(
        file("completion.csv"),
        "team,passes,completion,first_half,second_half\nClub 2,2,0.5,1.0,0.0\n"
    );
    assert_eq!(
        file("passes_by_formation.csv"),
        "team,formation,passes,completion\nClub 2,4-4-2,2,0.5\n"
    );
    assert!(
        file("passes_by_position.csv")
            .ends_with("\nClub 2,4-4-2,RCB,P203,1,1.0\nClub 2,4-4-2,CF,P211,1,0.0\n")
    );
    assert!(
        file("passes_by_player.csv").ends_with("\nClub 2,P203,RCB,1,1.0\nClub 2,P211,CF,1,0.0\n")
    );
}

#[test]
fn inspect_exits_3_on_a_wrong_score() {
    let mut files = statsbomb::files();
    files[1].1 = files[1].1.replace("\"away_score\":0", "\"away_score\":1");
    let output = passflow(folder_with(&files).path(), &["inspect", "--data", "."]);
    assert_eq!(output.status.code(), Some(3));
    assert!(
        String::from_utf8_lossy(&output.stderr)
            .contains("match 7 ended 2-1, but its events give 2-0")
    );
}

#[test]
fn init_writes_the_defaults_and_keeps_names_as_text() {
    let mut files = statsbomb::files();
    files[0].1 = files[0].1.replace("Club 2", r#"Club \"2\"\n[sampler]"#);
    let (folder, elsewhere) = (folder_with(&files), tempfile::tempdir().unwrap());
    let path = elsewhere.path().join("my.toml");
    std::fs::write(&path, printed(passflow(folder.path(), &["init", "events"]))).unwrap();
    let mut config = Config::read(&path).unwrap();
    let data = std::mem::take(&mut config.data);
    assert_eq!(data.teams, ["Club \"2\"\n[sampler]", "Club 1"]);
    assert!(data.path[0].join("7.json").exists());
    assert_eq!(format!("{config:?}"), format!("{:?}", Config::default()));
}
