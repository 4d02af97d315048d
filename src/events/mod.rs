//! Provider files, read into one match model.

pub mod download;
mod draft;
mod files;
mod formations;
mod lineups;
mod model;
mod pitch;
mod providers;
mod receivers;
mod season;
pub mod table;
mod times;

pub(crate) use files::load as load_file;
pub use formations::{Flank, Formation, Line, Position};
pub use lineups::{infer_positions, profiles};
use model::SHOOT_OUT;
pub use model::period_start_s;
pub use model::{
    Event, Extra, Inferred, Kind, Match, Player, PlayerIndex, Provider, Restart, Side, Stint, Team,
};
use pitch::Grid;
pub use pitch::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point};
pub use receivers::infer_receivers;
pub use season::{InputFile, Season, read, read_matches};
