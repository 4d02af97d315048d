//! Runs on disk: their records, what they keep, and opening and updating them.

mod draws;
mod migration;
mod predict;
mod record;
mod saved;
mod storage;
mod stored;
mod truth;
mod update;

pub use draws::{DRAWS_FILE, write_draws};
pub use predict::predict;
pub(crate) use record::{FORMAT_VERSION, RunRecord};
pub use record::{Failure, FitRecord, StanCheck, TeamRecord};
pub use saved::{SavedFit, SavedRun};
pub use storage::StoredTerm;
pub(crate) use storage::{STORED, StoredFile, write_matches, write_own_files, write_terms};
pub use stored::{LoadedFit, StoredFit, StoredRun, StoredTeam};
pub use update::{Additions, MovedTerm, Movement};
