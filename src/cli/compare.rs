//! `passflow compare`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use passflow::compare::{self, Spec};
use passflow::config::{Config, Count, Preset};
use passflow::fit::StoredRun;
use passflow::output::OutputFolder;
use passflow::progress::Progress;
use passflow::report;
use passflow::rows::Dataset;

use super::common::{Filters, Out, PRESETS, Source, Verdict, named, print};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  passflow compare paper.toml recommended.toml --data serie-a --team Juventus
  passflow compare results-a results-b --folds 0")]
pub struct Compare {
    /// Config files, or the results of earlier fits
    #[arg(required = true, num_args = 2.., value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// A file or folder of event data for every spec (repeatable)
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,
    /// A team to keep in every spec (repeatable)
    #[arg(long, value_name = "NAME")]
    team: Vec<String>,
    /// A formation to keep in every spec, "most-used" or "any"
    #[arg(long, value_name = "SHAPE")]
    formation: Option<String>,
    /// A set of defaults for every spec, which its other keys override
    #[arg(long, value_parser = named::<Preset>(PRESETS))]
    preset: Option<Preset>,
    #[command(flatten)]
    filters: Filters,
    /// Groups of matches to hold out in turn, each at the cost of a fit. 0 gives PSIS-LOO alone
    #[arg(long, value_name = "K", default_value_t = 5)]
    folds: usize,
    /// The seed of all random numbers [default: each spec's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(i32).range(0..))]
    seed: Option<i32>,
    #[command(flatten)]
    out: Out,
}

impl Compare {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let out = OutputFolder::open(&self.out.out)?;
        out.ensure_replaceable(["comparison.csv"])?;
        let (mut configs, runs): (Vec<Config>, Vec<Option<StoredRun>>) =
            self.specs.iter().map(|path| self.open(path)).collect::<Result<_>>()?;
        compare::share_passes(&mut configs);
        let specs = self.specs.iter().zip(configs).zip(runs);
        let specs = specs.map(|((path, config), run)| self.spec(path, config, run, progress));
        let specs: Vec<Spec> = specs.collect::<Result<_>>()?;
        let comparison = compare::compare(&specs, self.folds, progress)?;
        out.write("comparison.csv", &report::comparison_csv(&comparison)?)?;
        out.commit()?;
        print(&report::comparison_text(&comparison))?;
        progress
            .note(&format!("Each team's rankings are in {}", out.path("comparison.csv").display()));
        comparison.doubts.iter().for_each(|doubt| progress.warn(doubt));
        Ok(if comparison.doubts.is_empty() { Verdict::Sound } else { Verdict::Doubtful })
    }

    /// A spec's config with the flags applied, and its run if it is one.
    fn open(&self, path: &Path) -> Result<(Config, Option<StoredRun>)> {
        let run = path.is_dir().then(|| StoredRun::open(path)).transpose()?;
        let config =
            run.as_ref().map_or_else(|| Config::read(path), |run| Ok(run.config.clone()))?;
        let (data, team, formation) =
            (self.data.clone(), self.team.clone(), self.formation.clone());
        let mut config = Source {
            config: None,
            data,
            team,
            formation,
            preset: self.preset,
            filters: self.filters.clone(),
        }
        .apply(config);
        config.sampler.seed =
            self.seed.map_or(Ok(config.sampler.seed), |seed| Count::new(seed.into()))?;
        Ok((config, run))
    }

    fn spec(
        &self,
        path: &Path,
        mut config: Config,
        run: Option<StoredRun>,
        progress: &Progress,
    ) -> Result<Spec> {
        let data = match run.filter(|_| self.data.is_empty()) {
            Some(run) => {
                // New filters may leave a team no match, which is an error only if it was named.
                let may_lose_teams = self.filters != Filters::default() && !run.in_fit_folder;
                if self.team.is_empty() && !may_lose_teams {
                    config.data.teams = run.team_names();
                }
                Dataset::of(run.matches()?, &config, progress)?
            }
            None => Dataset::read(&config, progress)?,
        };
        Ok(Spec { name: path.display().to_string(), config, data })
    }
}
