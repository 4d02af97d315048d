//! A fit's own checks, for the terminal, as CSV files and as a section of its page.

mod clustered;
mod power;
mod predictive;

use anyhow::Result;

pub(super) use power::{power_table, verdict as power_verdict};
pub(super) use predictive::{histogram as predictive_histogram, verdict as predictive_verdict};

use super::html::Page;
use crate::diagnose::Diagnosis;
use crate::output::{OutputFolder, printable};
use crate::posterior::Interval;

/// The decimals that show a 95% interval, which is about four SDs wide.
pub(super) fn decimals(interval: Interval) -> usize {
    super::decimals((interval.upper - interval.lower) / 4.0)
}

/// A line for each misfit, then one on any clustered intervals and one on the priors.
pub fn diagnosis_text(diagnosis: &Diagnosis) -> String {
    let (misfits, all) = (diagnosis.misfits().count(), diagnosis.predictive.len());
    let mut lines =
        vec![format!("checks: the model passes {} of {all} predictive checks", all - misfits)];
    let misfit = |check| format!("  misfit: {}", predictive::verdict(check));
    lines.extend(diagnosis.misfits().map(misfit));
    lines.extend(diagnosis.is_clustered.then(|| format!("  {}", clustered::verdict(diagnosis))));
    lines.push(format!("  {}", power::verdict(diagnosis)));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Stages `predictive.csv`, `power-scaling.csv` and any `clustered.csv` in a fit's folder.
pub fn save_diagnosis(diagnosis: &Diagnosis, out: &OutputFolder, folder: &str) -> Result<()> {
    let tables = [
        ("predictive", predictive::csv_table(diagnosis)),
        ("power-scaling", power::csv_table(diagnosis)),
    ];
    let clustered = diagnosis.is_clustered.then(|| ("clustered", clustered::csv_table(diagnosis)));
    tables
        .iter()
        .chain(&clustered)
        .try_for_each(|(name, table)| out.write(&format!("{folder}/{name}.csv"), &table.to_csv()?))
}

pub fn diagnosis_section(page: &mut Page, diagnosis: &Diagnosis) {
    page.heading("Where the model fits, and where it does not");
    predictive::section(page, diagnosis);
    if diagnosis.is_clustered {
        clustered::section(page, diagnosis);
    }
    power::section(page, diagnosis);
}
