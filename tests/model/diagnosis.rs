//! A fit's own checks, on simulated rows with and without planted faults.

use passflow::design::{Design, Module, Response};
use passflow::diagnose::{Diagnosis, SENSITIVE, Statistic};
use passflow::fit::{Fit, Model};
use passflow::infer::random_stream;
use passflow::progress::Progress;
use passflow::rows::Dataset;
use passflow::verify::toy_rows;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use rayon::prelude::*;
use statrs::statistics::Statistics;

use crate::support::{config, design, in_project, season};

fn diagnose(design: Design) -> (Fit, Diagnosis) {
    let (model, config, progress) = (Model::new(design).unwrap(), config(""), Progress::default());
    let fit = model.fit(&config, &progress).unwrap();
    let diagnosis = Diagnosis::new(&model, &fit, &config, &progress).unwrap();
    (fit, diagnosis)
}

fn misfits(design: Design) -> Vec<Statistic> {
    diagnose(design).1.misfits().map(|check| check.statistic).collect()
}

#[test]
fn data_from_the_model_passes_every_check_though_censored_unevenly() {
    let mut design = season(8000, 0.4, "");
    let (holding, mut rng) = (&mut design.modules[0], random_stream(3, 0));
    let Response::Duration { seconds, ended, .. } = &mut holding.submodel.response else {
        panic!("it has times")
    };
    for ((time, ended), origin) in seconds.iter_mut().zip(ended).zip(&holding.origins) {
        let cut = rng.sample::<f64, _>(Exp1) * 30.0 / f64::from(1 + origin.position);
        (*ended, *time) = (*time <= cut, time.min(cut));
    }
    let diagnosis = diagnose(design).1;
    assert_eq!((diagnosis.predictive.len(), diagnosis.misfits().count()), (7, 0));
    for check in diagnosis.predictive.iter().filter(|check| check.is_the_papers()) {
        assert!((0.3..0.7).contains(&check.p_value()), "{:?}", check.statistic);
    }
    let design_effects =
        diagnosis.clustered.iter().map(|one| one.widening.unwrap().sd_ratio.powi(2));
    let mean = design_effects.mean();
    assert!((mean - 1.0).abs() < 0.15, "{mean}");
}

#[test]
fn each_planted_fault_fails_its_own_check_and_never_the_papers() {
    let (sound, mut rng) = (season(8000, 0.4, ""), random_stream(4, 0));
    let mut with_fault = |index: usize, fault: &mut dyn FnMut(&Design, usize, f64) -> f64| {
        let mut design = sound.clone();
        let mut value = |at| fault(&sound, at, rng.random());
        match &mut design.modules[index].submodel.response {
            Response::Duration { seconds, .. } => {
                *seconds = (0..seconds.len()).map(value).collect()
            }
            Response::Normal { .. } => unreachable!("no module is normal"),
            Response::Binary { completed } => {
                *completed = (0..completed.len()).map(|at| value(at) > 0.0).collect()
            }
            Response::Choice { chosen, .. } => {
                *chosen = (0..chosen.len()).map(|at| value(at) as usize).collect()
            }
        }
        misfits(design)
    };
    let is_odd_match =
        |design: &Design, at: usize| f64::from(design.modules[1].origins[at].outing % 2);
    assert_eq!(with_fault(0, &mut |_, _, u| 1.0 + 4.0 * u), [Statistic::TimeQuantiles]);
    assert_eq!(
        with_fault(0, &mut |design, at, u| -u.ln() * (2.7 + 0.6 * is_odd_match(design, at))),
        [Statistic::SpellsByMatch]
    );
    assert_eq!(
        with_fault(1, &mut |design, at, u| 0.75 + 0.1 * is_odd_match(design, at) - u),
        [Statistic::CompletionByMatch]
    );
    // Completion falls off a cliff at 25 m, which no line in length can follow.
    let cliff = |design: &Design, at: usize| {
        if design.modules[1].columns()[1].values[at] > 25.0 { 0.4 } else { 0.9 }
    };
    assert_eq!(with_fault(1, &mut |design, at, u| cliff(design, at) - u), [Statistic::Calibration]);
    // The goalkeeper looks for the striker.
    let long_ball = &mut |design: &Design, at: usize, u: f64| {
        let receiver = &design.modules[2];
        let Response::Choice { first, chosen } = receiver.response() else {
            panic!("it is a choice")
        };
        (if receiver.origins[at].position == 0 && u < 0.5 { first[at + 1] - 1 } else { chosen[at] })
            as f64
    };
    assert_eq!(with_fault(2, long_ball), [Statistic::Pairs]);
}

#[test]
fn with_an_intercept_alone_the_clustered_interval_is_students_on_the_match_means() {
    /// The 97.5% point of t with 9 degrees of freedom, over the normal's.
    const T_OVER_Z: f64 = 2.262157 / 1.959964;
    let settings = "model = { modules = ['success'], effects = 'none', success.covariates = [] }";
    let mut design = design(&toy_rows(4000, 1), settings);
    let rates = [0.7, 0.72, 0.75, 0.78, 0.8, 0.8, 0.82, 0.85, 0.88, 0.9];
    let completed = (0..4000).map(|pass| (pass % 400) as f64 + 0.5 < 400.0 * rates[pass / 400]);
    design.modules[0].submodel.response = Response::Binary { completed: completed.collect() };
    let widening = diagnose(design).1.clustered[0].widening.unwrap();
    let ratio = (rates.variance() / 10.0 / (0.8 * 0.2 / 4000.0)).sqrt();
    assert!((widening.sd_ratio / ratio - 1.0).abs() < 0.002, "{widening:?} against {ratio}");
    assert!((widening.width_ratio / widening.sd_ratio - T_OVER_Z).abs() < 1e-4);
    assert!((widening.effective_matches - 10.0).abs() < 1e-6);
}

