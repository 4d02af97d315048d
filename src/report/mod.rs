//! Results as text, tables, charts and pages. Nothing here computes a statistic.

mod catalogue;
mod checks;
mod comparison;
mod diagnosis;
mod estimates;
mod fit;
pub mod html;
mod prediction;
pub mod progression;
mod study;
pub mod svg;

pub use catalogue::catalogue_text;
pub use checks::{check_text, crosscheck_text, stan_check_text};
pub use comparison::{comparison_csv, comparison_text};
pub use diagnosis::{diagnosis_section, diagnosis_text, save_diagnosis};
pub use estimates::summary_csv;
pub use fit::{
    curves_csv, effects_csv, fit_page, groups_csv, moved_csv, moved_text, overview_page, run_text,
};
pub use prediction::{prediction_text, save_prediction};
pub use study::{
    recovery_doubts, recovery_text, reproduction_text, save_recovery, save_reproduction,
    save_sensitivity, save_simulation, sensitivity_doubts, sensitivity_text, simulation_text,
};

/// The decimals that show an estimate with this SD: at least two, and enough for one digit of the SD.
fn decimals(sd: f64) -> usize {
    (-sd.log10().floor()).clamp(2.0, 8.0) as usize
}
