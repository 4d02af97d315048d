//! Groups and smooths: how they are written, what they build, and what is refused.

use anyhow::Result;
use passflow::config::Config;
use passflow::design::{Design, Frozen, Module, Role, Situation, Term};
use passflow::fit::Model;
use passflow::infer::random_stream;
use passflow::progress::Progress;
use passflow::rows::{Dataset, TeamRows};
use passflow::verify::toy_rows;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use statrs::statistics::Statistics;

use crate::support::{config, design, in_project};

fn built(rows: &TeamRows, module: &str, terms: &str) -> Result<Design> {
    let settings = format!(
        "[model]\nmodules = ['{module}']\neffects = 'none'\nmatch_effects = false\n{module}.covariates = [{terms}]"
    );
    let config: Config = toml::from_str(&settings)?;
    Design::new(rows, &config.model, config.priors)
}

fn labels(design: &Design, role: Role) -> Vec<String> {
    design.quantities().iter().filter(|one| one.role == role).map(|one| one.label()).collect()
}

#[test]
fn terms_are_read_as_lme4_brms_and_mgcv_write_them() {
    for (typed, read) in [
        ("(1|match)", "(1 | match)"),
        (" ( Air | Player ) ", "(1 + air | player)"),
        ("(0+log(length):air||team:position)", "(0 + log(length):air || team:position)"),
        ("(air - 1 | player)", "(0 + air | player)"),
        ("(-1 + air | player)", "(0 + air | player)"),
        ("(1|p|player)", "(1 | p | player)"),
        ("S(x, y, by = Team, k = 12)", "s(x,y,k=12,by=team)"),
        ("s(log1p(length))", "s(log1p(length))"),
    ] {
        let term = Term::try_from(typed.to_owned()).unwrap();
        assert_eq!(
            (term.to_string(), Term::try_from(read.to_owned()).unwrap()),
            (read.to_owned(), term)
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..ProptestConfig::default() })]

    /// A stored config holds the text, and must give the same model again.
    #[test]
    fn whatever_is_accepted_reads_back_the_same(text in r"(\(|s\()?(\(|\)|\||\+|:|,| |0|1|-|air|x|by=|k=9|log\(|match|é){0,8}\)?") {
        if let Ok(term) = Term::try_from(text) {
            prop_assert_eq!(Term::try_from(term.to_string()).unwrap(), term);
        }
    }
}

#[test]
fn a_faulty_term_is_named_with_its_cause() {
    let (rows, wide) = (toy_rows(1300, 1), "(1 + position | match)");
    for (module, term, cause) in [
        ("success", "1 | match", "not one term in parentheses"),
        ("success", "(1 | match) + (1 | player)", "not one term in parentheses"),
        ("success", "(1 | )", "does not name one group"),
        ("success", "(1 | team/player)", "does not name one group"),
        ("success", "(0 | match)", "nothing that varies"),
        ("success", "(1 | mach)", "did you mean `match`?"),
        ("success", "(1 + ari | match)", "did you mean `air`?"),
        ("success", "(1 | team)", "has only one level, Simulated"),
        ("success", "(1 | pair)", "not a group of `success`"),
        ("success", "player", "write `(1 | player)`"),
        ("success", wide, "11 correlated terms, and the limit is 10"),
        ("success", "s(air)", "cannot bend"),
        ("success", "s(position)", "cannot bend"),
        ("success", "s(x,y,length)", "one or two covariates"),
        ("success", "s(length,k=2)", "from 4 to 100"),
        ("success", "s(length,bs=cr)", "takes only `by` and `k`"),
        ("success", "te(x,y)", "write it like `s(length)`"),
        ("receiver", "(1 | match)", "cancels out of the choice"),
        ("receiver", "s(goal_difference)", "cancels out of the choice"),
    ] {
        let error = format!("{:#}", built(&rows, module, &format!("'{term}'")).unwrap_err());
        assert!(error.contains(cause) && error.contains(&format!("`{term}`")), "{term}: {error}");
    }
    let twice = built(&rows, "success", "'(1 | player)', '(1 + air | player)'").unwrap_err();
    assert!(twice.to_string().contains("repeats a part of `(1 | player)`"), "{twice}");
    let crowded = "'(1 | match:player:length)', '(1 + position || length:end_x)'";
    let error = built(&toy_rows(20_000, 1), "success", crowded).unwrap_err();
    let error = format!("{error:#}");
    assert!(
        error.contains("with `(1 + position || length:end_x)`")
            && error.contains("limit is 200000"),
        "{error}"
    );
}

#[test]
fn an_id_joins_modules_and_a_double_bar_parts_terms() {
    let settings = "[model]\neffects = 'none'\nholding.covariates = ['(1 | a | player)']\n\
        success.covariates = ['(1 + air | a | player)', '(1 + air || match)']\nreceiver.covariates = ['(1 + distance | match)']";
    let design = design(&toy_rows(900, 1), settings);
    assert_eq!(
        labels(&design, Role::Correlation),
        [
            "success cor[intercept,air|player]",
            "effects cor[holding intercept,success intercept|player]",
            "effects cor[holding intercept,success air|player]"
        ]
    );
    // A match's intercept is the same for all candidates.
    assert_eq!(labels(&design, Role::Sd).last().unwrap(), "receiver sd[distance|match]");
    assert_eq!(
        design.blocks.iter().map(|one| (one.block.levels, one.block.terms)).collect::<Vec<_>>(),
        [(11, 3), (3, 2), (3, 1)]
    );
}

