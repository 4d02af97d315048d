//! `passflow convert`.

use anyhow::Result;
use passflow::events::{self, table};
use passflow::output::{OutputFolder, csv_bytes};
use passflow::progress::Progress;
use passflow::rows::Selection;

use crate::cli::common::{Out, Source, print};

#[derive(clap::Args)]
pub struct Convert {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    out: Out,
    /// The table's format
    #[arg(long, value_enum, default_value = "parquet")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Parquet,
    Csv,
}

impl Convert {
    pub fn run(self, progress: &Progress) -> Result<()> {
        let data = self.source.config()?.data;
        let selection = Selection::new(&data)?;
        let name = match self.format {
            Format::Parquet => "actions.parquet",
            Format::Csv => "actions.csv",
        };
        let folder = OutputFolder::open(&self.out.out)?;
        folder.ensure_replaceable([name])?;
        let season = events::read(&data, progress)?;
        let matches = selection.matches(&season.matches)?;
        let spinner = progress.spinner("writing");
        let frame = table::frame(matches.iter().copied())?;
        let rows = frame.height();
        let bytes = match self.format {
            Format::Parquet => table::parquet_bytes(frame)?,
            Format::Csv => csv_bytes(&frame)?,
        };
        folder.write(name, &bytes)?;
        folder.commit()?;
        drop(spinner);
        print(&format!("{}: {} matches, {rows} rows\n", folder.path(name).display(), matches.len()))
    }
}
