//! Designs and settings that the model's tests share. All of their data is simulated.

#![allow(dead_code, reason = "each test program uses its own part")]

use std::path::{Path, PathBuf};
use std::process::Command;

use passflow::config::{Config, Method, Preset};
use passflow::design::{Design, Parameters, Response};
use passflow::fit::Model;
use passflow::infer::model::BlockValues;
use passflow::infer::{Density, random_stream};
use passflow::rows::TeamRows;
use passflow::sample::Request;
use passflow::stan::Sampled;
use passflow::verify::toy_rows;

/// With the `paper` preset's model on all passes, unless `text` names a preset.
pub fn config(text: &str) -> Config {
    let mut config: Config = toml::from_str(text).unwrap();
    if !text.contains("preset") {
        config.data = config.data_settings();
        config.data.formation.get_or_insert("any".to_owned());
        config.model.preset = Preset::Paper;
    }
    config
}

pub fn design(rows: &TeamRows, settings: &str) -> Design {
    let config = config(settings);
    Design::new(rows, &config.model, config.priors).unwrap()
}

/// The paper's model on `passes` passes, with estimates like the paper's and effects of this SD.
pub fn season(passes: usize, effect_sd: f64, settings: &str) -> Design {
    let design = design(&toy_rows(passes, 7), settings);
    let pattern = |phase: f64| {
        (0..11)
            .map(|unit| effect_sd * 2f64.sqrt() * (phase + 2.0 * f64::from(unit)).sin())
            .collect()
    };
    let truth = Parameters {
        coefficients: vec![
            [vec![-1.1; 11], vec![-0.2, 0.1]].concat(),
            vec![2.6, -0.005, -0.6, 0.2, -0.8, -1.7, -0.1, 0.0],
            vec![-0.7, 0.004],
        ],
        auxiliary: design
            .modules
            .iter()
            .map(|one| vec![0.0; one.response().auxiliaries()])
            .collect(),
        blocks: vec![BlockValues {
            effects: vec![pattern(0.0), pattern(1.0)],
            ..BlockValues::default()
        }],
    };
    design.replicate(&truth, &mut random_stream(7, 1))
}

/// A season in which every pass in the air fails.
pub fn separated(passes: usize) -> Design {
    let mut design = season(passes, 0.4, "");
    let success = &mut design.modules[1].submodel;
    let Response::Binary { completed } = &mut success.response else { panic!("success is binary") };
    completed
        .iter_mut()
        .zip(success.predictor.columns[5].values.iter())
        .for_each(|(completed, &air)| *completed &= air == 0.0);
    design
}

pub fn request(method: Method, draws: usize) -> Request {
    Request { method, draws, ..Config::default().sampler.request() }
}

/// One run on `density`, with the proposals and columns of `model`.
pub fn sample_on(density: &dyn Density, model: &Model, request: &Request) -> Sampled {
    model.sample(Some(density), request, &()).unwrap()
}

/// A model's density, times the exp of another function.
pub struct Tilted<'a>(pub &'a Model, pub &'a (dyn Fn(&[f64]) -> f64 + Sync));

impl Density for Tilted<'_> {
    fn dim(&self) -> usize {
        self.0.native.dim()
    }

    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64> {
        self.0
            .native
            .log_densities(points)
            .iter()
            .zip(points)
            .map(|(density, point)| density + self.1(point))
            .collect()
    }

    /// The tilt's own gradient is left out, which only slows `blocks` down.
    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.0.native.log_density_gradient(point, gradient) + self.1(point)
    }
}

/// Minus the Jacobian of the two effect SDs, whose logs are next to last.
pub fn dropped_jacobian(point: &[f64]) -> f64 {
    -point[point.len() - 3] - point[point.len() - 2]
}

pub fn in_project(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

pub fn serie_a() -> PathBuf {
    Path::new(&std::env::var_os("PASSFLOW_TEST_DATA").expect("PASSFLOW_TEST_DATA is set"))
        .join("serie-a-2017-18")
}

/// What a run of the binary printed, and its exit code.
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// The binary, to be run in `folder`.
pub fn passflow(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_passflow"));
    command.current_dir(folder);
    command
}

pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { code: output.status.code().unwrap(), stdout, stderr }
}

/// A folder whose `fit.toml` has these settings and selects one team of the sample.
pub fn workspace(settings: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("a café ").tempdir().unwrap();
    let data = format!(
        "[data]\npath = '{}'\nteams = ['Alderwick']\n",
        in_project("data/sample").display()
    );
    std::fs::write(folder.path().join("fit.toml"), format!("{settings}\n{data}")).unwrap();
    folder
}

pub fn run_record(folder: &Path) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(folder.join("results/run.json")).unwrap()).unwrap()
}

/// Waits for something that another process is about to do.
pub fn wait_until(what: &str, mut has_happened: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !has_happened() {
        assert!(start.elapsed().as_secs() < 300, "gave up waiting until {what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Sends a signal, such as `INT`, to this one process.
pub fn send(signal: &str, child: &std::process::Child) {
    let mut kill = Command::new("sh");
    kill.args(["-c", r#"kill -s "$0" "$1""#, signal, &child.id().to_string()]);
    assert!(kill.status().unwrap().success());
}
/// All four modules on simulated teams. `settings` are further keys of `[model]`.
pub fn league(teams: u32, passes_each: usize, settings: &str) -> Design {
    let modules = "modules = ['holding', 'success', 'receiver', 'turnover']";
    let config = config(&format!("[model]\n{modules}\npooling = 'league'\n{settings}"));
    let team = |seed| TeamRows { team: format!("Simulated {seed}"), ..toy_rows(passes_each, seed) };
    let teams: Vec<TeamRows> = (1..=teams).map(team).collect();
    Design::of_teams(&teams, &config.model, config.priors).unwrap()
}

/// The keys of the two-team process, with player effects.
pub const WHOLE_PROCESS: &str = "[model]\nmodules = ['holding', 'success', 'receiver', 'turnover']\nchanges = 'all'\neffects = 'player'\n";
