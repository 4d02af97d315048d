//! StatsBomb: `events/`, `matches/` and `lineups/`.

pub mod frame;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{self, Nullable, Text};
use super::{clock_seconds, date_of, id_in_file_name};
use crate::draft::{Contents, Draft, Entity, Fixture, FixtureTeam, Name, Shape, Sheet, unused};
use crate::pitch::Grid;
use crate::{Event, Kind, PlayerIndex, Point, Position, Provider, Restart, SHOOT_OUT, Side};

#[derive(Deserialize)]
struct Record<'a> {
    id: &'a str,
    /// statsbombpy adds it.
    match_id: Option<u64>,
    index: u32,
    period: u8,
    timestamp: &'a str,
    r#type: Code<'a>,
    team: Person<'a>,
    player: Option<Person<'a>>,
    location: Option<Location>,
    under_pressure: Option<bool>,
    tactics: Option<Tactics<'a>>,
    /// The object named after the event's type.
    #[serde(
        rename = "pass",
        alias = "carry",
        alias = "shot",
        alias = "dribble",
        alias = "duel",
        alias = "interception",
        alias = "goalkeeper",
        alias = "ball_recovery",
        alias = "foul_committed",
        alias = "foul_won",
        alias = "bad_behaviour",
        alias = "substitution",
        alias = "player_off",
        alias = "50_50"
    )]
    detail: Option<Box<Detail<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Detail<'a> {
    r#type: Option<Code<'a>>,
    outcome: Option<Code<'a>>,
    height: Option<Code<'a>>,
    card: Option<Code<'a>>,
    recipient: Option<Person<'a>>,
    replacement: Option<Person<'a>>,
    end_location: Option<Location>,
    advantage: bool,
    permanent: bool,
    recovery_failure: bool,
}

#[derive(Deserialize)]
struct Code<'a> {
    #[serde(borrow)]
    name: Text<'a>,
}

#[derive(Deserialize)]
struct Person<'a> {
    /// A saved frame may have only names.
    id: Nullable<u64>,
    #[serde(borrow)]
    name: Text<'a>,
}

/// x, y and, where a shot ends, a height.
#[derive(Deserialize)]
struct Location(f64, f64, #[serde(default)] IgnoredAny);

#[derive(Deserialize)]
struct Tactics<'a> {
    formation: Option<json::Number>,
    #[serde(borrow, default)]
    lineup: Vec<Selection<'a>>,
}

#[derive(Deserialize)]
struct Selection<'a> {
    #[serde(borrow)]
    player: Person<'a>,
    position: Option<Code<'a>>,
}

impl Person<'_> {
    fn key<'a>(&'a self, digits: &'a mut itoa::Buffer) -> &'a str {
        self.id.0.map_or(&self.name, |id| digits.format(id))
    }
}

fn name_of<'a>(code: &'a Option<Code>) -> Option<&'a str> {
    code.as_ref().map(|code| &*code.name)
}

pub fn events(text: &str, file_name: &str) -> Result<Contents> {
    let mut records: Vec<Record> = json::parse_items(text)?;
    records.sort_by_key(|record| (record.period, record.index));
    let first = records.first().context("there are no events")?;
    let named = || id_in_file_name(file_name).unwrap_or(first.id).to_owned();
    let id = first.match_id.map_or_else(named, |id| id.to_string());
    let mut draft = Draft::new(Provider::StatsBomb, id);
    draft.game.events.reserve(records.len());
    for record in &records {
        add(&mut draft, record).with_context(|| format!("event {}", record.index))?;
    }
    Ok(draft.into())
}

