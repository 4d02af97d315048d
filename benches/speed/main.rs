//! passflow beside nutpie, CmdStan, mgcv and glmmTMB, on the same rows. Run it with `scripts/benchmark`.

mod cases;
mod commands;
mod contest;
mod engine;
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
    [Peer("nutpie", "low_rank", 300, 1000), Peer("nutpie", "low_rank", 800, 1000)];
/// `diag` is nutpie's own choice of metric, and `draw_diag` is Stan's.
const DRAW_DIAGONAL: Peer = Peer("nutpie", "draw_diag", 300, 600);
const PYMC: [Peer; 2] = [Peer("pymc", "draw_diag", 300, 1000), Peer("pymc", "diag", 300, 1000)];
const DIAGONAL: Peer = Peer("nutpie", "diag", 300, 1000);
const CMDSTAN: Peer = Peer("cmdstan", "diag_e", 400, 600);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Case {
    /// The default model on a team's whole season, against nutpie
    Default,
    /// That, and against nutpie on our program, which takes over 25 CPU-minutes
    OurProgram,
    /// The paper's model on 16,000 passes, against nutpie
    Season,
    /// The same against CmdStan, and against nutpie on our program
    Cmdstan,
    /// 1,000 passes
    Small,
    /// 160,000 passes, which takes about ten minutes
    Large,
    /// Continuous covariates in every module
    Continuous,
    /// Whole commands, from files to reports
    Commands,
    /// Each instruction set that the machine has
    Kernels,
    /// A factor with 20 levels and with 200
    Factor,
    /// A league's `success` model, against mgcv and glmmTMB
    Mgcv,
    /// That model on five leagues
    Leagues,
    /// One fit of the whole league, with every player and all four modules
    League,
    /// Whether NUTS finds the same posteriors for a league. It times nothing
    Nuts,
}

#[derive(Parser)]
struct Options {
    /// The folder of a public Wyscout season, one file for each match
    season: PathBuf,
    /// [default: all]
    cases: Vec<Case>,
    /// [default: the team with the median number of passes]
    #[arg(long)]
    team: Option<String>,
    #[arg(long, hide = true, requires = "seconds")]
    copies: Option<usize>,
    #[arg(long, hide = true)]
    seconds: Option<PathBuf>,
    /// Passed by `cargo bench`
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let season = &options.season;
    if let Some((leagues, seconds)) = options.copies.zip(options.seconds) {
        return league::fit_copies(season, leagues, &seconds);
    }
    let wants = |case| options.cases.is_empty() || options.cases.contains(&case);
    let (mut config, progress) = (Config::default(), Progress::default());
    config.data.path = vec![season.clone()];
    let mut seasons = load_teams(&config, &progress)?.teams;
    seasons.sort_by_key(|rows| rows.passes.len());
    let team = options.team.unwrap_or_else(|| seasons[seasons.len() / 2].team.clone());
    let own = seasons
        .into_iter()
        .find(|rows| rows.team == team)
        .context("the season has no such team")?;
    let default = Design::new(&own, &config.model, config.priors)?;

    (config.model.preset, config.model.clock) = (Preset::Paper, Clock::TeamGap);
    let formations = load_teams(&config, &progress)?.teams;
    let mut teams: Vec<&TeamRows> = formations.iter().collect();
    teams.sort_by_key(|rows| std::cmp::Reverse(rows.passes.len()));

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
    let race = |contest: &Contest, peers: &[Peer], program: &Program| {
        peers.iter().try_for_each(|&peer| contest.against(peer, program, &compiler))
    };

    if wants(Case::Default) || wants(Case::OurProgram) {
        let title = format!("The default model, {team}'s {} passes", own.passes.len());
        let contest = Contest::new(&default)?.announced(&title);
        let ours = rendered(&contest)?;
        let pymc =
            Program { name: "`passing.py`", text: "passing".to_owned(), data: ours.data.clone() };
        race(&contest, &PYMC, &pymc)?;
        if wants(Case::OurProgram) {
            race(&contest, &[DRAW_DIAGONAL], &ours)?;
        }
    }
    if wants(Case::Season) || wants(Case::Cmdstan) {
        let (design, tuned) = paper(16_000)?;
        let contest = Contest::new(&design)?.announced("The paper's model, 16,000 passes");
        if wants(Case::Season) {
            race(&contest, &LOW_RANK, &tuned)?;
        }
        if wants(Case::Cmdstan) {
            race(&contest, &[CMDSTAN], &tuned)?;
            race(&contest, &[CMDSTAN, DIAGONAL, LOW_RANK[0]], &rendered(&contest)?)?;
        }
    }
    if wants(Case::Small) {
        let (design, tuned) = paper(1_000)?;
        race(
            &Contest::new(&design)?.announced("1,000 passes"),
            &[LOW_RANK[0], LOW_RANK[1], DIAGONAL, CMDSTAN],
            &tuned,
        )?;
    }
    if wants(Case::Large) {
        let (design, tuned) = paper(160_000)?;
        race(&Contest::new(&design)?.announced("160,000 passes"), &LOW_RANK[..1], &tuned)?;
    }
    if wants(Case::Continuous) {
        let (mut design, _) = paper(16_000)?;
        cases::add_continuous_covariates(&mut design);
        let contest = Contest::new(&design)?
            .announced("Continuous covariates in every module, 16,000 passes");
        race(&contest, &[DIAGONAL], &rendered(&contest)?)?;
    }
    let (papers, _) = paper(16_000)?;
    let both = [("Default", &default), ("The paper's", &papers)];
    let match_ids: Vec<&str> = own.matches.iter().map(|facts| &*facts.id).collect();
    let others: [(Case, &dyn Fn() -> Result<()>); 7] = [
        (Case::Commands, &|| commands::run(season, &team, &match_ids)),
        (Case::Kernels, &|| engine::kernels(&both)),
        (Case::Factor, &|| engine::factor_levels(&both)),
        (Case::Mgcv, &|| league::beside_r(season)),
        (Case::Leagues, &|| league::five_leagues(season)),
        (Case::League, &|| league::whole_process(season)),
        (Case::Nuts, &|| league::beside_nuts(season)),
    ];
    others.iter().filter(|(case, _)| wants(*case)).try_for_each(|(_, run)| run())
}
