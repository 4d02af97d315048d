//! Possessions, and who is credited, in matches worked out on paper.

use passflow::progression::possessions;

use crate::support::{HEADER, game, read_match};

/// Each possession as its actions and its end. Every event goes from (40, 30) to (50, 30).
fn told(script: &str) -> Vec<String> {
    let game = read_match(&[("match.csv", HEADER.to_owned() + &game(1, script))]);
    let tell = |possession: passflow::progression::Possession| {
        let actions = possession.actions.iter().map(|action| {
            let player = action.player.map_or("nobody", |player| &game.players[player].name);
            format!("{player} {}{}", action.play.name(), if action.inferred { "*" } else { "" })
        });
        let end = if possession.scored { "goal" } else { "turnover" };
        format!("{}: {end}", actions.collect::<Vec<_>>().join(", "))
    };
    possessions(&game).into_iter().map(tell).collect()
}

#[test]
fn clearances_saves_and_corners_do_not_end_a_possession() {
    let script = "
        1 0 A.LW carry
        1 2 A.LW pass false
        1 3 B.CB clearance
        1 30 A.RW pass true A.CF corner
        1 32 A.CF shot false
        1 33 B.GK save
        1 34 A.SS shot true
        1 90 B.CF pass false - kick_off
        1 92 A.LB pass false
        2 0 A.CF pass false";
    let expected = [
        "A.LW carry, A.LW failed pass, A.RW pass, A.CF shot, A.SS shot: goal",
        "B.CF failed pass: turnover",
        "A.LB failed pass: turnover",
        "A.CF failed pass: turnover",
    ];
    assert_eq!(told(script), expected);
}

#[test]
fn the_receiver_answers_for_a_ball_that_he_loses() {
    let script = "
        1 0 A.LB carry
        1 2 A.LB pass true A.CF
        1 3 A.CF miscontrol
        1 5 B.CB pass false";
    assert_eq!(told(script)[0], "A.LB carry, A.LB pass, A.CF carry*: turnover");
}

#[test]
fn a_penalty_is_won_by_the_player_fouled_or_else_by_the_last_action() {
    let penalty = |before: &str| {
        let script =
            format!("1 0 A.LW carry\n1 2 A.LW pass false\n{before}\n1 60 A.CF shot true - penalty");
        told(&script).pop().unwrap()
    };
    let by_ss = "A.LW carry, A.LW failed pass, A.SS carry*, A.CF shot: goal";
    assert_eq!(penalty("1 3 B.CB foul\n1 3 A.SS foul_won"), by_ss);
    assert_eq!(penalty("1 3 A.SS duel true\n1 3 B.CB duel false\n1 4 B.CB foul"), by_ss);
    assert_eq!(penalty("1 3 B.CB foul"), "A.LW carry, A.LW failed pass, A.CF shot: goal");
    assert_eq!(
        penalty("1 3 B.CB carry\n1 4 B.CB foul\n1 4 A.SS foul_won"),
        "A.SS carry*, A.CF shot: goal"
    );
    assert_eq!(
        penalty("1 3 A.SS carry\n1 4 B.CB foul\n1 4 A.SS foul_won"),
        "A.LW carry, A.LW failed pass, A.SS carry, A.CF shot: goal"
    );
}

#[test]
fn an_own_goal_belongs_to_no_player() {
    let script = "
        1 0 A.LW carry
        1 2 A.LW pass false
        1 3 B.CB own_goal
        1 60 B.CF pass false - kick_off
        1 65 B.GK own_goal";
    let expected = [
        "A.LW carry, A.LW failed pass, nobody own goal: goal",
        "B.CF failed pass: turnover",
        "nobody own goal: goal",
    ];
    assert_eq!(told(script), expected);
}

#[test]
fn a_source_without_carries_gets_them_between_a_pass_and_the_next_action() {
    let script = "
        1 0 A.LB pass true A.LW
        1 4 A.LW pass true A.CF
        1 40 A.CF shot false";
    assert_eq!(told(script), ["A.LB pass, A.LW carry*, A.LW pass, A.CF shot: turnover"]);
}
