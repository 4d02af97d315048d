//! The frames that statsbombpy, kloppy and socceraction write.

use std::path::Path;

use passflow::config::DataConfig;
use passflow::events::{self, Coordinates, Event, Kind, Match, Omitted, Restart};
use passflow::progress::Progress;
use rand::RngExt;

use crate::kloppy::{MATCHES, both, passes};
use crate::sheet::{Sheet, seeded};
use crate::support::*;

fn id(game: &Match, player: Option<usize>) -> Option<&str> {
    player.map(|player| &*game.players[player].id)
}

fn goals(game: &Match) -> std::collections::BTreeMap<&str, u32> {
    game.teams.iter().map(|team| &*team.id).zip(game.score()).collect()
}

/// The pairs of passes, which must agree in time, passer, restart and, to `within_m`, place.
fn paired<'a>(
    raw: &'a Match,
    saved: &'a Match,
    keep: fn(&Event) -> bool,
    within_m: f64,
) -> Vec<[&'a Event; 2]> {
    let [ours, theirs] =
        [raw, saved].map(|game| passes(game).filter(|pass| keep(pass)).collect::<Vec<_>>());
    assert_eq!((ours.len(), goals(raw)), (theirs.len(), goals(saved)), "{}", saved.source);
    let pairs: Vec<[&Event; 2]> = ours.into_iter().zip(theirs).map(<[&Event; 2]>::from).collect();
    for &[a, b] in &pairs {
        let facts =
            |game, pass: &Event| (pass.period, pass.seconds, id(game, pass.player), pass.restart);
        assert_eq!(facts(raw, a), facts(saved, b), "{}", saved.source);
        for (a, b) in [(a.start, b.start), (a.end, b.end)] {
            assert!(
                a.unwrap().distance(b.unwrap()) <= within_m,
                "{}: {a:?} and {b:?}",
                saved.source
            );
        }
    }
    pairs
}

