//! A simulated season, the values behind it, and a config that fits it.

use anyhow::Result;

use super::clock_name;
use crate::events::table;
use crate::output::{Cell, OutputFolder, Table, csv_bytes, printable};
use crate::study::{SeasonSize, Simulation, Truth, Value};

/// Nothing is inferred, and teams' names serve as their ids.
const UNNEEDED: [&str; 3] = ["team_id", "provider", "inferred"];
const PLAYER_IDS: [&str; 2] = ["player_id", "receiver_id"];

/// Stages `simulated.csv` or `simulated.parquet`, `truth.csv`, any `truth-levels.csv`, and `config.toml`.
pub fn save_simulation(simulation: &Simulation, name: &str, out: &OutputFolder) -> Result<()> {
    let mut frame = table::frame(&simulation.matches)?.drop_many(UNNEEDED);
    if simulation.matches.iter().flat_map(|game| &game.players).all(|one| one.id == one.name) {
        frame = frame.drop_many(PLAYER_IDS);
    }
    out.write(
        name,
        &if name.ends_with(".csv") { csv_bytes(&frame)? } else { table::parquet_bytes(frame)? },
    )?;

    out.write("truth.csv", &values_table(&simulation.values).to_csv()?)?;
    if simulation.unlisted.iter().any(|(_, values)| !values.is_empty()) {
        out.write("truth-levels.csv", &values_table(&simulation.unlisted).to_csv()?)?;
    }

    let mut config = simulation.config.clone();
    config.data.path = vec![name.into()];
    let heading =
        "# Fits the SIMULATED season beside it. truth.csv has the values that generated it.";
    out.write("config.toml", format!("{heading}\n\n{}", toml::to_string(&config)?).as_bytes())
}

fn values_table(fits: &[(String, Vec<Value>)]) -> Table {
    let mut table = Table::new(["fit", "module", "term", "truth"]);
    for (fit, values) in fits {
        for Value { module, term, value } in values {
            table.row([fit.into(), module.into(), term.into(), Cell::number(*value, 4)]);
        }
    }
    table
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
