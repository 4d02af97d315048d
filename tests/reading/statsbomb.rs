//! An invented StatsBomb match, with each of the format's traps.

use passflow::events::Point;
use serde_json::{Value, json};

use crate::support::*;

const POSITIONS: [&str; 11] = [
    "Goalkeeper",
    "Right Back",
    "Right Center Back",
    "Left Center Back",
    "Left Back",
    "Right Defensive Midfield",
    "Left Defensive Midfield",
    "Right Midfield",
    "Left Midfield",
    "Right Center Forward",
    "Left Center Forward",
];

fn person(id: u32) -> Value {
    json!({"id": id, "name": if id == 110 { "N''Dow".to_owned() } else { format!("P{id}") }})
}

fn named(name: &str) -> Value {
    json!({"name": name})
}

/// Team 1 has players 101 to 111, and team 2 has 201 to 211.
fn event(period: u8, seconds: u32, player: u32, kind: &str, rest: Value) -> Value {
    let team = player / 100;
    let mut event = json!({
        "id": "e", "period": period, "timestamp": format!("00:00:{seconds:02}.000"),
        "type": named(kind), "play_pattern": named("From Corner"), "possession_team": {"id": 3 - team},
        "team": {"id": team, "name": format!("Club {team}")}, "player": person(player), "location": [60.0, 18.0],
    });
    event.as_object_mut().unwrap().extend(rest.as_object().unwrap().clone());
    event
}

fn tactics(formation: u32, team: u32) -> Value {
    let lineup = POSITIONS
        .iter()
        .zip(100 * team + 1..)
        .map(|(at, id)| json!({"player": person(id), "position": named(at)}));
    json!({"tactics": {"formation": formation, "lineup": lineup.collect::<Vec<_>>()}})
}

fn pass(height: &str, to: u32, field: Option<(&str, &str)>) -> Value {
    let mut pass =
        json!({"height": named(height), "recipient": person(to), "end_location": [102.0, 40.0]});
    field.into_iter().for_each(|(key, name)| pass[key] = named(name));
    json!({"pass": pass})
}

pub fn files() -> Vec<(&'static str, String)> {
    let goal = json!({"shot": {"outcome": named("Goal"), "type": named("Penalty"), "end_location": [120.0, 40.0, 1.0]}});
    let mut events = [
        event(1, 0, 201, "Starting XI", tactics(442, 2)),
        event(1, 0, 101, "Starting XI", tactics(442, 1)),
        event(1, 1, 111, "Pass", pass("Ground Pass", 110, Some(("type", "Kick Off")))),
        event(1, 0, 110, "Ball Receipt*", json!({})),
        event(1, 3, 110, "Pass", pass("High Pass", 109, Some(("outcome", "Incomplete")))),
        event(1, 5, 203, "Pass", pass("Low Pass", 204, Some(("type", "Recovery")))),
        event(1, 59, 204, "Pass", pass("Ground Pass", 205, Some(("outcome", "Unknown")))),
        event(1, 8, 104, "Foul Committed", json!({"foul_committed": {"advantage": true}})),
        event(1, 9, 203, "Own Goal Against", json!({})),
        event(1, 9, 111, "Own Goal For", json!({})),
        event(2, 0, 204, "Bad Behaviour", json!({"bad_behaviour": {"card": named("Red Card")}})),
        event(2, 1, 111, "Shot", goal.clone()),
        event(2, 20, 201, "Tactical Shift", tactics(4222, 2)),
        event(2, 20, 111, "Substitution", json!({"substitution": {"replacement": person(112)}})),
        event(2, 21, 105, "Player Off", json!({})),
        event(2, 30, 211, "Pass", pass("Ground Pass", 210, Some(("outcome", "Out")))),
        event(5, 1, 211, "Shot", goal),
    ];
    events.iter_mut().zip(1..).for_each(|(event, index)| event["index"] = json!(index));
    events.reverse();
    let matches = json!([{"match_id": 7, "match_date": "2000-01-02", "home_score": 2, "away_score": 0,
        "home_team": {"home_team_id": 1}, "away_team": {"away_team_id": 2}}]);
    let lineups = json!([{"lineup": [{"player_id": 111, "player_nickname": "Nine"}, {"player_id": 110, "player_nickname": null}]}]);
    vec![
        ("events/7.json", json!(events).to_string()),
        ("matches/1/1.json", matches.to_string()),
        ("lineups/7.json", lineups.to_string()),
    ]
}

#[test]
fn events_are_read_in_order_with_their_outcomes() {
    let game = read_match(&files());
    assert_eq!(
        story(&game),
        [
            "1 Nine pass kick_off true N'Dow",
            "3 N'Dow pass false air",
            "5 P203 pass true P204",
            "5 P204 pass",
            "9 P203 own_goal",
            "0 P204 red_card",
            "1 Nine shot penalty true",
            "30 P211 pass false",
        ]
    );
    assert_eq!(
        (&*game.id, &*game.teams[0].name, game.score(), game.official_score),
        ("7", "Club 1", [2, 0], Some([2, 0]))
    );
    assert_eq!(
        [game.events[0].start, game.events[0].end],
        [Point { x: 52.5, y: 13.84 }, Point { x: 88.5, y: 34.0 }].map(Some)
    );
    assert_eq!(game.events.len() + game.unused.values().sum::<usize>(), 17);
}

#[test]
fn line_ups_follow_substitutions_and_ten_men_keep_their_formation() {
    let game = read_match(&files());
    assert_eq!(
        stints(&game, 0),
        [
            "0 4-4-2 101,105,104,103,102,109,107,106,108,110,111",
            "7 4-4-2 101,105,104,103,102,109,107,106,108,110,112"
        ]
    );
    assert_eq!(
        stints(&game, 1),
        [
            "0 4-4-2 201,205,204,203,202,209,207,206,208,210,211",
            "6 4-4-2 201,205,203,202,209,207,206,208,210,211"
        ]
    );
}
