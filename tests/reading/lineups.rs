//! Line-ups that are partial, early, late or absent, made at random in the sample.

use passflow::events::{Kind, Match};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::sheet::{Sheet, seeded};
use crate::support::*;

/// For each pass, its passer, and whether he is on the pitch.
fn passers(game: &Match) -> Vec<(&str, bool)> {
    let passes = game.events.iter().enumerate().filter(|(_, event)| event.kind == Kind::Pass);
    let passer = |(index, pass): (usize, &passflow::events::Event)| {
        let (player, stint) =
            (pass.player.unwrap(), &game.stints[pass.side][game.stint_at(pass.side, index)]);
        (&*game.players[player].name, stint.slot_of(player).is_some())
    };
    passes.map(passer).collect()
}

fn on_pitch(game: &Match, side: usize, event: usize) -> std::collections::BTreeSet<&str> {
    let stint = &game.stints[side][game.stint_at(side, event)];
    stint.players.iter().map(|one| &*game.players[one.1].name).collect()
}

#[test]
fn no_pass_is_lost_to_a_faulty_record_and_most_of_the_line_up_is_recovered() {
    let (mut right, mut all) = (0, 0);
    for seed in 0..36 {
        let (clean, mut rng) = (Sheet::rounds([1 + seed as usize % 6]), seeded(seed));
        let listed = clean.find(&[("type", "lineup")]);
        let one = *listed.choose(&mut rng).unwrap();
        let key =
            |row: usize| ["match_id", "team", "period", "seconds"].map(|name| clean.get(row, name));
        let is_with_it = |row: usize| listed.contains(&row) && key(row) == key(one);
        let gone: Vec<usize> = listed.iter().copied().filter(|_| rng.random_bool(0.15)).collect();
        let sheet = match seed % 4 {
            0 => clean.only(|row| !is_with_it(row)),
            1 => clean.only(|row| !gone.contains(&row)),
            2 => clean.only(|row| {
                !listed.contains(&row) || clean.get(row, "team") != clean.get(one, "team")
            }),
            _ => {
                let mut sheet = clean.clone();
                let seconds = clean.get(one, "seconds").parse::<f64>().unwrap()
                    + rng.random_range(-400.0..400.0);
                listed
                    .iter()
                    .filter(|&&row| is_with_it(row))
                    .for_each(|&row| sheet.set(row, "seconds", format!("{:.1}", seconds.abs())));
                sheet
            }
        };
        let [truths, games] = [&clean, &sheet].map(|sheet| {
            read_files(&[("table.csv", sheet.csv())])
                .unwrap_or_else(|error| panic!("seed {seed}: {error:#}"))
                .matches
        });
        for (truth, game) in truths.iter().zip(&games) {
            assert_eq!(passers(game), passers(truth), "seed {seed}");
            for (side, team) in game.teams.iter().enumerate() {
                let true_side = usize::from(truth.teams[1] == *team);
                assert!(game.stints[side].iter().all(|stint| stint.players.len() <= 11));
                let events = 0..game.events.len();
                right += events
                    .filter(|&at| on_pitch(game, side, at) == on_pitch(truth, true_side, at))
                    .count();
                all += game.events.len();
            }
        }
    }
    assert!(right as f64 > 0.97 * all as f64, "{right} of {all}");
}

#[test]
fn a_stray_pass_puts_its_player_on_the_pitch_for_that_pass_alone_and_is_marked() {
    let everyone = |from: usize| -> String {
        let touch = |(at, seconds): (&str, usize)| format!("1 {seconds} A.{at} touch\n");
        FOUR_FOUR_TWO.split(' ').zip(from..).map(touch).collect()
    };
    let script = format!(
        "{}1 20 A.Stranger pass false\n1 21 B.GK pass false\n{}",
        everyone(1),
        everyone(30)
    );
    let game = read_match(&[("a.csv", HEADER.to_owned() + &game(1, &script))]);
    let marks = game.stints[0].iter().map(|stint| (stint.from, stint.players_inferred));
    assert_eq!(marks.collect::<Vec<_>>(), [(0, false), (11, true), (12, false)]);
    assert!(
        on_pitch(&game, 0, 11).contains("A.Stranger") && on_pitch(&game, 0, 11).contains("A.GK")
    );
    assert_eq!(game.stints[0][0].players, game.stints[0][2].players);
}

#[test]
fn a_pass_after_its_players_red_card_is_kept_and_he_stays_off() {
    let script = "1 1 A.LB red_card\n1 2 A.LB pass false\n1 3 B.GK pass false\n1 4 A.GK pass false";
    let game = read_match(&[("a.csv", HEADER.to_owned() + &game(1, script))]);
    assert_eq!([1, 3].map(|event| on_pitch(&game, 0, event).len()), [11, 10]);
}
