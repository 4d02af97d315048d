//! Matches that are found more than once: as copies, or from two providers.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::{Event, Kind, Match, Omission, Omitted, Provider};
use crate::fault;
use crate::lookup::spelling;

/// Keeps the best-described copy of each match and, among equals, the first.
pub fn without_repeats(
    mut matches: Vec<Match>,
    omissions: &mut Vec<Omission>,
) -> Result<Vec<Match>> {
    matches.sort_by_cached_key(|game| {
        let is_bare = (game.official_score.is_none(), game.date.is_none(), game.lacks_lineups());
        (is_bare, game.id.len(), game.id.clone())
    });
    let mut kept: Vec<Match> = Vec::new();
    let mut fingerprints = HashMap::new();
    for game in matches {
        let first = *fingerprints.entry(fingerprint(&game)).or_insert(kept.len());
        match kept.get(first) {
            Some(other) => omissions.push(repeat(&game, format!("repeats match {}", other.id))),
            None => kept.push(game),
        }
    }
    let kept = with_one_provider_each(kept, omissions);
    let mut sources = HashMap::new();
    for game in &kept {
        if let Some(other) = sources.insert(&game.id, &game.source) {
            bail!(fault!(
                "{other} and {} both hold match {}, with different events", game.source, game.id;
                "keep one of them, or give different matches different ids"
            ));
        }
    }
    Ok(kept)
}

fn repeat(game: &Match, reason: String) -> Omission {
    Omitted::RepeatedMatch.of(&game.source, reason)
}

/// The same for two copies of a match, whatever their ids and formats, and whatever was inferred.
fn fingerprint(game: &Match) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    let is_telling = |event: &&Event| matches!(event.kind, Kind::Pass | Kind::Shot | Kind::OwnGoal);
    let mut telling: Vec<&Event> = game.events.iter().filter(is_telling).collect();
    telling.dedup();
    for event in telling {
        (event.period, event.seconds.to_bits(), event.success).hash(&mut hasher);
        (event.air && !event.inferred.air).hash(&mut hasher);
        [event.start, event.end]
            .map(|at| at.map(|at| [at.x, at.y].map(f64::to_bits)))
            .hash(&mut hasher);
        [event.player, event.receiver]
            .map(|who| who.map(|who| &game.players[who].id))
            .hash(&mut hasher);
    }
    hasher.finish()
}

/// Of two providers' accounts of one match, keeps that of the provider with more matches.
fn with_one_provider_each(mut matches: Vec<Match>, omissions: &mut Vec<Omission>) -> Vec<Match> {
    let mut counts: HashMap<Provider, usize> = HashMap::new();
    matches.iter().for_each(|game| *counts.entry(game.provider).or_default() += 1);
    matches.sort_by_key(|game| (std::cmp::Reverse(counts[&game.provider]), game.provider));
    let (mut kept, mut outlines): (Vec<Match>, Vec<Outline>) = Default::default();
    for game in matches {
        let outline = Outline::of(&game);
        let is_it = |(other, its): &(&Match, &Outline)| {
            // Opta's two feeds have different ids for the same teams.
            let has_other_ids = other.provider != game.provider
                || (game.provider == Provider::Opta
                    && other
                        .teams
                        .iter()
                        .all(|team| game.teams.iter().all(|one| one.id != team.id)));
            has_other_ids && outline.is_same_match(its)
        };
        match kept.iter().zip(&outlines).find(is_it) {
            Some((other, _)) => {
                let (id, data) = (&other.id, other.provider.phrase());
                omissions
                    .push(repeat(&game, format!("its match {} is match {id} in {data}", game.id)));
            }
            None => {
                kept.push(game);
                outlines.push(outline);
            }
        }
    }
    kept
}

/// Passes are counted in steps of this many seconds, which is more than providers' clocks differ by.
const STEP_S: f64 = 15.0;
const STEPS_PER_HALF: usize = 180;

/// What two providers' accounts of a match have in common.
struct Outline {
    date: Option<NaiveDate>,
    /// In alphabetical order.
    names: [String; 2],
    /// For each step of each half, the first team's passes less the second's.
    ebb_and_flow: Vec<f32>,
}

impl Outline {
    fn of(game: &Match) -> Self {
        let mut names = game.teams.each_ref().map(|team| spelling(&team.name));
        names.sort();
        let mut ebb_and_flow = vec![0.0; 2 * STEPS_PER_HALF];
        for pass in game.events.iter().filter(|event| event.kind == Kind::Pass && event.period <= 2)
        {
            let step = (pass.seconds / STEP_S) as usize;
            if step < STEPS_PER_HALF {
                ebb_and_flow[usize::from(pass.period - 1) * STEPS_PER_HALF + step] +=
                    1.0 - 2.0 * pass.side as f32;
            }
        }
        Self { date: game.date.as_deref().and_then(|date| date.parse().ok()), names, ebb_and_flow }
    }

    /// The same teams on the same day, or else the same ebb and flow of possession.
    fn is_same_match(&self, other: &Self) -> bool {
        /// Different matches stay under half of this, and two accounts of one lie well above it.
        const MIN_CORRELATION: f32 = 0.6;
        /// With fewer steps that have passes, two matches may agree by chance.
        const ENOUGH_STEPS: usize = 100;
        // Time zones can put the same kick-off on two dates.
        let days_apart = self.date.zip(other.date).map(|(a, b)| (a - b).num_days().abs());
        let has_same_teams = self.names == other.names;
        match days_apart {
            Some(2..) => false,
            Some(_) if has_same_teams => true,
            _ => {
                let steps = self.ebb_and_flow.iter().zip(&other.ebb_and_flow);
                let steps: Vec<[f32; 2]> =
                    steps.map(|(&a, &b)| [a, b]).filter(|step| *step != [0.0; 2]).collect();
                (has_same_teams || steps.len() >= ENOUGH_STEPS)
                    && correlation(&steps).abs() >= MIN_CORRELATION
            }
        }
    }
}

fn correlation(pairs: &[[f32; 2]]) -> f32 {
    let means =
        [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f32>() / pairs.len() as f32);
    let products = |a: usize, b: usize| -> f32 {
        pairs.iter().map(|pair| (pair[a] - means[a]) * (pair[b] - means[b])).sum()
    };
    products(0, 1) / (products(0, 0) * products(1, 1)).sqrt()
}
