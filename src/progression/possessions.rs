//! A match as possessions: runs of one team's passes, carries and shots.

use crate::events::{Event, Kind, Match, PlayerIndex, Point, Restart, Side};

/// A match with fewer carries for each pass than this has them inferred. StatsBomb has about 0.8,
/// and Wyscout v2's accelerations come to about 0.02.
const MIN_CARRIES_PER_PASS: f64 = 0.1;
/// A shorter gap between getting the ball and playing it may be the recorder's error.
const MIN_CARRY_M: f64 = 3.0;
/// After a longer wait, what the record leaves out is unlikely to be one carry.
const MAX_CARRY_S: f64 = 15.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Play {
    Pass {
        completed: bool,
        air: bool,
    },
    Carry,
    Shot,
    /// An opponent's, from where he touched the ball. It belongs to no player.
    OwnGoal,
}

impl Play {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass { completed: true, .. } => "pass",
            Self::Pass { completed: false, .. } => "failed pass",
            Self::Carry => "carry",
            Self::Shot => "shot",
            Self::OwnGoal => "own goal",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Action {
    pub play: Play,
    pub player: Option<PlayerIndex>,
    /// Since the start of the period.
    pub seconds: f64,
    pub start: Point,
    pub pressed: bool,
    pub restart: Option<Restart>,
    /// A carry that the provider does not record.
    pub inferred: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Possession {
    pub side: Side,
    pub period: u8,
    /// At least one.
    pub actions: Vec<Action>,
    pub scored: bool,
}

pub fn lacks_carries(game: &Match) -> bool {
    let count = |kind| game.events.iter().filter(|event| event.kind == kind).count() as f64;
    count(Kind::Carry) < MIN_CARRIES_PER_PASS * count(Kind::Pass)
}

/// A possession ends in a goal, at the opponents' next action, or with the period.
pub fn possessions(game: &Match) -> Vec<Possession> {
    let mut walk =
        Walk { game, infers_carries: lacks_carries(game), done: Vec::new(), open: None, last: 0 };
    for (index, event) in game.events.iter().enumerate() {
        let (side, play) = match event.kind {
            Kind::Pass => {
                (event.side, Play::Pass { completed: event.success != Some(false), air: event.air })
            }
            Kind::Carry => (event.side, Play::Carry),
            Kind::Shot => (event.side, Play::Shot),
            Kind::OwnGoal => (1 - event.side, Play::OwnGoal),
            _ => continue,
        };
        walk.add(index, side, play);
    }
    walk.credit_receiver(game.events.len(), None);
    walk.close(false);
    walk.done
}

struct Walk<'a> {
    game: &'a Match,
    infers_carries: bool,
    done: Vec<Possession>,
    open: Option<Possession>,
    /// The event of the latest recorded action.
    last: usize,
}

impl<'a> Walk<'a> {
    fn add(&mut self, index: usize, side: Side, play: Play) {
        let event = &self.game.events[index];
        let goes_on = self.open.as_ref().is_some_and(|open| {
            (open.side, open.period) == (side, event.period)
                && event.restart != Some(Restart::KickOff)
        });
        let is_own_goal = play == Play::OwnGoal;
        let player = event.player.filter(|_| !is_own_goal);
        self.credit_receiver(index, player.filter(|_| goes_on && event.restart.is_none()));
        if !goes_on {
            self.close(false);
        }
        let start = self.place(index, side);
        let run_up = match event.restart {
            Some(Restart::Penalty) => self.won_penalty(index),
            None if self.infers_carries && !is_own_goal => self.missing_carry(index),
            _ => None,
        };
        let open = self.open.get_or_insert_with(|| Possession {
            side,
            period: event.period,
            actions: Vec::new(),
            scored: false,
        });
        let is_news = |carry: &Action| {
            let last = open.actions.last();
            last.is_none_or(|last| (last.play, last.player) != (Play::Carry, carry.player))
        };
        let run_up = run_up.filter(is_news);
        open.actions.extend(run_up);
        open.actions.push(Action {
            play,
            player,
            seconds: event.seconds,
            start,
            pressed: event.under_pressure == Some(true),
            restart: event.restart.filter(|_| !is_own_goal),
            inferred: false,
        });
        self.last = index;
        if event.goal_for().is_some() {
            self.close(true);
        }
    }

