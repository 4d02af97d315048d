//! Where the ball is lost, and who wins it.

use super::clock::MAX_SILENCE_S;
use super::{Changes, Hold};
use crate::events::{Event, Kind, Match, PlayerIndex, Point};

#[derive(Clone, Copy)]
pub struct Failure {
    pub event: usize,
    pub loser: PlayerIndex,
    /// As the loser sees it.
    pub place: Option<Point>,
    pub is_pass: bool,
}

/// Both teams' failures, in order. `holds` are by the in-play clock if all changes count.
pub fn failures(game: &Match, holds: &[Hold], changes: Changes) -> Vec<Failure> {
    let failed_passes = game.events.iter().enumerate().filter_map(|(event, pass)| {
        let has_failed = pass.kind == Kind::Pass && pass.success == Some(false);
        let loser = pass.player.filter(|_| has_failed)?;
        Some(Failure { event, loser, place: pass.start, is_pass: true })
    });
    let losses = holds.iter().filter(|hold| changes == Changes::All && hands_over(game, hold));
    let losses = losses.map(|hold| {
        let last = &game.events[hold.event];
        let place = if last.player == Some(hold.player) { last.start } else { hold.place };
        Failure { event: hold.event, loser: hold.player, place, is_pass: false }
    });
    let mut failures: Vec<Failure> = failed_passes.chain(losses).collect();
    failures.sort_by_key(|failure| failure.event);
    failures
}

/// Whether a hold ends without a pass, and the opponents have the ball next.
pub fn hands_over(game: &Match, hold: &Hold) -> bool {
    let last = &game.events[hold.event];
    let is_his_pass = last.kind == Kind::Pass && last.player == Some(hold.player);
    !is_his_pass
        && until_next_action(game, hold.event)
            .and_then(<[Event]>::last)
            .is_some_and(|next| next.side != game.players[hold.player].side)
}

/// The opponent who has the ball next, unless play stops first.
pub fn winner(game: &Match, failure: &Failure) -> Option<PlayerIndex> {
    let (next, between) = until_next_action(game, failure.event)?.split_last()?;
    let is_in_play = next.restart.is_none()
        && game.events[failure.event].goal_for().is_none()
        && !between.iter().any(|event| event.kind.stops_play());
    next.player.filter(|_| is_in_play && next.side != game.players[failure.loser].side)
}

/// The events after one, up to and with the next action on the ball, unless the period ends first
/// or events are missing.
fn until_next_action(game: &Match, event: usize) -> Option<&[Event]> {
    let (from, later) = (&game.events[event], &game.events[event + 1..]);
    let found = later.iter().position(|event| event.kind.is_on_the_ball())?;
    let next = &later[found];
    let follows = next.restart.is_some() || next.seconds - from.seconds <= MAX_SILENCE_S;
    (next.period == from.period && follows).then(|| &later[..=found])
}
