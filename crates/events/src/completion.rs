//! From a draft to a match: what the files beside it say, and what is left to infer.

use std::collections::HashMap;

use anyhow::{Result, ensure};

use super::draft::{Billing, Draft, Entity, Fixture, FixtureTeam, Name, Origin};
use super::{Match, Provider, Team, infer_receivers, lineups, restarts, times};
use crate::fault;

/// What the files beside the events say.
pub struct Catalogue<'a> {
    fixtures: HashMap<(Provider, Option<&'a str>), Vec<&'a Fixture>>,
    names: HashMap<(Provider, Entity, &'a str), &'a Name>,
}

impl<'a> Catalogue<'a> {
    pub fn new(all_fixtures: &'a [Fixture], names: &'a [Name]) -> Self {
        let mut fixtures: HashMap<_, Vec<_>> = HashMap::new();
        for fixture in all_fixtures {
            fixtures
                .entry((fixture.provider, fixture.match_id.as_deref()))
                .or_default()
                .push(fixture);
        }
        let names = names.iter().map(|name| ((name.provider, name.entity, &*name.id), name));
        Self { fixtures, names: names.collect() }
    }

    fn fixture_of(&self, game: &Match) -> Result<Option<&'a Fixture>> {
        let listed = |id| self.fixtures.get(&(game.provider, id)).into_iter().flatten().copied();
        let has_its_teams = |fixture: &&Fixture| {
            game.teams
                .iter()
                .all(|team| fixture.teams.iter().any(|listed| is_listed_as(team, listed)))
        };
        if let Some(fixture) = listed(Some(&game.id)).max_by_key(|one| one.teams[0].starters.len())
        {
            ensure!(
                has_its_teams(&fixture),
                fault!(
                    "the match file lists other teams under this id";
                    "check that the events file has its own name, and that both come from one source"
                )
            );
            return Ok(Some(fixture));
        }
        let candidates: Vec<&Fixture> = listed(None).filter(has_its_teams).collect();
        Ok(candidates.first().copied().filter(|first| candidates.iter().all(|one| one == first)))
    }
}

fn is_listed_as(team: &Team, listed: &FixtureTeam) -> bool {
    listed.id == team.id || listed.id == team.name
}

pub fn complete(mut draft: Draft, catalogue: &Catalogue) -> Result<Match> {
    if draft.origin != Origin::Stored {
        ensure_two_teams(&draft.game)?;
        times::mend(&mut draft.game.events)?;
    }
    if let Some(fixture) = catalogue.fixture_of(&draft.game)? {
        draft.set_home(usize::from(is_listed_as(&draft.game.teams[1], &fixture.teams[0])));
        let [home, away] = &fixture.teams;
        draft.game.date = fixture.date.clone().or(draft.game.date);
        draft.game.competition = fixture.competition.clone().or(draft.game.competition);
        draft.game.season = fixture.season.clone().or(draft.game.season);
        let listed_score = home.goals.zip(away.goals).map(<[u32; 2]>::from);
        draft.game.official_score = listed_score.or(draft.game.official_score);
        lineups::follow_fixture(&mut draft, fixture)?;
    }
    let game = &mut draft.game;
    let listed = |entity, id: &str| catalogue.names.get(&(game.provider, entity, id)).copied();
    let settle = |name: &mut String, id: &str, listed: Option<&Name>| match listed {
        Some(listed) => name.clone_from(&listed.name),
        None if name.is_empty() => id.clone_into(name),
        None => {}
    };
    for team in &mut game.teams {
        settle(&mut team.name, &team.id, listed(Entity::Team, &team.id));
    }
    for player in &mut game.players {
        let listed = listed(Entity::Player, &player.id);
        settle(&mut player.name, &player.id, listed);
        player.role = listed.and_then(|listed| listed.role);
    }
    if game.teams[1].id.is_empty() {
        game.teams[1] = Team { id: UNSEEN_TEAM.to_owned(), name: UNSEEN_TEAM.to_owned() };
    }
    if draft.origin != Origin::Stored {
        restarts::mark_own_goals(game);
        // kloppy names some of the receivers that a provider leaves out, and not the others.
        if game.provider == Provider::Kloppy
            || game.events.iter().all(|event| event.receiver.is_none())
        {
            infer_receivers(&mut game.events);
        }
    }
    lineups::settle(draft)
}

const UNSEEN_TEAM: &str = "unseen opponents";

/// In an excerpt of a few actions, one team may have the ball throughout.
fn ensure_two_teams(game: &Match) -> Result<()> {
    const MAX_EVENTS_OF_ONE_TEAM: usize = 10;
    ensure!(
        !game.events.is_empty()
            && (!game.teams[1].id.is_empty() || game.events.len() <= MAX_EVENTS_OF_ONE_TEAM),
        fault!(
            "it does not have events of two teams";
            "give whole matches, since the opponents' events end spells and change the score"
        )
    );
    Ok(())
}

/// Works out which team is at home in files that name both teams, or give the score, without ids.
/// A team has the name that it is known by, or that most of its files share; the goals tell too.
/// Gives the files in which nothing does.
pub fn settle_billings(drafts: &mut [Draft], earlier: &[Match]) -> Vec<String> {
    let mut votes: HashMap<(String, String), usize> = HashMap::new();
    let mut vote =
        |id: &str, name: &str| *votes.entry((id.to_owned(), name.to_owned())).or_default() += 1;
    let home_by_goals = |draft: &Draft, billing: &Billing| {
        let ([first, second], score) = (draft.game.score(), billing.score?);
        [[first, second], [second, first]]
            .iter()
            .position(|&one| one == score)
            .filter(|_| first != second)
    };
    earlier.iter().flat_map(|game| &game.teams).for_each(|team| vote(&team.id, &team.name));
    for draft in drafts.iter() {
        let Some(billing @ Billing { names: Some(names), .. }) = &draft.billing else { continue };
        let homes = home_by_goals(draft, billing).map_or(vec![0, 1], |home| vec![home]);
        for home in homes {
            vote(&draft.game.teams[home].id, &names[0]);
            vote(&draft.game.teams[1 - home].id, &names[1]);
        }
    }
    let mut unsettled = Vec::new();
    for draft in drafts {
        let Some(billing) = draft.billing.take() else { continue };
        let support = |home: usize, names: &[String; 2]| -> usize {
            let pairs = [home, 1 - home].into_iter().zip(names);
            pairs
                .filter_map(|(side, name)| {
                    votes.get(&(draft.game.teams[side].id.clone(), name.clone()))
                })
                .sum()
        };
        let by_names = billing.names.as_ref().and_then(|names| {
            let [first, second] = [0, 1].map(|home| support(home, names));
            (first != second).then_some(usize::from(second > first))
        });
        match by_names.or(home_by_goals(draft, &billing)) {
            Some(home) => {
                draft.set_home(home);
                let names = billing.names.into_iter().flatten();
                draft.game.teams.iter_mut().zip(names).for_each(|(team, name)| team.name = name);
            }
            None => unsettled.extend(billing.names.map(|_| draft.game.source.clone())),
        }
        draft.game.official_score = billing.score;
    }
    unsettled
}
