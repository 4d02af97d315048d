//! Rows of small matches, worked out on paper.

use anyhow::Result;
use passflow::config::DataConfig;
use passflow::events::{Point, Season};
use passflow::progress::Progress;
use passflow::rows::{self, Clock, Holder, TeamRows, Timeline};

use crate::support::*;

pub const SCRIPT: &str = "
    1   1 A.CF   pass true  A.LCMF kick_off
    1   4 A.LCMF pass true  A.RW
    1   6 A.RW   carry
    1   9 A.RW   pass false
    1  11 B.LWB  pass true  B.SS
    1  13 B.SS   duel false
    1  14 A.LCB  duel true
    1  17 A.LCB  pass true  A.CF
    1  19 A.CF   shot true
    1  70 B.CF   pass true  B.DMF kick_off
    1  73 A.SS   foul
    1  90 B.CB   pass false -     free_kick
    1  92 A.GK   pass true  A.LCMF
    1  95 A.LCMF period_end
    2   2 B.CF   pass true  B.GK  kick_off
    2   5 B.GK   pass false
    2   7 A.CF   pass true  A.LCMF
    2   7 A.LCMF pass true  A.CF
    2  50 A.RB   pass false
    2  53 A.RB   ball_out
    2  60 A.RB   period_end";

fn load_with(table: &str, clock: Clock, edit: impl Fn(&mut DataConfig)) -> Result<Vec<TeamRows>> {
    let folder = folder_with(&[("table.csv", HEADER.to_owned() + table)]);
    let mut data = config(folder.path());
    edit(&mut data);
    Ok(rows::load(&data, clock, &Progress::default())?.teams)
}

fn load(table: &str, clock: Clock) -> Vec<TeamRows> {
    load_with(table, clock, |_| ()).unwrap()
}

pub fn position(rows: &TeamRows, Holder { lineup, slot, .. }: Holder) -> &str {
    &rows.positions[rows.lineups[lineup].positions[slot]]
}

/// Position, seconds, `+` if censored, and goal difference.
pub fn spells(rows: &TeamRows) -> Vec<String> {
    let show = |spell: &rows::Spell| {
        let mark = if spell.censored { "+" } else { "" };
        format!(
            "{} {}{mark} {}",
            position(rows, spell.holder),
            spell.seconds,
            spell.holder.goal_difference
        )
    };
    rows.spells.iter().map(show).collect()
}

#[test]
fn in_play_spells_run_from_the_incoming_action_to_the_ceding_one() {
    let teams = load(&game(1, SCRIPT), Clock::InPlay);
    assert_eq!(
        spells(&teams[0]),
        ["LCMF 3 0", "RW 5 0", "LCB 3 0", "CF 2+ 0", "GK 2 1", "LCMF 3+ 1", "CF 2 1", "LCMF 0 1"]
    );
    assert_eq!(spells(&teams[1]), ["LWB 2 0", "SS 2+ 0", "DMF 3+ -1", "GK 3 -1"]);
}

#[test]
fn team_gaps_run_from_the_teams_previous_pass_in_the_period() {
    let teams = load(&game(1, SCRIPT), Clock::TeamGap);
    assert_eq!(
        spells(&teams[0]),
        ["LCMF 3 0", "RW 5 0", "LCB 8 0", "GK 75 1", "LCMF 0 1", "RB 43 1"]
    );
    assert_eq!(spells(&teams[1]), ["CF 59 -1", "CB 20 -1", "GK 3 -1"]);
}

#[test]
fn dead_and_unattributed_time_are_the_rest_of_the_match() {
    let folder = folder_with(&[("table.csv", HEADER.to_owned() + &game(1, SCRIPT))]);
    let timeline = Timeline::of(&read(folder.path()).unwrap().matches[0].events);
    // Dead: 0–1, 19–70 and 73–90, then 0–2 and 53–60. Unattributed: 13–14, then 7–53.
    assert_eq!((timeline.dead_s, timeline.unattributed_s), (78.0, 47.0));
}

fn assert_time_adds_up(season: &Season) {
    for game in &season.matches {
        let periods = game.events.chunk_by(|a, b| a.period == b.period);
        let length_s: f64 = periods.map(|period| period.last().unwrap().seconds).sum();
        let timeline = Timeline::of(&game.events);
        let held_s: f64 = timeline.holds.iter().map(|hold| hold.seconds).sum();
        let total_s = held_s + timeline.dead_s + timeline.unattributed_s;
        assert!((total_s - length_s).abs() < 1e-6, "match {}: {total_s} of {length_s}", game.id);
        assert!(timeline.holds.iter().all(|hold| hold.seconds >= 0.0));
    }
}

