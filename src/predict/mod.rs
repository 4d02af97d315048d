//! `predict`: two line-ups as one Markov process (Proposition 1 of Grieshop et al.), and what-if.

mod eleven;
mod fixture;
mod outlook;
mod prediction;
mod process;
mod scenario;

pub use eleven::{Eleven, Posterior};
pub use fixture::Fixture;
pub use outlook::{Figures, Outlook, Player};
pub use prediction::{Prediction, WhatIfOutlook};
pub use process::{Process, Touch};
pub use scenario::{Given, Scenario, TeamSheet, WhatIf};
