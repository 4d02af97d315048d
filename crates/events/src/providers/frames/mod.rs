//! The data frames that analysts save from kloppy and socceraction.

pub mod companions;
pub mod coordinates;
mod direction;
pub mod kloppy;
pub mod spadl;

use anyhow::{Result, ensure};

use super::{file_stem, id_in_file_name};
use crate::draft::{Draft, Origin};
use crate::table::builder::{Builder, Row, by_match};
use crate::table::cells::Values;
use crate::table::{Cells, checks};
use crate::{Provider, fault, restarts, sha256_hex};
use coordinates::Coordinates;

/// What a user says of saved frames that do not show it themselves.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameKeys {
    pub coordinates: Option<Coordinates>,
    /// Every event is given as its own team sees it, attacking to the right.
    pub left_to_right: bool,
}

const ID_COLUMNS: [&str; 2] = ["match_id", "game_id"];

fn has_match_ids(cells: &Cells) -> bool {
    ID_COLUMNS.iter().any(|name| cells.has(name))
}

/// Each match's id and rows. A frame with no column of ids is one match, named after its file.
pub(super) fn matches_in(
    cells: &Cells,
    file_name: &str,
    mark: &str,
) -> Result<Vec<(String, Vec<usize>)>> {
    if has_match_ids(cells) {
        return by_match(cells, &cells.first_of(&ID_COLUMNS)?, Origin::Feed);
    }
    // Files in different folders may share a name, so the id also has a hash of the first `mark`s.
    let marks = cells.texts(mark)?;
    let marks: String = cells.rows().take(50).filter_map(|row| marks.get(row)).collect();
    let named = || format!("{}-{}", file_stem(file_name), &sha256_hex(marks.as_bytes())[..6]);
    Ok(vec![(id_in_file_name(file_name).map_or_else(named, str::to_owned), cells.rows().collect())])
}

/// For a frame that is in the order of play.
fn ensure_one_match(periods: &Values<f64>, cells: &Cells) -> Result<()> {
    ensure!(
        has_match_ids(cells) || cells.rows().filter_map(|row| periods.get(row)).is_sorted(),
        fault!("its periods start again, so it may hold several matches"; "add a column `match_id`")
    );
    Ok(())
}

fn draft(
    cells: &Cells,
    provider: Provider,
    id: &str,
    rows: Vec<Row>,
    keys: FrameKeys,
) -> Result<Draft> {
    let mut draft = Builder::build(cells, Draft::new(provider, id.to_owned()), rows)?.draft;
    direction::settle(&mut draft.game.events, keys.left_to_right)?;
    restarts::infer_kick_offs_and_heights(&mut draft.game.events);
    checks::check_match(&draft)?;
    Ok(draft)
}
