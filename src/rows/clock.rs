//! Who holds the ball, and for how long, by each clock.

use super::{Clock, Rules};
use crate::events::{Event, Kind, PlayerIndex, Point};

/// A longer silence in play means that events are missing, as during a replay.
pub const MAX_SILENCE_S: f64 = 30.0;

/// One player's time on the ball.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hold {
    pub player: PlayerIndex,
    /// The last event that shows him with the ball.
    pub event: usize,
    /// Where he got the ball.
    pub place: Option<Point>,
    pub seconds: f64,
    /// It ended in something other than a pass with a known outcome.
    pub censored: bool,
}

/// A match by the in-play clock. The holds, dead time and unattributed time add up to its length:
/// the sum, over periods, of the time of the last event.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    pub holds: Vec<Hold>,
    pub dead_s: f64,
    /// The ball is in play, but loose, contested, or with a player whom the data does not name.
    pub unattributed_s: f64,
}

pub fn holds(events: &[Event], rules: Rules) -> Vec<Hold> {
    match rules.clock {
        Clock::InPlay => Timeline::of(events).holds,
        Clock::TeamGap => team_gaps(events, rules.restarts),
    }
}

fn team_gaps(events: &[Event], restarts: bool) -> Vec<Hold> {
    let mut previous: [Option<&Event>; 2] = [None; 2];
    let passes = events
        .iter()
        .enumerate()
        .filter(|(_, event)| event.kind == Kind::Pass && (restarts || event.restart.is_none()));
    let gaps = passes.filter_map(|(event, pass)| {
        let before = previous[pass.side].replace(pass).filter(|one| one.period == pass.period)?;
        let player = pass.player.filter(|_| pass.success.is_some())?;
        let seconds = pass.seconds - before.seconds;
        Some(Hold { player, event, place: pass.start, seconds, censored: false })
    });
    gaps.collect()
}

impl Timeline {
    pub fn of(events: &[Event]) -> Self {
        let mut timeline = Self::default();
        let mut index = 0;
        for period in events.chunk_by(|a, b| a.period == b.period) {
            let mut watch = Stopwatch { timeline, ball: Ball::Dead, booked_s: 0.0, touched_s: 0.0 };
            for event in period {
                watch.follow(index, event);
                index += 1;
            }
            watch.stop_play(watch.touched_s);
            watch.book(period[period.len() - 1].seconds);
            timeline = watch.timeline;
        }
        timeline
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Ball {
    Dead,
    Loose,
    /// With a player, who got it at this place and was last seen with it at this event and time.
    Held {
        player: PlayerIndex,
        place: Option<Point>,
        event: usize,
        seen_s: f64,
    },
}

/// Books a period's time, each second once, as its events go by.
struct Stopwatch {
    timeline: Timeline,
    ball: Ball,
    /// Time up to here is booked, so the ball has been as it is since then.
    booked_s: f64,
    /// When the latest action on the ball began, whoever's it was.
    touched_s: f64,
}

impl Stopwatch {
    fn follow(&mut self, index: usize, event: &Event) {
        let now = event.seconds;
        let is_touch = event.kind.is_on_the_ball() || event.kind.is_contest();
        if event.restart.is_some() {
            self.stop_play(self.touched_s);
        } else if self.ball != Ball::Dead && now - self.touched_s > MAX_SILENCE_S {
            self.lose_sight();
            self.book(now);
            self.ball = Ball::Dead;
        }
        match event.kind {
            kind if kind.is_on_the_ball() => self.act(index, event),
            Kind::Foul | Kind::FoulWon | Kind::Stoppage | Kind::PeriodEnd => {
                if let Ball::Held { seen_s, .. } = &mut self.ball
                    && *seen_s == self.touched_s
                {
                    *seen_s = now;
                }
                self.stop_play(now);
            }
            kind if kind.stops_play() => self.stop_play(now),
            kind if kind.is_contest() => {
                if let Ball::Held { player, event: last, seen_s, .. } = &mut self.ball
                    && event.player == Some(*player)
                {
                    (*last, *seen_s) = (index, now);
                }
            }
            _ => {}
        }
        if is_touch {
            self.touched_s = now;
        }
    }

    /// An action by a player who has the ball. If he did not have it before, he has had it since
    /// the start of the action that sent it to him.
    fn act(&mut self, index: usize, event: &Event) {
        let now = event.seconds;
        let was_dead = self.ball == Ball::Dead;
        let place = match self.ball {
            Ball::Held { player, place, .. } if Some(player) == event.player => {
                place.or(event.start)
            }
            _ => {
                self.lose_sight();
                self.book(if was_dead { now } else { self.touched_s });
                event.start
            }
        };
        let held_by = |player, place| Ball::Held { player, place, event: index, seen_s: now };
        self.ball = event.player.map_or(Ball::Loose, |player| held_by(player, place));
        match event.kind {
            Kind::Pass if event.success.is_some() && !was_dead => self.end_hold(false),
            Kind::Pass | Kind::Shot | Kind::Clearance => self.lose_sight(),
            _ => return,
        }
        self.book(now);
        if event.goal_for().is_some() {
            self.ball = Ball::Dead;
        } else if let Some(receiver) = event.receiver {
            self.ball = held_by(receiver, event.end);
        }
    }

    /// Censors any hold where its player was last seen with the ball.
    fn lose_sight(&mut self) {
        self.end_hold(true);
    }

    fn end_hold(&mut self, censored: bool) {
        if let Ball::Held { player, place, event, seen_s } = self.ball {
            let seconds = seen_s - self.booked_s;
            self.timeline.holds.push(Hold { player, event, place, seconds, censored });
            (self.ball, self.booked_s) = (Ball::Loose, seen_s);
        }
    }

    fn stop_play(&mut self, at_s: f64) {
        self.lose_sight();
        self.book(at_s);
        self.ball = Ball::Dead;
    }

    /// Books the time up to `until_s` to a ball that nobody holds.
    fn book(&mut self, until_s: f64) {
        let account = match self.ball {
            Ball::Dead => &mut self.timeline.dead_s,
            _ => &mut self.timeline.unattributed_s,
        };
        *account += (until_s - self.booked_s).max(0.0);
        self.booked_s = self.booked_s.max(until_s);
    }
}
