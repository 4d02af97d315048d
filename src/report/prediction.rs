//! A prediction, for the terminal, as CSV files and as a page.

use anyhow::Result;

use super::html::Page;
use super::svg::{Axis, Forest, HeatMap, Node, Pitch, Plot};
use crate::output::{Cell, OutputFolder, STALE_NOTE, Table, printable};
use crate::posterior::Interval;
use crate::predict::{Figures, Outlook, Player, Prediction, WhatIfOutlook};

const NOT_A_CAUSE: &str = "This is the model's prediction, not a cause: nobody else changes how he plays, and a player's effects come with the matches and roles that he had.";
const LONG_RUN: &str = "Intervals are 95% posterior intervals of long-run values with the game state frozen. One match varies far more. Dead-ball time belongs to nobody.";
const NEW_MATCH: &str = "Intervals are 95% intervals for a new match, with the game state frozen. They allow for differences between matches, but not for the luck of single passes. Dead-ball time belongs to nobody.";
/// The weakest link that a pass network draws, as a share of its strongest.
const FAINTEST_LINK: f64 = 0.3;

fn about_intervals(prediction: &Prediction) -> &'static str {
    if prediction.has_match_effects { NEW_MATCH } else { LONG_RUN }
}

fn title(prediction: &Prediction) -> String {
    prediction.teams.join(" v ")
}

fn state(Prediction { scenario, formations, .. }: &Prediction) -> String {
    let values = scenario.values.iter().map(|(name, value)| format!(", {name} {value}"));
    let [home, away] = scenario.score;
    format!("{}, at {home}–{away}{}", formations.join(" against "), values.collect::<String>())
}

/// A figure's name, its intervals, and how one is shown.
type Listed<'a> = (&'static str, &'a [Interval], fn(Interval) -> Cell);

fn of_teams(figures: &Figures<Interval>) -> [Listed<'_>; 3] {
    [
        ("Possession", &figures.possession, |share| Cell::percent_interval(share, 1)),
        ("Spell seconds", &figures.spell_seconds, |seconds| Cell::interval(seconds, 2)),
        ("Spell passes", &figures.spell_passes, |passes| Cell::interval(passes, 2)),
    ]
}

fn of_players(figures: &Figures<Interval>) -> [Listed<'_>; 3] {
    [
        ("Possession", &figures.share, |share| Cell::percent_interval(share, 1)),
        ("Hold seconds", &figures.hold_seconds, |seconds| Cell::interval(seconds, 2)),
        ("Keeps the ball", &figures.retention, |share| Cell::percent_interval(share, 1)),
    ]
}

fn table<const N: usize>(
    header: [&str; N],
    labels: Vec<[&String; N]>,
    figures: [Listed; 3],
) -> Table {
    let mut table = Table::new(header.into_iter().chain(figures.iter().map(|figure| figure.0)));
    for (row, labels) in labels.into_iter().enumerate() {
        let cells = figures.iter().map(|(_, intervals, cell)| cell(intervals[row]));
        table.row(labels.into_iter().map(Cell::from).chain(cells));
    }
    table
}

fn teams_table(prediction: &Prediction, figures: &Figures<Interval>) -> Table {
    table(["Team"], prediction.teams.iter().map(|team| [team]).collect(), of_teams(figures))
}

fn players_table(players: &[Player], figures: &Figures<Interval>) -> Table {
    let labels = players.iter().map(|player| [&player.team, &player.position, &player.name]);
    table(["Team", "Position", "Player"], labels.collect(), of_players(figures))
}

pub fn prediction_text(prediction: &Prediction) -> String {
    let outlook = &prediction.outlook;
    let mut text = format!(
        "{}\n\n{}\n{}\n{}\n",
        printable(&format!("{}: {}", title(prediction), state(prediction))),
        teams_table(prediction, &outlook.figures).to_text(),
        players_table(&outlook.players, &outlook.figures).to_text(),
        about_intervals(prediction)
    );
    if let Some(what_if) = &prediction.what_if {
        text += &format!(
            "\nThe difference if {}\n{}{NOT_A_CAUSE}\n",
            printable(&what_if.changes.join(", and ")),
            teams_table(prediction, &what_if.differences).to_text()
        );
    }
    text
}

