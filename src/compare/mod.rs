//! `compare`: which of several specs predicts best, module by module.

mod job;
mod ranking;
mod scores;

pub use job::{Comparison, Spec, compare, share_passes};
pub use ranking::{Criterion, Rank, Ranking};
pub use scores::{Loo, Scores, held_out, psis_loo};
