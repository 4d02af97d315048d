//! The native log density and gradient against Stan's.

use passflow::fit::{Model, load_teams};
use passflow::progress::Progress;
use passflow::report::check_text;
use passflow::rows::TeamRows;
use passflow::sample::Density;
use passflow::stan::Executable;
use passflow::verify::{Check, Probe, check};

use crate::support::{WHOLE_PROCESS, config, design, in_project, season, serie_a};
use crate::{SUBSETS, compiler};

fn checked(model: &Model, program: &str) -> Check {
    check(model, Some((&compiler(), program)), &config("").sampler).unwrap()
}

fn assert_agrees(rows: &TeamRows, settings: &str) {
    let model = Model::new(design(rows, settings)).unwrap();
    let check = checked(&model, &model.stan_program().unwrap());
    assert!(
        check.passes() && check.regions.iter().all(|region| region.stan.is_some()),
        "{}",
        check_text(settings, &check)
    );
}

fn team(path: std::path::PathBuf, settings: &str) -> TeamRows {
    let mut config = config(settings);
    config.data.path = vec![path];
    load_teams(&config, &Progress::default()).unwrap().teams.remove(0)
}

fn sample_team() -> TeamRows {
    team(in_project("data/sample"), "")
}

#[test]
fn every_subset_of_modules_agrees_on_the_sample() {
    let rows = sample_team();
    SUBSETS
        .iter()
        .for_each(|modules| assert_agrees(&rows, &format!("model.modules = [{modules}]")));
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn every_subset_of_modules_agrees_on_a_real_season() {
    // Every formation, so that line-ups differ and some have ten men.
    let rows = team(serie_a(), "data = { teams = 'Juventus', formation = 'any' }");
    SUBSETS
        .iter()
        .for_each(|modules| assert_agrees(&rows, &format!("model.modules = [{modules}]")));
}

#[test]
fn other_covariates_priors_and_no_effects_agree() {
    let rows = sample_team();
    assert_agrees(
        &rows,
        "model = { holding.covariates = [], success.covariates = [], receiver.covariates = [] }",
    );
    assert_agrees(&rows, "priors = { coefficient_sd = 0.1, effect_sd_rate = 5, lkj = 1 }");
    assert_agrees(
        &rows,
        "model = { effects = 'none', success.covariates = ['position'], receiver.covariates = ['position', 'passes_received_season'] }",
    );
}

fn assert_whole_process_agrees(path: std::path::PathBuf, teams: &str) {
    let own_terms = "success.covariates = ['position', 'zone', 'poly(minute, 2):home']\nsuccess.priors.zone = { mean = -0.5, sd = 0.3 }\nmissing = 'drop'";
    for variant in [
        "pooling = 'league'",
        "pooling = 'league'\nfamily = 'weibull'",
        &format!("family = 'weibull'\n{own_terms}"),
    ] {
        let mut config = config(&format!("data.teams = [{teams}]\n{WHOLE_PROCESS}{variant}"));
        config.data.path = vec![path.clone()];
        let data = load_teams(&config, &Progress::default()).unwrap();
        let model = Model::of_teams(data.fits(&config)[0].1, &config).unwrap();
        let check = checked(&model, &model.stan_program().unwrap());
        assert!(check.passes(), "{}", check_text(variant, &check));
    }
}

#[test]
fn the_whole_process_agrees_on_the_sample() {
    assert_whole_process_agrees(in_project("data/sample"), "");
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn the_whole_process_agrees_on_two_real_teams() {
    assert_whole_process_agrees(serie_a(), "'Benevento', 'Crotone'");
}

#[test]
fn a_program_with_one_broken_term_fails() {
    let model = Model::new(season(1000, 0.4, "")).unwrap();
    let program = model.stan_program().unwrap();
    let broken = program.replace(
        "target += exponential_lpdf(effect_sd | effect_sd_rate)",
        "target += exponential_lpdf(effect_sd | 1.0001 * effect_sd_rate)",
    );
    assert_ne!(broken, program);
    assert!(checked(&model, &program).passes());
    assert!(checked(&model, &broken).regions.iter().all(|region| !region.passes()));
}

#[test]
fn both_sides_agree_where_exp_would_overflow() {
    let model = Model::new(season(300, 0.4, "")).unwrap();
    // The success and receiver coefficients are entries 13 to 22.
    let far = |sds: f64| {
        (0..model.native.dim()).map(|i| if (13..23).contains(&i) { sds } else { 0.1 }).collect()
    };
    let probe = Probe::new(&model.native, vec![far(0.0), far(1e4), far(-1e4)]);
    let errors = probe
        .against_stan(&compiler(), &model.stan_program().unwrap(), &model.stan_data(&[]).unwrap())
        .unwrap();
    assert!(Probe::worst(&errors).is_within_tolerance(), "{errors:?}");
}

/// The route of a build without the `bridgestan` feature.
#[test]
fn the_executable_gives_the_native_density_with_the_same_constant() {
    let model = Model::new(season(300, 0.4, "")).unwrap();
    let executable = Executable::new(
        compiler().executable(&model.stan_program().unwrap()).unwrap(),
        &model.stan_data(&[]).unwrap(),
    )
    .unwrap();
    let points: Vec<Vec<f64>> =
        (1..4).map(|k| (0..48).map(|i| f64::from(i * k).sin()).collect()).collect();
    let answers = executable.gradients(&points).unwrap();
    assert_eq!(answers.len(), points.len());
    for (point, (density, gradient)) in points.iter().zip(answers) {
        let mut native = vec![0.0; 48];
        assert!(
            (model.native.log_density_gradient(point, &mut native) / density - 1.0).abs() < 1e-12
        );
        assert!(native.iter().zip(gradient).all(|(ours, stans)| (ours - stans).abs() < 1e-9));
    }
}