    fn close(&mut self, scored: bool) {
        self.done.extend(self.open.take().map(|open| Possession { scored, ..open }));
    }

    /// The events after the latest action and before `index`, with their indices.
    fn since_last(&self, index: usize) -> impl DoubleEndedIterator<Item = (usize, &'a Event)> {
        let events = &self.game.events;
        (self.last + 1..index).map(move |at| (at, &events[at]))
    }

    /// Where an event starts or, if that is not recorded, where the ball was last seen.
    fn place(&self, index: usize, side: Side) -> Point {
        let events = &self.game.events;
        let left_at = |event: &Event| Event { start: event.end.or(event.start), ..*event };
        let earlier = || events[..index].iter().rev().find_map(|e| left_at(e).start_seen_by(side));
        events[index].start_seen_by(side).or_else(earlier).unwrap_or(Point::CENTRE_SPOT)
    }

    /// The latest action's receiver with the ball at his feet, if it was a completed pass.
    fn reception(&self, index: usize) -> Option<Action> {
        self.open.as_ref()?;
        let pass = &self.game.events[self.last];
        let player = Some(pass.receiver?);
        let mut later = self.since_last(index).map(|(_, event)| event);
        let touch = later.find(|event| event.player == player && event.period == pass.period);
        Some(Action {
            player,
            pressed: touch.is_some_and(|touch| touch.under_pressure == Some(true)),
            ..inferred_carry(touch.unwrap_or(pass), self.game.end_of_pass(self.last)?)
        })
    }

    /// A receiver who makes no action of his own still had the ball. Whether he loses it or is
    /// fouled, that is his doing and not the passer's.
    fn credit_receiver(&mut self, index: usize, next_actor: Option<PlayerIndex>) {
        let carry = self.reception(index).filter(|carry| carry.player != next_actor);
        if let Some(open) = &mut self.open {
            open.actions.extend(carry);
        }
    }

    /// A carry by the player who was fouled. Wyscout v2 shows him only in the duel before the foul.
    fn won_penalty(&self, index: usize) -> Option<Action> {
        const EVENTS_OF_A_DUEL: usize = 2;
        let side = self.game.events[index].side;
        let ours = |kind| move |(_, e): &(usize, &Event)| (e.kind, e.side) == (kind, side);
        let (at, fouled) = self.since_last(index).rfind(ours(Kind::FoulWon)).or_else(|| {
            let from_foul = self.since_last(index).rev().skip_while(|(_, e)| e.kind != Kind::Foul);
            from_foul.skip(1).take(EVENTS_OF_A_DUEL).find(ours(Kind::Duel))
        })?;
        Some(inferred_carry(fouled, self.place(at, side)))
    }

    /// A carry from where the player got the ball to where he plays it.
    fn missing_carry(&self, index: usize) -> Option<Action> {
        let event = &self.game.events[index];
        let first_touch = || {
            let touches = self.since_last(index).rev().map(|(_, touch)| touch);
            let his = touches
                .take_while(|touch| {
                    touch.period == event.period
                        && (touch.player == event.player || touch.kind.is_contest())
                })
                .filter(|touch| touch.player == event.player);
            his.filter_map(|touch| Some(inferred_carry(touch, touch.start?))).last()
        };
        let received = self.reception(index).filter(|carry| carry.player == event.player);
        let carry = received.or_else(first_touch)?;
        let is_plausible = carry.start.distance(event.start?) >= MIN_CARRY_M
            && event.seconds - carry.seconds <= MAX_CARRY_S;
        is_plausible.then_some(carry)
    }
}

fn inferred_carry(touch: &Event, start: Point) -> Action {
    Action {
        play: Play::Carry,
        player: touch.player,
        seconds: touch.seconds,
        start,
        pressed: touch.under_pressure == Some(true),
        restart: None,
        inferred: true,
    }
}
