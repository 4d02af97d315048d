//! Which of the paper's findings hold, by each clock.

use super::{Exhibit, clock_name, interval_cell, published_cell};
use crate::output::{Cell, Table};
use crate::study::{
    CLAIMS, Claim, Club, Outcome, Refits, Reproduction, Sensitivity, published_estimate,
};

const ON_PRIORS: &str = "The coefficients' prior does not matter";

fn word(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Holds => "holds",
        Outcome::NotShown => "not shown",
        Outcome::Contradicted => "contradicted",
    }
}

fn outcome(claim: Option<&Claim>, fit: &Refits) -> Outcome {
    match claim {
        Some(claim) => claim.test(fit).1,
        None if fit.shifts.iter().any(|shift| shift.matters()) => Outcome::Contradicted,
        None => Outcome::Holds,
    }
}

/// Such as `holds for Inter; not shown for Juventus`. `None` is the claim about priors.
fn summary(claim: Option<&Claim>, clubs: &[&Club], study: &Sensitivity) -> String {
    let concerned = || {
        clubs
            .iter()
            .zip(&study.fits)
            .filter(|(club, _)| claim.is_none_or(|claim| claim.concerns(club)))
    };
    let part = |wanted: Outcome| {
        let names: Vec<&str> = concerned()
            .filter(|one| outcome(claim, one.1) == wanted)
            .map(|one| one.0.name)
            .collect();
        match names.len() {
            0 => None,
            count if count == concerned().count() => Some(word(wanted).to_owned()),
            _ => Some(format!("{} for {}", word(wanted), names.join(", "))),
        }
    };
    [Outcome::Holds, Outcome::NotShown, Outcome::Contradicted]
        .into_iter()
        .filter_map(part)
        .collect::<Vec<_>>()
        .join("; ")
}

/// The verdicts and the evidence for them, unless the data was simulated.
pub fn claim_tables(reproduction: &Reproduction) -> Option<[Exhibit; 2]> {
    let (studies, clubs) =
        ([&reproduction.team_gap, reproduction.in_play.as_ref()?], &reproduction.clubs);
    let clocks =
        studies.map(|study| format!("By the {} clock", clock_name(study.config.model.clock)));
    let mut verdicts = Table::new(["The paper's finding", &clocks[0], &clocks[1]]);
    for claim in CLAIMS.iter().map(Some).chain([None]) {
        let statement = claim.map_or(ON_PRIORS, |claim| claim.statement);
        verdicts.row(
            [statement.into()]
                .into_iter()
                .chain(studies.map(|study| summary(claim, clubs, study).into())),
        );
    }

    let mut evidence =
        Table::new(["Club", "Published", "Estimate", "Verdict", "Estimate", "Verdict"]);
    evidence.spans([("", 2), (&*clocks[0], 2), (&*clocks[1], 2)]);
    for claim in &CLAIMS {
        evidence.group(format!("{} ({} {})", claim.statement, claim.module, claim.term));
        for (index, club) in clubs.iter().enumerate().filter(|one| claim.concerns(one.1)) {
            let published = published_estimate(
                club.name,
                studies[0].priors[0].coefficient_sd.get(),
                claim.module,
                claim.term,
            );
            let tests = studies.map(|study| claim.test(&study.fits[index]));
            let cells = tests.into_iter().flat_map(|(wider, outcome)| {
                [Cell::from(wider.map(interval_cell)), word(outcome).into()]
            });
            evidence.row(
                [club.name.into(), published.map(published_cell).into()].into_iter().chain(cells),
            );
        }
    }
    let exhibit = |stem: &str, caption: &str, table| Exhibit {
        stem: stem.to_owned(),
        caption: caption.to_owned(),
        table,
    };
    Some([
        exhibit(
            "findings",
            "The paper's findings in this data. Where an interval includes 0, an effect is not shown, and a finding of no effect holds.",
            verdicts,
        ),
        exhibit(
            "evidence",
            "Medians, with the wider of the posterior and match-clustered 95% intervals.",
            evidence,
        ),
    ])
}
