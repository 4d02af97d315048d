//! When a substitution was made, if a provider gives it only to the minute, or not at all.

use anyhow::Result;

use crate::draft::{Draft, Fixture, Sheet, Swap};
use crate::{Event, Match, PlayerIndex, period_start_s};

/// Longer stops than this, half-time among them, are no more likely to hold a substitution.
const LONG_STOP_S: f64 = 90.0;

/// Fields the match file's starters and substitutes, for each side that has no sheets yet.
pub fn follow_fixture(draft: &mut Draft, fixture: &Fixture) -> Result<()> {
    for (side, team) in fixture.teams.iter().enumerate() {
        if !draft.sheets[side].is_empty() || (team.starters.is_empty() && team.changes.is_empty()) {
            continue;
        }
        let mut enrol = |id: &String| draft.player(side, id, "");
        let starters = team.starters.iter().map(|id| Ok((enrol(id)?, None)));
        let players = starters.collect::<Result<_>>()?;
        let mut changes = Vec::new();
        for change in &team.changes {
            let [off, on] = [&change.off, &change.on].map(|id| id.as_ref().map(&mut enrol));
            changes.push((change, off.transpose()?, on.transpose()?));
        }
        let game = &draft.game;
        let seen = appearances(game);
        let swaps = changes.into_iter().filter_map(|(change, off, on)| {
            let is_in_the_events = on.is_none() && off.is_some_and(|off| departs(game, off));
            let earliest = off.and_then(|off| seen[off].last()).map_or(0, |last| last + 1);
            let latest = on.and_then(|on| seen[on].first().copied()).unwrap_or(game.events.len());
            let clock_s = Some(middle_of_minute_s(change.minute));
            let event = likeliest_stop(&game.events, earliest, latest, clock_s);
            (!is_in_the_events).then_some(Swap {
                event,
                off,
                on,
                is_dismissal: change.is_dismissal,
            })
        });
        draft.swaps[side] = swaps.collect();
        draft.sheets[side] = vec![Sheet { players, ..Sheet::default() }];
    }
    Ok(())
}

/// For each player, the events that show him on the pitch.
pub fn appearances(game: &Match) -> Vec<Vec<usize>> {
    let mut seen = vec![Vec::new(); game.players.len()];
    for (index, event) in game.events.iter().enumerate() {
        shown_by(event).for_each(|player| seen[player].push(index));
    }
    seen
}

/// The players whom an event shows on the pitch. Fouls and cards show nobody, since the bench gets
/// them too.
pub fn shown_by(event: &Event) -> impl Iterator<Item = PlayerIndex> {
    let is_play = event.kind.is_on_the_ball() || event.kind.is_contest();
    event.player.into_iter().chain(event.receiver).filter(move |_| is_play)
}

fn departs(game: &Match, player: PlayerIndex) -> bool {
    let mut his_events = game.events.iter().filter(|event| event.player == Some(player));
    his_events.any(|event| event.kind.is_departure())
}

/// The restart from `earliest` to `latest` that best combines a long stop before it with a time
/// near `clock_s` on the match clock. If those bounds cross, one is a slip, and the clock decides.
pub fn likeliest_stop(
    events: &[Event],
    earliest: usize,
    latest: usize,
    clock_s: Option<f64>,
) -> usize {
    let (earliest, latest) =
        if earliest <= latest { (earliest, latest) } else { (0, events.len()) };
    let costs = (earliest.max(1)..events.len().min(latest + 1)).filter_map(|index| {
        let (before, event) = (&events[index - 1], &events[index]);
        let stop_s = if before.period == event.period {
            event.restart.map(|_| (event.seconds - before.seconds).min(LONG_STOP_S))?
        } else {
            LONG_STOP_S
        };
        // First-half stoppage time is all minute 45.
        let stopped_at_s = if event.period == 1 { middle_of_minute_s(45) } else { f64::INFINITY };
        let time_s = (period_start_s(event.period)? + event.seconds).min(stopped_at_s);
        Some((clock_s.map_or(0.0, |clock_s| (time_s - clock_s).abs()) - stop_s, index))
    });
    costs.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(latest, |(_, index)| index)
}

fn middle_of_minute_s(minute: u32) -> f64 {
    60.0 * f64::from(minute) - 30.0
}
