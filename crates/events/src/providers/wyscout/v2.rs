//! Wyscout v2 events: one array for a league, or one file for a match.

use anyhow::{Context, Result};
use arrayvec::ArrayVec;
use serde::Deserialize;

use super::{GOAL_KICK_SPOT, Place, SHOOT_OUT, enrol, period_of};
use crate::draft::{Contents, Draft, unused};
use crate::providers::json::{Loose, Number};
use crate::providers::to_milliseconds;
use crate::{Event, Kind, Restart};

/// Far more than any real event has.
const MAX_TAGS: usize = 24;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    id: u64,
    match_id: u64,
    team_id: u64,
    player_id: i64,
    match_period: &'a str,
    event_sec: Number,
    /// Some exports leave these two out, and have the codes in the fields for their names.
    event_id: Option<Loose>,
    sub_event_id: Option<Loose>,
    event_name: Option<Loose>,
    sub_event_name: Option<Loose>,
    positions: Places,
    tags: ArrayVec<Tag, MAX_TAGS>,
}

/// The start and the end.
#[derive(Deserialize)]
struct Places(#[serde(default)] Option<Place>, #[serde(default)] Option<Place>);

#[derive(Deserialize)]
struct Tag {
    id: u16,
}

mod tag {
    pub const GOAL: u16 = 101;
    pub const OWN_GOAL: u16 = 102;
    pub const LOST: u16 = 701;
    pub const WON: u16 = 703;
    pub const HIGH: u16 = 801;
    pub const MISSED_BALL: u16 = 1302;
    pub const INTERCEPTION: u16 = 1401;
    pub const RED_CARD: u16 = 1701;
    pub const SECOND_YELLOW: u16 = 1703;
    pub const ACCURATE: u16 = 1801;
    pub const INACCURATE: u16 = 1802;
    pub const BLOCKED: u16 = 2101;
}

/// Sub-event codes, whose tens are the event's code.
mod code {
    pub const AIR_DUEL: u32 = 10;
    pub const LOOSE_BALL_DUEL: u32 = 13;
    pub const FOUL: u32 = 20;
    pub const VIOLENT_FOUL: u32 = 27;
    pub const CORNER: u32 = 30;
    pub const FREE_KICK: u32 = 31;
    pub const FREE_KICK_CROSS: u32 = 32;
    pub const FREE_KICK_SHOT: u32 = 33;
    pub const GOAL_KICK: u32 = 34;
    pub const PENALTY: u32 = 35;
    pub const THROW_IN: u32 = 36;
    pub const KEEPER_LEAVES_LINE: u32 = 40;
    pub const BALL_OUT: u32 = 50;
    pub const WHISTLE: u32 = 51;
    pub const OFFSIDE: u32 = 60;
    pub const ACCELERATION: u32 = 70;
    pub const CLEARANCE: u32 = 71;
    pub const TOUCH: u32 = 72;
    pub const CROSS: u32 = 80;
    pub const HIGH_PASS: u32 = 83;
    pub const LAUNCH: u32 = 84;
    pub const SMART_PASS: u32 = 86;
    pub const REFLEXES: u32 = 90;
    pub const SAVE_ATTEMPT: u32 = 91;
    pub const SHOT: u32 = 100;
}

impl Record<'_> {
    fn has(&self, id: u16) -> bool {
        self.tags.iter().any(|tag| tag.id == id)
    }

    fn verdict(&self, yes: u16, no: u16) -> Option<bool> {
        self.has(yes).then_some(true).or(self.has(no).then_some(false))
    }

    /// Only an offside has no sub-event.
    fn code(&self) -> Result<u32> {
        let number = |id: Option<Loose>, name: Option<Loose>| Some(id.or(name)?.0? as u32);
        let offside = number(self.event_id, self.event_name).map(|event| 10 * event);
        number(self.sub_event_id, self.sub_event_name)
            .or(offside.filter(|&code| code == code::OFFSIDE))
            .context("it has no `subEventId`")
    }
}

pub fn events(text: &str, _: &str) -> Result<Contents> {
    super::read(text, |record: &Record| record.match_id, fill)
}

fn fill(draft: &mut Draft, records: &[Record]) -> Result<()> {
    let time = |record: &Record| Ok((period_of(record.match_period)?, record.event_sec.0));
    let mut follows_a_block = false;
    for ((period, _), record) in super::in_order(records, |record| record.id, time)? {
        add(draft, period, record, follows_a_block)
            .with_context(|| format!("event {}", record.id))?;
        follows_a_block = record.has(tag::BLOCKED);
    }
    infer_success_of_goal_kicks(&mut draft.game.events);
    Ok(())
}