#[test]
fn time_adds_up_in_the_sample() {
    assert_time_adds_up(&read(&sample()).unwrap());
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn time_adds_up_and_every_score_is_right_in_serie_a() {
    let season = read(&real_data("serie-a-2017-18")).unwrap();
    assert_time_adds_up(&season);
    let right = season.matches.iter().filter(|game| game.official_score == Some(game.score()));
    assert_eq!(right.count(), 380);
}

#[test]
fn passes_know_the_score_and_the_receptions_before_them() {
    let rematch = "1 1 A.CF pass true A.LCMF kick_off\n 1 3 A.LCMF pass false\n 1 5 B.GK own_goal\n 1 9 A.GK pass true -";
    let teams = load(&(game(10, rematch) + &game(9, SCRIPT)), Clock::InPlay);
    let rows = &teams[0];
    assert_eq!(rows.positions.join(" "), FOUR_FOUR_TWO);
    const LCMF: usize = 6;
    let seen = rows.passes.iter().map(|pass| {
        let Holder { match_index, goal_difference, .. } = pass.holder;
        let received = [pass.received_in_match[LCMF], pass.received_in_season[LCMF]];
        (
            match_index,
            position(rows, pass.holder),
            pass.success,
            pass.receiver,
            goal_difference,
            received,
        )
    });
    assert_eq!(
        seen.collect::<Vec<_>>(),
        [
            (0, "CF", true, Some(6), 0, [0, 0]),
            (0, "LCMF", true, Some(8), 0, [1, 1]),
            (0, "RW", false, None, 0, [1, 1]),
            (0, "LCB", true, Some(10), 0, [1, 1]),
            (0, "GK", true, Some(6), 1, [1, 1]),
            (0, "CF", true, Some(6), 1, [2, 2]),
            (0, "LCMF", true, Some(10), 1, [3, 3]),
            (0, "RB", false, None, 1, [3, 3]),
            (1, "CF", true, Some(6), 0, [0, 3]),
            (1, "LCMF", false, None, 0, [1, 4]),
            (1, "GK", true, None, 1, [1, 4]),
        ]
    );
    assert_eq!(rows.audit.counts.receiver_unknown, 1);
}

#[test]
fn a_red_card_shrinks_the_choice_set_and_keeps_the_graph() {
    let script = "1 1 A.GK pass true A.CF\n 1 2 A.LCB red_card\n 1 9 A.GK pass true A.CF\n 1 12 B.GK pass false";
    let rows = &load(&game(1, script), Clock::InPlay)[0];
    let from_the_keeper: Vec<_> =
        rows.lineups.iter().map(|one| &one.graph_distance[0][..]).collect();
    assert_eq!(
        from_the_keeper,
        [&[0, 2, 1, 1, 2, 3, 2, 2, 3, 3, 3][..], &[0, 2, 1, 2, 3, 2, 2, 3, 3, 3]]
    );
    assert_eq!(rows.lineups[1].positions, [0, 1, 3, 4, 5, 6, 7, 8, 9, 10]);
    assert_eq!((rows.passes[1].holder.lineup, rows.passes[1].receiver), (1, Some(9)));
}

fn with_a_change_of_formation() -> String {
    let script = "1 1 A.GK pass true A.CF\n 1 2 A.CF pass false\n 1 3 B.GK pass false
                  2 1 A.GK pass true A.CF\n 2 2 A.CF pass true A.GK\n 2 3 A.GK pass true A.CF";
    game(1, script) + &lineup(1, (1, 10), "A", "3-5-2")
}

#[test]
fn the_most_used_formation_is_kept_and_receptions_are_counted_before_the_filter() {
    let most_used = |data: &mut DataConfig| data.formation = Some("most-used".into());
    let rows = &load_with(&with_a_change_of_formation(), Clock::InPlay, most_used).unwrap()[0];
    assert_eq!(rows.formation.as_deref(), Some("3-5-2"));
    assert_eq!(rows.positions.join(" "), THREE_FIVE_TWO);
    assert_eq!(rows.passes[0].received_in_match[10], 1);
    assert_eq!(
        rows.audit.to_string(),
        "1 match, 3 of 5 passes kept; the formation filter left out 40.0%"
    );
}

#[test]
fn a_formation_may_be_named_or_any() {
    let kept = |formation: &str| {
        let choose = |data: &mut DataConfig| {
            (data.teams, data.formation) = (vec!["a".into()], Some(formation.into()));
        };
        load_with(&with_a_change_of_formation(), Clock::InPlay, choose)
            .map(|teams| teams[0].passes.len())
    };
    assert_eq!((kept("442").unwrap(), kept("any").unwrap()), (2, 5));
    assert!(refusal(kept("4-3-3")).contains("its formations are 3-5-2, 4-4-2"));
    assert!(refusal(kept("4-4-3")).contains("`4-4-3` is not a formation"));
}

#[test]
fn a_clubs_opponents_are_skipped_unless_named() {
    let against = |id: u32| {
        game(id, &format!("1 {id} A.GK pass false\n 1 9 B.GK pass false"))
            .replace(",B,", &format!(",Rival {id},"))
    };
    let table: String = (1..=4).map(against).collect();
    let names = |teams: Vec<TeamRows>| teams.into_iter().map(|rows| rows.team).collect::<Vec<_>>();
    assert_eq!(names(load(&table, Clock::InPlay)), ["A"]);
    let named =
        |name: &str| load_with(&table, Clock::InPlay, |data| data.teams = vec![name.into()]);
    assert_eq!(names(named("RÍVAL 2").unwrap()), ["Rival 2"]);
    assert!(refusal(named("Rivl 3")).contains("did you mean `Rival 3`?"));
}

#[test]
fn a_blocked_pass_ends_at_the_next_touch_or_three_metres_towards_goal() {
    let blocked = "1,1,1,A,A.RW,pass,false,,,,,90,60,,\n1,1,2,B,B.LWB,block,,,,,,13,9,,\n\
                   1,1,20,A,A.CF,pass,false,,,,,97,40,,\n1,1,22,A,,ball_out,,,,,,,,,\n";
    let rows = &load(&(game(1, "1 40 B.GK pass false") + blocked), Clock::InPlay)[0];
    assert_eq!(rows.passes[0].end, Point { x: 92.0, y: 59.0 });
    assert!(rows.passes[1].end.distance(Point { x: 99.4, y: 38.2 }) < 1e-12);
    assert_eq!(rows.audit.counts.inferred_end, 2);
}

#[test]
fn a_spell_that_no_event_locates_takes_its_slots_place_and_is_counted() {
    let back_pass = "1,1,1,A,A.RB,pass,true,A.GK,,,,30,60,,\n1,1,4,A,A.GK,clearance,,,,,,,,,\n";
    let rows = &load(&(game(1, "1 40 B.GK pass false") + back_pass), Clock::InPlay)[0];
    let keeper = rows.spells.iter().find(|spell| position(rows, spell.holder) == "GK").unwrap();
    assert_eq!(keeper.holder.moment.place, Some(Point { x: 5.0, y: 34.0 }));
    assert_eq!(rows.audit.inferred_spell_places, 1);
    assert!(rows.audit.to_string().ends_with("1 places of spells"), "{}", rows.audit);
}

#[test]
fn a_users_graph_replaces_the_reconstruction() {
    let positions: Vec<String> = FOUR_FOUR_TWO.split(' ').map(str::to_owned).collect();
    let chain: Vec<[String; 2]> =
        positions.windows(2).map(|pair| [pair[0].clone(), pair[1].clone()]).collect();
    let with = |pairs: &[[String; 2]]| {
        load_with(&game(1, SCRIPT), Clock::InPlay, |data| {
            data.graphs = [("4-4-2".into(), pairs.to_vec())].into()
        })
    };
    assert_eq!(
        with(&chain).unwrap()[0].lineups[0].graph_distance[2],
        [2, 1, 0, 1, 2, 3, 4, 5, 6, 7, 8]
    );
    assert!(refusal(with(&chain[..8])).contains("no path leads from GK to SS, CF"));
}

#[test]
fn the_sample_can_inform_every_term() {
    let teams = rows::load(&config(&sample()), Clock::InPlay, &Progress::default()).unwrap().teams;
    assert_eq!(teams.len(), 4);
    for rows in &teams {
        let count = |sign| {
            rows.passes.iter().filter(|pass| pass.holder.goal_difference.signum() == sign).count()
        };
        assert!(rows.passes.len() > 2000 && count(1) > 100 && count(-1) > 100, "{}", rows.team);
    }
    assert!(teams.iter().flat_map(|rows| &rows.lineups).any(|lineup| lineup.positions.len() == 10));
}
