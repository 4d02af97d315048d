//! A model in memory: from a design to a posterior, on any engine.

mod converge;
mod own_program;

use anyhow::{Result, bail};

pub use converge::{Fit, sample_until_converged};

use crate::config::{Config, Engine, Generated, Method};
use crate::design::{Design, Quantity};
use crate::fault;
use crate::native::NativeModel;
use crate::posterior::Draws;
use crate::progress::{Bar, Progress};
use crate::rows::TeamRows;
use crate::sample::{Constrain, Request, Sampled, sample};
use crate::stan::{self, CmdStan, Compiler, Executable, Flags};

/// A posterior, ready to be sampled.
pub struct Model {
    pub design: Design,
    pub native: NativeModel,
    /// The user's Stan program, which `native` then only standardises and need not agree with.
    pub own_program: Option<String>,
}

impl Model {
    pub fn new(design: Design) -> Result<Self> {
        Ok(Self { native: NativeModel::new(&design)?, design, own_program: None })
    }

    /// The model that `config` describes, for one team.
    pub fn of_team(rows: &TeamRows, config: &Config) -> Result<Self> {
        Self::of_teams(std::slice::from_ref(rows), config)
    }

    /// The same for the teams of one fit: see [`Dataset::fits`](crate::rows::Dataset::fits).
    pub fn of_teams(teams: &[TeamRows], config: &Config) -> Result<Self> {
        let design = Design::of_teams(teams, &config.model, config.priors)?;
        Ok(Self { own_program: own_program::read(&config.stan, &design)?, ..Self::new(design)? })
    }

    pub fn stan_program(&self) -> Result<String> {
        self.own_program.clone().map_or_else(|| stan::program(&self.design), Ok)
    }

    pub fn stan_data(&self, generate: &[Generated]) -> Result<String> {
        stan::data_json(&self.design, &self.native, generate)
    }

    /// Samples with the config's engine and method, until the draws have converged or reach its cap.
    pub fn fit(&self, config: &Config, progress: &Progress) -> Result<Fit> {
        ensure_sampler_can_run(config)?;
        let quantities: Vec<Quantity> = self.design.quantities();
        let quantities = |draws: &Draws| match self.own_program {
            Some(_) => own_program::quantities(&quantities, &self.native.column_names(), draws),
            None => quantities.clone(),
        };
        let until_converged = |run: &dyn Fn(&Request, &Bar) -> Result<Sampled>| {
            sample_until_converged(&quantities, &config.sampler, progress, run)
        };
        let compiler = || {
            Compiler::new(
                CmdStan::require(config.stan.cmdstan.as_deref())?,
                Flags::default(),
                progress,
            )
        };
        match config.sampler.engine {
            Engine::Native => until_converged(&|request, bar| {
                sample(&self.native, &self.native, request, bar)?.constrain(&self.native)
            }),
            #[cfg(feature = "bridgestan")]
            Engine::Bridgestan => {
                let path = compiler()?.library(&self.stan_program()?)?;
                let library = stan::Library::load(
                    &path,
                    &self.stan_data(&config.stan.generate)?,
                    config.sampler.seed.get() as u32,
                )?;
                until_converged(&|request, bar| {
                    let run = match self.own_program {
                        Some(_) => crate::sample::sample_unaided(&library, request, bar),
                        None => sample(&library, &self.native, request, bar),
                    };
                    run?.constrain(&library)
                })
            }
            #[cfg(not(feature = "bridgestan"))]
            Engine::Bridgestan => unreachable!("refused above"),
            Engine::Cmdstan => {
                let path = compiler()?.executable(&self.stan_program()?)?;
                let executable = Executable::new(path, &self.stan_data(&config.stan.generate)?)?;
                until_converged(&|request, bar| executable.sample(request, bar))
            }
        }
    }
}

/// Refuses settings that the engine cannot honour.
pub(crate) fn ensure_sampler_can_run(config: &Config) -> Result<()> {
    const MAX_TOTAL_DRAWS: usize = 2_000_000;
    let sampler = &config.sampler;
    let total = sampler.chains.get() * sampler.draws.get().max(sampler.max_draws.get());
    if total > MAX_TOTAL_DRAWS {
        bail!(fault!(
            "{total} draws in all are more than the limit of {MAX_TOTAL_DRAWS}";
            "lower `sampler.chains`, `sampler.draws` or `sampler.max_draws`"
        ));
    }
    let is_own = config.stan.is_own();
    match sampler.engine {
        Engine::Native if is_own => bail!(fault!(
            "the native engine has its own likelihood, and cannot run your Stan program";
            "use --engine bridgestan or cmdstan"
        )),
        Engine::Bridgestan if is_own && sampler.method == Method::Blocks => bail!(fault!(
            "`blocks` proposes from the built-in model, and cannot run your Stan program";
            "use --method nuts"
        )),
        Engine::Native if !config.stan.generate.is_empty() => {
            bail!(fault!(
                "`stan.generate` asks for Stan's generated quantities, which the native engine does not make";
                "use --engine bridgestan or cmdstan, or remove the key"
            ))
        }
        Engine::Bridgestan if !cfg!(feature = "bridgestan") => {
            bail!(fault!(
                "this passflow was built without the bridgestan engine";
                "run it through scripts/with-stan, or build it with `--features bridgestan`"
            ))
        }
        Engine::Cmdstan if sampler.method == Method::Blocks => {
            bail!(fault!(
                "the cmdstan engine runs Stan's own NUTS, and cannot run `blocks`";
                "use --engine bridgestan for `blocks` on Stan's density"
            ))
        }
        _ => Ok(()),
    }
}
