//! Invented Wyscout matches, with each version's traps.

use passflow::events::Point;
use serde_json::{Value, json};

use crate::support::*;

/// Team 1 has players 101 to 111, and team 2 has 201 to 211. Player 100 is team 1's nobody.
fn id(player: u32) -> u32 {
    if player.is_multiple_of(100) { 0 } else { player }
}

fn fixture() -> Value {
    let team = |team: u32, side: &str, score: u32, substitutions: Value| {
        let lineup: Vec<Value> = (1..=11)
            .map(|n| json!({"playerId": 100 * team + n, "redCards": "0", "goals": "null"}))
            .collect();
        json!({"teamId": team, "side": side, "score": score, "scoreET": 0,
            "formation": {"lineup": lineup, "bench": [], "substitutions": substitutions}})
    };
    let substitutions = json!([{"playerIn": 112, "playerOut": 111, "minute": 46}, {"playerIn": 0, "playerOut": 110, "minute": 47}]);
    json!({"wyId": 7, "dateutc": "2000-01-02 15:00:00",
        "teamsData": {"1": team(1, "away", 2, substitutions), "2": team(2, "home", 0, json!("null"))}})
}

fn v2_events() -> Vec<Value> {
    let event = |period: &str,
                 seconds: u32,
                 player: u32,
                 code: u32,
                 tags: &[u32],
                 [x, y, end_x, end_y]: [u32; 4]| {
        json!({"id": seconds, "matchId": 7, "teamId": player / 100, "playerId": id(player), "matchPeriod": period,
            "eventSec": seconds, "eventId": code / 10, "subEventId": if code == 60 { json!("") } else { json!(code) },
            "tags": tags.iter().map(|id| json!({"id": id})).collect::<Vec<_>>(),
            "positions": [{"x": x, "y": y}, {"x": end_x.to_string(), "y": end_y}]})
    };
    vec![
        event("1H", 1, 111, 85, &[1801], [50, 50, 84, 19]),
        event("1H", 3, 202, 12, &[701], [16, 81, 16, 81]),
        event("1H", 3, 110, 11, &[703], [84, 19, 84, 19]),
        event("1H", 5, 110, 80, &[1802, 2101], [84, 19, 100, 100]),
        event("1H", 6, 202, 72, &[1401], [10, 81, 0, 90]),
        event("1H", 30, 109, 30, &[801, 1801], [100, 100, 90, 50]),
        event("1H", 32, 111, 100, &[101], [90, 50, 0, 0]),
        event("1H", 33, 201, 90, &[101], [100, 100, 10, 50]),
        event("1H", 2790, 201, 34, &[], [0, 0, 50, 50]),
        event("1H", 2793, 111, 10, &[701], [50, 50, 50, 50]),
        event("1H", 2793, 211, 10, &[703], [50, 50, 50, 50]),
        event("2H", 1, 203, 85, &[1802, 102], [20, 50, 0, 50]),
        event("2H", 60, 204, 20, &[1703], [40, 50, 40, 50]),
        event("2H", 90, 100, 31, &[1801], [60, 50, 62, 50]),
        event("2H", 92, 113, 83, &[1802], [62, 50, 90, 50]),
        event("2H", 95, 112, 60, &[], [90, 50, 0, 0]),
        event("P", 1, 211, 35, &[101], [90, 50, 0, 0]),
    ]
}

pub fn v2_files() -> Vec<(&'static str, String)> {
    let players = json!([{"wyId": 111, "shortName": "Z\\u00e9", "role": {"code2": "FW"}}, null]);
    let teams = json!([{"wyId": 1, "name": "Club 1", "officialName": "Club 1 FC"}]);
    vec![
        ("events_Land.json", json!(v2_events()).to_string()),
        ("matches_Land.json", json!([fixture()]).to_string()),
        ("players.json", players.to_string()),
        ("teams.json", teams.to_string()),
    ]
}

#[test]
fn v2_events_get_receivers_and_lose_their_placeholders() {
    let game = read_match(&v2_files());
    assert_eq!(
        story(&game),
        [
            "1 Zé pass kick_off true 110",
            "3 202 duel false",
            "3 110 duel true",
            "5 110 pass false",
            "6 202 block",
            "30 109 pass corner true air Zé",
            "32 Zé shot true",
            "2790 201 pass goal_kick true air 211",
            "2793 Zé duel false",
            "2793 211 duel true",
            "1 203 pass false",
            "1 203 own_goal",
            "60 204 foul",
            "60 204 red_card",
            "90 pass free_kick true 113",
            "92 113 pass false air",
            "95 112 offside",
        ]
    );
    assert_eq!(
        (&*game.teams[1].name, game.score(), game.official_score),
        ("Club 1", [0, 2], Some([0, 2]))
    );
    assert_eq!(game.events[3].end, None);
    assert!(game.end_of_pass(3).unwrap().distance(Point { x: 94.0, y: 13.84 }) < 1e-12);
    assert_eq!(
        [5, 7].map(|index| game.events[index].start.unwrap()),
        [[105, 68].into(), Point { x: 5.5, y: 34.0 }]
    );
    let inferred = game.events[7].inferred;
    assert!(
        inferred.receiver
            && inferred.success
            && inferred.air
            && game.stints[0][0].positions_inferred
    );
}

