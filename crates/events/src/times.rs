//! Events' times: their precision, and those at odds with the order of play.

use anyhow::{Result, ensure};

use super::Event;
use crate::fault;

/// More than this, and the times mean something else.
const MAX_SHARE_MENDED: f64 = 0.1;

pub fn to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

/// Keeps the most times that run forwards, and gives each other event the time before it. One
/// time that is far too late thus costs one event, not the rest of the period.
pub fn mend(events: &mut [Event]) -> Result<()> {
    for period in events.chunk_by_mut(|a, b| a.period == b.period) {
        if period.is_sorted_by_key(|event| event.seconds) {
            continue;
        }
        let kept = longest_rising_run(period);
        let mended = period.len() - kept.len();
        ensure!(
            mended == 1 || mended as f64 <= MAX_SHARE_MENDED * period.len() as f64,
            fault!(
                "{mended} of the {} times in period {} are out of order", period.len(), period[0].period;
                "get the file again"
            )
        );
        let mut seconds = period[kept[0]].seconds;
        for (index, event) in period.iter_mut().enumerate() {
            if kept.binary_search(&index).is_ok() {
                seconds = event.seconds;
            }
            event.seconds = seconds;
        }
    }
    Ok(())
}

/// The indices of a longest subsequence whose times never fall, by patience sorting.
fn longest_rising_run(events: &[Event]) -> Vec<usize> {
    let mut last_of_length: Vec<usize> = Vec::new();
    let mut before = Vec::with_capacity(events.len());
    for (index, event) in events.iter().enumerate() {
        let length = last_of_length.partition_point(|&last| events[last].seconds <= event.seconds);
        before.push(length.checked_sub(1).map(|shorter| last_of_length[shorter]));
        match last_of_length.get_mut(length) {
            Some(last) => *last = index,
            None => last_of_length.push(index),
        }
    }
    let mut run: Vec<usize> =
        std::iter::successors(last_of_length.pop(), |&index| before[index]).collect();
    run.reverse();
    run
}
