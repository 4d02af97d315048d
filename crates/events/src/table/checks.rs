//! Signs that a table has other units or directions than it should, blank columns, or rows twice.

use anyhow::{Result, ensure};

use crate::draft::Draft;
use crate::{Event, Flank, Kind, PITCH_LENGTH_M, PITCH_WIDTH_M, Point, Restart, fault};

const METRES: &str =
    "give metres from a corner of a 105 × 68 pitch, with y = 0 on the attacker's left";
/// How far off the pitch a ball that goes out may be recorded.
const MARGIN_M: f64 = 3.0;
/// With fewer events than this, a match may be an excerpt that stays in one place.
const ENOUGH_EVENTS: usize = 100;
/// With fewer signs than this, a majority of them may be chance.
const ENOUGH_SIGNS: usize = 12;

pub fn on_pitch(point: Point) -> Result<Point> {
    let fits = |value: f64, size: f64| (-MARGIN_M..=size + MARGIN_M).contains(&value);
    ensure!(
        fits(point.x, PITCH_LENGTH_M) && fits(point.y, PITCH_WIDTH_M),
        fault!(
            "({}, {}) is off the pitch, so the coordinates may be on a provider's grid", point.x, point.y;
            "{METRES}"
        )
    );
    Ok(point)
}

pub fn check_match(draft: &Draft) -> Result<()> {
    let events = &draft.game.events;
    for period in events.chunk_by(|a, b| a.period == b.period) {
        if period.len() >= ENOUGH_EVENTS {
            check_scales(period)?;
        }
        check_direction(period)?;
        check_halves(period)?;
    }
    let passes: Vec<&Event> = events.iter().filter(|event| event.kind == Kind::Pass).collect();
    check_outcomes(&passes)?;
    if passes.len() >= ENOUGH_EVENTS {
        check_blanks(&passes)?;
        check_doubles(&passes)?;
    }
    check_flanks(draft)
}

/// A blank `air` would make every pass a ground pass.
pub fn check_heights(draft: &Draft, is_blank: bool) -> Result<()> {
    let passes = draft.game.events.iter().filter(|event| event.kind == Kind::Pass);
    ensure!(
        !is_blank || passes.count() < ENOUGH_EVENTS,
        fault!("column `air` is blank"; "fill it in or, if the heights are not known, remove it")
    );
    Ok(())
}

/// Providers leave under one outcome in fifty unknown.
fn check_outcomes(passes: &[&Event]) -> Result<()> {
    const ENOUGH_BLANKS: usize = 5;
    const MAX_SHARE_UNKNOWN: f64 = 0.08;
    let count = |outcome| passes.iter().filter(|pass| pass.success == outcome).count();
    let (all, blank) = (passes.len(), count(None));
    let is_one_sided = count(Some(true)).min(count(Some(false))) == 0;
    let is_too_many = all >= ENOUGH_EVENTS && blank as f64 > MAX_SHARE_UNKNOWN * all as f64;
    ensure!(
        !(is_too_many || (is_one_sided && blank >= ENOUGH_BLANKS)),
        fault!(
            "`success` is blank for {blank} of its {all} passes";
            "write true for a pass that arrives and false for one that fails; blank means unknown"
        )
    );
    Ok(())
}

fn check_blanks(passes: &[&Event]) -> Result<()> {
    let share = |has: fn(&Event) -> bool| {
        passes.iter().filter(|pass| has(pass)).count() as f64 / passes.len() as f64
    };
    ensure!(
        share(|pass| pass.restart.is_some()) > 0.0,
        fault!(
            "`restart` is blank for all of its {} passes, so dead-ball time would count as time on the ball", passes.len();
            "mark its throw-ins, goal kicks, corners, free kicks and kick-offs"
        )
    );
    for (column, share) in
        [("player", share(|pass| pass.player.is_some())), ("x", share(|pass| pass.start.is_some()))]
    {
        ensure!(share > 0.25, fault!("`{column}` is blank for most of its passes"; "fill it in"));
    }
    Ok(())
}

/// Exact copies are gone by now. These were pasted twice, and changed in between.
fn check_doubles(passes: &[&Event]) -> Result<()> {
    const MAX_SHARE: f64 = 0.2;
    let moment = |pass: &Event| (pass.period, pass.seconds, pass.side, pass.player);
    let doubles = passes.windows(2).filter(|pair| moment(pair[0]) == moment(pair[1])).count();
    ensure!(
        doubles as f64 <= MAX_SHARE * passes.len() as f64,
        fault!(
            "{doubles} passes have the same time and player as the one before, so rows may be there twice";
            "keep one copy of each row, and give times to the second or finer"
        )
    );
    Ok(())
}

