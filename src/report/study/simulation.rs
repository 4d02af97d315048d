//! A simulated season, the values behind it, and a config that fits it.

use anyhow::Result;

use super::clock_name;
use crate::events::table;
use crate::output::{Cell, OutputFolder, Table, csv_bytes, printable};
use crate::study::{SeasonSize, Simulation, Truth};

/// Names serve as ids, and nothing is inferred.
const UNNEEDED: [&str; 5] = ["team_id", "player_id", "receiver_id", "provider", "inferred"];

/// Stages `simulated.csv` or `simulated.parquet`, `truth.csv` and `config.toml`.
pub fn save_simulation(simulation: &Simulation, name: &str, out: &OutputFolder) -> Result<()> {
    let frame = table::frame(&simulation.matches)?.drop_many(UNNEEDED);
    out.write(
        name,
        &if name.ends_with(".csv") { csv_bytes(&frame)? } else { table::parquet_bytes(frame)? },
    )?;

    let mut truth = Table::new(["fit", "module", "term", "truth"]);
    for (fit, values) in &simulation.values {
        for one in values {
            truth.row([
                fit.into(),
                (&one.module).into(),
                (&one.term).into(),
                Cell::number(one.value, 4),
            ]);
        }
    }
    out.write("truth.csv", &truth.to_csv()?)?;

    let mut config = simulation.config.clone();
    config.data.path = vec![name.into()];
    let heading =
        "# Fits the SIMULATED season beside it. truth.csv has the values that generated it.";
    out.write("config.toml", format!("{heading}\n\n{}", toml::to_string(&config)?).as_bytes())
}

pub fn simulation_text(truths: &[Truth], size: SeasonSize, out: &OutputFolder) -> String {
    let mut table = Table::new(["Simulated", "Formation", "Clock", "Matches", "Passes"]);
    for truth in truths {
        for (team, formation) in &truth.teams {
            let clock = clock_name(truth.config.model.clock);
            table.row([
                team.into(),
                (&formation.name).into(),
                clock.into(),
                size.matches.into(),
                size.passes.into(),
            ]);
        }
    }
    let config = printable(&out.path("config.toml").display().to_string());
    format!("{}\nTo fit it, run `passflow fit` on {config}\n", table.to_text())
}
