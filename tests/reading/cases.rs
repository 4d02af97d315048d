//! Providers' files with the faults and wrappings that real ones have: see tests/cases.

use passflow::events::{Kind, Match, Omitted, Restart};
use passflow::progress::Progress;
use passflow::rows::{self, Clock};
use serde_json::{Value, json};

use crate::support::*;
use crate::{opta, wyscout};

fn read_case(name: &str) -> Match {
    let season = read(&case(name)).unwrap();
    assert_eq!(omitted(&season, Omitted::BadFile), [""; 0], "{name}");
    let [game] = season.matches.try_into().unwrap();
    game
}

fn position_of(game: &Match, id: &str) -> &'static str {
    let slots = game.stints.iter().flat_map(|stints| &stints[0].players);
    slots.into_iter().find(|slot| game.players[slot.1].id == id).unwrap().0.name()
}

#[test]
fn every_pass_is_kept_and_inferred_line_ups_are_marked() {
    for (name, inferred) in [
        ("opta-4231", [0, 0]),
        ("opta-player-returns", [0, 0]),
        ("opta-half-substitution/off-only", [11, 0]),
        ("opta-half-substitution/on-only", [11, 0]),
        ("ma3-empty-line-up", [0, 22]),
        ("ma3-live-data", [0, 0]),
        ("statsbomb-damaged-360", [0, 0]),
        ("statsbombpy-dict", [0, 0]),
        ("saved-frames/statsbomb", [22, 22]),
    ] {
        let progress = Progress::default();
        let teams = rows::load(&config(&case(name)), Clock::InPlay, &progress).unwrap().teams;
        let counts =
            teams.iter().map(|rows| (rows.passes.len(), rows.audit.counts.inferred_lineup));
        assert!(counts.eq(inferred.map(|inferred| (22, inferred))), "{name}");
        assert!(!progress.has_lost_input(), "{name}");
    }
}

#[test]
fn wrappings_give_the_match_of_their_plain_twin() {
    let (ma3, statsbomb) = {
        let call = std::fs::read_to_string(case("opta-wrappings/jsonp/match.json")).unwrap();
        (read_match(&[("a.json", &call["cb123(".len()..call.len() - 1])]), read_case("control/sb"))
    };
    for name in [
        "opta-wrappings/jsonp",
        "opta-wrappings/ma3-xml",
        "opta-wrappings/f24-json",
        "ma3-live-data",
    ] {
        let game = read_case(name);
        assert_eq!(
            (&game.events, &game.stints, &game.date),
            (&ma3.events, &ma3.stints, &ma3.date),
            "{name}"
        );
    }
    let saved = read_case("statsbombpy-dict");
    assert_eq!((story(&saved), saved.official_score), (story(&statsbomb), Some([0, 0])));
}

#[test]
fn opta_has_its_holding_midfielders_kick_offs_and_names() {
    let game = read_case("opta-4231");
    assert_eq!(["900104", "900108"].map(|id| position_of(&game, id)), ["LDMF", "RDMF"]);
    let events = read_case("opta-kick-off").events;
    assert_eq!(events.iter().filter(|event| event.restart == Some(Restart::KickOff)).count(), 2);
    assert!(story(&read_case("opta-squads"))[0].contains("Harbour Number9 pass"));
}

#[test]
fn a_substitute_whose_partner_is_not_logged_replaces_the_player_who_is_not_seen_again() {
    for name in ["off-only", "on-only"] {
        let game = read_case(&format!("opta-half-substitution/{name}"));
        let [before, after] = stints(&game, 0).try_into().unwrap();
        assert_eq!(before.replace("900107", "900112")[2..], after[3..], "{name}");
    }
}

