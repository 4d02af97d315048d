//! Provider files, read into one match model.

/// A place in metres on a 105 × 68 pitch, attacking towards x = 105, with y = 0 on the attacker's left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub const PITCH_LENGTH_M: f64 = 105.0;
pub const PITCH_WIDTH_M: f64 = 68.0;

/// A file that was read, for the record of a run.
#[derive(Clone, Debug, serde::Serialize)]
pub struct InputFile {
    pub path: std::path::PathBuf,
    pub sha256: String,
}
