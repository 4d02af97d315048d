//! Tables whose clock runs on from one period to the next.

use super::builder::{Entry, Row};
use crate::times::to_milliseconds;
use crate::{Restart, period_start_s};

/// Makes each period's seconds count from its own start. `rows` are in the order of play.
pub fn restart_each_period(rows: &mut [Row]) {
    /// How late a period's first event may come, by a clock that starts at the whistle.
    const KICK_OFF_S: f64 = 5.0;
    /// No whole period starts this late by its own clock.
    const LATE_S: f64 = 120.0;
    const WHOLE_HALF_S: f64 = 2400.0;
    let mut previous_end_s = f64::INFINITY;
    for period in rows.chunk_by_mut(|a, b| a.period == b.period) {
        let mut events = period.iter().filter_map(|row| match row.entry {
            Entry::Event(event) => Some((row.seconds, event.restart)),
            _ => None,
        });
        let Some((first_s, restart)) = events.next() else { continue };
        let last_s = events.next_back().map_or(first_s, |last| last.0);
        let nominal_s = period_start_s(period[0].period).filter(|&start_s| start_s > 0.0);
        let is_whole_half = restart == Some(Restart::KickOff) && last_s - first_s > WHOLE_HALF_S;
        let offset_s = match nominal_s {
            // The match clock, on which the second half starts at 45:00 however long the first was.
            Some(start_s)
                if first_s >= start_s && first_s < previous_end_s.max(start_s + KICK_OFF_S) =>
            {
                start_s
            }
            // Time since the first kick-off, or into a video.
            _ if first_s > LATE_S && is_whole_half => first_s,
            Some(start_s) if first_s >= previous_end_s.clamp(start_s / 2.0, start_s) => first_s,
            _ => 0.0,
        };
        previous_end_s = last_s;
        if offset_s > 0.0 {
            for row in period {
                row.seconds = to_milliseconds((row.seconds - offset_s).max(0.0));
            }
        }
    }
}
