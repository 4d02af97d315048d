//! A table's cells, as people and spreadsheets save them.

use anyhow::{Context, Result, anyhow, bail, ensure};
use polars_core::prelude::*;

use super::grid::{Grid, Layout};
use super::nested;
use crate::lookup::nearest;
use crate::{Fault, fault};

pub struct Cells {
    /// Under their headers as [`key`] spells them.
    columns: Vec<(String, Column)>,
    /// The rows that hold data.
    rows: Vec<usize>,
    /// The line of the first row, in a CSV file.
    first_line: Option<usize>,
    separator: u8,
}

/// One column. A column that the table lacks has no values.
pub struct Values<T> {
    name: String,
    values: Vec<Option<T>>,
}

pub struct Texts {
    name: String,
    values: Option<StringChunked>,
}

/// A header or a word without case, and with `_` for spaces and hyphens.
pub fn key(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || "_-\"".contains(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
}

/// The words with which a spreadsheet's user labels a row of sums.
const SUMMARY_WORDS: [&str; 9] =
    ["total", "totals", "subtotal", "sum", "average", "mean", "totale", "summe", "gesamt"];

impl Cells {
    /// `None` if no line near the top is a header with most of the `required` columns.
    pub fn from_csv(bytes: &[u8], required: &'static [&'static str]) -> Result<Option<Self>> {
        let layout = Layout { required, ..Layout::default() };
        let grid = Grid::csv(bytes);
        grid.layout_among(&[layout]).map(|_| grid.cells(&layout)).transpose()
    }

    pub(super) fn new(
        mut columns: Vec<(String, Column)>,
        first_line: Option<usize>,
        separator: u8,
        layout: &Layout,
    ) -> Result<Self> {
        columns.retain(|(name, _)| !name.is_empty());
        let names: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
        if let Some((_, name)) =
            names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
        {
            bail!(fault!("two columns are called `{name}`"; "rename or remove one"));
        }
        if let missing @ [first, ..] = &layout.missing(&names)[..] {
            let others: Vec<&str> =
                names.iter().copied().filter(|name| !layout.required.contains(name)).collect();
            let help = match nearest(first, &others) {
                Some(other) => format!("if `{other}` is that column, rename it"),
                None => {
                    format!("the table needs {}", layout.required.join(", ").replace('|', " or "))
                }
            };
            bail!(fault!("there is no column `{}`", missing.join("`, `"); "{help}"));
        }
        let height = columns.first().map_or(0, |(_, column)| column.len());
        let mut cells = Self { columns, rows: (0..height).collect(), first_line, separator };
        cells.rows = cells.rows_of_data(layout)?;
        Ok(cells)
    }

    /// Leaves out blank rows, repeats of the header, a row of units under it, rows of sums, and
    /// notes at the foot.
    fn rows_of_data(&self, layout: &Layout) -> Result<Vec<usize>> {
        let keys = self.names().filter(|name| layout.required.contains(name));
        let keys: Vec<Texts> = keys.filter_map(|name| self.texts(name).ok()).collect();
        let is_number = |text: &str| {
            text.bytes().all(|byte| byte.is_ascii_digit() || b".,-+eE %".contains(&byte))
                && text.bytes().any(|byte| byte.is_ascii_digit())
        };
        let filled = |row| keys.iter().filter_map(move |column| column.get(row));
        let words = |row| filled(row).filter(|text| !is_number(text));
        let is_blank = |row| {
            self.columns.iter().all(|(_, column)| {
                column.get(row).is_ok_and(|cell| {
                    cell.is_null() || cell.get_str().is_some_and(|text| text.trim().is_empty())
                })
            })
        };
        let is_header = |row| {
            let (name, cell) = (&keys[0].name, keys[0].get(row).unwrap_or_default());
            cell.len() == name.len() && key(cell) == *name
        };
        let is_summary = |row: usize| {
            let labels = self.columns.iter().filter_map(|(_, column)| column.str().ok()?.get(row));
            let is_label = |text: &str| {
                let key = key(text.trim_end_matches(':'));
                key.split('_').any(|word| SUMMARY_WORDS.contains(&word))
            };
            // A row of data has most of the required cells, or words in two of them.
            words(row).nth(1).is_none()
                && filled(row).count() < keys.len()
                && labels.into_iter().take(layout.required.len()).any(is_label)
        };
        let is_data = |&row: &usize| {
            !(is_header(row) || is_summary(row) || (filled(row).next().is_none() && is_blank(row)))
        };
        let mut rows: Vec<usize> = self.rows().filter(is_data).collect();
        if let [first, second, ..] = rows[..] {
            let is_unit = |column: &Texts| {
                column.get(first).is_some() && column.get(second).is_some_and(is_number)
            };
            if !filled(first).any(is_number) && keys.iter().any(is_unit) {
                rows.remove(0);
            }
        }
        let is_note = |row: &mut usize| {
            filled(*row).count() == 1 && words(*row).any(|text| text.contains(' '))
        };
        while keys.len() > 2 && rows.pop_if(is_note).is_some() {}
        Ok(rows)
    }

    pub fn has(&self, name: &str) -> bool {
        self.column(name).is_some()
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.rows.iter().copied()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// Where a row is, for a message.
    pub fn place(&self, row: usize) -> String {
        match self.first_line {
            Some(first) => format!("line {}", first + row),
            None => format!("row {}", 1 + row),
        }
    }

    fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|(header, _)| header == name).map(|(_, column)| column)
    }

    pub fn texts(&self, name: &str) -> Result<Texts> {
        let as_text =
            |column: &Column| Ok(column.cast(&DataType::String)?.str()?.rechunk().into_owned());
        let values = self.column(name).map(as_text).transpose().map_err(|_: PolarsError| {
            anyhow!(fault!(
                "column `{name}` holds neither text nor numbers";
                "leave it out of the table"
            ))
        })?;
        Ok(Texts { name: name.to_owned(), values })
    }

    /// The first of these columns that the table has.
    pub fn first_of(&self, names: &[&str]) -> Result<Texts> {
        self.texts(names.iter().find(|name| self.has(name)).unwrap_or(&names[0]))
    }

    /// Lists and records: as JSON if Parquet holds them, and else as they were printed.
    pub fn nested(&self, name: &str) -> Result<Texts> {
        match self.column(name).filter(|column| column.dtype().is_nested()) {
            Some(column) => {
                let values = nested::as_json(column.as_materialized_series())?;
                Ok(Texts { name: name.to_owned(), values: Some(values) })
            }
            None => self.texts(name),
        }
    }

    /// Durations in seconds: as Parquet holds them, as pandas prints them, or as numbers.
    pub fn durations(&self, name: &str) -> Result<Values<f64>> {
        if let Some(durations) = self.column(name).and_then(|column| column.duration().ok()) {
            let per_second = match durations.time_unit() {
                TimeUnit::Nanoseconds => 1e9,
                TimeUnit::Microseconds => 1e6,
                TimeUnit::Milliseconds => 1e3,
            };
            let seconds = durations.physical().iter().map(|count| Some(count? as f64 / per_second));
            return Ok(Values { name: name.to_owned(), values: seconds.collect() });
        }
        self.parse(&self.texts(name)?, "a duration such as `0 days 00:12:34.5`", |text| {
            let (days, clock) = text.split_once(" days ").unwrap_or(("0", text));
            let mut parts = clock.split(':').map(|part| part.replace(',', ".").parse::<f64>().ok());
            let seconds = parts.try_fold(0.0, |total, part| Some(60.0 * total + part?))?;
            Some(86_400.0 * days.parse::<f64>().ok()? + seconds)
        })
    }

    /// Numbers with a decimal point or, all through the column, a decimal comma.
    pub fn numbers(&self, name: &str) -> Result<Values<f64>> {
        if let Some(column) =
            self.column(name).filter(|column| column.dtype().is_primitive_numeric())
        {
            let numbers = column.cast(&DataType::Float64)?;
            let values =
                numbers.f64()?.iter().map(|number| number.filter(|number| !number.is_nan()));
            return Ok(Values { name: name.to_owned(), values: values.collect() });
        }
        let texts = self.texts(name)?;
        let cells = || self.rows().filter_map(|row| Some((row, texts.get(row)?)));
        let comma = cells().find(|(_, text)| text.contains(','));
        if let Some((row, text)) = comma {
            let may_group_thousands =
                |text: &str| text.rsplit_once(',').is_none_or(|(_, rest)| rest.len() == 3);
            let has_points = cells().any(|(_, text)| text.contains('.'));
            ensure!(
                !has_points
                    && (self.separator != b','
                        || !cells().all(|(_, text)| may_group_thousands(text))),
                fault!(
                    "{}: the comma in `{text}` in column `{name}` may mark decimals or thousands", self.place(row);
                    "write numbers with one decimal mark, and no thousands separator"
                )
            );
        }
        self.parse(&texts, "a number", |text| {
            let number =
                if comma.is_some() { text.replace(',', ".").parse() } else { text.parse() };
            number.ok().filter(|number: &f64| number.is_finite())
        })
    }

    pub fn flags(&self, name: &str) -> Result<Values<bool>> {
        self.parse(&self.texts(name)?, "true or false (or yes or no, or 1 or 0)", |text| {
            let is_among =
                |words: [&str; 6]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
            let yes = is_among(["true", "1", "yes", "t", "y", "1.0"]);
            (yes || is_among(["false", "0", "no", "f", "n", "0.0"])).then_some(yes)
        })
    }

    fn parse<T: Clone>(
        &self,
        texts: &Texts,
        expected: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Values<T>> {
        let name = texts.name.clone();
        let mut values = vec![None; texts.values.as_ref().map_or(0, |values| values.len())];
        for (row, text) in self.rows().filter_map(|row| Some((row, texts.get(row)?))) {
            values[row] = Some(parse(text).with_context(|| {
                fault!(
                    "{}: `{text}` in column `{name}` is not {expected}", self.place(row);
                    "correct the cell"
                )
            })?);
        }
        Ok(Values { name, values })
    }
}

