//! Writing results: the output folder, and tables in every format.

mod folder;
mod staging;
mod stale;
mod stream;
mod table;

pub use crate::events::sha256_hex;
pub use folder::{OutputFolder, file_name_for};
pub use stale::{STALE_NOTE, mark_stale};
pub use stream::Stream;
pub use table::{Cell, Row, Table, csv_bytes, printable, text_table};
