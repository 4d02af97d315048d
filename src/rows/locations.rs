//! The user's table of where players are: averages, or snapshots through a match.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::events::table::Cells;
use crate::events::{self, InputFile, Match, PITCH_LENGTH_M, PITCH_WIDTH_M, PlayerIndex, Point};
use crate::fault;
use crate::lookup::fold;
use crate::output::sha256_hex;

const REQUIRED: [&str; 4] = ["team", "player", "x", "y"];
/// How far off the pitch a player may stand.
const MARGIN_M: f64 = 6.0;

/// A player's places in order, each with the period and seconds from which it holds.
#[derive(Default)]
pub struct Track(Vec<((f64, f64), Point)>);

impl Track {
    /// The latest place up to a time, or else the first.
    pub fn at(&self, period: u8, seconds: f64) -> Point {
        let passed = self.0.partition_point(|&(time, _)| time <= (period.into(), seconds));
        self.0[passed.saturating_sub(1)].1
    }
}

/// A match id, or `None` for every match, and a folded team and player.
type Key = (Option<String>, String, String);

pub struct Locations {
    tracks: HashMap<Key, Track>,
    pub input: InputFile,
}

impl Locations {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = events::load_file(path, &mut bytes).and_then(|()| Self::parse(path, &bytes));
        read.with_context(|| format!("{} (`data.locations`)", path.display()))
    }

    fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        let cells = Cells::from_csv(bytes, &REQUIRED)?.with_context(
            || fault!("it has no header"; "name the columns {}", REQUIRED.join(", ")),
        )?;
        let [match_ids, teams, players] = ["match_id", "team", "player"].map(|n| cells.texts(n));
        let [xs, ys, periods, seconds] = ["x", "y", "period", "seconds"].map(|n| cells.numbers(n));
        let (match_ids, teams, players) = (match_ids?, teams?, players?);
        let (xs, ys, periods, seconds) = (xs?, ys?, periods?, seconds?);
        let mut tracks: HashMap<_, Track> = HashMap::new();
        for row in cells.rows() {
            let mut add_row = || {
                let (x, y) = (xs.require(row)?, ys.require(row)?);
                let fits = |value: f64, size: f64| (-MARGIN_M..=size + MARGIN_M).contains(&value);
                ensure!(
                    fits(x, PITCH_LENGTH_M) && fits(y, PITCH_WIDTH_M),
                    fault!(
                        "({x}, {y}) is off the pitch";
                        "give metres on a 105 × 68 pitch, with the player's team attacking towards x = 105"
                    )
                );
                let time = match seconds.get(row) {
                    Some(seconds) => (periods.require(row)?, seconds),
                    None => (periods.get(row).unwrap_or(1.0), 0.0),
                };
                let game = match_ids.get(row).map(str::to_owned);
                let key = (game, fold(teams.require(row)?), fold(players.require(row)?));
                tracks.entry(key).or_default().0.push((time, Point { x, y }));
                Ok(())
            };
            add_row().with_context(|| cells.place(row))?;
        }
        for ((_, team, player), Track(places)) in &mut tracks {
            places.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            ensure!(
                places.windows(2).all(|pair| pair[0].0 != pair[1].0 || pair[0].1 == pair[1].1),
                fault!(
                    "`{player}` of `{team}` has two places at one time";
                    "tell the rows apart by `match_id`, or by `period` and `seconds`"
                )
            );
        }
        ensure!(
            tracks.values().flat_map(|track| &track.0).any(|(_, at)| at.x.max(at.y) > 1.0),
            fault!("it has no place beyond (1, 1)"; "give metres on a 105 × 68 pitch")
        );
        Ok(Self { tracks, input: InputFile { path: path.to_owned(), sha256: sha256_hex(bytes) } })
    }

    /// The rows for this match, or else those for every match. Ids serve as well as names.
    pub fn track(&self, game: &Match, player: PlayerIndex) -> Option<&Track> {
        keys(game, player).find_map(|key| self.tracks.get(&key))
    }

    /// A sentence on the rows that name nobody in `matches`, if there are any. They may be slips.
    pub fn unused(&self, matches: &[Match]) -> Option<String> {
        let players =
            matches.iter().flat_map(|game| (0..game.players.len()).map(move |one| (game, one)));
        let known: HashSet<Key> = players.flat_map(|(game, player)| keys(game, player)).collect();
        let unused = self.tracks.iter().filter(|(key, _)| !known.contains(key));
        let (id, team, player) = unused.clone().map(|(key, _)| key).min()?;
        Some(format!(
            "{} has rows that name no player of the matches read: {}, such as `{player}` of `{team}`{}",
            self.input.path.display(),
            unused.map(|(_, track)| track.0.len()).sum::<usize>(),
            id.as_ref().map_or(String::new(), |id| format!(" in match `{id}`"))
        ))
    }
}

/// The ways to name a player, the most exact first.
fn keys(game: &Match, player: PlayerIndex) -> impl Iterator<Item = Key> {
    let player = &game.players[player];
    let team = &game.teams[player.side];
    [Some(&game.id), None].into_iter().flat_map(move |id| {
        let names = [&player.id, &player.name].into_iter();
        let pairs = names.flat_map(|name| [(&team.name, name), (&team.id, name)]);
        pairs.map(move |(team, name)| (id.cloned(), fold(team), fold(name)))
    })
}
