//! What `sensitivity`, `simulate`, `recover` and `reproduce` print and save.

mod claims;
mod descriptive;
mod recovery;
mod reproduction;
mod sensitivity;
mod simulation;

use anyhow::Result;

pub use recovery::{recovery_doubts, recovery_text, save_recovery};
pub use reproduction::{reproduction_text, save_reproduction};
pub use sensitivity::{save_sensitivity, sensitivity_doubts, sensitivity_text};
pub use simulation::{save_simulation, simulation_text};

use super::diagnosis::decimals;
use super::html::Page;
use crate::output::{Cell, OutputFolder, Table};
use crate::posterior::Interval;
use crate::rows::Clock;

/// The order of the paper's tables.
const MODULE_ORDER: [&str; 5] = ["success", "receiver", "turnover", "holding", "effects"];

/// Four teams side by side need a wide page.
const LATEX_START: &str = r"\documentclass{article}
\usepackage[a4paper,landscape,margin=15mm]{geometry}
\usepackage{iftex,longtable}
\ifPDFTeX\usepackage[T1]{fontenc}\fi
\setlength{\LTcapwidth}{0.8\textwidth}
\begin{document}
\scriptsize
";

/// A table that is saved in every format.
struct Exhibit {
    stem: String,
    /// It holds no user's text, and no Markdown.
    caption: String,
    table: Table,
}

impl Exhibit {
    fn show(&self, page: &mut Page) {
        page.table(&self.caption, &self.table);
    }
}

/// Stages `tables.md`, `tables.tex` and a CSV file for each in `tables/`. The first two start with
/// `preface`, which like a caption needs no escaping.
fn save_exhibits(preface: Option<&str>, exhibits: &[&Exhibit], out: &OutputFolder) -> Result<()> {
    let mut markdown: Vec<String> = preface.iter().map(|text| format!("{text}\n")).collect();
    let mut latex = markdown.clone();
    out.renew("tables");
    for Exhibit { stem, caption, table } in exhibits {
        out.write(&format!("tables/{stem}.csv"), &table.to_csv()?)?;
        markdown.push(format!("{caption}\n\n{}", table.to_markdown()));
        latex.push(table.to_latex(caption) + "\\clearpage\n");
    }
    out.write("tables.md", markdown.join("\n").as_bytes())?;
    out.write(
        "tables.tex",
        format!("{LATEX_START}{}\\end{{document}}\n", latex.join("\n")).as_bytes(),
    )
}

fn warn_of(page: &mut Page, doubts: Vec<String>) {
    for doubt in doubts {
        page.warning(doubt);
    }
}

fn module_rank(module: &str) -> usize {
    MODULE_ORDER.iter().position(|&known| known == module).unwrap_or(MODULE_ORDER.len())
}

/// Adds rows in the paper's order of modules, each module under its name.
fn add_by_module<'a>(table: &mut Table, rows: impl Iterator<Item = (&'a str, Vec<Cell>)>) {
    let mut rows: Vec<_> = rows.collect();
    rows.sort_by_key(|row| module_rank(row.0));
    for group in rows.chunk_by(|a, b| a.0 == b.0) {
        table.group(group[0].0);
        for (_, cells) in group {
            table.row(cells.clone());
        }
    }
}

fn interval_cell(interval: Interval) -> Cell {
    Cell::interval(interval, decimals(interval))
}

/// The paper gives two decimals, and more only where an interval's ends would be lost.
fn published_cell(interval: Interval) -> Cell {
    Cell::interval(interval, if interval.upper - interval.lower < 0.005 { 5 } else { 2 })
}

fn clock_name(clock: Clock) -> &'static str {
    match clock {
        Clock::InPlay => "in-play",
        Clock::TeamGap => "team-gap",
    }
}
