//! How the samplers behave: reproducibility, the choice of `auto`, and sampling on.

use passflow::config::Method;
use passflow::design::Design;
use passflow::fit::{Fit, Model};
use passflow::progress::Progress;
use passflow::sample::{Request, Sampler};
use passflow::verify::{calibration_crossed, compare, critical_z};

use crate::support::{config, request, season, separated};

fn fit(design: Design, settings: &str) -> Fit {
    Model::new(design).unwrap().fit(&config(settings), &Progress::default()).unwrap()
}

#[test]
fn a_seed_gives_the_same_draws_on_any_number_of_threads() {
    for method in [Method::Blocks, Method::Nuts] {
        let run = |threads, seed| {
            let request = Request { seed, warmup: 100, ..request(method, 100) };
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let model = Model::new(season(500, 0.4, "")).unwrap();
                model.sample(None, &request, &()).unwrap().draws
            })
        };
        let draws = run(1, 5);
        assert!(draws == run(2, 5) && draws == run(7, 5) && draws != run(1, 6));
        assert!(draws.rows(0).ne(draws.rows(1)));
    }
}

#[test]
fn auto_keeps_blocks_on_a_season_and_recovers_the_truth() {
    let fit = fit(season(8000, 0.4, ""), "");
    assert_eq!((fit.sampled.health.method, fit.doubt()), (Method::Blocks, None));
    for (module, term, truth) in [
        ("holding", "winning", -0.2),
        ("success", "air", -1.7),
        ("receiver", "graph_distance", -0.7),
        ("effects", "sd[receiver]", 0.4),
    ] {
        let estimate = fit.summary.get(module, term).unwrap();
        assert!(
            (estimate.mean - truth).abs() < 4.0 * estimate.sd && estimate.sd < 0.15,
            "{estimate:?}"
        );
    }
}

#[test]
fn blocks_follows_the_long_tail_of_a_covariate_that_separates_the_outcomes() {
    let design = separated(2000);
    let [blocks, nuts] = ["blocks", "nuts"].map(|method| {
        let fit =
            fit(design.clone(), &format!("sampler = {{ method = '{method}', draws = 1000 }}"));
        assert_eq!(fit.doubt(), None);
        fit.sampled.draws
    });
    let differences = compare(&design.quantities(), &blocks, &nuts).unwrap();
    assert!(differences[0].z.abs() < critical_z(differences.len()), "{:?}", differences[0]);
}

#[test]
fn chains_that_go_on_are_those_of_one_longer_run() {
    // Joint moves, and sweeps.
    for design in [season(1000, 0.4, ""), calibration_crossed(800).unwrap()] {
        let model = Model::new(design).unwrap();
        let mut sampler = Sampler::new(&model.native, None);
        let [first, more] = [50, 125].map(|draws| {
            sampler.run(&Request { chains: 5, ..request(Method::Blocks, draws) }, &()).unwrap()
        });
        assert!(!first.continues && more.continues);
        let joined = first.draws(&model.native).followed_by(more.draws(&model.native));
        let whole = model.sample(None, &Request { chains: 5, ..request(Method::Blocks, 125) }, &());
        assert!(joined == whole.unwrap().draws);
    }
}

#[test]
fn a_short_fit_samples_on_until_it_converges_or_reaches_its_cap() {
    let extended = fit(season(1000, 0.4, ""), "sampler.draws = 50");
    assert!(extended.doubt().is_none() && extended.sampled.draws.draws_per_chain() > 50);
    let capped = fit(season(1000, 0.4, ""), "sampler = { draws = 30, max_draws = 50 }");
    assert_eq!(capped.sampled.draws.draws_per_chain(), 50);
    assert_eq!(capped.sampled.health.fallback.as_deref(), Some("blocks did not converge"));
    assert!(capped.doubt().unwrap().contains("raise `sampler.max_draws`"));
}
