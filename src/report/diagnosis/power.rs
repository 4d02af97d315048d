//! Power-scaling sensitivity, in words and tables.

use crate::design::Role;
use crate::diagnose::{Diagnosis, PowerScaling, SENSITIVE};
use crate::output::{Cell, Table};
use crate::report::html::Page;

const NAMED: usize = 4;

fn reading(one: &PowerScaling) -> &'static str {
    match (one.prior >= SENSITIVE, one.likelihood >= SENSITIVE) {
        (false, _) => "",
        (true, true) => "prior and data both bear on it",
        (true, false) => "strong prior or weak data",
    }
}

pub fn verdict(diagnosis: &Diagnosis) -> String {
    let mut all: Vec<&PowerScaling> = diagnosis.power_scaling.iter().collect();
    all.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    let largest = all.first().map_or(0.0, |one| one.prior);
    all.retain(|one| one.prior >= SENSITIVE);
    // Coefficients come first, since a small SD always leans on its prior.
    all.sort_by_key(|one| one.quantity.role != Role::Coefficient);
    let named =
        all.iter().take(NAMED).map(|one| format!("{} ({:.2})", one.quantity.label(), one.prior));
    let named = named.collect::<Vec<_>>().join(", ");
    match all.len() {
        0 => format!(
            "No estimate leans on the priors: the largest sensitivity is {largest:.3}, under {SENSITIVE}."
        ),
        count if count <= NAMED => format!("The priors bear on {named}."),
        count => format!("The priors bear on {named} and {} more.", count - NAMED),
    }
}

fn table(diagnosis: &Diagnosis, header: [&str; 5]) -> Table {
    let mut table = Table::new(header);
    for one in &diagnosis.power_scaling {
        let [prior, likelihood] = [one.prior, one.likelihood].map(|x| Cell::number(x, 3));
        let [module, term] = [&one.quantity.module, &one.quantity.term].map(Cell::from);
        table.row([module, term, prior, likelihood, reading(one).into()]);
    }
    table
}

pub fn csv_table(diagnosis: &Diagnosis) -> Table {
    table(diagnosis, ["module", "term", "prior", "likelihood", "reading"])
}

pub fn power_table(diagnosis: &Diagnosis) -> Table {
    table(diagnosis, ["Module", "Term", "To the priors", "To the data", "Reading"])
}

pub fn section(page: &mut Page, diagnosis: &Diagnosis) {
    page.subheading("How much the priors matter").paragraph(format!(
        "Power-scaling measures how far each estimate moves when the priors, or the data, get a little more or less weight. \
         From {SENSITIVE} it is worth a look with passflow sensitivity, which refits under other priors. {}",
        verdict(diagnosis)
    ));
    page.details("Every estimate's sensitivity", |page| {
        page.table("Power-scaling sensitivity", &power_table(diagnosis));
    });
}
