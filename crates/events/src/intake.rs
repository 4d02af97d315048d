//! Reading every file under the paths that a user gives. A bad file costs only itself.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::draft::Contents;
use super::providers::frames::FrameKeys;
use super::providers::{self, Reading};
use super::{Omission, Omitted, files};
use crate::progress::Observer;
use crate::{Sources, fault};

pub const WHAT_IS_READ: &str = "passflow reads StatsBomb, Wyscout, Opta and WhoScored events, \
    frames saved from statsbombpy, kloppy and socceraction, and its own flat table (docs/data.md); \
    unpack archives other than zip and gzip, and save workbooks as CSV";
const NO_EVENT_DATA: &str = "no event data";

/// A file that was read, for the record of a run.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct InputFile {
    pub path: PathBuf,
    pub sha256: String,
}

pub type Digest = fn(&[u8]) -> String;

/// What some files hold.
#[derive(Default)]
pub struct Intake {
    pub contents: Contents,
    pub inputs: Vec<InputFile>,
    pub omissions: Vec<Omission>,
}

impl Intake {
    pub fn read(data: &Sources, digest: Digest, progress: &dyn Observer) -> Result<Self> {
        let listings =
            data.path.iter().map(|path| files::list(path, data)).collect::<Result<Vec<_>>>()?;
        let mut wanted: BTreeSet<&PathBuf> = listings.iter().flat_map(|one| &one.files).collect();
        wanted.retain(|&path| data.lineups.iter().chain(&data.ignored).all(|own| own != path));
        let mut intake = Self::of_files(wanted.iter().copied().collect(), data, digest, progress);
        for (path, mut listing) in data.path.iter().zip(listings.iter().cloned()) {
            // A folder of results is read when it is named, and holds no other matches.
            let is_inside = |source: &str| Path::new(source).starts_with(path);
            let has_other_data =
                intake.contents.drafts.iter().any(|draft| is_inside(&draft.game.source))
                    || intake
                        .omissions
                        .iter()
                        .any(|one| one.kind == Omitted::BadFile && is_inside(&one.name));
            if !has_other_data && listing.result_folders.remove(path) {
                let unread = listing.own_files.iter().filter(|file| !wanted.contains(file));
                intake.append(Self::of_files(unread.collect(), data, digest, progress));
            }
            intake.omissions.extend(listing.result_folders.iter().map(|folder| {
                Omitted::OwnResults
                    .of(folder.display().to_string(), "results are read only where they are named")
            }));
        }
        progress.ensure_not_cancelled()?;
        Ok(intake)
    }

    fn of_files(
        paths: Vec<&PathBuf>,
        data: &Sources,
        digest: Digest,
        progress: &dyn Observer,
    ) -> Self {
        let keys = FrameKeys { coordinates: data.coordinates, left_to_right: data.left_to_right };
        let bar = progress.bar(paths.len(), "reading");
        let read = |buffer: &mut Vec<u8>, path: &PathBuf| {
            let mut intake = Self::default();
            if progress.is_cancelled() {
                return intake;
            }
            intake.read_file(path, keys, digest, buffer);
            bar.inc(1);
            // What a user names is meant as data.
            if data.path.contains(path) && intake.inputs.is_empty() {
                for omission in
                    intake.omissions.iter_mut().filter(|one| one.kind != Omitted::BadFile)
                {
                    let lack = omission.reason.strip_prefix(NO_EVENT_DATA).unwrap_or_default();
                    let reason = fault!(
                        "it is not event data that passflow knows{lack}";
                        "{WHAT_IS_READ}"
                    );
                    *omission = Omitted::BadFile.of(&omission.name, reason.to_string());
                }
            }
            intake
        };
        let files: Vec<Self> = paths.into_par_iter().map_init(Vec::new, read).collect();
        let mut all = Self::default();
        files.into_iter().for_each(|file| all.append(file));
        all
    }

    fn append(&mut self, other: Self) {
        self.contents.append(other.contents);
        self.inputs.extend(other.inputs);
        self.omissions.extend(other.omissions);
    }

    fn read_file(&mut self, path: &Path, keys: FrameKeys, digest: Digest, buffer: &mut Vec<u8>) {
        let name = path.display().to_string();
        if !files::may_be_data(path) {
            return self.omissions.push(Omitted::UnrelatedFile.of(name, NO_EVENT_DATA));
        }
        let mut is_of_use = false;
        let loaded = files::load(path, buffer).context("cannot read it");
        let unpacked = loaded.and_then(|()| {
            files::unpack(&name, buffer, &mut |member, bytes| {
                // A gzipped file goes by the name that it has on disk.
                let source = if name.strip_suffix(".gz") == Some(member) { &name } else { member };
                is_of_use |= self.add(source, providers::read(bytes, member, keys));
                Ok(())
            })
        });
        if let Err(cause) = unpacked {
            let cause = format!("{cause:#}");
            let reason = cause.strip_prefix(&format!("{name}: ")).unwrap_or(&cause);
            self.omissions.push(Omitted::BadFile.of(&name, reason));
        }
        self.inputs
            .extend(is_of_use.then(|| InputFile { path: path.to_owned(), sha256: digest(buffer) }));
    }

    /// Says whether the file is of use.
    fn add(&mut self, source: &str, reading: Result<Reading>) -> bool {
        let omission = match reading {
            Ok(Reading::Data(mut contents)) => {
                for draft in &mut contents.drafts {
                    source.clone_into(&mut draft.game.source);
                    draft.game.events.shrink_to_fit();
                }
                let faults = contents.faults.drain(..);
                self.omissions.extend(faults.map(|fault| Omitted::BadFile.of(source, fault)));
                self.contents.append(contents);
                return true;
            }
            Ok(Reading::Unrelated(None)) => Omitted::UnrelatedFile.of(source, NO_EVENT_DATA),
            Ok(Reading::Unrelated(Some(lack))) => {
                Omitted::UnrelatedFile.of(source, format!("{NO_EVENT_DATA}: {lack}"))
            }
            Err(cause) => Omitted::BadFile.of(source, format!("{cause:#}")),
        };
        self.omissions.push(omission);
        false
    }
}
