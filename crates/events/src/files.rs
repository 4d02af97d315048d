//! From the paths that a user gives to the bytes of each file, through folders and archives.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::{Sources, fault};

/// A league's season in one Wyscout file is under 200 MB.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
/// Event data packs some 10 to 30 times.
const MAX_PACKING_RATIO: u64 = 200;
/// What even the smallest archive may unpack to.
const MIN_ALLOWANCE_BYTES: u64 = 32 << 20;
const MAX_ARCHIVE_DEPTH: usize = 3;
const MAX_FILES: usize = 200_000;

/// Endings of files that are not worth opening when they turn up in a folder.
const NEVER_DATA: &[&str] = &[
    "mp4", "mov", "mkv", "avi", "png", "jpg", "jpeg", "pdf", "html", "xlsx", "docx", "pptx", "ods",
];

/// The data's terms, which mark a folder as a download.
pub const TERMS_FILE: &str = "TERMS.txt";

/// The files under one path, sorted. Hidden files and folders are passed over.
#[derive(Clone, Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    /// What passflow wrote in the very folder that was named, such as a converted table.
    pub own_files: Vec<PathBuf>,
    /// The folders in which passflow's own results were passed over.
    pub result_folders: BTreeSet<PathBuf>,
}

/// Results are not data: they would bring back matches that the user has since mended or removed,
/// and mix simulated ones among the real.
pub fn list(path: &Path, data: &Sources) -> Result<Listing> {
    if let Err(cause) = path.metadata() {
        bail!(fault!("cannot read {}: {cause}", path.display(); "check --data, or `data.path`"));
    }
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| {
        entry.depth() == 0
            || !(is_hidden(&entry.file_name().to_string_lossy()) || is_part_of_a_run(entry.path()))
    });
    let (mut listing, mut written_in) = (Listing::default(), HashMap::new());
    for (count, entry) in entries.enumerate() {
        ensure!(
            count < MAX_FILES,
            fault!(
                "{} holds more than {MAX_FILES} files", path.display();
                "name the folder of the event data"
            )
        );
        let (is_file, is_folder, found) = match entry {
            Ok(entry) => {
                (entry.file_type().is_file(), entry.file_type().is_dir(), entry.into_path())
            }
            // A broken link or a closed folder is reported when it is read, as any bad file is.
            Err(cause) => (true, false, cause.path().unwrap_or(path).to_owned()),
        };
        if is_folder {
            written_in.extend(results_in(&found, data).map(|file| (file, found.clone())));
        } else if let Some(folder) = written_in.remove(&found) {
            listing.own_files.extend((found.parent() == Some(path)).then_some(found));
            listing.result_folders.insert(folder);
        } else if is_file {
            listing.files.push(found);
        }
    }
    Ok(listing)
}

/// What passflow has written in a folder, other than the data that it downloaded.
fn results_in(folder: &Path, data: &Sources) -> impl Iterator<Item = PathBuf> {
    let written = (data.written_in)(folder);
    let is_download = written.iter().any(|name| name == TERMS_FILE);
    let results = written
        .into_iter()
        .filter(move |name| !(is_download && (name.ends_with(".json") || name == TERMS_FILE)));
    results.map(|name| folder.join(name))
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_hidden(name: &str) -> bool {
    (name.starts_with('.') && name != "." && name != "..") || name == "__MACOSX"
}

/// A run's copy of its matches, even if the run was copied without its hidden list of files.
fn is_part_of_a_run(path: &Path) -> bool {
    path.ends_with("stored") && path.with_file_name("run.json").is_file()
}

pub fn may_be_data(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    !NEVER_DATA.iter().any(|never| ending.eq_ignore_ascii_case(never))
}

/// Replaces what is in `buffer` with the file.
pub fn load(path: &Path, buffer: &mut Vec<u8>) -> Result<()> {
    let mut file = File::open(path)?;
    check_size(file.metadata()?.len())?;
    buffer.clear();
    file.read_to_end(buffer)?;
    Ok(())
}

pub fn text(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|cause| {
        let line = line_at(bytes, cause.valid_up_to());
        anyhow!(fault!("line {line} is not UTF-8 text"; "save the file as UTF-8"))
    })
}

pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset]).count()
}

fn check_size(bytes: u64) -> Result<()> {
    ensure!(
        bytes <= MAX_FILE_BYTES,
        fault!(
            "it is larger than the limit of {} MB", MAX_FILE_BYTES >> 20;
            "split it, or move it out of the data"
        )
    );
    Ok(())
}

/// Calls `visit` with the name and bytes of the file or, for gzip and zip, of each file in it.
pub fn unpack(
    name: &str,
    bytes: &[u8],
    visit: &mut dyn FnMut(&str, &[u8]) -> Result<()>,
) -> Result<()> {
    let allowance = (bytes.len() as u64 * MAX_PACKING_RATIO).max(MIN_ALLOWANCE_BYTES);
    Unpacker { allowance, files: 0, visit }.open(name, bytes, 0)
}

struct Unpacker<'a> {
    /// Bytes that may still be unpacked, at any depth.
    allowance: u64,
    files: usize,
    visit: &'a mut dyn FnMut(&str, &[u8]) -> Result<()>,
}

impl Unpacker<'_> {
    fn open(&mut self, name: &str, bytes: &[u8], depth: usize) -> Result<()> {
        let has_ending = |ending| name.to_lowercase().ends_with(ending);
        let is_gzip = bytes.starts_with(&[0x1f, 0x8b]);
        let is_zip = bytes.starts_with(b"PK\x03\x04") || has_ending(".zip");
        if !is_gzip && !is_zip {
            if has_ending(".gz") && bytes.len() < 2 {
                return Err(damaged(name, "it is empty"));
            }
            return (self.visit)(name, bytes).with_context(|| name.to_owned());
        }
        ensure!(
            depth < MAX_ARCHIVE_DEPTH,
            fault!(
                "{name}: archives are nested more than {MAX_ARCHIVE_DEPTH} deep";
                "unpack it first"
            )
        );
        if is_gzip {
            let inner = self.inflate(name, MultiGzDecoder::new(bytes))?;
            return self.open(name.strip_suffix(".gz").unwrap_or(name), &inner, depth + 1);
        }
        let mut archive =
            ZipArchive::new(Cursor::new(bytes)).map_err(|cause| damaged(name, cause))?;
        self.files += archive.len();
        ensure!(
            self.files <= MAX_FILES,
            fault!("{name} holds more than {MAX_FILES} files"; "unpack the event data from it")
        );
        for index in 0..archive.len() {
            let member = archive.by_index(index).map_err(|cause| damaged(name, cause))?;
            let path = member.name().map_err(|cause| damaged(name, cause))?.into_owned();
            if member.is_file() && !path.split('/').any(is_hidden) {
                let member_name = format!("{name}/{path}");
                let inner = if may_be_data(Path::new(&path)) {
                    self.inflate(&member_name, member)?
                } else {
                    Vec::new()
                };
                self.open(&member_name, &inner, depth + 1)?;
            }
        }
        Ok(())
    }

    fn inflate(&mut self, name: &str, packed: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut limited = packed.take(self.allowance.min(MAX_FILE_BYTES) + 1);
        let size = limited.read_to_end(&mut bytes).map_err(|cause| damaged(name, cause))? as u64;
        check_size(size).with_context(|| name.to_owned())?;
        self.allowance = self.allowance.checked_sub(size).with_context(|| {
            fault!(
                "{name}: the archive unpacks to over {MAX_PACKING_RATIO} times its size, which \
             event data does not";
                "move it out of the data"
            )
        })?;
        Ok(bytes)
    }
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!(fault!("{name}: cannot unpack it: {cause}"; "download it again, or unpack it first"))
}
