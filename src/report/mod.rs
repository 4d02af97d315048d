//! Results as text, tables, charts and pages. Nothing here computes a statistic.

mod checks;
mod diagnosis;
mod estimates;
pub mod html;
pub mod progression;
pub mod svg;

pub use checks::{check_text, crosscheck_text, stan_check_text};
pub use diagnosis::{diagnosis_section, diagnosis_text, save_diagnosis};
pub use estimates::{fit_text, summary_csv};

/// A number with two decimals, or with two significant digits where those would all be zeros.
fn number(value: f64) -> String {
    let decimals = if value.abs() >= 0.01 || value == 0.0 {
        2
    } else {
        (1.0 - value.abs().log10().floor()).min(8.0) as usize
    };
    format!("{value:.decimals$}")
}
