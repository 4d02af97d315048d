//! Files of settings, and their faults.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use crate::lookup::help_for_unknown;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// A file of settings, and its text.
pub(crate) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<(T, String)> {
    let file = path.display();
    if path.is_dir() || path.metadata().is_ok_and(|about| about.len() > MAX_CONFIG_BYTES) {
        bail!(
            "{file} is not a config file, which is TOML of at most 1 MB\nhelp: pass event data with --data"
        );
    }
    let text = std::fs::read_to_string(path).map_err(|cause| {
        anyhow!("cannot read {file}: {cause}\nhelp: a config is a TOML file saved as UTF-8; `passflow init DATA` makes one")
    })?;
    let settings =
        toml::from_str(&text).map_err(|error| anyhow!("{file}, {}", explain(&error, &text)))?;
    Ok((settings, text))
}

/// Counted from 0.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The place, the line, the cause and the mend of a fault in `text`.
fn explain(error: &toml::de::Error, text: &str) -> String {
    const EXCERPT_CHARS: usize = 120;
    let line_index = line_at(text, error.span().map_or(0, |span| span.start));
    let line = text.lines().nth(line_index).unwrap_or("").trim();
    let excerpt: String = line.chars().filter(|c| !c.is_control()).take(EXCERPT_CHARS).collect();
    // Serde words these two as "unknown field `a`, expected one of `b`, `c`".
    let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
    let message = match (error.message().split(" `").next(), quoted.split_first()) {
        (Some("unknown field"), Some((name, known))) => {
            format!("unknown key `{name}`\n{}", help_for_unknown(name, known))
        }
        (Some("unknown variant"), Some((name, known))) => {
            format!("unknown value `{name}`\n{}", help_for_unknown(name, known))
        }
        _ => error.message().to_owned(),
    };
    let (cause, mend) = message.split_once("\nhelp: ").unwrap_or((
        &message,
        "a line is `key = value`, with ordinary spaces: text in straight quotes ('single' ones for a path with backslashes), unquoted numbers with a decimal point, lists in [brackets]",
    ));
    format!("line {}: {cause}\n  | {excerpt}\nhelp: {mend}", line_index + 1)
}
