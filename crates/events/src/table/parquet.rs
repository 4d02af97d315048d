//! Parquet files, a column at a time, so that an error can name the column.

use std::io::Cursor;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context, Result};
use polars_core::prelude::*;
use polars_io::prelude::*;

use crate::fault;

pub struct Parquet<'a> {
    bytes: &'a [u8],
    metadata: Arc<FileMetadata>,
    schema: Arc<ArrowSchema>,
}

impl<'a> Parquet<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let opened = guarded(|| {
            let mut reader = ParquetReader::new(Cursor::new(bytes));
            Ok(Self { bytes, metadata: reader.get_metadata()?.clone(), schema: reader.schema()? })
        });
        opened
            .with_context(|| fault!("it is cut short, or is not Parquet"; "export the table again"))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.schema.iter_names().map(|name| name.as_str())
    }

    pub fn rows(&self) -> usize {
        self.metadata.num_rows
    }

    pub fn column(&self, name: &str) -> Result<Column> {
        let column = guarded(|| {
            let mut reader = ParquetReader::new(Cursor::new(self.bytes));
            reader.set_metadata(self.metadata.clone());
            Ok(reader.with_columns(Some(vec![name.to_owned()])).finish()?.column(name)?.rechunk())
        });
        column.filter(|column| column.len() == self.rows()).with_context(|| {
            let stored_as = self.schema.get(name).map(|field| format!("{:?}", field.dtype));
            fault!(
                "cannot read column `{name}`, of type {}", stored_as.unwrap_or_default();
                "store it as text, numbers, dates, \
             or true and false; if it already is, the file is damaged"
            )
        })
    }
}

/// Guarded calls under way. Polars works on threads of its own, so this cannot be thread-local.
static GUARDED: AtomicUsize = AtomicUsize::new(0);

/// Polars panics on some damaged files. While this is true a panic becomes an error, so a program's
/// panic hook need not show it.
pub fn is_catching_panics() -> bool {
    GUARDED.load(Ordering::SeqCst) > 0
}

/// `None` if `read` fails or panics.
fn guarded<T>(read: impl FnOnce() -> PolarsResult<T>) -> Option<T> {
    GUARDED.fetch_add(1, Ordering::SeqCst);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.fetch_sub(1, Ordering::SeqCst);
    result.ok()?.ok()
}
