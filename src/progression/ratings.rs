//! Contributions and ranks, with intervals for both the chain and the luck of the matches played.

use std::collections::BTreeMap;

use rand_distr::{Distribution, StudentT};
use rayon::prelude::*;

use super::{Account, Appearance, Measure, Role, Step, Uncertain, Values};
use crate::infer::random_stream;

/// The variation of a player's peers counts as this many matches of his own.
const PEER_MATCHES: f64 = 4.0;
/// Appearances shorter than this, in minutes, say too little to be scaled up to a match.
const SHORTEST_MINUTES: f64 = 1.0;

/// One measure of one player or team.
#[derive(Clone, Copy, Debug)]
pub struct Contribution {
    /// In goals.
    pub total: Uncertain,
    /// By contribution per 90 minutes, among those who played enough.
    pub rank: Option<Uncertain>,
}

#[derive(Clone, Debug)]
pub struct Rating {
    pub account: Account,
    /// In the order of [`Measure::BOTH`].
    contributions: [Contribution; 2],
}

impl Rating {
    pub fn total(&self, measure: Measure) -> Uncertain {
        self.contributions[measure as usize].total
    }

    pub fn per_game(&self, measure: Measure) -> Uncertain {
        self.total(measure).times(1.0 / self.account.appearances.len() as f64)
    }

    pub fn per_90(&self, measure: Measure) -> Uncertain {
        self.total(measure).times(self.to_90())
    }

    /// The factor from a total to its rate per 90 minutes.
    pub fn to_90(&self) -> f64 {
        90.0 / self.account.minutes().max(SHORTEST_MINUTES)
    }

    pub fn rank(&self, measure: Measure) -> Option<Uncertain> {
        self.contributions[measure as usize].rank
    }
}

/// Rates accounts, best first, with those under `min_minutes` last and unranked.
pub fn rate(accounts: Vec<Account>, values: &Values, min_minutes: f64, seed: u32) -> Vec<Rating> {
    let ranked: Vec<usize> =
        (0..accounts.len()).filter(|&index| accounts[index].minutes() >= min_minutes).collect();
    let [all, without_shots] = Measure::BOTH.map(|measure| {
        let draws = draws_of(&accounts, measure, values, seed);
        let totals: Vec<f64> = accounts.iter().map(|one| one.split().of(measure)).collect();
        let minutes: Vec<f64> =
            accounts.iter().map(|one| one.minutes().max(SHORTEST_MINUTES)).collect();
        let ranks_by = |total: &dyn Fn(usize) -> f64| {
            ranks(&ranked.iter().map(|&index| total(index) / minutes[index]).collect::<Vec<_>>())
        };
        let drawn_ranks: Vec<Vec<f64>> = (0..values.draws[0].len())
            .into_par_iter()
            .map(|draw| ranks_by(&|index| draws[index][draw]))
            .collect();
        let point_ranks = ranks_by(&|index| totals[index]);
        let contribution = |(index, draws): (usize, Vec<f64>)| Contribution {
            total: Uncertain::new(totals[index], draws),
            rank: ranked.binary_search(&index).ok().map(|place| {
                let drawn = drawn_ranks.iter().map(|ranks| ranks[place]).collect();
                let Uncertain { value, lower, upper } = Uncertain::new(point_ranks[place], drawn);
                Uncertain { value, lower: lower.floor().min(value), upper: upper.ceil().max(value) }
            }),
        };
        draws.into_par_iter().enumerate().map(contribution).collect::<Vec<_>>()
    });
    let contributions = all.into_iter().zip(without_shots).map(<[Contribution; 2]>::from);
    let mut ratings: Vec<Rating> = (accounts.into_iter().zip(contributions))
        .map(|(account, contributions)| Rating { account, contributions })
        .collect();
    ratings.sort_by(|a, b| {
        let place = |one: &Rating| one.rank(Measure::All).map_or(f64::INFINITY, |rank| rank.value);
        let total = |one: &Rating| one.total(Measure::All).value;
        place(a).total_cmp(&place(b)).then(total(b).total_cmp(&total(a)))
    });
    ratings
}

