//! Three engines, one result format.

use passflow::design::Response;
use passflow::fit::Model;
use passflow::posterior::Draws;
use passflow::progress::Progress;

use crate::support::{config, league, season};

fn draws(model: &Model, settings: &str) -> Draws {
    model.fit(&config(settings), &Progress::default()).unwrap().sampled.draws
}

fn variables(draws: &Draws) -> Vec<&String> {
    draws.names().iter().filter(|name| !name.ends_with("__")).collect()
}

#[test]
fn blocks_makes_the_same_draws_from_either_density() {
    let mut one_effect = season(1000, 0.4, "");
    one_effect.modules.pop();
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
        assert_eq!(native.names(), stan.names());
        for chain in 0..4 {
            assert!(
                native
                    .rows(chain)
                    .flatten()
                    .zip(stan.rows(chain).flatten())
                    .all(|(a, b)| (a - b).abs() <= 1e-9 * a.abs().max(1.0))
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
    let draws = draws(
        &model,
        "sampler.engine = 'bridgestan'\nstan.generate = ['log_lik', 'log_prior', 'replicates']",
    );

    // What lp__ has besides is the Jacobian of the two log SDs and of the correlation's tanh.
    let parts = totals(
        &draws,
        &[
            "holding_log_lik",
            "success_log_lik",
            "receiver_log_lik",
            "log_prior",
            "effect_raw_log_prior",
        ],
    );
    let [lp, sd_1, sd_2, rho] = ["lp__", "effect_sd.1", "effect_sd.2", "effect_cor.1.2"]
        .map(|name| draws.column(name).unwrap().concat());
    for draw in 0..lp.len() {
        let jacobian = (sd_1[draw] * sd_2[draw] * (1.0 - rho[draw].powi(2))).ln();
        assert!((parts[draw] + jacobian - lp[draw]).abs() < 1e-8);
    }

    // With a free intercept, replicates centre on the data.
    for module in &model.design.modules {
        let (variable, observed): (_, f64) = match &module.response {
            Response::Duration { seconds, .. } => ("seconds_rep", seconds.iter().sum()),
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
