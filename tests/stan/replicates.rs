//! The predictive checks' replicates: Stan's generated quantities against passflow's own.

use passflow::diagnose::Diagnosis;
use passflow::fit::Model;
use passflow::progress::Progress;
use statrs::statistics::Statistics;

use crate::support::{config, season};

#[test]
fn both_give_every_statistic_the_same_law() {
    let (model, progress) = (Model::new(season(2000, 0.4, "")).unwrap(), Progress::default());
    let fit = model.fit(&config(""), &progress).unwrap();
    let [native, stan] = ["native", "bridgestan"].map(|engine| {
        Diagnosis::new(&model, &fit, &config(&format!("sampler.engine = '{engine}'")), &progress)
            .unwrap()
    });
    assert_eq!([native.replicated_by_stan, stan.replicated_by_stan], [false, true]);
    assert_eq!(stan.predictive.len(), 7);
    for (ours, theirs) in native.predictive.iter().zip(&stan.predictive) {
        let (a, b, count) = (&ours.replicated, &theirs.replicated, ours.replicated.len() as f64);
        let z = (a.mean() - b.mean()) / ((a.variance() + b.variance()) / count).sqrt();
        // The log of a ratio of two SDs has a variance of about 1 / count.
        let z_of_spread = (a.std_dev() / b.std_dev()).ln() * count.sqrt();
        assert!(
            a != b && z.abs() < 4.0 && z_of_spread.abs() < 4.0,
            "{:?}: {z} {z_of_spread}",
            ours.statistic
        );
        assert_eq!(ours.cells.len(), theirs.cells.len());
        for (ours, theirs) in ours.cells.iter().zip(&theirs.cells) {
            let is_within =
                (ours.expected.lower..=ours.expected.upper).contains(&theirs.expected.median);
            assert!(is_within, "{ours:?} against {theirs:?}");
        }
    }
}
