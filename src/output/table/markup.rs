//! Tables as Markdown and LaTeX.

use super::{Cell, Row, Table, printable};

impl Table {
    /// A GitHub-flavoured pipe table.
    pub fn to_markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        let rule = |is_numeric| if is_numeric { "---:" } else { "---" }.to_owned();
        let cell = |cell: &Cell| match markdown(&cell.to_string()) {
            text if cell.is_strong && !text.is_empty() => format!("**{}**", text.trim()),
            text => text,
        };
        let mut text = line(self.flat_header().iter().map(|name| markdown(name)).collect());
        text += &line(self.numeric_columns().into_iter().map(rule).collect());
        text.extend(self.rows.iter().map(|row| match row {
            Row::Group(title) => {
                format!("| **{}**{}\n", markdown(title).trim(), " |".repeat(self.header.len()))
            }
            Row::Cells(cells) => line(cells.iter().map(cell).collect()),
        }));
        text
    }

    /// A `longtable`, which runs on over pages and repeats its head. The caption brings its own number.
    pub fn to_latex(&self, caption: &str) -> String {
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let cell = |cell: &Cell| {
            let text = latex(&cell.to_string());
            let text = if cell.is_numeric() { text.replace('-', "$-$") } else { text };
            if cell.is_strong { format!("\\textbf{{{text}}}") } else { text }
        };
        let alignment: String =
            self.numeric_columns().iter().map(|&numeric| if numeric { 'r' } else { 'l' }).collect();
        let mut text = format!("\\begin{{longtable}}{{{alignment}}}\n");
        text += &line(vec![format!("\\caption*{{{}}}", latex(caption))]);
        text += "\\hline\n";
        if !self.upper_header.is_empty() {
            let spans = self
                .upper_header
                .iter()
                .map(|(title, width)| format!("\\multicolumn{{{width}}}{{c}}{{{}}}", latex(title)));
            text += &line(spans.collect());
        }
        text += &line(self.header.iter().map(|name| latex(name)).collect());
        text += "\\hline\n\\endhead\n";
        text.extend(self.rows.iter().map(|row| match row {
            Row::Group(title) => line(vec![format!(
                "\\multicolumn{{{}}}{{l}}{{\\textit{{{}}}}}",
                self.header.len(),
                latex(title)
            )]),
            Row::Cells(cells) => line(cells.iter().map(cell).collect()),
        }));
        text + "\\hline\n\\end{longtable}\n"
    }
}

fn markdown(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if "\\`*_[]<>|&~$".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

fn latex(text: &str) -> String {
    let escaped = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // At the start of a row, these would be read as part of the `\\` before them.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        _ => character.to_string(),
    };
    printable(text).chars().map(escaped).collect()
}
