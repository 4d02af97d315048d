//! One reader for each provider, and the choice between them.

mod json;
mod statsbomb;
mod wyscout;

use anyhow::{Context, Result};
use memchr::memmem;

use super::draft::Contents;
use super::table;

/// Reads a file's text, given the file's name.
type Reader = fn(&str, &str) -> Result<Contents>;

/// The keys that mark each kind of JSON file. The first to match wins.
const JSON_KINDS: &[(&[&str], &str, Reader)] = &[
    (&["\"play_pattern\"", "\"timestamp\""], "StatsBomb events", statsbomb::events),
    (&["\"eventSec\""], "Wyscout v2 events", wyscout::v2::events),
    (&["\"teamsData\""], "Wyscout matches", wyscout::catalogue::matches),
    (&["\"home_team_id\"", "\"match_id\""], "StatsBomb matches", statsbomb::matches),
    (&["\"player_nickname\"", "\"lineup\""], "StatsBomb line-ups", statsbomb::lineups),
    (&["\"wyId\"", "\"shortName\"", "\"role\""], "Wyscout players", wyscout::catalogue::players),
    (&["\"wyId\"", "\"officialName\""], "Wyscout teams", wyscout::catalogue::teams),
];

/// Reads a file as whatever its content shows it to be. `None` if that is not event data.
pub fn read(bytes: &[u8], name: &str) -> Result<Option<Contents>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let has_ending = |ending: &str| name.to_lowercase().ends_with(ending);
    let opens_with =
        |first: &[u8]| bytes.trim_ascii_start().first().is_some_and(|byte| first.contains(byte));
    if bytes.starts_with(b"PAR1") || has_ending(".parquet") {
        return table::read_parquet(bytes);
    }
    if opens_with(b"[{")
        && let Some(contents) = read_first_match(JSON_KINDS, bytes, name)?
    {
        return Ok(Some(contents));
    }
    // A file cut short or emptied may have lost its marks, and must not pass for an unrelated one.
    if has_ending(".json") {
        return json::parse::<serde::de::IgnoredAny>(text(bytes)?).map(|_| None);
    }
    table::read_csv(bytes)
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
    let contents = reader(text(bytes)?, name).map_err(|cause| match format!("{cause:#}") {
        message if message.contains("\nhelp: ") => cause,
        message => anyhow::anyhow!("{message}\nhelp: get the file from the provider again"),
    });
    contents.with_context(|| format!("read as {kind}")).map(Some)
}

pub(super) fn text(bytes: &[u8]) -> Result<&str> {
    std::str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + memchr::memchr_iter(b'\n', &bytes[..cause.valid_up_to()]).count();
        anyhow::anyhow!("line {line} is not UTF-8 text\nhelp: save the file as UTF-8")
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

fn to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

/// The `YYYY-MM-DD` with which a time stamp starts.
fn date_of(stamp: &str) -> Option<String> {
    stamp.get(..10).map(str::to_owned)
}
