//! Signs that a flat table uses other units or directions than it should.

use anyhow::{Result, ensure};

use crate::events::draft::Draft;
use crate::events::{Event, Flank, Kind, PITCH_LENGTH_M, PITCH_WIDTH_M, Point};

const METRES: &str =
    "help: give metres from a corner of a 105 × 68 pitch, with y = 0 on the attacker's left";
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
        "({}, {}) is off the pitch, so the coordinates may be on a provider's grid\n{METRES}",
        point.x,
        point.y
    );
    Ok(point)
}

/// A date that starts with its year, since other orders are ambiguous.
pub fn iso_date(text: &str) -> Result<String> {
    let mut parts = text.split(['-', '/', '.', ' ', 'T']).map(|part| part.parse::<u32>().ok());
    match [(); 3].map(|()| parts.next().flatten()) {
        [Some(year @ 1800..=9999), Some(month @ 1..=12), Some(day @ 1..=31)] => {
            Ok(format!("{year}-{month:02}-{day:02}"))
        }
        _ => anyhow::bail!(
            "`{text}` in column `date` is not year-month-day\nhelp: write dates as 2024-08-31"
        ),
    }
}

pub fn check_match(draft: &Draft) -> Result<()> {
    let events = &draft.game.events;
    for period in events.chunk_by(|a, b| a.period == b.period) {
        if period.len() >= ENOUGH_EVENTS {
            check_scales(period)?;
        }
        check_direction(period)?;
    }
    check_flanks(draft)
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
        "period {} is played within {:.1} × {:.1} m\n{METRES}",
        period[0].period,
        along.max(0.0),
        across.max(0.0)
    );
    let seconds = span(|event| Some(event.seconds));
    ensure!(
        seconds > MIN_SECONDS_PER_EVENT * period.len() as f64,
        "period {} has {} events in {seconds:.1} seconds\nhelp: give `seconds` in seconds, not minutes",
        period[0].period,
        period.len()
    );
    Ok(())
}

/// Whoever wins a failed pass does so where it ends, which he sees rotated. Shots
/// show which way the team plays.
fn check_direction(period: &[Event]) -> Result<()> {
    let turnovers = period.windows(2).filter_map(|pair| {
        let (end, start) = pair[0].end.zip(pair[1].start)?;
        let is_turnover = pair[0].side != pair[1].side && pair[1].restart.is_none();
        is_turnover.then(|| start.distance(end) < start.distance(end.rotated()))
    });
    let shots = period.iter().filter(|event| event.kind == Kind::Shot);
    let shots = shots.filter_map(|shot| Some(shot.start?.x < Point::CENTRE_SPOT.x));
    ensure!(
        !are_mostly_wrong(turnovers) && !are_mostly_wrong(shots),
        "in period {} the teams do not both attack towards x = 105\nhelp: give each event as its own team sees it, attacking from left to right",
        period[0].period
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
        "left-sided players have the ball on the right\nhelp: y = 0 is on the attacker's left, so replace y by 68 − y"
    );
    Ok(())
}

fn are_mostly_wrong(signs: impl Iterator<Item = bool>) -> bool {
    let (wrong, all) =
        signs.fold((0, 0), |(wrong, all), sign| (wrong + usize::from(sign), all + 1));
    all >= ENOUGH_SIGNS && 3 * wrong > 2 * all
}