#[test]
fn optas_long_goal_kicks_are_in_the_air() {
    let height = |end_x: &str| {
        let mut feed: Value = serde_json::from_str(&opta::ma3_files()[0].1).unwrap();
        let kick = &mut feed["liveData"]["event"][12];
        kick["x"] = json!(5);
        kick["qualifier"] = json!([{"qualifierId": 124}, {"qualifierId": 140, "value": end_x}, {"qualifierId": 141, "value": "20"}]);
        let kick = read_match(&[("ma3.json", feed.to_string())]).events[7];
        (kick.air, kick.inferred.air)
    };
    assert_eq!([height("60"), height("15")], [(true, true), (false, true)]);
}

#[test]
fn live_data_takes_its_teams_from_the_files_names_once_the_score_or_another_match_tells_which_is_which()
 {
    let feed: Value = serde_json::from_str(&opta::ma3_files()[0].1).unwrap();
    let won = read_match(&[("2000-01-05_Hill - Dale.json", feed["liveData"].to_string())]);
    let teams = won.teams.each_ref().map(|team| (&*team.id, &*team.name));
    assert_eq!((teams, won.home_known), ([("1", "Hill"), ("2", "Dale")], true));
    assert_eq!((won.date.as_deref(), won.official_score), (Some("2000-01-05"), Some([1, 0])));

    let drawn = read_case("ma3-live-data");
    assert!(!drawn.home_known && drawn.teams[0].name == "9001");
    let text = std::fs::read_to_string(&drawn.source).unwrap();
    let season = read_files(&[
        ("2031-03-01_Harbour Vale - Millbrook Town.json", text.clone()),
        ("2031-03-08_Ostry - Millbrook Town.json", text.replace("\"9001", "\"9003")),
    ]);
    let names = season.unwrap().matches.into_iter().map(|game| game.teams.map(|team| team.name));
    assert!(names.eq([["Harbour Vale", "Millbrook Town"], ["Ostry", "Millbrook Town"]]));
}

#[test]
fn whoscored_gives_the_match_of_optas_own_feed() {
    let feed: Value =
        serde_json::from_slice(&std::fs::read(case("control/ma3/m.json")).unwrap()).unwrap();
    let number = |text: &Value| text.as_str().map(|text| text.parse::<u64>().unwrap());
    let entry = |event: &Value| {
        let marks = event["qualifier"].as_array().unwrap().iter();
        let marks =
            marks.map(|one| json!({"type": {"value": one["qualifierId"]}, "value": one["value"]}));
        json!({"id": event["id"], "eventId": event["eventId"], "type": {"value": event["typeId"]},
            "period": {"value": event["periodId"]}, "minute": event["timeMin"], "expandedMinute": 0, "second": event["timeSec"],
            "teamId": number(&event["contestantId"]), "playerId": number(&event["playerId"]), "x": event["x"], "y": event["y"],
            "outcomeType": {"value": event["outcome"]}, "qualifiers": marks.collect::<Vec<_>>()})
    };
    let team = |id: u64, name: &str| {
        let formation = json!({"formationId": 2, "playerIds": Vec::from_iter(100 * id + 1..100 * id + 13),
            "formationSlots": Vec::from_iter((1..=11).chain([0]))});
        json!({"teamId": id, "name": name, "scores": {"running": 0}, "formations": [formation]})
    };
    let events: Vec<Value> =
        feed["liveData"]["event"].as_array().unwrap()[2..].iter().map(entry).collect();
    let page = json!({"matchId": 5, "matchCentreData": {"playerIdNameDictionary": {"900109": "Nine"},
        "startDate": "2031-03-01T00:00:00", "home": team(9001, "Vale"), "away": team(9002, "Town"), "events": events}});
    let (game, twin) = (read_match(&[("page.json", page.to_string())]), read_case("control/ma3"));
    assert_eq!([0, 1].map(|side| stints(&game, side)), [0, 1].map(|side| stints(&twin, side)));
    let unnamed =
        |game: &Match| story(game).join("\n").replace("Player ", "").replace("Nine", "900109");
    assert_eq!(unnamed(&game), unnamed(&twin));
    assert!(story(&game)[0].contains("Nine") && game.id == "5" && game.teams[1].name == "Town");
    assert_eq!((game.date, game.official_score), (twin.date, Some([0, 0])));
}

