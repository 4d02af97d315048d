//! A CSV or Parquet file's header, and which kind of table it shows.

use std::io::Cursor;

use anyhow::{Result, anyhow, ensure};
use polars_core::prelude::*;
use polars_io::prelude::*;

use super::cells::{Cells, key};
use super::parquet::Parquet;
use crate::fault;
use crate::files::text;

const MAX_TITLE_LINES: usize = 30;
const MAX_COLUMNS: usize = 1000;
/// Some fifty seasons of a league, with twenty columns.
const MAX_CELLS: usize = 700_000_000;
const SEPARATORS: [char; 4] = [',', ';', '\t', '|'];

/// A kind of table.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// As in "it lacks these columns of …".
    pub name: &'static str,
    /// `a|b` is either of two.
    pub required: &'static [&'static str],
    /// A table that lacks any column is some other table, not a faulty one of this kind.
    pub is_exact: bool,
    /// Which of its columns are worth decoding, if not all.
    pub uses: Option<fn(&str) -> bool>,
}

impl Layout {
    pub fn missing(&self, headers: &[impl AsRef<str>]) -> Vec<String> {
        let has = |name: &str| headers.iter().any(|header| header.as_ref() == name);
        let missing = self.required.iter().filter(|names| !names.split('|').any(has));
        missing.map(|names| names.replace('|', "` or `")).collect()
    }

    fn share_in(&self, header: &Header) -> f64 {
        1.0 - self.missing(&header.names).len() as f64 / self.required.len() as f64
    }
}

/// A line that may be the header.
struct Header {
    /// Counted from 0.
    line: usize,
    separator: char,
    names: Vec<String>,
}

enum Body<'a> {
    Csv { bytes: &'a [u8], line_end: char },
    Parquet(Parquet<'a>),
}

pub struct Grid<'a> {
    headers: Vec<Header>,
    body: Body<'a>,
}

impl<'a> Grid<'a> {
    pub fn csv(bytes: &'a [u8]) -> Self {
        const HEAD_BYTES: usize = 1 << 16;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // Without its zero bytes a UTF-16 header is recognised too, and so is refused by name.
        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)])
            .replace(['\0', '\u{fffd}'], "");
        let line_end = if head.contains('\n') { '\n' } else { '\r' };
        let lines = head.split(line_end).take(MAX_TITLE_LINES).enumerate();
        let headers = lines.flat_map(|(line, text)| {
            let separators = SEPARATORS.into_iter().filter(|&separator| text.contains(separator));
            separators.map(move |separator| Header {
                line,
                separator,
                names: text.split(separator).map(key).collect(),
            })
        });
        Self { headers: headers.collect(), body: Body::Csv { bytes, line_end } }
    }

    pub fn parquet(bytes: &'a [u8]) -> Result<Self> {
        let file = Parquet::open(bytes)?;
        let header = Header { line: 0, separator: ',', names: file.names().map(key).collect() };
        Ok(Self { headers: vec![header], body: Body::Parquet(file) })
    }

    /// The first of the lines that have most of a layout's columns, and the share that it has.
    fn header_for(&self, layout: &Layout) -> Option<(&Header, f64)> {
        let shares = self.headers.iter().rev().map(|header| (header, layout.share_in(header)));
        shares.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The index of the layout that it is meant to have, though some columns may be missing.
    pub fn layout_among(&self, layouts: &[Layout]) -> Option<usize> {
        const MIN_SHARE: f64 = 0.599;
        let share = |layout| self.header_for(layout).map_or(0.0, |(_, share)| share);
        let resembling = (layouts.iter().enumerate().rev())
            .map(|(index, layout)| (index, !layout.is_exact, share(layout)))
            .filter(|&(_, may_lack, share)| share >= if may_lack { MIN_SHARE } else { 1.0 });
        resembling.max_by(|a, b| a.1.cmp(&b.1).then(a.2.total_cmp(&b.2))).map(|best| best.0)
    }

    /// What it lacks for the nearest of the layouts, if it looks like a table at all.
    pub fn lack(&self, layouts: &[Layout]) -> Option<String> {
        let candidates = layouts.iter().rev().filter(|layout| !layout.is_exact);
        let candidates = candidates.filter_map(|layout| Some((layout, self.header_for(layout)?)));
        let (layout, (header, _)) = candidates.max_by(|a, b| a.1.1.total_cmp(&b.1.1))?;
        Some(format!(
            "as {}, it lacks `{}`",
            layout.name,
            layout.missing(&header.names).join("`, `")
        ))
    }

    pub fn cells(&self, layout: &Layout) -> Result<Cells> {
        let header = self.header_for(layout).map_or(&self.headers[0], |(header, _)| header);
        let is_used = |name: &str| {
            layout.required.contains(&name) || layout.uses.is_none_or(|uses| uses(name))
        };
        match self.body {
            Body::Parquet(ref file) => {
                check_size(file.rows(), header.names.len())?;
                let used = file.names().filter(|name| is_used(&key(name)));
                let columns = used.map(|name| Ok((key(name), file.column(name)?)));
                Cells::new(columns.collect::<Result<_>>()?, None, b',', layout)
            }
            Body::Csv { bytes, line_end } => {
                let mut rest = text(bytes)?.splitn(header.line + 1, line_end);
                let body = rest.nth(header.line).unwrap_or_default();
                check_size(body.matches(line_end).count(), header.names.len())?;
                let mut columns = csv_columns(body, header.separator, line_end)?;
                columns.retain(|(name, _)| is_used(name));
                Cells::new(columns, Some(header.line + 2), header.separator as u8, layout)
            }
        }
    }
}

/// Each column of text, under its first cell as a key.
fn csv_columns(body: &str, separator: char, line_end: char) -> Result<Vec<(String, Column)>> {
    let table = CsvReadOptions::default()
        .with_has_header(false)
        .with_infer_schema_length(Some(0))
        .map_parse_options(|options| {
            options.with_separator(separator as u8).with_eol_char(line_end as u8)
        })
        .into_reader_with_file_handle(Cursor::new(body))
        .finish()
        .map_err(|cause| {
            anyhow!(
                fault!(
                    "it is not valid CSV: {}", cause.to_string().lines().next().unwrap_or_default();
                    "put quotes around cells that hold `{}`, and close every quote", separator.escape_default()
                ))
        })?;
    let columns = table.columns().iter().map(|column| {
        Ok((key(column.str()?.get(0).unwrap_or_default()), column.slice(1, usize::MAX).rechunk()))
    });
    columns.collect()
}

fn check_size(rows: usize, columns: usize) -> Result<()> {
    ensure!(
        columns <= MAX_COLUMNS && rows.saturating_mul(columns) <= MAX_CELLS,
        fault!(
            "its {rows} rows and {columns} columns are past the limit of {MAX_COLUMNS} columns and {MAX_CELLS} cells";
            "split the table by match, or drop columns"
        )
    );
    Ok(())
}
