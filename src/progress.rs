//! Progress bars, notes and warnings, all on stderr.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Where slow steps report. The default shows warnings only.
#[derive(Clone, Default)]
pub struct Progress {
    bars: Option<MultiProgress>,
    has_lost_input: Arc<AtomicBool>,
}

impl Progress {
    /// Shows notes, and bars too if stderr is a terminal.
    pub fn visible() -> Self {
        let bars = MultiProgress::with_draw_target(ProgressDrawTarget::stderr());
        Self { bars: Some(bars), ..Self::default() }
    }

    /// A bar of `steps` steps, which disappears when dropped.
    pub fn bar(&self, steps: usize, label: &str) -> ProgressBar {
        self.add(ProgressBar::new(steps as u64), "{msg} {wide_bar} {pos}/{len} {eta}", label)
    }

    /// A spinner for a step of unknown length, which disappears when dropped.
    pub fn spinner(&self, label: &str) -> ProgressBar {
        let spinner = self.add(ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}", label);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(120));
        }
        spinner
    }

    pub fn note(&self, text: &str) {
        if let Some(bars) = &self.bars {
            bars.suspend(|| tell(text));
        }
    }

    pub fn warn(&self, text: &str) {
        let text = format!("warning: {text}");
        match &self.bars {
            Some(bars) => bars.suspend(|| tell(&text)),
            None => tell(&text),
        }
    }

    /// Warns that work goes on without some input, which could not be read.
    pub fn lose_input(&self, text: &str) {
        self.has_lost_input.store(true, Ordering::Relaxed);
        self.warn(text);
    }

    pub fn has_lost_input(&self) -> bool {
        self.has_lost_input.load(Ordering::Relaxed)
    }

    fn add(&self, bar: ProgressBar, template: &str, label: &str) -> ProgressBar {
        let Some(bars) = &self.bars else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        bars.add(
            bar.with_style(style)
                .with_message(label.to_owned())
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

/// A line on stderr. Unlike `eprintln!`, it does not panic when nobody reads it any more.
pub fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
