//! The CSV files, and the saved chain.

use anyhow::Result;
use faer::Mat;
use polars_core::prelude::{Column, DataFrame};

use super::{clock, measure_name};
use crate::events::table::columns;
use crate::events::{Formation, Position};
use crate::output::{OutputFolder, csv_bytes};
use crate::progression::{
    CHAIN_FILE, Chain, ELEVENS, GROUPS, Matrices, Measure, Memory, Progression, Rating, Uncertain,
    best_eleven, top_five,
};

pub fn save(progression: &Progression, with_actions: bool, out: &OutputFolder) -> Result<()> {
    let write = |name: &str, columns: Vec<Column>| {
        out.write(name, &csv_bytes(&DataFrame::new(columns[0].len(), columns)?)?)
    };
    let chain = &progression.chain;
    out.write(CHAIN_FILE, &chain.to_json()?)?;
    write("states.csv", states(progression))?;
    write("players.csv", players(&progression.players))?;
    write("teams.csv", teams(&progression.teams))?;
    write("appearances.csv", appearances(progression))?;
    write("squads.csv", squads(&progression.players))?;
    let Matrices { counts, q, r, fundamental } = Matrices::of(chain);
    let states = (0..chain.states.count()).map(|state| chain.states.name(state));
    let names: Vec<String> =
        states.chain([chain.goal(), chain.turnover()].map(|end| chain.name(end))).collect();
    out.renew("chain");
    write("chain/counts.csv", matrix(&counts, &names, &names))?;
    write("chain/q.csv", matrix(&q, &names, &names))?;
    write("chain/r.csv", matrix(&r, &names, &names[q.ncols()..]))?;
    write("chain/fundamental.csv", matrix(&fundamental, &names, &names))?;
    if chain.memory != Memory::Simple {
        write("chain/histories.csv", histories(progression))?;
        write("chain/history-counts.csv", history_counts(chain))?;
    }
    out.renew("actions.csv");
    if with_actions { write("actions.csv", actions(progression)) } else { Ok(()) }
}

/// An estimate's column, and its interval's two.
fn with_interval(name: &str, values: impl Iterator<Item = Option<Uncertain>>) -> Vec<Column> {
    let values: Vec<Option<Uncertain>> = values.collect();
    columns![one in values;
        name => one.map(|one| one.value),
        format!("{name}_q2.5") => one.map(|one| one.lower),
        format!("{name}_q97.5") => one.map(|one| one.upper),
    ]
}

fn states(progression: &Progression) -> Vec<Column> {
    let (states, values) = (&progression.chain.states, progression.state_values());
    let (all, visits) = (Vec::from_iter(0..states.count()), progression.chain.visits_by_state());
    let edge =
        |state: usize, at: usize| states.zone(state).map(|zone| [zone.x, zone.y][at / 2][at % 2]);
    [
        columns![&state in all;
            "state" => states.name(state),
            "zone" => states.zone(state).map(|zone| &*zone.name),
            "pressure" => states.is_pressed(state),
            "n" => visits[state] as u64,
        ],
        with_interval("p_goal", all.iter().map(|&state| Some(values.p_goal[state]))),
        columns![&state in all; "p_turnover" => 1.0 - values.p_goal[state].value,],
        with_interval("expected_plays", all.iter().map(|&state| Some(values.plays[state]))),
        columns![&state in all;
            "x_min" => edge(state, 0),
            "x_max" => edge(state, 1),
            "y_min" => edge(state, 2),
            "y_max" => edge(state, 3),
        ],
    ]
    .concat()
}

fn histories(progression: &Progression) -> Vec<Column> {
    let Progression { chain, values, .. } = progression;
    let rows: Vec<_> = chain.nodes().iter().zip(chain.visits_by_node()).collect();
    [
        columns![row in rows;
            "state" => chain.states.name(row.0.state),
            "history" => chain.history_name(row.0.history),
            "n" => row.1 as u64,
        ],
        with_interval("p_goal", values.p_goal[..rows.len()].iter().copied().map(Some)),
        with_interval("expected_plays", values.plays[..rows.len()].iter().copied().map(Some)),
    ]
    .concat()
}

fn history_counts(chain: &Chain) -> Vec<Column> {
    let history = |node: u32| Some(chain.history_name(chain.nodes().get(node as usize)?.history));
    let totals: Vec<_> = chain.totals().collect();
    columns![total in totals;
        "state" => chain.name(total.0[0]),
        "history" => history(total.0[0]),
        "next_state" => chain.name(total.0[1]),
        "next_history" => history(total.0[1]),
        "n" => total.1 as u64,
    ]
}

fn matrix(values: &Mat<f64>, from: &[String], to: &[String]) -> Vec<Column> {
    let columns = values
        .col_iter()
        .zip(to)
        .map(|(column, name)| Column::new(name.into(), column.iter().copied().collect::<Vec<_>>()));
    [Column::new("state".into(), &from[..values.nrows()])].into_iter().chain(columns).collect()
}

