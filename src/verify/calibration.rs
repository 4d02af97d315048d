//! Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018).
//!
//! If parameters are drawn from the prior and data from the model, then the rank of each true
//! value among independent posterior draws is uniform, exactly when the sampler is right.

use anyhow::Result;
use indicatif::{ParallelProgressIterator, ProgressBar};
use rand::RngExt;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::toy_rows;
use crate::config::{ModelConfig, Priors};
use crate::design::Design;
use crate::fit::Model;
use crate::sample::{Request, Sampled, random_stream};

/// Draws that each truth is ranked among. They are spread over the chains, to be nearly independent.
const RANKED_DRAWS: usize = 39;
const BINS: usize = 10;
/// The chance that a right sampler fails, over all quantities.
const FALSE_ALARM: f64 = 0.01;

pub struct Calibration {
    /// For each quantity, its name and how often its true value's rank fell in each tenth.
    pub histograms: Vec<(String, [usize; BINS])>,
}

/// The paper's model on simulated rows, with priors under which simulated seasons look like football.
/// Under the paper's own, nearly all would be degenerate: every pass completed, or none.
pub fn calibration_design(passes: usize) -> Result<Design> {
    let priors = Priors {
        coefficient_sd: 0.7.try_into()?,
        effect_sd_rate: 2.0.try_into()?,
        ..Priors::default()
    };
    let mut design = Design::new(&toy_rows(passes, 1), &ModelConfig::default(), priors)?;
    // Lengths and counts run into the tens, so they are measured in twenties.
    let columns = design.modules.iter_mut().flat_map(|module| &mut module.columns);
    let large =
        columns.filter(|column| ["length", "passes_received"].contains(&column.term.as_str()));
    large.for_each(|column| {
        column.values = column.values.iter().map(|value| value / 20.0).collect()
    });
    Ok(design)
}

/// Simulates `replications` data sets on the rows of `design`, and ranks the truth in each one's fit.
pub fn calibrate(
    design: &Design,
    replications: usize,
    request: &Request,
    sampler: &(dyn Fn(&Model, &Request) -> Result<Sampled> + Sync),
    bar: ProgressBar,
) -> Result<Calibration> {
    let quantities = design.quantities();
    let ranks = |replication: usize| -> Result<Vec<usize>> {
        let mut rng = random_stream(request.seed, replication);
        let truth = design.draw_prior(&mut rng);
        let model = Model::new(design.replicate(&truth, &mut rng))?;
        let draws = sampler(&model, &Request { seed: rng.random(), ..*request })?.draws;
        let spacing = draws.chains() * draws.draws_per_chain() / RANKED_DRAWS;
        anyhow::ensure!(spacing > 0, "calibration needs at least {RANKED_DRAWS} draws");
        let rank = |quantity: &crate::design::Quantity| {
            let thinned = draws
                .column(&quantity.column)?
                .concat()
                .into_iter()
                .step_by(spacing)
                .take(RANKED_DRAWS);
            Ok(thinned.filter(|&draw| draw < quantity.value_in(&truth)).count())
        };
        quantities.iter().map(rank).collect()
    };
    let all_ranks: Vec<Vec<usize>> =
        (0..replications).into_par_iter().progress_with(bar).map(ranks).collect::<Result<_>>()?;
    let mut histograms: Vec<_> =
        quantities.iter().map(|quantity| (quantity.label(), [0; BINS])).collect();
    for ranks in all_ranks {
        histograms
            .iter_mut()
            .zip(ranks)
            .for_each(|((_, counts), rank)| counts[rank * BINS / (RANKED_DRAWS + 1)] += 1);
    }
    Ok(Calibration { histograms })
}

impl Calibration {
    /// The quantity whose ranks are least uniform, and the p-value of its χ² test.
    pub fn worst(&self) -> (&str, f64) {
        let law = ChiSquared::new((BINS - 1) as f64).expect("there is more than one bin");
        let p_value = |counts: &[usize; BINS]| {
            let expected = counts.iter().sum::<usize>() as f64 / BINS as f64;
            law.sf(counts.iter().map(|&count| (count as f64 - expected).powi(2) / expected).sum())
        };
        let p_values =
            self.histograms.iter().map(|(name, counts)| (name.as_str(), p_value(counts)));
        p_values.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(("", 1.0))
    }

    /// The smallest p-value that chance explains, by Bonferroni's bound.
    pub fn threshold(&self) -> f64 {
        FALSE_ALARM / self.histograms.len() as f64
    }

    pub fn is_uniform(&self) -> bool {
        self.worst().1 >= self.threshold()
    }
}
