//! Rows to design, on passes worked out on paper.

use passflow::design::{Column, Design, ModuleDesign, Response};
use passflow::events::Point;
use passflow::rows::{Holder, Lineup, Pass, Spell, TeamRows};
use passflow::verify::toy_rows;

use crate::support::{config, design};

/// Three passes by a team of three, which is down to two, in other slots, for the last.
fn three_passes() -> TeamRows {
    let holder = |lineup, slot, goal_difference| Holder {
        match_index: 0,
        lineup,
        slot,
        goal_difference,
        ..Holder::default()
    };
    let pass =
        |holder, [x, y]: [f64; 2], [to_x, to_y]: [f64; 2], air, receiver: Option<usize>| Pass {
            holder,
            start: Point { x, y },
            end: Point { x: to_x, y: to_y },
            air,
            success: receiver.is_some(),
            receiver,
            received_in_match: [4, 5, 6, 0, 0, 0, 0, 0, 0, 0, 0],
            received_in_season: [40, 50, 60, 0, 0, 0, 0, 0, 0, 0, 0],
            ..Pass::default()
        };
    let eleven = toy_rows(0, 0).lineups.remove(0);
    TeamRows {
        positions: ["GK", "CB", "CF"].map(str::to_owned).to_vec(),
        lineups: vec![
            Lineup {
                positions: vec![0, 1, 2],
                graph_distance: vec![vec![0, 1, 2], vec![1, 0, 1], vec![2, 1, 0]],
                ..eleven.clone()
            },
            Lineup {
                positions: vec![2, 0],
                graph_distance: vec![vec![0, 2], vec![2, 0]],
                ..eleven
            },
        ],
        spells: vec![
            Spell { holder: holder(0, 0, 0), seconds: 2.0, censored: false },
            Spell { holder: holder(1, 0, -1), seconds: 0.0, censored: true },
        ],
        passes: vec![
            pass(holder(0, 0, 0), [10.0, 30.0], [70.0, 19.0], true, Some(2)),
            pass(holder(0, 2, 2), [52.5, 0.0], [52.5, 8.0], false, None),
            pass(holder(1, 0, -1), [53.0, 4.0], [50.0, 0.0], false, Some(1)),
        ],
        ..toy_rows(0, 0)
    }
}

fn columns(module: &ModuleDesign) -> Vec<(&str, &[f64])> {
    let values = |column: &Column| &*column.values.iter().copied().collect::<Vec<_>>().leak();
    module.columns().iter().map(|column| (column.name.as_str(), values(column))).collect()
}

#[test]
fn holding_has_one_indicator_for_each_position_and_no_intercept() {
    let holding = &design(&three_passes(), "").modules[0];
    let expected: [(&str, &[f64]); 5] = [
        ("position[GK]", &[1., 0.]),
        ("position[CB]", &[0., 0.]),
        ("position[CF]", &[0., 1.]),
        ("winning", &[0., 0.]),
        ("losing", &[0., 1.]),
    ];
    assert_eq!(columns(holding), expected);
    assert!(
        matches!(holding.response(), Response::Duration { seconds, ended, .. } if *seconds == [2.0, 0.0] && *ended == [true, false])
    );
    assert!(holding.submodel.predictor.varying.is_empty());
    assert_eq!(
        design(&three_passes(), "model.holding.covariates = ['losing']").modules[0].columns()[0]
            .name,
        "intercept"
    );
}

#[test]
fn success_has_the_papers_covariates() {
    let success = &design(&three_passes(), "").modules[1];
    let expected: [(&str, &[f64]); 8] = [
        ("intercept", &[1., 1., 1.]),
        ("length", &[61., 8., 5.]),
        ("forward", &[1., 0., 0.]),
        ("start_half", &[0., 0., 1.]),
        ("end_third", &[1., 0., 0.]),
        ("air", &[1., 0., 0.]),
        ("winning", &[0., 1., 0.]),
        ("losing", &[0., 0., 1.]),
    ];
    assert_eq!(columns(success), expected);
    assert_eq!(*success.submodel.predictor.varying[0].level, [0, 2, 2]);
}

#[test]
fn a_choice_is_among_the_team_mates_on_the_pitch() {
    let settings = "model.receiver.covariates = ['graph_distance', 'passes_received', 'passes_received_season']";
    let receiver = &design(&three_passes(), settings).modules[2];
    let expected: [(&str, &[f64]); 3] = [
        ("graph_distance", &[1., 2., 2.]),
        ("passes_received", &[5., 6., 5.]),
        ("passes_received_season", &[50., 60., 50.]),
    ];
    assert_eq!(columns(receiver), expected);
    assert_eq!(*receiver.submodel.predictor.varying[0].level, [1, 2, 0]);
    assert!(
        matches!(receiver.response(), Response::Choice { first, chosen } if *first == [0, 2, 3] && *chosen == [1, 2])
    );
}

fn uninformed(rows: &TeamRows) -> Vec<String> {
    design(rows, "")
        .quantities()
        .iter()
        .filter(|quantity| !quantity.informed)
        .map(|quantity| quantity.label())
        .collect()
}

#[test]
fn terms_that_the_data_cannot_inform_are_marked() {
    let with_scores = |score: fn(i32) -> i32| {
        let mut rows = toy_rows(500, 1);
        let holders = rows
            .spells
            .iter_mut()
            .map(|spell| &mut spell.holder)
            .chain(rows.passes.iter_mut().map(|pass| &mut pass.holder));
        holders.for_each(|holder| holder.goal_difference = score(holder.goal_difference));
        rows
    };
    assert!(uninformed(&with_scores(|score| score)).is_empty());
    assert_eq!(
        uninformed(&with_scores(|score| score.max(0))),
        ["holding losing", "success losing"]
    );
    // Never level: only the sums of the intercept and each indicator are known.
    let never_level = uninformed(&with_scores(|score| if score == 0 { 1 } else { score }));
    assert_eq!(never_level[13..], ["success intercept", "success winning", "success losing"]);
}

#[test]
fn a_module_with_no_observations_is_refused() {
    let mut rows = three_passes();
    rows.passes.iter_mut().for_each(|pass| pass.receiver = None);
    let config = config("");
    let error = Design::new(&rows, &config.model, config.priors).unwrap_err().to_string();
    assert!(error.starts_with("Simulated has no completed pass with a known receiver"), "{error}");
}