fn players(players: &[Rating]) -> Vec<Column> {
    let names = columns![one in players;
        "player" => &*one.account.name,
        "team" => &*one.account.team,
        "player_id" => &*one.account.id,
        "position" => one.account.position().map(Position::name),
    ];
    [names, ratings(players)].concat()
}

fn teams(teams: &[Rating]) -> Vec<Column> {
    [columns![one in teams; "team" => &*one.account.name,], ratings(teams)].concat()
}

fn ratings(all: &[Rating]) -> Vec<Column> {
    let mut columns = columns![one in all;
        "games" => one.account.appearances.len() as u64,
        "minutes" => one.account.minutes(),
        "actions" => one.account.actions() as u64,
    ];
    for (measure, suffix) in Measure::BOTH.into_iter().zip(["", "_without_shots"]) {
        let mut add = |name: &str, value: &dyn Fn(&Rating) -> Option<Uncertain>| {
            columns.extend(with_interval(&format!("{name}{suffix}"), all.iter().map(value)));
        };
        add("contribution", &|one| Some(one.total(measure)));
        add("per_game", &|one| Some(one.per_game(measure)));
        add("per_90", &|one| Some(one.per_90(measure)));
        add("rank", &|one| one.rank(measure));
    }
    type Scale = fn(&Rating) -> f64;
    let scales: [(&str, Scale); 3] = [
        ("", |_| 1.0),
        ("_per_game", |one| 1.0 / one.account.appearances.len() as f64),
        ("_per_90", Rating::to_90),
    ];
    for (suffix, scale) in scales {
        columns.extend(columns![one in all;
            format!("passes{suffix}") => scale(one) * one.account.split().passes,
            format!("carries{suffix}") => scale(one) * one.account.split().carries,
            format!("shots{suffix}") => scale(one) * one.account.split().shots,
            format!("losses{suffix}") => scale(one) * one.account.split().losses,
        ]);
    }
    columns
}

fn appearances(progression: &Progression) -> Vec<Column> {
    let accounts = progression.players.iter().map(|player| &player.account);
    let rows: Vec<_> = accounts
        .flat_map(|account| account.appearances.iter().map(move |one| (account, one)))
        .collect();
    let who = columns![(account, _) in rows;
        "player" => &*account.name,
        "team" => &*account.team,
        "player_id" => &*account.id,
    ];
    let what = columns![(_, one) in rows;
        "match_id" => &*progression.matches[one.game].id,
        "date" => progression.matches[one.game].date.as_deref(),
        "minutes" => one.minutes,
        "contribution" => one.split.of(Measure::All),
        "contribution_without_shots" => one.split.of(Measure::WithoutShots),
        "passes" => one.split.passes,
        "carries" => one.split.carries,
        "shots" => one.split.shots,
        "losses" => one.split.losses,
    ];
    [who, what].concat()
}

fn squads(players: &[Rating]) -> Vec<Column> {
    let mut rows: Vec<(Measure, &str, String, Option<&Rating>)> = Vec::new();
    for measure in Measure::BOTH {
        for (line, group) in GROUPS {
            let best = top_five(players, line, measure).into_iter().zip(1..);
            rows.extend(best.map(|(one, place)| (measure, group, format!("{place}"), Some(one))));
        }
        for shape in ELEVENS {
            let formation = Formation::find(shape).expect("it is in the table");
            let best = best_eleven(players, formation, measure).into_iter();
            rows.extend(best.map(|(slot, one)| (measure, shape, slot.name().to_owned(), one)));
        }
    }
    let names = columns![row in rows;
        "measure" => measure_name(row.0),
        "squad" => row.1,
        "place" => &*row.2,
        "player" => row.3.map(|one| &*one.account.name),
        "team" => row.3.map(|one| &*one.account.team),
    ];
    [names, with_interval("per_90", rows.iter().map(|row| Some(row.3?.per_90(row.0))))].concat()
}

fn actions(progression: &Progression) -> Vec<Column> {
    let Progression { chain, values, .. } = progression;
    let names: Vec<String> = (0..=chain.turnover()).map(|node| chain.name(node)).collect();
    let rows: Vec<_> = (progression.listings())
        .flat_map(|listing| listing.actions().map(move |(action, step)| (listing, action, step)))
        .collect();
    let of_possession = columns![(listing, _, _) in rows;
        "match_id" => &*listing.game.id,
        "possession" => listing.number as u64,
        "team" => listing.team(),
        "ends_in_goal" => listing.possession.scored,
        "period" => u32::from(listing.possession.period),
    ];
    let of_action = columns![row in rows;
        "seconds" => row.1.seconds,
        "clock" => clock(row.0.clock_s(row.1)),
        "player" => row.0.player(row.1),
        "action" => row.1.play.name(),
        "inferred" => row.1.inferred,
        "restart" => row.1.restart.map(|restart| restart.name()),
        "x" => row.1.start.x,
        "y" => row.1.start.y,
        "state" => &*names[row.2[0] as usize],
        "next_state" => &*names[row.2[1] as usize],
        "p_goal" => values.p_goal[row.2[0] as usize].value,
        "contribution" => values.gain(row.2),
    ];
    [of_possession, of_action].concat()
}
