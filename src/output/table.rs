//! Tables as CSV and as aligned text.

use anyhow::Result;
use polars::prelude::*;

/// A table as CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub fn csv_bytes(table: &DataFrame) -> Result<Vec<u8>> {
    let columns = table.columns().iter().map(|column| match column.str() {
        Ok(texts) => texts.apply_values(inert).into_column(),
        Err(_) => column.clone(),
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

/// Rows as aligned text: the first `text_columns` columns to the left, the rest to the right.
pub fn text_table(rows: &[Vec<String>], text_columns: usize) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, &width))| {
            let cell = cell.replace(char::is_control, " ");
            if column < text_columns {
                format!("{cell:<width$}")
            } else {
                format!("{cell:>width$}")
            }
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
