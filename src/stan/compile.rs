//! Compiling with CmdStan's toolchain, into a cache.
//!
//! The cache has a folder for each toolchain (CmdStan, compiler and flags), and in it a folder for
//! each program. A file is built under a lock and renamed into place, so it is whole if it is there.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::{CmdStan, cache_folder};
use crate::fault;
use crate::interrupt::Tethered;
use crate::output::sha256_hex;
use crate::progress::Progress;

const MAKEFILE: &str = include_str!("../../stan/build.mk");
const BRIDGE: &str = include_str!("../../stan/bridge.cpp");

/// Flags beyond CmdStan's own.
#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub stanc: Vec<String>,
    pub cxx: String,
}

pub struct Compiler {
    cmdstan: CmdStan,
    flags: Flags,
    makefile: PathBuf,
    folder: PathBuf,
    /// CmdStan's prebuilt `main`, if it has one for these flags.
    main_object: Option<PathBuf>,
    pub version: String,
    progress: Progress,
}

pub(super) fn short_hash(text: &str) -> String {
    sha256_hex(text.as_bytes())[..16].to_owned()
}

impl Compiler {
    pub fn new(cmdstan: CmdStan, flags: Flags, progress: &Progress) -> Result<Self> {
        let builds = cache_folder()?.join("builds");
        let makefile = write_once(&builds.join(format!("{}.mk", short_hash(MAKEFILE))), MAKEFILE)?;
        let mut compiler = Self {
            cmdstan,
            flags,
            makefile,
            folder: builds,
            main_object: None,
            version: String::new(),
            progress: progress.clone(),
        };
        let mend = "CmdStan needs `make` and a C++ compiler; `passflow setup` installs one that brings its own";
        let answer = compiler
            .make("passflow-identity")?
            .output()
            .map_err(|cause| anyhow::anyhow!(fault!("cannot run make: {cause}"; "{mend}")))?;
        if !answer.status.success() {
            let cause = cause_in(&String::from_utf8_lossy(&answer.stderr));
            bail!(fault!(
                "the CmdStan in {} cannot build: {cause}", compiler.cmdstan.folder.display();
                "{mend}"
            ));
        }
        let identity = String::from_utf8_lossy(&answer.stdout);
        let mut lines = identity.lines();
        compiler.version = lines.next().unwrap_or_default().to_owned();
        let main_object = lines.next().map(|main| compiler.cmdstan.folder.join(main));
        compiler.main_object =
            main_object.filter(|main| main.is_file() && compiler.flags.cxx.is_empty());
        let key = format!(
            "{:?}{:?}{identity}{MAKEFILE}{BRIDGE}",
            compiler.cmdstan.folder, compiler.flags
        );
        compiler.folder.push(short_hash(&key));
        Ok(compiler)
    }

    /// The program as CmdStan's executable.
    pub fn executable(&self, program: &str) -> Result<PathBuf> {
        self.link(program, "model", "passflow-executable", || match &self.main_object {
            Some(main) => Ok(main.clone()),
            None => self.compile(
                &self.cmdstan.folder.join("src/cmdstan/main.cpp"),
                &self.folder.join("main.o"),
            ),
        })
    }

    /// The program as a shared library with BridgeStan's interface.
    pub fn library(&self, program: &str) -> Result<PathBuf> {
        self.link(program, "model.so", "passflow-library", || {
            self.compile(
                &write_once(&self.folder.join("bridge.cpp"), BRIDGE)?,
                &self.folder.join("bridge.o"),
            )
        })
    }

