//! Finding CmdStan.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::fault;

pub const HOW_TO_GET_CMDSTAN: &str = "`passflow setup` installs CmdStan";
/// The oldest release whose headers the bridge compiles against.
const MIN_VERSION: [u32; 2] = [2, 35];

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
        folder.with_context(|| fault!("there is no cache folder"; "set PASSFLOW_CACHE to one"))?,
    )?)
}

fn from_environment(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn needed_version() -> String {
    format!("{}.{} or later", MIN_VERSION[0], MIN_VERSION[1])
}

impl CmdStan {
    /// The first of: `configured`, `CMDSTAN`, passflow's cache, the active conda environment, and
    /// the newest under `~/.cmdstan`. Those that are too old are passed over, but it is an error if
    /// one of the first two names such a one, or something else.
    pub fn find(configured: Option<&Path>) -> Result<Option<Self>> {
        for (setting, folder) in [
            ("`stan.cmdstan`", configured.map(Path::to_owned)),
            ("CMDSTAN", from_environment("CMDSTAN")),
        ] {
            let Some(folder) = folder else { continue };
            let Some(cmdstan) = Self::at(&folder) else {
                bail!(fault!(
                    "{setting} is {}, which is not a built CmdStan", folder.display();
                    "name the folder that holds CmdStan's `makefile` and `bin/stanc`, or unset it"
                ));
            };
            if let Some([major, minor, _]) = cmdstan.version().filter(|_| !cmdstan.is_recent()) {
                bail!(fault!(
                    "{setting} is {}, which is CmdStan {major}.{minor}, and passflow needs {}", folder.display(), needed_version();
                    "name a newer one, or unset it; {HOW_TO_GET_CMDSTAN}"
                ));
            }
            return Ok(Some(cmdstan));
        }
        let in_conda =
            || Self::in_environment(&from_environment("CONDA_PREFIX")?).filter(Self::is_recent);
        Ok(super::install::installed().or_else(in_conda).or_else(Self::newest_in_home))
    }

    /// As [`find`](Self::find), for work that cannot go on without it.
    pub fn require(configured: Option<&Path>) -> Result<Self> {
        Self::find(configured)?.with_context(|| {
            fault!(
                "this needs CmdStan {}, and none was found", needed_version();
                "{HOW_TO_GET_CMDSTAN}"
            )
        })
    }

    fn at(folder: &Path) -> Option<Self> {
        let cmdstan = Self { folder: folder.canonicalize().ok()? };
        (cmdstan.folder.join("makefile").is_file() && cmdstan.stanc().is_file()).then_some(cmdstan)
    }

    /// Stan's compiler, which is `stanc.exe` on Windows.
    pub fn stanc(&self) -> PathBuf {
        let plain = self.folder.join("bin/stanc");
        if plain.is_file() { plain } else { plain.with_extension("exe") }
    }

    /// From the makefile's line `CMDSTAN_VERSION := 2.39.0`.
    fn version(&self) -> Option<[u32; 3]> {
        let makefile = std::fs::read_to_string(self.folder.join("makefile")).ok()?;
        let line = makefile.lines().find_map(|line| line.strip_prefix("CMDSTAN_VERSION"))?;
        let mut parts = line.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
        Some([parts.next()?, parts.next()?, parts.next().unwrap_or(0)])
    }

    fn is_recent(&self) -> bool {
        self.version().is_none_or(|[major, minor, _]| [major, minor] >= MIN_VERSION)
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
        installations.filter(Self::is_recent).max_by_key(Self::version)
    }

    /// The conda environment that holds it, if one does. Its compiler is the one to use.
    pub(super) fn conda_environment(&self) -> Option<&Path> {
        self.folder.parent()?.parent().filter(|prefix| prefix.join("conda-meta").is_dir())
    }
}
