//! The paper's Tables 1 to 8 and Figures 1 to 3.

use super::Exhibit;
use crate::events::{Formation, Position};
use crate::output::{Cell, Table};
use crate::report::html::Page;
use crate::report::svg::{Node, Pitch};
use crate::study::{Breakdown, Descriptive, Network, Tally};

/// Table 1: every position, with its other spellings.
pub fn positions_table() -> Exhibit {
    let mut table = Table::new(["Position", "Also called"]);
    let slots = Formation::all().iter().flat_map(|formation| formation.slots.keys().copied());
    for position in slots.collect::<std::collections::BTreeSet<Position>>() {
        table.row([position.name().into(), position.spellings().join(", ").into()]);
    }
    let caption = "Table 1. Positions. The paper's variants for three or five at the back, such as LCB3, count as the plain position.";
    Exhibit { stem: "table-1".to_owned(), caption: caption.to_owned(), table }
}

/// `ours` heads the columns of the data that was used.
pub fn descriptive_table(descriptive: &Descriptive, ours: &str) -> Exhibit {
    let Descriptive { number, club, breakdown, rows } = descriptive;
    let (labels, subject): (&[&str], _) = match breakdown {
        Breakdown::TeamAndHalf => (&["Team"], "Completion by team and half".to_owned()),
        Breakdown::Formation => (&["Formation"], format!("{club}'s passes by formation")),
        Breakdown::PositionAndPlayer => (
            &["Position", "Player"],
            format!("{club}'s passes by position and player, in the fitted formations"),
        ),
        Breakdown::PlayerAndPosition => (
            &["Player", "Position"],
            format!(
                "{club}'s passes by player and position, for the paper's players and the data's busiest"
            ),
        ),
    };
    let is_by_half = *breakdown == Breakdown::TeamAndHalf;
    let columns: &[&str] =
        if is_by_half { &["Total", "First half", "Second half"] } else { &["Passes", "Completed"] };
    let mut table = Table::new([labels, columns, columns].concat());
    table.spans([("", labels.len()), ("Published", columns.len()), (ours, columns.len())]);
    let share =
        |tally: Option<Tally>| Cell::from(tally.map(|tally| Cell::percent(tally.completion, 1)));
    let count = |tally: Option<Tally>| {
        Cell::from(tally.and_then(|tally| Some((tally.passes? as usize).into())))
    };
    for group in rows.chunk_by(|a, b| is_by_half && a.group == b.group) {
        let first = &group[0];
        let names = [&first.group, &first.item].into_iter().take(labels.len()).map(Cell::from);
        if is_by_half {
            let halves =
                group.iter().map(|row| row.published).chain(group.iter().map(|row| row.reproduced));
            table.row(names.chain(halves.map(share)));
        } else {
            table.row(
                names.chain(
                    [first.published, first.reproduced]
                        .into_iter()
                        .flat_map(|one| [count(one), share(one)]),
                ),
            );
        }
    }
    Exhibit {
        stem: format!("table-{number}"),
        caption: format!("Table {number}. {subject}."),
        table,
    }
}

fn nodes(network: &Network) -> impl Iterator<Item = Node> {
    network.formation.slots.iter().enumerate().map(|(slot, (position, &place))| {
        let node = Node::new(place.into(), position.name());
        match network.passes.get(slot) {
            Some(&passes) => node.sized(passes).detail(passes.to_string()),
            None => node,
        }
    })
}

/// `prefix` marks the matches of Figure 2 as simulated, if they are.
pub fn pitch_figures(page: &mut Page, graphs: &[Network], networks: &[Network], prefix: &str) {
    for graph in graphs {
        let name = &graph.formation.name;
        page.figure(
            &format!("figure-1-{name}"),
            format!("Figure 1: a {name}"),
            "The places are schematic.",
            Pitch::network(nodes(graph), []),
        );
    }
    for network in networks {
        let Some([team, opponents]) = &network.teams else { continue };
        let caption = format!(
            "Against {opponents}, in a {}. A disc's area and number are the position's passes, and a line's width is the completed passes between two.",
            network.formation.name
        );
        let chart = Pitch::network(nodes(network), network.links.clone());
        page.figure(
            &format!("figure-2-{team}"),
            format!("Figure 2: {prefix}{team}"),
            caption,
            chart,
        );
    }
    for graph in graphs {
        let (name, chart) =
            (&graph.formation.name, Pitch::network(nodes(graph), graph.links.clone()));
        let caption = "The graph that was fitted. The paper's own is not available, so by default this is a reconstruction.";
        page.figure(
            &format!("figure-3-{name}"),
            format!("Figure 3: neighbours in a {name}"),
            caption,
            chart,
        );
    }
}
