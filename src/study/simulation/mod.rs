//! Seasons drawn from the model, as matches that any command can read.

mod columns;
mod file;
mod fitted;
mod generator;
mod groups;
mod play;
mod scenery;
mod squad;
mod table;
mod tabled;
mod truth;

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;

pub use file::Choice;
pub(crate) use file::{chosen, entries_by_fit};
pub(crate) use fitted::Fitted;
pub use truth::{Truth, Value};

use crate::config::{Config, ModelConfig};
use crate::design::{Parameters, Quantity};
use crate::events::{Match, Season};
use crate::fault;
use crate::infer::model::Place;
use crate::infer::random_stream;
use crate::progress::Progress;
use crate::rows::{Dataset, Graphs, MAX_ON_PITCH};
use generator::{Generator, Realised};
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
    /// Likewise, the groups' levels and the coefficients of smooths and polynomials.
    pub unlisted: Vec<(String, Vec<Value>)>,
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
        // One config cannot give each team its own intervals, so they are then learnt again.
        if truths.iter().any(|truth| truth.config.model.hazard != config.model.hazard) {
            config.model.hazard = None;
        }
        let terms = |truth: &Truth| {
            serde_json::to_value(ModelConfig { hazard: None, ..truth.config.model.clone() })
        };
        let graphs = Graphs::new(&config.data.graphs)?;
        let mut simulation = Self::empty(config);
        for truth in truths {
            ensure!(
                terms(truth)? == terms(&truths[0])?,
                fault!(
                    "{} and {} have different terms, so no one config would fit both", truths[0].name, truth.name;
                    "simulate one at a time, with --team"
                )
            );
            let (process, parameters) = (&*truth.process, &truth.draw_parameters(rng));
            let realised = Some(Realised { process, parameters, seed: rng.random() });
            for squad in &process.squads {
                let numbers = simulation.next_numbers(size);
                let generator = Generator::new(squad, &process.model, realised, numbers, &graphs);
                simulation
                    .play(&generator, size, rng)
                    .with_context(|| format!("cannot simulate {}", squad.sheet.team))?;
            }
            simulation.values.push((truth.name.clone(), with_drawn_effects(truth, parameters)));
            simulation.unlisted.push((truth.name.clone(), truth.unlisted.clone()));
        }
        Ok(simulation)
    }

    fn empty(config: Config) -> Self {
        Self { matches: Vec::new(), values: Vec::new(), unlisted: Vec::new(), config }
    }

    /// Those of the next team's matches.
    fn next_numbers(&self, size: SeasonSize) -> Range<usize> {
        self.matches.len() + 1..self.matches.len() + 1 + size.matches
    }

    fn play(
        &mut self,
        generator: &Generator,
        size: SeasonSize,
        rng: &mut ChaCha8Rng,
    ) -> Result<()> {
        let mut received = [0; MAX_ON_PITCH];
        for (index, number) in self.next_numbers(size).enumerate() {
            let passes = (size.passes + index) / size.matches;
            let game = scenery::fixture(&generator.rows, index, number, &self.config.data.teams);
            self.matches.push(Play::simulate(generator, index, game, passes, &mut received, rng)?);
        }
        Ok(())
    }

    /// The rows that a fit of the written table would have.
    pub fn into_dataset(self) -> Result<Dataset> {
        let season = Season { matches: self.matches, ..Season::default() };
        Dataset::of(season, &self.config, &Progress::default())
    }
}

/// The truth's values, and this season's effects of `model.effects` where they were drawn.
fn with_drawn_effects(truth: &Truth, parameters: &Parameters) -> Vec<Value> {
    let drawn = |quantity: &Quantity| match quantity.place? {
        place @ Place::Effect { block, term, .. } if quantity.is_effect() => {
            truth.drawn.contains(&(block, term)).then(|| Value::of(quantity, parameters.get(place)))
        }
        _ => None,
    };
    let drawn: Vec<Value> = truth.process.quantities.iter().filter_map(drawn).collect();
    let is_kept = |given: &&Value| {
        drawn.iter().all(|new| (&new.module, &new.term) != (&given.module, &given.term))
    };
    truth.values.iter().filter(is_kept).chain(&drawn).cloned().collect()
}
