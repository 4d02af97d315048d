//! The paper's findings, each as a statement about one coefficient.

use crate::posterior::Interval;
use crate::study::{Club, Refits};

pub struct Claim {
    pub statement: &'static str,
    pub module: &'static str,
    pub term: &'static str,
    /// The side of 0 that it is about: −1 or 1.
    sign: f64,
    /// False if the paper says that there is no such effect.
    is_asserted: bool,
    /// Whether it is about the strong clubs or the others. `None` for all.
    of_strong: Option<bool>,
}

const fn claim(
    statement: &'static str,
    (module, term): (&'static str, &'static str),
    sign: f64,
    of_strong: Option<bool>,
) -> Claim {
    Claim {
        statement,
        module,
        term,
        sign,
        is_asserted: !matches!(of_strong, Some(false)),
        of_strong,
    }
}

pub static CLAIMS: [Claim; 8] = [
    claim("Passes in the air fail more often", ("success", "air"), -1.0, None),
    claim("Forward passes fail more often", ("success", "forward"), -1.0, None),
    claim("Distant team-mates get the ball less often", ("receiver", "graph_distance"), -1.0, None),
    claim("Teams slow down when winning", ("holding", "winning"), -1.0, None),
    claim("Strong teams slow down when losing", ("holding", "losing"), -1.0, Some(true)),
    claim("Weaker teams do not slow down when losing", ("holding", "losing"), -1.0, Some(false)),
    claim(
        "Strong teams complete more passes from the opponents' half",
        ("success", "start_half"),
        1.0,
        Some(true),
    ),
    claim(
        "Weaker teams do not complete more from there",
        ("success", "start_half"),
        1.0,
        Some(false),
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Holds,
    /// The claim is of an effect, and the interval includes 0; or there are too few matches to tell.
    NotShown,
    Contradicted,
}

impl Claim {
    pub fn concerns(&self, club: &Club) -> bool {
        self.of_strong.is_none_or(|is_strong| is_strong == club.is_strong)
    }

    /// The wider of the posterior and match-clustered intervals, and what it says of the claim.
    pub fn test(&self, fit: &Refits) -> (Option<Interval>, Outcome) {
        let estimate = fit.summaries[0].get(self.module, self.term);
        let wider =
            estimate.and_then(|one| fit.diagnosis.as_ref()?.wider(&one.quantity, one.interval));
        let is_on =
            |sign: f64| wider.is_some_and(|one| sign * one.lower > 0.0 && sign * one.upper > 0.0);
        let outcome = match (self.is_asserted, is_on(self.sign)) {
            _ if wider.is_none() => Outcome::NotShown,
            (true, true) | (false, false) => Outcome::Holds,
            (true, false) if !is_on(-self.sign) => Outcome::NotShown,
            _ => Outcome::Contradicted,
        };
        (wider, outcome)
    }
}
