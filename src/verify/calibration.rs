//! Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman 2018).
//!
//! If parameters are drawn from the prior and data from the model, then the rank of each true
//! value among independent posterior draws is uniform, exactly when the sampler is right.

use anyhow::Result;
use rand::RngExt;
use rayon::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};
use statrs::statistics::Statistics;

use super::toy_rows;
use crate::config::{Effects, Family, ModelConfig, Pooling, Preset, Priors};
use crate::design::{Design, Module, Term};
use crate::infer::random_stream;
use crate::model::Model;
use crate::progress::Bar;
use crate::rows::TeamRows;
use crate::sample::Request;
use crate::stan::Sampled;

/// Draws that each truth is ranked among. They are spread over the chains, to be nearly independent.
const RANKED_DRAWS: usize = 39;
const BINS: usize = 10;
/// The chance that a right sampler fails, over all quantities.
const FALSE_ALARM: f64 = 0.01;

pub struct Calibration {
    /// For each quantity, its name and how often its true value's rank fell in each tenth.
    pub histograms: Vec<(String, [usize; BINS])>,
    /// For each quantity, the share of true values within the range of the 39 draws: a 95% interval.
    pub coverage: Vec<f64>,
}

/// The paper's model on one team's simulated rows.
pub fn calibration_design(passes: usize) -> Result<Design> {
    with_narrow_priors(&[toy_rows(passes, 1)], &ModelConfig::of_preset(Preset::Paper))
}

/// Crossed groups, correlated slopes, a curve and a surface, beside the default match effects. Under
/// its prior one SD in five is below 0.1.
pub fn calibration_crossed(passes: usize) -> Result<Design> {
    let mut model = ModelConfig {
        modules: vec![Module::Holding, Module::Success],
        effects: Effects::None,
        ..ModelConfig::default()
    };
    let terms = |texts: &[&str]| {
        texts.iter().map(|&text| Term::try_from(text.to_owned())).collect::<Result<_>>()
    };
    model.holding.covariates = Some(terms(&["winning", "(1 | id | player)"])?);
    model.success.covariates = Some(terms(&[
        "air",
        "(1 + air | id | player)",
        "s(length, k = 6)",
        "s(end_x, end_y, k = 8)",
    ])?);
    with_narrow_priors(&[toy_rows(passes, 1)], &model)
}

/// All four modules, with Weibull times and player effects, on a simulated league.
pub fn calibration_league(teams: u32, passes_each: usize) -> Result<Design> {
    let model = ModelConfig {
        modules: Module::ALL.to_vec(),
        effects: Effects::Player,
        pooling: Pooling::League,
        family: Some(Family::Weibull),
        ..ModelConfig::of_preset(Preset::Paper)
    };
    let team = |seed| TeamRows { team: format!("Simulated {seed}"), ..toy_rows(passes_each, seed) };
    with_narrow_priors(&(1..=teams).map(team).collect::<Vec<_>>(), &model)
}

/// The terms of `examples/league.toml` on a simulated league: players, pairs of positions, and slopes by
/// match. Each team has eight substitutes, who make about two passes each.
pub fn calibration_squads(teams: u32, passes_each: usize) -> Result<Design> {
    let model = ModelConfig {
        modules: Module::ALL.to_vec(),
        effects: Effects::Player,
        pooling: Pooling::League,
        family: Some(Family::Exponential),
        ..ModelConfig::default()
    };
    let team = |seed| {
        let mut rows =
            TeamRows { team: format!("Simulated {seed}"), ..toy_rows(passes_each, seed) };
        super::toy::add_substitutes(&mut rows, 8, 22);
        rows
    };
    with_narrow_priors(&(1..=teams).map(team).collect::<Vec<_>>(), &model)
}

/// Under the paper's own priors nearly all simulated seasons would be degenerate, with every pass
/// completed or none. Under these they look like football.
fn with_narrow_priors(teams: &[TeamRows], model: &ModelConfig) -> Result<Design> {
    let priors = Priors {
        coefficient_sd: 0.7.try_into()?,
        effect_sd_rate: 2.0.try_into()?,
        ..Priors::default()
    };
    let mut design = Design::of_teams(teams, model, priors)?;
    // Lengths and counts run into the tens, so they are measured in twenties.
    let columns =
        design.modules.iter_mut().flat_map(|module| &mut module.submodel.predictor.columns);
    let large = columns
        .filter(|column| ["length", "passes_received", "distance"].contains(&column.name.as_str()));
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
    bar: Bar,
) -> Result<Calibration> {
    let quantities = design.quantities();
    let ranks = |replication: usize| -> Result<Vec<usize>> {
        let mut rng = random_stream(request.seed, replication);
        let truth = design.model().draw_prior(&mut rng);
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
            Ok(thinned
                .filter(|&draw| Some(draw) < quantity.place.map(|place| truth.get(place)))
                .count())
        };
        quantities.iter().map(rank).collect()
    };
    let all_ranks: Vec<Vec<usize>> = (0..replications)
        .into_par_iter()
        .map(ranks)
        .inspect(|_| bar.inc(1))
        .collect::<Result<_>>()?;
    let mut histograms: Vec<_> =
        quantities.iter().map(|quantity| (quantity.label(), [0; BINS])).collect();
    let is_covered = |rank: usize| (1..RANKED_DRAWS).contains(&rank);
    let covered = |j: usize| all_ranks.iter().filter(|ranks| is_covered(ranks[j])).count();
    let coverage = (0..quantities.len()).map(|j| covered(j) as f64 / replications as f64).collect();
    for ranks in all_ranks {
        histograms
            .iter_mut()
            .zip(ranks)
            .for_each(|((_, counts), rank)| counts[rank * BINS / (RANKED_DRAWS + 1)] += 1);
    }
    Ok(Calibration { histograms, coverage })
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

    /// The mean coverage of the quantities whose names `is_wanted` accepts.
    pub fn coverage_of(&self, is_wanted: impl Fn(&str) -> bool) -> f64 {
        let named = self.histograms.iter().zip(&self.coverage);
        named.filter(|((name, _), _)| is_wanted(name)).map(|(_, share)| share).mean()
    }

    /// The smallest p-value that chance explains, by Bonferroni's bound.
    pub fn threshold(&self) -> f64 {
        FALSE_ALARM / self.histograms.len() as f64
    }

    pub fn is_uniform(&self) -> bool {
        self.worst().1 >= self.threshold()
    }
}
