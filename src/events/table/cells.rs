//! A table's cells, as people and spreadsheets save them.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, bail, ensure};
use polars::prelude::*;

use super::parquet::Parquet;
use crate::events::providers::text;
use crate::lookup::nearest;

const MAX_TITLE_LINES: usize = 30;
const MAX_COLUMNS: usize = 1000;
/// Some fifty seasons of a league, with twenty columns.
const MAX_CELLS: usize = 700_000_000;

pub struct Cells {
    /// Under their headers as [`key`] spells them.
    columns: Vec<(String, Column)>,
    /// The rows that are neither blank nor a repeat of the header.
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

/// Whether headers are meant for a table with these columns, though some may be missing.
fn resembles(headers: impl Iterator<Item = String>, required: &[&str]) -> bool {
    let headers: Vec<String> = headers.collect();
    let present = required.iter().filter(|&&name| headers.iter().any(|header| header == name));
    5 * present.count() >= 3 * required.len()
}

impl Cells {
    /// `None` if no line near the top is a header with most of the `required` columns.
    pub fn from_csv(bytes: &[u8], required: &[&str]) -> Result<Option<Self>> {
        const HEAD_BYTES: usize = 1 << 16;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // Without its zero bytes a UTF-16 header is recognised too, and so is refused by name.
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)])
            .replace(['\0', '\u{fffd}'], "");
        let line_end = if head.contains('\n') { '\n' } else { '\r' };
        let mut lines = head.split(line_end).take(MAX_TITLE_LINES).enumerate();
        let Some((titles, separator)) = lines.find_map(|(index, line)| {
            let splits_it = |&separator: &char| resembles(line.split(separator).map(key), required);
            Some((index, [',', ';', '\t', '|'].into_iter().find(splits_it)? as u8))
        }) else {
            return Ok(None);
        };
        let mut rest = text(bytes)?.splitn(titles + 1, line_end);
        let body = rest.nth(titles).unwrap_or_default();
        let width =
            body.split(line_end).next().unwrap_or_default().split(separator as char).count();
        check_size(body.matches(line_end).count(), width)?;
        let table = CsvReadOptions::default()
            .with_has_header(false)
            .with_infer_schema_length(Some(0))
            .map_parse_options(|options| options.with_separator(separator).with_eol_char(line_end as u8))
            .into_reader_with_file_handle(Cursor::new(body))
            .finish()
            .map_err(|cause| {
                let cause = cause.to_string();
                anyhow!(
                    "it is not valid CSV: {}\nhelp: put quotes around cells that hold `{}`, and close every quote",
                    cause.lines().next().unwrap_or_default(),
                    (separator as char).escape_default()
                )
            })?;
        let columns = table.columns().iter().map(|column| {
            Ok((
                key(column.str()?.get(0).unwrap_or_default()),
                column.slice(1, usize::MAX).rechunk(),
            ))
        });
        Self::new(columns.collect::<Result<_>>()?, Some(titles + 2), separator, required).map(Some)
    }

    /// `None` if the table lacks most of the `required` columns.
    pub fn from_parquet(bytes: &[u8], required: &[&str]) -> Result<Option<Self>> {
        let file = Parquet::open(bytes)?;
        if !resembles(file.names().map(key), required) {
            return Ok(None);
        }
        check_size(file.rows(), file.names().count())?;
        let columns = file.names().map(|name| Ok((key(name), file.column(name)?)));
        Self::new(columns.collect::<Result<_>>()?, None, b',', required).map(Some)
    }

    fn new(
        mut columns: Vec<(String, Column)>,
        first_line: Option<usize>,
        separator: u8,
        required: &[&str],
    ) -> Result<Self> {
        columns.retain(|(name, _)| !name.is_empty());
        let names: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
        if let Some((_, name)) =
            names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
        {
            bail!("two columns are called `{name}`\nhelp: rename or remove one");
        }
        if let Some(missing) = required.iter().find(|name| !names.contains(name)) {
            let others: Vec<&str> =
                names.iter().copied().filter(|name| !required.contains(name)).collect();
            let help = match nearest(missing, &others) {
                Some(other) => format!("if `{other}` is that column, rename it"),
                None => format!("the table needs {}", required.join(", ")),
            };
            bail!("there is no column `{missing}`\nhelp: {help}");
        }
        let height = columns.first().map_or(0, |(_, column)| column.len());
        let mut cells = Self { columns, rows: Vec::new(), first_line, separator };
        let first = cells.texts(required[0])?;
        let is_blank = |row| {
            cells.columns.iter().all(|(_, column)| {
                column.get(row).is_ok_and(|cell| {
                    cell.is_null() || cell.get_str().is_some_and(|text| text.trim().is_empty())
                })
            })
        };
        let is_data = |&row: &usize| match first.get(row) {
            Some(text) => text.len() != required[0].len() || key(text) != required[0],
            None => !is_blank(row),
        };
        cells.rows = (0..height).filter(is_data).collect();
        Ok(cells)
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
            anyhow!(
                "column `{name}` holds neither text nor numbers\nhelp: leave it out of the table"
            )
        })?;
        Ok(Texts { name: name.to_owned(), values })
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
                "{}: the comma in `{text}` in column `{name}` may mark decimals or thousands\nhelp: write numbers with one decimal mark, and no thousands separator",
                self.place(row)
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
                format!(
                    "{}: `{text}` in column `{name}` is not {expected}\nhelp: correct the cell",
                    self.place(row)
                )
            })?);
        }
        Ok(Values { name, values })
    }
}

fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(
        columns <= MAX_COLUMNS && rows.saturating_mul(columns) <= MAX_CELLS,
        "its {rows} rows and {columns} columns are past the limit of {MAX_COLUMNS} columns and {MAX_CELLS} cells\nhelp: split the table by match, or drop columns"
    );
    Ok(())
}

fn missing(name: &str) -> String {
    format!("`{name}` is empty\nhelp: fill it in, or remove the row")
}

impl Texts {
    /// Without outer spaces, or the apostrophe that keeps a spreadsheet from running the text.
    pub fn get(&self, row: usize) -> Option<&str> {
        let text = self.values.as_ref()?.get(row)?.trim();
        let unguarded =
            text.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@']));
        let is_missing = matches!(
            text,
            "" | "NA" | "N/A" | "#N/A" | "n/a" | "NaN" | "nan" | "null" | "NULL" | "None"
        );
        (!is_missing).then_some(unguarded.unwrap_or(text))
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
