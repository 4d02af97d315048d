//! Folders, archives, repeats and limits.

use passflow::events::Omitted;
use passflow::progress::Progress;
use passflow::rows::{self, Clock};

use crate::support::*;
use crate::{statsbomb, wyscout};

fn rows_of(files: &[(&str, impl AsRef<[u8]>)]) -> String {
    all_rows(folder_with(files).path()).unwrap()
}

#[test]
fn archives_and_misleading_names_give_the_same_rows() {
    let files = wyscout::v2_files();
    let names = ["a.json.gz", "b.gz", "c.txt", "d"];
    let gzips: Vec<_> = names.into_iter().zip(files.iter().map(|file| gzipped(&file.1))).collect();
    let from_a_mac = [&files[..], &[("__MACOSX/._teams.json", "\0\u{5}".to_owned())]].concat();
    let with_marks: Vec<_> =
        files.iter().map(|(name, text)| (*name, format!("\u{feff}\r\n{text}"))).collect();
    let plain = rows_of(&files);
    assert_eq!(rows_of(&gzips), plain);
    assert_eq!(rows_of(&with_marks), plain);
    assert_eq!(rows_of(&[("all.zip", zipped(&from_a_mac))]), plain);
    assert_eq!(rows_of(&[("all.zip", zipped(&[("inner.zip", zipped(&gzips))]))]), plain);
}

#[test]
fn a_match_found_twice_counts_once_and_unrelated_files_are_listed() {
    let mut files = statsbomb::files();
    let once = rows_of(&files);
    files.push(("copy of 7 (1).json", files[0].1.clone()));
    files.extend(
        [
            ("notes.txt", "team, player"),
            ("run.json", "{}"),
            ("wages.csv", "player,wage\n"),
            (".DS_Store", ""),
        ]
        .map(|(name, text)| (name, text.to_owned())),
    );
    assert_eq!(rows_of(&files), once);
    let season = read_files(&files).unwrap();
    assert_eq!(omitted(&season, Omitted::UnrelatedFile), ["notes.txt", "run.json", "wages.csv"]);
    assert_eq!(omitted(&season, Omitted::RepeatedMatch), ["copy of 7 (1).json"]);
}

#[test]
fn two_versions_of_a_match_are_refused() {
    let mut files = statsbomb::files();
    files.push(("revised/7.json", files[0].1.replace("High Pass", "Low Pass")));
    assert!(
        refusal(read_files(&files))
            .contains("revised/7.json both hold match 7, with different events")
    );
}

#[test]
fn teams_that_share_a_name_stay_apart() {
    let mut files = statsbomb::files();
    files.extend(wyscout::v3_files().into_iter().map(|(_, text)| {
        ("8.json", text.replace("Id\":7", "Id\":8").replace("2000-01-02", "2000-01-09"))
    }));
    let season = read_files(&files).unwrap();
    assert_eq!(
        [&season.matches[0].teams[0].name, &season.matches[1].teams[1].name],
        ["Club 1 (statsbomb 1)", "Club 1 (wyscout 1)"]
    );
}

#[test]
fn a_match_with_the_wrong_score_gives_its_rows_unless_it_is_to_be_dropped() {
    let mut files = statsbomb::files();
    files[1].1 = files[1].1.replace("\"home_score\":2", "\"home_score\":3");
    let folder = folder_with(&files);
    let mut data = config(folder.path());
    let teams = rows::load(&data, Clock::InPlay, &Progress::default()).unwrap().teams;
    assert_eq!(
        teams[1].audit.to_string(),
        "1 match, 2 of 3 passes kept; dropped 1 with no outcome; 2 with the score in doubt"
    );
    assert!(teams[1].passes.iter().all(|pass| pass.holder.goal_difference == 0));
    data.wrong_scores = Some(passflow::config::WrongScores::Drop);
    let message = refusal(rows::load(&data, Clock::InPlay, &Progress::default()));
    assert!(message.contains("dropped 2 in matches with a wrong score"), "{message}");
}

#[test]
fn paths_without_events_are_refused() {
    let folder = folder_with(&[("notes.txt", "hello")]);
    assert!(refusal(read(folder.path())).contains("there are no match events in"));
    assert!(
        refusal(read(&folder.path().join("notes.txt"))).contains("notes.txt: it is not event data")
    );
    assert!(refusal(read(&folder.path().join("missing"))).contains("cannot read"));
}

#[test]
fn input_past_the_limits_is_refused() {
    let nested = gzipped(gzipped(gzipped(gzipped("[]"))));
    assert!(refusal(read_files(&[("a.gz", nested)])).contains("nested more than 3 deep"));

    let swollen = gzipped(vec![b' '; 1 << 20]).repeat(64);
    assert!(
        refusal(read_files(&[("a.gz", swollen)])).contains("unpacks to over 200 times its size")
    );

    let folder = folder_with(&[("huge.json", "")]);
    std::fs::File::create(folder.path().join("huge.json")).unwrap().set_len(2 << 30).unwrap();
    assert!(refusal(read(folder.path())).contains("larger than the limit of 1024 MB"));

    let deep = format!(
        r#"{{"events": [], "eventSec": 0, "teams": {}{}}}"#,
        "[".repeat(100_000),
        "]".repeat(100_000)
    );
    assert!(refusal(read_files(&[("a.json", deep)])).contains("recursion limit exceeded"));
    assert!(
        refusal(read_files(&[("a.xml", "<a>".repeat(100_000))]))
            .contains("a.xml: the file is damaged")
    );

    let wide = HEADER.replace('\n', &",extra".repeat(1000));
    assert!(refusal(read_files(&[("a.csv", wide)])).contains("past the limit of 1000 columns"));
}
