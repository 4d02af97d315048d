//! Football event data from any provider, read into one match model.
//!
//! [`read`] takes [`Sources`] and gives a [`Season`]. It prints nothing, and reports to an
//! [`Observer`](progress::Observer).

mod completion;
pub mod download;
mod draft;
mod fault;
mod files;
mod formations;
mod intake;
mod lineups;
pub mod lookup;
mod model;
mod names;
mod omissions;
mod pitch;
pub mod progress;
mod providers;
mod receivers;
mod repeats;
mod restarts;
mod season;
mod sources;
pub mod table;
mod times;

pub use fault::Fault;
pub use files::{load as load_file, sha256_hex};
pub use formations::{Flank, Formation, Line, Position};
pub use intake::InputFile;
pub use lineups::{infer_positions, profiles};
use model::SHOOT_OUT;
pub use model::period_start_s;
pub use model::{
    Event, Extra, Inferred, Kind, Match, Player, PlayerIndex, Provider, Restart, Side, Stint, Team,
};
pub use omissions::{Omission, Omitted};
use pitch::Grid;
pub use pitch::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point};
pub use providers::frames::coordinates::Coordinates;
pub use receivers::infer_receivers;
pub use season::{Season, lacks_its_match_file, read, read_beside, read_stored, read_unhashed};
pub use sources::Sources;