fn add(draft: &mut Draft, record: &Record) -> Result<()> {
    let side = draft.side(record.team.key(&mut itoa::Buffer::new()), &record.team.name)?;
    let player = record.player.as_ref().map(|player| enrol(draft, side, player)).transpose()?;
    let no_detail = Detail::default();
    let detail = record.detail.as_deref().unwrap_or(&no_detail);
    let is_whole = change_lineup(draft, side, record, player, detail)?;
    let sent_off = record.period < SHOOT_OUT
        && matches!(name_of(&detail.card), Some("Red Card" | "Second Yellow"));
    if sent_off && player.is_none() {
        bail!("the red card has no `player`");
    }
    let kind = match record.period {
        1..=4 => kind_of(&record.r#type.name, detail),
        SHOOT_OUT => Err(unused::SHOOT_OUT),
        period => bail!("there is no period {period}"),
    };
    let event = |kind| -> Result<Event> {
        let seconds = clock_seconds(record.timestamp)?;
        Ok(Event { player, ..Event::new(record.period, seconds, side, kind) })
    };
    match kind {
        Ok(kind) => {
            if kind == Kind::Pass && detail.height.is_none() {
                bail!("the pass has no `height`");
            }
            if player.is_none() && (kind.is_on_the_ball() || kind.is_contest()) {
                bail!("it has no `player`");
            }
            let receiver = detail.recipient.as_ref().map(|player| enrol(draft, side, player));
            draft.push(Event {
                restart: name_of(&detail.r#type).and_then(restart_of),
                success: success_of(kind, detail)?,
                start: point(&record.location)?,
                end: point(&detail.end_location)?,
                receiver: receiver.transpose()?,
                air: name_of(&detail.height) == Some("High Pass"),
                under_pressure: Some(record.under_pressure == Some(true)),
                ..event(kind)?
            })?;
        }
        Err(_) if sent_off => {}
        Err(_) if !is_whole => draft.leave_unused(unused::PARTIAL_LINEUP),
        Err(reason) => draft.leave_unused(reason),
    }
    if sent_off {
        draft.push(event(Kind::RedCard)?)?;
    }
    Ok(())
}

/// False for a record of a line-up or substitution that lacks its players.
fn change_lineup(
    draft: &mut Draft,
    side: Side,
    record: &Record,
    player: Option<PlayerIndex>,
    detail: &Detail,
) -> Result<bool> {
    match &*record.r#type.name {
        "Starting XI" | "Tactical Shift" => {
            let Some(tactics) = &record.tactics else { return Ok(false) };
            let players = tactics.lineup.iter().map(|selection| {
                let position =
                    name_of(&selection.position).and_then(|name| Position::named(name).ok());
                Ok((enrol(draft, side, &selection.player)?, position))
            });
            let players = players.collect::<Result<_>>()?;
            let shape =
                tactics.formation.map_or(Shape::Unstated, |one| Shape::of(&one.0.to_string()));
            draft.field(side, Sheet { shape, players, ..Sheet::default() });
            Ok(!tactics.lineup.is_empty())
        }
        "Substitution" => {
            let on = detail.replacement.as_ref().map(|on| enrol(draft, side, on)).transpose()?;
            draft.substitute(side, player, on);
            Ok(player.and(on).is_some())
        }
        _ => Ok(true),
    }
}

/// The kind of event, or why it is none.
fn kind_of(name: &str, detail: &Detail) -> Result<Kind, &'static str> {
    Ok(match name {
        "Pass" => Kind::Pass,
        "Carry" => Kind::Carry,
        "Dribble" => Kind::TakeOn,
        "Shot" => Kind::Shot,
        "Clearance" => Kind::Clearance,
        "Ball Recovery" if detail.recovery_failure => Kind::Miscontrol,
        "Ball Recovery" => Kind::Recovery,
        "Interception" if is_won(detail) => Kind::Recovery,
        "Interception" | "Block" => Kind::Block,
        "Miscontrol" => Kind::Miscontrol,
        "Dispossessed" => Kind::Dispossessed,
        "Duel" | "50/50" => Kind::Duel,
        "Goal Keeper" => match name_of(&detail.r#type) {
            Some("Shot Faced" | "Goal Conceded" | "Penalty Conceded") => {
                return Err(unused::MIRROR);
            }
            Some("Collected") if name_of(&detail.outcome) != Some("Fail") => Kind::Recovery,
            _ => Kind::Save,
        },
        "Own Goal Against" => Kind::OwnGoal,
        "Foul Committed" | "Foul Won" if detail.advantage => return Err(unused::OFF_THE_BALL),
        "Foul Committed" => Kind::Foul,
        "Foul Won" => Kind::FoulWon,
        "Offside" => Kind::Offside,
        "Injury Stoppage" | "Referee Ball-Drop" => Kind::Stoppage,
        "Player Off" if detail.permanent => Kind::Withdrawal,
        "Half End" => Kind::PeriodEnd,
        "Starting XI" | "Tactical Shift" | "Substitution" => return Err(unused::LINEUP),
        "Ball Receipt*" | "Own Goal For" | "Dribbled Past" | "Error" => return Err(unused::MIRROR),
        "Pressure" | "Shield" | "Half Start" | "Player On" | "Player Off" | "Bad Behaviour"
        | "Camera On" | "Camera off" => return Err(unused::OFF_THE_BALL),
        _ => return Err(unused::OTHER_TYPE),
    })
}

