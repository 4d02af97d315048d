//! The catalogue of covariates. Each is defined here and nowhere else.

use anyhow::{Result, bail};
use serde::{Serialize, Serializer};

use super::Module;
use crate::events::PITCH_LENGTH_M;
use crate::lookup::{fold, help_for_unknown};
use crate::rows::{Holder, Lineup, Pass};

#[derive(Clone, Copy, Debug)]
pub struct Covariate {
    pub name: &'static str,
    pub(super) source: Source,
}

/// What a covariate is computed from, which decides the modules that can use it.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// One indicator for each position: the holder's, or in a choice the candidate's.
    Position,
    Holder(fn(&Holder) -> f64),
    Pass(fn(&Pass) -> f64),
    /// From a pass, its line-up and the candidate's slot in it.
    Candidate(fn(&Pass, &Lineup, usize) -> f64),
}

const fn covariate(name: &'static str, source: Source) -> Covariate {
    Covariate { name, source }
}

const CATALOGUE: [Covariate; 11] = [
    covariate("position", Source::Position),
    covariate("winning", Source::Holder(|holder| f64::from(holder.goal_difference > 0))),
    covariate("losing", Source::Holder(|holder| f64::from(holder.goal_difference < 0))),
    covariate(
        "length",
        Source::Pass(|pass| (pass.end.x - pass.start.x).hypot(pass.end.y - pass.start.y)),
    ),
    covariate("forward", Source::Pass(|pass| f64::from(pass.end.x > pass.start.x))),
    covariate("start_half", Source::Pass(|pass| f64::from(pass.start.x > PITCH_LENGTH_M / 2.0))),
    covariate(
        "end_third",
        Source::Pass(|pass| f64::from(pass.end.x >= PITCH_LENGTH_M * 2.0 / 3.0)),
    ),
    covariate("air", Source::Pass(|pass| f64::from(pass.air))),
    covariate(
        "graph_distance",
        Source::Candidate(|pass, lineup, slot| {
            lineup.graph_distance[pass.holder.slot][slot].into()
        }),
    ),
    covariate(
        "passes_received",
        Source::Candidate(|pass, _, slot| pass.received_in_match[slot].into()),
    ),
    covariate(
        "passes_received_season",
        Source::Candidate(|pass, _, slot| pass.received_in_season[slot].into()),
    ),
];

impl Covariate {
    /// The covariate called `name`, if `module` can use it.
    pub fn named(name: &str, module: Module) -> Result<Self> {
        let usable: Vec<&str> =
            CATALOGUE.iter().filter(|known| known.suits(module)).map(|known| known.name).collect();
        match CATALOGUE.iter().find(|known| known.name == fold(name)) {
            Some(known) if known.suits(module) => Ok(*known),
            Some(_) => bail!(
                "`{name}` is not a covariate of `{module}`\nhelp: choose from `{}`",
                usable.join("`, `")
            ),
            None => bail!("unknown covariate `{name}`\n{}", help_for_unknown(name, &usable)),
        }
    }

    /// The paper's list for a module.
    pub fn defaults(module: Module) -> Vec<Self> {
        let names: &[&str] = match module {
            Module::Holding => &["position", "winning", "losing"],
            Module::Success => {
                &["length", "forward", "start_half", "end_third", "air", "winning", "losing"]
            }
            Module::Receiver => &["graph_distance", "passes_received"],
        };
        names
            .iter()
            .map(|name| Self::named(name, module).expect("the defaults are in the catalogue"))
            .collect()
    }

    fn suits(&self, module: Module) -> bool {
        match self.source {
            Source::Position => true,
            // The same for every candidate, so it would cancel out of a choice.
            Source::Holder(_) => module != Module::Receiver,
            Source::Pass(_) => module == Module::Success,
            Source::Candidate(_) => module == Module::Receiver,
        }
    }
}

impl Serialize for Covariate {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}
