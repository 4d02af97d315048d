//! How slow work reports, and is stopped.

use crate::{Error, Result};

/// Hears how far the work is, and may stop it. `()` does neither.
pub trait Monitor: Sync {
    /// A run of so many steps begins.
    fn start(&self, _steps: usize) {}
    /// False to cancel.
    fn advance(&self, _steps: usize) -> bool {
        true
    }
}

impl Monitor for () {}

pub(crate) fn advance(monitor: &dyn Monitor, steps: usize) -> Result<()> {
    if monitor.advance(steps) { Ok(()) } else { Err(Error::Cancelled) }
}
