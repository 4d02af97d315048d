//! Real matches of each provider, against kloppy's reading of them.

use std::collections::BTreeMap;
use std::path::Path;

use passflow::events::{Event, Kind, Match, Point, Restart};
use serde::Deserialize;

use crate::commands::assert_converts_without_change;
use crate::support::*;

/// Both readers interpolate between pitch markings, but kloppy adds the centre circle and the arc.
const SAME_PLACE_M: f64 = 2.0;

/// kloppy's name for the provider, the events file, and the other file that kloppy needs.
pub const MATCHES: [(&str, &str, &str); 6] = [
    ("statsbomb", "statsbomb_15986_event.json", "statsbomb_15986_lineup.json"),
    ("statsbomb", "statsbomb_3788741_event.json", "statsbomb_3788741_lineup.json"),
    ("wyscout", "wyscout_events_v2.json", ""),
    ("wyscout", "wyscout_events_v3.json", ""),
    ("ma3", "statsperform_event_ma3.json", "statsperform_event_ma1.json"),
    ("f24", "opta_f24.xml", "opta_f7.xml"),
];

#[derive(Deserialize)]
struct TheirPass {
    period: u8,
    seconds: f64,
    player: Option<String>,
    success: Option<bool>,
    points: [Option<[f64; 2]>; 2],
}

/// What `job` makes of one of `MATCHES`, and our own reading of it.
pub fn both(job: &str, (provider, events, other): (&str, &str, &str), out: &Path) -> Match {
    let files = [events, other].map(|name| real_data("kloppy").join(name));
    python(job, provider, out, &files);
    read(&files[0]).unwrap().matches.remove(0)
}

pub fn passes(game: &Match) -> impl Iterator<Item = &Event> {
    game.events.iter().filter(|event| event.kind == Kind::Pass)
}

/// Counts of passes that agree in all respects, and of each kind of difference.
fn differences(game: &Match, mut theirs: Vec<TheirPass>) -> String {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    // For Wyscout v3, kloppy counts whole seconds from the whistle, and we from the first event.
    let is_v3 = game.source.ends_with("v3.json");
    let first_of = |period| passes(game).find(|pass| pass.period == period).unwrap().seconds;
    let offset = |pass: &TheirPass| if is_v3 { pass.seconds - first_of(pass.period) } else { 0.0 };
    let offsets: BTreeMap<u8, f64> =
        theirs.iter().rev().map(|pass| (pass.period, offset(pass))).collect();
    let resolution_s = if is_v3 { 1.0 } else { 0.001 };
    for ours in passes(game) {
        let player = ours.player.map(|player| &game.players[player].id);
        let twin = theirs.iter().position(|pass| {
            let same_time =
                (pass.seconds - offsets[&pass.period] - ours.seconds).abs() <= resolution_s;
            pass.period == ours.period
                && same_time
                && (player.is_none() || pass.player.as_ref() == player)
        });
        let verdict = twin.map(|twin| theirs.remove(twin)).map_or("only ours", |pass| {
            let mut points = pass.points.into_iter().zip([ours.start, ours.end]);
            let moved = points.any(|(a, b)| {
                a.zip(b).is_some_and(|([x, y], b)| b.distance(Point { x, y }) > SAME_PLACE_M)
            });
            match (pass.success, ours.success) {
                _ if ours.restart == Some(Restart::GoalKick)
                    && (moved || ours.inferred.success) =>
                {
                    "goal kick"
                }
                (Some(false), None) => "no outcome for us",
                (Some(true), Some(false)) => "completed for kloppy",
                (a, b) if a != b => "other outcome",
                _ if moved => "other place",
                _ if ours.end.is_none() && pass.points[1].is_some() => "placeholder end",
                _ => "same",
            }
        });
        *counts.entry(verdict).or_default() += 1;
    }
    counts.extend((!theirs.is_empty()).then_some(("only kloppy's", theirs.len())));
    counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// docs/data.md explains each kind of difference.
#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn passes_agree_with_kloppy_except_as_documented() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("passes.json");
    let found = MATCHES.map(|files| {
        let game = both("passes", files, &out);
        differences(&game, serde_json::from_slice(&std::fs::read(&out).unwrap()).unwrap())
    });
    assert_eq!(
        found,
        [
            "1148 same",
            "2 no outcome for us, 1057 same",
            "12 goal kick, 11 placeholder end, 866 same",
            "17 goal kick, 35 only ours, 7 placeholder end, 1086 same",
            "11 completed for kloppy, 3 other place, 908 same",
            "4 only kloppy's, 4 only ours, 12 same"
        ]
    );
}

#[test]
#[ignore = "needs real data in PASSFLOW_TEST_DATA"]
fn whole_real_matches_convert_without_change() {
    for (_, events, _) in &MATCHES[..5] {
        assert_converts_without_change(&real_data("kloppy").join(events), &["parquet", "csv"]);
    }
}

#[test]
fn parquet_with_dates_and_small_integers_reads_like_csv() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("table.parquet");
    python("dated", sample().join("simulated-round-1.csv"), &out, &[]);
    assert!(all_rows(&out).unwrap() == all_rows(&sample().join("simulated-round-1.csv")).unwrap());
    assert_eq!(read(&out).unwrap().matches[0].date.as_deref(), Some("2000-01-01"));
}
