//! Estimates each role's typical profile from matches whose positions are known:
//! `cargo run --example roles -- DATA > crates/events/data/roles.toml`.
//!
//! Only matches whose id ends in an even figure are used. The rest are for `--example inference`.

use std::collections::BTreeMap;

use anyhow::Result;
use passflow::config::DataConfig;
use passflow::events::profiles::{ACROSS, FEATURES, Features, Profile, Tally, role_of};
use passflow::events::{self, Match};
use passflow::progress::Progress;

/// Shorter stints, counted in both teams' events, are too noisy.
const MIN_EVENTS: usize = 600;
/// A role's variance is shrunk towards the pooled one, as if by this many more players.
const POOLED_PLAYERS: f64 = 30.0;

const HEADING: &str = "\
# Each role's typical profile: metres ahead of the team, metres right of the middle, metres from the
# middle, percentage of the team's events, and percentage of its throw-ins. Left-hand players are
# mirrored. examples/roles.rs estimated them from StatsBomb's open Premier League 2015/16 data.
";

fn main() -> Result<()> {
    let path = std::env::args_os().skip(1).map(Into::into).collect();
    let mut matches =
        events::read(&DataConfig { path, ..DataConfig::default() }, &Progress::visible())?.matches;
    matches.retain(|game| game.id.ends_with(['0', '2', '4', '6', '8']));
    let roles = profiles_by_role(&matches);
    let players = roles.values().map(Vec::len).sum::<usize>() as f64;
    let pooled: Features = std::array::from_fn(|k| {
        roles.values().map(|role| sum_of_squares(role, k)).sum::<f64>() / players
    });
    println!("{HEADING}roles = [");
    for (name, role) in &roles {
        let means: Features = std::array::from_fn(|k| mean(role, k));
        let sds: Features = std::array::from_fn(|k| {
            ((sum_of_squares(role, k) + POOLED_PLAYERS * pooled[k])
                / (role.len() as f64 + POOLED_PLAYERS))
                .sqrt()
        });
        println!(
            "  {{ name = {name:?}, mean = {means:.1?}, sd = {sds:.1?} }}, # {} stints",
            role.len()
        );
    }
    println!("]");
    Ok(())
}

fn profiles_by_role(matches: &[Match]) -> BTreeMap<&'static str, Vec<[f64; FEATURES]>> {
    let mut roles: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (game, side) in matches.iter().flat_map(|game| [(game, 0), (game, 1)]) {
        for (stint, events) in game.stints_with_events(side) {
            if events.len() < MIN_EVENTS || stint.players.len() < 11 {
                continue;
            }
            let players: Vec<_> = stint.players.iter().map(|one| one.1).collect();
            let mut tallies = Tally::of(&players, &game.events[events]);
            tallies.iter_mut().for_each(|tally| tally.add(&Tally::TRACE, 1.0));
            for (&(position, _), Profile { mut features, .. }) in
                stint.players.iter().zip(Profile::of_team(&tallies))
            {
                let (role, side) = role_of(stint.formation, position);
                features[ACROSS] *= if side < 0.0 { -1.0 } else { 1.0 };
                roles.entry(role).or_default().push(features);
            }
        }
    }
    roles
}

fn mean(role: &[Features], feature: usize) -> f64 {
    role.iter().map(|one| one[feature]).sum::<f64>() / role.len() as f64
}

fn sum_of_squares(role: &[Features], feature: usize) -> f64 {
    let mean = mean(role, feature);
    role.iter().map(|one| (one[feature] - mean).powi(2)).sum()
}