    /// Links the program's object with an entry point, building the two side by side if need be.
    fn link(
        &self,
        program: &str,
        name: &str,
        step: &str,
        entry: impl FnOnce() -> Result<PathBuf> + Send,
    ) -> Result<PathBuf> {
        let code: Vec<&str> =
            program.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let folder = self.folder.join(short_hash(&code.join("\n")));
        build_once(&folder.join(name), |target| {
            if !folder.join("model.o").exists() {
                self.progress.note("Compiling the Stan program. This takes a minute or two, once for each set of modules, groups and smooths.");
            }
            let _spinner = self.progress.spinner("compiling");
            let (object, entry) = std::thread::scope(|scope| {
                let entry = scope.spawn(entry);
                let object = self
                    .translate(program, &folder)
                    .and_then(|source| self.compile(&source, &folder.join("model.o")));
                (object, entry.join().expect("building does not panic"))
            });
            let mut link = self.make(step)?;
            link.env("PASSFLOW_SOURCE", object?)
                .env("PASSFLOW_ENTRY", entry?)
                .env("PASSFLOW_TARGET", target);
            run_logged(&mut link, &target.with_extension("log"))
        })
    }

    fn translate(&self, program: &str, folder: &Path) -> Result<PathBuf> {
        build_once(&folder.join("model.hpp"), |target| {
            fs::write(folder.join("model.stan"), program)?;
            let mut stanc = Command::new(self.cmdstan.stanc());
            stanc
                .current_dir(folder)
                .args(&self.flags.stanc)
                .arg("model.stan")
                .arg("--o")
                .arg(target);
            run_logged(&mut stanc, &target.with_extension("log"))
        })
    }

    fn compile(&self, source: &Path, object: &Path) -> Result<PathBuf> {
        build_once(object, |target| {
            let mut compile = self.make("passflow-object")?;
            run_logged(
                compile.env("PASSFLOW_SOURCE", source).env("PASSFLOW_TARGET", target),
                &target.with_extension("log"),
            )
        })
    }

    fn make(&self, step: &str) -> Result<Command> {
        let mut make = self.cmdstan.make()?;
        make.args(["--silent", "--file=makefile", "--file"]).arg(&self.makefile);
        make.args([step, "STAN_THREADS=true"]);
        make.env("EXTRA_CXXFLAGS", &self.flags.cxx).stdin(Stdio::null());
        Ok(make)
    }
}

/// Makes `target` unless it exists. `build` gets a path beside it to write to.
pub(super) fn build_once(
    target: &Path,
    build: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    if !target.exists() {
        let lock = target
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| File::create(target.with_added_extension("lock")));
        let lock = lock.map_err(|cause| {
            anyhow::anyhow!(fault!(
                "cannot write {}: {cause}", target.display();
                "set PASSFLOW_CACHE to a writable folder"
            ))
        })?;
        lock.lock()?;
        if !target.exists() {
            let partial = target.with_added_extension("partial");
            build(&partial)?;
            fs::rename(&partial, target)?;
        }
    }
    Ok(target.to_owned())
}

pub(super) fn write_once(target: &Path, text: &str) -> Result<PathBuf> {
    build_once(target, |partial| Ok(fs::write(partial, text)?))
}

/// Runs a command with its output in `log`. A failure is reported by its cause and the log's path.
pub(super) fn run_logged(command: &mut Command, log: &Path) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let file = File::create(log)?;
    let status = Tethered::spawn(command.stdout(file.try_clone()?).stderr(file))
        .and_then(Tethered::wait)
        .with_context(|| format!("cannot run {program}"))?;
    if !status.success() {
        let cause = cause_in(&String::from_utf8_lossy(&fs::read(log)?));
        bail!(fault!("{program} failed ({status}): {cause}"; "the full log is {}", log.display()));
    }
    Ok(())
}

/// The first line of a log that speaks of an error, or else its last line. stanc gives the place
/// first, and the cause after a ruled excerpt.
pub(super) fn cause_in(log: &str) -> String {
    let mut lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
    let error = lines.clone().find(|line| {
        ["error:", "error in", "error ", "exception", "not found", "no such file"]
            .iter()
            .any(|word| line.to_lowercase().contains(word))
    });
    let line = error.or_else(|| lines.next_back()).unwrap_or("it gave no reason");
    let after_excerpt = log.rsplit_once("----------\n").filter(|_| line.contains("error in '"));
    let words = after_excerpt.into_iter().flat_map(|(_, cause)| cause.split_whitespace());
    [line].into_iter().chain(words).collect::<Vec<_>>().join(" ").chars().take(400).collect()
}
