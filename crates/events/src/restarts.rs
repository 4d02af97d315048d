//! What the restarts of a match show, or leave to be worked out.

use super::{Event, Kind, Match, Point, Restart};

pub fn infer_kick_offs_and_heights(events: &mut [Event]) {
    mark_kick_offs(events);
    infer_heights(events);
}

/// A kick-off may be logged as a plain pass, or be lost in a replay.
fn mark_kick_offs(events: &mut [Event]) {
    const NEAR_THE_SPOT_M: f64 = 6.0;
    let (mut period, mut is_due) = (0, false);
    for event in events {
        is_due |= std::mem::replace(&mut period, event.period) != event.period;
        if is_due && event.kind.is_on_the_ball() {
            is_due = false;
            if event.start.is_some_and(|at| at.distance(Point::CENTRE_SPOT) < NEAR_THE_SPOT_M) {
                event.restart = event.restart.or(Some(Restart::KickOff));
            }
        }
        is_due |= event.goal_for().is_some();
    }
}

/// Gives a height to the passes whose reader has marked it as inferred.
fn infer_heights(events: &mut [Event]) {
    for event in events.iter_mut().filter(|event| event.inferred.air) {
        event.air = event.is_long_kick();
    }
}

/// Some sources log an own goal as a goal by its scorer. It comes from his own half, and his team
/// kicks off next. If the period ends first, it comes from his own penalty area.
pub fn mark_own_goals(game: &mut Match) {
    const PENALTY_AREA_M: f64 = 16.5;
    if game.official_score == Some(game.score()) {
        return;
    }
    for index in 0..game.events.len() {
        let goal = game.events[index];
        let is_goal = goal.kind == Kind::Shot && goal.success == Some(true);
        let Some(start) = goal.start.filter(|_| is_goal) else { continue };
        let later = game.events[index + 1..].iter().take_while(|next| next.period == goal.period);
        let is_own = match later.into_iter().find(|next| next.kind == Kind::Pass) {
            Some(kick_off) => kick_off.side == goal.side && start.x < Point::CENTRE_SPOT.x,
            None => start.x < PENALTY_AREA_M,
        };
        if is_own {
            let event = &mut game.events[index];
            (event.kind, event.success, event.inferred.success) = (Kind::OwnGoal, None, true);
        }
    }
}
