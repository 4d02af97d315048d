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
fn success_with_one_effect() {
    insta::assert_snapshot!(rendered("model.modules = ['M2']"));
}

#[test]
fn receiver_without_effects() {
    insta::assert_snapshot!(rendered("model = { modules = ['M3'], effects = 'none' }"));
}

#[test]
fn a_league_with_four_modules_and_weibull_times() {
    insta::assert_snapshot!(program(&league(2, 200, "family = 'weibull'")).unwrap());
}
