//! One name for each team and player, across all the matches read.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Result, bail};

use super::{Match, Position, Provider};
use crate::fault;
use crate::lookup::{better_spelling, fold, is_one_slip_apart, spelling};

/// In a table with no ids, a name is its own key.
fn is_key(game: &Match, id: &str, name: &str) -> bool {
    game.provider == Provider::Other && id == name
}

/// Gives one spelling to names that are keys, and differ only in case, accents or spacing.
pub fn unify_spellings(matches: &mut [Match]) {
    fn unify<'a>(names: impl Iterator<Item = (String, &'a mut String, &'a mut String)>) {
        let mut names: Vec<_> =
            names.map(|(scope, id, name)| ((scope, spelling(name)), id, name)).collect();
        names.sort_by(|a, b| a.0.cmp(&b.0));
        for alike in names.chunk_by_mut(|a, b| a.0 == b.0) {
            let best =
                alike.iter().map(|one| &**one.2).fold(&**alike[0].2, better_spelling).to_owned();
            for (_, id, name) in alike {
                best.clone_into(id);
                best.clone_into(name);
            }
        }
    }
    let tables = || |game: &&mut Match| game.provider == Provider::Other;
    let teams = matches.iter_mut().filter(tables()).flat_map(|game| &mut game.teams);
    unify(
        teams
            .filter(|team| team.id == team.name)
            .map(|team| (String::new(), &mut team.id, &mut team.name)),
    );
    unify(matches.iter_mut().filter(tables()).flat_map(|Match { teams, players, .. }| {
        let players = players.iter_mut().filter(|player| player.id == player.name);
        players.map(|player| (teams[player.side].id.clone(), &mut player.id, &mut player.name))
    }));
}

/// A name, and the indices of the matches that it appears in.
type Sightings<'a> = BTreeMap<&'a str, BTreeSet<usize>>;

/// Refuses two names that are one slip apart and never in the same match: of players in one position
/// of a team, or of teams with much the same players. `is_typed` tells the matches that come with no ids.
pub fn ensure_no_misspelling(matches: &[Match], is_typed: impl Fn(&Match) -> bool) -> Result<()> {
    let (mut teams, mut squads) = (Sightings::new(), BTreeMap::<&str, Sightings>::new());
    for (index, game) in matches.iter().enumerate() {
        for team in game.teams.iter().filter(|team| is_key(game, &team.id, &team.name)) {
            teams.entry(&team.name).or_default().insert(index);
        }
        for player in game.players.iter().filter(|player| is_key(game, &player.id, &player.name)) {
            let squad = squads.entry(&game.teams[player.side].name).or_default();
            squad.entry(&player.name).or_default().insert(index);
        }
    }
    let refuse_twins = |names: &Sightings, column: &str, is_one: &dyn Fn(&str, &str) -> bool| {
        let spelt: Vec<_> =
            names.iter().map(|(name, seen)| (spelling(name), *name, seen)).collect();
        for (index, (a_spelt, a, in_a)) in spelt.iter().enumerate() {
            for (b_spelt, b, in_b) in &spelt[..index] {
                if is_one_slip_apart(a_spelt, b_spelt)
                    && in_a.is_disjoint(in_b)
                    && in_a.union(in_b).any(|&game| is_typed(&matches[game]))
                    && is_one(a, b)
                {
                    let [first, second] =
                        [in_a, in_b].map(|seen| &matches[*seen.first().unwrap_or(&0)]);
                    bail!(fault!(
                        "{}, match {}: `{a}` in column `{column}` looks like `{b}` of match {}, spelt another way", first.source, first.id, second.id;
                        "spell each name one way or, if they are two, add `team_id` and `player_id`"
                    ));
                }
            }
        }
        Ok(())
    };
    let share_a_squad = |a: &str, b: &str| {
        let Some((a, b)) = squads.get(a).zip(squads.get(b)) else { return false };
        2 * a.keys().filter(|name| b.contains_key(*name)).count() > a.len().min(b.len())
    };
    refuse_twins(&teams, "team", &share_a_squad)?;
    squads.iter().try_for_each(|(team, squad)| {
        let positions =
            |name: &str| positions_of(name, team, squad[name].iter().map(|&game| &matches[game]));
        refuse_twins(squad, "player", &|a, b| !positions(a).is_disjoint(&positions(b)))
    })
}

fn positions_of<'a>(
    player: &str,
    team: &str,
    matches: impl Iterator<Item = &'a Match>,
) -> BTreeSet<Position> {
    let in_match = |game: &'a Match| {
        let side = usize::from(game.teams[1].name == team);
        let slots = game.stints[side].iter().flat_map(|stint| &stint.players);
        slots.filter(move |slot| game.players[slot.1].name == player).map(|slot| slot.0)
    };
    matches.flat_map(in_match).collect()
}

/// Gives a player who has only an id in one match the name that he has in another.
pub fn name_players(matches: &mut [Match]) {
    let mut known: HashMap<(Provider, String), String> = HashMap::new();
    let is_any_nameless =
        matches.iter().flat_map(|game| &game.players).any(|one| one.id == one.name);
    for game in matches.iter().filter(|_| is_any_nameless) {
        let named = game.players.iter().filter(|player| player.name != player.id);
        known.extend(named.map(|player| ((game.provider, player.id.clone()), player.name.clone())));
    }
    for game in matches {
        for player in game.players.iter_mut().filter(|player| player.name == player.id) {
            known
                .get(&(game.provider, player.id.clone()))
                .inspect(|name| player.name.clone_from(name));
        }
    }
}

/// Gives each team its latest name, and adds ids to names that two teams share.
pub fn name_teams(matches: &mut [Match]) {
    let mut latest: BTreeMap<(Provider, String), String> = BTreeMap::new();
    for game in matches.iter() {
        for team in &game.teams {
            let name = latest.entry((game.provider, team.id.clone())).or_default();
            if team.name != team.id || name.is_empty() {
                name.clone_from(&team.name);
            }
        }
    }
    let mut bearers: HashMap<String, usize> = HashMap::new();
    latest.values().for_each(|name| *bearers.entry(fold(name)).or_default() += 1);
    for game in matches {
        for team in &mut game.teams {
            let name = &latest[&(game.provider, team.id.clone())];
            team.name = match bearers[&fold(name)] {
                1 => name.clone(),
                _ => format!("{name} ({} {})", game.provider.name(), team.id),
            };
        }
    }
}
