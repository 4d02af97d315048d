//! Opta events, whose codes are the same in the F24 and MA3 feeds, and in WhoScored's copy.

mod codes;
pub mod f24;
mod heading;
mod lineups;
pub mod ma3;
mod slots;
pub mod whoscored;

use anyhow::{Context, Result, bail};
use serde::Deserialize;

use super::{clock_seconds, to_milliseconds};
use crate::draft::{Draft, unused};
use crate::{Event, Grid, Kind, Point, Provider, Restart, SHOOT_OUT, period_start_s, restarts};
use codes::{code, qualifier};

/// Fields have their names in MA3's JSON, and those in F24's and MA3's XML as aliases.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(alias = "@id")]
    id: u64,
    /// Counts one team's events.
    #[serde(alias = "@event_id", alias = "@eventId")]
    event_id: u32,
    #[serde(alias = "@type_id", alias = "@typeId")]
    type_id: u16,
    #[serde(alias = "@period_id", alias = "@periodId")]
    period_id: u8,
    #[serde(alias = "@min", alias = "@timeMin")]
    time_min: u16,
    #[serde(alias = "@sec", alias = "@timeSec")]
    time_sec: u16,
    /// Empty in WhoScored's copy.
    #[serde(alias = "@timestamp", alias = "@timeStamp")]
    time_stamp: String,
    #[serde(alias = "@team_id", alias = "@contestantId")]
    contestant_id: String,
    #[serde(alias = "@player_id", alias = "@playerId")]
    player_id: Option<String>,
    #[serde(alias = "@playerName", alias = "@player_name")]
    player_name: Option<String>,
    #[serde(alias = "@outcome")]
    outcome: Option<u8>,
    #[serde(alias = "@x")]
    x: f64,
    #[serde(alias = "@y")]
    y: f64,
    #[serde(alias = "Q", default)]
    qualifier: Vec<Qualifier>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Qualifier {
    #[serde(alias = "@qualifier_id", alias = "@qualifierId")]
    qualifier_id: u16,
    #[serde(alias = "@value")]
    value: Option<String>,
}

const BEFORE_THE_MATCH: u8 = 16;

impl Record {
    fn has(&self, id: u16) -> bool {
        self.qualifier.iter().any(|one| one.qualifier_id == id)
    }

    fn value(&self, id: u16) -> Option<&str> {
        self.qualifier.iter().find(|one| one.qualifier_id == id)?.value.as_deref()
    }

    /// Player 0 is nobody.
    fn player(&self) -> Option<&str> {
        self.player_id.as_deref().filter(|id| !["", "0"].contains(id))
    }

    fn won(&self) -> bool {
        self.outcome == Some(1)
    }

    /// Seconds since midnight. F24 writes 98 ms as `.98`, and MA3, which ends in `Z`, as `.098`.
    fn stamp_s(&self) -> Result<f64> {
        let time = self.time_stamp.split_once('T').map_or(&*self.time_stamp, |(_, time)| time);
        match (time.strip_suffix('Z'), time.split_once('.')) {
            (None, Some((whole, ms))) => clock_seconds(&format!("{whole}.{ms:0>3}")),
            (ma3, _) => clock_seconds(ma3.unwrap_or(time)),
        }
    }
}

/// `id` is the match's, if the feed gives it.
fn draft(provider: Provider, id: Option<String>, records: &[Record]) -> Result<Draft> {
    let first = records.first().context("there are no events")?;
    let mut draft = Draft::new(provider, id.unwrap_or_else(|| first.id.to_string()));
    let mut ordered: Vec<&Record> = records.iter().collect();
    ordered.sort_by_key(|one| {
        (one.period_id != BEFORE_THE_MATCH, one.period_id, one.time_min, one.time_sec)
    });
    for period in ordered.chunk_by(|a, b| a.period_id == b.period_id) {
        let whistle =
            period.iter().find(|record| record.type_id == code::START).unwrap_or(&period[0]);
        let place = |record: &Record| format!("event {}", record.id);
        let time = |&record| Ok((seconds(record, whistle).with_context(|| place(record))?, record));
        let mut timed = period.iter().map(time).collect::<Result<Vec<(f64, &Record)>>>()?;
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (seconds, record) in timed {
            add(&mut draft, seconds, record, period).with_context(|| place(record))?;
        }
    }
    restarts::infer_kick_offs_and_heights(&mut draft.game.events);
    Ok(draft)
}

/// Seconds into the period: by the time stamp, which is finer, unless the event was entered late
/// and the stamp is at odds with its minute and second.
fn seconds(record: &Record, whistle: &Record) -> Result<f64> {
    const DAY_S: f64 = 86_400.0;
    const AGREEMENT_S: f64 = 1.5;
    let Some(start_s) = period_start_s(record.period_id) else { return Ok(0.0) };
    let by_clock = 60.0 * f64::from(record.time_min) + f64::from(record.time_sec) - start_s;
    if record.time_stamp.is_empty() {
        return Ok(by_clock.max(0.0));
    }
    let by_stamp = (record.stamp_s()? - whistle.stamp_s()?).rem_euclid(DAY_S);
    let agree = (by_stamp - (by_clock + 0.5)).abs() <= AGREEMENT_S;
    Ok(if agree { to_milliseconds(by_stamp) } else { by_clock.max(0.0) })
}

