//! One table type for the terminal, HTML, Markdown, LaTeX and CSV. Users' names stay text in each.

mod cell;
mod markup;
mod plain;

use anyhow::Result;
use polars_core::prelude::{Column, DataFrame};

pub use cell::Cell;
use cell::Value;
use plain::aligned_lines;
pub use plain::{csv_bytes, printable, text_table};

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub header: Vec<String>,
    /// An upper header: each title, and how many columns it covers.
    pub upper_header: Vec<(String, usize)>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub enum Row {
    /// A subheading over the rows that follow.
    Group(String),
    /// As many as the header has.
    Cells(Vec<Cell>),
}

impl Table {
    pub fn new(header: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Sets an upper header: each title, and how many columns it covers.
    pub fn spans(
        &mut self,
        spans: impl IntoIterator<Item = (impl Into<String>, usize)>,
    ) -> &mut Self {
        self.upper_header = spans.into_iter().map(|(title, width)| (title.into(), width)).collect();
        self
    }

    /// Adds a row. A short one is filled up with empty cells.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        let cells = cells.into_iter().chain(std::iter::repeat_with(Cell::default));
        self.rows.push(Row::Cells(cells.take(self.header.len()).collect()));
        self
    }

    pub fn group(&mut self, title: impl Into<String>) -> &mut Self {
        self.rows.push(Row::Group(title.into()));
        self
    }

    pub fn is_empty(&self) -> bool {
        self.cell_rows().next().is_none()
    }

    /// For each column, whether it holds numbers.
    pub fn numeric_columns(&self) -> Vec<bool> {
        let is_numeric = |column: usize| self.cell_rows().any(|cells| cells[column].is_numeric());
        (0..self.header.len()).map(is_numeric).collect()
    }

    /// Aligned text for a terminal.
    pub fn to_text(&self) -> String {
        let is_grouped = self.has_groups();
        let texts = |cells: &[Cell]| {
            let mut texts: Vec<String> = cells.iter().map(Cell::to_string).collect();
            if is_grouped {
                texts[0].insert_str(0, "  ");
            }
            texts
        };
        let mut rows = Vec::new();
        if !self.upper_header.is_empty() {
            let titles = self.upper_header.iter().flat_map(|(title, width)| {
                (0..*width).map(|offset| if offset == 0 { title.clone() } else { String::new() })
            });
            rows.push(titles.collect());
        }
        rows.push(self.header.clone());
        let header_lines = rows.len();
        rows.extend(self.cell_rows().map(texts));
        let numeric = self.numeric_columns();
        let mut lines =
            aligned_lines(&rows, |column| numeric.get(column) == Some(&true)).into_iter();
        let mut text: String = lines.by_ref().take(header_lines).collect();
        text.extend(self.rows.iter().filter_map(|row| match row {
            Row::Group(title) => Some(printable(title) + "\n"),
            Row::Cells(_) => lines.next(),
        }));
        text
    }

    /// Numbers are unrounded, percentages are shares, an interval's ends get columns of their own,
    /// and subheadings become a first column, `group`.
    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut columns = Vec::new();
        if self.has_groups() {
            let mut group = "";
            let groups = self.rows.iter().filter_map(|row| match row {
                Row::Group(title) => {
                    group = title;
                    None
                }
                Row::Cells(_) => Some(group),
            });
            columns.push(Column::new("group".into(), groups.collect::<Vec<_>>()));
        }
        for (index, name) in self.flat_header().iter().enumerate() {
            let cells: Vec<&Cell> = self.cell_rows().map(|cells| &cells[index]).collect();
            columns.extend(csv_columns(name, &cells));
        }
        for index in 1..columns.len() {
            while columns[..index].iter().any(|other| other.name() == columns[index].name()) {
                let name = format!("{}_", columns[index].name());
                columns[index].rename(name.into());
            }
        }
        csv_bytes(&DataFrame::new(self.cell_rows().count(), columns)?)
    }

    fn has_groups(&self) -> bool {
        self.rows.iter().any(|row| matches!(row, Row::Group(_)))
    }

    fn cell_rows(&self) -> impl Iterator<Item = &[Cell]> {
        self.rows.iter().filter_map(|row| match row {
            Row::Group(_) => None,
            Row::Cells(cells) => Some(cells.as_slice()),
        })
    }

    /// The header with the upper header's titles in front, for formats that have only one.
    fn flat_header(&self) -> Vec<String> {
        let mut titles = self
            .upper_header
            .iter()
            .flat_map(|(title, width)| std::iter::repeat_n(title.as_str(), *width));
        let flat = |name| format!("{} {name}", titles.next().unwrap_or("")).trim().to_owned();
        self.header.iter().map(flat).collect()
    }
}

