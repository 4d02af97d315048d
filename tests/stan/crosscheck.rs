//! Each sampler's posterior against CmdStan's: on hard cases, and with faults put in on purpose.

use passflow::config::{Engine, Method};
use passflow::design::Design;
use passflow::fit::{Model, load_teams};
use passflow::infer::{Density, random_stream};
use passflow::posterior::Draws;
use passflow::progress::Progress;
use passflow::report::crosscheck_text;
use passflow::verify::{Difference, compare, critical_z, crosscheck};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::support::{
    Tilted, config, design, dropped_jacobian, request, sample_on, season, separated, serie_a,
};

fn assert_agreement(case: &str, design: Design, engines: &[Engine], methods: &[Method]) {
    let outcome = crosscheck(
        &Model::new(design).unwrap(),
        &config(""),
        engines,
        methods,
        &Progress::default(),
    )
    .unwrap();
    let doubts: Vec<&String> = outcome
        .comparisons
        .iter()
        .flat_map(|comparison| &comparison.doubt)
        .chain(&outcome.reference_doubt)
        .collect();
    println!("{}", crosscheck_text(case, &outcome));
    assert!(outcome.passes() && doubts.is_empty(), "{doubts:?}");
}

fn assert_auto_is_right(case: &str, design: Design) {
    assert_agreement(case, design, &[Engine::Native], &[Method::Auto]);
}

#[test]
fn every_engine_and_sampler_agrees() {
    assert_agreement(
        "1,000 passes",
        season(1000, 0.4, ""),
        &[Engine::Native, Engine::Bridgestan],
        &[Method::Blocks, Method::Nuts],
    );
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn auto_is_right_on_one_real_match() {
    let mut config = config("data = { teams = 'Juventus', formation = 'any' }");
    config.data.path = vec![serie_a()];
    let mut rows = load_teams(&config, &Progress::default()).unwrap().teams.remove(0);
    rows.passes.retain(|pass| pass.holder.match_index == 0);
    rows.spells.retain(|spell| spell.holder.match_index == 0);
    assert_auto_is_right("one match", design(&rows, ""));
}

#[test]
fn auto_is_right_on_200_passes() {
    assert_auto_is_right("200 passes", season(200, 0.4, ""));
}

#[test]
fn auto_is_right_when_a_covariate_separates_the_outcomes() {
    assert_auto_is_right("separation", separated(500));
}

#[test]
fn auto_is_right_for_a_team_that_never_trailed() {
    let mut design = season(500, 0.4, "");
    let losing = design
        .modules
        .iter_mut()
        .flat_map(|module| &mut module.submodel.predictor.columns)
        .filter(|column| column.name == "losing");
    losing.for_each(|column| column.values = column.values.iter().map(|_| 0.0).collect());
    assert_auto_is_right("never trailed", design);
}

#[test]
fn auto_is_right_when_the_true_effect_sds_are_zero() {
    assert_auto_is_right("effect SDs of 0", season(1000, 0.0, ""));
}

#[test]
fn auto_is_right_under_a_tight_prior() {
    assert_auto_is_right("prior SD 0.1", season(500, 0.4, "priors.coefficient_sd = 0.1"));
}

#[test]
fn auto_is_right_under_a_wide_prior() {
    assert_auto_is_right("prior SD 100", season(500, 0.4, "priors.coefficient_sd = 100"));
}

#[test]
fn auto_is_right_on_a_league_with_four_modules_and_weibull_times() {
    let design = passflow::verify::calibration_league(2, 200).unwrap();
    let mut rng = random_stream(3, 0);
    assert_auto_is_right(
        "league",
        design.replicate(&design.model().draw_prior(&mut rng), &mut rng),
    );
}

#[test]
fn blocks_is_right_on_a_league_with_players_of_few_passes() {
    let design = passflow::verify::calibration_squads(2, 800).unwrap();
    let mut rng = random_stream(3, 0);
    let design = design.replicate(&design.model().draw_prior(&mut rng), &mut rng);
    assert_agreement("squads", design, &[Engine::Native], &[Method::Blocks]);
}

#[test]
fn both_samplers_are_right_on_crossed_groups_with_slopes_and_smooths() {
    let design = passflow::verify::calibration_crossed(800).unwrap();
    let mut rng = random_stream(3, 0);
    let design = design.replicate(&design.model().draw_prior(&mut rng), &mut rng);
    assert_agreement("crossed", design, &[Engine::Native], &[Method::Blocks, Method::Nuts]);
}

#[test]
fn faults_are_caught() {
    let model = Model::new(season(200, 0.4, "")).unwrap();
    let reference = model
        .fit(&config("sampler = { engine = 'cmdstan', draws = 4000 }"), &Progress::default())
        .unwrap()
        .sampled
        .draws;
    let flagged = |draws: &Draws| -> Vec<Difference> {
        let differences = compare(&model.design.quantities(), draws, &reference).unwrap();
        let limit = critical_z(differences.len());
        differences.into_iter().filter(|difference| difference.z.abs() > limit).collect()
    };
    let request = request(Method::Blocks, 4000);
    let sound = sample_on(&model.native, &model, &request).draws;
    assert!(flagged(&sound).is_empty());

    let no_jacobian = sample_on(&Tilted(&model, &dropped_jacobian), &model, &request).draws;
    assert!(
        flagged(&no_jacobian)
            .iter()
            .any(|difference| difference.quantity.starts_with("effects sd"))
    );

    // Without the accept step, the draws are those of a normal approximation.
    let (metric, mut rng, places) =
        (model.native.metric(), random_stream(1, 1), model.native.model.places());
    let mut row = |_| {
        let standard: Vec<f64> =
            (0..model.native.dim()).map(|_| rng.sample(StandardNormal)).collect();
        let parameters = model.native.parameters_at(&metric.point(&standard));
        places.iter().map(|&place| parameters.get(place)).collect::<Vec<_>>()
    };
    let chains = (0..4).map(|_| (0..4000).flat_map(&mut row).collect()).collect();
    let names = places.iter().map(|&place| model.native.model.column_name(place)).collect();
    assert!(!flagged(&Draws::new(names, chains)).is_empty());

    let air = sound.names().iter().position(|name| name == "success_coef.6").unwrap();
    let mean = sound.column("success_coef.6").unwrap().concat().iter().sum::<f64>() / 16_000.0;
    for factor in [0.85, 1.15] {
        let stretch = |row: &[f64]| -> Vec<f64> {
            row.iter()
                .enumerate()
                .map(|(j, &x)| if j == air { mean + factor * (x - mean) } else { x })
                .collect()
        };
        let off = flagged(&Draws::new(
            sound.names().to_vec(),
            (0..4).map(|chain| sound.rows(chain).flat_map(stretch).collect()).collect(),
        ));
        assert!(
            off.iter().any(|difference| difference.statistic == "sd")
                && off.iter().all(|difference| difference.quantity == "success air"),
            "{off:?}"
        );
    }
}
