//! Whole rendered programs.

use passflow::stan::program;
use passflow::verify::toy_rows;

use crate::support::{design, in_project, league};

fn rendered(settings: &str) -> String {
    program(&design(&toy_rows(50, 1), settings)).unwrap()
}

#[test]
fn the_papers_program_is_the_one_in_the_stan_folder() {
    let path = in_project("stan/passing-process.stan");
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(&path, rendered("")).unwrap();
    }
    assert!(
        std::fs::read_to_string(path).unwrap() == rendered(""),
        "run the tests with INSTA_UPDATE=always, and review the change"
    );
}

#[test]
fn holding_alone() {
    insta::assert_snapshot!(rendered("model.modules = ['M1']"));
}

#[test]
fn slopes_and_smooths() {
    let terms = "['air', '(1 + air | player)', 's(length)', 's(end_x, end_y, by = position)']";
    insta::assert_snapshot!(rendered(&format!(
        "model = {{ modules = ['M2'], success.covariates = {terms} }}"
    )));
}

#[test]
fn a_league_with_four_modules_and_weibull_times() {
    insta::assert_snapshot!(program(&league(2, 200, "family = 'weibull'")).unwrap());
}

#[test]
fn the_default_model() {
    insta::assert_snapshot!(
        program(&design(&toy_rows(900, 1), "model.preset = 'passing'")).unwrap()
    );
}

#[test]
fn covariates_teams_and_priors_change_only_the_comments() {
    let code = |passes, settings: &str| -> Vec<String> {
        let text = program(&design(
            &toy_rows(passes, 1),
            &format!("model.preset = 'passing'\n{settings}"),
        ))
        .unwrap();
        text.lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .map(str::to_owned)
            .collect()
    };
    let others = "model.holding.covariates = ['poly(goal_difference, 2)']\npriors = { lkj = 1, effect_sd_rate = 3 }";
    assert_eq!(code(900, ""), code(1700, others));
    assert_ne!(code(900, ""), code(900, "model.match_effects = false"));
}
