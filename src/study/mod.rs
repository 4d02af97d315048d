//! Studies that take several fits: other priors, simulated seasons, and the paper as a whole.

mod published;
mod recovery;
mod reproduction;
mod sensitivity;
mod simulation;

pub use published::{CLUBS, Club, PublishedEstimate, published_estimate, published_estimates};
pub use recovery::{Coverage, Recovered, Recovery};
pub use reproduction::{
    Breakdown, CLAIMS, Claim, Comparison, Descriptive, Network, Outcome, RECOVERY_PASSES,
    RECOVERY_TABLE, Reproduction, Source, Tally,
};
pub use sensitivity::{Alternatives, Refits, Sensitivity, Shift};
pub use simulation::{Choice, SeasonSize, Simulation, Truth, Value};
pub(crate) use simulation::{Fitted, chosen, entries_by_fit};