fn add(draft: &mut Draft, seconds: f64, record: &Record, period: &[&Record]) -> Result<()> {
    let side = draft.side(&record.contestant_id, "")?;
    let name = record.player_name.as_deref().unwrap_or_default();
    let player = record.player().map(|id| draft.player(side, id, name)).transpose()?;
    lineups::follow(draft, side, record, period)?;
    let kind = match kind_of(record) {
        Ok(Kind::Withdrawal) if lineups::returns(record, period) => Err(unused::LINEUP),
        kind => kind,
    };
    let kind = match kind {
        Ok(kind) => kind,
        Err(reason) => {
            draft.leave_unused(reason);
            return Ok(());
        }
    };
    let mut event = Event { player, ..Event::new(record.period_id, seconds, side, kind) };
    if (record.x, record.y) != (0.0, 0.0) {
        event.start = Some(Grid::OPTA.point(record.x, record.y)?);
    }
    if matches!(kind, Kind::Pass | Kind::Shot) {
        event.restart = restart_of(record);
    }
    if matches!(kind, Kind::Pass | Kind::Clearance) {
        event.end = end_of(record)?;
    }
    event.air =
        kind == Kind::Pass && (record.has(qualifier::CHIPPED) || record.has(qualifier::LAUNCH));
    // Opta gives no height to a goal kick, or to a keeper's kick from his hands.
    event.inferred.air = kind == Kind::Pass
        && !event.air
        && (record.has(qualifier::GOAL_KICK) || record.has(qualifier::FROM_HANDS));
    event.success = match kind {
        Kind::Pass if record.type_id == code::OFFSIDE_PASS => Some(false),
        Kind::Pass | Kind::TakeOn | Kind::Duel => record.outcome.map(|_| record.won()),
        Kind::Shot => Some(record.type_id == code::GOAL),
        _ => None,
    };
    draft.push(event)
}

/// The kind of event, or why it is none.
fn kind_of(record: &Record) -> Result<Kind, &'static str> {
    use code::*;
    Ok(match record.type_id {
        DELETED => return Err(unused::DELETED),
        TEAM_SET_UP | FORMATION_CHANGE | PLAYER_OFF | PLAYER_ON | PLAYER_RETURNS => {
            return Err(unused::LINEUP);
        }
        _ if record.period_id == SHOOT_OUT => return Err(unused::SHOOT_OUT),
        _ if period_start_s(record.period_id).is_none() => return Err(unused::NOT_PLAY),
        PASS | OFFSIDE_PASS => Kind::Pass,
        TAKE_ON => Kind::TakeOn,
        GOAL if record.has(qualifier::OWN_GOAL) => Kind::OwnGoal,
        MISS..=GOAL => Kind::Shot,
        CLEARANCE => Kind::Clearance,
        INTERCEPTION | RECOVERY | KEEPER_PICK_UP | CLAIM => Kind::Recovery,
        TACKLE | AERIAL | FIFTY_FIFTY => Kind::Duel,
        DISPOSSESSED => Kind::Dispossessed,
        BALL_TOUCH if !record.won() => Kind::Miscontrol,
        BALL_TOUCH | BLOCKED_PASS => Kind::Block,
        SAVE if record.has(qualifier::OUTFIELD_BLOCK) => Kind::Block,
        SAVE | PUNCH | SMOTHER | KEEPER_SWEEPER => Kind::Save,
        FOUL if record.won() => Kind::FoulWon,
        FOUL => Kind::Foul,
        OUT | CORNER_AWARDED if record.won() => return Err(unused::MIRROR),
        OUT | CORNER_AWARDED => Kind::BallOut,
        CHALLENGE | OFFSIDE_PROVOKED => return Err(unused::MIRROR),
        CARD if record.has(qualifier::RED_CARD) || record.has(qualifier::SECOND_YELLOW) => {
            Kind::RedCard
        }
        PLAYER_RETIRED => Kind::Withdrawal,
        START_DELAY => Kind::Stoppage,
        END => Kind::PeriodEnd,
        CARD | START | END_DELAY | ATTEMPTED_TACKLE => return Err(unused::OFF_THE_BALL),
        _ => return Err(unused::OTHER_TYPE),
    })
}

fn restart_of(record: &Record) -> Option<Restart> {
    record.qualifier.iter().find_map(|one| match one.qualifier_id {
        qualifier::KICK_OFF => Some(Restart::KickOff),
        qualifier::THROW_IN => Some(Restart::ThrowIn),
        qualifier::GOAL_KICK => Some(Restart::GoalKick),
        qualifier::CORNER => Some(Restart::Corner),
        qualifier::FREE_KICK | qualifier::FREE_KICK_SHOT => Some(Restart::FreeKick),
        qualifier::PENALTY => Some(Restart::Penalty),
        _ => None,
    })
}

fn end_of(record: &Record) -> Result<Option<Point>> {
    match [qualifier::END_X, qualifier::END_Y].map(|id| record.value(id).map(str::parse::<f64>)) {
        [Some(Ok(x)), Some(Ok(y))] => Grid::OPTA.point(x, y).map(Some),
        [None, None] => Ok(None),
        _ => bail!("its end point is not two numbers"),
    }
}
