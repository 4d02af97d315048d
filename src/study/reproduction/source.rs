//! Which data a reproduction has, and the paper's clubs in it.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

use crate::events::{Match, Provider};
use crate::fault;
use crate::lookup::fold;
use crate::progress::Progress;
use crate::study::{CLUBS, Club};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The user's own Wyscout files of 2020/21, the paper's season.
    PapersSeason,
    /// Wyscout's public files of 2017/18.
    PublicSeason,
    /// Files of those clubs that have no dates, or are of another season or provider.
    OtherFiles,
    /// Seasons drawn from the published estimates. Fitting them is a recovery exercise and no more.
    Simulated,
}

impl Source {
    pub(super) fn of(matches: &[Match]) -> Self {
        let all_within = |first: &str, last: &str| {
            matches.iter().all(|game| {
                game.provider == Provider::Wyscout
                    && game.date.as_deref().is_some_and(|date| (first..=last).contains(&date))
            })
        };
        if all_within("2020-09-01", "2021-06-30") {
            Self::PapersSeason
        } else if all_within("2017-08-01", "2018-06-30") {
            Self::PublicSeason
        } else {
            Self::OtherFiles
        }
    }
}

/// Whether a provider's name for a team, such as `ACF Fiorentina`, is the one that the paper uses.
pub(super) fn is_called(team: &str, published: &str) -> bool {
    let words = |name: &str| -> Vec<String> {
        fold(name)
            .replace("internazionale", "inter")
            .split_whitespace()
            .map(str::to_owned)
            .collect()
    };
    let (team, published) = (words(team), words(published));
    // `Inter Milan` is not Milan.
    published.iter().all(|word| team.contains(word))
        && team.contains(&"inter".to_owned()) == published.contains(&"inter".to_owned())
}

/// The paper's clubs that are in the data, each with its name there.
pub(super) fn clubs_in(
    matches: &[Match],
    progress: &Progress,
) -> Result<Vec<(&'static Club, String)>> {
    let names: BTreeSet<&str> =
        matches.iter().flat_map(|game| &game.teams).map(|team| &*team.name).collect();
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for club in &CLUBS {
        let namesakes: Vec<&str> =
            names.iter().copied().filter(|name| is_called(name, club.name)).collect();
        ensure!(
            namesakes.len() <= 1,
            fault!(
                "{} could each be {}", namesakes.join(" and "), club.name;
                "pass only that club's league matches"
            )
        );
        match namesakes.first() {
            Some(&name) => found.push((club, name.to_owned())),
            None => missing.push(club.name),
        }
    }
    ensure!(
        !found.is_empty(),
        fault!(
            "the data has none of the paper's clubs: {}", missing.join(", ");
            "`passflow download` fetches Serie A 2017/18; with no data, seasons are simulated; for other teams, use `passflow sensitivity`"
        )
    );
    if !missing.is_empty() {
        progress.warn(&format!("the data has no matches of {}", missing.join(", ")));
    }
    Ok(found)
}
