//! Finding CmdStan.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub const HOW_TO_GET_CMDSTAN: &str = "`passflow setup` installs CmdStan";

/// An installation of CmdStan.
#[derive(Clone, Debug)]
pub struct CmdStan {
    /// The folder with its makefile.
    pub folder: PathBuf,
}

/// Where passflow keeps its own CmdStan and its compiled programs.
pub fn cache_folder() -> Result<PathBuf> {
    let folder =
        from_environment("PASSFLOW_CACHE").or_else(|| Some(dirs::cache_dir()?.join("passflow")));
    Ok(std::path::absolute(
        folder.context("there is no cache folder\nhelp: set PASSFLOW_CACHE to one")?,
    )?)
}

fn from_environment(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl CmdStan {
    /// The first of: `configured`, `CMDSTAN`, passflow's cache, the active conda environment, and
    /// the newest under `~/.cmdstan`. It is an error if one of the first two names something else.
    pub fn find(configured: Option<&Path>) -> Result<Option<Self>> {
        for (setting, folder) in [
            ("`stan.cmdstan`", configured.map(Path::to_owned)),
            ("CMDSTAN", from_environment("CMDSTAN")),
        ] {
            let Some(folder) = folder else { continue };
            let Some(cmdstan) = Self::at(&folder) else {
                bail!(
                    "{setting} is {}, which is not a built CmdStan\nhelp: name the folder that holds CmdStan's `makefile` and `bin/stanc`, or unset it",
                    folder.display()
                );
            };
            return Ok(Some(cmdstan));
        }
        let in_conda = || Self::in_environment(&from_environment("CONDA_PREFIX")?);
        Ok(super::install::installed().or_else(in_conda).or_else(Self::newest_in_home))
    }

    /// As [`find`](Self::find), for work that cannot go on without it.
    pub fn require(configured: Option<&Path>) -> Result<Self> {
        Self::find(configured)?.with_context(|| {
            format!("this needs CmdStan, and none was found\nhelp: {HOW_TO_GET_CMDSTAN}")
        })
    }

    fn at(folder: &Path) -> Option<Self> {
        let folder = folder.canonicalize().ok()?;
        (folder.join("makefile").is_file() && folder.join("bin/stanc").is_file())
            .then_some(Self { folder })
    }

    pub(super) fn in_environment(prefix: &Path) -> Option<Self> {
        Self::at(&prefix.join("bin/cmdstan"))
    }

    fn newest_in_home() -> Option<Self> {
        let installations = dirs::home_dir()?
            .join(".cmdstan")
            .read_dir()
            .ok()?
            .filter_map(|entry| Self::at(&entry.ok()?.path()));
        installations.max_by_key(|cmdstan| {
            let name = cmdstan.folder.file_name().unwrap_or_default().to_string_lossy();
            name.split(['-', '.']).filter_map(|part| part.parse().ok()).collect::<Vec<u32>>()
        })
    }

    /// The conda environment that holds it, if one does. Its compiler is the one to use.
    pub(super) fn conda_environment(&self) -> Option<&Path> {
        self.folder.parent()?.parent().filter(|prefix| prefix.join("conda-meta").is_dir())
    }
}
