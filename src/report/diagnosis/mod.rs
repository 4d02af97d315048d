//! A fit's own checks, for the terminal, as CSV files and as a section of its page.

mod clustered;
mod power;
mod predictive;

use anyhow::Result;

use super::html::Page;
use crate::diagnose::Diagnosis;
use crate::output::{OutputFolder, printable};
use crate::posterior::Interval;

/// Two, or as many as show two digits of a narrow interval's width.
pub(super) fn decimals(interval: Interval) -> usize {
    (1.0 - (3.0 * (interval.upper - interval.lower)).log10().floor()).clamp(2.0, 8.0) as usize
}

/// A line for each misfit, then one on the intervals and one on the priors.
pub fn diagnosis_text(diagnosis: &Diagnosis) -> String {
    let (misfits, all) = (diagnosis.misfits().count(), diagnosis.predictive.len());
    let mut lines =
        vec![format!("checks: the model passes {} of {all} predictive checks", all - misfits)];
    let misfit = |check| format!("  misfit: {}", predictive::verdict(check));
    lines.extend(diagnosis.misfits().map(misfit));
    lines.extend(
        [clustered::verdict(diagnosis), power::verdict(diagnosis)].map(|line| format!("  {line}")),
    );
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Stages `predictive.csv`, `clustered.csv` and `power-scaling.csv` in a fit's folder.
pub fn save_diagnosis(diagnosis: &Diagnosis, out: &OutputFolder, folder: &str) -> Result<()> {
    let tables = [
        ("predictive", predictive::csv_table(diagnosis)),
        ("clustered", clustered::csv_table(diagnosis)),
        ("power-scaling", power::csv_table(diagnosis)),
    ];
    tables
        .iter()
        .try_for_each(|(name, table)| out.write(&format!("{folder}/{name}.csv"), &table.to_csv()?))
}

pub fn diagnosis_section(page: &mut Page, diagnosis: &Diagnosis) {
    page.heading("Where the model fits, and where it does not");
    predictive::section(page, diagnosis);
    clustered::section(page, diagnosis);
    power::section(page, diagnosis);
}
