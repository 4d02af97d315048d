//! Tables as CSV and as aligned text.

use anyhow::Result;
use polars_core::prelude::*;
use polars_io::prelude::*;

/// A table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn csv_bytes(table: &DataFrame) -> Result<Vec<u8>> {
    let columns = table.columns().iter().map(|column| {
        let values = match column.str() {
            Ok(texts) => texts.apply_values(inert).into_column(),
            Err(_) => column.clone(),
        };
        values.with_name(inert(column.name()).as_ref().into())
    });
    let mut bytes = Vec::new();
    CsvWriter::new(&mut bytes).finish(&mut DataFrame::new(table.height(), columns.collect())?)?;
    Ok(bytes)
}

fn inert(text: &str) -> std::borrow::Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Text without the characters that would steer a terminal, end a line or turn the writing round.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.replace(steers, " ")
}

/// Rows as aligned text: the first `text_columns` columns to the left, the rest to the right.
pub fn text_table(rows: &[Vec<String>], text_columns: usize) -> String {
    aligned_lines(rows, |column| column >= text_columns).concat()
}

pub(super) fn aligned_lines(rows: &[Vec<String>], is_right: impl Fn(usize) -> bool) -> Vec<String> {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let (cell, padding) = (printable(cell), " ".repeat(width - cell.chars().count()));
            if is_right(column) { padding + &cell } else { cell + &padding }
        });
        format!("{}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_stay_text_and_negative_numbers_stay_numbers() {
        let table = df!("team" => ["=1+1", "A, B"], "mean" => [-0.5, 2.0]).unwrap();
        assert_eq!(csv_bytes(&table).unwrap(), b"team,mean\n'=1+1,-0.5\n\"A, B\",2.0\n");
    }
}