fn add(draft: &mut Draft, period: u8, record: &Record, follows_a_block: bool) -> Result<()> {
    let side = draft.side(itoa::Buffer::new().format(record.team_id), "")?;
    let code = record.code()?;
    let kind = if period == SHOOT_OUT { Err(unused::SHOOT_OUT) } else { kind_of(code, record) };
    let kind = match kind {
        Ok(Kind::Touch | Kind::Recovery) if follows_a_block => Kind::Block,
        Ok(kind) => kind,
        Err(reason) => {
            draft.leave_unused(reason);
            return Ok(());
        }
    };
    let seconds = to_milliseconds(record.event_sec.0.max(0.0));
    let player = enrol(draft, side, record.player_id, "")?;
    let bare = |kind| Event { player, ..Event::new(period, seconds, side, kind) };
    let mut event = Event { restart: restart_of(code), ..bare(kind) };
    event.start = match (code, record.positions.0) {
        (code::GOAL_KICK, _) => Some(GOAL_KICK_SPOT),
        (code::CORNER, Some(place)) => Some(place.point()?),
        (_, Some(place)) => place.recorded()?,
        (_, None) => None,
    };
    if let (Kind::Pass | Kind::Carry | Kind::Clearance, Some(end)) = (kind, record.positions.1) {
        event.end = end.recorded()?;
    }
    event.success = match kind {
        Kind::Pass => record.verdict(tag::ACCURATE, tag::INACCURATE),
        Kind::Shot => Some(record.has(tag::GOAL)),
        Kind::Duel => record.verdict(tag::WON, tag::LOST),
        _ => None,
    };
    if kind == Kind::Pass {
        event.air = matches!(code, code::HIGH_PASS | code::LAUNCH) || record.has(tag::HIGH);
        event.inferred.air = !event.air && matches!(code, code::GOAL_KICK | code::FREE_KICK);
    }
    draft.push(event)?;
    if record.has(tag::OWN_GOAL) {
        draft.push(Event { start: event.start, ..bare(Kind::OwnGoal) })?;
    }
    if record.has(tag::RED_CARD) || record.has(tag::SECOND_YELLOW) {
        draft.push(bare(Kind::RedCard))?;
    }
    Ok(())
}

/// The kind of event, or why it is none.
fn kind_of(code: u32, record: &Record) -> Result<Kind, &'static str> {
    use code::*;
    Ok(match code {
        AIR_DUEL..=LOOSE_BALL_DUEL => Kind::Duel,
        FOUL..=VIOLENT_FOUL => Kind::Foul,
        SHOT | FREE_KICK_SHOT | PENALTY => Kind::Shot,
        CORNER..=THROW_IN if record.has(tag::GOAL) => Kind::Shot,
        CORNER..=THROW_IN | CROSS..=SMART_PASS => Kind::Pass,
        BALL_OUT => Kind::BallOut,
        WHISTLE => Kind::Stoppage,
        OFFSIDE => Kind::Offside,
        ACCELERATION => Kind::Carry,
        CLEARANCE => Kind::Clearance,
        TOUCH if record.has(tag::MISSED_BALL) => Kind::Miscontrol,
        TOUCH if record.has(tag::INTERCEPTION) => Kind::Recovery,
        TOUCH => Kind::Touch,
        REFLEXES | SAVE_ATTEMPT if record.has(tag::GOAL) && !record.has(tag::OWN_GOAL) => {
            return Err(unused::MIRROR);
        }
        KEEPER_LEAVES_LINE | REFLEXES | SAVE_ATTEMPT => Kind::Save,
        _ => return Err(unused::OTHER_TYPE),
    })
}

fn restart_of(code: u32) -> Option<Restart> {
    match code {
        code::CORNER => Some(Restart::Corner),
        code::FREE_KICK | code::FREE_KICK_CROSS | code::FREE_KICK_SHOT => Some(Restart::FreeKick),
        code::GOAL_KICK => Some(Restart::GoalKick),
        code::PENALTY => Some(Restart::Penalty),
        code::THROW_IN => Some(Restart::ThrowIn),
        _ => None,
    }
}

/// A goal kick has no accuracy tag. It succeeds if the kicker's team has the next touch, or wins
/// the duel for it.
fn infer_success_of_goal_kicks(events: &mut [Event]) {
    for index in 1..events.len() {
        let (next, kick) = (events[index], &mut events[index - 1]);
        let is_untagged = kick.restart == Some(Restart::GoalKick) && kick.success.is_none();
        if !is_untagged || next.period != kick.period {
            continue;
        }
        let is_ours = next.side == kick.side;
        kick.success = match next.kind {
            Kind::BallOut | Kind::Offside => Some(false),
            Kind::Duel => Some(is_ours == next.success.unwrap_or(true)),
            Kind::Foul => Some(!is_ours),
            kind if next.restart.is_none() && (kind.is_on_the_ball() || kind.is_contest()) => {
                Some(is_ours)
            }
            _ => None,
        };
        kick.inferred.success = kick.success.is_some();
    }
}
