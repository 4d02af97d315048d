//! A run's hidden folder among its results, and the swap of new files for old that can be undone.
//!
//! `new/` holds the staged files. A swap writes a journal, moves the old files to `old/`, moves the
//! new ones in, and last replaces the manifest. Until that rename it is rolled back: at once if a
//! step fails, and by the next run if this one is killed. Files of two runs never stand together.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::sha256_hex;
use crate::interrupt::{Scratch, uninterrupted};

pub const MANIFEST: &str = ".passflow.json";
const PREFIX: &str = ".passflow-staging-";
const JOURNAL: &str = "journal.json";
const NEW: &str = "new";
const OLD: &str = "old";

/// Paths under the folder, with `/` between parts, and the SHA-256 of what passflow wrote there.
pub type Hashes = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
pub struct Swap {
    pub incoming: Hashes,
    /// The files that go, whether replaced or not.
    pub outgoing: Vec<String>,
}

pub struct Staging {
    root: PathBuf,
    folder: Scratch,
    /// Tells other runs that this one is alive.
    _claim: File,
}

/// A file whose lock stands for a folder. Only Unix can lock the folder itself.
fn lock_of(folder: &Path) -> io::Result<File> {
    if cfg!(unix) { File::open(folder) } else { File::create(folder.join(".passflow.lock")) }
}

/// Keeps other runs from changing `root` until it is dropped, and clears up after dead ones.
pub fn lock(root: &Path) -> io::Result<File> {
    let lock = lock_of(root)?;
    lock.lock()?;
    for entry in root.read_dir()? {
        let (name, path) = entry.map(|entry| (entry.file_name(), entry.path()))?;
        let is_staging = name.to_str().is_some_and(|name| name.starts_with(PREFIX));
        if is_staging && lock_of(&path).is_ok_and(|claim| claim.try_lock().is_ok()) {
            uninterrupted(|| roll_back(root, &path))?;
            let _ = fs::remove_dir_all(path);
        }
    }
    Ok(lock)
}

impl Staging {
    pub fn new(root: &Path) -> io::Result<Self> {
        let _lock = lock(root)?;
        let folder = Scratch::new_in(root, PREFIX)?;
        let claim = lock_of(folder.path())?;
        claim.lock()?;
        Ok(Self { root: root.to_owned(), folder, _claim: claim })
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.create(name)?.write_all(bytes)
    }

    pub fn create(&self, name: &str) -> io::Result<File> {
        let path = self.folder.path().join(NEW).join(name);
        uninterrupted(|| create_parent(&path).and_then(|()| File::create(&path)))
    }

    /// The caller holds the [`lock`], and has staged the manifest. An error names its file.
    pub fn swap(&self, swap: &Swap) -> Result<(), (String, io::Error)> {
        let staging = self.folder.path();
        uninterrupted(|| {
            let swapped: Result<(), _> = self.moves(swap).collect();
            if swapped.is_err() && roll_back(&self.root, staging).is_err() {
                // It holds earlier results, which the next run will put back.
                self.folder.spare();
            } else {
                let _ = fs::remove_file(staging.join(JOURNAL));
                let _ = fs::remove_dir_all(staging.join(OLD));
            }
            swapped.map(|()| remove_emptied_folders(&self.root, &swap.outgoing))
        })
    }

    /// Writes the journal, and gives the moves, each of which is made as it is taken.
    fn moves<'a>(
        &'a self,
        swap: &'a Swap,
    ) -> impl Iterator<Item = Result<(), (String, io::Error)>> {
        let staging = self.folder.path();
        let journal = serde_json::to_vec(swap).expect("it is all text");
        let written = (MANIFEST, fs::write(staging.join(JOURNAL), journal));
        // The top files speak for the whole run, so they go first and come last.
        let mut outgoing: Vec<&str> = swap.outgoing.iter().map(String::as_str).collect();
        let mut incoming: Vec<&str> = swap.incoming.keys().map(String::as_str).collect();
        outgoing.sort_by_key(|name| name.matches('/').count());
        incoming.sort_by_key(|name| std::cmp::Reverse(name.matches('/').count()));
        incoming.push(MANIFEST);
        let (old, new) = (staging.join(OLD), staging.join(NEW));
        let going = outgoing.into_iter().map(move |name| (name, move_file(name, &self.root, &old)));
        let coming =
            incoming.into_iter().map(move |name| (name, move_file(name, &new, &self.root)));
        let steps = [written].into_iter().chain(going).chain(coming);
        steps.map(|(name, step)| step.map_err(|cause| (name.to_owned(), cause)))
    }
}

