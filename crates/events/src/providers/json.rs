//! Parsing that the JSON readers share.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde_json::Value;

use crate::fault;

pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|cause| {
        let fault = if cause.is_eof() { "the file is cut short" } else { "the file is damaged" };
        anyhow!(fault!("{fault}: {cause}"; "{}", super::GET_IT_AGAIN))
    })
}

/// The items of a list or, as statsbombpy saves them, of an object that has them by id.
pub fn parse_items<'a, T: Deserialize<'a>>(text: &'a str) -> Result<Vec<T>> {
    if text.trim_start().starts_with('[') {
        return parse(text);
    }
    Ok(parse::<BTreeMap<String, T>>(text)?.into_values().collect())
}

/// The outermost objects that have this key. Exports wrap them in layers of lists and objects.
pub fn entries_with<'a>(key: &str, value: &'a Value) -> Vec<&'a Value> {
    match value {
        Value::Object(fields) if fields.contains_key(key) => vec![value],
        Value::Object(fields) => {
            fields.values().flat_map(|inner| entries_with(key, inner)).collect()
        }
        Value::Array(items) => items.iter().flat_map(|inner| entries_with(key, inner)).collect(),
        _ => Vec::new(),
    }
}

/// Text that is borrowed from the file unless it has escapes.
#[derive(Default, serde::Deserialize)]
pub struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> From<&'a str> for Text<'a> {
    fn from(text: &'a str) -> Self {
        Self(text.into())
    }
}

impl std::ops::Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A field that may be null but must be there.
#[derive(serde::Deserialize)]
pub struct Nullable<T>(pub Option<T>);

/// A field that holds a number, a number in quotes, or some word in place of one.
#[derive(Clone, Copy)]
pub struct Loose(pub Option<f64>);

/// A number, which may be in quotes.
#[derive(Clone, Copy, serde::Deserialize)]
#[serde(try_from = "Loose")]
pub struct Number(pub f64);

impl TryFrom<Loose> for Number {
    type Error = &'static str;

    fn try_from(value: Loose) -> Result<Self, Self::Error> {
        value.0.map(Self).ok_or("expected a number")
    }
}

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LooseVisitor)
    }
}

struct LooseVisitor;

impl Visitor<'_> for LooseVisitor {
    type Value = Loose;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Loose, E> {
        Ok(Loose(Some(value as f64)))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Loose, E> {
        Ok(Loose(Some(value as f64)))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Loose, E> {
        Ok(Loose(Some(value)))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Loose, E> {
        Ok(Loose(value.parse().ok().filter(|number: &f64| number.is_finite())))
    }
}

/// A name or a number as text. Anything else is no label, and no reason to refuse a file.
pub fn label(value: &serde_json::Value) -> Option<String> {
    let text = value.as_str().map(|text| text.trim().to_owned());
    text.or(value.as_number().map(ToString::to_string)).filter(|text| !text.is_empty())
}
