//! Progress bars, notes and warnings, all on stderr.

use std::io::Write;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// Where slow steps report. The default shows warnings only.
#[derive(Clone, Default)]
pub struct Progress {
    bars: Option<MultiProgress>,
}

impl Progress {
    /// Shows notes, and bars too if stderr is a terminal.
    pub fn visible() -> Self {
        Self { bars: Some(MultiProgress::with_draw_target(ProgressDrawTarget::stderr())) }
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