/// Twelve matches of the sample, whose play does not follow the model.
#[test]
fn the_jackknife_agrees_with_refits_that_leave_each_match_out() {
    let mut config = config(
        "[model]\npooling = 'league'\nfamily = 'weibull'\nmodules = ['M1', 'M2', 'M3', 'turnover']\neffects = 'none'",
    );
    config.data.path = vec![in_project("data/sample")];
    let progress = Progress::default();
    let model =
        Model::of_teams(&Dataset::read(&config, &progress).unwrap().teams, &config).unwrap();
    let fit = model.fit(&config, &progress).unwrap();
    let diagnosis = Diagnosis::new(&model, &fit, &config, &progress).unwrap();
    let design = &model.design;
    let ids: std::collections::BTreeSet<&str> =
        design.outings.iter().map(|one| &*one.match_id).collect();
    let refit = |id: &&str| {
        let rest = design.subset(|origin| design.outings[origin.outing as usize].match_id != *id);
        Model::new(rest).unwrap().fit(&config, &progress).unwrap().summary
    };
    let refits: Vec<_> = ids.iter().map(refit).collect();
    for (module, term) in [
        ("holding", "shape"),
        ("success", "air"),
        ("receiver", "graph_distance"),
        ("turnover", "distance"),
    ] {
        let means = refits.iter().map(|summary| summary.get(module, term).unwrap().mean);
        let jackknife =
            (means.population_variance() * 11.0).sqrt() / fit.summary.get(module, term).unwrap().sd;
        let ours = diagnosis
            .clustered
            .iter()
            .find(|one| one.quantity.label() == format!("{module} {term}"));
        let ours = ours.unwrap().widening.unwrap().sd_ratio;
        assert!(
            (ours / jackknife - 1.0).abs() < 0.1,
            "{module} {term}: {ours} against {jackknife}"
        );
    }
    let turnover = diagnosis.predictive.iter().find(|check| check.module == Module::Turnover);
    assert_eq!(turnover.unwrap().cells.len(), design.positions.len());
}

#[test]
fn match_effects_and_clustering_both_cover_where_the_papers_model_does_not() {
    const SEASONS: usize = 200;
    let covers = |season: usize| {
        let (mut rows, mut rng) = (toy_rows(8000, 1), random_stream(5, season));
        // Each match has its own tempo, and its own share of time in the lead.
        for spells in rows.spells.chunks_mut(400) {
            let (tempo, goal) =
                (0.25 * rng.sample::<f64, _>(StandardNormal), rng.random_range(-300..900));
            for (spell, at) in spells.iter_mut().zip(0..) {
                (spell.holder.goal_difference, spell.censored) = (i32::from(at >= goal), false);
                spell.seconds =
                    rng.sample::<f64, _>(Exp1) * (1.0 + tempo + 0.2 * f64::from(at >= goal)).exp();
            }
        }
        let fitted = |preset: &str| {
            let model = format!(
                "model = {{ preset = '{preset}', modules = ['M1'], holding.covariates = ['winning'], family = 'exponential' }}"
            );
            let (fit, diagnosis) = diagnose(design(&rows, &model));
            let winning = fit.summary.get("holding", "winning").unwrap();
            [winning.interval, diagnosis.wider(&winning.quantity, winning.interval).unwrap()]
        };
        let ([plain, clustered], [multilevel, same]) = (fitted("paper"), fitted("passing"));
        assert_eq!((multilevel.lower, multilevel.upper), (same.lower, same.upper));
        [plain, clustered, multilevel].map(|one| f64::from((one.lower..one.upper).contains(&-0.2)))
    };
    let hits: Vec<[f64; 3]> = (0..SEASONS).into_par_iter().map(covers).collect();
    let [plain, clustered, multilevel] =
        [0, 1, 2].map(|kind| hits.iter().map(|hit| hit[kind]).mean());
    println!("coverage: plain {plain}, clustered {clustered}, with match effects {multilevel}");
    // Three binomial errors below 95%.
    assert!(
        plain < 0.6 && clustered > 0.904 && multilevel >= 0.92,
        "{plain} {clustered} {multilevel}"
    );
}

#[test]
fn a_term_that_one_match_decides_has_no_clustered_interval() {
    let mut rows = toy_rows(4000, 1);
    for spell in &mut rows.spells {
        spell.holder.goal_difference = if spell.holder.match_index == 0 { -1 } else { 0 };
    }
    let (fit, diagnosis) = diagnose(design(&rows, "model.modules = ['M1']"));
    let has_interval = |term| {
        let estimate = fit.summary.get("holding", term).unwrap();
        diagnosis.wider(&estimate.quantity, estimate.interval).is_some()
    };
    assert_eq!(["position[GK]", "losing", "winning"].map(has_interval), [true, false, false]);
}

#[test]
fn power_scaling_flags_a_prior_that_the_data_contradict() {
    let air = |settings| {
        let all = diagnose(season(2000, 0.4, settings)).1.power_scaling;
        let air = all.into_iter().find(|one| one.quantity.term == "air").unwrap();
        [air.prior, air.likelihood].map(|sensitivity| sensitivity >= SENSITIVE)
    };
    assert_eq!(air(""), [false, true]);
    assert_eq!(air("model.success.priors.air = { sd = 0.2 }"), [true, true]);
}
