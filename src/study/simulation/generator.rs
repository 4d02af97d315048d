//! One team's fixtures and linear predictors, for one season.

use anyhow::{Result, ensure};
use rand::rngs::ChaCha8Rng;

use super::squad::Squad;
use super::truth::Process;
use crate::config::ModelConfig;
use crate::design::{Action, Frozen, Module, Parameters, Situation};
use crate::events::Point;
use crate::fault;
use crate::infer::model::Hazard;
use crate::rows::{Graphs, Lineup, MatchFacts, TeamRows};

/// For a module with no parameters: a pass every 3 s, 85% completed, and any player as likely as another.
const UNMODELLED: [f64; Module::ALL.len()] = [-1.1, 1.75, 0.0, 0.0];

/// A process, with one season's effects.
#[derive(Clone, Copy)]
pub struct Realised<'a> {
    pub process: &'a Process,
    pub parameters: &'a Parameters,
    /// Of the levels that the design has not seen, such as the new matches.
    pub seed: u32,
}

pub struct Generator<'a> {
    /// The team's names, matches and one line-up, with no observations.
    pub rows: TeamRows,
    pub squad: &'a Squad,
    pub model: &'a ModelConfig,
    /// `None` to leave every module unmodelled.
    realised: Option<Realised<'a>>,
}

impl<'a> Generator<'a> {
    /// `numbers` are those of its matches, among all teams'.
    pub fn new(
        squad: &'a Squad,
        model: &'a ModelConfig,
        realised: Option<Realised<'a>>,
        numbers: std::ops::Range<usize>,
        graphs: &Graphs,
    ) -> Self {
        let terms: Vec<_> = model.modules.iter().flat_map(|&one| model.covariates(one)).collect();
        let groups = || terms.iter().flat_map(|term| term.group()).flat_map(|group| &group.0);
        let reads = |name: &str| {
            terms.iter().flat_map(|term| term.names()).any(|own| own == name)
                || groups().any(|own| own == name)
        };
        let matches = numbers.len();
        let facts = |(index, number): (usize, usize)| {
            let pattern = squad.pattern(index, matches).map(|at| &squad.matches[at]);
            let lent = |name: &str| pattern.filter(|_| reads(name));
            MatchFacts {
                // No reader gives such an id, so no fit has seen the match.
                id: format!("\0{number}"),
                provider: squad.sheet.provider(),
                opponent: lent("opponent")
                    .map_or(format!("Simulated opponents {number}"), |game| game.opponent.clone()),
                date: lent("date").and_then(|_| squad.date(index, matches)),
                competition: lent("competition").and_then(|game| game.competition.clone()),
                season: lent("season").and_then(|game| game.season.clone()),
                home: Some(index.is_multiple_of(2)),
                ..MatchFacts::default()
            }
        };
        let mut rows =
            TeamRows { matches: numbers.enumerate().map(facts).collect(), ..squad.sheet.clone() };
        // Places and neighbours are those that a fit of the written table will have.
        let Lineup { formation, positions, players, .. } = rows.lineups.remove(0);
        let slots: Vec<_> = formation.slots.keys().copied().zip(players).collect();
        rows.lineups.push(Lineup { positions, ..Lineup::new(formation, &slots, &[], graphs) });
        Self { rows, squad, model, realised }
    }

    pub fn place(&self, slot: usize) -> Point {
        self.rows.lineups[0].places[slot]
    }

    /// Of the holder in this slot, or in a choice of the candidate.
    pub fn predictor(
        &self,
        module: Module,
        action: Action,
        slot: usize,
        own_columns: &Frozen,
    ) -> Result<f64> {
        let Some((Realised { process, parameters, seed }, index)) = self.modelled(module) else {
            return Ok(UNMODELLED[module as usize]);
        };
        let situation = Situation { rows: &self.rows, action, slot };
        let offsets = process.offsets.iter().filter(|offset| offset.0 == module);
        let predictor =
            process.design.row(index, &situation, own_columns)?.predictor(parameters, seed)
                + offsets.map(|(_, column, value)| value * column.value(&situation)).sum::<f64>();
        ensure!(
            predictor.is_finite(),
            fault!("`{module}` has no finite predictor in a simulated pass"; "check its values")
        );
        Ok(predictor)
    }

    /// A holding time in seconds.
    pub fn draw_time(&self, log_rate: f64, rng: &mut ChaCha8Rng) -> f64 {
        let own = self.modelled(Module::Holding).and_then(|(realised, index)| {
            let hazard = realised.process.design.modules[index].response().hazard()?;
            Some((hazard, &realised.parameters.auxiliary[index][..]))
        });
        let (hazard, auxiliary) = own.unwrap_or((&Hazard::Constant, &[]));
        hazard.sampler(auxiliary)(log_rate, rng)
    }

    /// With the module's index in the design.
    fn modelled(&self, module: Module) -> Option<(Realised<'a>, usize)> {
        Some((self.realised?, self.realised?.process.design.module_index(module)?))
    }
}
