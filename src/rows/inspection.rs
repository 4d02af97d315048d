//! What was read, inferred and dropped, and the paper's descriptive tables.

use std::collections::BTreeMap;

use anyhow::Result;
use polars_core::prelude::*;

use super::select::wrong_score;
use super::team::Outing;
use super::{Clock, PassCounts, Selection, TeamRows, Timeline};
use crate::events::table::columns;
use crate::events::{Kind, Match, Omitted, Player, Position, Season, Stint};
use crate::progress::Progress;

pub struct Inspection {
    /// One for each selected team, even if it has no passes left.
    pub teams: Vec<TeamRows>,
    /// A sentence for each match whose events do not give its official score.
    pub wrong_scores: Vec<String>,
    pub matches: DataFrame,
    /// Each match's events by type, and its unused records by reason.
    pub records: DataFrame,
    /// What became of each team's passes in each match.
    pub passes: DataFrame,
    pub lineups: DataFrame,
    pub skipped_files: DataFrame,
    /// Matches that are listed and have no events, ids of line-ups that are of no match, and teams.
    pub skipped: DataFrame,
    /// The paper's Table 2.
    pub completion: DataFrame,
    /// Tables 3 and 6.
    pub by_formation: DataFrame,
    /// Tables 4 and 7, within the selected formation.
    pub by_position: DataFrame,
    /// Tables 5 and 8, over all formations.
    pub by_player: DataFrame,
}

/// A pass with a known outcome.
struct Attempt<'a> {
    team: &'a str,
    period: u8,
    formation: &'a str,
    is_selected_formation: bool,
    passer: Option<(Position, &'a Player)>,
    success: bool,
}

impl Inspection {
    pub fn new(season: &Season, selection: &Selection, progress: &Progress) -> Result<Self> {
        let (mut outings, skipped) = selection.teams(&season.matches)?;
        Omitted::Team.line(&skipped).inspect(|line| progress.warn(line));
        let teams: Vec<TeamRows> =
            outings.iter().map(|one| selection.team_rows(one, Clock::InPlay.into())).collect();
        outings.iter_mut().for_each(|outings| outings.retain(|outing| outing.is_wanted));
        let matches = selection.matches(&season.matches)?;
        let attempts: Vec<Attempt> = outings
            .iter()
            .zip(&teams)
            .flat_map(|(outings, rows)| attempts(outings, rows))
            .collect();
        let (others, files): (Vec<_>, Vec<_>) =
            skipped.iter().chain(&season.omissions).partition(|one| {
                matches!(one.kind, Omitted::Team | Omitted::MatchWithoutEvents | Omitted::Lineups)
            });
        Ok(Self {
            wrong_scores: matches
                .iter()
                .filter(|game| !game.score_is_sound())
                .map(|game| wrong_score(game))
                .collect(),
            matches: matches_table(&matches)?,
            records: records_table(&matches)?,
            passes: passes_table(&teams)?,
            lineups: lineups_table(&outings.concat())?,
            skipped_files: frame(
                columns! { row in files; "file" => &*row.name, "reason" => &*row.reason, },
            )?,
            skipped: frame(
                columns! { row in others; "what" => row.kind.heading(), "name" => &*row.name, "reason" => &*row.reason, },
            )?,
            completion: completion(&attempts)?,
            by_formation: by_formation(&attempts)?,
            by_position: by_position(&attempts)?,
            by_player: by_player(&attempts)?,
            teams,
        })
    }
}

fn frame(columns: Vec<Column>) -> Result<DataFrame> {
    Ok(DataFrame::new(columns[0].len(), columns)?)
}

fn matches_table(matches: &[&Match]) -> Result<DataFrame> {
    let rows: Vec<_> = matches.iter().map(|&game| (game, Timeline::of(&game.events))).collect();
    let minutes = |seconds: f64| (seconds / 0.6).round() / 100.0;
    frame(
        columns! { (game, _) in rows;
            "match_id" => &*game.id,
            "home" => &*game.teams[0].name,
            "away" => &*game.teams[1].name,
            "home_goals" => game.score()[0],
            "away_goals" => game.score()[1],
            "official_home_goals" => game.official_score.map(|score| score[0]),
            "official_away_goals" => game.official_score.map(|score| score[1]),
            "home_known" => game.home_known,
            "date" => game.date.as_deref(),
            "provider" => game.provider.name(),
            "file" => &*game.source,
            "events" => game.events.len() as u64,
            "unused_records" => game.unused.values().sum::<usize>() as u64,
        }
        .into_iter()
        .chain(columns! { (_, time) in rows;
            "held_minutes" => minutes(time.holds.iter().map(|hold| hold.seconds).sum()),
            "dead_minutes" => minutes(time.dead_s),
            "unattributed_minutes" => minutes(time.unattributed_s),
        })
        .collect(),
    )
}

fn records_table(matches: &[&Match]) -> Result<DataFrame> {
    let mut rows = Vec::new();
    for game in matches {
        let mut kinds: BTreeMap<Kind, usize> = BTreeMap::new();
        game.events.iter().for_each(|event| *kinds.entry(event.kind).or_default() += 1);
        rows.extend(
            kinds.into_iter().map(|(kind, count)| (&*game.id, "event", kind.name(), count)),
        );
        rows.extend(
            game.unused.iter().map(|(reason, count)| (&*game.id, "unused", *reason, *count)),
        );
    }
    frame(
        columns! { row in rows; "match_id" => row.0, "status" => row.1, "what" => row.2, "count" => row.3 as u64, },
    )
}

