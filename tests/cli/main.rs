//! The binary, as on a machine without Stan.

mod cases;
mod compare;
mod errors;
mod filters;
mod fit;
mod predict;
mod progression;
mod report;
#[path = "../support/sheet.rs"]
mod sheet;
#[cfg(unix)]
mod shell;
mod stored;
mod studies;
#[path = "../support/mod.rs"]
mod support;
mod terms;
mod updates;

use std::path::Path;
use std::process::Command;

fn without_stan(folder: &Path) -> Command {
    let mut command = support::passflow(folder);
    command
        .env("HOME", folder)
        .env("PASSFLOW_CACHE", folder.join("cache"))
        .env_remove("CMDSTAN")
        .env_remove("CONDA_PREFIX");
    command
}

/// One round of the simulated sample, from 1 to 6, as a flat table.
fn round(number: usize) -> String {
    let path = support::in_project(&format!("data/sample/simulated-round-{number}.csv"));
    std::fs::read_to_string(path).unwrap()
}

/// Every file under `folder`, with its content.
fn contents(folder: &Path) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|file| {
            (
                file.path().strip_prefix(folder).unwrap().to_owned(),
                std::fs::read(file.path()).unwrap(),
            )
        })
        .collect()
}
