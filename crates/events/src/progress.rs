//! How slow work reports its progress and its warnings, and learns that it should stop.

use std::io::{self, Read};
use std::sync::Arc;

/// Receives reports, from any thread. By default it ignores them.
pub trait Observer: Send + Sync {
    /// A task has begun, of so many steps if that is known. It ends when the [`Task`] is dropped.
    fn start(&self, _label: &str, _steps: Option<u64>) -> Option<Box<dyn Task>> {
        None
    }

    fn note(&self, _text: &str) {}

    fn warn(&self, _text: &str) {}

    /// Work goes on without some input, which could not be read.
    fn lose_input(&self, text: &str) {
        self.warn(text);
    }

    /// Once this is true, work fails with [`Cancelled`] at its next step.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Receives the progress of one task.
pub trait Task: Send + Sync {
    fn advance(&self, steps: u64);

    /// The count is 0 again, out of so many steps.
    fn restart(&self, _steps: u64) {}

    fn relabel(&self, _label: &str) {}
}

/// Ignores every report.
pub struct Silent;

impl Observer for Silent {}

/// The error of work that its [`Observer`] has stopped.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

impl dyn Observer + '_ {
    /// A task of `steps` steps, which ends when the bar and its clones are dropped.
    pub fn bar(&self, steps: usize, label: &str) -> Bar {
        Bar(self.start(label, Some(steps as u64)).map(Arc::from))
    }

    /// The same for a task of unknown length.
    pub fn spinner(&self, label: &str) -> Bar {
        Bar(self.start(label, None).map(Arc::from))
    }

    pub fn ensure_not_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }
}

/// The worker's end of a [`Task`].
#[derive(Clone)]
pub struct Bar(Option<Arc<dyn Task>>);

impl Bar {
    /// One that nobody watches.
    pub fn hidden() -> Self {
        Self(None)
    }

    pub fn inc(&self, steps: u64) {
        self.0.iter().for_each(|task| task.advance(steps));
    }

    /// Counts from 0 again, up to `steps`.
    pub fn restart(&self, steps: u64) {
        self.0.iter().for_each(|task| task.restart(steps));
    }

    pub fn set_message(&self, label: &str) {
        self.0.iter().for_each(|task| task.relabel(label));
    }

    /// Counts a step for each item.
    pub fn wrap_iter<I: Iterator>(&self, items: I) -> impl Iterator<Item = I::Item> {
        items.inspect(|_| self.inc(1))
    }

    /// Counts a step for each byte.
    pub(crate) fn wrap_read(&self, reader: impl Read) -> impl Read {
        Counted { reader, bar: self }
    }
}

struct Counted<'a, R> {
    reader: R,
    bar: &'a Bar,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).inspect(|&bytes| self.bar.inc(bytes as u64))
    }
}