#[test]
fn match_effects_follow_the_covariates_and_give_way_to_the_users_own() {
    let sds = |passes, terms: &str| {
        let settings = format!(
            "model = {{ preset = 'passing', effects = 'none', modules = ['M2'], success.covariates = [{terms}] }}"
        );
        labels(&design(&toy_rows(passes, 1), &settings), Role::Sd).join(" ").replace("success ", "")
    };
    assert_eq!(sds(900, "'air', 'position'"), "sd[intercept|match] sd[air|match]");
    assert_eq!(
        sds(900, "'air', 'length', '(1 + air | match)'"),
        "sd[intercept|match] sd[air|match] sd[length|match]"
    );
    assert_eq!(sds(300, "'air'"), "");
}

#[test]
fn a_player_is_one_level_at_two_clubs_and_a_match_is_two() {
    let mut config = config(
        "[model]\npooling = 'league'\nmodules = ['M2']\neffects = 'none'\nsuccess.covariates = ['(1 | player)', '(1 | match)', '(1 | opponent)']",
    );
    config.data.path = vec![in_project("data/sample")];
    let Dataset { mut teams, matches, .. } = Dataset::read(&config, &Progress::default()).unwrap();
    let levels = |teams: &[TeamRows]| -> Vec<usize> {
        let design = Design::of_teams(teams, &config.model, config.priors).unwrap();
        design.blocks.iter().map(|one| one.levels.len()).collect()
    };
    let before = levels(&teams);
    assert_eq!(before[1..], [2 * matches.len(), teams.len()]);
    teams[1].player_ids[0] = teams[0].player_ids[0].clone();
    assert_eq!(levels(&teams)[0], before[0] - 1);
}

#[test]
fn a_situation_has_its_fitted_predictor_and_a_new_level_is_drawn_from_its_population() {
    let mut rows = toy_rows(1200, 1);
    let design = built(
        &rows,
        "success",
        "'poly(length, 2)', '(1 + air | match)', 's(end_x, end_y, by = position)'",
    )
    .unwrap();
    let (model, frozen) = (design.model(), Frozen::new());
    let parameters = model.draw_prior(&mut random_stream(1, 0));
    let situations = Situation::observations(Module::Success, &rows);
    for (situation, fitted) in situations.iter().zip(model.predictors(0, &parameters)).step_by(37) {
        assert!(
            (design.row(0, situation, &frozen).unwrap().predictor(&parameters, 1) - fitted).abs()
                < 1e-9
        );
    }

    rows.matches[0].id = "another".to_owned();
    let at = rows.passes.iter().position(|pass| pass.air).unwrap();
    let row = design.row(0, &Situation::observations(Module::Success, &rows)[at], &frozen).unwrap();
    let drawn: Vec<f64> = (0..20_000)
        .map(|seed| row.predictor(&parameters, seed) - row.fitted(&parameters))
        .collect();
    let by_match = &parameters.blocks[0];
    let [a, b] = [by_match.sd[0], by_match.sd[1]];
    let sd = (a * a + b * b + 2.0 * a * b * by_match.correlation(0, 1)).sqrt();
    assert!(
        (drawn.iter().std_dev() / sd - 1.0).abs() < 0.02 && drawn.iter().mean().abs() < 0.03 * sd
    );
}

#[test]
fn curves_find_the_shape_that_made_the_data() {
    let (mut rows, mut rng) = (toy_rows(12_000, 1), random_stream(2, 0));
    let hump = |x: f64| -((x - 50.0) / 35.0).powi(2);
    rows.passes.iter_mut().for_each(|pass| {
        pass.success = rng.random_bool(1.0 / (1.0 + (-1.5 - hump(pass.end.x)).exp()))
    });
    for term in ["'s(end_x)'", "'poly(end_x, 2)'", "'s(end_x, end_y)'"] {
        let model = Model::new(built(&rows, "success", term).unwrap()).unwrap();
        let fit = model.fit(&config(""), &Progress::default()).unwrap();
        assert!(
            fit.summary
                .estimates
                .iter()
                .all(|one| one.quantity.term == "intercept" || one.quantity.role == Role::Sd)
        );
        let means = fit.summary.all().map(|one| (one.quantity.place.unwrap(), one.mean));
        let (centre, curve) =
            (model.native.model.parameters_from(means).unwrap(), model.design.curves().remove(0));
        let across = curve.rows.len() / curve.axes[0].1.len();
        let gaps = curve
            .rows
            .iter()
            .enumerate()
            .map(|(at, row)| row.fitted(&centre) - hump(curve.axes[0].1[at / across]));
        // The hump itself has an SD of 0.7.
        assert!(gaps.clone().std_dev() < 0.15, "{term}: {}", gaps.std_dev());
    }
}
