//! A match's competition and season.

use passflow::events::{Extra, Match, table};
use passflow::output::csv_bytes;

use crate::sheet::Sheet;
use crate::support::*;
use crate::{opta, statsbomb, wyscout};

fn labels(game: &Match) -> [Option<&str>; 2] {
    [game.competition.as_deref(), game.season.as_deref()]
}

/// As read back from Parquet and from CSV.
fn copies(game: &Match) -> [Match; 2] {
    let frame = table::frame([game]).unwrap();
    let csv = csv_bytes(&frame).unwrap();
    [("a.parquet", table::parquet_bytes(frame).unwrap()), ("a.csv", csv)]
        .map(|file| read_match(&[file]))
}

#[test]
fn providers_name_them_and_the_flat_table_keeps_them() {
    let cases = [
        (
            statsbomb::files(),
            r#""match_id":7"#,
            r#","competition":{"competition_name":"Cup"},"season":{"season_name":"1999/2000"}"#,
            ["Cup", "1999/2000"],
        ),
        (
            wyscout::v2_files(),
            r#""dateutc":"2000-01-02 15:00:00""#,
            r#","competitionId":5,"seasonId":12"#,
            ["5", "12"],
        ),
        (
            opta::f24_files(),
            r#"<Game id="7""#,
            r#" competition_id="8" competition_name="Cup" season_id="1999""#,
            ["Cup", "1999"],
        ),
        (
            opta::ma3_files(),
            r#""date":"2000-01-02Z""#,
            r#","competition":{"name":"Cup"},"tournamentCalendar":{"name":"1999/2000"}"#,
            ["Cup", "1999/2000"],
        ),
    ];
    for (mut files, mark, added, expected) in cases {
        let bare = read_match(&files);
        assert_eq!(labels(&bare), [None; 2]);
        assert!(table::frame([&bare]).unwrap().column("season").is_err());
        files.iter_mut().for_each(|file| file.1 = file.1.replace(mark, &format!("{mark}{added}")));
        let game = read_match(&files);
        for game in copies(&game).iter().chain([&game]) {
            assert_eq!(labels(game), expected.map(Some));
            assert!(game.extras.is_empty());
        }
    }
}

#[test]
fn a_users_own_columns_of_those_names_stay_with_the_events() {
    let round = Sheet::rounds([1]);
    let mut sheet = round.only(|row| round.get(row, "match_id") == "simulated-01");
    sheet.header.extend(["competition", "season"].map(str::to_owned));
    for (index, row) in sheet.rows.iter_mut().enumerate() {
        row.extend([["league", "cup"][index % 2], "2018"].map(str::to_owned));
    }
    let game = read_match(&[("a.csv", sheet.csv())]);
    for copy in copies(&game).iter().chain([&game]) {
        assert_eq!(labels(copy), [None, Some("2018")]);
        assert_eq!(copy.extras["season"], Extra::Numbers(vec![Some(2018.0); game.events.len()]));
        let Extra::Texts(texts) = &copy.extras["competition"] else { panic!("it holds words") };
        assert!(texts.iter().all(Option::is_some) && texts[0] != texts[1]);
    }

    let labelled = Match { season: Some("2018/19".to_owned()), ..game.clone() };
    assert_eq!(copies(&labelled)[0].extras, game.extras);
}
