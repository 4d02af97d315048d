//! What a run did not use.

use super::in_prose;
use super::words::{capital, listed};
use crate::events::{Omission, Omitted};
use crate::output::Table;
use crate::report::html::Page;
use crate::rows::mixed_providers;
use crate::runs::{SavedFit, SavedRun};

/// Of each kind. `run.json` has them all.
const SHOWN: usize = 100;

/// What a reader must know before the findings of `fits`.
pub fn warnings(page: &mut Page, run: &SavedRun, fits: &[SavedFit]) {
    if let Some(line) = Omitted::BadFile.line(&run.skipped) {
        page.warning(format!("The results lack {line}."));
    }
    let teams = fits.iter().flat_map(|fit| &fit.record.teams);
    if let Some(sentence) = mixed_providers(teams.map(|team| team.provider)) {
        page.warning(sentence);
    }
}

/// The omissions that may concern `fits`, kind by kind.
pub fn tables(page: &mut Page, run: &SavedRun, fits: &[SavedFit]) {
    let is_shown =
        |name: &str| fits.iter().flat_map(|fit| &fit.record.teams).any(|one| one.team == name);
    let skipped: Vec<&Omission> =
        run.skipped.iter().filter(|one| one.may_concern(is_shown)).collect();
    for alike in skipped.chunk_by(|a, b| a.kind == b.kind) {
        let mut table = Table::new(["Which", "Detail"]);
        for Omission { name, reason, .. } in alike.iter().take(SHOWN) {
            table.row([name.into(), in_prose(reason).into()]);
        }
        page.details(format!("{}: {}", capital(alike[0].kind.heading()), alike.len()), |page| {
            page.table("", &table);
            if alike.len() > SHOWN {
                page.note("run.json lists them all.");
            }
        });
    }
    if !run.stale.is_empty() {
        page.note(format!("Stale results of earlier runs remain in: {}.", listed(&run.stale)));
    }
}