/// Undoes a swap that did not finish. It may itself be cut short, and run again.
fn roll_back(root: &Path, staging: &Path) -> io::Result<()> {
    let (old, new) = (staging.join(OLD), staging.join(NEW));
    let journal = fs::read(staging.join(JOURNAL)).unwrap_or_default();
    // No file moves before the journal is whole.
    let Ok(swap) = serde_json::from_slice::<Swap>(&journal) else { return Ok(()) };
    if new.join(MANIFEST).exists() {
        for (name, hash) in &swap.incoming {
            if !new.join(name).exists() && has_hash(&root.join(name), hash) {
                move_file(name, root, &new)?;
            }
        }
        for name in &swap.outgoing {
            if old.join(name).exists() && !is_taken(&root.join(name)) {
                move_file(name, &old, root)?;
            }
        }
        remove_emptied_folders(root, swap.incoming.keys());
    }
    fs::remove_file(staging.join(JOURNAL))
}

fn move_file(name: &str, from: &Path, to: &Path) -> io::Result<()> {
    create_parent(&to.join(name)).and_then(|()| fs::rename(from.join(name), to.join(name)))
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn remove_emptied_folders<'a>(root: &Path, names: impl IntoIterator<Item = &'a String>) {
    for name in names {
        for (end, _) in name.rmatch_indices('/') {
            let _ = fs::remove_dir(root.join(&name[..end]));
        }
    }
}

/// Whether anything is there, even a link to nothing.
pub fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn has_hash(path: &Path, hash: &str) -> bool {
    !path.is_symlink() && fs::read(path).is_ok_and(|bytes| sha256_hex(&bytes) == hash)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file outside the staging folders, with its text.
    fn visible(root: &Path) -> Vec<String> {
        let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
        let entries =
            entries.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with(PREFIX));
        let line = |path: PathBuf| {
            let text = fs::read_to_string(&path).ok()?;
            Some(format!("{} {text}", path.strip_prefix(root).unwrap().display()))
        };
        entries.filter_map(|entry| line(entry.unwrap().into_path())).collect()
    }

    #[test]
    fn a_swap_that_dies_after_any_step_leaves_one_whole_run_for_the_next() {
        let (old, new) = ([MANIFEST, "a/1", "a/2", "top"], [MANIFEST, "a/1", "b/1", "top"]);
        let swap = Swap {
            incoming: new[1..].iter().map(|&name| (name.to_owned(), sha256_hex(b"new"))).collect(),
            outgoing: old[1..].iter().map(|&name| name.to_owned()).collect(),
        };
        let all_steps = old.len() + new.len();
        for steps in 0..=all_steps {
            let root = tempfile::tempdir().unwrap();
            fs::create_dir(root.path().join("a")).unwrap();
            old.iter().for_each(|name| fs::write(root.path().join(name), "old").unwrap());
            let staging = Staging::new(root.path()).unwrap();
            new.iter().for_each(|name| staging.write(name, b"new").unwrap());
            staging.moves(&swap).take(steps).for_each(Result::unwrap);
            staging.folder.spare();
            drop(staging);

            let has = |run| visible(root.path())[1..].iter().any(|line| line.ends_with(run));
            assert!(!(has("old") && has("new")), "after {steps} steps");
            lock(root.path()).unwrap();
            let (names, run) = if steps == all_steps { (new, "new") } else { (old, "old") };
            assert_eq!(visible(root.path()), names.map(|name| format!("{name} {run}")));
            assert_eq!(root.path().read_dir().unwrap().count(), 3 + usize::from(run == "new"));
        }
    }
}
