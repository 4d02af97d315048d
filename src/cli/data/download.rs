//! `passflow download`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use passflow::events::download::{OpenData, Server};
use passflow::fault;
use passflow::lookup::{fold, help_for_unknown};
use passflow::output::{OutputFolder, file_name_for, text_table};
use passflow::progress::Progress;
use passflow::stan::cache_folder;

use crate::cli::common::print;

#[derive(clap::Args)]
pub struct Download {
    #[arg(value_enum)]
    provider: OpenData,
    /// Such as Italy, or "Premier League 2015/2016". Leave it out to list them
    season: Option<String>,
    /// The folder for the files [default: downloads/SEASON]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A mirror to use in place of the data's own address
    #[arg(long, value_name = "URL")]
    from: Option<String>,
}

impl Download {
    pub fn run(self, progress: &Progress) -> Result<()> {
        print(&format!("{}\n", self.provider.terms()))?;
        let server = Server::new(self.provider, self.from.as_deref());
        let offers = server.offers(progress)?;
        let names: Vec<&str> = offers.iter().map(|offer| &*offer.name).collect();
        let Some(wanted) = self.season else {
            let rows: Vec<_> = names.iter().map(|name| vec![format!("  {name}")]).collect();
            return print(&format!("Name one of these seasons:\n{}", text_table(&rows, 1)));
        };
        let offer = offers.iter().find(|offer| fold(&offer.name) == fold(&wanted)).with_context(
            || fault!("there is no season `{wanted}`"; "{}", help_for_unknown(&wanted, &names)),
        )?;
        let root = self.out.unwrap_or_else(|| {
            Path::new("downloads").join(file_name_for(&offer.name).replace(' ', "-"))
        });
        server.fetch(offer, &OutputFolder::open(&root)?, &cache_folder()?, progress)?;
        print(&format!("Saved in {}. Give that folder to --data.\n", root.display()))
    }
}
