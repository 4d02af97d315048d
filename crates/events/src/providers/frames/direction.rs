//! Which way each team attacks in a frame that does not say.

use anyhow::{Result, bail};

use crate::table::checks::turnover_signs;
use crate::{Event, Kind, Point, Restart, Side, fault};

/// Whether an event shows its team attacking to the right, if it is of a kind that belongs at one end.
fn points_right(event: &Event) -> Option<bool> {
    let is_on_the_right = event.start?.x > Point::CENTRE_SPOT.x;
    match (event.kind, event.restart) {
        (Kind::Shot, _) | (_, Some(Restart::Corner)) => Some(is_on_the_right),
        (Kind::Save, _) | (_, Some(Restart::GoalKick)) => Some(!is_on_the_right),
        _ => None,
    }
}

/// What at least two signs show, if four in five agree.
fn verdict(signs: impl Iterator<Item = bool>) -> Option<bool> {
    let (yes, all) = signs.fold((0, 0), |(yes, all), sign| (yes + usize::from(sign), all + 1));
    let agreed = [true, false].into_iter().zip([yes, all - yes]);
    agreed.into_iter().find(|&(_, count)| count >= 2 && 5 * count >= 4 * all).map(|one| one.0)
}

/// Rotates the events of teams that attack to the left. Either each event is as its own team sees
/// it, or all of a period's are on one pitch, where the teams attack opposite ends.
pub fn settle(events: &mut [Event], left_to_right: bool) -> Result<()> {
    let of_side = |events: &[Event], side: Side| {
        verdict(events.iter().filter(|event| event.side == side).filter_map(points_right))
    };
    let has_no_direction = events
        .iter()
        .flat_map(|event| [event.start, event.end])
        .flatten()
        .all(|at| at == at.rotated());
    if has_no_direction
        || (0..2).all(|side| of_side(events, side) == Some(true) && !turns(events, side))
    {
        return Ok(());
    }
    for period in events.chunk_by_mut(|a, b| a.period == b.period) {
        let signs =
            period.iter().filter_map(|event| Some(points_right(event)? == (event.side == 0)));
        let shares_a_pitch = verdict(turnover_signs(period));
        let is_on_one_pitch = shares_a_pitch.unwrap_or(
            matches!([0, 1].map(|side| of_side(period, side)), [Some(a), Some(b)] if a != b),
        );
        let going_left = match verdict(signs).filter(|_| is_on_one_pitch) {
            Some(first_goes_right) => Side::from(first_goes_right),
            None if left_to_right || shares_a_pitch == Some(false) => continue,
            None => bail!(fault!(
                "period {} does not show which way the teams attack", period[0].period;
                "save the frame with every team attacking to the right (kloppy's ACTION_EXECUTING_TEAM, socceraction's play_left_to_right), and set `data.left_to_right = true`"
            )),
        };
        for event in period.iter_mut().filter(|event| event.side == going_left) {
            let rotated = |at: Point| at.rotated().rounded();
            (event.start, event.end) = (event.start.map(rotated), event.end.map(rotated));
        }
    }
    Ok(())
}

/// Whether a team attacks to the left in some period.
fn turns(events: &[Event], side: Side) -> bool {
    events.chunk_by(|a, b| a.period == b.period).any(|period| {
        verdict(period.iter().filter(|event| event.side == side).filter_map(points_right))
            == Some(false)
    })
}
