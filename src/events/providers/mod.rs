//! One reader for each provider, and the choice between them.

mod json;
mod opta;
mod statsbomb;
mod wyscout;

use anyhow::{Context, Result};
use memchr::memmem;

use super::draft::Contents;
use super::table;

const CORRECT_THE_TABLE: &str = "help: correct the table, which docs/flat-table.md describes";
const GET_IT_AGAIN: &str = "help: get the file again, or move it out of the data";

/// Reads a file's text, given the file's name.
type Reader = fn(&str, &str) -> Result<Contents>;

/// The keys that mark each kind of JSON file. The first to match wins.
const JSON_KINDS: &[(&[&str], &str, Reader)] = &[
    (&["\"play_pattern\"", "\"timestamp\""], "StatsBomb events", statsbomb::events),
    (&["\"eventSec\""], "Wyscout v2 events", wyscout::v2::events),
    (&["\"matchTimestamp\""], "Wyscout v3 events", wyscout::v3::events),
    (&["\"liveData\"", "\"typeId\""], "Opta MA3", opta::feeds::ma3),
    (&["\"teamsData\""], "Wyscout matches", wyscout::catalogue::matches),
    (&["\"home_team_id\"", "\"match_id\""], "StatsBomb matches", statsbomb::matches),
    (&["\"player_nickname\"", "\"lineup\""], "StatsBomb line-ups", statsbomb::lineups),
    (&["\"wyId\"", "\"shortName\"", "\"role\""], "Wyscout players", wyscout::catalogue::players),
    (&["\"wyId\"", "\"officialName\""], "Wyscout teams", wyscout::catalogue::teams),
];

const XML_KINDS: &[(&[&str], &str, Reader)] = &[
    (&["<Games", "<Event "], "Opta F24", opta::feeds::f24),
    (&["<SoccerFeed", "<PlayerLineUp"], "Opta F7", opta::feeds::f7),
];

/// Reads a file as whatever its content shows it to be. `None` if that is not event data.
pub fn read(bytes: &[u8], name: &str) -> Result<Option<Contents>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let has_ending = |ending: &str| name.to_lowercase().ends_with(ending);
    if bytes.starts_with(b"PAR1") || has_ending(".parquet") {
        return table::read_parquet(bytes).map_err(with_help(CORRECT_THE_TABLE));
    }
    let kinds = match bytes.trim_ascii_start().first() {
        Some(b'[' | b'{') => JSON_KINDS,
        Some(b'<') => XML_KINDS,
        _ => &[],
    };
    if let Some(contents) = read_first_match(kinds, bytes, name)? {
        return Ok(Some(contents));
    }
    // A file cut short or emptied may have lost its marks, and must not pass for an unrelated one.
    if has_ending(".json") {
        return json::parse::<serde::de::IgnoredAny>(text(bytes)?).map(|_| None);
    }
    if has_ending(".xml") {
        return parse_xml::<serde::de::IgnoredAny>(&String::from_utf8_lossy(bytes)).map(|_| None);
    }
    table::read_csv(bytes).map_err(with_help(CORRECT_THE_TABLE))
}

fn read_first_match(
    kinds: &[(&[&str], &str, Reader)],
    bytes: &[u8],
    name: &str,
) -> Result<Option<Contents>> {
    let has = |mark: &&str| memmem::find(bytes, mark.as_bytes()).is_some();
    let Some((_, kind, reader)) = kinds.iter().find(|(marks, ..)| marks.iter().all(has)) else {
        return Ok(None);
    };
    let contents = reader(text(bytes)?, name).map_err(with_help(GET_IT_AGAIN));
    contents.with_context(|| format!("read as {kind}")).map(Some)
}

/// Adds a general mend to an error that names none.
fn with_help(help: &'static str) -> impl Fn(anyhow::Error) -> anyhow::Error {
    move |cause| match format!("{cause:#}") {
        message if message.contains("\nhelp: ") => cause,
        message => anyhow::anyhow!("{message}\n{help}"),
    }
}

pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|cause| {
        let line = line_at(bytes, cause.valid_up_to());
        anyhow::anyhow!("line {line} is not UTF-8 text\nhelp: save the file as UTF-8")
    })
}

fn parse_xml<'a, T: serde::Deserialize<'a>>(text: &'a str) -> Result<T> {
    let mut parser = quick_xml::de::Deserializer::from_str(text);
    T::deserialize(&mut parser).map_err(|cause| {
        let read = (parser.get_ref().get_ref().buffer_position() as usize).min(text.len());
        anyhow::anyhow!(
            "the file is damaged near line {}: {cause}\n{GET_IT_AGAIN}",
            line_at(text.as_bytes(), read)
        )
    })
}

fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset]).count()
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

fn to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

/// The `YYYY-MM-DD` with which a time stamp starts.
fn date_of(stamp: &str) -> Option<String> {
    stamp.get(..10).map(str::to_owned)
}
