//! Match-clustered intervals beside the posterior ones.

use super::decimals;
use crate::diagnose::{Clustered, Diagnosis};
use crate::output::{Cell, Table};
use crate::report::html::Page;

fn coefficients(diagnosis: &Diagnosis) -> impl Iterator<Item = &Clustered> {
    diagnosis.clustered.iter().filter(|one| !one.quantity.is_effect())
}

/// How much wider the game state's intervals should be, or else the one that widens most.
pub fn verdict(diagnosis: &Diagnosis) -> String {
    let slopes = || coefficients(diagnosis).filter(|one| !one.quantity.is_hazard_step());
    let ratios = || slopes().filter_map(|one| Some((one, one.widening?.width_ratio)));
    let Some(widest) = ratios().max_by(|a, b| a.1.total_cmp(&b.1)) else {
        return "There are too few matches to cluster by, so the intervals may be too narrow."
            .to_owned();
    };
    let is_shown = |&(one, _): &(&Clustered, f64)| {
        ["winning", "losing"].contains(&&*one.quantity.term) || std::ptr::eq(one, widest.0)
    };
    let shown = ratios()
        .filter(is_shown)
        .map(|(one, ratio)| format!("{} ×{ratio:.1}", one.quantity.label()));
    format!("Clustering by match scales intervals: {}.", shown.collect::<Vec<_>>().join(", "))
}

/// An effect's interval is left out, since its widening applies once it is centred.
pub fn csv_table(diagnosis: &Diagnosis) -> Table {
    let mut table = Table::new([
        "module",
        "term",
        "median",
        "q2.5",
        "q97.5",
        "clustered_lower",
        "clustered_upper",
        "sd_ratio",
        "width_ratio",
        "effective_matches",
    ]);
    for one in &diagnosis.clustered {
        let (posterior, clustered) = (one.posterior, one.interval());
        let numbers = [
            posterior.map(|interval| interval.median),
            posterior.map(|interval| interval.lower),
            posterior.map(|interval| interval.upper),
            clustered.map(|interval| interval.lower),
            clustered.map(|interval| interval.upper),
            one.widening.map(|widening| widening.sd_ratio),
            one.widening.map(|widening| widening.width_ratio),
            one.widening.map(|widening| widening.effective_matches),
        ];
        let labels = [&one.quantity.module, &one.quantity.term].map(Cell::from);
        table
            .row(labels.into_iter().chain(numbers.map(|x| Cell::number(x.unwrap_or(f64::NAN), 4))));
    }
    table
}

pub fn section(page: &mut Page, diagnosis: &Diagnosis) {
    let mut table = Table::new([
        "Term",
        "Posterior",
        "Clustered by match",
        "Times as wide",
        "Effective matches",
    ]);
    let mut module = "";
    for (one, posterior) in coefficients(diagnosis).filter_map(|one| Some((one, one.posterior?))) {
        if std::mem::replace(&mut module, &one.quantity.module) != one.quantity.module {
            table.group(module);
        }
        let digits = decimals(posterior);
        let clustered = match one.interval().zip(one.widening) {
            Some((interval, widening)) => vec![
                Cell::range(interval.lower, interval.upper, digits),
                Cell::number(widening.width_ratio, 1),
                Cell::number(widening.effective_matches, 0),
            ],
            None => vec!["too few matches".into()],
        };
        table.row(
            [(&one.quantity.term).into(), Cell::interval(posterior, digits)]
                .into_iter()
                .chain(clustered),
        );
    }
    page.subheading("Passes of one match are not independent").paragraph(format!(
        "The model takes them to be, which makes an interval too narrow where its term changes only a few times a match. \
         The clustered intervals come from leaving out each match in turn. Worded findings use the wider of the two. {}",
        verdict(diagnosis)
    ));
    page.details("Both intervals for every coefficient", |page| {
        page.table("Medians and 95% intervals", &table);
    });
}
