//! The `--out` folder. Files are staged and then swapped in together, and only files that passflow
//! wrote, and that nobody has changed since, are ever replaced.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use anyhow::{Context, Result, anyhow, bail};
use serde::{Deserialize, Serialize};

use super::staging::{self, Hashes, MANIFEST, Staging, Swap, has_hash, is_taken};
use super::stream::{self, Stream};
use crate::events::download::Destination;
use crate::fault;

const MANIFEST_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    files: Hashes,
}

pub struct OutputFolder {
    root: PathBuf,
    staging: Staging,
    changes: Mutex<Changes>,
}

#[derive(Default)]
struct Changes {
    staged: Hashes,
    renewed: Vec<String>,
    /// Files that the staged ones were made from.
    expected: Hashes,
    /// What this run's earlier commits wrote.
    committed: Hashes,
}

impl OutputFolder {
    /// Creates the folder if need be. Call it before slow work: it fails if it cannot write.
    pub fn open(root: &Path) -> Result<Self> {
        let staging = fs::create_dir_all(root)
            .and_then(|()| Staging::new(root))
            .map_err(|cause| cannot_write(root, &cause))?;
        Ok(Self { root: root.to_owned(), staging, changes: Mutex::default() })
    }

    /// For reading results: until the lock is dropped, `root` holds whole runs and none can commit.
    pub fn lock(root: &Path) -> Result<File> {
        staging::lock(root).with_context(|| format!("cannot open {}", root.display()))
    }

    /// Where `name` will be once committed.
    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Fails if writing any of `names` would replace somebody else's work.
    pub fn ensure_replaceable(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<()> {
        let _lock = Self::lock(&self.root)?;
        let written = read_manifest(&self.root)?;
        names.into_iter().try_for_each(|name| self.replaces(name.as_ref(), &written).map(drop))
    }

    /// Stages a file. Nothing shows in the folder before [`commit`](Self::commit).
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write_with(name, |stream| Ok(stream.write_all(bytes)?)).map(drop)
    }

    /// The same, piece by piece. It gives the file's hash.
    pub fn write_with(
        &self,
        name: &str,
        fill: impl FnOnce(&mut Stream) -> Result<()>,
    ) -> Result<String> {
        let filled = self.staging.create(name).and_then(|file| stream::fill(file, fill));
        let hash = filled.map_err(|cause| cannot_write(&self.path(name), &cause))??;
        self.changes().staged.insert(name.to_owned(), hash.clone());
        Ok(hash)
    }

    /// Marks a file, or a subfolder's files, to go at the next commit unless they are written again,
    /// so that two runs never mix.
    pub fn renew(&self, name: &str) {
        self.changes().renewed.push(name.to_owned());
    }

    /// Makes the next commit fail if `name` has by then another SHA-256, since what is staged builds on it.
    pub fn expect(&self, name: &str, sha256: &str) {
        self.changes().expected.insert(name.to_owned(), sha256.to_owned());
    }

    /// The files that passflow has written in a folder, each with the SHA-256 that it had then.
    pub fn written_in(root: &Path) -> Result<BTreeMap<String, String>> {
        read_manifest(root)
    }

    /// Swaps the staged files in: all of them, or on failure none.
    pub fn commit(&self) -> Result<()> {
        let mut changes = self.changes();
        let Changes { mut staged, mut renewed, expected, mut committed } =
            std::mem::take(&mut *changes);
        let _lock = Self::lock(&self.root)?;
        if let Some((name, _)) =
            expected.iter().find(|(name, hash)| !has_hash(&self.path(name), hash))
        {
            bail!(fault!(
                "{} has changed meanwhile", self.path(name).display();
                "run the command again"
            ));
        }
        let mut files = read_manifest(&self.root)?;
        // If another run has replaced some of our results, we may amend only the rest.
        let stands =
            |name: &String| committed.get(name).is_some_and(|ours| files.get(name) == Some(ours));
        if !committed.keys().all(stands) {
            staged.retain(|name, _| stands(name));
            renewed.clear();
        }
        let is_renewed = |name: &String| renewed.iter().any(|old| Path::new(name).starts_with(old));
        let mut outgoing: Vec<String> = (files.iter())
            .filter(|(name, _)| !staged.contains_key(*name) && is_renewed(name))
            .filter(|(name, hash)| has_hash(&self.path(name), hash))
            .map(|(name, _)| name.clone())
            .collect();
        for name in &outgoing {
            files.remove(name);
            committed.remove(name);
        }
        for name in staged.keys() {
            outgoing.extend(self.replaces(name, &files)?.then(|| name.clone()));
        }
        files.extend(staged.clone());
        committed.extend(staged.clone());
        let manifest = serde_json::to_vec_pretty(&Manifest { version: MANIFEST_VERSION, files })?;
        self.staging
            .write(MANIFEST, &manifest)
            .map_err(|cause| cannot_write(&self.root, &cause))?;
        (self.staging.swap(&Swap { incoming: staged, outgoing }))
            .map_err(|(name, cause)| cannot_write(&self.path(&name), &cause))?;
        changes.committed = committed;
        Ok(())
    }

