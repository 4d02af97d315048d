//! Receivers for providers that name none.

use super::{Event, Kind, PlayerIndex};

/// How long after a pass its receiver's first action may come.
const MAX_WAIT_S: f64 = 20.0;

/// Gives each completed pass that has no receiver to the team-mate who next has or contests the ball.
pub fn infer_receivers(events: &mut [Event]) {
    for index in 0..events.len() {
        if events[index].is_completed_pass() && events[index].receiver.is_none() {
            let receiver = receiver_of(&events[index], &events[index + 1..]);
            events[index].receiver = receiver;
            events[index].inferred.receiver = receiver.is_some();
        }
    }
}

fn receiver_of(pass: &Event, later: &[Event]) -> Option<PlayerIndex> {
    let mut same_move = later.iter().take_while(|event| {
        let opponents_have_it = event.side != pass.side
            && matches!(event.kind, Kind::Pass | Kind::Shot | Kind::Carry | Kind::Clearance);
        event.period == pass.period
            && event.seconds - pass.seconds <= MAX_WAIT_S
            && event.restart.is_none()
            && !opponents_have_it
    });
    let next = same_move.find(|event| {
        let is_at_the_ball = event.kind.is_on_the_ball()
            || event.kind.is_contest()
            || matches!(event.kind, Kind::FoulWon | Kind::Foul);
        event.side == pass.side && is_at_the_ball
    })?;
    next.player.filter(|&player| Some(player) != pass.player)
}
