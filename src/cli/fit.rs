//! `passflow fit` and `passflow update`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use passflow::fault;
use passflow::fit::{Additions, FitJob, StoredRun};
use passflow::output::printable;
use passflow::progress::Progress;
use passflow::report;

use super::common::{Out, Verdict, print};
use super::model::Sampling;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  passflow fit config.toml
  passflow fit --data serie-a --team Juventus --out juventus")]
pub struct Fit {
    #[command(flatten)]
    sampling: Sampling,
    #[command(flatten)]
    out: Out,
    /// Skip the check against Stan
    #[arg(long)]
    no_verify: bool,
}

impl Fit {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let job = FitJob::run(&self.sampling.config()?, &self.out.out, progress)?;
        print(&report::run_text(&job))?;
        finish(job, &self.out.out, self.no_verify, progress)
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  passflow update results --data round-20
  passflow update first-half --data season --out whole-season")]
pub struct Update {
    /// The folder of an earlier fit or update
    run: PathBuf,
    /// A file or folder of new matches (repeatable). Those that the run has count once
    #[arg(long, value_name = "PATH", required = true)]
    data: Vec<PathBuf>,
    /// A file of line-ups, in place of the run's `data.lineups`
    #[arg(long, value_name = "FILE")]
    lineups: Option<PathBuf>,
    /// A file of locations, in place of the run's `data.locations`
    #[arg(long, value_name = "FILE")]
    locations: Option<PathBuf>,
    /// The folder for results [default: RUN]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Skip the check against Stan
    #[arg(long)]
    no_verify: bool,
}

impl Update {
    pub fn run(self, progress: &Progress) -> Result<Verdict> {
        let Self { run, data, lineups, locations, out, no_verify } = self;
        let run = StoredRun::open(&run)?;
        ensure!(
            out.is_some() || !run.in_fit_folder,
            fault!(
                "{} is one fit of a run", run.path.display();
                "name the run's folder, or choose a new one with --out"
            )
        );
        let out = out.as_ref().unwrap_or(&run.path);
        let job = FitJob::update(&run, &Additions { data, lineups, locations }, out, progress)?;
        print(&report::moved_text(&job.fits))?;
        finish(job, out, no_verify, progress)
    }
}

fn finish(mut job: FitJob, out: &Path, no_verify: bool, progress: &Progress) -> Result<Verdict> {
    progress.note(&format!("The report is {}", out.join("report.html").display()));
    if !no_verify {
        job.verify(progress)?;
    }
    for record in job.fits.iter().map(|fit| &fit.record) {
        print(&report::stan_check_text(&record.fit, &record.stan_check).unwrap_or_default())?;
        if let Some(doubt) = &record.doubt {
            progress.warn(&format!("{}: {doubt}", printable(&record.fit)));
        }
    }
    for failure in &job.failed {
        progress.warn(&format!("cannot fit {}: {}", printable(&failure.fit), failure.reason));
    }
    Ok(if job.is_sound() { Verdict::Sound } else { Verdict::Doubtful })
}
