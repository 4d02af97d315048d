//! Three engines, one result format.

use std::collections::BTreeSet;

use passflow::design::Response;
use passflow::fit::Model;
use passflow::posterior::Draws;
use passflow::progress::Progress;
use passflow::verify::toy_rows;

use crate::support::{config, design, league, season};

fn draws(model: &Model, settings: &str) -> Draws {
    model.fit(&config(settings), &Progress::default()).unwrap().sampled.draws
}

/// Without the sampler's own, and those that only serve Stan's sampler.
fn variables(draws: &Draws) -> BTreeSet<&String> {
    let is_model =
        |name: &&String| !["__", "_raw.", "_cor_chol."].iter().any(|part| name.contains(part));
    draws.names().iter().filter(is_model).collect()
}

#[test]
fn blocks_makes_the_same_draws_from_either_density() {
    let one_effect = design(&toy_rows(1000, 1), "model.modules = ['M1', 'M2']");
    for design in [season(1000, 0.4, ""), one_effect, league(2, 200, "family = 'weibull'")] {
        let model = Model::new(design).unwrap();
        let [native, stan] = ["native", "bridgestan"].map(|engine| {
            draws(
                &model,
                &format!(
                    "sampler = {{ engine = '{engine}', method = 'blocks', max_draws = 1000 }}"
                ),
            )
        });
        for name in native.names() {
            let [ours, stans] = [&native, &stan].map(|draws| draws.column(name).unwrap().concat());
            assert!(
                ours.iter().zip(stans).all(|(a, b)| (a - b).abs() <= 1e-9 * a.abs().max(1.0)),
                "{name}"
            );
        }
    }
}

#[test]
fn cmdstan_has_the_same_variables() {
    let model = Model::new(season(200, 0.4, "")).unwrap();
    let short = "draws = 20, max_draws = 20, warmup = 100";
    let [native, stan] = ["native", "cmdstan"]
        .map(|engine| draws(&model, &format!("sampler = {{ engine = '{engine}', {short} }}")));
    assert_eq!(variables(&native), variables(&stan));
}

/// The sum of the columns of `variables` at each draw.
fn totals(draws: &Draws, variables: &[&str]) -> Vec<f64> {
    let is_wanted: Vec<bool> = draws
        .names()
        .iter()
        .map(|name| variables.contains(&name.split('.').next().unwrap()))
        .collect();
    let rows = (0..draws.chains()).flat_map(|chain| draws.rows(chain));
    rows.map(|row| {
        row.iter().zip(&is_wanted).filter(|(_, wanted)| **wanted).map(|(value, _)| value).sum()
    })
    .collect()
}

#[test]
fn generated_quantities_add_up_to_the_density_and_resemble_the_data() {
    let model = Model::new(season(400, 0.4, "")).unwrap();
    let generate = "stan.generate = ['log_lik', 'log_prior', 'replicates']";
    let [native, draws] = ["native", "bridgestan"]
        .map(|engine| draws(&model, &format!("sampler.engine = '{engine}'\n{generate}")));
    assert_eq!(variables(&native), variables(&draws));

    // Stan's log-likelihood and the native prior make up the density.
    let likelihoods = totals(&draws, &["holding_log_lik", "success_log_lik", "receiver_log_lik"]);
    let (parameters, lp) = (
        model.native.model.parameters(&draws, usize::MAX).unwrap(),
        draws.column("lp__").unwrap().concat(),
    );
    for (draw, log_prior) in totals(&draws, &["log_prior"]).into_iter().enumerate() {
        assert!(
            (likelihoods[draw] + model.native.log_prior(&parameters[draw]) - lp[draw]).abs() < 1e-8
        );
        assert!((model.native.model.log_prior(&parameters[draw]) - log_prior).abs() < 1e-8);
    }

    // With a free intercept, replicates centre on the data.
    for module in &model.design.modules {
        let (variable, observed): (_, f64) = match module.response() {
            Response::Duration { seconds, .. } => ("seconds_rep", seconds.iter().sum()),
            Response::Normal { .. } => unreachable!("no module is normal"),
            Response::Binary { completed } => {
                ("completed_rep", completed.iter().map(|&done| f64::from(done)).sum())
            }
            Response::Choice { chosen, .. } => {
                ("receiver_chosen_rep", chosen.iter().map(|&row| row as f64 + 1.0).sum())
            }
        };
        let replicated = totals(&draws, &[variable]);
        let below = replicated.iter().filter(|&&total| total < observed).count() as f64
            / replicated.len() as f64;
        assert!((0.1..0.9).contains(&below), "{variable}: {below}");
    }
}
