//! passflow beside CmdStan and nutpie, on the same data. Run it with `scripts/benchmark`.

mod cases;
mod commands;
mod contest;
mod league;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use passflow::config::{Config, Preset};
use passflow::design::Design;
use passflow::fit::load_teams;
use passflow::progress::Progress;
use passflow::rows::{Clock, TeamRows};
use passflow::stan::{CmdStan, Compiler, Flags};

use contest::{Contest, Peer, Program};

/// As in the binary.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LOW_RANK: [Peer; 2] =
    [Peer("nutpie", "low-rank", 300, 1000), Peer("nutpie", "low-rank", 800, 1000)];
const DIAGONAL: Peer = Peer("nutpie", "diagonal", 300, 1000);
const CMDSTAN: Peer = Peer("cmdstan", "diag_e", 400, 600);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    /// The default model on a team's whole season, against nutpie
    Default,
    /// The paper's model on 16,000 passes, against nutpie
    Season,
    /// The same against CmdStan, which takes about five minutes
    Cmdstan,
    /// 1,000 passes
    Small,
    /// 160,000 passes, which takes about ten minutes
    Large,
    /// Continuous covariates in every module
    Continuous,
    /// The whole `fit` command
    Commands,
    /// Time and memory as the passes grow
    Scaling,
    /// One fit of the whole league, with every player and all four modules
    League,
}

#[derive(Parser)]
struct Options {
    /// The folder of the public Wyscout Serie A 2017/18 season, one file for each match
    #[arg(required_unless_present = "fit_simulated")]
    season: Option<PathBuf>,
    /// [default: all]
    cases: Vec<Case>,
    /// A team with 16,000 passes in one formation
    #[arg(long, default_value = "Lazio")]
    team: String,
    #[arg(long, hide = true)]
    fit_simulated: Option<usize>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(passes) = options.fit_simulated {
        return commands::fit_simulated(passes);
    }
    let season = options.season.context("name the season's folder")?;
    let wants = |case| options.cases.is_empty() || options.cases.contains(&case);
    let (mut config, progress) = (Config::default(), Progress::default());
    (config.data.path, config.model.clock) = (vec![season.clone()], Clock::TeamGap);
    config.model.preset = Preset::Paper;
    let dataset = load_teams(&config, &progress)?;
    let mut teams: Vec<&TeamRows> = dataset.teams.iter().collect();
    teams.sort_by_key(|rows| rows.team != options.team);
    anyhow::ensure!(
        teams[0].team == options.team,
        "the season has no team called {}",
        options.team
    );

    // The peers get the fastest build that this machine can run. passflow's binary is portable.
    let flags = Flags {
        stanc: vec!["--O1".to_owned()],
        cxx: "-march=native -DSTAN_NO_RANGE_CHECKS".to_owned(),
    };
    let compiler = Compiler::new(CmdStan::require(None)?, flags, &progress)?;
    let paper = |passes: usize| -> Result<(Design, Program)> {
        let rows = cases::baseline_rows(&teams, passes)?;
        let design = Design::new(&rows, &config.model, config.priors)?;
        let data = cases::baseline_data(&rows, &design);
        Ok((
            design,
            Program { name: "`tuned.stan`", text: include_str!("tuned.stan").to_owned(), data },
        ))
    };
    let rendered = |contest: &Contest| -> Result<Program> {
        Ok(Program {
            name: "our program",
            text: contest.model.stan_program()?,
            data: contest.model.stan_data(&[])?,
        })
    };
    let fastest = |contest: &Contest, peers: &[Peer], program: &Program| {
        peers.iter().try_fold(0.0, |best, &peer| {
            anyhow::Ok(contest.against(peer, program, &compiler)?.max(best))
        })
    };

    if wants(Case::Default) {
        let mut config = Config::default();
        (config.data.path, config.data.teams) = (vec![season.clone()], vec![options.team.clone()]);
        let rows = &load_teams(&config, &progress)?.teams[0];
        let design = Design::new(rows, &config.model, config.priors)?;
        let contest = Contest::new("The default model, one team-season", &design)?;
        fastest(&contest, &[DIAGONAL, LOW_RANK[0]], &rendered(&contest)?)?;
    }
    if wants(Case::Season) || wants(Case::Cmdstan) {
        let (design, tuned) = paper(16_000)?;
        let contest = Contest::new("The paper's model, 16,000 passes", &design)?;
        if wants(Case::Season) {
            fastest(&contest, &LOW_RANK, &tuned)?;
            fastest(&contest, &[DIAGONAL, LOW_RANK[0]], &rendered(&contest)?)?;
        }
        if wants(Case::Cmdstan) {
            fastest(&contest, &[CMDSTAN], &tuned)?;
            fastest(&contest, &[CMDSTAN], &rendered(&contest)?)?;
        }
    }
    if wants(Case::Small) {
        let (design, tuned) = paper(1_000)?;
        fastest(
            &Contest::new("1,000 passes", &design)?,
            &[LOW_RANK[0], LOW_RANK[1], DIAGONAL, CMDSTAN],
            &tuned,
        )?;
    }
    if wants(Case::Large) {
        let (design, tuned) = paper(160_000)?;
        fastest(&Contest::new("160,000 passes", &design)?, &LOW_RANK[..1], &tuned)?;
    }
    if wants(Case::Continuous) {
        let (mut design, _) = paper(16_000)?;
        cases::add_continuous_covariates(&mut design);
        let contest =
            Contest::new("Continuous covariates in every module, 16,000 passes", &design)?;
        fastest(&contest, &[DIAGONAL], &rendered(&contest)?)?;
    }
    if wants(Case::Commands) {
        commands::fit_commands(&season, &options.team)?;
    }
    if wants(Case::Scaling) {
        commands::scaling()?;
    }
    if wants(Case::League) {
        league::run(&season, &compiler)?;
    }
    Ok(())
}
