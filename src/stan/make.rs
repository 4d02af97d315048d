//! CmdStan's `make`, with the compiler that belongs to it.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::compile::{short_hash, write_once};
use super::{CmdStan, cache_folder};

impl CmdStan {
    /// `make` in CmdStan's folder, as if its conda environment were active, and no other.
    pub fn make(&self) -> Result<Command> {
        let mut make = Command::new("make");
        make.current_dir(&self.folder).env_remove("MAKEFLAGS");
        // CmdStan's makefile would remake these inside the installation.
        make.args(["--old-file=src/cmdstan/main.d", "--old-file=src/cmdstan/stansummary.d"]);
        let Some(prefix) = self.conda_environment() else { return Ok(make) };
        let programs = prefix.join("bin");
        let names =
            programs.read_dir()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
        let compiler =
            names.filter(|name| name.ends_with("-g++") || name.ends_with("-clang++")).min();
        if let Some(compiler) = compiler {
            make.arg(format!("CXX={compiler}"));
            if prefix.to_string_lossy().contains([' ', '\'']) {
                quote_prefix(&mut make, prefix, &compiler)?;
            }
        }
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::iter::once(programs).chain(std::env::split_paths(&path));
        make.env("PATH", std::env::join_paths(path)?);
        make.env_remove("CXXFLAGS").env_remove("CPPFLAGS").env_remove("LDFLAGS");
        Ok(make)
    }
}

/// conda writes its prefix without quotes into CmdStan's `make/local` and into gcc's specs.
fn quote_prefix(make: &mut Command, prefix: &Path, compiler: &str) -> Result<()> {
    make.env("PASSFLOW_PREFIX", prefix).arg(r#"TBB_INC="$$PASSFLOW_PREFIX/include""#);
    let answer =
        Command::new(prefix.join("bin").join(compiler)).arg("-print-file-name=specs").output()?;
    let specs = Path::new(str::from_utf8(&answer.stdout)?.trim_end());
    // clang has none.
    if specs.is_absolute() {
        let prefix = prefix.to_string_lossy();
        let specs = std::fs::read_to_string(specs)?.replace(&*prefix, &prefix.replace(' ', "\\ "));
        let path = cache_folder()?.join(format!("builds/{}.specs", short_hash(&specs)));
        make.env("PASSFLOW_SPECS", write_once(&path, &specs)?);
        make.arg(format!(r#"CXX={compiler} -specs="$$PASSFLOW_SPECS""#));
    }
    Ok(())
}