    fn changes(&self) -> MutexGuard<'_, Changes> {
        self.changes.lock().expect("no writer panics")
    }

    /// Whether a file of ours is at `name`. Anything else there is an error.
    fn replaces(&self, name: &str, written: &Hashes) -> Result<bool> {
        let path = self.path(name);
        let is_ours = written.get(name).is_some_and(|hash| has_hash(&path, hash));
        if !is_ours && is_taken(&path) {
            bail!(fault!(
                "{} was not written by passflow, or has been changed since", path.display();
                "move it away, or choose another folder with --out"
            ));
        }
        Ok(is_ours)
    }
}

impl Destination for OutputFolder {
    fn root(&self) -> PathBuf {
        self.path("")
    }

    fn ensure_replaceable(&self, names: &[&str]) -> Result<()> {
        self.ensure_replaceable(names)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, bytes)
    }

    fn commit(&self) -> Result<()> {
        self.commit()
    }
}

fn read_manifest(root: &Path) -> Result<Hashes> {
    let path = root.join(MANIFEST);
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Hashes::new()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    match serde_json::from_slice::<Manifest>(&bytes) {
        Ok(manifest) if manifest.version == MANIFEST_VERSION => Ok(manifest.files),
        _ => bail!(fault!(
            "{} is damaged, or comes from a newer passflow", path.display();
            "choose another folder with --out"
        )),
    }
}

fn cannot_write(path: &Path, cause: &io::Error) -> anyhow::Error {
    let mend = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space, or ",
        _ => "",
    };
    anyhow!(fault!(
        "cannot write {}: {cause}", path.display();
        "{mend}choose another folder with --out"
    ))
}

/// A user's name as one harmless part of a path.
pub fn file_name_for(name: &str) -> String {
    const MAX_CHARS: usize = 60;
    let harmless = |c: char| if c.is_alphanumeric() || c == ' ' || c == '-' { c } else { '_' };
    let name: String = name.chars().take(MAX_CHARS).map(harmless).collect();
    match name.trim_matches([' ', '-']) {
        "" => "_".to_owned(),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_all(root: &Path, names: &[&str]) -> Result<()> {
        let folder = OutputFolder::open(root)?;
        names.iter().try_for_each(|name| folder.write(name, b"ours"))?;
        folder.renew("a");
        folder.commit()
    }

    #[test]
    fn a_rerun_replaces_its_own_subfolders_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        write_all(root.path(), &["a/1.csv", "a/2.csv", "b/1.csv"]).unwrap();
        fs::write(root.path().join("a/notes.txt"), "theirs").unwrap();
        write_all(root.path(), &["a/1.csv"]).unwrap();
        let exists = |name| root.path().join(name).exists();
        assert_eq!(
            ["a/1.csv", "a/2.csv", "a/notes.txt", "b/1.csv"].map(exists),
            [true, false, true, true]
        );
    }

    #[test]
    fn an_edited_file_stops_the_whole_commit() {
        let root = tempfile::tempdir().unwrap();
        write_all(root.path(), &["model.stan"]).unwrap();
        fs::write(root.path().join("model.stan"), "edited").unwrap();
        let error = write_all(root.path(), &["a.csv", "model.stan"]).unwrap_err();
        assert!(error.to_string().contains("has been changed since"));
        assert_eq!(fs::read_to_string(root.path().join("model.stan")).unwrap(), "edited");
        assert!(!root.path().join("a.csv").exists());
    }

    #[test]
    fn a_move_that_fails_puts_the_earlier_results_back() {
        let root = tempfile::tempdir().unwrap();
        write_all(root.path(), &["a/1.csv", "a/2.csv"]).unwrap();
        fs::write(root.path().join("z"), "a file where a folder must go").unwrap();
        let folder = OutputFolder::open(root.path()).unwrap();
        ["a/1.csv", "b/1.csv", "z/1.csv"]
            .iter()
            .for_each(|name| folder.write(name, b"new").unwrap());
        folder.renew("a");
        assert!(folder.commit().unwrap_err().to_string().contains("z/1.csv"));
        drop(folder);
        assert_eq!(fs::read(root.path().join("a/1.csv")).unwrap(), b"ours");
        assert!(root.path().join("a/2.csv").exists());
        assert_eq!(root.path().read_dir().unwrap().count(), ["a", "z", MANIFEST].len());
        write_all(root.path(), &["a/1.csv"]).unwrap();
    }

    #[test]
    fn a_run_does_not_amend_results_that_another_has_replaced() {
        let root = tempfile::tempdir().unwrap();
        let [first, second] = [(); 2].map(|()| OutputFolder::open(root.path()).unwrap());
        let commit = |folder: &OutputFolder, names: &[&str], text: &str| {
            names.iter().for_each(|name| folder.write(name, text.as_bytes()).unwrap());
            folder.commit().unwrap();
        };
        commit(&first, &["run.json", "a/run.json"], "first");
        commit(&second, &["run.json", "b/run.json"], "second");
        commit(&first, &["run.json", "a/run.json"], "amended");
        let read = |name| fs::read_to_string(root.path().join(name)).unwrap();
        assert_eq!(
            ["run.json", "a/run.json", "b/run.json"].map(read),
            ["second", "amended", "second"]
        );
    }

    #[test]
    fn names_cannot_leave_the_folder() {
        assert_eq!(file_name_for("../Atlético/B"), "___Atlético_B");
        assert_eq!(file_name_for(" -- "), "_");
    }
}
