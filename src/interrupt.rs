//! Leaving nothing behind when a run is stopped: no child process, and no scratch folder.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, PoisonError, RwLock};

/// Steps that must not be cut short read it, and [`tidy_up`] writes it.
static GATE: RwLock<()> = RwLock::new(());
static SCRATCH_FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// For a signal's handler, just before the process ends. It waits for results that are being moved
/// into place, removes every scratch folder, and lets no such step start again.
pub fn tidy_up() {
    std::mem::forget(GATE.write());
    for folder in SCRATCH_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).drain(..) {
        remove_while_in_use(&folder);
    }
}

/// Chains that are just starting add their files meanwhile. Once the folder has gone, they cannot.
fn remove_while_in_use(folder: &Path) {
    let has_grown = |cause: io::Error| cause.kind() == io::ErrorKind::DirectoryNotEmpty;
    while std::fs::remove_dir_all(folder).is_err_and(has_grown) {}
}

/// Runs a short step that [`tidy_up`] waits for. Such steps must not nest.
pub(crate) fn uninterrupted<T>(step: impl FnOnce() -> T) -> T {
    let _held = GATE.read();
    step()
}

/// A folder that goes when it is dropped, or when the run is stopped.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub fn new_in(parent: &Path, prefix: &str) -> io::Result<Self> {
        uninterrupted(|| {
            let path = tempfile::Builder::new().prefix(prefix).tempdir_in(parent)?.keep();
            SCRATCH_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).push(path.clone());
            Ok(Self(path))
        })
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves the folder in place after all. True if it was still due to go.
    pub fn spare(&self) -> bool {
        let mut folders = SCRATCH_FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
        folders.extract_if(.., |folder| *folder == self.0).count() > 0
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        uninterrupted(|| self.spare().then(|| std::fs::remove_dir_all(&self.0)));
    }
}

/// A child process that ends with this one, however this one ends, and takes its own children along.
pub(crate) struct Tethered {
    pub child: Child,
    #[cfg(unix)]
    _watchdog: Watchdog,
}

impl Tethered {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        let _watchdog = Watchdog::over(command)?;
        Ok(Self {
            child: command.spawn()?,
            #[cfg(unix)]
            _watchdog,
        })
    }

    pub fn wait(mut self) -> io::Result<ExitStatus> {
        self.child.wait()
    }
}

/// A shell that leads a new process group, and ends the group when its pipe from us closes. The
/// system closes that even after SIGKILL, which no handler sees.
#[cfg(unix)]
struct Watchdog(Child);

#[cfg(unix)]
impl Watchdog {
    fn over(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;
        use std::process::Stdio;
        let shell = Command::new("/bin/sh")
            .args(["-c", "read -r _; kill -s TERM 0"])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(shell.id() as i32);
        Ok(Self(shell))
    }
}

#[cfg(unix)]
impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_goes_although_files_are_being_added_to_it() {
        for _ in 0..50 {
            let folder = tempfile::tempdir().unwrap();
            let file = |number: usize| folder.path().join(number.to_string());
            std::thread::scope(|scope| {
                scope.spawn(|| (0..500).try_for_each(|number| std::fs::write(file(number), "")));
                while !file(20).exists() {
                    std::thread::yield_now();
                }
                remove_while_in_use(folder.path());
            });
            assert!(!folder.path().exists());
        }
    }
}
