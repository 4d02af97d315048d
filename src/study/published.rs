//! The figures that Grieshop, Feng, Hu and Schweinberger published.

use std::sync::LazyLock;

use anyhow::{Context, Result};

use super::{Choice, Truth};
use crate::events::table::Cells;
use crate::posterior::Interval;
use crate::progress::Progress;

/// The paper does not say over what span it counts receptions. Only the season's count gives
/// estimates as small as its own.
static ESTIMATES: LazyLock<String> = LazyLock::new(|| {
    include_str!("../../data/published/estimates.csv").replace("passes_received", RECEPTIONS)
});
pub(super) const RECEPTIONS: &str = "passes_received_season";

#[derive(Debug, PartialEq)]
pub struct Club {
    pub name: &'static str,
    pub formation: &'static str,
    pub passes: usize,
    /// The paper counts it among the strong teams.
    pub is_strong: bool,
}

/// In the order of the paper's tables.
pub static CLUBS: [Club; 4] = [
    Club { name: "Fiorentina", formation: "3-5-2", passes: 8107, is_strong: false },
    Club { name: "Crotone", formation: "3-5-2", passes: 8125, is_strong: false },
    Club { name: "Inter", formation: "3-5-2", passes: 13_564, is_strong: true },
    Club { name: "Juventus", formation: "4-4-2", passes: 15_832, is_strong: true },
];

/// A cell of Tables 9 to 15.
#[derive(Clone, Debug)]
pub struct PublishedEstimate {
    pub table: u32,
    pub team: String,
    pub prior_sd: f64,
    pub module: String,
    pub term: String,
    pub interval: Interval,
}

pub fn published_estimates() -> &'static [PublishedEstimate] {
    static ALL: LazyLock<Vec<PublishedEstimate>> =
        LazyLock::new(|| read_estimates().expect("tests read the embedded table"));
    &ALL
}

/// A club's estimate under the prior with this SD.
pub fn published_estimate(club: &str, prior_sd: f64, module: &str, term: &str) -> Option<Interval> {
    let mut all =
        published_estimates().iter().filter(|row| row.team == club && row.prior_sd == prior_sd);
    all.find(|row| row.module == module && row.term == term).map(|row| row.interval)
}

fn read_estimates() -> Result<Vec<PublishedEstimate>> {
    let cells = embedded(&ESTIMATES)?;
    let (teams, modules, terms) =
        (cells.texts("team")?, cells.texts("module")?, cells.texts("term")?);
    let numbers = ["table", "prior_sd", "median", "lower", "upper"].map(|name| cells.numbers(name));
    let numbers = numbers.into_iter().collect::<Result<Vec<_>>>()?;
    let estimate = |row| {
        let number = |column: usize| numbers[column].require(row);
        Ok(PublishedEstimate {
            table: number(0)? as u32,
            team: teams.require(row)?.to_owned(),
            prior_sd: number(1)?,
            module: modules.require(row)?.to_owned(),
            term: terms.require(row)?.to_owned(),
            interval: Interval { median: number(2)?, lower: number(3)?, upper: number(4)? },
        })
    };
    cells.rows().map(estimate).collect()
}

pub(super) fn embedded(text: &str) -> Result<Cells> {
    Cells::from_csv(text.as_bytes(), &["table", "team"])?.context("it has a header")
}

impl Truth {
    /// Values from the published tables: by default each club's medians under the paper's prior.
    pub fn published(choice: &Choice) -> Result<Vec<Self>> {
        let choice = match choice.table {
            None if choice.fits.is_empty() => &Choice {
                fits: CLUBS.iter().map(|club| club.name.to_owned()).collect(),
                ..choice.clone()
            },
            _ => choice,
        };
        Self::parse(ESTIMATES.as_bytes(), choice, &Progress::default())
            .context("cannot take parameters from the published tables")
    }
}
