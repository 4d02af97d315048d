//! A model in memory: from a design to a posterior, on any engine.

mod converge;
mod generated;
mod own_program;
mod summary;

use anyhow::{Result, bail};

pub use converge::Fit;
use converge::{Runner, sample_until_converged};
pub use summary::{Estimate, MAX_RHAT, MIN_ESS, Summary, Worst};

use crate::config::{Config, Engine, Generated, Method};
use crate::design::{Design, Quantity};
use crate::fault;
use crate::infer::{self, NativeModel};
use crate::posterior::Draws;
use crate::progress::{Bar, Cancelled, Progress};
use crate::rows::TeamRows;
use crate::sample::{Monitor, Request, Run, Sampler, sample};
use crate::stan::{self, CmdStan, Compiler, Executable, Flags, Sampled};

/// A posterior, ready to be sampled.
pub struct Model {
    pub design: Design,
    pub native: NativeModel,
    /// The user's Stan program, which `native` need not agree with.
    pub own_program: Option<String>,
}

/// A sampler's steps, as a bar.
struct Watch<'a> {
    bar: &'a Bar,
    progress: &'a Progress,
}

impl Monitor for Watch<'_> {
    fn start(&self, steps: usize) {
        self.bar.restart(steps as u64);
    }

    fn advance(&self, steps: usize) -> bool {
        self.bar.inc(steps as u64);
        !self.progress.is_cancelled()
    }
}

/// With the mend, where there is one.
fn explained(error: infer::Error) -> anyhow::Error {
    match error {
        infer::Error::Cancelled => Cancelled.into(),
        infer::Error::NoMode { .. } => {
            fault!("{error}"; "look for absurd times or places in the data").into()
        }
        infer::Error::TooDense { .. } => {
            fault!("{error}"; "cross fewer groups that have thousands of levels").into()
        }
        _ => error.into(),
    }
}

/// A run's draws, after the earlier ones if it goes on from them.
fn sampled(
    run: Run,
    earlier: Option<Draws>,
    draws_of: impl FnOnce(Run) -> Result<Draws>,
) -> Result<Sampled> {
    let (health, earlier) = (run.health.clone(), earlier.filter(|_| run.continues));
    let draws = match earlier {
        Some(earlier) => earlier.followed_by(draws_of(run)?),
        None => draws_of(run)?,
    };
    Ok(Sampled { draws, health, cmdstan_files: Vec::new() })
}

impl Model {
    pub fn new(design: Design) -> Result<Self> {
        Self::watched(design, &Progress::default())
    }

    /// The same, which shows that it is finding the mode, and can be cancelled.
    pub fn watched(design: Design, progress: &Progress) -> Result<Self> {
        let watch = Watch { bar: &progress.spinner("finding the mode"), progress };
        let native = NativeModel::watched(design.model(), &watch).map_err(explained)?;
        Ok(Self { native, design, own_program: None })
    }

    /// The model that `config` describes, for one team.
    pub fn of_team(rows: &TeamRows, config: &Config) -> Result<Self> {
        Self::of_teams(std::slice::from_ref(rows), config)
    }

    /// The same for the teams of one fit: see [`Dataset::fits`](crate::rows::Dataset::fits).
    pub fn of_teams(teams: &[TeamRows], config: &Config) -> Result<Self> {
        Self::of_teams_watched(teams, config, &Progress::default())
    }

    pub fn of_teams_watched(
        teams: &[TeamRows],
        config: &Config,
        progress: &Progress,
    ) -> Result<Self> {
        let spinner = progress.spinner("building the model");
        let design = Design::of_teams(teams, &config.model, config.priors)?;
        drop(spinner);
        Ok(Self {
            own_program: own_program::read(&config.stan, &design)?,
            ..Self::watched(design, progress)?
        })
    }

    pub fn stan_program(&self) -> Result<String> {
        self.own_program.clone().map_or_else(|| stan::program(&self.design), Ok)
    }