/// From 1, for the largest.
fn ranks(rates: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..rates.len()).collect();
    order.sort_by(|&a, &b| rates[b].total_cmp(&rates[a]));
    let mut ranks = vec![0.0; rates.len()];
    order.into_iter().zip(1..).for_each(|(index, rank)| ranks[index] = f64::from(rank));
    ranks
}

/// Each account's total under each draw of the chain, plus the noise between its matches.
///
/// The noise is Student's t, with a variance for each minute that blends the account's own with
/// that of its peers: the players in its role, or the teams. A few quiet matches then do not pass
/// for certainty.
fn draws_of(accounts: &[Account], measure: Measure, values: &Values, seed: u32) -> Vec<Vec<f64>> {
    let role = |account: &Account| account.position().map(Role::of);
    let mut by_role: BTreeMap<Option<Role>, Vec<Appearance>> = BTreeMap::new();
    for account in accounts {
        by_role.entry(role(account)).or_default().extend_from_slice(&account.appearances);
    }
    let peers: BTreeMap<_, _> =
        by_role.into_iter().map(|(role, all)| (role, Variation::of(&all, measure))).collect();
    let draws = |(index, account): (usize, &Account)| {
        let own = Variation::of(&account.appearances, measure);
        let peers = peers[&role(account)];
        let borrowed = peers.freedom.min(PEER_MATCHES);
        let freedom = (own.freedom + borrowed).max(1.0);
        let per_minute = (own.freedom * own.per_minute + borrowed * peers.per_minute) / freedom;
        let scale = (per_minute * account.minutes()).sqrt();
        let noise = StudentT::new(freedom).expect("it is positive");
        // The chain's draws have the streams from 0 up.
        let mut rng = random_stream(seed, usize::MAX - index);
        let shots: &[Step] = if measure == Measure::All { &account.shots } else { &[] };
        let mut totals = values.drawn_gains(account.moves.iter().chain(shots));
        totals.iter_mut().for_each(|total| *total += scale * noise.sample(&mut rng));
        totals
    };
    accounts.par_iter().enumerate().map(draws).collect()
}

/// How contributions vary between appearances, around one rate.
#[derive(Clone, Copy)]
struct Variation {
    per_minute: f64,
    freedom: f64,
}

impl Variation {
    /// With c an appearance's contribution, t its minutes and r = Σc / Σt, the variance for each
    /// minute is Σ(c − r·t)² / (Σt − Σt²/Σt). Cameos count for less in the degrees of freedom too.
    fn of(appearances: &[Appearance], measure: Measure) -> Self {
        let sum = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
            let terms = appearances.iter().map(|one| (one.split.of(measure), one.minutes));
            terms.map(|(gain, minutes)| term(gain, minutes.max(SHORTEST_MINUTES))).sum()
        };
        if appearances.len() < 2 {
            return Self { per_minute: 0.0, freedom: 0.0 };
        }
        let (minutes, squared_minutes) = (sum(&|_, t| t), sum(&|_, t| t * t));
        let rate = sum(&|c, _| c) / minutes;
        Self {
            per_minute: sum(&|c, t| (c - rate * t).powi(2)) / (minutes - squared_minutes / minutes),
            freedom: minutes * minutes / squared_minutes - 1.0,
        }
    }
}

impl Values {
    /// The change in the probability of a goal across a step.
    pub fn gain(&self, [from, to]: Step) -> f64 {
        self.p_goal[to as usize].value - self.p_goal[from as usize].value
    }

    /// The sum of the steps' gains in each draw. It is linear in the nodes' values.
    fn drawn_gains<'a>(&self, steps: impl Iterator<Item = &'a Step>) -> Vec<f64> {
        let mut arrivals = vec![0.0; self.draws.len()];
        for &[from, to] in steps {
            arrivals[from as usize] -= 1.0;
            arrivals[to as usize] += 1.0;
        }
        let mut sums = vec![0.0; self.draws[0].len()];
        for (net, draws) in arrivals.into_iter().zip(&self.draws).filter(|(net, _)| *net != 0.0) {
            sums.iter_mut().zip(draws).for_each(|(sum, &value)| *sum += net * f64::from(value));
        }
        sums
    }
}
