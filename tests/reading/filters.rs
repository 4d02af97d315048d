//! Filters by date, opponent, venue and number, on the sample. Alderwick's matches are:
//!
//! | Match | Date | Opponent | Venue |
//! | --- | --- | --- | --- |
//! | 01 | 2000-01-01 | Brackmere | home |
//! | 03 | 2000-02-01 | Corvale | away |
//! | 05 | 2000-03-01 | Dunmarrow | home |
//! | 07 | 2000-04-01 | Brackmere | away |
//! | 09 | 2000-05-01 | Corvale | home |
//! | 11 | 2000-06-01 | Dunmarrow | away |

use std::path::Path;

use anyhow::Result;
use passflow::config::Config;
use passflow::events::Omitted;
use passflow::progress::Progress;
use passflow::rows::{Dataset, TeamRows};

use crate::sheet::Sheet;
use crate::support::*;

fn dataset(path: &Path, keys: &str) -> Result<Dataset> {
    let folder = folder_with(&[("a.toml", format!("[data]\npath = '{}'\n{keys}", path.display()))]);
    Dataset::read(&Config::read(&folder.path().join("a.toml"))?, &Progress::default())
}

fn alderwick(keys: &str) -> TeamRows {
    dataset(&sample(), &format!("teams = 'Alderwick'\n{keys}")).unwrap().teams.remove(0)
}

fn numbers(rows: &TeamRows) -> String {
    let ids = rows.matches.iter().map(|game| game.id.trim_start_matches("simulated-"));
    ids.collect::<Vec<_>>().join(" ")
}

#[test]
fn each_filter_keeps_the_matches_of_the_fixture_list() {
    let sheet = Sheet::rounds(1..=6);
    for (keys, expected) in [
        ("since = 2000-04-01", "07 09 11"),
        ("since = '2000-04-02'", "09 11"),
        ("until = 2000-02-01", "01 03"),
        ("since = 2000-03-01\nuntil = '2000-03-01'", "05"),
        ("venue = 'home'", "01 05 09"),
        ("opponents = 'CORVALE'", "03 09"),
        ("opponents = ['Brackmere', 'dunmarrow']\nvenue = 'away'", "07 11"),
        ("last = 2", "09 11"),
        ("last = 2\nvenue = 'home'\nuntil = 2000-04-30", "01 05"),
        ("last = 99", "01 03 05 07 09 11"),
    ] {
        let rows = alderwick(keys);
        assert_eq!(numbers(&rows), expected, "{keys}");
        let passes = expected.split(' ').map(|number| {
            let id = format!("simulated-{number}");
            sheet.find(&[("match_id", &id), ("team", "Alderwick"), ("type", "pass")]).len()
        });
        assert_eq!(rows.passes.len(), passes.sum::<usize>(), "{keys}");
        assert_eq!(rows.audit.matches_filtered_out, 6 - expected.split(' ').count());
    }
    assert!(alderwick("last = 2").audit.to_string().contains("; the filters left out 4 matches"));
}

#[test]
fn each_team_has_its_own_last_matches_and_one_with_none_is_skipped() {
    let data = dataset(&sample(), "opponents = 'Alderwick'\nlast = 1").unwrap();
    let kept: Vec<_> =
        data.teams.iter().map(|rows| format!("{} {}", rows.team, numbers(rows))).collect();
    assert_eq!(kept, ["Brackmere 07", "Corvale 09", "Dunmarrow 11"]);
    assert!(data.omissions.iter().any(|one| one.kind == Omitted::Team && one.name == "Alderwick"));
}

#[test]
fn rows_know_their_opponents_and_their_players() {
    let rows = alderwick("last = 1");
    let game = &rows.matches[0];
    assert_eq!((&*game.opponent, game.date.as_deref()), ("Dunmarrow", Some("2000-06-01")));
    let rows = rows_of_statsbomb();
    assert_eq!((&*rows.team_id, &*rows.matches[0].opponent_id), ("1", "2"));
    let nine = rows.players.iter().position(|name| name == "Nine").unwrap();
    assert_eq!(rows.player_ids[nine], "111");
}

fn rows_of_statsbomb() -> TeamRows {
    let folder = folder_with(&crate::statsbomb::files());
    dataset(folder.path(), "venue = 'home'").unwrap().teams.remove(0)
}

#[test]
fn receptions_in_the_season_count_the_matches_that_are_left_out() {
    let (earlier, rows) = (Sheet::rounds(1..=5), alderwick("last = 1"));
    let first = &rows.passes[0];
    let players = &rows.lineups[first.holder.lineup].players;
    let expected = players.iter().map(|&player| {
        let name = &*rows.players[player];
        earlier.find(&[("team", "Alderwick"), ("type", "pass"), ("receiver", name)]).len() as u32
    });
    let expected: Vec<u32> = expected.collect();
    assert!(expected.iter().sum::<u32>() > 500);
    assert_eq!(first.received_in_season.to_vec(), expected);
}

#[test]
fn filters_that_cannot_work_say_why() {
    let mut bare = Sheet::rounds([1]);
    for row in 0..bare.rows.len() {
        bare.set(row, "date", "");
        bare.set(row, "home", "");
    }
    let bare = folder_with(&[("bare.csv", bare.csv())]);
    let (sample, bare) = (&*sample(), bare.path());
    for (path, keys, expected) in [
        (sample, "since = '31/08/2024'", "line 3: `31/08/2024` is not a date"),
        (sample, "until = '2023-02-29'", "`2023-02-29` is not a date"),
        (sample, "since = 2024", "`2024` is not a date"),
        (sample, "since = 2000-01-01T10:00:00", "is not a date"),
        (sample, "since = 2000-03-01\nuntil = 2000-02-01", "which is after `until`, 2000-02-01"),
        (sample, "last = 0", "0 is out of range"),
        (sample, "venue = 'neutral'", "unknown value `neutral`"),
        (sample, "opponents = 'Corvael'", "did you mean `Corvale`?"),
        (sample, "since = 2001-01-01", "the data, which has 12, from 2000-01-01 to 2000-06-01"),
        (sample, "teams = 'Corvale'\nopponents = 'Corvale'", "every match of Corvale, which has 6"),
        (bare, "until = 2001-01-01", "bare.csv: match simulated-01 has no date"),
        (bare, "last = 1", "match simulated-01 has no date"),
        (bare, "venue = 'away'", "match simulated-01 does not say which team is at home"),
    ] {
        let error = format!("{:#}", dataset(path, keys).unwrap_err());
        assert!(error.contains(expected) && error.contains("\nhelp: "), "{keys}: {error}");
    }
}
