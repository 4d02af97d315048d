//! A compiled program, run as CmdStan's child processes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::compile::cause_in;
use super::data::initial_json;
use super::{chain_file_names, read_csv};
use crate::design::Design;
use crate::infer::{Density, NativeModel, random_stream};
use crate::interrupt::{Scratch, Tethered};
use crate::posterior::Draws;
use crate::progress::Bar;
use crate::sample::{Health, Request};

/// Iterations between two of CmdStan's progress lines.
const REFRESH: usize = 20;

/// CmdStan factorises a dense metric at every iteration, which stops paying at about this many parameters.
const MAX_DENSE_METRIC: usize = 1500;

/// The outcome of one run, on any engine.
pub struct Sampled {
    pub draws: Draws,
    pub health: Health,
    /// The name and content of each file that CmdStan wrote, if it was the sampler.
    pub cmdstan_files: Vec<(String, Vec<u8>)>,
}

/// An executable with its data, in a scratch folder of its own.
pub struct Executable {
    path: PathBuf,
    scratch: Scratch,
}

impl Executable {
    pub fn new(path: PathBuf, data_json: &str) -> Result<Self> {
        let scratch = Scratch::new_in(&std::env::temp_dir(), "passflow-")?;
        fs::write(scratch.path().join("data.json"), data_json)?;
        Ok(Self { path, scratch })
    }

    /// Stan's own NUTS, with one process for each chain.
    /// With `guide`, the model that the program was rendered from, it starts near the mode and has
    /// the normal approximation's covariance as its metric. Neither can change the posterior.
    pub fn sample(
        &self,
        guide: Option<(&Design, &NativeModel)>,
        request: &Request,
        bar: &Bar,
    ) -> Result<Sampled> {
        let mut metric_arguments = String::new();
        if let Some((design, native)) = guide {
            let metric = native.metric();
            for id in 1..=request.chains {
                let rng = &mut random_stream(request.seed, id);
                let standard: Vec<f64> =
                    (0..native.dim()).map(|_| rng.sample::<f64, _>(StandardNormal) / 2.0).collect();
                fs::write(
                    self.scratch.path().join(format!("start-{id}.json")),
                    initial_json(design, native, &metric.point(&standard))?,
                )?;
            }
            if native.dim() <= MAX_DENSE_METRIC {
                let file = serde_json::json!({ "inv_metric": metric.covariance() });
                fs::write(self.scratch.path().join("metric.json"), file.to_string())?;
                // With no window, the warm-up tunes the step size alone.
                metric_arguments = format!(
                    "init_buffer=0 window=0 term_buffer={} algorithm=hmc metric=dense_e metric_file=metric.json",
                    request.warmup
                );
            }
        }
        bar.restart((request.chains * (request.warmup + request.draws)) as u64);
        let &Request { draws, warmup, target_acceptance, seed, .. } = request;
        let chain = |chain: usize| {
            let (id, [csv_name, _]) = (chain + 1, chain_file_names(chain));
            let start = guide.map_or(String::new(), |_| format!("init=start-{id}.json"));
            let arguments = format!(
                "method=sample num_samples={draws} num_warmup={warmup} adapt delta={target_acceptance} {metric_arguments} \
                 id={id} {start} random seed={seed} \
                 output file={csv_name} refresh={REFRESH} sig_figs=17 save_cmdstan_config=true"
            );
            self.run(&arguments, bar).map(|()| self.scratch.path().join(csv_name))
        };
        let paths: Vec<PathBuf> =
            (0..request.chains).into_par_iter().map(chain).collect::<Result<_>>()?;
        let draws = read_csv(&paths)?;
        let divergences =
            draws.column("divergent__")?.concat().into_iter().filter(|&flag| flag != 0.0).count();
        let names = (0..request.chains).flat_map(chain_file_names);
        let files =
            names.map(|name| fs::read(self.scratch.path().join(&name)).map(|bytes| (name, bytes)));
        Ok(Sampled {
            draws,
            health: Health::of_nuts(divergences),
            cmdstan_files: files.collect::<Result<_, _>>()?,
        })
    }

    /// The log density and its gradient at each unconstrained point.
    pub fn gradients(&self, points: &[Vec<f64>]) -> Result<Vec<(f64, Vec<f64>)>> {
        fs::write(
            self.scratch.path().join("points.json"),
            serde_json::json!({ "params_r": points }).to_string(),
        )?;
        self.run("method=log_prob unconstrained_params=points.json jacobian=true output file=gradients.csv sig_figs=18", &Bar::hidden())?;
        let table = read_csv(&[self.scratch.path().join("gradients.csv")])?;
        Ok(table.rows(0).map(|row| (row[0], row[1..].to_vec())).collect())
    }

    fn run(&self, arguments: &str, bar: &Bar) -> Result<()> {
        let messages = tempfile::NamedTempFile::new_in(self.scratch.path())?;
        let mut command = Command::new(&self.path);
        command
            .current_dir(self.scratch.path())
            .args(arguments.split_whitespace())
            .args(["data", "file=data.json"]);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(File::try_clone(messages.as_file())?);
        let mut process = Tethered::spawn(&mut command)
            .with_context(|| format!("cannot run {}", self.path.display()))?;
        let stdout = process.child.stdout.take().expect("it is piped");
        let lines = BufReader::new(stdout).lines().map_while(Result::ok);
        lines.filter(|line| line.contains("Iteration:")).for_each(|_| bar.inc(REFRESH as u64));
        let status = process.wait()?;
        if !status.success() {
            bail!(
                "CmdStan failed ({status}): {}",
                cause_in(&String::from_utf8_lossy(&fs::read(messages.path())?))
            );
        }
        Ok(())
    }
}
