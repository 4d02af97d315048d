//! One team's season, a pass at a time.
//!
//! The events are laid out so that the rows made from them are exactly what the model drew. Goals
//! fall between the team's possessions and a half ends with a pass, so no spell is censored.

use anyhow::{Result, ensure};
use rand::RngExt;
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand_distr::Exp1;

use super::generator::Generator;
use super::scenery::{self, GOALS_PER_MATCH, PENALTY_SPOT, UNDER_PRESSURE};
use super::squad::{Donor, columns_of};
use crate::design::{Action, Module, Value};
use crate::events::{Event, Extra, Kind, Match, Point, Restart, Side, period_start_s};
use crate::fault;
use crate::infer::model::{draw_choice, draw_success};
use crate::rows::{
    Changes, Clock, Holder, MAX_ON_PITCH, Moment, PairCounts, Pass, Spell, Turnover,
};

/// The readers' limit.
const MAX_PERIOD_S: f64 = 3.0 * 3600.0;
/// The readers take quicker play for times in minutes. So many passes show it beyond doubt.
const MIN_MEAN_GAP_S: f64 = 0.5;
const ENOUGH_PASSES: usize = 30;
/// A long spell gets a touch this often, or the in-play clock would take it for missing events.
const TOUCH_EVERY_S: f64 = 25.0;
const STRIKER: usize = MAX_ON_PITCH - 1;

pub struct Play<'a> {
    generator: &'a Generator<'a>,
    rng: &'a mut ChaCha8Rng,
    game: Match,
    match_index: usize,
    side: Side,
    period: u8,
    /// When the latest pass was played.
    seconds: f64,
    goal_difference: i32,
    /// Goals that are expected by now, and have not had their chance.
    goals_due: f64,
    received_in_match: [u32; MAX_ON_PITCH],
    received_in_season: &'a mut [u32; MAX_ON_PITCH],
    won_in_match: [u32; MAX_ON_PITCH],
    pairs: PairCounts,
    /// Whose values the user's own columns have now, for each kind of column.
    donors: [Option<Donor>; 2],
}

/// How the team's next pass comes about.
#[derive(Clone, Copy)]
enum Ball {
    KickOff,
    Received {
        slot: usize,
        at: Point,
    },
    /// The opponents have it, after a failed pass or their kick-off.
    Lost {
        at: Point,
        restart: Option<Restart>,
    },
}

/// An event that is yet to get its time.
type Untimed = Event;

impl<'a> Play<'a> {
    /// The team's match at this index, with so many of its passes.
    pub fn simulate(
        generator: &'a Generator,
        match_index: usize,
        game: Match,
        passes: usize,
        received_in_season: &'a mut [u32; MAX_ON_PITCH],
        rng: &'a mut ChaCha8Rng,
    ) -> Result<Match> {
        let side = usize::from(generator.rows.matches[match_index].home != Some(true));
        let mut play = Self {
            generator,
            rng,
            game,
            match_index,
            side,
            period: 1,
            seconds: 0.0,
            goal_difference: 0,
            goals_due: 0.0,
            received_in_match: [0; MAX_ON_PITCH],
            received_in_season,
            won_in_match: [0; MAX_ON_PITCH],
            pairs: PairCounts::new(MAX_ON_PITCH),
            donors: [None; 2],
        };
        let squad = generator.squad;
        let pattern = squad.pattern(match_index, generator.rows.matches.len());
        let pools = squad.own_columns.each_ref().map(|columns| columns.donors(pattern));
        let mut donors_by_event = Vec::new();
        for (period, count) in [(1, passes.div_ceil(2)), (2, passes / 2)] {
            (play.period, play.seconds) = (period, 0.0);
            let theirs = Ball::Lost { at: Point::CENTRE_SPOT, restart: Some(Restart::KickOff) };
            let mut ball = if usize::from(period) == side + 1 { Ball::KickOff } else { theirs };
            for _ in 0..count {
                play.goals_due += GOALS_PER_MATCH / passes as f64;
                play.donors = pools.map(|pool| pool.choose(play.rng).copied());
                ball = play.possess(ball)?;
                donors_by_event.resize(play.game.events.len(), play.donors);
            }
            ensure!(
                count < ENOUGH_PASSES || play.seconds > MIN_MEAN_GAP_S * count as f64,
                fault!(
                    "passes would come under {MIN_MEAN_GAP_S} s apart";
                    "check the values of `holding`, which are log rates per second: -1.1 is a pass every 3 s"
                )
            );
            play.game.events.push(Event::new(period, play.seconds, side, Kind::PeriodEnd));
        }
        donors_by_event.resize(play.game.events.len(), play.donors);
        play.write_own_columns(&donors_by_event);
        play.game.official_score = Some(play.game.score());
        Ok(play.game)
    }

