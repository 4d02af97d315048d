//! Writing results: the output folder, CSV files and terminal tables.

mod folder;
mod table;

pub use folder::{OutputFolder, file_name_for, sha256_hex};
pub use table::{csv_bytes, text_table};
