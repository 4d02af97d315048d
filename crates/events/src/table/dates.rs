//! A column of dates, in any form that can be read only one way.

use std::collections::HashMap;

use anyhow::{Result, bail};
use chrono::{Datelike, Days, NaiveDate};

use super::cells::{Cells, Texts};
use crate::fault;

const UNAMBIGUOUS: [&str; 8] = [
    "%Y %m %d",
    "%Y%m%d",
    "%d %B %Y",
    "%B %d %Y",
    "%d %B %y",
    "%Y %B %d",
    "%A %d %B %Y",
    "%A %B %d %Y",
];
const DAY_FIRST: &str = "%d %m %Y";
const MONTH_FIRST: &str = "%m %d %Y";

/// Each cell's text, and its date as `YYYY-MM-DD`.
pub struct Dates {
    texts: Texts,
    dates: HashMap<String, String>,
}

impl Dates {
    /// One date such as 31/08/2024 settles the order of day and month for the whole column.
    pub fn new(cells: &Cells, column: &str) -> Result<Self> {
        let texts = cells.texts(column)?;
        let mut distinct: Vec<(&str, usize)> =
            cells.rows().filter_map(|row| Some((texts.get(row)?, row))).collect();
        distinct.sort_unstable();
        distinct.dedup_by_key(|one| one.0);
        distinct.sort_unstable_by_key(|one| one.1);
        let suits = |order: &&str| {
            let mut unclear = distinct.iter().filter(|(text, _)| unambiguous(text).is_none());
            unclear.all(|(text, _)| parse(text, order).is_some())
        };
        let orders: Vec<&str> = [DAY_FIRST, MONTH_FIRST].into_iter().filter(suits).collect();
        let mut dates = HashMap::new();
        for &(text, row) in &distinct {
            let readings: Vec<NaiveDate> = match unambiguous(text) {
                Some(date) => vec![date],
                None => orders.iter().filter_map(|order| parse(text, order)).collect(),
            };
            let is_of_some_order =
                [DAY_FIRST, MONTH_FIRST].iter().any(|one| parse(text, one).is_some());
            match readings[..] {
                [first, .., last] if first != last => {}
                [date, ..] => {
                    dates.insert(text.to_owned(), date.to_string());
                    continue;
                }
                [] => {}
            }
            let doubt =
                if is_of_some_order { ", and may have its day or its month first" } else { "" };
            bail!(fault!(
                "{}: `{text}` in column `{column}` is not year-month-day{doubt}", cells.place(row);
                "write dates as 2024-08-31"
            ));
        }
        Ok(Self { texts, dates })
    }

    pub fn get(&self, row: usize) -> Option<&str> {
        self.dates.get(self.texts.get(row)?).map(String::as_str)
    }
}

fn unambiguous(text: &str) -> Option<NaiveDate> {
    /// A spreadsheet's count of days since 1899-12-30, from 1954 to 2119.
    const SERIAL_DAYS: std::ops::Range<f64> = 20_000.0..80_000.0;
    match text.parse::<f64>() {
        Ok(days) if SERIAL_DAYS.contains(&days) => {
            NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_days(Days::new(days as u64))
        }
        _ => UNAMBIGUOUS.iter().find_map(|format| parse(text, format)),
    }
}

/// Any marks may part the day, month and year, and a time may follow.
fn parse(text: &str, format: &str) -> Option<NaiveDate> {
    let spaced = text.replace(['-', '/', '.', ','], " ");
    let (date, rest) = NaiveDate::parse_and_remainder(&spaced, format).ok()?;
    let ends_there = rest.is_empty() || rest.starts_with([' ', 'T', 'Z']);
    (ends_there && (1800..=9999).contains(&date.year())).then_some(date)
}