/// Stages the page and the tables.
pub fn save_prediction(prediction: &Prediction, out: &OutputFolder) -> Result<()> {
    let outlook = &prediction.outlook;
    let mut tables = vec![
        ("teams", teams_table(prediction, &outlook.figures)),
        ("players", players_table(&outlook.players, &outlook.figures)),
        ("simulated-passages", passages_table(outlook)),
    ];
    let (generator, mean) = (&outlook.generator, &outlook.mean_generator);
    let rate = |i: usize, j: usize| {
        vec![Cell::number(mean[(i, j)], 4), Cell::interval(generator[i][j], 4)]
    };
    tables.push(("generator", pairs_table(outlook, &["Mean", "Rate"], &[&rate])));
    let chances: Vec<_> = (outlook.transitions.iter())
        .map(|at| |i: usize, j: usize| vec![at.seconds.into(), Cell::interval(at.chances[i][j], 4)])
        .collect();
    let chances: Vec<&dyn Fn(usize, usize) -> Vec<Cell>> =
        chances.iter().map(|one| one as _).collect();
    tables.push(("transitions", pairs_table(outlook, &["Seconds", "Probability"], &chances)));
    if let Some(WhatIfOutlook { players, differences, .. }) = &prediction.what_if {
        tables.push(("what-if-teams", teams_table(prediction, differences)));
        tables.push(("what-if-players", players_table(players, differences)));
    }
    out.renew("tables");
    out.renew(STALE_NOTE);
    for (name, table) in tables {
        out.write(&format!("tables/{name}.csv"), &table.to_csv()?)?;
    }
    page(prediction).save(out, "")
}

/// A row for each pair of players and each of `layers`.
fn pairs_table(
    outlook: &Outlook,
    columns: &[&str],
    layers: &[&dyn Fn(usize, usize) -> Vec<Cell>],
) -> Table {
    let mut table = Table::new(
        ["From team", "From player", "To team", "To player"].iter().chain(columns).copied(),
    );
    let players = || outlook.players.iter().enumerate();
    for layer in layers {
        for ((i, from), (j, to)) in players().flat_map(|from| players().map(move |to| (from, to))) {
            table.row(
                [&from.team, &from.name, &to.team, &to.name]
                    .into_iter()
                    .map(Cell::from)
                    .chain(layer(i, j)),
            );
        }
    }
    table
}

fn passages_table(outlook: &Outlook) -> Table {
    let mut table =
        Table::new(["Simulated passage", "From second", "Team", "Position", "Player", "Seconds"]);
    for (passage, number) in outlook.passages.iter().zip(1usize..) {
        let mut clock = 0.0;
        for touch in passage {
            let Player { team, position, name, .. } = &outlook.players[touch.player];
            table.row([
                number.into(),
                Cell::number(clock, 1),
                team.into(),
                position.into(),
                name.into(),
                Cell::number(touch.seconds, 1),
            ]);
            clock += touch.seconds;
        }
    }
    table
}

fn page(prediction: &Prediction) -> Page {
    let Prediction { outlook, teams, .. } = prediction;
    let mut page =
        Page::new(title(prediction), format!("Predicted possession: {}", state(prediction)));
    findings(&mut page, prediction);
    page.note(about_intervals(prediction))
        .heading("Who has the ball")
        .table("Teams", &teams_table(prediction, &outlook.figures));
    let sides = [0..outlook.home_players, outlook.home_players..outlook.players.len()];
    for (side, (team, players)) in teams.iter().zip(&sides).enumerate() {
        let node = |i: usize| {
            let (player, share) = (&outlook.players[i], outlook.figures.share[i].median);
            Node::new(player.place, &player.position).named(&player.name).sized(share)
        };
        let pairs = players.clone().flat_map(|i| (players.start..i).map(move |j| (i, j)));
        let links: Vec<_> = pairs
            .map(|(i, j)| {
                (
                    i - players.start,
                    j - players.start,
                    outlook.flows[(i, j)] + outlook.flows[(j, i)],
                )
            })
            .collect();
        let faintest = FAINTEST_LINK * links.iter().fold(0.0, |top, link| link.2.max(top));
        page.figure(
            ["home-network", "away-network"][side],
            format!("{team}: predicted passing"),
            "Larger discs have the ball for longer, and wider lines carry more passes. Rare links are left out.",
            Pitch::network(players.clone().map(node), links.into_iter().filter(|link| link.2 >= faintest)),
        );
    }
    page.table("Players", &players_table(&outlook.players, &outlook.figures));
    if let Some(what_if) = &prediction.what_if {
        what_if_section(&mut page, prediction, what_if, &sides);
    }
    process_section(&mut page, prediction);
    page
}

