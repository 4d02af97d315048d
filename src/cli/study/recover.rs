//! `passflow recover`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use passflow::config::{Config, Preset};
use passflow::fault;
use passflow::progress::Progress;
use passflow::report;
use passflow::study::{RECOVERY_PASSES, RECOVERY_TABLE, Recovery, SeasonSize};

use super::simulate::Generating;
use crate::cli::common::Verdict;
use crate::cli::model::SamplerFlags;

#[derive(clap::Args)]
pub struct Recover {
    /// A TOML config file, for its priors and sampler. The model is that of the parameters
    config: Option<PathBuf>,
    #[command(flatten)]
    generating: Generating,
    #[command(flatten)]
    seasons: Seasons,
    /// The passes of a season
    #[arg(long, value_name = "N", default_value_t = RECOVERY_PASSES)]
    passes: usize,
    /// Fit this preset's terms and family, whatever generated the seasons [default: the parameters' model]
    #[arg(long, value_parser = ["paper", "passing"])]
    preset: Option<String>,
    #[command(flatten)]
    sampler: SamplerFlags,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/recover")]
    out: PathBuf,
}

#[derive(clap::Args)]
pub struct Seasons {
    /// The seasons of the simulation study
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(2..=10_000))]
    pub seasons: u16,
}

impl Recover {
    pub fn run(mut self, progress: &Progress) -> Result<Verdict> {
        let config = self.config.as_deref().map_or(Ok(Config::default()), Config::read)?;
        let config = self.sampler.apply(config)?;
        let generating = &mut self.generating;
        if generating.parameters.is_none() && generating.team.is_empty() {
            generating.table.get_or_insert(RECOVERY_TABLE);
        }
        let is_the_papers =
            generating.parameters.is_none() && generating.table == Some(RECOVERY_TABLE);
        let size = SeasonSize::new(self.passes, generating.matches)?;
        let mut truths = generating.truths(progress)?;
        if truths.len() > 1 {
            let names: Vec<&str> = truths.iter().map(|truth| &*truth.name).collect();
            bail!(fault!(
                "a study takes one fit's parameters";
                "choose one of {} with --team", names.join(", ")
            ));
        }
        let truth = match self.preset.as_deref() {
            Some("paper") => truths.remove(0).fitted_by(Preset::Paper),
            Some(_) => truths.remove(0).fitted_by(Preset::Passing),
            None => truths.remove(0),
        };
        let out = super::open(&self.out)?;
        let study = Recovery::run(truth, size, self.seasons.seasons.into(), &config, progress)?;
        report::save_recovery(&study, is_the_papers, &out)?;
        super::finish(
            &out,
            &report::recovery_text(&study, is_the_papers),
            report::recovery_doubts(&study),
            progress,
        )
    }
}
