//! Seasons drawn from the model, as matches that any command can read.

mod effects;
mod file;
mod law;
mod play;
mod scenery;
mod terms;
mod truth;

use anyhow::{Context, Result, ensure};
use rand::rngs::ChaCha8Rng;

pub use file::Choice;
pub(crate) use file::Fitted;
pub use truth::{Truth, Value};

use crate::config::{Config, Pooling};
use crate::events::{Match, Season};
use crate::fault;
use crate::infer::random_stream;
use crate::progress::Progress;
use crate::rows::{Dataset, Graphs, MAX_ON_PITCH};
use law::Law;
use play::Play;

/// The random streams from here on are not those of a fit with the same seed.
const FIRST_STREAM: usize = 1 << 21;
const MAX_TEAMS: usize = 100;
/// In all the teams' seasons together.
const MAX_PASSES: usize = 5_000_000;
const PASSES_PER_MATCH: std::ops::RangeInclusive<usize> = 10..=2000;

/// Of each team's season.
#[derive(Clone, Copy, Debug)]
pub struct SeasonSize {
    pub passes: usize,
    pub matches: usize,
}

impl SeasonSize {
    /// With no number of matches given: 38, or as near to that as leaves each 100 to 600 passes.
    pub fn new(passes: usize, matches: Option<usize>) -> Result<Self> {
        let matches = matches.unwrap_or((passes / 100).clamp(1, 38).max(passes / 600));
        ensure!(
            passes.checked_div(matches).is_some_and(|each| PASSES_PER_MATCH.contains(&each)),
            fault!(
                "{passes} passes cannot be played in {matches} matches";
                "a match has from {} to {} of the team's passes", PASSES_PER_MATCH.start(), PASSES_PER_MATCH.end()
            )
        );
        Ok(Self { passes, matches })
    }
}

pub struct Simulation {
    /// Each team plays its own, against opponents who are not modelled.
    pub matches: Vec<Match>,
    /// For each fit, its name and the values that generated it, with the effects that were drawn.
    pub values: Vec<(String, Vec<Value>)>,
    /// What a fit needs to recover them, but for the data's path.
    pub config: Config,
}

impl Simulation {
    /// One of a seed's independent seasons, counted from 0.
    ///
    /// # Panics
    /// If `truths` is empty.
    pub fn new(truths: &[Truth], size: SeasonSize, seed: u32, season: usize) -> Result<Self> {
        let rng = &mut random_stream(seed, FIRST_STREAM + season);
        let mut config = truths[0].config.clone();
        config.data.teams =
            truths.iter().flat_map(|truth| truth.config.data.teams.clone()).collect();
        ensure!(
            size.passes.saturating_mul(config.data.teams.len()) <= MAX_PASSES,
            fault!(
                "that is more than the limit of {MAX_PASSES} passes in all";
                "lower --passes, or choose teams with --team"
            )
        );
        let (graphs, model) =
            (Graphs::new(&config.data.graphs)?, serde_json::to_value(&config.model)?);
        let mut simulation = Self { matches: Vec::new(), values: Vec::new(), config };
        for truth in truths {
            ensure!(
                serde_json::to_value(&truth.config.model)? == model,
                fault!(
                    "{} and {} have different terms, so no one config would fit both", truths[0].name, truth.name;
                    "simulate one at a time, with --team"
                )
            );
            let mut values = truth.values.clone();
            for team in &truth.teams {
                let law = Law::new(truth, team, size.matches, &graphs, rng)?;
                values.extend(drawn_effects(truth, &law));
                simulation
                    .play(&law, size, rng)
                    .with_context(|| format!("cannot simulate {}", team.0))?;
            }
            simulation.values.push((truth.name.clone(), values));
        }
        Ok(simulation)
    }

    fn play(&mut self, law: &Law, size: SeasonSize, rng: &mut ChaCha8Rng) -> Result<()> {
        let mut received = [0; MAX_ON_PITCH];
        for index in 0..size.matches {
            let passes = (size.passes + index) / size.matches;
            let number = self.matches.len() + 1;
            self.matches.push(Play::simulate(law, index, number, passes, &mut received, rng)?);
        }
        Ok(())
    }

    /// The rows that a fit of the written table would have.
    pub fn into_dataset(self) -> Result<Dataset> {
        let season = Season { matches: self.matches, ..Season::default() };
        Dataset::of(season, &self.config, &Progress::default())
    }
}

fn drawn_effects(truth: &Truth, law: &Law) -> Vec<Value> {
    let team = (truth.config.model.pooling == Pooling::League).then_some(&*law.rows.team);
    let drawn =
        truth.effects.modules().into_iter().filter(|&module| truth.effects.is_drawn(module));
    let slots = || law.rows.lineups[0].formation.slots.keys().zip(&law.effects);
    drawn
        .flat_map(|module| {
            slots().map(move |(&position, effects)| Value {
                module: module.to_string(),
                term: effects::effect_term(team, position),
                value: effects[module as usize],
            })
        })
        .collect()
}
