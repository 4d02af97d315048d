//! The flat table: one row for each event, and one for each player in each line-up.

pub(super) mod builder;
pub(super) mod cells;
pub(super) mod checks;
mod clock;
pub(super) mod dates;
pub(super) mod grid;
mod nested;
mod parquet;
pub(super) mod read;
mod write;

pub use cells::{Cells, key};
use grid::Layout;
pub use parquet::is_catching_panics;
pub use write::{frame, parquet_bytes};

pub(super) const LAYOUT: Layout =
    Layout { name: "a flat table", required: &REQUIRED, is_exact: false, uses: None };

const REQUIRED: [&str; 12] = [
    "match_id", "period", "seconds", "team", "player", "type", "success", "x", "y", "end_x",
    "end_y", "restart",
];

const OPTIONAL: [&str; 13] = [
    "air",
    "under_pressure",
    "receiver",
    "position",
    "formation",
    "date",
    "home",
    "final_score",
    "provider",
    "team_id",
    "player_id",
    "receiver_id",
    "inferred",
];

/// Facts of a match, which passflow writes on line-up rows. Where events have values in them, they
/// are the user's own columns too.
const GROUPINGS: [&str; 2] = ["competition", "season"];

/// The `type` of a row that puts a player on the pitch.
const LINEUP: &str = "lineup";

/// The words of the `inferred` column.
mod inferred {
    pub const RECEIVER: &str = "receiver";
    pub const SUCCESS: &str = "success";
    pub const AIR: &str = "air";
    pub const PLAYER: &str = "player";
    pub const POSITION: &str = "position";
}

/// Polars columns, each with a name and its value for every item of a list.
#[doc(hidden)]
#[macro_export]
macro_rules! table_columns {
    ($row:pat in $rows:expr; $($name:expr => $value:expr,)+) => {
        vec![$(Column::new($name.into(), $rows.iter().map(|$row| $value).collect::<Vec<_>>())),+]
    };
}
#[doc(hidden)]
pub use table_columns as columns;
