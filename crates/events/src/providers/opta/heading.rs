//! What a feed says of its match, beside the events.

use crate::Provider;
use crate::draft::{Contents, Entity, Fixture, FixtureTeam, Name};

/// A team as a feed's heading gives it.
pub struct Contestant {
    pub id: String,
    pub name: Option<String>,
    pub goals: Option<u32>,
}

/// `teams` is home, then away.
pub fn describe(
    contents: &mut Contents,
    provider: Provider,
    match_id: Option<String>,
    date: Option<&str>,
    teams: [Contestant; 2],
) {
    for Contestant { id, name, .. } in &teams {
        contents.names.extend(name.clone().map(|name| Name::new(provider, Entity::Team, id, name)));
    }
    // F7 writes 20180923T150000, and the others 2018-09-23.
    let figures =
        date.map(|date| date.replace('-', "")).filter(|date| date.is_ascii() && date.len() >= 8);
    contents.fixtures.push(Fixture {
        provider,
        match_id,
        date: figures.map(|date| format!("{}-{}-{}", &date[..4], &date[4..6], &date[6..8])),
        competition: None,
        season: None,
        teams: teams.map(|Contestant { id, goals, .. }| FixtureTeam {
            id,
            goals,
            ..FixtureTeam::default()
        }),
    });
}

/// The first that is not blank.
pub fn first_label(labels: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    labels
        .into_iter()
        .flatten()
        .map(|label| label.trim().to_owned())
        .find(|label| !label.is_empty())
}
