//! Running passflow and its peers on one design, and printing how they compare.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use cpu_time::ProcessTime;
use passflow::config::SamplerConfig;
use passflow::design::Design;
use passflow::fit::Model;
use passflow::model::Summary;
use passflow::posterior::Draws;
use passflow::sample::{Method, Request};
use passflow::stan::Compiler;
use passflow::verify::{compare, critical_z};
use serde::Deserialize;

use crate::cases::baseline_column;

/// Runs of passflow, with different seeds. The one of median speed is reported.
const REPEATS: u32 = 5;
const PEER_CHAINS: usize = 2;

#[derive(Deserialize)]
pub struct Cost {
    pub cpu: f64,
    pub wall: f64,
    #[serde(default)]
    pub megabytes: f64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.2} s wall, {:.2} CPU-s, {:.0} MB", self.wall, self.cpu, self.megabytes)
    }
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs `peers.py` with the Python of PASSFLOW_BENCH_PYTHON.
pub fn measure(arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> Result<Cost> {
    let python =
        std::env::var_os("PASSFLOW_BENCH_PYTHON").context("run this through scripts/benchmark")?;
    let script = in_project("benches/speed/peers.py");
    let output = Command::new(python)
        .arg("-B")
        .arg(script)
        .args(arguments)
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "a measured command failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// A sampler, its adaptation, and each chain's warm-up iterations and draws.
#[derive(Clone, Copy)]
pub struct Peer(pub &'static str, pub &'static str, pub usize, pub usize);

/// A Stan program, or the name of a Python module that has a PyMC model, with its data.
pub struct Program {
    pub name: &'static str,
    pub text: String,
    pub data: String,
}

/// passflow's result on a design, which peers are then held against.
pub struct Contest {
    pub model: Model,
    draws: Draws,
    method: Method,
    pub cpu: f64,
    pub ess: f64,
}

fn least_ess(design: &Design, draws: &Draws) -> Result<f64> {
    Ok(Summary::new(&design.quantities(), draws)?.worst().ess_bulk)
}

impl Contest {
    /// Times everything from the design to constrained draws, with default settings.
    pub fn new(design: &Design) -> Result<Self> {
        let mut runs = Vec::new();
        for seed in 1..=REPEATS {
            let (design, request) =
                (design.clone(), Request { seed, ..SamplerConfig::default().request() });
            let started = ProcessTime::now();
            let model = Model::new(design)?;
            let sampled = model.sample(None, &request, &())?;
            let cpu = started.elapsed().as_secs_f64();
            let ess = least_ess(&model.design, &sampled.draws)?;
            runs.push(Self {
                model,
                draws: sampled.draws,
                method: sampled.health.method,
                cpu,
                ess,
            });
        }
        runs.sort_by(|a, b| a.speed().total_cmp(&b.speed()));
        Ok(runs.swap_remove(runs.len() / 2))
    }

    fn speed(&self) -> f64 {
        self.ess / self.cpu
    }

    /// Prints the head of a table, and passflow's row.
    pub fn announced(self, title: &str) -> Self {
        println!(
            "\n### {title}\n\n| Sampler | CPU s | Least bulk ESS | ESS per CPU s | passflow is faster by | Largest z (limit) |"
        );
        println!("| --- | --: | --: | --: | --: | --: |");
        println!(
            "| passflow ({}) | {:.3} | {:.0} | {:.0} | | |",
            self.method,
            self.cpu,
            self.ess,
            self.speed()
        );
        self
    }

    /// Runs a peer, and prints its row.
    pub fn against(
        &self,
        Peer(sampler, adaptation, warmup, draws): Peer,
        program: &Program,
        compiler: &Compiler,
    ) -> Result<()> {
        let binary = match sampler {
            "pymc" => program.text.clone().into(),
            "nutpie" => compiler.library(&program.text)?,
            _ => compiler.executable(&program.text)?,
        };
        let folder = tempfile::tempdir()?;
        let data = folder.path().join("data.json");
        std::fs::write(&data, &program.data)?;
        let [chains, warmup, kept] = [PEER_CHAINS, warmup, draws].map(|count| count.to_string());
        let cost = measure(&[
            &sampler,
            &binary,
            &data,
            &folder.path(),
            &adaptation,
            &chains,
            &warmup,
            &kept,
        ])?;

        let paths: Vec<_> = (1..=PEER_CHAINS)
            .map(|chain| folder.path().join(format!("chain-{chain}.csv")))
            .collect();
        let read = passflow::stan::read_csv(&paths)?;
        let names = read.names().iter().map(|name| baseline_column(name)).collect();
        let draws = Draws::new(
            names,
            (0..PEER_CHAINS).map(|chain| read.rows(chain).flatten().copied().collect()).collect(),
        );
        let ess = least_ess(&self.model.design, &draws)?;
        let differences = compare(&self.model.design.quantities(), &self.draws, &draws)?;
        println!(
            "| {sampler}, {adaptation}, {warmup} + {kept}, {} | {:.1} | {ess:.0} | {:.2} | {:.0} × | {:.1} ({:.1}), {} of `{}` |",
            program.name,
            cost.cpu,
            ess / cost.cpu,
            self.speed() * cost.cpu / ess,
            differences[0].z.abs(),
            critical_z(differences.len()),
            differences[0].statistic,
            differences[0].quantity
        );
        Ok(())
    }
}
