//! `passflow reproduce`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use passflow::fault;
use passflow::progress::Progress;
use passflow::report;
use passflow::study::Reproduction;

use super::recover::Seasons;
use crate::cli::common::Verdict;
use crate::cli::model::Sampling;

#[derive(clap::Args)]
#[command(
    mut_arg("team", |flag| flag.hide(true)),
    mut_arg("data", |flag| flag.help("Serie A 2020/21 or 2017/18 from Wyscout (repeatable) [default: simulated seasons]")),
    mut_arg("formation", |flag| flag.help("A formation to keep, or \"any\" [default: the paper's for its own season, and else any]"))
)]
pub struct Reproduce {
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    seasons: Seasons,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/reproduce")]
    out: PathBuf,
}

impl Reproduce {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        ensure!(
            self.sampling.source.team.is_empty(),
            fault!(
                "`reproduce` fits the paper's four clubs";
                "for other teams, use `passflow sensitivity`"
            )
        );
        let config = self.sampling.config()?;
        let out = super::open(&self.out)?;
        let reproduction = Reproduction::run(&config, self.seasons.seasons.into(), progress)?;
        report::save_reproduction(&reproduction, &out)?;
        let studies = [&reproduction.team_gap].into_iter().chain(&reproduction.in_play);
        let doubts = studies
            .flat_map(report::sensitivity_doubts)
            .chain(report::recovery_doubts(&reproduction.recovery));
        super::finish(&out, &report::reproduction_text(&reproduction), doubts.collect(), progress)
    }
}
