//! The match model, which is the same for every provider.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Formation, Line, PITCH_LENGTH_M, Point, Position};

/// Declares an enum whose variants have fixed names in the flat table.
macro_rules! named_enum {
    ($(#[$doc:meta])* $type:ident { $($(#[$note:meta])* $variant:ident = $name:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $type {
            $($(#[$note])* $variant,)+
        }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

named_enum! {
    /// Whose ids and definitions a match has.
    #[derive(Default)]
    Provider {
        StatsBomb = "statsbomb",
        Wyscout = "wyscout",
        Opta = "opta",
        WhoScored = "whoscored",
        /// Any provider's events, as kloppy defines them.
        Kloppy = "kloppy",
        Spadl = "spadl",
        #[default]
        Other = "other",
    }
}

impl Provider {
    /// Its data, in a sentence.
    pub fn phrase(self) -> &'static str {
        match self {
            Self::StatsBomb => "StatsBomb data",
            Self::Wyscout => "Wyscout data",
            Self::Opta => "Opta data",
            Self::WhoScored => "WhoScored data",
            Self::Kloppy => "kloppy's frames",
            Self::Spadl => "SPADL actions",
            Self::Other => "tables that name no provider",
        }
    }
}

named_enum! {
    Kind {
        /// Successful if a team-mate gets the ball.
        Pass = "pass",
        Carry = "carry",
        /// An attempt to beat an opponent.
        TakeOn = "take_on",
        /// Successful if it scores.
        Shot = "shot",
        Clearance = "clearance",
        /// Any other touch by a player who has the ball.
        Touch = "touch",
        /// An interception, a loose ball picked up, or a keeper's catch.
        Recovery = "recovery",
        Miscontrol = "miscontrol",
        Dispossessed = "dispossessed",
        /// One player's part in a tackle or a contest for the ball. Successful if he wins it.
        Duel = "duel",
        Block = "block",
        Save = "save",
        /// By the team that concedes it.
        OwnGoal = "own_goal",
        /// By the offender, and only if it stops play.
        Foul = "foul",
        FoulWon = "foul_won",
        Offside = "offside",
        BallOut = "ball_out",
        /// Any other stop in play.
        Stoppage = "stoppage",
        RedCard = "red_card",
        /// A player leaves for good, and nobody replaces him.
        Withdrawal = "withdrawal",
        PeriodEnd = "period_end",
    }
}

impl Kind {
    /// The player leaves the pitch, and nobody comes on for him.
    pub(super) fn is_departure(self) -> bool {
        matches!(self, Self::RedCard | Self::Withdrawal)
    }

    /// Whether the player has the ball when he does it.
    pub fn is_on_the_ball(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Pass | Carry | TakeOn | Shot | Clearance | Touch | Recovery | Miscontrol | Dispossessed
        )
    }

    pub fn stops_play(self) -> bool {
        use Kind::*;
        matches!(self, OwnGoal | Foul | FoulWon | Offside | BallOut | Stoppage | PeriodEnd)
    }

    /// Whether the player goes for the ball, and may or may not come away with it.
    pub fn is_contest(self) -> bool {
        matches!(self, Self::Duel | Self::Block | Self::Save)
    }
}

named_enum! {
    Restart {
        KickOff = "kick_off",
        ThrowIn = "throw_in",
        GoalKick = "goal_kick",
        Corner = "corner",
        FreeKick = "free_kick",
        Penalty = "penalty",
    }
}

/// The period that providers give to a shoot-out.
pub const SHOOT_OUT: u8 = 5;

/// The match clock at the start of a period of play.
pub fn period_start_s(period: u8) -> Option<f64> {
    let minutes = [0.0, 45.0, 90.0, 105.0].get(usize::from(period).checked_sub(1)?)?;
    Some(60.0 * minutes)
}

/// 0 or 1: an index into [`Match::teams`].
pub type Side = usize;
/// An index into [`Match::players`].
pub type PlayerIndex = usize;

/// Which of an event's fields passflow worked out, because the provider does not give them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Inferred {
    pub receiver: bool,
    pub success: bool,
    pub air: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    /// 1 and 2, then 3 and 4 in extra time. Shoot-outs are not read.
    pub period: u8,
    /// Since the start of the period. It never runs backwards.
    pub seconds: f64,
    pub side: Side,
    pub player: Option<PlayerIndex>,
    pub kind: Kind,
    pub restart: Option<Restart>,
    pub success: Option<bool>,
    pub start: Option<Point>,
    pub end: Option<Point>,
    /// Only for a successful pass: a team-mate of the passer.
    pub receiver: Option<PlayerIndex>,
    pub air: bool,
    /// `None` where the provider does not record pressure.
    pub under_pressure: Option<bool>,
    pub inferred: Inferred,
}

impl Event {
    pub fn new(period: u8, seconds: f64, side: Side, kind: Kind) -> Self {
        Self {
            period,
            seconds,
            side,
            player: None,
            kind,
            restart: None,
            success: None,
            start: None,
            end: None,
            receiver: None,
            air: false,
            under_pressure: None,
            inferred: Inferred::default(),
        }
    }

    pub fn is_completed_pass(&self) -> bool {
        self.kind == Kind::Pass && self.success == Some(true)
    }

    /// Whether a kick whose height is not recorded is long enough to be in the air more often than not.
    pub fn is_long_kick(&self) -> bool {
        const LONG_KICK_M: f64 = 30.0;
        self.start.zip(self.end).is_some_and(|(start, end)| start.distance(end) >= LONG_KICK_M)
    }

    /// The side that gets a goal from this event.
    pub fn goal_for(&self) -> Option<Side> {
        match (self.kind, self.success) {
            (Kind::Shot, Some(true)) => Some(self.side),
            (Kind::OwnGoal, _) => Some(1 - self.side),
            _ => None,
        }
    }

    /// Where the event starts, in the frame of `side`.
    pub fn start_seen_by(&self, side: Side) -> Option<Point> {
        self.start.map(|start| if side == self.side { start } else { start.rotated() })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Team {
    pub id: String,
    /// Within one reading, each team has one name and no two teams share it.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Player {
    pub id: String,
    pub name: String,
    pub side: Side,
    /// The line that the provider lists him under, whatever he plays in this match.
    pub role: Option<Line>,
}

/// One team's players and positions for a stretch of the match.
#[derive(Clone, Debug, PartialEq)]
pub struct Stint {
    /// The first event that it covers.
    pub from: usize,
    pub formation: &'static Formation,
    /// At most eleven of the formation's positions, in order.
    pub players: Vec<(Position, PlayerIndex)>,
    /// Who is on the pitch was worked out, wholly or in part, from who touches the ball.
    pub players_inferred: bool,
    /// The positions or the formation were worked out by passflow.
    pub positions_inferred: bool,
}

impl Stint {
    /// Whether the two differ only in when they start.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        Self { from: other.from, ..self.clone() } == *other
    }

    pub fn slot_of(&self, player: PlayerIndex) -> Option<usize> {
        self.players.iter().position(|&(_, on_pitch)| on_pitch == player)
    }
}

/// A column of a flat table that passflow does not define, with a value for each event.
#[derive(Clone, Debug, PartialEq)]
pub enum Extra {
    Numbers(Vec<Option<f64>>),
    Texts(Vec<Option<String>>),
}

#[derive(Clone, Debug)]
pub struct Match {
    pub id: String,
    pub provider: Provider,
    /// The file that holds its events.
    pub source: String,
    /// `YYYY-MM-DD`.
    pub date: Option<String>,
    /// As its provider names it, or else numbers it.
    pub competition: Option<String>,
    pub season: Option<String>,
    /// The home team comes first, if `home_known`.
    pub teams: [Team; 2],
    pub home_known: bool,
    /// From the provider's match file, without any shoot-out.
    pub official_score: Option<[u32; 2]>,
    pub players: Vec<Player>,
    pub events: Vec<Event>,
    /// Each side's stints in order. The first starts at event 0.
    pub stints: [Vec<Stint>; 2],
    pub extras: BTreeMap<String, Extra>,
    /// The provider's records that did not become events, by reason.
    pub unused: BTreeMap<&'static str, usize>,
}

/// How far a pass with no end point is taken to travel, if the next event does not show it.
const BLOCKED_PASS_M: f64 = 3.0;
/// How soon the next touch must come to count as the end of a pass.
const NEXT_TOUCH_S: f64 = 5.0;

impl Match {
    /// No record says who is on the pitch at any time.
    pub(super) fn lacks_lineups(&self) -> bool {
        self.stints.iter().flatten().all(|stint| stint.players_inferred)
    }

    /// A match with no teams or events yet.
    pub fn new(provider: Provider, id: String) -> Self {
        Self {
            id,
            provider,
            source: String::new(),
            date: None,
            competition: None,
            season: None,
            teams: Default::default(),
            home_known: false,
            official_score: None,
            players: Vec::new(),
            events: Vec::new(),
            stints: Default::default(),
            extras: BTreeMap::new(),
            unused: BTreeMap::new(),
        }
    }

    /// The goals in the events.
    pub fn score(&self) -> [u32; 2] {
        let mut score = [0; 2];
        self.events.iter().filter_map(Event::goal_for).for_each(|side| score[side] += 1);
        score
    }

    /// False if goals are missing from the events, or are there and were not awarded.
    pub fn score_is_sound(&self) -> bool {
        self.official_score.is_none_or(|official| official == self.score())
    }

    /// The index of the stint of `side` that covers an event.
    pub fn stint_at(&self, side: Side, event: usize) -> usize {
        self.stints[side].partition_point(|stint| stint.from <= event) - 1
    }

    /// Each stint of `side`, with the events that it covers.
    pub fn stints_with_events(&self, side: Side) -> impl Iterator<Item = (&Stint, Range<usize>)> {
        let stints = &self.stints[side];
        let ends = stints.iter().skip(1).map(|next| next.from).chain([self.events.len()]);
        stints.iter().zip(ends).map(|(stint, end)| (stint, stint.from..end))
    }

    /// Where a pass ends. With no end point (it was blocked), that is where the ball is next
    /// touched, or failing that a few metres towards the middle of the opponents' goal.
    pub fn end_of_pass(&self, index: usize) -> Option<Point> {
        let pass = &self.events[index];
        let start = pass.start?;
        let next_touch = self.events.get(index + 1).filter(|next| {
            (next.kind.is_on_the_ball() || next.kind.is_contest())
                && next.restart.is_none()
                && next.period == pass.period
                && next.seconds - pass.seconds <= NEXT_TOUCH_S
        });
        pass.end.or(next_touch.and_then(|next| next.start_seen_by(pass.side))).or_else(|| {
            let goal = Point { x: PITCH_LENGTH_M, ..Point::CENTRE_SPOT };
            let share = (BLOCKED_PASS_M / start.distance(goal)).min(1.0);
            let towards = |from: f64, to: f64| from + share * (to - from);
            Some(Point { x: towards(start.x, goal.x), y: towards(start.y, goal.y) })
        })
    }
}
