//! From event files to a summary: `cargo run --example fit -- data/sample Alderwick`.

use anyhow::{Context, Result};
use passflow::config::Config;
use passflow::fit::Model;
use passflow::progress::Progress;
use passflow::rows::Dataset;

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let mut config = Config::default();
    config.data.path = vec![arguments.next().context("name a file or folder of events")?.into()];
    config.data.teams = arguments.collect();

    let progress = Progress::visible();
    for rows in Dataset::read(&config, &progress)?.teams {
        let fit = Model::of_team(&rows, &config)?.fit(&config, &progress)?;
        println!("{}: {}", rows.team, fit.doubt().unwrap_or(rows.audit.to_string()));
        for estimate in fit.summary.estimates.iter().filter(|one| one.quantity.informed) {
            println!(
                "  {:32} {:7.3} ± {:.3}",
                estimate.quantity.label(),
                estimate.mean,
                estimate.sd
            );
        }
    }
    Ok(())
}
