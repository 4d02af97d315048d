//! A user's own line-ups, in the layout of the `lineups.csv` that `inspect` writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::lookup::{fold, help_for_unknown, only_match};
use crate::table::Cells;
use crate::{
    Formation, InputFile, Match, PlayerIndex, Position, Side, Stint, fault, files, sha256_hex,
};

const REQUIRED: [&str; 5] = ["match_id", "team", "formation", "position", "player"];

/// Each line-up in the file holds from its time until the team's next stint. Also gives the ids in
/// it that are of no match read, since one file may serve for any part of a season.
pub fn apply_overrides(
    path: &Path,
    matches: &mut [Match],
) -> Result<(InputFile, BTreeSet<String>)> {
    let mut bytes = Vec::new();
    let applied = files::load(path, &mut bytes).and_then(|()| apply(&bytes, matches));
    let unknown = applied.with_context(|| format!("{} (`data.lineups`)", path.display()))?;
    Ok((InputFile { path: path.to_owned(), sha256: sha256_hex(&bytes) }, unknown))
}

/// The match with this id, or else the only one whose id differs just in case or leading zeros.
fn match_with_id(matches: &[Match], id: &str) -> Option<usize> {
    let loosely = |id: &str| -> String {
        let letters: Vec<char> = fold(id).chars().collect();
        let runs = letters.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.flat_map(|run| run.iter().skip_while(|&&figure| figure == '0')).collect()
    };
    matches.iter().position(|game| game.id == id).or_else(|| {
        let wanted = loosely(id);
        let mut alike = (0..matches.len()).filter(|&index| loosely(&matches[index].id) == wanted);
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn apply(bytes: &[u8], matches: &mut [Match]) -> Result<BTreeSet<String>> {
    let cells = Cells::from_csv(bytes, &REQUIRED)?
        .with_context(|| fault!("it has no header"; "name the columns {}", REQUIRED.join(", ")))?;
    let [match_ids, teams, formations, positions, players] = REQUIRED.map(|name| cells.texts(name));
    let (match_ids, teams, players) = (match_ids?, teams?, players?);
    let (formations, positions, player_ids) = (formations?, positions?, cells.texts("player_id")?);
    let (periods, seconds) = (cells.numbers("period")?, cells.numbers("seconds")?);

    let mut stints: BTreeMap<(usize, Side, usize), (usize, Stint)> = BTreeMap::new();
    let mut indices: BTreeMap<&str, Option<usize>> = BTreeMap::new();
    for row in cells.rows() {
        let mut add_row = || {
            let id = match_ids.require(row)?;
            let index = *indices.entry(id).or_insert_with(|| match_with_id(matches, id));
            let Some(index) = index else { return Ok(()) };
            let game = &matches[index];
            let side = side_named(game, teams.require(row)?)?;
            let player = player_named(game, side, player_ids.get(row), players.require(row)?)?;
            let formation = Formation::named(formations.require(row)?)?;
            let position = Position::named(positions.require(row)?)?;
            let time = (periods.get(row).unwrap_or(1.0), seconds.get(row).unwrap_or(0.0));
            let from = first_event_at(game, side, time)?;
            let empty = Stint {
                from,
                formation,
                players: Vec::new(),
                players_inferred: false,
                positions_inferred: false,
            };
            add_player(
                &mut stints.entry((index, side, from)).or_insert((row, empty)).1,
                formation,
                position,
                player,
            )
        };
        add_row().with_context(|| cells.place(row))?;
    }
    ensure!(
        !stints.is_empty(),
        fault!(
            "none of its matches is in the data";
            "use the ids in the matches.csv of `passflow inspect`"
        )
    );
    let starts: BTreeSet<(usize, Side, usize)> = stints.keys().copied().collect();
    for ((index, side, from), (row, stint)) in stints {
        let current = matches[index].stint_at(side, from);
        let stints = &mut matches[index].stints[side];
        ensure!(
            stint.players.len() >= stints[current].players.len(),
            fault!(
                "{}: the line-up has {} players, but {} are on the pitch", cells.place(row), stint.players.len(), stints[current].players.len();
                "list them all, with the same period and seconds"
            )
        );
        if (stints[current].formation, &stints[current].players)
            == (stint.formation, &stint.players)
        {
            // Rows that the user left as `inspect` wrote them stay marked as they were.
            continue;
        }
        for resumed in resumptions(&stints[current..]) {
            let resumed = &mut stints[current + resumed];
            if starts.contains(&(index, side, resumed.from)) {
                break;
            }
            *resumed = Stint { from: resumed.from, ..stint.clone() };
        }
        if stints[current].from == from {
            stints[current] = stint;
        } else {
            stints.insert(current + 1, stint);
        }
    }
    let unknown = indices.into_iter().filter(|(_, index)| index.is_none());
    Ok(unknown.map(|(id, _)| id.to_owned()).collect())
}

/// The indices at which the first stint goes on, after a stray pass has put somebody else on the pitch.
fn resumptions(stints: &[Stint]) -> Vec<usize> {
    let players = |stint: &Stint| stint.players.iter().map(|one| one.1).collect::<BTreeSet<_>>();
    let resumes = |&index: &usize| {
        stints[index - 1].players_inferred && players(&stints[index]) == players(&stints[0])
    };
    (2..stints.len()).step_by(2).take_while(resumes).collect()
}

/// The first event from a (period, seconds) on or, among events at that very time, the one that
/// starts a stint.
fn first_event_at(game: &Match, side: Side, time: (f64, f64)) -> Result<usize> {
    let time_of = |index: usize| (f64::from(game.events[index].period), game.events[index].seconds);
    let starts = game.stints[side].iter().map(|stint| stint.from);
    (starts.rev().find(|&from| time_of(from) == time))
        .or_else(|| (0..game.events.len()).find(|&index| time_of(index) >= time))
        .with_context(
            || fault!("the match is over by then"; "count `seconds` from the start of the period"),
        )
}

fn add_player(
    stint: &mut Stint,
    formation: &Formation,
    position: Position,
    player: PlayerIndex,
) -> Result<()> {
    let name = &stint.formation.name;
    ensure!(
        formation == stint.formation,
        fault!("the line-up's other rows say {name}"; "give it one formation")
    );
    if !formation.slots.contains_key(&position) {
        let slots: Vec<&str> = formation.slots.keys().map(|slot| slot.name()).collect();
        bail!(fault!(
            "a {name} has no {}", position.name();
            "its positions are {}", slots.join(" ")
        ));
    }
    ensure!(
        stint.players.iter().all(|&(taken, by)| taken != position && by != player),
        fault!("the line-up already has this player or position"; "list each once")
    );
    stint.players.push((position, player));
    stint.players.sort();
    Ok(())
}

fn side_named(game: &Match, name: &str) -> Result<Side> {
    let names = game.teams.each_ref().map(|team| &*team.name);
    let side = game.teams.iter().position(|team| team.id == name).or(only_match(name, &names));
    side.with_context(|| {
        let help = help_for_unknown(name, &names);
        fault!("`{name}` does not play in match {}", game.id; "{help}")
    })
}

fn player_named(game: &Match, side: Side, id: Option<&str>, name: &str) -> Result<PlayerIndex> {
    let squad = || game.players.iter().enumerate().filter(|(_, player)| player.side == side);
    let namesakes: Vec<_> =
        squad().filter(|(_, player)| fold(&player.name) == fold(name)).collect();
    match namesakes[..] {
        [(index, _)] => Ok(index),
        [] => {
            let names: Vec<&str> = squad().map(|(_, player)| &*player.name).collect();
            bail!(fault!(
                "`{name}` does not play in match {}", game.id;
                "{}", help_for_unknown(name, &names)
            ))
        }
        _ => (namesakes.iter().find(|(_, player)| Some(&*player.id) == id).map(|one| one.0))
            .with_context(|| fault!("two players are called `{name}`"; "add his `player_id`")),
    }
}
