//! Whole processes: their time and their memory.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use passflow::config::Config;
use passflow::fit::Model;
use passflow::progress::Progress;
use passflow::verify::toy_rows;
use serde_json::Value;

use crate::contest::{Cost, measure};

const REPEATS: usize = 5;

/// The run of median CPU time, after one that warms the caches and compiles.
fn median_cost(run: impl Fn() -> Result<Cost>) -> Result<Cost> {
    run()?;
    let mut costs: Vec<Cost> = (0..REPEATS).map(|_| run()).collect::<Result<_>>()?;
    costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    Ok(costs.swap_remove(REPEATS / 2))
}

/// A copy of a Wyscout season's folder with only one team's matches.
fn team_files(season: &Path, team: &str) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("events"))?;
    let matches: Vec<Value> =
        serde_json::from_slice(&fs::read(season.join("matches_Italy.json"))?)?;
    let of_team = matches
        .iter()
        .filter(|about| about["label"].as_str().is_some_and(|label| label.contains(team)));
    let events = of_team.map(|about| format!("events/{}.json", about["wyId"]));
    for name in
        events.chain(["matches_Italy.json", "players.json", "teams.json"].map(str::to_owned))
    {
        fs::copy(season.join(&name), folder.path().join(&name))?;
    }
    Ok(folder)
}

/// `passflow fit` from raw files, with the default model.
pub fn fit_commands(season: &Path, team: &str) -> Result<()> {
    println!(
        "\n### Whole commands\n\n| `passflow fit` on | Wall s | CPU s | Peak MB | Least bulk ESS |"
    );
    println!("| --- | --: | --: | --: | --: |");
    let own_files = team_files(season, team)?;
    let one_team = format!("--team={team}");
    for (label, data, teams) in [
        ("its own 38 files", own_files.path(), Some(&one_team)),
        ("the league's files", season, Some(&one_team)),
        ("all 20 teams", season, None),
    ] {
        for verify in [false, true] {
            let out = tempfile::tempdir()?;
            let mut arguments: Vec<&dyn AsRef<std::ffi::OsStr>> =
                vec![&"command", &env!("CARGO_BIN_EXE_passflow"), &"fit", &"--quiet"];
            let out_path = out.path();
            arguments.extend([&"--data" as &dyn AsRef<_>, &data, &"--out", &out_path]);
            arguments.extend(teams.map(|team| team as &dyn AsRef<_>));
            arguments.extend((!verify).then_some(&"--no-verify" as &dyn AsRef<_>));
            let cost = median_cost(|| measure(&arguments))?;
            let record: Value = serde_json::from_slice(&fs::read(out_path.join("run.json"))?)?;
            let fits = record["fits"].as_array().context("run.json has no fits")?;
            let ess = fits
                .iter()
                .filter_map(|fit| fit["diagnostics"]["ess_bulk"].as_f64())
                .fold(f64::INFINITY, f64::min);
            let (who, checked) = (
                if teams.is_some() { format!("{team}, ") } else { String::new() },
                if verify { ", with Stan's check" } else { "" },
            );
            println!(
                "| {who}{label}{checked} | {:.2} | {:.2} | {:.0} | {ess:.0} |",
                cost.wall, cost.cpu, cost.megabytes
            );
        }
    }
    Ok(())
}

/// What the child processes of [`scaling`] do.
pub fn fit_simulated(passes: usize) -> Result<()> {
    let config = Config::default();
    Model::of_team(&toy_rows(passes, 1), &config)?.fit(&config, &Progress::default()).map(drop)
}

pub fn scaling() -> Result<()> {
    println!(
        "\n### Ten times the passes\n\n| Simulated passes | CPU s | Peak MB |\n| --: | --: | --: |"
    );
    let this_program = std::env::current_exe()?;
    for passes in [1_600, 16_000, 160_000] {
        let cost = median_cost(|| {
            measure(&[&"command", &this_program, &format!("--fit-simulated={passes}")])
        })?;
        println!("| {passes} | {:.3} | {:.0} |", cost.cpu, cost.megabytes);
    }
    Ok(())
}
