//! Possessions action by action, and finding them by number or by the match clock.

use anyhow::{Context, Result, bail};

use super::{Action, Play, Possession, Progression, Step};
use crate::events::{Match, period_start_s};
use crate::fault;
use crate::lookup::nearest;

/// A possession with its match and its actions' steps.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    progression: &'a Progression,
    pub game: &'a Match,
    /// From 1 in each match.
    pub number: usize,
    pub possession: &'a Possession,
}

impl<'a> Listing<'a> {
    pub fn actions(self) -> impl Iterator<Item = (&'a Action, Step)> {
        self.possession.actions.iter().zip(self.progression.chain.walk(self.possession))
    }

    /// The match clock in seconds, which starts the second half at 45:00.
    pub fn clock_s(&self, action: &Action) -> f64 {
        period_start_s(self.possession.period).unwrap_or(0.0) + action.seconds
    }

    pub fn team(&self) -> &'a str {
        &self.game.teams[self.possession.side].name
    }

    pub fn player(&self, action: &Action) -> Option<&'a str> {
        action.player.map(|player| &*self.game.players[player].name)
    }
}

impl Progression {
    /// Every possession of the teams that are shown, in the order of play.
    pub fn listings(&self) -> impl Iterator<Item = Listing<'_>> {
        let all = (0..self.matches.len()).flat_map(|game| self.listings_in(game));
        all.filter(|listing| self.teams.iter().any(|team| team.account.name == listing.team()))
    }

    fn listings_in(&self, game: usize) -> impl Iterator<Item = Listing<'_>> {
        self.possessions[game].iter().zip(1..).map(move |(possession, number)| Listing {
            progression: self,
            game: &self.matches[game],
            number,
            possession,
        })
    }

    /// `MATCH:NUMBER`, or `MATCH@MM:SS`. A time in added time may name one in each of two periods.
    pub fn find(&self, wanted: &str) -> Result<Vec<Listing<'_>>> {
        const FORMS: &str = "give MATCH:NUMBER or MATCH@MM:SS, as in 2576335@63:20";
        let by_clock = wanted.rsplit_once('@').filter(|(_, clock)| clock_seconds(clock).is_some());
        let (id, place) = by_clock
            .or_else(|| wanted.rsplit_once(':'))
            .with_context(|| fault!("`{wanted}` does not name a possession"; "{FORMS}"))?;
        let Some(game) = self.matches.iter().position(|game| game.id == id.trim()) else {
            let ids: Vec<&str> = self.matches.iter().map(|game| &*game.id).collect();
            bail!(fault!(
                "there is no match `{id}` in the data";
                "`passflow inspect` lists the matches, such as `{}`", nearest(id, &ids).unwrap_or(ids[0])
            ));
        };
        let all: Vec<Listing> = self.listings_in(game).collect();
        let found: Vec<Listing> = match clock_seconds(place) {
            None => {
                all.iter().filter(|one| place.trim().parse() == Ok(one.number)).copied().collect()
            }
            Some(clock_s) => {
                let periods = all.chunk_by(|a, b| a.possession.period == b.possession.period);
                periods.filter_map(|period| under_way(period, clock_s)).collect()
            }
        };
        if found.is_empty() {
            bail!(fault!(
                "none of the {} possessions of match {id} is at `{place}`", all.len();
                "{FORMS}"
            ));
        }
        Ok(found)
    }

    /// Of the goals from a short move in open play, the one whose build-up gained most.
    pub fn best_move(&self) -> Option<Listing<'_>> {
        const ACTIONS: std::ops::RangeInclusive<usize> = 5..=12;
        let is_candidate = |listing: &Listing| {
            let Possession { actions, scored, .. } = listing.possession;
            *scored
                && ACTIONS.contains(&actions.len())
                && actions.iter().all(|one| one.restart.is_none() && one.play != Play::OwnGoal)
        };
        let build_up = |listing: &Listing| -> f64 {
            let moves = listing.actions().filter(|(action, _)| action.play != Play::Shot);
            moves.map(|(_, step)| self.values.gain(step)).sum()
        };
        self.listings().filter(is_candidate).max_by(|a, b| build_up(a).total_cmp(&build_up(b)))
    }
}

/// The last of a period's possessions to start by the end of that second, unless the period is over.
fn under_way<'a>(period: &[Listing<'a>], clock_s: f64) -> Option<Listing<'a>> {
    let last = period.last()?;
    let has_started = |one: &&Listing| one.clock_s(&one.possession.actions[0]) < clock_s + 1.0;
    let is_over = last.clock_s(last.possession.actions.last()?) < clock_s;
    period.iter().rfind(has_started).filter(|_| !is_over).copied()
}

fn clock_seconds(clock: &str) -> Option<f64> {
    let (minutes, seconds) = clock.trim().split_once(':')?;
    Some(60.0 * f64::from(minutes.parse::<u16>().ok()?) + seconds.parse::<f64>().ok()?)
}