#[test]
fn the_formations_that_wyscouts_api_states_are_used() {
    let files = wyscout::v2_files();
    let scheme = |period: &str, second: u32, last: u32| {
        let ids = (101..111).chain([last]);
        let labels = "gk lcb3 cb rcb3 lwb rwb lcmf rcmf lwf rwf cf".split(' ');
        let players = ids
            .zip(labels)
            .map(|(id, at)| json!({id.to_string(): {"playerId": id, "position": at}}));
        json!({second.to_string(): {"3-4-3": {"scheme": "3-4-3", "matchPeriod": period, "startSec": second, "players": players.collect::<Vec<_>>()}}})
    };
    let [events, matches] =
        [0, 1].map(|file| serde_json::from_str::<Value>(&files[file].1).unwrap());
    let formations = json!({"1": {"1H": scheme("1H", 1, 111), "2H": scheme("2H", 30, 112)}});
    let file = json!({"events": events, "match": matches[0], "formations": formations});
    let game = read_match(&[("7.json", file.to_string())]);
    assert_eq!(
        stints(&game, 1)[..2],
        [
            "0 3-4-3 101,102,103,104,105,107,108,106,109,110,111",
            "12 3-4-3 101,102,103,104,105,107,108,106,109,110,112"
        ]
    );
    assert!(!game.stints[1][0].positions_inferred && game.stints[0][0].positions_inferred);
}

#[test]
fn a_goal_at_the_scorers_own_end_after_which_he_kicks_off_is_an_own_goal() {
    assert_eq!(read_case("kloppy-own-goal").score(), [0, 1]);
    let text = std::fs::read_to_string(case("kloppy-own-goal/table.csv")).unwrap();
    let from_afar = text.replace("180,Harbour Vale,900109", "180,Millbrook Town,900209");
    assert_eq!(read_match(&[("a.csv", from_afar)]).score(), [1, 0]);
}

#[test]
fn kloppys_frame_of_a_duel_with_no_team_gives_its_passes() {
    let folder = tempfile::tempdir().unwrap();
    python(
        "frames",
        "sportec",
        folder.path(),
        &["events.xml", "meta.xml"].map(|name| case("kloppy-sportec").join(name)),
    );
    for name in ["kloppy.csv", "kloppy.parquet"] {
        let game = read(&folder.path().join(name)).unwrap().matches.remove(0);
        assert_eq!(game.events.iter().map(|event| event.kind).collect::<Vec<_>>(), [Kind::Pass; 2]);
    }
}

#[test]
fn a_table_that_is_not_recognised_is_told_which_columns_it_lacks() {
    for path in ["saved-frames/whoscored", "saved-frames/whoscored/events.csv"] {
        let message = refusal(read(&case(path)));
        assert!(
            message.contains("events.csv")
                && message.contains("it lacks `match_id`, `seconds`, `team`"),
            "{message}"
        );
    }
    let text = std::fs::read_to_string(case("saved-frames/statsbomb/events.csv")).unwrap();
    let message =
        refusal(read_files(&[("a.csv", text.replace("pass_outcome,pass_height", "a,b"))]));
    assert!(
        message.contains("statsbombpy") && message.contains("`pass_outcome`, `pass_height`"),
        "{message}"
    );
}

#[test]
fn two_providers_accounts_of_a_match_count_once() {
    let mut data = config(&case("control/ma3"));
    data.path.push(case("control/sb"));
    let season = passflow::events::read(&data, &Progress::default()).unwrap();
    assert_eq!(
        (season.matches.len(), omitted(&season, Omitted::RepeatedMatch)),
        (1, vec!["m.json"])
    );
    assert_eq!(season.matches[0].teams[0].name, "Harbour Vale");
}
