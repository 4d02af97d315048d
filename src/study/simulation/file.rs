//! Parameter values from a table in the layout of `summary.csv` or of the published estimates.

use anyhow::{Context, Result, bail, ensure};

use super::table::Table;
use super::truth::Truth;
use crate::config::{Config, ModelConfig, Preset};
use crate::events::table::Cells;
use crate::fault;
use crate::lookup::{fold, help_for_unknown};
use crate::progress::Progress;
use crate::rows::Clock;

/// The first of these that a row has is its value.
const VALUE_COLUMNS: [&str; 4] = ["truth", "value", "median", "mean"];
const UNNAMED: &str = "Simulated";

/// Which of a table's values to use, and what the table does not say.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// Empty for every fit.
    pub fits: Vec<String>,
    /// Of the published tables. `None` for the first that has each team.
    pub table: Option<u32>,
    pub formation: Option<String>,
    /// `None` for a stored fit's own, team-gap for the published layout, and else in-play.
    pub clock: Option<Clock>,
}

/// A row of a table of parameters.
pub(crate) struct Entry {
    pub place: String,
    pub module: String,
    pub term: String,
    /// `None` where a fit's data could not inform it.
    pub value: Option<f64>,
}

impl Truth {
    /// One for each chosen fit in a CSV table.
    pub(crate) fn parse(bytes: &[u8], choice: &Choice, progress: &Progress) -> Result<Vec<Self>> {
        let mut base = Config { model: ModelConfig::of_preset(Preset::Paper), ..Config::default() };
        base.data.formation = Some("any".to_owned());
        let is_published = cells(bytes)?.names().any(|name| name == "prior_sd");
        let usual = if is_published { Clock::TeamGap } else { Clock::InPlay };
        base.model.clock = choice.clock.unwrap_or(usual);
        let truth = |(name, entries): (String, Vec<Entry>)| {
            let table = Table::new(&name, &entries, progress)?;
            Self::of_table(&name, &table, &base, choice.formation.as_deref())
        };
        chosen(entries_by_fit(bytes, choice.table)?, &choice.fits)?.into_iter().map(truth).collect()
    }
}

fn cells(bytes: &[u8]) -> Result<Cells> {
    Cells::from_csv(bytes, &["module", "term"])?.with_context(|| {
        fault!(
            "it has no header with `module` and `term`";
            "give a CSV file with the columns module, term and value, such as a fit's summary.csv"
        )
    })
}

/// `wanted` is the number of a published table.
pub(crate) fn entries_by_fit(
    bytes: &[u8],
    wanted: Option<u32>,
) -> Result<Vec<(String, Vec<Entry>)>> {
    let cells = cells(bytes)?;
    let columns = VALUE_COLUMNS.into_iter().filter(|&name| cells.names().any(|has| has == name));
    let values: Vec<_> = columns.map(|name| cells.numbers(name)).collect::<Result<_>>()?;
    ensure!(
        !values.is_empty(),
        fault!("it has no column of values"; "call that column {}", VALUE_COLUMNS.join(" or "))
    );
    let [modules, terms, fit_names, teams] =
        ["module", "term", "fit", "team"].map(|name| cells.texts(name));
    let (modules, terms, fit_names, teams, tables) =
        (modules?, terms?, fit_names?, teams?, cells.numbers("table")?);
    let is_named = cells.names().any(|name| name == "fit" || name == "team");
    // A summary leaves the terms empty that its data could not inform.
    let is_summary = cells.names().any(|name| name == "rhat");

    let mut fits: Vec<(String, Option<f64>, Vec<Entry>)> = Vec::new();
    for row in cells.rows() {
        let (place, table) = (cells.place(row), tables.get(row));
        if wanted.is_some_and(|wanted| table != Some(wanted.into())) {
            continue;
        }
        let name = match teams.get(row) {
            None if is_named => fit_names.require(row).context(place.clone())?,
            team => team.unwrap_or(UNNAMED),
        };
        let entry = Entry {
            module: modules.require(row).context(place.clone())?.to_owned(),
            term: terms.require(row).context(place.clone())?.to_owned(),
            value: values.iter().find_map(|column| column.get(row)),
            place,
        };
        ensure!(
            entry.value.is_some() || is_summary,
            fault!(
                "{}: `{}` has no value", entry.place, entry.term;
                "fill it in, or remove the row"
            )
        );
        match fits.iter_mut().find(|fit| fit.0.to_lowercase() == name.to_lowercase()) {
            Some((_, first_table, entries)) if *first_table == table => entries.push(entry),
            Some(_) => {}
            None => fits.push((name.to_owned(), table, vec![entry])),
        }
        ensure!(
            fits.len() <= super::MAX_TEAMS,
            fault!("it has more than {} fits", super::MAX_TEAMS; "split it")
        );
    }
    match wanted {
        Some(table) if fits.is_empty() => {
            bail!(fault!("no row is of table {table}"; "leave out --table"))
        }
        _ => ensure!(!fits.is_empty(), fault!("it has no rows"; "give a row for each parameter")),
    }
    Ok(fits.into_iter().map(|(name, _, entries)| (name, entries)).collect())
}

pub(crate) fn chosen<T>(mut fits: Vec<(String, T)>, wanted: &[String]) -> Result<Vec<(String, T)>> {
    let names: Vec<&str> = fits.iter().map(|fit| fit.0.as_str()).collect();
    if let Some(name) =
        wanted.iter().find(|name| names.iter().all(|known| fold(known) != fold(name)))
    {
        bail!(fault!("it has no fit of `{name}`"; "{}", help_for_unknown(name, &names)));
    }
    fits.retain(|fit| wanted.is_empty() || wanted.iter().any(|name| fold(name) == fold(&fit.0)));
    Ok(fits)
}
