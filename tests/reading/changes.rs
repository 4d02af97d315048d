//! Losses, turnovers, history and the user's own columns, on matches worked out on paper.

use anyhow::Result;
use passflow::config::Config;
use passflow::design::{Design, ModuleDesign, Response};
use passflow::events::Point;
use passflow::progress::Progress;
use passflow::rows::{Dataset, TeamRows};

use crate::rows::{SCRIPT, position, spells};
use crate::support::*;

/// `files` has the table first.
fn load(files: &[(&str, &str)], settings: &str) -> Result<(Vec<TeamRows>, Config)> {
    let folder = folder_with(files);
    let path = folder.path().join("fit.toml");
    std::fs::write(&path, format!("data.path = '{}'\n{settings}", files[0].0))?;
    let config = Config::read(&path)?;
    Ok((Dataset::read(&config, &Progress::default())?.teams, config))
}

fn teams(script: &str, settings: &str) -> Vec<TeamRows> {
    load(&[("table.csv", &(HEADER.to_owned() + &game(1, script)))], settings).unwrap().0
}

fn first_module(files: &[(&str, &str)], settings: &str) -> Result<ModuleDesign> {
    let (teams, config) = load(files, settings)?;
    Ok(Design::new(&teams[0], &config.model, config.priors)?.modules.remove(0))
}

fn values(module: &ModuleDesign, term: &str) -> Vec<f64> {
    let column = module.columns().iter().find(|column| column.name == term).expect(term);
    column.values.iter().copied().collect()
}

fn losers(rows: &TeamRows) -> Vec<&str> {
    let failures = rows.passes.iter().filter(|pass| !pass.success);
    failures.map(|pass| position(rows, pass.holder)).collect()
}

fn winners(rows: &TeamRows) -> (Vec<&str>, usize) {
    let winners = rows.turnovers.iter().map(|turnover| position(rows, turnover.holder));
    (winners.collect(), rows.audit.turnovers_not_won_in_play)
}

#[test]
fn with_all_changes_a_lost_duel_and_a_shot_end_their_spells_and_a_foul_won_does_not() {
    let teams = teams(SCRIPT, "model.changes = 'all'");
    assert_eq!(spells(&teams[0])[3..6], ["CF 2 0", "GK 2 1", "LCMF 3+ 1"]);
    assert_eq!(spells(&teams[1]), ["LWB 2 0", "SS 2 0", "DMF 3+ -1", "GK 3 -1"]);
    assert_eq!(losers(&teams[0]), ["RW", "CF", "RB"]);
    assert_eq!(losers(&teams[1]), ["SS", "CB", "GK"]);
    assert_eq!(teams[0].audit.other_losses, 1);
}

