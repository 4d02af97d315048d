//! Progress bars, notes and warnings, all on stderr.

use std::io::Write;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::log::Logged;
use super::{Observer, Task};

pub struct Terminal {
    /// `None` to show warnings only.
    bars: Option<MultiProgress>,
}

impl Terminal {
    pub fn quiet() -> Self {
        Self { bars: None }
    }

    pub fn visible() -> Self {
        Self { bars: Some(MultiProgress::with_draw_target(ProgressDrawTarget::stderr())) }
    }
}

impl Observer for Terminal {
    fn start(&self, label: &str, steps: Option<u64>) -> Option<Box<dyn Task>> {
        let bars = self.bars.as_ref()?;
        if bars.is_hidden() {
            return Some(Box::new(Logged::start(label, steps, tell)));
        }
        let (bar, template) = match steps {
            Some(steps) => (ProgressBar::new(steps), "{msg} {wide_bar} {pos}/{len} {eta}"),
            None => (ProgressBar::new_spinner(), "{spinner} {msg} {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("the templates above are valid");
        let bar = bar.with_style(style).with_message(label.to_owned());
        let bar = bars.add(bar.with_finish(ProgressFinish::AndClear));
        if steps.is_none() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Some(Box::new(Shown(bar)))
    }

    fn note(&self, text: &str) {
        if let Some(bars) = &self.bars {
            bars.suspend(|| tell(text));
        }
    }

    fn warn(&self, text: &str) {
        let text = format!("warning: {text}");
        match &self.bars {
            Some(bars) => bars.suspend(|| tell(&text)),
            None => tell(&text),
        }
    }
}

struct Shown(ProgressBar);

impl Task for Shown {
    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }

    fn restart(&self, steps: u64) {
        self.0.reset();
        self.0.set_length(steps);
    }

    fn relabel(&self, label: &str) {
        self.0.set_message(label.to_owned());
    }
}

/// A line on stderr. Unlike `eprintln!`, it does not panic when nobody reads it any more.
pub fn tell(text: &str) {
    let _ = writeln!(std::io::stderr(), "{text}");
}
