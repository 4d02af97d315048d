//! One reader for each provider, and the choice between them.

pub mod frames;
mod json;
mod opta;
mod statsbomb;
mod wyscout;

use anyhow::{Context, Result};
use memchr::memmem;
use serde::de::IgnoredAny;

use super::draft::{Contents, Origin};
use super::files::{line_at, text};
use super::table::grid::{Grid, Layout};
use super::table::{self, Cells};
use super::times::to_milliseconds;
use frames::{FrameKeys, companions};

use crate::{Fault, fault};

const CORRECT_THE_TABLE: &str = "correct the table, which docs/flat-table.md describes";
pub const GET_IT_AGAIN: &str = "get the file again, or move it out of the data";

/// Reads a file's text, given the file's name.
type Reader = fn(&str, &str) -> Result<Contents>;
type TableReader = fn(&Cells, &str, FrameKeys) -> Result<Contents>;

/// The keys that mark each kind of JSON file. The first to match wins.
const JSON_KINDS: &[(&[&str], &str, Reader)] = &[
    (&["\"play_pattern\"", "\"timestamp\""], "StatsBomb events", statsbomb::events),
    (&["\"eventSec\""], "Wyscout v2 events", wyscout::v2::events),
    (&["\"matchTimestamp\""], "Wyscout v3 events", wyscout::v3::events),
    (&["\"typeId\"", "\"liveData\""], "Opta MA3", opta::ma3::as_json),
    (&["\"typeId\"", "\"contestantId\""], "Opta MA3", opta::ma3::live_data),
    (&["\"expandedMinute\"", "\"home\"", "\"events\""], "WhoScored", opta::whoscored::events),
    (&["\"@attributes\"", "\"Games\""], "Opta F24", opta::f24::as_json),
    (&["\"@attributes\"", "\"PersonName\""], "Opta F7", opta::f24::as_json),
    (&["\"teamsData\""], "Wyscout matches", wyscout::catalogue::matches),
    (&["\"home_team_id\"", "\"match_id\""], "StatsBomb matches", statsbomb::matches),
    (&["\"player_nickname\"", "\"lineup\""], "StatsBomb line-ups", statsbomb::lineups),
    (&["\"wyId\"", "\"shortName\"", "\"role\""], "Wyscout players", wyscout::catalogue::players),
    (&["\"wyId\"", "\"officialName\""], "Wyscout teams", wyscout::catalogue::teams),
];

const XML_KINDS: &[(&[&str], &str, Reader)] = &[
    (&["<Games", "<Event "], "Opta F24", opta::f24::events),
    (&["<liveData", "typeId="], "Opta MA3", opta::ma3::as_xml),
    (&["<SoccerFeed", "<PlayerLineUp"], "Opta F7", opta::f24::squads),
    (&["<SoccerFeed", "SQUADS", "<Player "], "Opta squads", opta::f24::squads),
];

const TABLE_KINDS: [(Layout, TableReader); 8] = [
    (table::LAYOUT, |cells, _, _| table::read::matches(cells, Origin::Table)),
    (statsbomb::frame::LAYOUT, statsbomb::frame::events),
    (frames::kloppy::LAYOUT, frames::kloppy::events),
    (frames::spadl::LAYOUT, frames::spadl::actions),
    (companions::MATCHES, companions::matches),
    (companions::GAMES, companions::games),
    (companions::TEAMS, companions::names),
    (companions::PLAYERS, companions::names),
];

pub enum Reading {
    Data(Contents),
    /// Not event data. A table is told which columns it lacks.
    Unrelated(Option<String>),
}