#[test]
fn v2_substitutes_come_on_by_the_events_and_not_by_the_minute_alone() {
    let game = read_match(&v2_files());
    let on_pitch = |side: usize, event: usize, id: &str| {
        let stint = &game.stints[side][game.stint_at(side, event)];
        stint.players.iter().any(|one| game.players[one.1].id == id)
    };
    // Minute 46 is half-time, although first-half stoppage time ran into minute 47.
    assert!(on_pitch(1, 9, "111") && on_pitch(1, 10, "112") && !on_pitch(1, 10, "111"));
    assert!(!on_pitch(1, 13, "113") && on_pitch(1, 15, "113"));
    assert_eq!(
        game.stints[0].iter().map(|stint| (stint.from, stint.players.len())).collect::<Vec<_>>(),
        [(0, 11), (14, 10)]
    );
}

#[test]
fn both_v2_layouts_give_the_same_events() {
    let mut events = v2_events();
    for event in &mut events {
        let fields = event.as_object_mut().unwrap();
        for (id, name) in [("eventId", "eventName"), ("subEventId", "subEventName")] {
            let code = fields.remove(id).unwrap();
            fields.insert(name.into(), code);
        }
    }
    let players = json!({"1": [{"player": {"wyId": 111, "shortName": "Zé"}}, null]});
    let file = json!({"events": events, "match": fixture(), "players": players});
    assert_eq!(
        story(&read_match(&[("7.json", file.to_string())])),
        story(&read_match(&v2_files()))
    );
}

pub fn v3_files() -> Vec<(&'static str, String)> {
    let person = |player: u32| {
        let labels = [
            None,
            Some("GK"),
            Some("LCB3"),
            Some("CB"),
            Some("RCB3"),
            Some("AMF"),
            Some("AMF"),
            None,
        ];
        json!({"id": id(player), "name": format!("P{player}"), "position": labels[player as usize % 100]})
    };
    let event = |period: &str,
                 time: &str,
                 player: u32,
                 primary: &str,
                 secondary: &[&str],
                 (key, detail): (&str, Value)| {
        let formation = if player / 100 == 2 && period == "1E" { "3-4-2" } else { "3-4-2-1" };
        json!({"id": 1, "matchId": 7, "matchPeriod": period, "matchTimestamp": time,
            "type": {"primary": primary, "secondary": secondary}, "possession": null,
            "location": if primary == "own_goal" { json!(null) } else { json!({"x": 30, "y": if player == 105 { 80 } else { 20 }}) },
            "team": {"id": player / 100, "name": format!("Club {}", player / 100), "formation": formation},
            "player": person(player), key: detail})
    };
    let pass = |accurate: bool, height: Option<&str>, to: u32| {
        let end = if height == Some("blocked") {
            json!({"x": 0, "y": 0})
        } else {
            json!({"x": 84, "y": 50})
        };
        (
            "pass",
            json!({"accurate": accurate, "height": height, "recipient": person(to), "endLocation": end}),
        )
    };
    let nothing = || ("pass", json!(null));
    let events = [
        event("1H", "00:00:03.000", 102, "pass", &[], pass(true, None, 105)),
        event("1H", "00:00:05.500", 105, "pass", &[], pass(false, Some("high"), 203)),
        event("1H", "00:00:07.000", 203, "interception", &["pass"], pass(true, Some("low"), 200)),
        event("1H", "00:46:00.000", 106, "pass", &[], pass(false, Some("blocked"), 100)),
        event("2H", "00:45:01.000", 107, "corner", &[], ("shot", json!({"isGoal": true}))),
        event("2H", "00:45:01.000", 201, "shot_against", &["conceded_goal"], nothing()),
        event(
            "2H",
            "00:45:41.000",
            204,
            "infraction",
            &[],
            ("infraction", json!({"redCard": true})),
        ),
        event("1E", "01:30:00.000", 201, "goal_kick", &[], pass(true, None, 201)),
        event("1E", "01:30:04.000", 202, "own_goal", &[], nothing()),
        event(
            "P",
            "02:00:00.000",
            202,
            "postmatch_penalty",
            &[],
            ("shot", json!({"isGoal": true})),
        ),
    ];
    let mut fixture = fixture();
    fixture["teamsData"]["1"]["formation"]["substitutions"] = json!([]);
    vec![("7.json", json!({"events": events, "match": fixture}).to_string())]
}

#[test]
fn v3_passes_and_shots_are_found_under_any_type() {
    let game = read_match(&v3_files());
    assert_eq!(
        story(&game),
        [
            "0 P102 pass true P105",
            "2.5 P105 pass false air",
            "4 P203 pass true",
            "2757 P106 pass false",
            "0 P107 shot corner true",
            "40 P204 foul",
            "40 P204 red_card",
            "0 P201 pass goal_kick true air",
            "4 P202 own_goal",
        ]
    );
    assert_eq!((game.score(), game.events[3].end, game.events[8].period), ([0, 2], None, 3));
}

#[test]
fn v3_labels_become_the_tables_positions() {
    let game = read_match(&v3_files());
    let position = |id: &str| {
        game.stints[1][0].players.iter().find(|one| game.players[one.1].id == id).unwrap().0.name()
    };
    assert_eq!(["102", "105", "106"].map(position), ["LCB", "RAMF", "LAMF"]);
    let shapes = game.stints[0]
        .iter()
        .map(|stint| (&*stint.formation.name, stint.players.len(), stint.positions_inferred));
    assert_eq!(shapes.collect::<Vec<_>>(), [("3-4-2-1", 11, false), ("3-4-2-1", 10, false)]);
}
