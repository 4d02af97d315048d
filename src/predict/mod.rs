//! `predict`: two line-ups as one Markov process (Proposition 1 of Grieshop et al.), and what-if.

mod eleven;
mod job;
mod outlook;
mod process;
mod scenario;
mod tie;

pub use eleven::{Eleven, Posterior};
pub use job::{Prediction, WhatIfOutlook, predict};
pub use outlook::{Figures, Outlook, Player};
pub use process::{Process, Touch};
pub use scenario::{Given, Scenario, TeamSheet, WhatIf};
pub use tie::Tie;
