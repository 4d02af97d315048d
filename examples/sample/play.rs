//! One simulated match, a possession at a time.

use passflow::events::{
    Event, Formation, Kind, Match, PITCH_LENGTH_M, PITCH_WIDTH_M, Player, PlayerIndex, Point,
    Position, Provider, Restart, Side, Stint, Team,
};
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::ChaCha8Rng;
use rand_distr::{Gamma, StandardNormal};

use crate::clubs::{Club, habits};

const HALF_S: f64 = 46.0 * 60.0;
const GOAL: Point = Point { x: PITCH_LENGTH_M, ..Point::CENTRE_SPOT };
const PENALTY_SPOT: Point = Point { x: 94.0, ..GOAL };
const GOAL_KICK_SPOT: Point = Point { x: 5.5, ..GOAL };
/// When in the second half each substitute comes on, and for which slot.
const SUBSTITUTIONS: [(f64, usize); 2] = [(900.0, 6), (1800.0, 10)];
const RED_CARD_S: f64 = 1200.0;

/// Who has the ball, and where.
#[derive(Clone, Copy)]
struct Ball {
    side: Side,
    slot: usize,
    at: Point,
    restart: Option<Restart>,
}

struct Play<'a> {
    game: Match,
    clubs: [&'a Club; 2],
    rng: &'a mut ChaCha8Rng,
    period: u8,
    seconds: f64,
    substitutes_used: [usize; 2],
    red_card_is_due: bool,
}

pub fn simulate(clubs: [&Club; 2], has_red_card: bool, rng: &mut ChaCha8Rng) -> Match {
    let mut game = Match::new(Provider::Other, String::new());
    game.home_known = true;
    for (side, club) in clubs.iter().enumerate() {
        game.teams[side] = Team { id: club.name.to_owned(), name: club.name.to_owned() };
        let formation = Formation::find(club.formation).expect("the clubs' formations exist");
        let players = formation.slots.keys().copied().zip(game.players.len()..).collect();
        game.stints[side].push(Stint {
            from: 0,
            formation,
            players,
            players_inferred: false,
            positions_inferred: false,
        });
        let player =
            |name: &str| Player { id: name.to_owned(), name: name.to_owned(), side, role: None };
        game.players.extend(club.players.split(' ').map(player));
    }
    let mut play = Play {
        game,
        clubs,
        rng,
        period: 1,
        seconds: 0.0,
        substitutes_used: [0; 2],
        red_card_is_due: has_red_card,
    };
    for period in [1, 2] {
        (play.period, play.seconds) = (period, 0.0);
        let mut ball = play.restart(usize::from(period) - 1, Restart::KickOff, Point::CENTRE_SPOT);
        play.seconds = 0.0;
        while play.seconds < HALF_S {
            ball = play.possess(ball);
        }
        play.game.events.push(Event::new(period, tenths(play.seconds), 0, Kind::PeriodEnd));
    }
    play.game.official_score = Some(play.game.score());
    play.game
}