fn is_won(detail: &Detail) -> bool {
    matches!(
        name_of(&detail.outcome),
        Some("Won" | "Success" | "Success In Play" | "Success Out" | "Success To Team")
    )
}

fn success_of(kind: Kind, detail: &Detail) -> Result<Option<bool>> {
    Ok(match (kind, name_of(&detail.outcome)) {
        // Analysts fill the blanks of a frame's `pass_outcome` in.
        (Kind::Pass, None | Some("Complete" | "Completed" | "Success" | "Successful")) => {
            Some(true)
        }
        (Kind::Pass, Some("Incomplete" | "Out" | "Pass Offside")) => Some(false),
        (Kind::Shot, None) => bail!("the shot has no `outcome`"),
        (Kind::Shot, Some(outcome)) => Some(outcome == "Goal"),
        (Kind::TakeOn, Some(outcome)) => Some(outcome == "Complete"),
        (Kind::Duel, _) => Some(is_won(detail)),
        _ => None,
    })
}

fn restart_of(name: &str) -> Option<Restart> {
    match name {
        "Kick Off" => Some(Restart::KickOff),
        "Throw-in" => Some(Restart::ThrowIn),
        "Goal Kick" => Some(Restart::GoalKick),
        "Corner" => Some(Restart::Corner),
        "Free Kick" => Some(Restart::FreeKick),
        "Penalty" => Some(Restart::Penalty),
        _ => None,
    }
}

fn point(location: &Option<Location>) -> Result<Option<Point>> {
    location.as_ref().map(|&Location(x, y, _)| Grid::STATSBOMB.point(x, y)).transpose()
}

fn enrol(draft: &mut Draft, side: Side, player: &Person) -> Result<PlayerIndex> {
    let known = draft.game.players.len();
    let index = draft.player(side, player.key(&mut itoa::Buffer::new()), &player.name)?;
    if index == known {
        draft.game.players[index].name = single_apostrophes(&player.name);
    }
    Ok(index)
}

fn single_apostrophes(name: &str) -> String {
    name.replace("''", "'")
}

pub fn matches(text: &str, _: &str) -> Result<Contents> {
    #[derive(Deserialize)]
    struct Entry {
        match_id: u64,
        match_date: String,
        #[serde(default)]
        competition: serde_json::Value,
        #[serde(default)]
        season: serde_json::Value,
        home_team: Club,
        away_team: Club,
        home_score: Option<u32>,
        away_score: Option<u32>,
    }
    #[derive(Deserialize)]
    struct Club {
        #[serde(rename = "home_team_id", alias = "away_team_id")]
        id: u64,
    }
    let fixtures = json::parse_items::<Entry>(text)?.into_iter().map(|entry| Fixture {
        provider: Provider::StatsBomb,
        match_id: Some(entry.match_id.to_string()),
        date: date_of(&entry.match_date),
        competition: json::label(&entry.competition["competition_name"]),
        season: json::label(&entry.season["season_name"]),
        teams: [(entry.home_team, entry.home_score), (entry.away_team, entry.away_score)].map(
            |(club, goals)| FixtureTeam { id: club.id.to_string(), goals, ..Default::default() },
        ),
    });
    Ok(Contents { fixtures: fixtures.collect(), ..Contents::default() })
}

/// Line-up files add only the names by which players are known.
pub fn lineups(text: &str, _: &str) -> Result<Contents> {
    #[derive(Deserialize)]
    struct Squad {
        lineup: Vec<Member>,
    }
    #[derive(Deserialize)]
    struct Member {
        player_id: u64,
        player_nickname: Option<String>,
    }
    let members = json::parse_items::<Squad>(text)?.into_iter().flat_map(|squad| squad.lineup);
    let names = members.filter_map(|member| {
        let (id, name) =
            (member.player_id.to_string(), single_apostrophes(&member.player_nickname?));
        Some(Name::new(Provider::StatsBomb, Entity::Player, &id, name))
    });
    Ok(Contents { names: names.collect(), ..Contents::default() })
}
