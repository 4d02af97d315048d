//! `passflow inspect`.

use anyhow::Result;
use passflow::events;
use passflow::output::{OutputFolder, csv_bytes, text_table};
use passflow::progress::Progress;
use passflow::rows::{Inspection, Selection};
use polars_core::prelude::{AnyValue, DataFrame};

use crate::cli::common::{Out, Source, Verdict, print};

/// With more teams than this, the longer tables go only to their files.
const MAX_TEAMS_IN_DETAIL: usize = 2;

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    out: Out,
}

impl Inspect {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let data = self.source.config()?.data;
        let selection = Selection::new(&data)?;
        let folder = OutputFolder::open(&self.out.out)?;
        let found = Inspection::new(&events::read(&data, progress)?, &selection, progress)?;
        let files = [
            ("matches.csv", &found.matches),
            ("records.csv", &found.records),
            ("passes.csv", &found.passes),
            ("lineups.csv", &found.lineups),
            ("skipped_files.csv", &found.skipped_files),
            ("skipped.csv", &found.skipped),
            ("completion.csv", &found.completion),
            ("passes_by_formation.csv", &found.by_formation),
            ("passes_by_position.csv", &found.by_position),
            ("passes_by_player.csv", &found.by_player),
        ];
        for (name, table) in files {
            folder.write(name, &csv_bytes(table)?)?;
        }
        folder.commit()?;
        print(&summary(&found)?)?;
        print(&format!(
            "\nWritten in {}: {}\n",
            self.out.out.display(),
            files.map(|file| file.0).join(", ")
        ))?;
        found.wrong_scores.iter().for_each(|sentence| progress.warn(sentence));
        Ok(if found.wrong_scores.is_empty() { Verdict::Sound } else { Verdict::Doubtful })
    }
}

fn summary(found: &Inspection) -> Result<String> {
    let matches = found.matches.height();
    let checked = matches - found.matches.column("official_home_goals")?.null_count();
    let right = checked - found.wrong_scores.len();
    let mut text = format!(
        "Matches read: {matches}. With an official score: {checked}, of which the events give {right}.\n\n"
    );
    let audits = found.teams.iter().map(|rows| {
        vec![
            rows.team.clone(),
            rows.formation.clone().unwrap_or("any".to_owned()),
            rows.audit.to_string(),
        ]
    });
    text += &text_table(&audits.collect::<Vec<_>>(), 3);
    let tables = [
        ("Completion by team and half", &found.completion),
        ("Passes by formation", &found.by_formation),
        ("Passes by position and player", &found.by_position),
        ("Passes by player and position, in all formations", &found.by_player),
    ];
    let shown = if found.teams.len() > MAX_TEAMS_IN_DETAIL { 1 } else { tables.len() };
    let has_inferred = found.lineups.column("inferred")?.bool()?.any();
    for (index, (title, table)) in tables.into_iter().enumerate().take(shown) {
        let note = if index > 0 && has_inferred { " (with inferred line-ups)" } else { "" };
        text += &format!("\n{title}{note}\n{}", aligned(table)?);
    }
    Ok(text)
}

/// Fractions show as percentages.
fn aligned(table: &DataFrame) -> Result<String> {
    let columns = table.columns();
    let mut rows = vec![columns.iter().map(|column| column.name().replace('_', " ")).collect()];
    for row in 0..table.height() {
        let cells = columns.iter().map(|column| {
            Ok(match column.get(row)? {
                AnyValue::Float64(share) => format!("{:.2}%", 100.0 * share),
                AnyValue::Null => String::new(),
                cell => cell.str_value().into_owned(),
            })
        });
        rows.push(cells.collect::<Result<_>>()?);
    }
    Ok(text_table(&rows, columns.iter().filter(|column| column.dtype().is_string()).count()))
}