/// Reads a file as whatever its content shows it to be.
pub fn read(bytes: &[u8], name: &str, keys: FrameKeys) -> Result<Reading> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let has_ending = |ending: &str| name.to_lowercase().ends_with(ending);
    if bytes.starts_with(b"PAR1") || has_ending(".parquet") {
        return read_table(&Grid::parquet(bytes)?, name, keys);
    }
    let bytes = without_callback(bytes);
    let kinds = match bytes.trim_ascii_start().first() {
        Some(b'[' | b'{') => JSON_KINDS,
        Some(b'<') => XML_KINDS,
        _ => &[],
    };
    let has = |mark: &&str| memmem::find(bytes, mark.as_bytes()).is_some();
    if let Some((_, kind, reader)) = kinds.iter().find(|(marks, ..)| marks.iter().all(has)) {
        let contents = reader(text(bytes)?, name).map_err(with_help(GET_IT_AGAIN));
        return contents.with_context(|| format!("read as {kind}")).map(Reading::Data);
    }
    // StatsBomb's 360 frames are of no use here, sound or not.
    if has(&"\"event_uuid\"") || name.split(['/', '\\']).any(|folder| folder == "three-sixty") {
        return Ok(Reading::Unrelated(None));
    }
    // A file cut short or emptied may have lost its marks, and must not pass for an unrelated one.
    if has_ending(".json") {
        return json::parse::<IgnoredAny>(text(bytes)?).map(|_| Reading::Unrelated(None));
    }
    if has_ending(".xml") {
        let parsed = parse_xml::<IgnoredAny>(&String::from_utf8_lossy(bytes));
        return parsed.map(|_| Reading::Unrelated(None));
    }
    read_table(&Grid::csv(bytes), name, keys)
}

/// Reads a run's own copy of its matches, and mends nothing.
pub fn read_stored(bytes: &[u8]) -> Result<Contents> {
    table::read::matches(&Grid::parquet(bytes)?.cells(&table::LAYOUT)?, Origin::Stored)
}

fn read_table(grid: &Grid, name: &str, keys: FrameKeys) -> Result<Reading> {
    let layouts = TABLE_KINDS.map(|(layout, _)| layout);
    let Some(index) = grid.layout_among(&layouts) else {
        return Ok(Reading::Unrelated(grid.lack(&layouts)));
    };
    let (layout, reader) = TABLE_KINDS[index];
    let contents = grid.cells(&layout).and_then(|cells| reader(&cells, name, keys));
    match index {
        0 => contents.map_err(with_help(CORRECT_THE_TABLE)),
        _ => contents
            .map_err(with_help(GET_IT_AGAIN))
            .with_context(|| format!("read as {}", layout.name)),
    }
    .map(Reading::Data)
}

/// JSONP wraps its JSON in a call: `name({…});`.
fn without_callback(bytes: &[u8]) -> &[u8] {
    let is_of_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.".contains(byte);
    let call = bytes.trim_ascii();
    let call = &call[call.iter().take_while(is_of_name).count()..];
    let argument = call.strip_suffix(b";").unwrap_or(call).strip_suffix(b")");
    argument
        .and_then(|call| call.strip_prefix(b"("))
        .filter(|json| json.trim_ascii_start().starts_with(b"{"))
        .unwrap_or(bytes)
}

/// A file's name without its folders and its ending.
fn file_stem(name: &str) -> &str {
    let name = name.rsplit(['/', '\\']).next().unwrap_or(name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Some events do not name their match, but their file does: `3754058.json`.
fn id_in_file_name(name: &str) -> Option<&str> {
    let stem = file_stem(name).split('.').next()?;
    let mut runs = stem.split(|c: char| !c.is_ascii_digit());
    runs.find(|run| !run.is_empty() && (run.len() == stem.len() || (5..=7).contains(&run.len())))
}

/// Adds a general mend to an error that names none.
fn with_help(help: &'static str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |cause| {
        if cause.is::<Fault>() { cause } else { Fault::new(format!("{cause:#}"), help).into() }
    }
}

fn parse_xml<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T> {
    let mut parser = quick_xml::de::Deserializer::from_str(text);
    T::deserialize(&mut parser).map_err(|cause| {
        let read = (parser.get_ref().get_ref().buffer_position() as usize).min(text.len());
        anyhow::anyhow!(fault!(
            "the file is damaged near line {}: {cause}", line_at(text.as_bytes(), read);
            "{GET_IT_AGAIN}"
        ))
    })
}

/// Seconds in `HH:MM:SS.fff`.
fn clock_seconds(clock: &str) -> Result<f64> {
    let parts = clock.split(':').map(str::parse::<f64>);
    let seconds =
        parts.into_iter().try_fold(0.0, |total, part| part.map(|part| 60.0 * total + part));
    let seconds = seconds.ok().filter(|_| clock.matches(':').count() == 2);
    seconds
        .map(to_milliseconds)
        .with_context(|| format!("`{clock}` is not a time like 00:12:34.567"))
}

/// The `YYYY-MM-DD` with which a time stamp starts.
fn date_of(stamp: &str) -> Option<String> {
    stamp.get(..10).map(str::to_owned)
}