    fn write_own_columns(&mut self, donors_by_event: &[[Option<Donor>; 2]]) {
        let squad = self.generator.squad;
        let [own, theirs] = squad.own_columns.each_ref().map(|columns| &columns.names);
        for name in own.union(theirs) {
            let value = |(event, donors): (&Event, &[Option<Donor>; 2])| {
                let is_theirs =
                    theirs.contains(name) && (event.side != self.side || !own.contains(name));
                squad.value(name, donors[usize::from(is_theirs)]?)
            };
            let values = self.game.events.iter().zip(donors_by_event).map(value);
            let number = |value| if let Some(Value::Number(x)) = value { Some(x) } else { None };
            let text = |value| match value? {
                Value::Number(x) => Some(x.to_string()),
                Value::Level(text) => Some(text.to_owned()),
            };
            let extra = if values.clone().any(|value| matches!(value, Some(Value::Level(_)))) {
                Extra::Texts(values.map(text).collect())
            } else {
                Extra::Numbers(values.map(number).collect())
            };
            self.game.extras.insert(name.clone(), extra);
        }
    }

    fn predictor(&self, module: Module, action: Action, slot: usize) -> Result<f64> {
        let kind = columns_of(module);
        let own_columns = self.generator.squad.values(kind, self.donors[kind]);
        self.generator.predictor(module, action, slot, &own_columns)
    }

    /// From one of the team's passes to its next.
    fn possess(&mut self, ball: Ball) -> Result<Ball> {
        let mut interlude = Vec::new();
        let (slot, received_at) = match ball {
            Ball::KickOff => (None, None),
            Ball::Received { slot, at } => (Some(slot), Some(at)),
            Ball::Lost { at, restart } => (self.regain(at, restart, &mut interlude)?, None),
        };
        if received_at.is_none() {
            self.pairs.interrupt();
        }
        let start = slot
            .map_or(Point::CENTRE_SPOT, |slot| scenery::near(self.generator.place(slot), self.rng));
        let is_pressed = self.rng.random_bool(UNDER_PRESSURE);
        let mut holder = self.holder(slot.unwrap_or(STRIKER), start, is_pressed);
        holder.moment.restart = slot.is_none();

        let is_in_play = self.generator.model.clock == Clock::InPlay;
        let place = received_at.filter(|_| is_in_play).or(Some(start));
        let at_first = Holder { moment: Moment { place, ..holder.moment }, ..holder };
        let spell = Spell { holder: at_first, seconds: 0.0, censored: false };
        let log_rate = self.predictor(Module::Holding, Action::Spell(&spell), holder.slot)?;
        let hold_s = self.generator.draw_time(log_rate, self.rng);
        ensure!(
            self.seconds + hold_s + 60.0 < MAX_PERIOD_S,
            fault!(
                "a half would last more than three hours";
                "ask for more --matches, or check the values of `holding`, which are log rates per second"
            )
        );

        // By the team-gap clock, whatever the opponents do falls within the gap.
        let away_s = if is_in_play { scenery::opponents_spell(self.rng) } else { 0.9 * hold_s };
        let (from_s, has_interlude) = (self.seconds, !interlude.is_empty());
        self.spread(interlude, away_s);
        let held_from_s = from_s + if is_in_play && has_interlude { away_s } else { 0.0 };
        let is_first = matches!(ball, Ball::KickOff);
        self.seconds = if is_first { 0.0 } else { thousandths(held_from_s + hold_s) };
        let mut event = self.event(self.side, holder.slot, Kind::Touch, start);
        event.under_pressure = Some(is_pressed);
        if is_in_play && slot.is_some() {
            let times =
                (1..).map(|touch| thousandths(held_from_s + TOUCH_EVERY_S * f64::from(touch)));
            let touches = times.take_while(|&seconds| seconds < self.seconds);
            self.game.events.extend(touches.map(|seconds| Event { seconds, ..event }));
        }
        holder.moment.minute = self.minute();
        self.pass(holder, start, event)
    }

    fn pass(&mut self, holder: Holder, start: Point, event: Event) -> Result<Ball> {
        let (end, air) = scenery::flight(start, self.rng);
        let pass = Pass {
            holder,
            start,
            end,
            air,
            received_in_match: self.received_in_match,
            received_in_season: *self.received_in_season,
            links: self.pairs.links(holder.slot, 0..MAX_ON_PITCH),
            ..Pass::default()
        };
        let log_odds = self.predictor(Module::Success, Action::Pass(&pass), holder.slot)?;
        let success = draw_success(log_odds, self.rng);
        let receiver = success
            .then(|| self.choose(Module::Receiver, Action::Pass(&pass), Some(holder.slot)))
            .transpose()?;
        self.game.events.push(Event {
            kind: Kind::Pass,
            restart: holder.moment.restart.then_some(Restart::KickOff),
            success: Some(success),
            end: Some(end),
            receiver,
            air,
            ..event
        });
        let Some(slot) = receiver else {
            return Ok(Ball::Lost { at: end.rotated(), restart: None });
        };
        self.received_in_match[slot] += 1;
        self.received_in_season[slot] += 1;
        self.pairs.record(holder.slot, slot);
        Ok(Ball::Received { slot, at: end })
    }