fn missing(name: &str) -> Fault {
    fault!("`{name}` is empty"; "fill it in, or remove the row")
}

impl Texts {
    /// Without outer spaces, or the apostrophe that keeps a spreadsheet from running the text.
    pub fn get(&self, row: usize) -> Option<&str> {
        let text = self.values.as_ref()?.get(row)?.trim();
        let unguarded =
            text.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@']));
        let is_missing = matches!(
            text,
            "" | "NA"
                | "<NA>"
                | "NaT"
                | "N/A"
                | "#N/A"
                | "n/a"
                | "NaN"
                | "nan"
                | "null"
                | "NULL"
                | "None"
        );
        (!is_missing).then_some(unguarded.unwrap_or(text))
    }

    /// pandas writes the id 7 as `7.0` in a column that has gaps, or as `7,0` with a decimal comma.
    pub fn id(&self, row: usize) -> Option<&str> {
        let id = self.get(row)?;
        let whole = id.strip_suffix(".0").or(id.strip_suffix(",0"));
        let whole = whole.filter(|rest| rest.bytes().all(|b| b.is_ascii_digit()));
        Some(whole.unwrap_or(id))
    }

    pub fn require(&self, row: usize) -> Result<&str> {
        self.get(row).with_context(|| missing(&self.name))
    }
}

impl<T: Copy> Values<T> {
    pub fn get(&self, row: usize) -> Option<T> {
        *self.values.get(row)?
    }

    pub fn require(&self, row: usize) -> Result<T> {
        self.get(row).with_context(|| missing(&self.name))
    }
}