fn saved(folder: &Path, name: &str) -> [Match; 2] {
    ["csv", "parquet"]
        .map(|ending| read(&folder.join(format!("{name}.{ending}"))).unwrap().matches.remove(0))
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn a_statsbomb_match_is_the_same_from_statsbombpy_and_kloppy() {
    for files in &MATCHES[..2] {
        let folder = tempfile::tempdir().unwrap();
        let raw = both("frames", *files, folder.path());
        for game in saved(folder.path(), "statsbombpy") {
            assert!(
                (&game.events, &game.stints, &game.players)
                    == (&raw.events, &raw.stints, &raw.players)
            );
        }
        for game in
            ["kloppy", "kloppy-named"].into_iter().flat_map(|name| saved(folder.path(), name))
        {
            let pairs = paired(&raw, &game, |_| true, 2.0);
            for &[ours, theirs] in &pairs {
                // kloppy takes an injury clearance, which has no outcome, for a failure.
                assert!(ours.success == theirs.success || ours.success.is_none());
                assert_eq!(id(&raw, ours.receiver), id(&game, theirs.receiver));
                assert_eq!(ours.under_pressure, theirs.under_pressure);
                assert!(ours.air == theirs.air || theirs.inferred.air);
            }
            let same_height = pairs.iter().filter(|[a, b]| a.air == b.air).count();
            assert!(
                same_height as f64 > 0.9 * pairs.len() as f64,
                "{same_height} of {}",
                pairs.len()
            );
            let is_named = game
                .players
                .iter()
                .all(|one| raw.players.iter().any(|known| known.name == one.name));
            assert_eq!(is_named, game.source.contains("named"));
        }
    }
}

#[test]
fn a_tidied_statsbombpy_frame_gives_its_passes_or_names_the_cell() {
    let frame = "\
period;timestamp;type;team;player;player_id;position;location;pass_end_location;pass_outcome;pass_height
1;00:00:01.000;Pass;A;One;1,0;Left Back;[30, 10];[50, 40];Complete;Ground Pass
1;00:00:04.000;Pass;A;Two;2,0;Center Forward;[50, 40];[90, 40];Incomplete;High Pass
1;00:00:09.000;Pass;B;Three;3,0;Goalkeeper;[20, 40];[40, 40];Out;Low Pass
";
    let game = read_match(&[("frame.csv", frame)]);
    let found = passes(&game).map(|pass| (id(&game, pass.player).unwrap(), pass.success, pass.air));
    assert_eq!(
        found.collect::<Vec<_>>(),
        [("1", Some(true), false), ("2", Some(false), true), ("3", Some(false), false)]
    );
    for (word, cause) in [("Pass;B", "its `type` is `pass`"), ("High Pass", "not a height")] {
        let slip = word.replace("Pass", "pass");
        let message = refusal(read_files(&[("frame.csv", frame.replace(word, &slip))]));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn a_statsbomb_match_is_the_same_from_socceraction() {
    for (_, events, _) in &MATCHES[..2] {
        let (folder, events) = (tempfile::tempdir().unwrap(), real_data("kloppy").join(events));
        let folder = folder.path();
        run_python(
            "PASSFLOW_TEST_SOCCERACTION_PYTHON",
            "spadl.py",
            &[events.as_ref(), folder.as_ref()],
        );
        let raw = read(&events).unwrap().matches.remove(0);
        for name in ["spadl", "spadl-named"] {
            python(
                "parquet",
                folder.join(format!("{name}.csv")),
                &folder.join(format!("{name}.parquet")),
                &[],
            );
            for game in saved(folder, name) {
                // SPADL leaves out passes with no outcome, and scales the grid without its markings.
                let pairs = paired(&raw, &game, |pass| pass.success.is_some(), 2.5);
                assert!(pairs.iter().all(|[a, b]| a.success == b.success));
                let same = pairs
                    .iter()
                    .filter(|[a, b]| id(&raw, a.receiver) == id(&game, b.receiver))
                    .count();
                assert!(same as f64 > 0.98 * pairs.len() as f64, "{same} of {}", pairs.len());
            }
        }
        let data =
            DataConfig { path: vec![events, folder.join("spadl.csv")], ..DataConfig::default() };
        let season = events::read(&data, &Progress::default()).unwrap();
        assert_eq!(omitted(&season, Omitted::RepeatedMatch), ["spadl.csv"]);
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn kloppys_frames_of_other_providers_give_their_goals_and_passes() {
    for files in [MATCHES[2], MATCHES[4]] {
        let folder = tempfile::tempdir().unwrap();
        let raw = both("frames", files, folder.path());
        for game in saved(folder.path(), "kloppy") {
            assert_eq!((goals(&game), passes(&game).count()), (goals(&raw), passes(&raw).count()));
        }
    }
}

/// How a frame gives a point in passflow's metres, and the key that it needs, if any.
type System = (fn(f64, f64) -> [f64; 2], Option<Coordinates>);

const SYSTEMS: [System; 4] = [
    (|x, y| [x / 105.0, y / 68.0], None),
    (|x, y| [x - 52.5, 34.0 - y], None),
    (|x, y| [100.0 * (x - 52.5), 100.0 * (34.0 - y)], None),
    (|x, y| [x, 68.0 - y], Some(Coordinates::Sportec)),
];

/// A match's passes, shots and own goals as kloppy would give them. `goes_left` takes a side and a period.
fn as_kloppy(game: &Match, system: System, goes_left: impl Fn(usize, u8) -> bool) -> String {
    let mut text = "event_type,period_id,timestamp,team_id,player_id,receiver_player_id,set_piece_type,result,coordinates_x,coordinates_y,end_coordinates_x,end_coordinates_y\n".to_owned();
    for event in &game.events {
        let (kind, result) = match (event.kind, event.success) {
            (Kind::Pass, success) => {
                ("PASS", if success.unwrap() { "COMPLETE" } else { "INCOMPLETE" })
            }
            (Kind::Shot, success) => ("SHOT", if success.unwrap() { "GOAL" } else { "SAVED" }),
            (Kind::OwnGoal, _) => ("SHOT", "OWN_GOAL"),
            _ => continue,
        };
        let [start, end] = [event.start, event.end].map(|at| {
            let at =
                at.map(|at| if goes_left(event.side, event.period) { at.rotated() } else { at });
            at.map_or(",".to_owned(), |at| {
                system.0(at.x, at.y).map(|one| one.to_string()).join(",")
            })
        });
        let restart = event.restart.map_or("", Restart::name).replace("corner", "corner_kick");
        let [player, receiver] =
            [event.player, event.receiver].map(|who| id(game, who).unwrap_or(""));
        text += &format!(
            "{kind},{},0 days 00:{:02}:{:09.6},{},{player},{receiver},{},{result},{start},{end}\n",
            event.period,
            (event.seconds / 60.0).floor(),
            event.seconds % 60.0,
            game.teams[event.side].id,
            restart.to_uppercase()
        );
    }
    text
}

#[test]
fn a_frame_in_any_system_and_direction_gives_the_same_passes_or_asks_for_a_key() {
    let matches = read(&sample()).unwrap().matches;
    for (seed, game) in (0..24).zip(matches.iter().cycle()) {
        let mut rng = seeded(seed);
        let system = SYSTEMS[rng.random_range(0..SYSTEMS.len())];
        let (orientation, first) = (rng.random_range(0..3), rng.random_range(0..2));
        let goes_left = |side: usize, period: u8| match orientation {
            0 => false,
            1 => side == first,
            _ => (side + usize::from(period)) % 2 == first,
        };
        let folder = folder_with(&[("frame.csv", as_kloppy(game, system, goes_left))]);
        if system.1.is_some() {
            assert!(refusal(read(folder.path())).contains("set `data.coordinates`"));
        }
        let data = DataConfig { coordinates: system.1, ..config(folder.path()) };
        let saved = events::read(&data, &Progress::default()).unwrap().matches.remove(0);
        for [ours, theirs] in paired(game, &saved, |_| true, 1e-9) {
            assert_eq!(
                (ours.success, id(game, ours.receiver)),
                (theirs.success, id(&saved, theirs.receiver))
            );
        }
    }
}

#[test]
fn an_excerpt_that_shows_no_direction_asks_for_it() {
    let script = "1 1 A.GK pass true A.CF\n1 2 A.CF pass false\n1 9 B.GK pass false";
    let game = read_match(&[("a.csv", HEADER.to_owned() + &game(1, script))]);
    let text = as_kloppy(&game, SYSTEMS[0], |_, _| false);
    let folder = folder_with(&[("frame.csv", &text)]);
    assert!(refusal(read(folder.path())).contains("`data.left_to_right = true`"));
    let data = DataConfig { left_to_right: true, ..config(folder.path()) };
    let saved = events::read(&data, &Progress::default()).unwrap().matches.remove(0);
    assert_eq!(paired(&game, &saved, |_| true, 0.0).len(), 3);
}

#[test]
fn spadl_takes_names_dates_and_scores_from_the_frames_beside_it_and_a_copy_counts_once() {
    let table = Sheet::rounds([1]).csv();
    let game = read_files(&[("a.csv", &table)]).unwrap().matches.remove(0);
    let mut actions = "game_id,period_id,time_seconds,team_id,player_id,start_x,start_y,end_x,end_y,type_id,result_id\n".to_owned();
    for event in game.events.iter().filter(|event| matches!(event.kind, Kind::Pass | Kind::Shot)) {
        let kind = match (event.kind, event.restart) {
            (Kind::Shot, _) => 11,
            (_, Some(Restart::GoalKick)) => 22,
            (_, Some(Restart::ThrowIn)) => 2,
            _ => 0,
        };
        let [start, end] = [event.start, event.end.or(event.start)].map(|at| {
            let at = if event.side == 1 { at.unwrap().rotated() } else { at.unwrap() };
            format!("{},{}", at.x, 68.0 - at.y)
        });
        // Another provider's clock is a little off.
        let (seconds, player, result) =
            (event.seconds + 1.5, event.player.unwrap() + 1, u8::from(event.success.unwrap()));
        actions += &format!(
            "9,{},{seconds},{},{player}.0,{start},{end},{kind},{result}\n",
            event.period,
            event.side + 1
        );
    }
    let [home, away] = game.score();
    let mut files = vec![
        ("actions.csv", actions),
        ("teams.csv", "team_id,team_name\n1,Reds\n2,Blues\n".to_owned()),
        ("players.csv", "player_id,player_name\n3,Number Three\n".to_owned()),
        (
            "games.csv",
            format!(
                "game_id,game_date,home_team_id,away_team_id,home_score,away_score\n9,2000-01-01 15:00:00,1,2,{home},{away}\n"
            ),
        ),
    ];
    let saved = read_match(&files);
    assert_eq!(
        (&*saved.teams[0].name, &saved.date, saved.score_is_sound()),
        ("Reds", &game.date, true)
    );
    assert_eq!(
        (&*story(&saved)[0].replace("1.5 ", ""), saved.official_score),
        ("Number Three pass kick_off true", Some([home, away]))
    );
    assert!(
        passes(&game)
            .zip(passes(&saved))
            .all(|(a, b)| a.end.unwrap().distance(b.end.unwrap()) < 1e-9)
    );

    files.push(("table.csv", table));
    let season = read_files(&files).unwrap();
    assert_eq!(
        (season.matches.len(), omitted(&season, Omitted::RepeatedMatch)),
        (2, vec!["actions.csv"])
    );
}
