//! Files of settings, and their faults.

use std::path::Path;

use anyhow::{Result, anyhow, bail};

use crate::lookup::help_for_unknown;
use crate::{Fault, fault};

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// A file of settings, and its text.
pub(crate) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<(T, String)> {
    let file = path.display();
    if path.is_dir() || path.metadata().is_ok_and(|about| about.len() > MAX_CONFIG_BYTES) {
        bail!(fault!(
            "{file} is not a config file, which is TOML of at most 1 MB";
            "pass event data with --data"
        ));
    }
    let text = std::fs::read_to_string(path).map_err(|cause| {
        anyhow!(fault!(
            "cannot read {file}: {cause}";
            "a config is a TOML file saved as UTF-8; `passflow init DATA` makes one"
        ))
    })?;
    let settings = toml::from_str(&text).map_err(|error| explain(&error, path, &text))?;
    Ok((settings, text))
}

/// Counted from 0.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

/// The place, the line, the cause and the mend of a fault in `text`.
fn explain(error: &toml::de::Error, path: &Path, text: &str) -> Fault {
    const SYNTAX: &str = "a line is `key = value`, with ordinary spaces: text in straight quotes ('single' ones for a path with backslashes), unquoted numbers with a decimal point, lists in [brackets]";
    const EXCERPT_CHARS: usize = 120;
    let line_index = line_at(text, error.span().map_or(0, |span| span.start));
    let line = text.lines().nth(line_index).unwrap_or("").trim();
    let excerpt: String = line.chars().filter(|c| !c.is_control()).take(EXCERPT_CHARS).collect();
    // Serde words these two as "unknown field `a`, expected one of `b`, `c`".
    let quoted: Vec<&str> = error.message().split('`').skip(1).step_by(2).collect();
    let Fault { cause, mend, .. } = match (error.message().split(" `").next(), quoted.split_first())
    {
        (Some("unknown field"), Some((name, known))) => {
            Fault::new(format!("unknown key `{name}`"), help_for_unknown(name, known))
        }
        (Some("unknown variant"), Some((name, known))) => {
            Fault::new(format!("unknown value `{name}`"), help_for_unknown(name, known))
        }
        // Serde keeps only the text of a fault.
        _ => Fault::from_text(error.message()).unwrap_or(Fault::new(error.message(), SYNTAX)),
    };
    let place = format!("{}, line {}", path.display(), line_index + 1);
    Fault::new(format!("{cause}\n  | {excerpt}"), mend).at(place)
}
