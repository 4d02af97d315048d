//! `passflow sensitivity`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use passflow::config::Scale;
use passflow::progress::Progress;
use passflow::study::{self, Alternatives};
use passflow::{fit, report};

use crate::cli::common::Verdict;
use crate::cli::model::Sampling;

#[derive(clap::Args)]
pub struct Sensitivity {
    #[command(flatten)]
    sampling: Sampling,
    /// SDs of the coefficients' prior to try [default: 5,10,15, if no other prior is listed]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = scale)]
    coefficient_sd: Vec<Scale>,
    /// Rates of the exponential prior on the effects' SDs to try, such as 0.5,2
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = scale)]
    effect_sd_rate: Vec<Scale>,
    /// Shapes of the LKJ prior on the effects' correlations to try, such as 1,4
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = scale)]
    lkj: Vec<Scale>,
    /// The folder for results
    #[arg(long, value_name = "DIR", default_value = "results/sensitivity")]
    out: PathBuf,
}

fn scale(text: &str) -> Result<Scale> {
    text.trim()
        .parse::<f64>()
        .ok()
        .context("give numbers with commas between them, such as 2.5,10")?
        .try_into()
}

impl Sensitivity {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let Self { sampling, coefficient_sd, effect_sd_rate, lkj, out } = self;
        let config = sampling.config()?;
        let priors = Alternatives { coefficient_sd, effect_sd_rate, lkj }.priors(config.priors)?;
        let out = super::open(&out)?;
        let dataset = fit::load_teams(&config, progress)?;
        let study = study::Sensitivity::run(&dataset.fits(&config), &config, priors, progress)?;
        report::save_sensitivity(&study, &out)?;
        super::finish(
            &out,
            &report::sensitivity_text(&study),
            report::sensitivity_doubts(&study),
            progress,
        )
    }
}
