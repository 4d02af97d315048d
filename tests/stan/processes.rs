//! Child processes end with passflow, and the cache stands up to a second run and to a stopped one.

use std::path::Path;
use std::process::{Command, Stdio};

use walkdir::{DirEntry, WalkDir};

use crate::support::{passflow, run, send, wait_until, workspace};

/// Whether some process has all of these in its command line.
fn is_running(words: &[&str]) -> bool {
    let processes = run(Command::new("ps").args(["-A", "-ww", "-o", "args"])).stdout;
    processes.lines().any(|line| words.iter().all(|word| line.contains(word)))
}

#[test]
fn cmdstans_chains_end_with_passflow() {
    let folder = workspace(
        "model.preset = 'paper'\nmodel.modules = ['M1']\nsampler = { chains = 2, draws = 1000000, max_draws = 1000000 }",
    );
    let (seed, scratch) =
        (format!("{}", 1_000_000_000 + std::process::id()), tempfile::tempdir().unwrap());
    let chain = ["method=sample", &seed];
    for signal in ["INT", "TERM", "KILL"] {
        let mut command = passflow(folder.path());
        command.args(["fit", "fit.toml", "--engine=cmdstan", "--quiet", "--seed", &seed]);
        let mut child = command.env("TMPDIR", scratch.path()).spawn().unwrap();
        wait_until("a chain runs", || is_running(&chain));
        send(signal, &child);
        child.wait().unwrap();
        wait_until("the chains have ended", || !is_running(&chain));
        assert_eq!(scratch.path().read_dir().unwrap().count(), usize::from(signal == "KILL"));
    }
}

/// With a CmdStan of its own, under a path that has spaces, accents and apostrophes.
#[test]
fn a_stopped_compiler_spoils_nothing_and_two_runs_then_share_one_compilation() {
    let folder = workspace("model.preset = 'paper'\nmodel.modules = ['M1']");
    let cache = folder.path().join("O'Brien's caché");
    let with_own_cmdstan = || {
        let mut command = passflow(folder.path());
        command.env("PASSFLOW_CACHE", &cache).env_remove("CMDSTAN").env_remove("CONDA_PREFIX");
        command
    };
    let setup = run(with_own_cmdstan().args(["setup", "--no-verify"]));
    assert_eq!(setup.code, 0, "{}", setup.stderr);
    let installed = std::time::SystemTime::now();
    let start = || {
        let mut command = with_own_cmdstan();
        command.args(["fit", "fit.toml", "--engine=cmdstan", "--no-verify"]);
        command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    // `ps` may not show accents, so look for the random end of the folder's name.
    let name = folder.path().to_string_lossy();
    let compiler = ["model.hpp", "-c ", name.rsplit(' ').next().unwrap()];
    let mut stopped = start();
    wait_until("the compiler runs", || is_running(&compiler));
    send("TERM", &stopped);
    stopped.wait().unwrap();
    wait_until("the compiler has ended", || !is_running(&compiler));
    let is_object = |file: &DirEntry| file.file_name() == "model.o.partial";
    assert!(!files_in(&cache.join("builds")).any(|file| is_object(&file)), "it was left to finish");

    let outputs = [start(), start()].map(|child| child.wait_with_output().unwrap());
    let notes = outputs.each_ref().map(|output| String::from_utf8_lossy(&output.stderr)).concat();
    assert!(outputs.iter().all(|output| output.status.success()), "{notes}");
    assert_eq!(notes.matches("Compiling the Stan program").count(), 1, "{notes}");
    let is_untouched = |file: DirEntry| file.metadata().unwrap().modified().unwrap() <= installed;
    let mut installation =
        files_in(&cache).filter(|file| !file.path().starts_with(cache.join("builds")));
    assert!(installation.all(is_untouched), "a read-only CmdStan would not do");
}

fn files_in(folder: &Path) -> impl Iterator<Item = DirEntry> {
    WalkDir::new(folder).min_depth(1).into_iter().map(Result::unwrap)
}
