//! Wyscout v3 events, which carry their own receivers, positions and formations.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{GOAL_KICK_SPOT, Place, SHOOT_OUT, enrol, period_of};
use crate::draft::{Contents, Draft, Label, Shape, unused};
use crate::providers::json::{Nullable, Text};
use crate::providers::{clock_seconds, to_milliseconds};
use crate::{Event, Kind, PlayerIndex, Point, Position, Restart, Side};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    id: u64,
    match_id: u64,
    match_period: &'a str,
    match_timestamp: &'a str,
    r#type: Type<'a>,
    location: Option<Place>,
    team: Team<'a>,
    player: Nullable<Person<'a>>,
    pass: Option<Pass<'a>>,
    shot: Option<Shot>,
    carry: Option<Carry>,
    ground_duel: Option<GroundDuel>,
    aerial_duel: Option<AerialDuel>,
    infraction: Option<Infraction>,
}

#[derive(Deserialize)]
struct Type<'a> {
    primary: &'a str,
    secondary: Vec<&'a str>,
}

#[derive(Deserialize)]
struct Team<'a> {
    id: u64,
    #[serde(borrow)]
    name: Option<Text<'a>>,
    formation: Option<&'a str>,
}

#[derive(Deserialize)]
struct Person<'a> {
    id: i64,
    #[serde(borrow)]
    name: Option<Text<'a>>,
    position: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pass<'a> {
    accurate: Option<bool>,
    #[serde(borrow)]
    height: Nullable<&'a str>,
    recipient: Option<Person<'a>>,
    end_location: Option<Place>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Shot {
    is_goal: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Carry {
    end_location: Option<Place>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GroundDuel {
    kept_possession: Option<bool>,
    recovered_possession: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AerialDuel {
    first_touch: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Infraction {
    red_card: Nullable<bool>,
}

impl Record<'_> {
    fn is(&self, secondary: &str) -> bool {
        self.r#type.secondary.contains(&secondary)
    }
}

pub fn events(text: &str, _: &str) -> Result<Contents> {
    super::read(text, |record: &Record| record.match_id, fill)
}

fn fill(draft: &mut Draft, records: &[Record]) -> Result<()> {
    let time = |record: &Record| {
        Ok((period_of(record.match_period)?, clock_seconds(record.match_timestamp)?))
    };
    let timed = super::in_order(records, |record| record.id, time)?;
    // Periods overlap on the match clock, by amounts that vary, so each starts at its first event.
    for period in timed.chunk_by(|a, b| a.0.0 == b.0.0) {
        let ((_, start_s), _) = period[0];
        for &((period, clock_s), record) in period {
            let added = add(draft, period, to_milliseconds(clock_s - start_s), record);
            added.with_context(|| format!("event {}", record.id))?;
        }
    }
    Ok(())
}

fn add(draft: &mut Draft, period: u8, seconds: f64, record: &Record) -> Result<()> {
    let team = &record.team;
    let side = draft
        .side(itoa::Buffer::new().format(team.id), team.name.as_deref().unwrap_or_default())?;
    let primary = record.r#type.primary;
    let has_details = match primary {
        "pass" => record.pass.is_some(),
        "shot" | "penalty" => record.shot.is_some() || record.pass.is_some(),
        "infraction" => record.infraction.is_some(),
        _ => true,
    };
    ensure!(has_details, "the {primary} lacks the object with its details");
    let kind = match if period == SHOOT_OUT { Err(unused::SHOOT_OUT) } else { kind_of(record) } {
        Ok(kind) => kind,
        Err(reason) => {
            draft.leave_unused(reason);
            return Ok(());
        }
    };
    let shape = team.formation.map_or(Shape::Unstated, Shape::of);
    let player = label(draft, side, record.player.0.as_ref(), shape)?;
    let bare = |kind| Event { player, ..Event::new(period, seconds, side, kind) };
    let restart = restart_of(primary);
    let mut event =
        Event { restart, under_pressure: Some(record.is("under_pressure")), ..bare(kind) };
    event.start = match (restart, record.location) {
        (Some(Restart::GoalKick), _) => Some(GOAL_KICK_SPOT),
        (Some(Restart::Corner), Some(place)) => Some(place.point()?),
        (_, place) => recorded(place)?,
    };
    match (kind, &record.pass, &record.carry) {
        (Kind::Pass, Some(pass), _) => {
            // A ball given back in fair play is not meant to reach a team-mate.
            event.success = pass.accurate.filter(|_| primary != "fairplay");
            event.end = recorded(pass.end_location)?;
            event.air = pass.height.0 == Some("high");
            event.inferred.air =
                pass.height.0.is_none() && matches!(primary, "goal_kick" | "free_kick");
            if event.is_completed_pass() {
                event.receiver = label(draft, side, pass.recipient.as_ref(), shape)?;
            }
        }
        (Kind::Carry, _, Some(carry)) => event.end = recorded(carry.end_location)?,
        (Kind::Shot, ..) => event.success = record.shot.as_ref().map(|shot| shot.is_goal),
        (Kind::Duel, ..) => {
            let ground = record
                .ground_duel
                .as_ref()
                .and_then(|duel| duel.kept_possession.or(duel.recovered_possession));
            event.success =
                ground.or(record.aerial_duel.as_ref().and_then(|duel| duel.first_touch));
        }
        _ => {}
    }
    draft.push(event)?;
    if record.is("red_card")
        || record.infraction.as_ref().is_some_and(|one| one.red_card.0 == Some(true))
    {
        draft.push(bare(Kind::RedCard))?;
    }
    Ok(())
}

fn recorded(place: Option<Place>) -> Result<Option<Point>> {
    place.map_or(Ok(None), Place::recorded)
}

/// Enrols a player, and notes his position for the event that comes next.
fn label(
    draft: &mut Draft,
    side: Side,
    person: Option<&Person>,
    shape: Shape,
) -> Result<Option<PlayerIndex>> {
    let Some(person) = person else { return Ok(None) };
    let player = enrol(draft, side, person.id, person.name.as_deref().unwrap_or_default())?;
    if let Some(player) = player {
        let position =
            person.position.filter(|label| !label.is_empty()).map(Position::named).transpose()?;
        draft.labels.push(Label { event: draft.game.events.len(), player, position, shape });
    }
    Ok(player)
}

/// The kind of event, or why it is none. Passes and shots come under many primary types.
fn kind_of(record: &Record) -> Result<Kind, &'static str> {
    Ok(match record.r#type.primary {
        "own_goal" => Kind::OwnGoal,
        "shot_against" if record.is("conceded_goal") => return Err(unused::MIRROR),
        "shot_against" | "goalkeeper_exit" if record.pass.is_none() => Kind::Save,
        "received_pass" => return Err(unused::MIRROR),
        "postmatch_penalty" | "postmatch_penalty_faced" => return Err(unused::SHOOT_OUT),
        _ if record.shot.is_some() => Kind::Shot,
        _ if record.pass.is_some() => Kind::Pass,
        "acceleration" => Kind::Carry,
        "touch" if record.carry.is_some() => Kind::Carry,
        "touch" | "fairplay" => Kind::Touch,
        "corner" | "free_kick" | "goal_kick" | "throw_in" => Kind::Pass,
        "interception" if record.is("shot_block") || record.is("loss") => Kind::Block,
        "interception" => Kind::Recovery,
        "clearance" => Kind::Clearance,
        "duel" => Kind::Duel,
        "infraction" => Kind::Foul,
        "offside" => Kind::Offside,
        "game_interruption" if record.is("ball_out") => Kind::BallOut,
        "game_interruption" => Kind::Stoppage,
        "pressing_attempt" => return Err(unused::OFF_THE_BALL),
        _ => return Err(unused::OTHER_TYPE),
    })
}

fn restart_of(primary: &str) -> Option<Restart> {
    Restart::ALL.iter().copied().find(|restart| restart.name() == primary)
}
