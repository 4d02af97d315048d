//! The `--out` folder. Files are staged and then moved in together, and only files that passflow
//! wrote, and that nobody has changed since, are ever replaced.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

const MANIFEST: &str = ".passflow.json";
const MANIFEST_VERSION: u32 = 1;

/// Paths under the folder, with `/` between parts, and the SHA-256 of what passflow wrote there.
type Hashes = BTreeMap<String, String>;

#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    files: Hashes,
}

pub struct OutputFolder {
    root: PathBuf,
    staging: TempDir,
    staged: Mutex<Hashes>,
    renewed: Mutex<Vec<String>>,
}

impl OutputFolder {
    /// Creates the folder if need be. Call it before slow work: it fails if it cannot write.
    pub fn open(root: &Path) -> Result<Self> {
        let staging = fs::create_dir_all(root)
            .and_then(|()| tempfile::Builder::new().prefix(".staging-").tempdir_in(root))
            .map_err(|cause| {
                anyhow::anyhow!(
                    "cannot write in {}: {cause}\nhelp: choose another folder with --out",
                    root.display()
                )
            })?;
        Ok(Self {
            root: root.to_owned(),
            staging,
            staged: Mutex::default(),
            renewed: Mutex::default(),
        })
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
        let written = self.read_manifest()?;
        for name in names {
            let path = self.path(name.as_ref());
            if path.exists() && !self.is_ours(name.as_ref(), &written) {
                bail!(
                    "{} was not written by passflow, or has been changed since\nhelp: move it away, or choose another folder with --out",
                    path.display()
                );
            }
        }
        Ok(())
    }

    /// Stages a file. Nothing shows in the folder before [`commit`](Self::commit).
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.staging.path().join(name);
        create_parent(&path)
            .and_then(|()| fs::write(&path, bytes))
            .with_context(|| format!("cannot write {}", self.path(name).display()))?;
        let hash = sha256_hex(bytes);
        self.staged.lock().expect("no writer panics").insert(name.to_owned(), hash);
        Ok(())
    }

    /// Marks a subfolder whose older files must go at the next commit, so that it never mixes two runs.
    pub fn renew(&self, subfolder: &str) {
        self.renewed.lock().expect("no writer panics").push(format!("{subfolder}/"));
    }

    /// Moves the staged files in.
    pub fn commit(&self) -> Result<()> {
        let staged = std::mem::take(&mut *self.staged.lock().expect("no writer panics"));
        let renewed = std::mem::take(&mut *self.renewed.lock().expect("no writer panics"));
        self.ensure_replaceable(staged.keys())?;
        let mut files = self.read_manifest()?;
        let stale: Vec<String> = files
            .keys()
            .filter(|name| {
                !staged.contains_key(*name)
                    && renewed.iter().any(|subfolder| name.starts_with(subfolder))
            })
            .filter(|name| self.is_ours(name, &files))
            .cloned()
            .collect();
        for name in stale {
            fs::remove_file(self.path(&name))
                .with_context(|| format!("cannot remove {}", self.path(&name).display()))?;
            files.remove(&name);
        }
        files.extend(staged.clone());
        let manifest = serde_json::to_vec_pretty(&Manifest { version: MANIFEST_VERSION, files })?;
        fs::write(self.staging.path().join(MANIFEST), manifest)
            .with_context(|| format!("cannot write in {}", self.root.display()))?;
        for name in staged.keys().map(String::as_str).chain([MANIFEST]) {
            let path = self.path(name);
            create_parent(&path)
                .and_then(|()| fs::rename(self.staging.path().join(name), &path))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(())
    }

    fn is_ours(&self, name: &str, written: &Hashes) -> bool {
        written.get(name).is_some_and(|hash| {
            fs::read(self.path(name)).is_ok_and(|bytes| sha256_hex(&bytes) == *hash)
        })
    }

    fn read_manifest(&self) -> Result<Hashes> {
        let path = self.path(MANIFEST);
        let bytes = match fs::read(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Hashes::new()),
            read => read.with_context(|| format!("cannot read {}", path.display()))?,
        };
        match serde_json::from_slice::<Manifest>(&bytes) {
            Ok(manifest) if manifest.version == MANIFEST_VERSION => Ok(manifest.files),
            _ => bail!(
                "{} is damaged, or comes from a newer passflow\nhelp: choose another folder with --out",
                path.display()
            ),
        }
    }
}

fn create_parent(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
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
    fn names_cannot_leave_the_folder() {
        assert_eq!(file_name_for("../Atlético/B"), "___Atlético_B");
        assert_eq!(file_name_for(" -- "), "_");
    }
}