fn passes_table(teams: &[TeamRows]) -> Result<DataFrame> {
    let rows = teams.iter().flat_map(|rows| {
        rows.audit.by_match.iter().map(|(id, counts)| (&**id, &*rows.team, counts.named()))
    });
    let rows: Vec<_> = rows.collect();
    let mut columns = columns! { row in rows; "match_id" => row.0, "team" => row.1, };
    for (index, (name, _)) in PassCounts::default().named().into_iter().enumerate() {
        columns.extend(columns! { row in rows; name => row.2[index].1 as u64, });
    }
    frame(columns)
}

fn lineups_table(outings: &[Outing]) -> Result<DataFrame> {
    struct Row<'a>(Outing<'a>, &'a Stint, Position, &'a Player);
    let mut rows = Vec::new();
    for &outing @ Outing { game, side, .. } in outings {
        for stint in &game.stints[side] {
            rows.extend(
                stint.players.iter().map(|&(at, who)| Row(outing, stint, at, &game.players[who])),
            );
        }
    }
    let start = |Row(outing, stint, ..): &Row| outing.game.events[stint.from];
    frame(columns! { row in rows;
        "match_id" => &*row.0.game.id,
        "team" => &*row.0.game.teams[row.0.side].name,
        "period" => i32::from(start(row).period),
        "seconds" => start(row).seconds,
        "formation" => &*row.1.formation.name,
        "position" => row.2.name(),
        "player" => &*row.3.name,
        "player_id" => &*row.3.id,
        "inferred" => row.1.positions_inferred || row.1.players_inferred,
    })
}

fn attempts<'a>(outings: &[Outing<'a>], rows: &'a TeamRows) -> Vec<Attempt<'a>> {
    let mut attempts = Vec::new();
    for &Outing { game, side, .. } in outings {
        for (stint, events) in game.stints_with_events(side) {
            let passes =
                game.events[events].iter().filter(|one| one.side == side && one.kind == Kind::Pass);
            attempts.extend(passes.filter_map(|pass| {
                let slot = pass.player.and_then(|player| stint.slot_of(player));
                Some(Attempt {
                    team: &rows.team,
                    period: pass.period,
                    formation: &stint.formation.name,
                    is_selected_formation: rows
                        .formation
                        .as_ref()
                        .is_none_or(|name| *name == stint.formation.name),
                    passer: slot
                        .map(|slot| stint.players[slot])
                        .map(|(at, who)| (at, &game.players[who])),
                    success: pass.success?,
                })
            }));
        }
    }
    attempts
}

#[derive(Clone, Copy, Default)]
struct Tally {
    passes: u32,
    completed: u32,
}

impl Tally {
    fn completion(self) -> f64 {
        f64::from(self.completed) / f64::from(self.passes)
    }
}

/// Tallies by a group and an item in it. Groups are in order, and in each the busiest item is first.
fn tally<'a, G: Ord, I: Ord>(
    attempts: &[Attempt<'a>],
    key: impl Fn(&Attempt<'a>) -> Option<(G, I)>,
) -> Vec<((G, I), Tally)> {
    let mut tallies: BTreeMap<(G, I), Tally> = BTreeMap::new();
    for (key, attempt) in attempts.iter().filter_map(|attempt| Some((key(attempt)?, attempt))) {
        let tally = tallies.entry(key).or_default();
        tally.passes += 1;
        tally.completed += u32::from(attempt.success);
    }
    let mut tallies: Vec<_> = tallies.into_iter().collect();
    tallies.sort_by(|a, b| a.0.0.cmp(&b.0.0).then(b.1.passes.cmp(&a.1.passes)));
    tallies
}

fn with_tallies<K>(mut labels: Vec<Column>, rows: &[(K, Tally)]) -> Result<DataFrame> {
    labels.extend(columns! { (_, tally) in rows; "passes" => tally.passes, "completion" => tally.completion(), });
    frame(labels)
}

fn completion(attempts: &[Attempt]) -> Result<DataFrame> {
    let mut rows = tally(attempts, |one| Some((one.team, ())));
    rows.sort_by(|a, b| b.1.completion().total_cmp(&a.1.completion()));
    let periods: BTreeMap<_, _> =
        tally(attempts, |one| Some((one.team, one.period))).into_iter().collect();
    let half = |team, period| periods.get(&(team, period)).map(|tally| tally.completion());
    frame(columns! { row in rows;
        "team" => row.0.0,
        "passes" => row.1.passes,
        "completion" => row.1.completion(),
        "first_half" => half(row.0.0, 1),
        "second_half" => half(row.0.0, 2),
    })
}

fn by_formation(attempts: &[Attempt]) -> Result<DataFrame> {
    let rows = tally(attempts, |one| Some((one.team, one.formation)));
    with_tallies(columns! { (key, _) in rows; "team" => key.0, "formation" => key.1, }, &rows)
}

fn by_position(attempts: &[Attempt]) -> Result<DataFrame> {
    let rows = tally(attempts, |one| {
        let (position, player) = one.passer.filter(|_| one.is_selected_formation)?;
        Some(((one.team, one.formation, position), (&*player.name, &*player.id)))
    });
    let labels = columns! { (key, _) in rows;
        "team" => key.0.0, "formation" => key.0.1, "position" => key.0.2.name(), "player" => key.1.0,
    };
    with_tallies(labels, &rows)
}

fn by_player(attempts: &[Attempt]) -> Result<DataFrame> {
    let rows = tally(attempts, |one| {
        let (position, player) = one.passer?;
        Some(((one.team, &*player.name, &*player.id), position))
    });
    with_tallies(
        columns! { (key, _) in rows; "team" => key.0.0, "player" => key.0.1, "position" => key.1.name(), },
        &rows,
    )
}
