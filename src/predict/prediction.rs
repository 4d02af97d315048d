//! The outlook of a fixture, with and without the changes that a scenario asks for.

use anyhow::Result;

use super::{Figures, Fixture, Outlook, Player, Scenario};
use crate::posterior::Interval;

pub struct Prediction {
    pub teams: [String; 2],
    pub formations: [String; 2],
    pub scenario: Scenario,
    /// If so, each draw is of a new match, with effects of its own.
    pub has_match_effects: bool,
    pub outlook: Outlook,
    pub what_if: Option<WhatIfOutlook>,
}

pub struct WhatIfOutlook {
    /// Each change, in words.
    pub changes: Vec<String>,
    pub players: Vec<Player>,
    pub figures: Figures<Interval>,
    /// Less the figures without the changes, draw by draw.
    pub differences: Figures<Interval>,
}

impl Prediction {
    pub fn new(fixture: &Fixture, scenario: &Scenario, seed: u32) -> Result<Self> {
        let processes = fixture.processes(seed)?;
        let figures: Vec<Figures<f64>> = processes.iter().map(Figures::of).collect();
        let (changed, changes) = fixture.changed(&scenario.what_if)?;
        let what_if = if changes.is_empty() {
            None
        } else {
            let after: Vec<Figures<f64>> =
                changed.processes(seed)?.iter().map(Figures::of).collect();
            Some(WhatIfOutlook {
                changes,
                players: Player::all(&changed),
                figures: Figures::over(&after, None),
                differences: Figures::over(&after, Some(&figures)),
            })
        };
        Ok(Self {
            teams: fixture.elevens.each_ref().map(|eleven| eleven.team().to_owned()),
            formations: fixture
                .elevens
                .each_ref()
                .map(|eleven| eleven.lineup().formation.name.clone()),
            scenario: scenario.clone(),
            has_match_effects: fixture
                .elevens
                .iter()
                .any(|one| one.fitted.design.has_match_effects),
            outlook: Outlook::new(fixture, &processes, &figures, seed),
            what_if,
        })
    }
}
