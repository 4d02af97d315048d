//! Marking results that a later run has left behind.

use std::path::Path;

use anyhow::Result;

use super::{OutputFolder, sha256_hex};

/// Whatever writes the results anew renews this file.
pub const STALE_NOTE: &str = "STALE.txt";
const SENTENCE: &str = "These results are stale: they are older than the run in the folder above, \
    and are no part of it.";

/// Puts a note beside the results whose names under `root` start with `prefix`, and at the head of
/// their report.
pub fn mark_stale(root: &Path, prefix: &str) -> Result<()> {
    let (written, out) = (OutputFolder::written_in(root)?, OutputFolder::open(root)?);
    let [note, report] = [STALE_NOTE, "report.html"].map(|name| format!("{prefix}{name}"));
    if written.contains_key(&note) {
        return Ok(());
    }
    out.write(&note, format!("{SENTENCE}\n").as_bytes())?;
    let page = std::fs::read_to_string(out.path(&report)).unwrap_or_default();
    if let Some(hash) = written.get(&report).filter(|hash| **hash == sha256_hex(page.as_bytes())) {
        out.expect(&report, hash);
        let marked = format!("<main>\n<p class=\"warning\">{SENTENCE}</p>");
        out.write(&report, page.replacen("<main>", &marked, 1).as_bytes())?;
    }
    out.commit()
}