/// A column that mixes numbers with remarks keeps the numbers.
fn csv_columns(name: &str, cells: &[&Cell]) -> Vec<Column> {
    let numbers = |suffix: &str, part: fn(&Value) -> Option<f64>| {
        let values: Vec<Option<f64>> = cells.iter().map(|cell| part(&cell.value)).collect();
        values
            .iter()
            .any(Option::is_some)
            .then(|| Column::new(format!("{name}{suffix}").into(), values))
    };
    let counts = cells.iter().map(|cell| match cell.value {
        Value::Count(count) => Some(Some(count)),
        _ => (!cell.is_numeric()).then_some(None),
    });
    if !cells.iter().any(|cell| cell.is_numeric()) {
        let texts = cells.iter().map(|cell| Some(cell.to_string()).filter(|text| !text.is_empty()));
        return vec![Column::new(name.into(), texts.collect::<Vec<_>>())];
    }
    if let Some(counts) = counts.collect::<Option<Vec<_>>>() {
        return vec![Column::new(name.into(), counts)];
    }
    let middle = numbers("", |value| match value {
        Value::Count(count) => Some(*count as f64),
        Value::Number(number) => Some(*number),
        Value::Interval(interval) => Some(interval.median),
        _ => None,
    });
    let lower = numbers(" lower", |value| match value {
        Value::Range([lower, _]) => Some(*lower),
        Value::Interval(interval) => Some(interval.lower),
        _ => None,
    });
    let upper = numbers(" upper", |value| match value {
        Value::Range([_, upper]) => Some(*upper),
        Value::Interval(interval) => Some(interval.upper),
        _ => None,
    });
    [middle, lower, upper].into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::posterior::Interval;

    fn table() -> Table {
        let mut table = Table::new(["Player", "n", "Rate"]);
        let rate = Interval { median: 0.125, lower: -0.001, upper: 0.5 };
        table.spans([("", 1), ("=A&B", 2)]).group("50% up");
        table.row(["=x|<b>_\\\n".into(), 1200_usize.into(), Cell::interval(rate, 2).strong()]);
        table.row(["[y]".into()]);
        table
    }

    #[test]
    fn text_is_aligned_and_has_no_control_characters() {
        let expected = "             =A&B\nPlayer          n                 Rate\n50% up\n  =x|<b>_\\   1,200  0.12 (0.00 to 0.50)\n  [y]\n";
        let words = |text: &str| -> Vec<Vec<String>> {
            text.lines().map(|line| line.split_whitespace().map(Into::into).collect()).collect()
        };
        let text = table().to_text();
        assert_eq!(words(&text), words(expected));
        let lengths: Vec<usize> = text.lines().map(str::len).collect();
        assert_eq!(lengths[1], lengths[3]);
    }

    #[test]
    fn csv_has_unrounded_numbers_and_no_formulas() {
        let expected = "group,Player,'=A&B n,'=A&B Rate,'=A&B Rate lower,'=A&B Rate upper\n\
                        50% up,\"'=x|<b>_\\\n\",1200,0.125,-0.001,0.5\n50% up,[y],,,,\n";
        assert_eq!(String::from_utf8(table().to_csv().unwrap()).unwrap(), expected);
    }

    #[test]
    fn markup_is_escaped() {
        let markdown = r"| Player | =A\&B n | =A\&B Rate |
| --- | ---: | ---: |
| **50% up** | | |
| =x\|\<b\>\_\\  | 1,200 | **0.12 (0.00 to 0.50)** |
| \[y\] |  |  |
";
        assert_eq!(table().to_markdown(), markdown);
        let latex = r"\begin{longtable}{lrr}
\caption*{95\% intervals} \\
\hline
\multicolumn{1}{c}{} & \multicolumn{2}{c}{=A\&B} \\
Player & n & Rate \\
\hline
\endhead
\multicolumn{3}{l}{\textit{50\% up}} \\
=x\textbar{}\textless{}b\textgreater{}\_\textbackslash{}  & 1,200 & \textbf{0.12 (0.00 to 0.50)} \\
{[}y{]} &  &  \\
\hline
\end{longtable}
";
        assert_eq!(table().to_latex("95% intervals"), latex);
    }
}
