//! Bayesian models of ball possession from football event data.

pub mod config;
pub mod events;
pub mod lookup;
pub mod output;
pub mod progress;
pub mod rows;