fn findings(page: &mut Page, Prediction { outlook, teams, what_if, .. }: &Prediction) {
    let Figures { possession, spell_seconds, spell_passes, share, .. } = &outlook.figures;
    let percent = |share: Interval| Cell::percent_interval(share, 1);
    let headline = match (0..2).find(|&side| possession[side].lower > 0.5) {
        Some(side) => format!("{} should have more of the ball", teams[side]),
        None => "Neither team clearly has more of the ball".to_owned(),
    };
    page.finding(
        headline,
        format!(
            "{} {}, {} {}.",
            teams[0],
            percent(possession[0]),
            teams[1],
            percent(possession[1])
        ),
    );
    for (side, team) in teams.iter().enumerate() {
        let own = (0..share.len()).filter(|&i| outlook.players[i].team == *team);
        let Some(top) = own.max_by(|&a, &b| share[a].median.total_cmp(&share[b].median)) else {
            continue;
        };
        page.finding(
            format!("{team} keep the ball for {:.0} seconds at a time", spell_seconds[side].median),
            format!(
                "A spell lasts {} seconds and {} passes. {} has the largest estimated share of the ball, {}.",
                Cell::interval(spell_seconds[side], 1),
                Cell::interval(spell_passes[side], 1),
                outlook.players[top].name,
                percent(share[top])
            ),
        );
    }
    if let Some(WhatIfOutlook { changes, differences, .. }) = what_if {
        let change = differences.possession[0];
        let headline = match (change.lower > 0.0, change.upper < 0.0) {
            (true, _) => format!("The model gives {} more of the ball after the change", teams[0]),
            (_, true) => format!("The model gives {} less of the ball after the change", teams[0]),
            _ => "The change makes no clear difference to possession".to_owned(),
        };
        let points = Cell::percent_interval(change, 2);
        page.finding(
            headline,
            format!("If {}, the share of {} moves by {points}.", changes.join(", and "), teams[0]),
        );
    }
}

fn what_if_section(
    page: &mut Page,
    prediction: &Prediction,
    what_if: &WhatIfOutlook,
    sides: &[std::ops::Range<usize>; 2],
) {
    let mut forest = Forest::new(Axis::new("Change in share of the ball").percent()).reference(0.0);
    for (team, players) in prediction.teams.iter().zip(sides) {
        let row = |i: usize| {
            let player = &what_if.players[i];
            (format!("{} {}", player.position, player.name), [what_if.differences.share[i]])
        };
        forest = forest.group(team).rows(players.clone().map(row));
    }
    page.heading("What if")
        .paragraph(format!("{}.", what_if.changes.join(", and ")))
        .warning(NOT_A_CAUSE)
        .table("With the change", &teams_table(prediction, &what_if.figures))
        .table(
            "The difference, paired draw by draw",
            &teams_table(prediction, &what_if.differences),
        )
        .figure(
            "what-if",
            "Where the ball goes instead",
            "Each position after the change, less the same position before it.",
            forest,
        );
}

fn process_section(page: &mut Page, Prediction { outlook, teams, .. }: &Prediction) {
    page.heading("How the ball moves");
    let generator = &outlook.mean_generator;
    let mut plot = Plot::new("Seconds later", Axis::new("Chance that it has the ball").percent());
    for (side, team) in teams.iter().enumerate() {
        let points =
            || outlook.transitions.iter().map(|at| (f64::from(at.seconds), at.team_has_ball[side]));
        plot = plot
            .band(team, points().map(|(time, chance)| (time, chance.lower, chance.upper)))
            .line(team, points().map(|(time, chance)| (time, chance.median)));
    }
    let label = |(i, player): (usize, &Player)| {
        format!("{} {}", if i < outlook.home_players { "H" } else { "A" }, player.position)
    };
    let labels: Vec<String> = outlook.players.iter().enumerate().map(label).collect();
    let per_minute = |i: usize, j: usize| if i == j { f64::NAN } else { 60.0 * generator[(i, j)] };
    let rates =
        (0..labels.len()).map(|i| (0..labels.len()).map(|j| per_minute(i, j)).collect()).collect();
    page.figure("keeping", "A team has the ball now", "It may lose the ball and win it back in between.", plot).figure(
            "generator",
            "The generator",
            format!("How often the ball goes from one player to another while he holds it. H is {} and A is {}.", teams[0], teams[1]),
            HeatMap::new("Changes a minute", labels.clone(), labels, rates).titles("From", "To"),
        );
    if !outlook.is_markov {
        page.note(
            "Holding times are not exponential, so the process is semi-Markov. Its shares and rates are exact. The chances over time are those of the Markov process with the same mean times, and are rough for the first seconds.",
        );
    }
    page.subheading("Simulated minutes of play");
    for passage in outlook.passages.iter().take(3) {
        let team_of = |player: usize| &outlook.players[player].team;
        let spells = passage.chunk_by(|a, b| team_of(a.player) == team_of(b.player)).map(|spell| {
            let names: Vec<&str> =
                spell.iter().map(|touch| &*outlook.players[touch.player].name).collect();
            let seconds: f64 = spell.iter().map(|touch| touch.seconds).sum();
            format!("{}, {seconds:.0} s: {}.", team_of(spell[0].player), names.join(" → "))
        });
        page.paragraph(spells.collect::<Vec<_>>().join(" "));
    }
}
