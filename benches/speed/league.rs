//! Fits of a whole league: beside mgcv and glmmTMB, beside NUTS, and five times over.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use passflow::config::{Config, Method};
use passflow::fit::{Fit, Model};
use passflow::progress::Progress;
use passflow::rows::{Dataset, TeamRows};
use passflow::sample::Request;
use passflow::verify::{compare, critical_z};

use crate::commands::fit_command;
use crate::contest::{in_project, measure};

const SUCCESS: &str = "benches/speed/success.toml";
const WHOLE_PROCESS: &str = "examples/league.toml";
/// The chains, warm-up and draws of NUTS.
const NUTS: [usize; 3] = [2, 150, 400];

fn read(season: &Path, spec: &str) -> Result<(Vec<TeamRows>, Config)> {
    let mut config = Config::read(&in_project(spec))?;
    config.data.path = vec![season.to_owned()];
    Ok((Dataset::read(&config, &Progress::default())?.teams, config))
}

/// From the rows to converged draws with their summaries, and the CPU-seconds of that.
fn timed_fit(teams: &[TeamRows], config: &Config) -> Result<(Model, Fit, f64)> {
    let started = ProcessTime::now();
    let model = Model::of_teams(teams, config)?;
    let fit = model.fit(config, &Progress::default())?;
    ensure!(fit.doubt().is_none(), "{:?}", fit.doubt());
    Ok((model, fit, started.elapsed().as_secs_f64()))
}

pub fn beside_r(season: &Path) -> Result<()> {
    let (teams, config) = read(season, SUCCESS)?;
    let (_, fit, cpu) = timed_fit(&teams, &config)?;
    println!(
        "\n### A league's `success`\n\npassflow, rows to summaries: {cpu:.1} CPU-s, {:?}",
        fit.summary.worst()
    );
    let rscript =
        std::env::var_os("PASSFLOW_BENCH_RSCRIPT").context("run this through scripts/benchmark")?;
    let passflow = PathBuf::from(env!("CARGO_BIN_EXE_passflow"));
    let arguments = [in_project("benches/speed/peers.R"), passflow, season.to_owned()];
    ensure!(Command::new(rscript).args(arguments).status()?.success(), "R failed");
    Ok(())
}

pub fn whole_process(season: &Path) -> Result<()> {
    println!("\n### `{WHOLE_PROCESS}`\n");
    fit_command("The league", &[&in_project(WHOLE_PROCESS), &"--data", &season, &"--no-verify"])
}

/// NUTS is exact too, and shares neither the proposals nor the parameters of `blocks`.
pub fn beside_nuts(season: &Path) -> Result<()> {
    println!("\n### A league's posterior beside NUTS\n");
    for spec in [SUCCESS, WHOLE_PROCESS] {
        let (teams, config) = read(season, spec)?;
        let ((model, fit, _), [chains, warmup, draws]) = (timed_fit(&teams, &config)?, NUTS);
        let request =
            Request { method: Method::Nuts, chains, warmup, draws, ..config.sampler.request() };
        let nuts = model.sample(None, &request, &())?;
        let differences = compare(&model.design.quantities(), &fit.sampled.draws, &nuts.draws)?;
        let (worst, limit) = (&differences[0], critical_z(differences.len()));
        println!(
            "`{spec}`: the largest z of {} is {:.1} (limit {limit:.1}), {} of `{}`. NUTS diverged {} times.",
            differences.len(),
            worst.z.abs(),
            worst.statistic,
            worst.quantity,
            nuts.health.divergences
        );
    }
    Ok(())
}

/// The same rows, as those of other teams and players in other matches.
fn twin(rows: &TeamRows, league: usize) -> TeamRows {
    let mut twin = rows.clone();
    let of_matches = twin
        .matches
        .iter_mut()
        .flat_map(|one| [&mut one.id, &mut one.opponent, &mut one.opponent_id]);
    let of_players = twin.players.iter_mut().chain(&mut twin.player_ids);
    for name in [&mut twin.team, &mut twin.team_id].into_iter().chain(of_players).chain(of_matches)
    {
        *name = format!("{name} {league}");
    }
    twin
}

/// What the child processes of [`five_leagues`] do.
pub fn fit_copies(season: &Path, leagues: usize, seconds: &Path) -> Result<()> {
    let (teams, config) = read(season, SUCCESS)?;
    let copies: Vec<TeamRows> =
        (0..leagues).flat_map(|league| teams.iter().map(move |rows| twin(rows, league))).collect();
    drop(teams);
    Ok(std::fs::write(seconds, timed_fit(&copies, &config)?.2.to_string())?)
}

pub fn five_leagues(season: &Path) -> Result<()> {
    println!(
        "\n### Copies of the league in one `success` model\n\n| Leagues | CPU s | Peak MB |\n| --: | --: | --: |"
    );
    let (this_program, seconds) = (std::env::current_exe()?, tempfile::NamedTempFile::new()?);
    for leagues in ["1", "5"] {
        let cost = measure(&[
            &"command",
            &this_program,
            &season,
            &"--copies",
            &leagues,
            &"--seconds",
            &seconds.path(),
        ])?;
        let cpu: f64 = std::fs::read_to_string(&seconds)?.parse()?;
        println!("| {leagues} | {cpu:.1} | {:.0} |", cost.megabytes);
    }
    Ok(())
}
