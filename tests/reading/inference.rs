//! Inference, on simulated matches whose truth is known, and a user's corrections of it.

use passflow::config::DataConfig;
use passflow::events::{self, Match, infer_positions};
use passflow::progress::Progress;

use crate::support::*;

/// The sample's first round without line-ups or receivers.
fn bare_table() -> String {
    let text = std::fs::read_to_string(sample().join("simulated-round-1.csv")).unwrap();
    let line = |line: &str| line.split(',').take(14).collect::<Vec<_>>().join(",") + "\n";
    text.lines().filter(|line| !line.contains(",lineup,")).map(line).collect()
}

fn name_at(game: &Match, player: Option<usize>) -> Option<&str> {
    player.map(|player| &*game.players[player].name)
}

#[test]
fn receivers_and_players_on_the_pitch_are_recovered() {
    let truth = &read(&sample().join("simulated-round-1.csv")).unwrap().matches[0];
    let game = &read_files(&[("bare.csv", bare_table())]).unwrap().matches[0];
    let pairs = truth.events.iter().zip(&game.events);
    let wrong = pairs.filter(|(known, inferred)| {
        name_at(truth, known.receiver) != name_at(game, inferred.receiver)
    });
    // Only the last pass of a half can have a receiver who is never seen with the ball.
    assert!(wrong.count() <= 2);
    for side in 0..2 {
        let elevens = |game: &Match| -> Vec<Vec<String>> {
            let sorted = |stint: &events::Stint| {
                let mut names: Vec<_> =
                    stint.players.iter().map(|one| game.players[one.1].name.clone()).collect();
                names.sort();
                names
            };
            game.stints[side].iter().map(sorted).collect()
        };
        assert_eq!(elevens(game), elevens(truth));
        assert!(
            game.stints[side]
                .iter()
                .all(|stint| stint.players_inferred && stint.positions_inferred)
        );
    }
}

#[test]
fn inferred_positions_never_put_a_player_on_the_opposite_flank_or_in_goal() {
    use events::{Flank, Line};
    for truth in read(&sample()).unwrap().matches {
        let mut game = truth.clone();
        infer_positions(&mut game);
        for (known, inferred) in (0..2).map(|side| (&truth.stints[side][0], &game.stints[side][0]))
        {
            for &(position, player) in &known.players {
                let guess = inferred.players[inferred.slot_of(player).unwrap()].0;
                let flanks = [position.flank(), guess.flank()];
                assert!(
                    flanks[0] == flanks[1] || flanks.contains(&Flank::Centre),
                    "{position:?} as {guess:?}"
                );
                assert_eq!(position.line() == Line::Goal, guess.line() == Line::Goal);
            }
        }
    }
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn well_known_formations_of_serie_a_are_found() {
    let teams = ["Napoli", "Lazio", "Sampdoria", "Internazionale"].map(String::from).into();
    let data = DataConfig { teams, ..config(&real_data("serie-a-2017-18")) };
    let teams = passflow::rows::load(&data, passflow::rows::Clock::InPlay, &Progress::default())
        .unwrap()
        .teams;
    let formations: Vec<_> =
        teams.iter().map(|rows| &*rows.main_formation().unwrap().name).collect();
    assert_eq!(formations, ["4-3-3", "3-5-2", "4-3-1-2", "4-2-3-1"]);
    assert!(teams[0].audit.to_string().contains("positions and formations"));
}

#[test]
fn a_users_line_ups_replace_the_inferred_ones() {
    let folder = folder_with(&[("bare.csv", bare_table())]);
    let [bare, lineups] = ["bare.csv", "lineups.csv"].map(|name| folder.path().join(name));
    let read_with = |text: &str| {
        std::fs::write(&lineups, text).unwrap();
        events::read(
            &DataConfig { lineups: Some(lineups.clone()), ..config(&bare) },
            &Progress::default(),
        )
    };
    let inferred = read(&bare).unwrap().matches.remove(0);
    printed(passflow(folder.path(), &["inspect", "--data", "bare.csv"]));
    let unedited = std::fs::read_to_string(folder.path().join("results/lineups.csv")).unwrap();
    assert_eq!(read_with(&unedited).unwrap().matches[0].stints, inferred.stints);

    let players = "Avenk Achlin Adrow Aflet Agmor Aldoz Amvic Anbry Aprel Arvok Astrin";
    let rows = THREE_FIVE_TWO
        .split(' ')
        .zip(players.split(' '))
        .map(|(at, who)| format!("simulated-01;alderwick;352;{at};{who}\n"));
    let text = "Match ID;Team;Formation;Position;Player\n".to_owned() + &rows.collect::<String>();
    let game = read_with(&text).unwrap().matches.remove(0);
    assert_eq!(stints(&game, 0)[0], format!("0 3-5-2 {}", players.replace(' ', ",")));
    assert!(!game.stints[0][0].positions_inferred);
    assert_eq!(game.stints[0][1..], inferred.stints[0][1..]);

    for (from, to, expected) in [
        (
            "Achlin",
            "Achlim",
            "line 3: `Achlim` does not play in match simulated-01\nhelp: did you mean `Achlin`?",
        ),
        (";DMF;", ";AMF;", "a 3-5-2 has no AMF"),
        (";DMF;", ";GK;", "already has this player or position"),
        ("simulated-01;alderwick;352;CF;Astrin", "", "has 10 players, but 11 are on the pitch"),
        ("simulated-01", "99", "none of its matches is in the data"),
    ] {
        let message = refusal(read_with(&text.replace(from, to)));
        assert!(message.contains("lineups.csv") && message.contains(expected), "{message}");
    }
}
