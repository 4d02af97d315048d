//! PSIS-LOO, held-out scores and their standard errors.

use passflow::compare::{Criterion, Loo, Ranking, Scores, held_out};
use passflow::design::{Module, Parameters, Response};
use passflow::verify::toy_rows;
use statrs::distribution::{ContinuousCDF, Normal};

use crate::support::design;

#[test]
fn psis_loo_matches_arviz() {
    // From `loo(pointwise=True, reff=1)` of arviz-stats 1.3.3, on the log-likelihoods below.
    let pinned = [
        (0.1, -0.09303681401108221, 0.20900266053316752),
        (-1.0, -0.6825278982348966, 0.26981415452434826),
        (2.5, -3.798661114773825, 0.4524581351257694),
        (6.0, -21.209092896194832, 0.9582549265457708),
    ];
    let mean = |draw: u32| {
        0.4 * Normal::standard().inverse_cdf((f64::from(draw * 617 % 1000) + 0.5) / 1000.0)
    };
    for (y, elpd, k) in pinned {
        let loo =
            Loo::of(&(0..1000).map(|draw| -0.5 * (y - mean(draw)).powi(2)).collect::<Vec<_>>());
        assert!(
            (loo.elpd - elpd).abs() < 1e-8 && (loo.pareto_k.unwrap() - k).abs() < 1e-8,
            "{loo:?}"
        );
    }
}

#[test]
fn each_match_is_scored_once_by_a_fit_that_has_not_seen_it() {
    let design = design(
        &toy_rows(1200, 1),
        "model = { modules = ['M2'], effects = 'none', success.covariates = [] }",
    );
    let completed = |design: &passflow::design::Design| match design.modules[0].response() {
        Response::Binary { completed } => completed.iter().filter(|&&done| done).count() as f64,
        _ => panic!("success is binary"),
    };
    // In place of a posterior, one draw: the training passes' own log-odds.
    let scores = held_out(&design, 3, |part| {
        let log_odds = (completed(&part) / (800.0 - completed(&part))).ln();
        Ok(vec![Parameters {
            coefficients: vec![vec![log_odds]],
            auxiliary: vec![vec![]],
            blocks: vec![],
        }])
    });
    let scores = scores.unwrap().remove(0);
    assert_eq!(scores.len(), 3);
    for (outing, scores) in (0..).zip(scores) {
        let own = completed(&design.subset(|origin| origin.outing == outing));
        let rate = (completed(&design) - own) / 800.0;
        assert!((scores.elpd - own * rate.ln() - (400.0 - own) * (1.0 - rate).ln()).abs() < 1e-9);
    }
}

#[test]
fn both_teams_of_a_match_are_one_cluster() {
    let scores = |elpds: [f64; 4]| -> Vec<Scores> {
        let outings = [("a", 5), ("a", 5), ("b", 10), ("c", 20)].into_iter().zip(elpds);
        outings
            .map(|((id, observations), elpd)| Scores {
                match_id: id.into(),
                observations,
                elpd,
                ..Scores::default()
            })
            .collect()
    };
    let specs = [("worse", scores([-3.0, -4.0, -2.0, -3.0])), ("better", scores([-1.0; 4]))];
    let ranking = Ranking::new("", Module::Success, Criterion::Loo, &specs);
    let worse = &ranking.ranks[1];
    // The matches differ by −5, −1 and −2, and their sizes would make that −2, −2 and −4.
    assert_eq!((&*worse.spec, worse.difference, ranking.matches), ("worse", -8.0, 3));
    assert!((worse.standard_error.unwrap() - (1.5f64 * (9.0 + 1.0 + 4.0)).sqrt()).abs() < 1e-12);
}
