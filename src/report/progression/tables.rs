//! The tables that the terminal and the page share.

use super::clock;
use crate::output::{Cell, Table, printable};
use crate::progression::{Listing, Measure, Progression, Rating, Split};

pub fn states(progression: &Progression, states: impl IntoIterator<Item = usize>) -> Table {
    let (values, visits) = (progression.state_values(), progression.chain.visits_by_state());
    let mut table = Table::new(["State", "Actions", "Ends in a goal", "Plays to come"]);
    for state in states {
        table.row([
            progression.chain.states.name(state).into(),
            (visits[state] as usize).into(),
            Cell::percent_interval(values.p_goal[state].into(), 1),
            Cell::interval(values.plays[state].into(), 1),
        ]);
    }
    table
}

/// Of those that were seen.
pub fn best_states(progression: &Progression) -> Table {
    const SHOWN: usize = 5;
    let (values, visits) = (progression.state_values(), progression.chain.visits_by_state());
    let mut seen: Vec<usize> = (0..visits.len()).filter(|&state| visits[state] > 0.0).collect();
    seen.sort_by(|&a, &b| values.p_goal[b].value.total_cmp(&values.p_goal[a].value));
    states(progression, seen.into_iter().take(SHOWN))
}

pub fn rank(rating: &Rating, measure: Measure) -> Cell {
    rating.rank(measure).map(|rank| Cell::interval(rank.into(), 0)).into()
}

pub fn per_90(rating: &Rating, measure: Measure) -> Cell {
    Cell::interval(rating.per_90(measure).into(), 2)
}

fn position(rating: &Rating) -> Cell {
    rating.account.position().map(|position| position.name().into()).into()
}

fn minutes(rating: &Rating) -> Cell {
    (rating.account.minutes().round() as usize).into()
}

pub fn players<'a>(players: impl IntoIterator<Item = &'a Rating>, measure: Measure) -> Table {
    let mut table = Table::new(["Player", "Per 90", "Rank", "Team", "Position", "Minutes"]);
    add_players(&mut table, players, measure);
    table
}

pub fn add_players<'a>(
    table: &mut Table,
    players: impl IntoIterator<Item = &'a Rating>,
    measure: Measure,
) {
    for player in players {
        let (name, team) = (Cell::from(&player.account.name), Cell::from(&player.account.team));
        let (rate, rank) = (per_90(player, measure), rank(player, measure));
        table.row([name, rate, rank, team, position(player), minutes(player)]);
    }
}

/// Players or teams, per 90 minutes, by kind of action.
pub fn splits<'a>(title: &str, ratings: impl IntoIterator<Item = &'a Rating>) -> Table {
    let header = ["Games", "All actions", "Without shots", "Passes", "Carries", "Shots", "Losses"];
    let mut table = Table::new([title].into_iter().chain(header));
    for rating in ratings {
        let account = &rating.account;
        let name = match account.position() {
            Some(position) => format!("{} ({}, {})", account.name, account.team, position.name()),
            None => account.name.clone(),
        };
        let Split { passes, carries, shots, losses } = account.split();
        let parts =
            [passes, carries, shots, losses].map(|sum| Cell::number(sum * rating.to_90(), 2));
        let rates = Measure::BOTH.map(|measure| per_90(rating, measure));
        table.row(
            [name.into(), account.appearances.len().into()].into_iter().chain(rates).chain(parts),
        );
    }
    table
}

pub fn possession(progression: &Progression, listing: Listing) -> Table {
    let mut table = Table::new(["Clock", "Player", "Action", "From", "Chance", "Added"]);
    for (action, step) in listing.actions() {
        let inferred = if action.inferred { " (inferred)" } else { "" };
        table.row([
            clock(listing.clock_s(action)).into(),
            listing.player(action).map(Cell::from).into(),
            format!("{}{inferred}", action.play.name()).into(),
            progression.chain.name(step[0]).into(),
            Cell::percent(progression.values.p_goal[step[0] as usize].value, 1),
            Cell::percent(progression.values.gain(step), 1),
        ]);
    }
    table
}

pub fn possession_title(listing: Listing) -> String {
    let Listing { game, number, possession, .. } = listing;
    format!(
        "Possession {}:{number}, {} against {}, period {}, ending in a {}",
        game.id,
        listing.team(),
        game.teams[1 - possession.side].name,
        possession.period,
        if possession.scored { "goal" } else { "turnover" }
    )
}

/// A possession action by action, for a terminal.
pub fn possession_text(progression: &Progression, listing: Listing) -> String {
    format!(
        "{}\n{}",
        printable(&possession_title(listing)),
        possession(progression, listing).to_text()
    )
}
