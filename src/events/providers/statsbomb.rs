//! StatsBomb: `events/`, `matches/` and `lineups/`.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json::{self, Text};
use super::{clock_seconds, date_of};
use crate::events::draft::{
    Contents, Draft, Entity, Fixture, FixtureTeam, Name, Shape, Sheet, unused,
};
use crate::events::pitch::Grid;
use crate::events::{
    Event, Kind, PlayerIndex, Point, Position, Provider, Restart, SHOOT_OUT, Side,
};

#[derive(Deserialize)]
struct Record<'a> {
    id: &'a str,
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
    id: u64,
    #[serde(borrow)]
    name: Text<'a>,
}

/// x, y and, where a shot ends, a height.
#[derive(Deserialize)]
struct Location(f64, f64, #[serde(default)] IgnoredAny);

#[derive(Deserialize)]
struct Tactics<'a> {
    formation: json::Number,
    #[serde(borrow)]
    lineup: Vec<Selection<'a>>,
}

#[derive(Deserialize)]
struct Selection<'a> {
    #[serde(borrow)]
    player: Person<'a>,
    position: Code<'a>,
}

fn name_of<'a>(code: &'a Option<Code>) -> Option<&'a str> {
    code.as_ref().map(|code| &*code.name)
}

pub fn events(text: &str, file_name: &str) -> Result<Contents> {
    let mut records: Vec<Record> = json::parse(text)?;
    records.sort_by_key(|record| (record.period, record.index));
    let first = records.first().context("there are no events")?;
    let id = id_in_file_name(file_name).unwrap_or(first.id);
    let mut draft = Draft::new(Provider::StatsBomb, id.to_owned());
    draft.game.events.reserve(records.len());
    for record in &records {
        add(&mut draft, record).with_context(|| format!("event {}", record.index))?;
    }
    Ok(draft.into())
}

/// The events do not name their match, but their file does: `3754058.json`.
fn id_in_file_name(name: &str) -> Option<&str> {
    let name = name.rsplit(['/', '\\']).next()?;
    let stem = name.split('.').next()?;
    let mut runs = stem.split(|c: char| !c.is_ascii_digit());
    runs.find(|run| !run.is_empty() && (run.len() == stem.len() || (5..=7).contains(&run.len())))
}

fn add(draft: &mut Draft, record: &Record) -> Result<()> {
    let side = draft.side(itoa::Buffer::new().format(record.team.id), &record.team.name)?;
    let player = record.player.as_ref().map(|player| enrol(draft, side, player)).transpose()?;
    let no_detail = Detail::default();
    let detail = record.detail.as_deref().unwrap_or(&no_detail);
    change_lineup(draft, side, record, player, detail)?;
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
        Err(reason) => draft.leave_unused(reason),
    }
    if sent_off {
        draft.push(event(Kind::RedCard)?)?;
    }
    Ok(())
}

fn change_lineup(
    draft: &mut Draft,
    side: Side,
    record: &Record,
    player: Option<PlayerIndex>,
    detail: &Detail,
) -> Result<()> {
    match &*record.r#type.name {
        "Starting XI" | "Tactical Shift" => {
            let tactics = record.tactics.as_ref().context("the line-up has no `tactics`")?;
            let players = tactics.lineup.iter().map(|selection| {
                let position = Position::named(&selection.position.name)?;
                Ok((enrol(draft, side, &selection.player)?, Some(position)))
            });
            let players = players.collect::<Result<_>>()?;
            let shape = Shape::of(&tactics.formation.0.to_string());
            draft.field(side, Sheet { shape, players, ..Sheet::default() });
        }
        "Substitution" => {
            let (off, on) = player
                .zip(detail.replacement.as_ref())
                .context("the substitution lacks a player")?;
            let on = enrol(draft, side, on)?;
            draft.substitute(side, off, on)?;
        }
        _ => {}
    }
    Ok(())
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
        (Kind::Pass, None) => Some(true),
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
    let index = draft.player(side, itoa::Buffer::new().format(player.id), &player.name)?;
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
    let fixtures = json::parse::<Vec<Entry>>(text)?.into_iter().map(|entry| Fixture {
        provider: Provider::StatsBomb,
        match_id: Some(entry.match_id.to_string()),
        date: date_of(&entry.match_date),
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
    let members = json::parse::<Vec<Squad>>(text)?.into_iter().flat_map(|squad| squad.lineup);
    let names = members.filter_map(|member| {
        Some(Name {
            provider: Provider::StatsBomb,
            entity: Entity::Player,
            id: member.player_id.to_string(),
            name: single_apostrophes(&member.player_nickname?),
            role: None,
        })
    });
    Ok(Contents { names: names.collect(), ..Contents::default() })
}
