//! One team's linear predictors, with its effects settled.

use anyhow::{Result, ensure};
use rand::Rng;

use super::terms::Product;
use super::truth::Truth;
use crate::design::{Action, Module, Situation};
use crate::events::{Formation, Point};
use crate::fault;
use crate::rows::{Audit, Graphs, Lineup, MatchFacts, TeamRows};

/// For a module with no parameters: a pass every 3 s, 85% completed, and any player as likely as another.
const UNMODELLED: [f64; 4] = [-1.1, 1.75, 0.0, 0.0];

pub struct Law<'a> {
    /// The team's names, matches and one line-up, with no observations.
    pub rows: TeamRows,
    pub shape: f64,
    /// For each slot, its effect in each module.
    pub effects: Vec<[f64; Module::ALL.len()]>,
    /// For each module, unless it has no parameters.
    terms: [Option<Vec<(&'a Product, f64)>>; Module::ALL.len()],
}

impl<'a> Law<'a> {
    pub fn new(
        truth: &'a Truth,
        (team, formation): &(String, &'static Formation),
        matches: usize,
        graphs: &Graphs,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let slots: Vec<_> = formation.slots.keys().copied().zip(0..).collect();
        let positions: Vec<String> = slots.iter().map(|slot| slot.0.name().to_owned()).collect();
        let facts = |index: usize| MatchFacts {
            home: Some(index.is_multiple_of(2)),
            ..MatchFacts::default()
        };
        let rows = TeamRows {
            team: team.clone(),
            team_id: team.clone(),
            formation: Some(formation.name.clone()),
            clock: truth.config.model.clock,
            players: positions.clone(),
            player_ids: positions.iter().map(|position| format!("{team} {position}")).collect(),
            matches: (0..matches).map(facts).collect(),
            lineups: vec![Lineup::new(formation, &slots, &positions, graphs)],
            positions,
            spells: Vec::new(),
            passes: Vec::new(),
            turnovers: Vec::new(),
            audit: Audit::default(),
        };
        let effects = slots.iter().map(|slot| truth.effects.draw(team, slot.0, rng));
        let terms = Module::ALL.map(|module| {
            let own = truth.coefficients.iter().filter(|one| one.0 == module && one.2 != 0.0);
            let is_modelled = truth.config.model.modules.contains(&module);
            is_modelled.then(|| own.map(|one| (&one.1, one.2)).collect())
        });
        Ok(Self { rows, shape: truth.shape, effects: effects.collect::<Result<_>>()?, terms })
    }

    pub fn place(&self, slot: usize) -> Point {
        self.rows.lineups[0].places[slot]
    }

    /// Of the holder in this slot, or in a choice of the candidate.
    pub fn predictor(&self, module: Module, action: Action, slot: usize) -> Result<f64> {
        let Some(terms) = &self.terms[module as usize] else {
            return Ok(UNMODELLED[module as usize]);
        };
        let situation = Situation { rows: &self.rows, action, slot };
        let fixed: f64 = terms.iter().map(|(product, b)| b * product.value(&situation)).sum();
        ensure!(
            fixed.is_finite(),
            fault!(
                "a term of `{module}` has no value in a simulated pass";
                "`log` needs numbers above 0, and `log1p` takes 0 as well"
            )
        );
        Ok(fixed + self.effects[slot][module as usize])
    }
}
