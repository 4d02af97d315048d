//! A compiled program, run as CmdStan's child processes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::compile::cause_in;
use crate::interrupt::{Scratch, Tethered};
use crate::posterior::{Draws, chain_file_names};
use crate::progress::Bar;
use crate::sample::{Health, Request, Sampled};

/// Iterations between two of CmdStan's progress lines.
const REFRESH: usize = 20;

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
    pub fn sample(&self, request: &Request, bar: &Bar) -> Result<Sampled> {
        bar.restart((request.chains * (request.warmup + request.draws)) as u64);
        let &Request { draws, warmup, target_acceptance, seed, .. } = request;
        let chain = |chain: usize| {
            let (id, [csv_name, _]) = (chain + 1, chain_file_names(chain));
            let arguments = format!(
                "method=sample num_samples={draws} num_warmup={warmup} adapt delta={target_acceptance} id={id} random seed={seed} \
                 output file={csv_name} refresh={REFRESH} sig_figs=17 save_cmdstan_config=true"
            );
            self.run(&arguments, bar).map(|()| self.scratch.path().join(csv_name))
        };
        let paths: Vec<PathBuf> =
            (0..request.chains).into_par_iter().map(chain).collect::<Result<_>>()?;
        let draws = Draws::read_stan_csv(&paths)?;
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
        let table = Draws::read_stan_csv(&[self.scratch.path().join("gradients.csv")])?;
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
