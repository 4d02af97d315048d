//! An invented Opta match, in both feeds.

use passflow::events::Point;
use serde_json::{Value, json};

use crate::support::*;

/// Period, minute, second, time stamp as F24 writes it, player, type, outcome and qualifiers.
/// Team 1 has players 101 to 112, and team 2 has 201 to 212.
type Row = (u8, u32, u32, &'static str, u32, u32, u8, Vec<(u32, String)>);

fn rows() -> Vec<Row> {
    let flags = |ids: &[u32]| ids.iter().map(|&id| (id, String::new())).collect::<Vec<_>>();
    let pass = |ids: &[u32]| [flags(ids), vec![(140, "83".into()), (141, "78.9".into())]].concat();
    let set_up = |team: u32, formation: &str| {
        let ids: Vec<String> = (1..=12).map(|n| (100 * team + n).to_string()).collect();
        vec![
            (30, ids.join(", ")),
            (130, formation.into()),
            (131, "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 0".into()),
        ]
    };
    vec![
        (1, 0, 0, "23:59:58.0", 101, 32, 1, vec![]),
        (1, 0, 0, "23:59:58.98", 109, 1, 1, pass(&[279])),
        (1, 0, 1, "23:59:59.500", 105, 43, 1, vec![]),
        (1, 0, 9, "00:00:07.0", 104, 4, 1, vec![]),
        (1, 0, 9, "00:00:07.0", 204, 4, 0, vec![]),
        (1, 0, 3, "00:41:00.0", 103, 1, 1, pass(&[155])),
        (1, 0, 30, "00:00:28.250", 104, 2, 1, pass(&[5])),
        (1, 0, 50, "00:00:48.0", 205, 16, 1, flags(&[28])),
        (2, 45, 0, "00:55:00.0", 109, 18, 1, vec![]),
        (2, 45, 0, "00:55:00.0", 112, 19, 1, vec![]),
        (2, 45, 0, "01:00:00.0", 101, 32, 1, vec![]),
        (2, 45, 5, "01:00:05.0", 206, 17, 1, flags(&[32])),
        (2, 45, 9, "01:00:09.0", 201, 1, 0, pass(&[124, 157])),
        (5, 120, 0, "02:00:00.0", 209, 16, 1, vec![]),
        (14, 0, 0, "02:10:00.0", 101, 30, 1, vec![]),
        (16, 0, 0, "23:00:00.0", 201, 34, 1, set_up(2, "12")),
        (16, 0, 0, "23:00:00.0", 101, 34, 1, set_up(1, "2")),
    ]
}

pub fn f24_files() -> Vec<(&'static str, String)> {
    let event = |((period, min, sec, stamp, player, kind, outcome, qualifiers), id): (Row, u32)| {
        let qualifiers: String = qualifiers
            .iter()
            .map(|(id, value)| format!(r#"<Q qualifier_id="{id}" value="{value}"/>"#))
            .collect();
        format!(
            r#"<Event id="{id}" event_id="{id}" type_id="{kind}" period_id="{period}" min="{min}" sec="{sec}" player_id="{player}" team_id="{}" outcome="{outcome}" x="50.0" y="21.1" timestamp="2000-01-02T{stamp}">{qualifiers}</Event>"#,
            player / 100
        )
    };
    let events: Vec<String> = rows().into_iter().zip(1..).map(event).collect();
    let f7 = r#"<SoccerFeed><SoccerDocument uID="f7"><MatchData><MatchInfo><Date>20000102T235958+0000</Date></MatchInfo>
        <TeamData Score="0" Side="Away" TeamRef="t2"><PlayerLineUp/></TeamData><TeamData Score="1" Side="Home" TeamRef="t1"/></MatchData>
        <Team uID="t1"><Name>Hill &amp; Dale</Name><Player uID="p109"><PersonName><First>No.</First><Last>9</Last></PersonName></Player></Team>
        <Team uID="t2"><Name>Club 2</Name></Team></SoccerDocument></SoccerFeed>"#;
    vec![
        ("f24.xml", format!("<Games><Game id=\"7\">\n{}\n</Game></Games>", events.join("\n"))),
        ("f7.xml", f7.to_owned()),
    ]
}

pub fn ma3_files() -> Vec<(&'static str, String)> {
    let event = |((period, min, sec, stamp, player, kind, outcome, qualifiers), id): (Row, u32)| {
        let (whole, ms) = stamp.split_once('.').unwrap();
        let qualifiers: Vec<Value> = qualifiers
            .iter()
            .map(|(id, value)| json!({"qualifierId": id, "value": value}))
            .collect();
        json!({"id": id, "eventId": id, "typeId": kind, "periodId": period, "timeMin": min, "timeSec": sec,
            "contestantId": (player / 100).to_string(), "playerId": player.to_string(), "playerName": (player == 109).then_some("No. 9"),
            "outcome": outcome, "x": 50, "y": 21.1, "timeStamp": format!("2000-01-02T{whole}.{ms:0>3}Z"), "qualifier": qualifiers})
    };
    let feed = json!({
        "matchInfo": {"id": "7", "date": "2000-01-02Z", "contestant": [
            {"id": "2", "name": "Club 2", "position": "away"}, {"id": "1", "name": "Hill & Dale", "position": "home"}]},
        "liveData": {"matchDetails": {"scores": {"total": {"home": 1, "away": 0}}},
            "event": rows().into_iter().zip(1..).map(event).collect::<Vec<_>>()},
    });
    vec![("ma3.json", feed.to_string())]
}

#[test]
fn both_feeds_give_the_same_match() {
    for game in [f24_files(), ma3_files()].map(|files| read_match(&files)) {
        assert_eq!(
            story(&game),
            [
                "0.098 No. 9 pass kick_off true 103",
                "3 103 pass true air 104",
                "9 104 foul_won",
                "9 204 foul",
                "30.25 104 pass free_kick false",
                "50 205 own_goal",
                "5 206 red_card",
                "9 201 pass goal_kick false air",
            ]
        );
        assert_eq!(
            (&*game.teams[0].name, game.date.as_deref()),
            ("Hill & Dale", Some("2000-01-02"))
        );
        assert_eq!((game.score(), game.official_score), ([1, 0], Some([1, 0])));
        assert_eq!(
            [game.events[0].start, game.events[0].end],
            [Point { x: 52.5, y: 54.16 }, Point { x: 88.5, y: 13.84 }].map(Some)
        );
        assert_eq!(stints(&game, 0)[1], "6 4-4-2 101,103,106,105,102,111,108,104,107,110,112");
        assert_eq!(stints(&game, 1)[1], "7 3-5-2 201,204,205,203,208,211,207,202,210,209");
        assert_eq!(game.events.len() + game.unused.values().sum::<usize>(), rows().len());
    }
}