    /// The opponents' turn, in which either team may score. It gives the slot that wins the ball
    /// back, or `None` if the team has to kick off.
    fn regain(
        &mut self,
        at: Point,
        restart: Option<Restart>,
        events: &mut Vec<Untimed>,
    ) -> Result<Option<usize>> {
        let (them, loser) = (1 - self.side, self.rng.random_range(0..MAX_ON_PITCH));
        let shot = |event: Event| Event { success: Some(true), ..event };
        events.push(Event { restart, ..self.event(them, STRIKER, Kind::Touch, at) });
        if self.rng.sample::<f64, _>(Exp1) < std::mem::take(&mut self.goals_due) {
            if self.rng.random() {
                self.goal_difference -= 1;
                events.push(shot(self.event(them, STRIKER, Kind::Shot, PENALTY_SPOT)));
                return Ok(None);
            }
            self.goal_difference += 1;
            // Where all changes count, a shot would be a failure that the model did not draw.
            if self.generator.model.changes == Changes::All {
                events.push(self.event(them, 0, Kind::OwnGoal, PENALTY_SPOT.rotated()));
            } else {
                events.push(self.event(them, 0, Kind::Dispossessed, PENALTY_SPOT.rotated()));
                events.push(shot(self.event(self.side, STRIKER, Kind::Shot, PENALTY_SPOT)));
            }
            events.push(Event {
                restart: Some(Restart::KickOff),
                ..self.event(them, STRIKER, Kind::Touch, Point::CENTRE_SPOT)
            });
        }
        let their_slot =
            Point::from(*scenery::stand_in().slots.values().nth(loser).expect("it has eleven"));
        let (start, is_pressed) =
            (scenery::near(their_slot, self.rng), self.rng.random_bool(UNDER_PRESSURE));
        let turnover = Turnover {
            holder: self.holder(0, start.rotated(), is_pressed),
            loser: Some(their_slot.rotated()),
            won_in_match: self.won_in_match,
            places: None,
        };
        let winner = self.choose(Module::Turnover, Action::Turnover(&turnover), None)?;
        self.won_in_match[winner] += 1;
        events.push(Event {
            success: Some(false),
            end: Some(self.generator.place(winner).rotated()),
            under_pressure: Some(is_pressed),
            ..self.event(them, loser, Kind::Pass, start)
        });
        Ok(Some(winner))
    }

    fn choose(&mut self, module: Module, action: Action, passer: Option<usize>) -> Result<usize> {
        let slots: Vec<usize> = (0..MAX_ON_PITCH).filter(|&slot| Some(slot) != passer).collect();
        let utilities = slots.iter().map(|&slot| self.predictor(module, action, slot));
        let utilities: Vec<f64> = utilities.collect::<Result<_>>()?;
        let top = utilities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let weights: Vec<f64> = utilities.iter().map(|utility| (utility - top).exp()).collect();
        Ok(slots[draw_choice(&weights, self.rng)])
    }

    /// Logs events evenly over a time. The team's shot comes the moment the ball is lost, so that
    /// it makes no spell.
    fn spread(&mut self, events: Vec<Untimed>, span_s: f64) {
        let steps = events.iter().filter(|event| event.side != self.side).count() as f64;
        let mut step = 0.0;
        for event in events {
            step += f64::from(event.side != self.side);
            let seconds = thousandths(self.seconds + span_s * step / steps);
            self.game.events.push(Event { seconds, ..event });
        }
    }

    fn holder(&self, slot: usize, place: Point, is_pressed: bool) -> Holder {
        let moment = Moment {
            minute: self.minute(),
            place: Some(place),
            under_pressure: Some(is_pressed),
            ..Moment::default()
        };
        Holder {
            match_index: self.match_index,
            lineup: 0,
            slot,
            goal_difference: self.goal_difference,
            moment,
        }
    }

    fn event(&self, side: Side, slot: usize, kind: Kind, at: Point) -> Event {
        Event {
            player: Some(self.game.stints[side][0].players[slot].1),
            start: Some(scenery::on_pitch(at.x, at.y)),
            under_pressure: Some(false),
            ..Event::new(self.period, self.seconds, side, kind)
        }
    }

    fn minute(&self) -> f64 {
        (period_start_s(self.period).unwrap_or(0.0) + self.seconds) / 60.0
    }
}

fn thousandths(seconds: f64) -> f64 {
    (seconds * 1e3).round() / 1e3
}
