//! The native log density and gradient against Stan's.

use passflow::design::{Design, Response};
use passflow::fit::{Model, load_teams};
use passflow::infer::Density;
use passflow::progress::Progress;
use passflow::report::check_text;
use passflow::rows::TeamRows;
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

/// Each kind of term, in a module of each family. `number` and `other` are covariates of that module.
fn every_term(number: &str, other: &str) -> String {
    format!(
        "['{number}', '(1 + {number} | id | player)', '(1 + {other} || position)', '(1 | match:position)', \
         '(0 + {number} + {other} | opponent)', 's({other})', 's(x, {other}, k = 8)', 's({number}, k = 5, by = position)']"
    )
}

/// Stan's pointwise log-likelihood at a raw point.
#[cfg(feature = "bridgestan")]
fn stans_log_likelihoods(model: &Model, program: &str, point: Vec<f64>) -> Vec<f64> {
    let data = model.stan_data(&[passflow::config::Generated::LogLik]).unwrap();
    let library =
        passflow::stan::Library::load(&compiler().library(program).unwrap(), &data, 1).unwrap();
    let row = library.constrainer(0).unwrap()(point).unwrap();
    let named = library.column_names().into_iter().zip(row);
    named.filter_map(|(name, value)| name.contains("_log_lik.").then_some(value)).collect()
}

#[cfg(not(feature = "bridgestan"))]
fn stans_log_likelihoods(_: &Model, _: &str, _: Vec<f64>) -> Vec<f64> {
    panic!("this test needs the bridgestan feature: run scripts/test")
}

#[test]
fn each_kind_of_term_agrees_in_each_family() {
    let rows = sample_team();
    let module =
        |name: &str, number, other| format!("{name}.covariates = {}\n", every_term(number, other));
    let (holding, success) =
        (module("holding", "width", "minute"), module("success", "length", "angle"));
    let receiver = module("receiver", "distance", "ball_distance");
    let with = |settings: String| {
        design(&rows, &format!("[model]\npreset = 'passing'\neffects = 'none'\n{settings}"))
    };
    let mut normal: Design = with(format!("modules = ['success']\n{success}"));
    let values = rows.passes.iter().map(|pass| (pass.end.x - pass.start.x) / 10.0).collect();
    normal.modules[0].submodel.response = Response::Normal { values };
    for design in [
        with(format!("{holding}{success}{receiver}")),
        with(format!("modules = ['holding']\nfamily = 'weibull'\n{holding}")),
        with(format!("modules = ['holding']\nfamily = 'exponential'\n{holding}")),
        normal,
    ] {
        let model = Model::new(design).unwrap();
        let program = model.stan_program().unwrap();
        let check = checked(&model, &program);
        println!("{}", check_text("every term", &check));
        assert!(check.passes());

        // The pointwise log-likelihood too.
        let point = model.native.metric().point(&vec![0.3; model.native.dim()]);
        let parameters = model.native.parameters_at(&point);
        let stans = stans_log_likelihoods(&model, &program, point);
        let ours: Vec<f64> = (0..model.design.modules.len())
            .flat_map(|index| model.native.model.log_likelihoods(index, &parameters))
            .collect();
        assert!(
            ours.len() == stans.len() && ours.iter().zip(stans).all(|(a, b)| (a - b).abs() < 1e-9)
        );
    }
}

#[test]
fn the_default_model_agrees_for_a_team_and_a_league() {
    assert_agrees(&sample_team(), "model.preset = 'passing'");
    let mut config = config(&format!("{WHOLE_PROCESS}preset = 'passing'\npooling = 'league'"));
    config.data.path = vec![in_project("data/sample")];
    let model = Model::of_teams(&load_teams(&config, &Progress::default()).unwrap().teams, &config)
        .unwrap();
    let check = checked(&model, &model.stan_program().unwrap());
    assert!(check.passes(), "{}", check_text("league", &check));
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
    let far = |size: f64| {
        (0..model.native.dim()).map(|i| if (13..23).contains(&i) { size } else { 0.1 }).collect()
    };
    let probe = Probe::new(&model.native, vec![far(0.0), far(300.0), far(-300.0)]);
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
    let points: Vec<Vec<f64>> = (1..4)
        .map(|k| {
            model
                .native
                .metric()
                .point(&(0..48).map(|i| f64::from(i * k).sin()).collect::<Vec<_>>())
        })
        .collect();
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