#[test]
fn a_teams_turnovers_are_the_opponents_failures_that_it_wins_in_play() {
    let of_passes = teams(SCRIPT, "model.modules = ['turnover']");
    assert_eq!(winners(&of_passes[0]), (vec!["GK", "CF"], 0));
    assert_eq!(winners(&of_passes[1]), (vec!["LWB"], 1));
    let of_all = teams(SCRIPT, "model = { modules = ['turnover'], changes = 'all' }");
    assert_eq!(winners(&of_all[0]), (vec!["LCB", "GK", "CF"], 0));
    assert_eq!(winners(&of_all[1]), (vec!["LWB"], 2));

    // A's right winger has the slot (58, 61), and passes from (40, 30).
    let turnover = &of_all[1].turnovers[0];
    assert_eq!(turnover.loser, Some(Point { x: 47.0, y: 7.0 }));
    assert_eq!(turnover.holder.moment.place, Some(Point { x: 65.0, y: 38.0 }));
    assert_eq!(of_all[0].turnovers[2].won_in_match, [1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn without_restarts_the_team_gap_runs_between_passes_in_open_play() {
    let teams = teams(SCRIPT, "model = { clock = 'team-gap', restarts = false }");
    assert_eq!(spells(&teams[0]), ["RW 5 0", "LCB 8 0", "GK 75 1", "LCMF 0 1", "RB 43 1"]);
    assert_eq!((spells(&teams[1]).len(), teams[1].audit.counts.dropped_restart), (0, 3));
}

const ONE_TWO: &str = "
    1  1 A.GK pass true  A.LB
    1  3 A.LB pass true  A.GK
    1  5 A.GK pass true  A.LB
    1  7 B.CF pass false
    2 60 A.LB pass true  A.GK";

#[test]
fn history_counts_earlier_passes_between_the_pair_and_a_loss_ends_a_one_two() {
    let rows = &teams(ONE_TWO, "")[0];
    let with_the_other = rows.passes.iter().map(|pass| {
        let (links, other) = (pass.links, 1 - pass.holder.slot);
        (links.passed_to[other], links.received_from[other], links.last_passer)
    });
    let expected = [(0, 0, None), (0, 1, Some(0)), (1, 1, Some(1)), (1, 2, None)];
    assert_eq!(with_the_other.collect::<Vec<_>>(), expected);
    assert_eq!(rows.passes[3].holder.moment.minute, 46.0);
}

/// The match `ONE_TWO`, with two more columns that have these cells for its five events.
fn with_columns(cells: [&str; 5]) -> String {
    let table = game(1, ONE_TWO);
    let (lineups, events) = table.lines().partition::<Vec<_>, _>(|line| line.contains("lineup"));
    let lineups = lineups.iter().map(|line| format!("{line},,\n"));
    let events = events.iter().zip(cells).map(|(line, cells)| format!("{line},{cells}\n"));
    HEADER.replace('\n', ",Ball Speed,foot\n") + &lineups.chain(events).collect::<String>()
}

const OWN: &str = "model.modules = ['M2']\nmodel.success.covariates = ['log(Ball Speed)', 'foot']";

#[test]
fn the_users_columns_are_numbers_or_factors() {
    let table = with_columns(["1,right", "2,left", "4,right", ",", "8,head"]);
    let module = first_module(&[("table.csv", &table)], OWN).unwrap();
    assert_eq!(values(&module, "log(ball_speed)"), [1.0, 2.0, 4.0, 8.0].map(f64::ln));
    assert_eq!(values(&module, "foot[left]"), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(values(&module, "foot[right]"), [1.0, 0.0, 1.0, 0.0]);
    assert_eq!(module.columns().len(), 4);
}

#[test]
fn a_missing_value_is_an_error_or_a_counted_drop() {
    let table = with_columns(["1,right", ",left", "4,right", ",", "8,head"]);
    let message = refusal(first_module(&[("table.csv", &table)], OWN));
    let place = "`ball_speed` has no value in 1 of A's 4 observations, first for A.LB in minute 1 of match 1";
    assert!(message.contains(place) && message.contains("fit.toml, line 3"), "{message}");
    let settings = format!("{OWN}\nmodel.missing = 'drop'");
    let module = first_module(&[("table.csv", &table)], &settings).unwrap();
    assert_eq!((module.dropped, module.response().observations()), (1, 3));

    let plain = OWN.replace("log(Ball Speed)", "ball_speed");
    for (cells, settings, cause) in [
        ("0,left", OWN, "no value where `ball_speed` is 0"),
        ("fast,left", OWN, "needs numbers, and `ball_speed` has text"),
        ("fast,left", &plain, "mixes numbers with text, such as `fast`"),
        ("3e9,left", &plain, "write `standardise(ball_speed)`"),
    ] {
        let table = with_columns(["1,right", cells, "4,right", ",", "8,head"]);
        let message = refusal(first_module(&[("table.csv", &table)], settings));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn distances_come_from_the_latest_locations_and_else_from_the_formation() {
    let table = HEADER.to_owned() + &game(1, ONE_TWO);
    let model = "model = { modules = ['M3'], receiver.covariates = ['distance'] }";
    let of_choices = |module: &ModuleDesign| -> Vec<f64> {
        let Response::Choice { chosen, .. } = module.response() else { panic!("it is a choice") };
        chosen.iter().map(|&row| module.columns()[0].values[row]).collect()
    };
    // The slots are (5, 34) and (30, 7).
    let by_slots = first_module(&[("table.csv", &table)], model).unwrap();
    assert_eq!(of_choices(&by_slots), [1354f64.sqrt(); 4]);

    let averages: String =
        FOUR_FOUR_TWO.split(' ').map(|at| format!("a;a.{at};10;20;;;\n")).collect();
    let snapshots = "A;A.LB;13;24;1;1;0\nA;A.LB;10;22,5;1;1;4\n";
    let locations = format!("Team;Player;x;y;Match ID;period;seconds\n{averages}{snapshots}");
    let settings = format!("{model}\ndata.locations = 'at.csv'");
    let with =
        |locations: &str| first_module(&[("table.csv", &table), ("at.csv", locations)], &settings);
    assert_eq!(of_choices(&with(&locations).unwrap()), [5.0, 5.0, 2.5, 2.5]);
    let lacking = refusal(with(&locations.replace("a.SS", "a.nobody")));
    assert!(
        lacking.contains("first for A.SS in minute 1")
            && lacking.contains("a row in `data.locations`"),
        "{lacking}"
    );
    let off = refusal(with(&locations.replace("13;24", "130;24")));
    assert!(off.contains("line 13: (130, 24) is off the pitch"), "{off}");
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn the_recommended_spec_has_every_value_for_every_real_team() {
    let spec = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/recommended.toml");
    let mut config = Config::read(spec.as_ref()).unwrap();
    config.data.path = vec![real_data("serie-a-2017-18")];
    config.data.formation = Some("any".to_owned());
    let teams = Dataset::read(&config, &Progress::default()).unwrap().teams;
    assert_eq!(teams.len(), 20);
    for rows in teams {
        let design = Design::new(&rows, &config.model, config.priors).unwrap();
        assert_eq!(design.modules[0].response().observations(), rows.spells.len());
    }
}
