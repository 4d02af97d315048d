//! When each spell would have been cut short, so that replicates are censored as the data are.

use std::collections::BTreeMap;

use rand::{Rng, RngExt};
use rand_distr::Exp1;

/// A censored spell's time is known. For one that ended first, it is drawn from the Nelson–Aalen
/// law of censoring in its stratum, beyond its end (Davison and Hinkley's conditional bootstrap).
pub fn censoring_times(
    seconds: &[f64],
    ended: &[bool],
    strata: impl Iterator<Item = usize>,
    rng: &mut impl Rng,
) -> Vec<f64> {
    let mut by_stratum: BTreeMap<usize, Vec<(f64, bool, usize)>> = BTreeMap::new();
    for (spell, stratum) in strata.enumerate() {
        by_stratum.entry(stratum).or_default().push((seconds[spell], !ended[spell], spell));
    }
    let mut times = seconds.to_vec();
    for spells in by_stratum.values_mut() {
        spells.sort_unstable_by_key(|&(time, censored, spell)| (time.to_bits(), censored, spell));
        // From the longest spell down: each later censoring, and the hazard that lies beyond it.
        let (mut later, mut hazard): (Vec<(f64, f64)>, f64) = (Vec::new(), 0.0);
        for (longer, &(time, censored, spell)) in spells.iter().rev().enumerate() {
            if censored {
                later.push((time, hazard));
                hazard += ((longer + 1) as f64).recip();
            } else {
                let left = hazard - rng.sample::<f64, _>(Exp1);
                let reached = later.partition_point(|&(_, beyond)| beyond < left);
                times[spell] = reached.checked_sub(1).map_or(f64::INFINITY, |at| later[at].0);
            }
        }
    }
    times
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::random_stream;

    #[test]
    fn drawn_times_follow_the_law_that_censored_the_data() {
        let mut rng = random_stream(1, 0);
        let mut exponential = |mean: f64| mean * rng.sample::<f64, _>(Exp1);
        let pairs = (0..40_000).map(|_| (exponential(3.0), exponential(10.0)));
        let (seconds, ended): (Vec<f64>, Vec<bool>) =
            pairs.map(|(pass, cut)| (pass.min(cut), pass < cut)).unzip();
        let times = censoring_times(&seconds, &ended, std::iter::repeat_n(0, 40_000), &mut rng);
        assert!(times.iter().zip(&seconds).all(|(cut, seen)| cut >= seen));
        for limit in [1.0, 5.0] {
            let share = times.iter().filter(|&&time| time > limit).count() as f64 / 4e4;
            assert!((share - (-limit / 10.0).exp()).abs() < 0.012, "{share} beyond {limit}");
        }
    }
}
