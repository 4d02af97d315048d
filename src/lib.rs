//! Bayesian models of ball possession from football event data.
//!
//! Data flows one way: [`events`] → [`rows`] → [`design`] → [`infer`] or [`stan`] →
//! [`report`]. [`fit`] joins the stages, and [`verify`] checks them.
//!
//! ```
//! use passflow::{config::Config, fit, progress::Progress};
//!
//! let config = Config::read("config.toml".as_ref())?;
//! let progress = Progress::default();
//! let rows = &fit::load_teams(&config, &progress)?.teams[0];
//! let fit = fit::Model::of_team(rows, &config)?.fit(&config, &progress)?;
//! let air = fit.summary.get("success", "air").expect("it is a default covariate");
//! assert!(fit.doubt().is_none() && air.interval.upper < 0.0);
//! # anyhow::Ok(())
//! ```

pub mod compare;
pub mod config;
pub mod design;
pub mod diagnose;
pub mod figures;
pub mod interrupt;
pub mod jobs;
pub mod model;
pub mod output;
pub mod predict;
pub mod progress;
pub mod progression;
pub mod report;
pub mod rows;
pub mod runs;
pub mod settings;
pub mod stan;
pub mod study;
pub mod verify;

pub use passflow_events as events;
pub use passflow_events::{Fault, fault, lookup};
pub use passflow_infer as infer;
pub use passflow_infer::{posterior, sample};

/// All that fitting takes, from a [`model`] in memory to [`jobs`] that save [`runs`].
pub mod fit {
    pub use crate::figures::*;
    pub use crate::jobs::*;
    pub use crate::model::*;
    pub use crate::runs::*;
}