impl Play<'_> {
    /// One player's time on the ball. It returns the next player's.
    fn possess(&mut self, mut ball: Ball) -> Ball {
        let mut pressed = false;
        if ball.restart.is_none() {
            pressed = self.chance(0.1 + 0.3 * ball.at.x / PITCH_LENGTH_M);
            let lead = self.lead(ball.side).clamp(-1.0, 1.0);
            let mean_s = habits(self.position(ball)).mean_hold_s * (0.1 * lead).exp();
            let hold_s: f64 =
                self.rng.sample(Gamma::new(3.0, mean_s / 3.0).expect("both are positive"));
            if hold_s > 3.0 {
                let ahead = Point { x: ball.at.x + 1.2 * hold_s, ..ball.at };
                let end = self.near(ahead, 3.0);
                self.seconds += 1.0;
                self.log(ball, Kind::Carry, pressed).end = Some(end);
                (ball.at, self.seconds) = (end, self.seconds - 1.0);
            }
            self.seconds += hold_s;
            if pressed && self.chance(if is_in_the_box(ball.at) { 0.015 } else { 0.1 }) {
                return self.foul(ball);
            } else if pressed && self.chance(0.12) {
                self.log(ball, Kind::Dispossessed, pressed);
                return self.turnover(ball.side, ball.at);
            }
        }
        let keenness = (0.5 - 0.016 * ball.at.distance(GOAL)).max(0.0);
        match ball.restart {
            Some(Restart::Penalty) => self.shoot(ball, pressed),
            None | Some(Restart::FreeKick) if self.chance(keenness) => self.shoot(ball, pressed),
            _ => self.pass(ball, pressed),
        }
    }

    fn pass(&mut self, ball: Ball, pressed: bool) -> Ball {
        let places = self.places(ball.side, ball.at);
        let weights = places.iter().enumerate().map(|(slot, place)| {
            let appeal = habits(self.position(Ball { slot, ..ball })).appeal;
            let odds = appeal - 0.09 * ball.at.distance(*place) + 0.005 * (place.x - ball.at.x);
            if slot == ball.slot { 0.0 } else { odds.exp() }
        });
        let slot = self
            .rng
            .sample(WeightedIndex::new(weights.collect::<Vec<_>>()).expect("he has team-mates"));
        let target = Ball { slot, at: self.near(places[slot], 4.0), restart: None, ..ball };
        let length_m = ball.at.distance(target.at);
        let air = self.chance(logistic(0.12 * length_m - 4.0));
        let hazards = [
            (air, 1.3),
            (target.at.x > ball.at.x, 0.6),
            (target.at.x >= 70.0, 0.6),
            (pressed, 0.5),
        ];
        let hazard: f64 = hazards.iter().map(|&(applies, size)| size * f64::from(applies)).sum();
        let skill = self.clubs[ball.side].skill + habits(self.position(ball)).accuracy;
        let success = self.chance(logistic(2.8 + skill - 0.01 * length_m - hazard));
        let receiver = success.then(|| self.player(target));
        let pass = self.log(ball, Kind::Pass, pressed);
        (pass.success, pass.end, pass.receiver, pass.air) =
            (Some(success), Some(target.at), receiver, air);
        if success {
            target
        } else if self.chance(0.25) {
            let touchline = (target.at.y / PITCH_WIDTH_M).round() * PITCH_WIDTH_M;
            self.restart(
                1 - ball.side,
                Restart::ThrowIn,
                Point { y: touchline, ..target.at }.rotated(),
            )
        } else {
            self.turnover(ball.side, target.at)
        }
    }

    fn shoot(&mut self, ball: Ball, pressed: bool) -> Ball {
        let log_odds = -0.3 - 0.11 * ball.at.distance(GOAL) - 0.5 * f64::from(pressed);
        let scores = self.chance(if ball.restart == Some(Restart::Penalty) {
            0.75
        } else {
            logistic(log_odds)
        });
        self.log(ball, Kind::Shot, pressed).success = Some(scores);
        if scores {
            self.restart(1 - ball.side, Restart::KickOff, Point::CENTRE_SPOT)
        } else if self.chance(0.3) {
            let y = PITCH_WIDTH_M * f64::from(self.chance(0.5));
            self.restart(ball.side, Restart::Corner, Point { y, ..GOAL })
        } else {
            self.restart(1 - ball.side, Restart::GoalKick, GOAL_KICK_SPOT)
        }
    }

    fn foul(&mut self, ball: Ball) -> Ball {
        let offender = self.nearest(1 - ball.side, ball.at.rotated());
        self.log(offender, Kind::Foul, false);
        self.log(ball, Kind::FoulWon, true);
        let is_late = self.period == 2 && self.seconds > RED_CARD_S;
        if self.red_card_is_due && is_late && offender.side == 1 && (1..6).contains(&offender.slot)
        {
            self.red_card_is_due = false;
            self.log(offender, Kind::RedCard, false);
            self.next_stint(offender.side).players.remove(offender.slot);
        }
        if is_in_the_box(ball.at) {
            self.restart(ball.side, Restart::Penalty, PENALTY_SPOT)
        } else {
            self.restart(ball.side, Restart::FreeKick, ball.at)
        }
    }

    fn turnover(&mut self, loser: Side, at: Point) -> Ball {
        self.nearest(1 - loser, at.rotated())
    }

    /// A stop in play, with any substitutions that are due.
    fn restart(&mut self, side: Side, restart: Restart, at: Point) -> Ball {
        self.seconds += self.rng.random_range(15.0..45.0);
        for side in 0..2 {
            let used = self.substitutes_used[side];
            if let Some(&(due_s, slot)) = SUBSTITUTIONS.get(used)
                && self.period == 2
                && self.seconds > due_s
            {
                let substitute = self.game.stints[side][0].players[10].1 + 1 + used;
                let players = &mut self.next_stint(side).players;
                let slot = slot.min(players.len() - 1);
                players[slot].1 = substitute;
                self.substitutes_used[side] += 1;
            }
        }
        let taker = self.nearest(side, at);
        let slot = if restart == Restart::GoalKick { 0 } else { taker.slot };
        Ball { slot, restart: Some(restart), ..taker }
    }

    /// The stint that starts with the next event.
    fn next_stint(&mut self, side: Side) -> &mut Stint {
        let next = Stint { from: self.game.events.len(), ..self.stint(side).clone() };
        let stints = &mut self.game.stints[side];
        stints.retain(|stint| stint.from < next.from);
        stints.push_mut(next)
    }

    fn stint(&self, side: Side) -> &Stint {
        self.game.stints[side].last().expect("each side starts with one")
    }

    /// Where a side's players stand: in their formation, drawn towards the ball.
    fn places(&self, side: Side, ball: Point) -> Vec<Point> {
        let stint = self.stint(side);
        let place = |(slot, (position, _)): (usize, &(Position, PlayerIndex))| {
            let home = Point::from(stint.formation.slots[position]);
            let pull = if slot == 0 { 0.1 } else { 0.45 };
            Point {
                x: 0.75 * home.x + 4.0 * f64::from(slot > 0) + pull * ball.x,
                y: 0.8 * home.y + 0.2 * ball.y,
            }
        };
        stint.players.iter().enumerate().map(place).collect()
    }

    fn nearest(&mut self, side: Side, at: Point) -> Ball {
        let places = self.places(side, at);
        let weights = places.iter().map(|place| (-0.2 * place.distance(at)).exp());
        let slot = self.rng.sample(WeightedIndex::new(weights).expect("somebody is on the pitch"));
        Ball { side, slot, at: Point { x: tenths(at.x), y: tenths(at.y) }, restart: None }
    }

    fn near(&mut self, place: Point, sd_m: f64) -> Point {
        let mut jitter = |value: f64, size: f64| {
            tenths(
                (value + sd_m * self.rng.sample::<f64, _>(StandardNormal)).clamp(1.0, size - 1.0),
            )
        };
        Point { x: jitter(place.x, PITCH_LENGTH_M), y: jitter(place.y, PITCH_WIDTH_M) }
    }

    fn log(&mut self, ball: Ball, kind: Kind, pressed: bool) -> &mut Event {
        let event = Event {
            player: Some(self.player(ball)),
            start: Some(ball.at),
            restart: ball.restart,
            under_pressure: Some(pressed),
            ..Event::new(self.period, tenths(self.seconds), ball.side, kind)
        };
        self.game.events.push_mut(event)
    }

    fn position(&self, ball: Ball) -> Position {
        self.stint(ball.side).players[ball.slot].0
    }

    fn player(&self, ball: Ball) -> PlayerIndex {
        self.stint(ball.side).players[ball.slot].1
    }

    fn lead(&self, side: Side) -> f64 {
        let score = self.game.score().map(f64::from);
        score[side] - score[1 - side]
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }
}

fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}

fn is_in_the_box(at: Point) -> bool {
    at.x > 88.5 && (at.y - GOAL.y).abs() < 20.16
}
