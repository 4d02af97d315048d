//! The same data, fitted under several priors.

use anyhow::{Context, Result, ensure};

use crate::config::{Config, Count, Priors, Scale};
use crate::design::Quantity;
use crate::diagnose::Diagnosis;
use crate::fault;
use crate::model::Model;
use crate::model::{Estimate, Summary};
use crate::progress::Progress;
use crate::rows::TeamRows;

const PAPERS_SDS: [f64; 3] = [5.0, 10.0, 15.0];
const MAX_PRIORS: usize = 30;
/// A shift of fewer Monte Carlo errors than this may be noise, among some hundreds.
const NOISE_ERRORS: f64 = 4.0;
/// A shift of fewer posterior SDs than this changes no conclusion.
const MATERIAL_SDS: f64 = 0.25;

/// Other values for the keys of `[priors]`, each to be tried with the rest as they are. With none
/// at all, they are the paper's three SDs.
#[derive(Clone, Debug, Default)]
pub struct Alternatives {
    pub coefficient_sd: Vec<Scale>,
    pub effect_sd_rate: Vec<Scale>,
    pub lkj: Vec<Scale>,
}

impl Alternatives {
    /// `reference` comes first, and none comes twice.
    pub fn priors(&self, reference: Priors) -> Result<Vec<Priors>> {
        let mut sds = self.coefficient_sd.clone();
        if sds.len() + self.effect_sd_rate.len() + self.lkj.len() == 0 {
            sds = PAPERS_SDS.into_iter().map(Scale::try_from).collect::<Result<_>>()?;
        }
        let others = (sds.iter().map(|&coefficient_sd| Priors { coefficient_sd, ..reference }))
            .chain(
                self.effect_sd_rate
                    .iter()
                    .map(|&effect_sd_rate| Priors { effect_sd_rate, ..reference }),
            )
            .chain(self.lkj.iter().map(|&lkj| Priors { lkj, ..reference }));
        let mut priors = vec![reference];
        for prior in others {
            priors.extend((!priors.contains(&prior)).then_some(prior));
            ensure!(
                priors.len() <= MAX_PRIORS,
                fault!("that is more than {MAX_PRIORS} priors"; "list fewer")
            );
        }
        ensure!(
            priors.len() > 1,
            fault!("that is the config's own prior"; "list a value that differs from it")
        );
        Ok(priors)
    }
}

pub struct Sensitivity {
    pub config: Config,
    /// The first is the reference, from which shifts are measured.
    pub priors: Vec<Priors>,
    pub fits: Vec<Refits>,
}

pub struct Refits {
    pub name: String,
    /// Of a single team that was filtered to one.
    pub formation: Option<String>,
    pub passes: usize,
    /// For each prior.
    pub summaries: Vec<Summary>,
    /// For each quantity that the data inform, its largest.
    pub shifts: Vec<Shift>,
    /// Under the reference prior. `None` for the user's own Stan program.
    pub diagnosis: Option<Diagnosis>,
    /// The index of each prior whose draws cannot be trusted, and why.
    pub doubts: Vec<(usize, String)>,
}

/// A move of a posterior mean, in posterior SDs under the reference prior.
#[derive(Clone, Debug)]
pub struct Shift {
    pub quantity: Quantity,
    /// Index into [`Sensitivity::priors`].
    pub prior: usize,
    pub size: f64,
    /// Its Monte Carlo standard error.
    pub error: f64,
}

impl Shift {
    fn between(reference: &Estimate, other: &Estimate, prior: usize) -> Self {
        let variance = |one: &Estimate| one.sd.powi(2) / one.convergence.ess_bulk.unwrap_or(1.0);
        Self {
            quantity: reference.quantity.clone(),
            prior,
            size: (other.mean - reference.mean) / reference.sd,
            error: (variance(reference) + variance(other)).sqrt() / reference.sd,
        }
    }

    pub fn is_beyond_noise(&self) -> bool {
        self.size.abs() > NOISE_ERRORS * self.error
    }

    pub fn matters(&self) -> bool {
        self.is_beyond_noise() && self.size.abs() >= MATERIAL_SDS
    }
}

impl Sensitivity {
    pub fn run(
        fits: &[(&str, &[TeamRows])],
        config: &Config,
        priors: Vec<Priors>,
        progress: &Progress,
    ) -> Result<Self> {
        let bar = progress.bar(fits.len(), "fitting under each prior");
        let refits = |&(name, teams): &(&str, &[TeamRows])| {
            Refits::new(name, teams, config, &priors, progress)
                .with_context(|| format!("cannot fit {name}"))
        };
        let fits = bar.wrap_iter(fits.iter()).map(refits).collect::<Result<_>>()?;
        Ok(Self { config: config.clone(), priors, fits })
    }
}

impl Refits {
    fn new(
        name: &str,
        teams: &[TeamRows],
        config: &Config,
        priors: &[Priors],
        progress: &Progress,
    ) -> Result<Self> {
        let (mut summaries, mut doubts, mut diagnosis) = (Vec::new(), Vec::new(), None);
        for (index, &priors) in priors.iter().enumerate() {
            // With seeds of their own the fits' Monte Carlo errors are independent, and so add up.
            let config = Config { priors, ..with_later_seed(config, index)? };
            let model = Model::of_teams(teams, &config)?;
            let fit = model.fit(&config, progress)?;
            if index == 0 && model.own_program.is_none() {
                diagnosis = Some(Diagnosis::new(&model, &fit, &config, progress)?);
            }
            doubts.extend(fit.doubt().map(|doubt| (index, doubt)));
            summaries.push(fit.summary);
        }
        let largest = |(at, reference): (usize, &Estimate)| {
            let shifts = (1..priors.len())
                .map(|prior| Shift::between(reference, &summaries[prior].estimates[at], prior));
            shifts.max_by(|a, b| a.size.abs().total_cmp(&b.size.abs()))
        };
        let informed =
            summaries[0].estimates.iter().enumerate().filter(|one| one.1.quantity.informed);
        Ok(Self {
            name: name.to_owned(),
            formation: if let [rows] = teams {
                rows.only_formation().map(|only| only.name.clone())
            } else {
                None
            },
            passes: teams.iter().map(|rows| rows.passes.len()).sum(),
            shifts: informed.filter_map(largest).collect(),
            summaries,
            diagnosis,
            doubts,
        })
    }

    /// The largest shift that matters, or else the largest.
    pub fn largest_shift(&self) -> Option<&Shift> {
        let rank = |shift: &Shift| (shift.matters(), shift.size.abs().to_bits());
        self.shifts.iter().max_by_key(|shift| rank(shift))
    }
}

pub(super) fn with_later_seed(config: &Config, steps: usize) -> Result<Config> {
    let mut config = config.clone();
    config.sampler.seed = Count::new((config.sampler.seed.get() + steps) as i64 % (1 << 31))?;
    Ok(config)
}
