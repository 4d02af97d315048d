//! Factors, products, transforms, priors for single terms, and designs that are refused.

use anyhow::Result;
use passflow::config::Config;
use passflow::design::{CATALOGUE, Design, GROUPS, ModuleDesign};
use passflow::fit::Model;
use passflow::progress::Progress;
use passflow::verify::toy_rows;

use crate::support::{config, design, in_project, league, season};

fn module(name: &str, settings: &str) -> Result<ModuleDesign> {
    let config: Config =
        toml::from_str(&format!("model.modules = ['{name}']\n[model.{name}]\n{settings}"))?;
    Ok(Design::new(&toy_rows(300, 1), &config.model, config.priors)?.modules.remove(0))
}

fn terms(module: &ModuleDesign) -> Vec<&str> {
    module.columns().iter().map(|column| column.name.as_str()).collect()
}

#[test]
fn transforms_and_products_have_their_values() {
    let listed = "covariates = ['Length', 'log(length):air', 'standardize(log1p(length))', 'poly(length, 2):forward']";
    let success = module("success", listed).unwrap();
    assert_eq!(
        terms(&success)[2..],
        [
            "log(length):air",
            "standardise(log1p(length))",
            "poly(length,2)[1]:forward",
            "poly(length,2)[2]:forward"
        ]
    );
    let passes = toy_rows(300, 1).passes;
    let lengths: Vec<f64> = passes
        .iter()
        .map(|pass| (pass.end.x - pass.start.x).hypot(pass.end.y - pass.start.y))
        .map(|metres| format!("{metres:.1}").parse().unwrap())
        .collect();
    let z_score = |f: fn(f64) -> f64, row: usize| {
        let mean = lengths.iter().map(|&x| f(x)).sum::<f64>() / 300.0;
        let variance = lengths.iter().map(|&x| (f(x) - mean).powi(2)).sum::<f64>() / 299.0;
        (f(lengths[row]) - mean) / variance.sqrt()
    };
    for (row, pass) in passes.iter().enumerate() {
        let (z, forward) = (z_score(|x| x, row), f64::from(pass.end.x > pass.start.x));
        let expected = [
            lengths[row].ln() * f64::from(pass.air),
            z_score(f64::ln_1p, row),
            z * forward,
            z * z * forward,
        ];
        for (column, expected) in success.columns()[2..].iter().zip(expected) {
            assert!((column.values[row] - expected).abs() < 1e-12, "{}", column.name);
        }
    }
}

#[test]
fn a_factor_drops_a_level_only_where_the_rest_of_the_model_stands_in_for_it() {
    let of = |name, listed: &str| {
        terms(&module(name, &format!("covariates = [{listed}]")).unwrap())
            .join(" ")
            .replace("factor(goal_difference)", "lead")
    };
    assert_eq!(of("success", "'factor(goal_difference)'"), "intercept lead[0] lead[1]");
    assert_eq!(
        of("success", "'factor(goal_difference):air'"),
        "intercept lead[-1]:air lead[0]:air lead[1]:air"
    );
    assert_eq!(
        of("success", "'air', 'factor(goal_difference):air'"),
        "intercept air lead[0]:air lead[1]:air"
    );
    assert!(of("receiver", "'position:winning'").starts_with("position[LB]:winning "));
}

#[test]
fn designs_that_are_not_identified_are_refused_with_their_columns_named() {
    for (name, settings, message) in [
        (
            "success",
            "covariates = ['air', 'length', 'standardise(length)']",
            "`intercept`, `length`, `standardise(length)` are collinear",
        ),
        (
            "receiver",
            "covariates = ['distance', 'winning']",
            "`winning` is the same for all candidates",
        ),
        ("success", "covariates = ['air:length', 'length:air']", "is listed twice"),
        ("success", "covariates = ['poly(length)']", "lacks a degree"),
        ("success", "covariates = ['log(position)']", "needs numbers"),
        ("success", "covariates = ['log(length']", "is not a covariate"),
        ("success", "covariates = ['pressure']", "since the data does not have it"),
        ("success", "priors.ari = { sd = 1 }", "did you mean `air`?"),
    ] {
        let error = format!("{:#}", module(name, settings).unwrap_err());
        assert!(error.contains(message), "{error}");
    }
    let error =
        toml::from_str::<Config>("model = { changes = 'all', success.covariates = ['air'] }")
            .unwrap_err();
    assert!(error.message().contains("`air` describes passes"));
}

#[test]
fn a_prior_for_a_column_goes_before_one_for_its_factor() {
    let holding = module(
        "holding",
        "priors = { position = { mean = -1, sd = 2 }, 'position[GK]' = { sd = 3 } }",
    )
    .unwrap();
    let prior = |j: usize| (holding.columns()[j].prior.mean, holding.columns()[j].prior.sd);
    assert_eq!([0, 1, 11].map(prior), [(0.0, 3.0), (-1.0, 2.0), (0.0, 10.0)]);
}

#[test]
fn a_tight_prior_on_one_term_combines_with_the_likelihood_as_normals_do() {
    let air = |settings: &str| {
        let fit = Model::new(season(4000, 0.4, settings))
            .unwrap()
            .fit(&config(""), &Progress::default())
            .unwrap();
        let estimate = fit.summary.get("success", "air").unwrap();
        (estimate.mean, estimate.sd)
    };
    let ((free, free_sd), (mean, sd)) =
        (air(""), air("model.success.priors.air = { mean = -1.4, sd = 0.1 }"));
    let precision = free_sd.powi(-2) + 100.0;
    assert!((mean - (free / free_sd.powi(2) - 140.0) / precision).abs() < 0.1 * sd, "{mean}");
    assert!((sd * precision.sqrt() - 1.0).abs() < 0.06, "{sd}");
}

#[test]
fn a_league_has_a_term_for_each_team_and_units_within_teams() {
    let design = league(2, 200, "effects = 'player'");
    assert_eq!(
        terms(&design.modules[0])[..3],
        ["team[Simulated 1]", "team[Simulated 2]", "position[LB]"]
    );
    assert_eq!(
        terms(&design.modules[1])[..3],
        ["team[Simulated 1]", "team[Simulated 2]", "length"]
    );
    assert!(design.modules.iter().all(|module| terms(module).contains(&"position[CF]")));
    assert_eq!(design.units[11].name, "Simulated 2:Number 1");
    assert_eq!([10, 11].map(|unit| design.units[unit].team), [0, 1]);
}

#[test]
fn weibull_times_below_the_resolution_count_as_half_of_it() {
    let mut rows = toy_rows(3, 1);
    for (times, expected) in
        [([0.0, 1.0, 4.0], [0.5, 1.0, 4.0]), ([0.0, 0.004, 0.3], [0.05, 0.05, 0.3])]
    {
        rows.spells.iter_mut().zip(times).for_each(|(spell, time)| spell.seconds = time);
        let design = design(&rows, "model = { modules = ['M1'], family = 'weibull' }");
        assert!(
            matches!(design.modules[0].response(), passflow::design::Response::Duration { seconds, .. } if *seconds == expected)
        );
    }
}

#[test]
fn the_docs_name_every_covariate() {
    let read = |page| std::fs::read_to_string(in_project(page)).unwrap();
    let docs = read("docs/covariates.md") + &read("docs/terms.md");
    for name in CATALOGUE.iter().map(|one| one.name).chain(GROUPS.iter().map(|one| one.name)) {
        assert!(docs.contains(&format!("`{name}`")), "{name}");
    }
}
