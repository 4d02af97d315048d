//! Wall seconds of every command whose cost follows its data, through the binary and through the
//! library: `cargo bench --bench commands -- TEAM OPPONENT DATA...`. The library's time leaves out
//! formatting and writing results.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use passflow::compare::{Spec, compare};
use passflow::config::Config;
use passflow::events::{self, table};
use passflow::fit::{Additions, FitJob, Model, StoredRun};
use passflow::predict::Scenario;
use passflow::progress::Progress;
use passflow::progression::Progression;
use passflow::rows::{Dataset, Inspection, Selection};
use passflow::runs::predict;
use passflow::stan::{CmdStan, Compiler, Flags};
use passflow::study::{Alternatives, Choice, SeasonSize, Sensitivity, Simulation, Truth};
use passflow::verify::check;
use rayon::prelude::*;

const WHOLE_PROCESS: &str = "[model]\nmodules = ['M1', 'M2', 'M3', 'turnover']\nchanges = 'all'";

fn seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let started = Instant::now();
    work().map(|()| started.elapsed().as_secs_f64())
}

/// Commands take every team that the data has enough matches of, but those that need one or two.
fn time_all(team: &str, opponent: &str, data: &Path) -> Result<()> {
    let (folder, quiet) = (tempfile::tempdir()?, &Progress::default());
    let passflow = |words: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_passflow"));
        let output = command.current_dir(&folder).args(words).stdout(Stdio::null()).output()?;
        ensure!(output.status.success(), "{words:?}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    };
    let row = |words: &[&str], library: &dyn Fn() -> Result<()>| {
        println!(
            "| `{}` | {:.2} | {:.2} |",
            words[0],
            seconds(|| passflow(words))?,
            seconds(library)?
        );
        anyhow::Ok(())
    };
    let at = |name: &str| folder.path().join(name);
    let path = toml::Value::from(&*data.to_string_lossy());
    let recommended = include_str!("../examples/recommended.toml")
        .replace("\"../data/sample\"", &path.to_string());
    std::fs::write(at("recommended.toml"), recommended)?;
    std::fs::write(at("default.toml"), format!("data.path = {path}"))?;
    std::fs::write(at("whole.toml"), format!("data.path = {path}\n{WHOLE_PROCESS}"))?;
    let config = &Config::read(&at("default.toml"))?;
    let each_model = |work: &(dyn Fn(Model) -> Result<()> + Sync)| {
        let teams = Dataset::read(config, quiet)?.teams;
        teams.par_iter().try_for_each(|rows| work(Model::of_team(rows, config)?))
    };

    println!("\n### {}\n\n| Command | Binary | Library |\n| --- | --: | --: |", data.display());
    row(&["inspect", "default.toml", "--out=inspect"], &|| {
        Inspection::new(&events::read(&config.data, quiet)?, &Selection::new(&config.data)?, quiet)
            .map(drop)
    })?;
    row(&["convert", "default.toml", "--out=convert"], &|| {
        table::parquet_bytes(table::frame(&events::read(&config.data, quiet)?.matches)?).map(drop)
    })?;
    row(&["render", "default.toml", "--out=render"], &|| {
        each_model(&|model| model.stan_program().and(model.stan_data(&[])).map(drop))
    })?;
    row(&["fit", "default.toml", "--out=fit", "--no-verify"], &|| {
        each_model(&|model| model.fit(config, quiet).map(drop))
    })?;
    let additions = Additions { data: vec![data.to_owned()], ..Additions::default() };
    row(
        &["update", "fit", "--out=update", "--no-verify", "--data", &data.to_string_lossy()],
        &|| {
            FitJob::update(&StoredRun::open(&at("fit"))?, &additions, &at("again"), quiet).map(drop)
        },
    )?;
    passflow(&["setup"])?;
    row(&["check", "default.toml"], &|| {
        let compiler = Compiler::new(CmdStan::require(None)?, Flags::default(), quiet)?;
        each_model(&|model| {
            check(&model, Some((&compiler, &model.stan_program()?)), &config.sampler).map(drop)
        })
    })?;
    row(&["sensitivity", "default.toml"], &|| {
        let priors = Alternatives::default().priors(config.priors)?;
        Sensitivity::run(&Dataset::read(config, quiet)?.fits(config), config, priors, quiet)
            .map(drop)
    })?;
    row(&["simulate", "--parameters=fit", "--team", team], &|| {
        let truths = Truth::read(
            &at("fit"),
            &Choice { fits: vec![team.to_owned()], ..Choice::default() },
            quiet,
        )?;
        Simulation::new(&truths, SeasonSize::new(16_000, None)?, 1, 0).map(drop)
    })?;
    row(&["compare", "default.toml", "recommended.toml", "--team", team], &|| {
        let spec = |name: &str| {
            let mut config = Config::read(&at(name))?;
            config.data.teams = vec![team.to_owned()];
            anyhow::Ok(Spec { name: name.to_owned(), data: Dataset::read(&config, quiet)?, config })
        };
        compare(&[spec("default.toml")?, spec("recommended.toml")?], 5, quiet).map(drop)
    })?;
    passflow(&[
        "fit",
        "whole.toml",
        "--out=whole",
        "--no-verify",
        "--team",
        team,
        "--team",
        opponent,
    ])?;
    let mut scenario = Scenario::default();
    (scenario.home.team, scenario.away.team) = (Some(team.to_owned()), Some(opponent.to_owned()));
    row(&["predict", "whole", "--home", team, "--away", opponent], &|| {
        predict(&StoredRun::open(&at("whole"))?, &scenario, 1, quiet).map(drop)
    })?;
    row(&["progression", "default.toml", "--out=progression"], &|| {
        Progression::of(config, quiet).map(drop)
    })
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [team, opponent, paths @ ..] = &words[..] else { bail!("give TEAM OPPONENT DATA...") };
    paths.iter().try_for_each(|path| time_all(team, opponent, &PathBuf::from(path).canonicalize()?))
}
