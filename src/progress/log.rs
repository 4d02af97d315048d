//! Progress as lines, for a log. A step that ends within two seconds leaves none.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::Task;

const FIRST_WAIT: Duration = Duration::from_secs(2);
/// Each wait is twice the one before, up to this.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

struct Status {
    label: String,
    done: u64,
    steps: Option<u64>,
}

pub struct Logged {
    status: Arc<Mutex<Status>>,
    /// The lines end when it is dropped.
    _running: Sender<()>,
}

impl Logged {
    pub fn start(label: &str, steps: Option<u64>, write: impl Fn(&str) + Send + 'static) -> Self {
        let status = Arc::new(Mutex::new(Status { label: label.to_owned(), done: 0, steps }));
        let (shared, (running, ended), started) = (status.clone(), channel(), Instant::now());
        // Without a thread the work goes on, unlogged.
        let _ = std::thread::Builder::new().spawn(move || {
            let mut wait = FIRST_WAIT;
            while ended.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let line =
                    shared.lock().unwrap_or_else(PoisonError::into_inner).line(started.elapsed());
                write(&line);
                wait = LONGEST_WAIT.min(2 * wait);
            }
        });
        Self { status, _running: running }
    }

    fn change(&self, change: impl FnOnce(&mut Status)) {
        change(&mut self.status.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Status {
    fn line(&self, elapsed: Duration) -> String {
        let (label, seconds) = (&self.label, elapsed.as_secs());
        match self.steps.and_then(|steps| (100 * self.done.min(steps)).checked_div(steps)) {
            Some(percent) => format!("{label}: {percent}% after {seconds} s"),
            None => format!("{label}: {seconds} s so far"),
        }
    }
}

impl Task for Logged {
    fn advance(&self, steps: u64) {
        self.change(|status| status.done += steps);
    }

    fn restart(&self, steps: u64) {
        self.change(|status| (status.done, status.steps) = (0, Some(steps)));
    }

    fn relabel(&self, label: &str) {
        self.change(|status| status.label = label.to_owned());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_step_leaves_a_line_and_a_quick_one_none() {
        let (lines, log) = channel();
        let [quick, slow] = ["reading", "sampling"].map(|label| {
            let lines = lines.clone();
            Logged::start(label, Some(8), move |line| lines.send(line.to_owned()).unwrap())
        });
        drop((quick, lines));
        slow.advance(2);
        assert!(log.recv().unwrap().starts_with("sampling: 25% after "));
        drop(slow);
        assert!(log.iter().all(|line| line.starts_with("sampling")));
    }
}
