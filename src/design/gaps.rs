//! Observations that lack a covariate's value.

use anyhow::{Result, bail};

use super::coding::Reader;
use super::covariates::{GAME_STATE, SCORE_UNKNOWN};
use super::{Missing, Module, Product, Situation, Term};
use crate::fault;

/// A match whose score is in doubt counts as level throughout. So that it says nothing about the
/// game state, and still informs the rest, each term with the game state gets a twin that has
/// `score_unknown` in its place. None is needed if no score, or every score, is in doubt.
pub(super) fn terms_for_unknown_scores(terms: &[Term], by_team: &[Vec<Situation>]) -> Vec<Product> {
    let is_unknown = |one: &Situation| {
        one.rows.matches.get(one.holder().match_index).is_some_and(|game| game.score_unknown)
    };
    let observations = || by_team.iter().flatten();
    let mut twins: Vec<Product> = Vec::new();
    if !observations().any(is_unknown) || observations().all(is_unknown) {
        return twins;
    }
    for term in terms.iter().filter(|term| term.names().any(|name| GAME_STATE.contains(&name))) {
        let mut twin = Product::plain(SCORE_UNKNOWN);
        let variables = term.fixed().into_iter().flat_map(|product| &product.0);
        twin.0.extend(variables.filter(|one| !GAME_STATE.contains(&&*one.name)).cloned());
        if !terms.iter().filter_map(Term::fixed).chain(&twins).any(|other| other.is_same_as(&twin))
        {
            twins.push(twin);
        }
    }
    twins
}

/// Removes and counts the observations that lack a value. A gap in a built-in covariate is the
/// data's accident. One in the user's own columns or locations is an error, unless he allows it.
pub(super) fn drop_incomplete(
    by_team: &mut [Vec<Situation>],
    module: Module,
    readers: &[Reader],
    missing: Missing,
) -> Result<usize> {
    let count = |by_team: &[Vec<Situation>]| by_team.iter().map(Vec::len).sum::<usize>();
    let before = count(by_team);
    for reader in readers {
        let lacks = |observation: &Situation| {
            observation.rows_in(module).find(|row| reader.read(row).is_none()).map(|row| row.slot)
        };
        let mut gaps = by_team.iter().flatten().filter_map(|one| Some((one, lacks(one)?)));
        let Some((first, slot)) = gaps.next() else { continue };
        let (gaps, all) = (1 + gaps.count(), count(by_team));
        let lacks_location = reader.varies_by_candidate()
            && first
                .places()
                .is_some_and(|places| places[slot].is_none() || first.source().is_none());
        let mend = if lacks_location {
            "give every player, and for `turnover` every opponent, a row in `data.locations`"
        } else if gaps == all {
            "remove it, since the data does not have it"
        } else {
            "fill the values in, or set `model.missing = \"drop\"` to leave those observations out"
        };
        if missing == Missing::Error && (lacks_location || gaps == all || !reader.is_built_in()) {
            let holder = first.holder();
            let whose = if by_team.len() == 1 { &first.rows.team } else { "the league" };
            bail!(fault!(
                "`{}` has no value in {gaps} of {whose}'s {all} observations, first for {} in minute {:.0} of match {}", reader.name, first.player(if reader.varies_by_candidate() { slot } else { holder.slot }), holder.moment.minute.floor() + 1.0, first.rows.matches[holder.match_index].id;
                "{mend}"
            ));
        }
        by_team.iter_mut().for_each(|team| team.retain(|one| lacks(one).is_none()));
    }
    Ok(before - count(by_team))
}
