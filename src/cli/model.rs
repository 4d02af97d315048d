//! Commands that render or check a model.

use anyhow::{Result, bail};
use passflow::config::{Config, Count, Engine, Method};
use passflow::fault;
use passflow::fit::{self, Model};
use passflow::progress::Progress;
use passflow::stan::{self, CmdStan, Compiler, Flags, HOW_TO_GET_CMDSTAN};
use passflow::{report, verify};

use super::common::{Out, Source, Verdict, named, print};

#[derive(clap::Subcommand)]
pub enum ModelCommand {
    /// Write each team's Stan program and data
    #[command(after_help = "Examples:
  passflow render --data season/ --team Juventus
  passflow render config.toml --out programs")]
    Render {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        out: Out,
    },
    /// Find or install CmdStan, and prove that it works
    #[command(after_help = "Examples:
  passflow setup
  CMDSTAN=~/cmdstan-2.39.0 passflow setup")]
    Setup {
        /// A TOML config file, for its `stan.cmdstan`
        config: Option<std::path::PathBuf>,
        /// Only find or install it
        #[arg(long)]
        no_verify: bool,
    },
    /// Compare the log density and gradient: native, Stan and finite differences
    #[command(after_help = "Examples:
  passflow check --data season/ --team Juventus
  passflow check config.toml --seed 2")]
    Check {
        #[command(flatten)]
        sampling: Sampling,
    },
    /// Compare each sampler's posterior with CmdStan's. --engine and --method pick one
    #[command(after_help = "Examples:
  passflow crosscheck --data season/ --team Juventus
  passflow crosscheck config.toml --engine native --method blocks")]
    Crosscheck {
        #[command(flatten)]
        sampling: Sampling,
    },
}

/// The config, with flags that override its `[sampler]` table.
#[derive(clap::Args)]
pub struct Sampling {
    #[command(flatten)]
    pub source: Source,
    #[command(flatten)]
    sampler: SamplerFlags,
}

#[derive(clap::Args)]
pub struct SamplerFlags {
    /// What computes the density [default: native]
    #[arg(long)]
    engine: Option<Engine>,
    /// What draws from it. auto is blocks where its proposals fit the posterior, and nuts elsewhere [default: auto]
    #[arg(long, value_parser = named::<Method>(["auto", "blocks", "nuts"]))]
    method: Option<Method>,
    /// The seed of all random numbers [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    seed: Option<i32>,
}

impl Sampling {
    pub fn config(&self) -> Result<Config> {
        self.sampler.apply(self.source.config()?)
    }
}

impl SamplerFlags {
    pub fn apply(&self, mut config: Config) -> Result<Config> {
        config.sampler.engine = self.engine.unwrap_or(config.sampler.engine);
        config.sampler.method = self.method.unwrap_or(config.sampler.method);
        config.sampler.seed =
            self.seed.map_or(Ok(config.sampler.seed), |seed| Count::new(seed.into()))?;
        Ok(config)
    }
}

impl ModelCommand {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let is_sound = match self {
            Self::Render { source, out } => {
                let names = fit::render(&source.config()?, &out.out, progress)?;
                names
                    .iter()
                    .try_for_each(|name| print(&format!("{}\n", out.out.join(name).display())))?;
                true
            }
            Self::Setup { config, no_verify } => setup(
                &config.map_or(Ok(Config::default()), |path| Config::read(&path))?,
                no_verify,
                progress,
            )?,
            Self::Check { sampling } => check(&sampling.config()?, progress)?,
            Self::Crosscheck { sampling } => crosscheck(&sampling, progress)?,
        };
        Ok(if is_sound { Verdict::Sound } else { Verdict::Doubtful })
    }
}

fn setup(config: &Config, no_verify: bool, progress: &Progress) -> Result<bool> {
    const PASSES: usize = 300;
    let cmdstan = CmdStan::find(config.stan.cmdstan.as_deref())?
        .map_or_else(|| stan::install(progress), Ok)?;
    let folder = cmdstan.folder.clone();
    let compiler = Compiler::new(cmdstan, Flags::default(), progress)?;
    print(&format!("CmdStan {} is in {}\n", compiler.version, folder.display()))?;
    if no_verify {
        return Ok(true);
    }
    let model = Model::of_team(&verify::toy_rows(PASSES, 1), config)?;
    check_model("Simulated passes", &model, Some(&compiler), config)
}

fn check(config: &Config, progress: &Progress) -> Result<bool> {
    let cmdstan = CmdStan::find(config.stan.cmdstan.as_deref())?;
    let compiler =
        cmdstan.map(|cmdstan| Compiler::new(cmdstan, Flags::default(), progress)).transpose()?;
    if compiler.is_none() {
        progress.warn(&format!("checking against finite differences only: {HOW_TO_GET_CMDSTAN}"));
    }
    for_each_fit(config, progress, |team, model| {
        check_model(team, model, compiler.as_ref(), config)
    })
}

fn check_model(
    name: &str,
    model: &Model,
    compiler: Option<&Compiler>,
    config: &Config,
) -> Result<bool> {
    let program = model.stan_program()?;
    let check = verify::check(
        model,
        compiler.map(|compiler| (compiler, program.as_str())),
        &config.sampler,
    )?;
    print(&report::check_text(name, &check))?;
    Ok(check.passes())
}

fn crosscheck(sampling: &Sampling, progress: &Progress) -> Result<bool> {
    let config = sampling.config()?;
    CmdStan::require(config.stan.cmdstan.as_deref())?;
    let engines = match sampling.sampler.engine {
        Some(Engine::Cmdstan) => bail!(fault!(
            "cmdstan is what the others are compared with";
            "use --engine native or bridgestan, or leave it out"
        )),
        Some(engine) => vec![engine],
        None if cfg!(feature = "bridgestan") => vec![Engine::Native, Engine::Bridgestan],
        None => {
            progress.note(
                "This build has no bridgestan engine; scripts/with-stan checks that one too.",
            );
            vec![Engine::Native]
        }
    };
    let methods =
        sampling.sampler.method.map_or(vec![Method::Blocks, Method::Nuts], |method| vec![method]);
    for_each_fit(&config, progress, |team, model| {
        let crosscheck = verify::crosscheck(model, &config, &engines, &methods, progress)?;
        print(&report::crosscheck_text(team, &crosscheck))?;
        crosscheck.reference_doubt.iter().for_each(|doubt| {
            progress.warn(&format!("CmdStan's draws are no sound reference: {doubt}"))
        });
        for comparison in &crosscheck.comparisons {
            comparison.doubt.iter().for_each(|doubt| {
                progress.warn(&format!("{} {}: {doubt}", comparison.engine, comparison.method))
            });
        }
        Ok(crosscheck.passes())
    })
}

/// Whether `passes` holds for every fit's model.
fn for_each_fit(
    config: &Config,
    progress: &Progress,
    passes: impl Fn(&str, &Model) -> Result<bool>,
) -> Result<bool> {
    let dataset = fit::load_teams(config, progress)?;
    dataset.fits(config).into_iter().try_fold(true, |so_far, (name, teams)| {
        Ok(passes(name, &Model::of_teams(teams, config)?)? && so_far)
    })
}
