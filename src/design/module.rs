//! The modules. Each is one entry here, which says what its rows are.

use serde::{Deserialize, Serialize};

use super::Action;
use crate::rows::TeamRows;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Module {
    /// How long a player keeps the ball.
    #[serde(alias = "M1")]
    Holding,
    /// Whether a pass is completed.
    #[serde(alias = "M2")]
    Success,
    /// Which team-mate gets a completed pass.
    #[serde(alias = "M3")]
    Receiver,
    /// Which of the team's players wins the ball when an opponent fails.
    Turnover,
}

pub struct Definition {
    /// The scale of its coefficients.
    pub meaning: &'static str,
    /// What one row is.
    pub row: &'static str,
    /// What a team lacks if it has no observations.
    pub observation: &'static str,
    /// In Stan, the name of its outcome, and what its observations are counted as.
    pub outcome_name: &'static str,
    pub count_name: &'static str,
    pub(super) actions: for<'a> fn(&'a TeamRows) -> Vec<Action<'a>>,
    pub(super) outcome: Outcome,
    /// The paper's covariates.
    pub(super) covariates: &'static [&'static str],
    /// The groups that the `passing` preset gives intercepts.
    pub(super) passing_groups: &'static [&'static str],
    /// Whether `model.effects` gives it effects.
    pub has_unit_effects: bool,
    /// In one team's fit, the factor whose levels stand in for an intercept.
    pub level_factor: Option<&'static str>,
}

/// How to read an observation's outcome.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    /// The seconds, and whether they ended.
    Time(fn(Action) -> Option<(f64, bool)>),
    Success(fn(Action) -> Option<bool>),
    /// The chosen slot, among the players on the pitch.
    Choice {
        chosen: fn(Action) -> Option<usize>,
        holder_can_be_chosen: bool,
    },
}

static DEFINITIONS: [Definition; Module::ALL.len()] = [
    Definition {
        meaning: "log rate of passing, per second",
        row: "spell on the ball",
        observation: "spell on the ball with a time above 0",
        outcome_name: "seconds",
        count_name: "spells",
        actions: |rows| rows.spells.iter().map(Action::Spell).collect(),
        outcome: Outcome::Time(|action| {
            action.spell().map(|spell| (spell.seconds, !spell.censored))
        }),
        covariates: &["position", "winning", "losing"],
        passing_groups: &["player"],
        has_unit_effects: false,
        level_factor: Some("position"),
    },
    Definition {
        meaning: "log-odds of completing a pass",
        row: "pass",
        observation: "pass",
        outcome_name: "completed",
        count_name: "passes",
        actions: |rows| rows.passes.iter().map(Action::Pass).collect(),
        outcome: Outcome::Success(|action| action.pass().map(|pass| pass.success)),
        covariates: &["length", "forward", "start_half", "end_third", "air", "winning", "losing"],
        passing_groups: &["player"],
        has_unit_effects: true,
        level_factor: None,
    },
    Definition {
        meaning: "log-odds of being the receiver, against another candidate",
        row: "team-mate who could have got a completed pass",
        observation: "completed pass with a known receiver",
        outcome_name: "receiver_chosen",
        count_name: "receiver_choices",
        actions: |rows| {
            rows.passes.iter().filter(|pass| pass.receiver.is_some()).map(Action::Pass).collect()
        },
        outcome: Outcome::Choice {
            chosen: |action| action.pass()?.receiver,
            holder_can_be_chosen: false,
        },
        covariates: &["graph_distance", "passes_received"],
        passing_groups: &["position_pair"],
        has_unit_effects: true,
        level_factor: None,
    },
    Definition {
        meaning: "log-odds of winning the ball, against another candidate",
        row: "player who could have won the ball",
        observation: "ball won in play",
        outcome_name: "turnover_chosen",
        count_name: "turnover_choices",
        actions: |rows| rows.turnovers.iter().map(Action::Turnover).collect(),
        outcome: Outcome::Choice {
            chosen: |action| Some(action.holder().slot),
            holder_can_be_chosen: true,
        },
        covariates: &["distance"],
        passing_groups: &[],
        has_unit_effects: true,
        level_factor: None,
    },
];

impl Module {
    pub const ALL: [Self; 4] = [Self::Holding, Self::Success, Self::Receiver, Self::Turnover];

    pub fn definition(self) -> &'static Definition {
        &DEFINITIONS[self as usize]
    }

    pub fn is_choice(self) -> bool {
        matches!(self.definition().outcome, Outcome::Choice { .. })
    }

    pub fn is_time(self) -> bool {
        matches!(self.definition().outcome, Outcome::Time(_))
    }

    pub fn meaning(self) -> &'static str {
        self.definition().meaning
    }
}

impl std::fmt::Display for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
