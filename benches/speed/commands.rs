//! Whole processes: their time and their memory.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::contest::{Cost, measure};

const REPEATS: usize = 5;
/// A command that takes more CPU-seconds is run once.
const MAX_REPEATED: f64 = 10.0;

type Arguments<'a> = [&'a dyn AsRef<OsStr>];

/// The run of median CPU time.
fn median_cost(command: &str, arguments: &Arguments, out: &Path) -> Result<Cost> {
    let start: &Arguments =
        &[&"command", &env!("CARGO_BIN_EXE_passflow"), &command, &"--out", &out];
    let run = || measure(&[start, arguments].concat());
    let mut costs = vec![run()?];
    while costs[0].cpu < MAX_REPEATED && costs.len() < REPEATS {
        costs.push(run()?);
    }
    costs.sort_by(|a, b| a.cpu.total_cmp(&b.cpu));
    Ok(costs.swap_remove(costs.len() / 2))
}

/// A copy of a Wyscout season's folder with only one team's matches.
fn team_files(season: &Path, match_ids: &[&str]) -> Result<tempfile::TempDir> {
    let folder = tempfile::tempdir()?;
    fs::create_dir(folder.path().join("events"))?;
    let mut names: Vec<_> = match_ids.iter().map(|id| format!("events/{id}.json").into()).collect();
    for entry in fs::read_dir(season)? {
        let entry = entry?;
        names.extend(entry.file_type()?.is_file().then(|| entry.file_name()));
    }
    for name in names {
        fs::copy(season.join(&name), folder.path().join(&name))?;
    }
    Ok(folder)
}

pub fn fit_command(label: &str, arguments: &Arguments) -> Result<()> {
    let out = tempfile::tempdir()?;
    let cost = median_cost("fit", arguments, out.path())?;
    let record: Value = serde_json::from_slice(&fs::read(out.path().join("run.json"))?)?;
    let fits = record["fits"].as_array().context("run.json has no fits")?;
    let sizes = fits.iter().filter_map(|fit| fit["diagnostics"]["ess_bulk"].as_f64());
    let longest = fits.iter().filter_map(|fit| fit["draws_per_chain"].as_u64()).max();
    println!(
        "{label}: {cost}, least bulk ESS {:.0}, chains of up to {}",
        sizes.fold(f64::INFINITY, f64::min),
        longest.unwrap_or(0)
    );
    Ok(())
}

/// From raw files to reports.
pub fn run(season: &Path, team: &str, match_ids: &[&str]) -> Result<()> {
    println!("\n### Whole commands\n");
    let (files, specs) = (team_files(season, match_ids)?, tempfile::tempdir()?);
    let own_files: &Arguments = &[&"--data", &files.path(), &"--team", &team];
    for preset in ["passing", "paper"] {
        let options: &Arguments = &[&"--preset", &preset, &"--no-verify"];
        fit_command(&format!("`fit`, {preset}, {team}"), &[own_files, options].concat())?;
        fit_command(
            &format!("`fit`, {preset}, every team"),
            &[&[&"--data" as _, &season as _], options].concat(),
        )?;
        let [plain, richer] =
            ["plain", "richer"].map(|name| specs.path().join(format!("{name}.toml")));
        let spec = format!("[model]\npreset = '{preset}'\n");
        fs::write(&plain, &spec)?;
        fs::write(
            &richer,
            spec + "success.covariates = ['length', 'forward', 'air', 'x', 'width']\n",
        )?;
        let arguments = [&[&plain as _, &richer as _], own_files].concat();
        println!(
            "`compare`, {preset}, {team}: {}",
            median_cost("compare", &arguments, &specs.path().join(preset))?
        );
    }
    Ok(())
}