/// Every kick-off but a period's first follows a goal.
fn check_halves(period: &[Event]) -> Result<()> {
    const LONGEST_HALF_S: f64 = 4800.0;
    const HALF_TIME_S: std::ops::Range<f64> = 2600.0..4200.0;
    let mut plays =
        period.iter().filter(|event| event.kind == Kind::Pass || event.goal_for().is_some());
    let Some(mut previous) = plays.next() else { return Ok(()) };
    let is_long = period[period.len() - 1].seconds > LONGEST_HALF_S;
    for event in plays {
        let starts_a_half =
            event.restart == Some(Restart::KickOff) && previous.goal_for().is_none();
        ensure!(
            !(starts_a_half && is_long && HALF_TIME_S.contains(&event.seconds)),
            fault!(
                "period {} holds two halves, the second from {} s", event.period, event.seconds;
                "give the second half its own `period`"
            )
        );
        previous = event;
    }
    Ok(())
}

fn check_scales(period: &[Event]) -> Result<()> {
    const MIN_SECONDS_PER_EVENT: f64 = 0.3;
    let span = |value: fn(&Event) -> Option<f64>| {
        let values = || period.iter().filter_map(value);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let (along, across) = (span(|event| Some(event.start?.x)), span(|event| Some(event.start?.y)));
    ensure!(
        along > PITCH_LENGTH_M / 3.0 && across > PITCH_WIDTH_M / 3.0,
        fault!(
            "period {} is played within {:.1} × {:.1} m", period[0].period, along.max(0.0), across.max(0.0);
            "{METRES}"
        )
    );
    let seconds = span(|event| Some(event.seconds));
    ensure!(
        seconds > MIN_SECONDS_PER_EVENT * period.len() as f64,
        fault!(
            "period {} has {} events in {seconds:.1} seconds", period[0].period, period.len();
            "give `seconds` in seconds, not minutes"
        )
    );
    Ok(())
}

/// Whoever wins a failed pass does so where it ends, which he sees rotated. For each such turnover,
/// whether it is instead given as the passer sees it.
pub fn turnover_signs(period: &[Event]) -> impl Iterator<Item = bool> {
    period.windows(2).filter_map(|pair| {
        let (end, start) = pair[0].end.zip(pair[1].start)?;
        let is_turnover = pair[0].side != pair[1].side && pair[1].restart.is_none();
        is_turnover.then(|| start.distance(end) < start.distance(end.rotated()))
    })
}

/// Turnovers and shots show which way the teams play.
fn check_direction(period: &[Event]) -> Result<()> {
    let turnovers = turnover_signs(period);
    let shots = period.iter().filter(|event| event.kind == Kind::Shot);
    let shots = shots.filter_map(|shot| Some(shot.start?.x < Point::CENTRE_SPOT.x));
    ensure!(
        !are_mostly_wrong(turnovers) && !are_mostly_wrong(shots),
        fault!(
            "in period {} the teams do not both attack towards x = 105", period[0].period;
            "give each event as its own team sees it, attacking from left to right"
        )
    );
    Ok(())
}

fn check_flanks(draft: &Draft) -> Result<()> {
    let starters =
        draft.sheets.iter().filter_map(|sheets| sheets.first()).flat_map(|sheet| &sheet.players);
    let mut flanks = vec![Flank::Centre; draft.game.players.len()];
    let labels = draft.labels.iter().rev().map(|label| (label.player, label.position));
    for (player, position) in labels.chain(starters.copied()) {
        flanks[player] = position.map_or(flanks[player], |position| position.flank());
    }
    let wrong_side = draft.game.events.iter().filter_map(|event| {
        let is_left = event.start?.y < Point::CENTRE_SPOT.y;
        let flank = flanks[event.player?];
        (flank != Flank::Centre).then_some(is_left != (flank == Flank::Left))
    });
    ensure!(
        draft.game.events.len() < ENOUGH_EVENTS || !are_mostly_wrong(wrong_side),
        fault!(
            "left-sided players have the ball on the right";
            "y = 0 is on the attacker's left, so replace y by 68 − y"
        )
    );
    Ok(())
}

fn are_mostly_wrong(signs: impl Iterator<Item = bool>) -> bool {
    let (wrong, all) =
        signs.fold((0, 0), |(wrong, all), sign| (wrong + usize::from(sign), all + 1));
    all >= ENOUGH_SIGNS && 3 * wrong > 2 * all
}
