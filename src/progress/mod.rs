//! Progress, notes, warnings and cancellation.
//!
//! ```
//! use std::sync::Arc;
//! use passflow::progress::{Cancelled, Observer, Progress};
//!
//! struct Impatient;
//!
//! impl Observer for Impatient {
//!     fn is_cancelled(&self) -> bool {
//!         true
//!     }
//! }
//!
//! let progress = Progress::new(Arc::new(Impatient));
//! let outcome = passflow::events::read(std::path::Path::new("data/sample"), &progress);
//! assert!(outcome.unwrap_err().is::<Cancelled>());
//! ```

mod log;
mod terminal;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use crate::events::progress::{Bar, Cancelled, Observer, Silent, Task};
use terminal::Terminal;
pub use terminal::tell;

/// Where slow steps report. The default shows warnings only, on stderr.
#[derive(Clone)]
pub struct Progress {
    observer: Arc<dyn Observer>,
    has_lost_input: Arc<AtomicBool>,
}

impl Default for Progress {
    fn default() -> Self {
        Self::new(Arc::new(Terminal::quiet()))
    }
}

impl Progress {
    /// Prints nothing, and passes every report to `observer`.
    pub fn new(observer: Arc<dyn Observer>) -> Self {
        Self { observer, has_lost_input: Arc::default() }
    }

    /// Shows notes on stderr, with bars if that is a terminal, and otherwise with lines for slow steps.
    pub fn visible() -> Self {
        Self::new(Arc::new(Terminal::visible()))
    }

    /// A bar of `steps` steps, which disappears when dropped.
    pub fn bar(&self, steps: usize, label: &str) -> Bar {
        self.observer.bar(steps, label)
    }

    /// A spinner for a step of unknown length, which disappears when dropped.
    pub fn spinner(&self, label: &str) -> Bar {
        self.observer.spinner(label)
    }

    pub fn note(&self, text: &str) {
        self.observer.note(text);
    }

    pub fn warn(&self, text: &str) {
        self.observer.warn(text);
    }

    /// Warns that work goes on without some input, which could not be read.
    pub fn lose_input(&self, text: &str) {
        self.has_lost_input.store(true, Ordering::Relaxed);
        self.observer.lose_input(text);
    }

    pub fn has_lost_input(&self) -> bool {
        self.has_lost_input.load(Ordering::Relaxed)
    }

    pub fn is_cancelled(&self) -> bool {
        self.observer.is_cancelled()
    }

    pub fn ensure_not_cancelled(&self) -> Result<(), Cancelled> {
        self.observer.ensure_not_cancelled()
    }
}

impl Observer for Progress {
    fn start(&self, label: &str, steps: Option<u64>) -> Option<Box<dyn Task>> {
        self.observer.start(label, steps)
    }

    fn note(&self, text: &str) {
        self.note(text);
    }

    fn warn(&self, text: &str) {
        self.warn(text);
    }

    fn lose_input(&self, text: &str) {
        self.lose_input(text);
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled()
    }
}
