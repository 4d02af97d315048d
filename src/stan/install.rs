//! Installing CmdStan from conda-forge into passflow's cache.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use super::compile::{build_once, run_logged};
use super::{CmdStan, cache_folder};
use crate::fault;
use crate::progress::Progress;

const VERSION: &str = "2.39.0";
const CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// The conda environment, and the file that marks it as complete.
fn places() -> Result<(PathBuf, PathBuf)> {
    let cache = cache_folder()?;
    Ok((
        cache.join(format!("cmdstan-{VERSION}")),
        cache.join(format!("cmdstan-{VERSION}.installed")),
    ))
}

pub(super) fn installed() -> Option<CmdStan> {
    let (environment, marker) = places().ok()?;
    CmdStan::in_environment(&environment).filter(|_| marker.exists())
}

pub fn install(progress: &Progress) -> Result<CmdStan> {
    let (environment, marker) = places()?;
    let client =
        CLIENTS.iter().find_map(|client| which::which(client).ok()).with_context(|| {
            fault!(
                "installing CmdStan needs micromamba, mamba or conda, and none is on PATH";
                "install one of them, or install CmdStan yourself and set CMDSTAN to its folder"
            )
        })?;
    if marker.exists() && CmdStan::in_environment(&environment).is_none() {
        std::fs::remove_file(&marker)?;
    }
    build_once(&marker, |log| {
        progress.note(&format!(
            "Installing CmdStan {VERSION} (about 1 GB) in {}",
            environment.display()
        ));
        let _spinner = progress.spinner("installing CmdStan");
        if environment.exists() {
            std::fs::remove_dir_all(&environment)
                .context("cannot remove an unfinished installation")?;
        }
        let mut create = Command::new(client);
        create.stdin(Stdio::null()).args([
            "create",
            "--yes",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ]);
        run_logged(create.arg(&environment).arg(format!("cmdstan={VERSION}")), log)
    })?;
    installed()
        .with_context(|| format!("the installation in {} holds no CmdStan", environment.display()))
}
