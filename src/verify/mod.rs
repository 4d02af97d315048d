//! Evidence that the engine and the samplers are right.

mod calibration;
mod check;
mod crosscheck;
mod probe;
mod toy;

pub use calibration::{
    Calibration, calibrate, calibration_crossed, calibration_design, calibration_league,
    calibration_squads,
};
pub use check::{Check, CheckedRegion, check};
pub use crosscheck::{Comparison, Crosscheck, Difference, compare, critical_z, crosscheck};
pub use probe::{Disagreement, Probe, STAN_ROUTE, STAN_TOLERANCE};
pub use toy::toy_rows;
