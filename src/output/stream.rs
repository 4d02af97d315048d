//! A file that is hashed as it is written, so that a large one need not be held in memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use sha2::{Digest, Sha256};

const BUFFER_BYTES: usize = 1 << 16;

pub struct Hashing {
    file: File,
    hasher: Sha256,
    /// Kept here, since a library that writes wraps it in an error of its own.
    fault: Option<io::Error>,
}

pub type Stream = BufWriter<Hashing>;

/// Has `fill` write the file, and gives its hash. The outer error is the file's, and the inner one `fill`'s own.
pub(super) fn fill(
    file: File,
    fill: impl FnOnce(&mut Stream) -> anyhow::Result<()>,
) -> io::Result<anyhow::Result<String>> {
    let mut stream =
        Stream::with_capacity(BUFFER_BYTES, Hashing { file, hasher: Sha256::new(), fault: None });
    let filled = fill(&mut stream).and_then(|()| Ok(stream.flush()?));
    let (Hashing { hasher, fault, .. }, _) = stream.into_parts();
    let hash = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    fault.map_or(Ok(filled.map(|()| hash)), Err)
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes).map_err(|fault| self.fault.insert(fault).kind())?;
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
