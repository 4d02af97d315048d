//! Who is on the pitch, when a provider gives substitutions only to the minute, or not at all.

use anyhow::{Result, bail};

use super::ELEVEN;
use crate::events::draft::{Draft, Fixture, Sheet};
use crate::events::{Event, Kind, Match, PlayerIndex, Side, period_start_s};

/// Longer stops than this, half-time among them, are no more likely to hold a substitution.
const LONG_STOP_S: f64 = 90.0;
/// So many of a player's events may be the provider's slips.
const STRAY_EVENTS: usize = 3;

/// A change of players just before an event.
struct Swap {
    event: usize,
    off: Option<PlayerIndex>,
    on: Option<PlayerIndex>,
}

/// Fields the match file's starters and substitutes, for each side that has no sheets yet.
pub fn follow_fixture(draft: &mut Draft, fixture: &Fixture) -> Result<()> {
    for (side, team) in fixture.teams.iter().enumerate() {
        if !draft.sheets[side].is_empty() || team.starters.is_empty() {
            continue;
        }
        let mut enrol = |id: &String| draft.player(side, id, "");
        let starters = team.starters.iter().map(&mut enrol).collect::<Result<Vec<_>>>()?;
        let mut changes = Vec::new();
        for change in &team.changes {
            let [off, on] = [&change.off, &change.on].map(|id| id.as_ref().map(&mut enrol));
            changes.push((change.minute, off.transpose()?, on.transpose()?));
        }
        let game = &draft.game;
        let seen = appearances(game);
        let swaps = changes.into_iter().filter_map(|(minute, off, on)| {
            let is_in_the_events = on.is_none() && off.is_some_and(|off| departs(game, off));
            let earliest = off.and_then(|off| seen[off].last()).map_or(0, |last| last + 1);
            let latest = on.and_then(|on| seen[on].first().copied()).unwrap_or(game.events.len());

            let event =
                likeliest_stop(&game.events, earliest, latest, Some(middle_of_minute_s(minute)));
            (!is_in_the_events).then_some(Swap { event, off, on })
        });
        let mut swaps: Vec<Swap> = swaps.collect();
        let unlisted_comes_on = add_unlisted(game, side, &starters, &mut swaps)?;
        draft.sheets[side] = sheets(&starters, swaps, unlisted_comes_on);
    }
    Ok(())
}

/// Takes the first eleven to appear for the starters.
pub fn from_appearances(game: &Match, side: Side) -> Result<Vec<Sheet>> {
    let mut starters = by_first_appearance(game, side, &appearances(game));
    starters.truncate(ELEVEN);
    let mut swaps = Vec::new();
    add_unlisted(game, side, &starters, &mut swaps)?;
    Ok(sheets(&starters, swaps, true))
}

/// Brings on each player who appears in the events but in no list, and says whether any did. He
/// replaces a player who does not appear again: one listed as going off, or else the longest unseen.
fn add_unlisted(
    game: &Match,
    side: Side,
    starters: &[PlayerIndex],
    swaps: &mut Vec<Swap>,
) -> Result<bool> {
    let seen = appearances(game);
    let comes_on = |swaps: &[Swap], player| {
        starters.contains(&player) || swaps.iter().any(|swap| swap.on == Some(player))
    };
    let mut any = false;
    for on in by_first_appearance(game, side, &seen) {
        if comes_on(swaps, on) {
            continue;
        }
        let first = seen[on][0];
        let seen_later =
            |player: PlayerIndex| seen[player].iter().filter(|&&at| at >= first).count();
        let going_off = |player| swaps.iter().find(|swap| swap.off == Some(player));
        let came_on = swaps.iter().filter(|swap| swap.event <= first).filter_map(|swap| swap.on);
        let leaver = (starters.iter().copied().chain(came_on))
            .filter(|&off| {
                going_off(off).is_none_or(|swap| swap.on.is_none()) && !departs(game, off)
            })
            .filter(|&off| seen_later(off) <= STRAY_EVENTS.min(seen[on].len() - 1))
            .min_by_key(|&off| (seen_later(off), going_off(off).is_none(), seen[off].last()));
        match leaver {
            Some(off) => {
                let earliest = seen[off].iter().rfind(|&&at| at < first).map_or(0, |at| at + 1);
                let listed = going_off(off).map(|swap| swap.event).filter(|&event| event <= first);
                let event =
                    listed.unwrap_or_else(|| likeliest_stop(&game.events, earliest, first, None));
                swaps.retain(|swap| swap.off != Some(off));
                swaps.push(Swap { event, off: Some(off), on: Some(on) });
                any = true;
            }
            None if seen[on].len() <= STRAY_EVENTS => {}
            None => bail!(
                "`{}` is a twelfth player on the pitch for {} at {} s in period {}\nhelp: spell each player one way, or list the line-ups",
                game.players[on].name,
                game.teams[side].name,
                game.events[first].seconds,
                game.events[first].period
            ),
        }
    }
    Ok(any)
}

fn by_first_appearance(game: &Match, side: Side, seen: &[Vec<usize>]) -> Vec<PlayerIndex> {
    let appears =
        |&player: &PlayerIndex| game.players[player].side == side && !seen[player].is_empty();
    let mut players: Vec<PlayerIndex> = (0..game.players.len()).filter(appears).collect();
    players.sort_by_key(|&player| seen[player][0]);
    players
}

/// For each player, the events that show him on the pitch. Fouls and cards do not, since the bench
/// gets them too.
fn appearances(game: &Match) -> Vec<Vec<usize>> {
    let mut seen = vec![Vec::new(); game.players.len()];
    for (index, event) in game.events.iter().enumerate() {
        if event.kind.is_on_the_ball() || event.kind.is_contest() {
            event.player.into_iter().chain(event.receiver).for_each(|who| seen[who].push(index));
        }
    }
    seen
}

fn departs(game: &Match, player: PlayerIndex) -> bool {
    let mut his_events = game.events.iter().filter(|event| event.player == Some(player));
    his_events.any(|event| matches!(event.kind, Kind::RedCard | Kind::Withdrawal))
}

/// The restart from `earliest` to `latest` that best combines a long stop before it with a time
/// near `clock_s` on the match clock. If those bounds cross, one is a slip, and the clock decides.
fn likeliest_stop(events: &[Event], earliest: usize, latest: usize, clock_s: Option<f64>) -> usize {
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

fn sheets(starters: &[PlayerIndex], mut swaps: Vec<Swap>, players_inferred: bool) -> Vec<Sheet> {
    let players = starters.iter().map(|&player| (player, None)).collect();
    let mut sheets = vec![Sheet { players, players_inferred, ..Sheet::default() }];
    swaps.sort_by_key(|swap| swap.event);
    for Swap { event, off, on } in swaps {
        let mut sheet = Sheet { from: event, ..sheets[sheets.len() - 1].clone() };
        let place_of = |who| sheet.players.iter().position(|&(player, _)| Some(player) == who);
        match (place_of(off), on.filter(|_| place_of(on).is_none())) {
            (Some(place), Some(on)) => sheet.players[place].0 = on,
            (Some(place), None) => drop(sheet.players.remove(place)),
            (None, _) => continue,
        }
        sheets.push(sheet);
    }
    sheets
}