    pub fn stan_data(&self, generate: &[Generated]) -> Result<String> {
        stan::data_json(&self.design, &self.native, generate)
    }

    /// Raw points at `count` draws, spread evenly over the chains.
    pub fn points_among(&self, draws: &Draws, count: usize) -> Result<Vec<Vec<f64>>> {
        let parameters = self.native.model.parameters(draws, count)?;
        Ok(parameters.iter().map(|draw| self.native.to_raw(draw.point())).collect())
    }

    /// One run of passflow's samplers, on the native density or on another of the same raw points.
    pub fn sample(
        &self,
        density: Option<&dyn infer::Density>,
        request: &Request,
        monitor: &dyn Monitor,
    ) -> Result<Sampled> {
        let run = sample(&self.native, density, request, monitor).map_err(explained)?;
        sampled(run, None, |run| Ok(run.draws(&self.native)))
    }

    /// Samples with the config's engine and method, until the draws have converged or reach its cap.
    pub fn fit(&self, config: &Config, progress: &Progress) -> Result<Fit> {
        ensure_sampler_can_run(config)?;
        let quantities: Vec<Quantity> = self.design.quantities();
        let quantities = |draws: &Draws| match self.own_program {
            Some(_) => own_program::quantities(&quantities, &self.design, draws),
            None => quantities.clone(),
        };
        let until_converged =
            |run: &mut Runner| sample_until_converged(&quantities, &config.sampler, progress, run);
        let compiler = || {
            Compiler::new(
                CmdStan::require(config.stan.cmdstan.as_deref())?,
                Flags::default(),
                progress,
            )
        };
        match config.sampler.engine {
            Engine::Native => {
                let (generate, request) = (&config.stan.generate, config.sampler.request());
                self.ensure_room_for(generate, request.chains * request.draws)?;
                let mut sampler = Sampler::new(&self.native, None);
                let mut fit = until_converged(&mut |request, earlier, bar| {
                    let run = sampler.run(request, &Watch { bar, progress }).map_err(explained)?;
                    sampled(run, earlier, |run| Ok(run.draws(&self.native)))
                })?;
                if !generate.is_empty() {
                    fit.sampled.draws =
                        self.with_generated(&fit.sampled.draws, generate, request.seed)?;
                }
                Ok(fit)
            }
            #[cfg(feature = "bridgestan")]
            Engine::Bridgestan => {
                let path = compiler()?.library(&self.stan_program()?)?;
                let library = stan::Library::load(
                    &path,
                    &self.stan_data(&config.stan.generate)?,
                    config.sampler.seed.get() as u32,
                )?;
                let mut sampler = Sampler::new(&self.native, Some(&library));
                until_converged(&mut |request, earlier, bar| {
                    let (watch, is_own) = (&Watch { bar, progress }, self.own_program.is_some());
                    let run = match is_own {
                        true => crate::sample::sample_unaided(&library, request, watch),
                        false => sampler.run(request, watch),
                    };
                    let run = run.map_err(explained)?;
                    // Generated quantities need a random stream that the earlier draws did not have.
                    let first = earlier
                        .as_ref()
                        .filter(|_| run.continues)
                        .map_or(0, |draws| draws.chains() * draws.draws_per_chain());
                    sampled(run, earlier, |run| {
                        run.draws_by(library.column_names(), |chain| {
                            let mut row_of = library.constrainer(first + chain)?;
                            Ok(move |point| {
                                row_of(if is_own { point } else { self.native.to_raw(point) })
                            })
                        })
                    })
                })
            }
            #[cfg(not(feature = "bridgestan"))]
            Engine::Bridgestan => unreachable!("refused above"),
            Engine::Cmdstan => {
                let path = compiler()?.executable(&self.stan_program()?)?;
                let executable = Executable::new(path, &self.stan_data(&config.stan.generate)?)?;
                let guide = self.own_program.is_none().then_some((&self.design, &self.native));
                until_converged(&mut |request, _, bar| executable.sample(guide, request, bar))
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
