//! A cell keeps its numbers, so that a CSV file gets them unrounded.

use std::fmt;

use crate::posterior::Interval;

#[derive(Clone, Debug, Default)]
pub struct Cell {
    pub(super) value: Value,
    decimals: usize,
    is_percent: bool,
    pub is_strong: bool,
    /// A path from the page to another file. Only HTML uses it.
    pub link: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Value {
    #[default]
    Empty,
    Text(String),
    Count(u64),
    Number(f64),
    Range([f64; 2]),
    Interval(Interval),
}

impl Cell {
    fn of(value: Value, decimals: usize) -> Self {
        Self { value, decimals, ..Self::default() }
    }

    /// NaN gives an empty cell.
    pub fn number(value: f64, decimals: usize) -> Self {
        Self::of(if value.is_nan() { Value::Empty } else { Value::Number(value) }, decimals)
    }

    /// A share from 0 to 1, shown as a percentage.
    pub fn percent(share: f64, decimals: usize) -> Self {
        Self { is_percent: true, ..Self::number(share, decimals) }
    }

    /// Such as `2.1 (1.9 to 2.3)`.
    pub fn interval(interval: Interval, decimals: usize) -> Self {
        Self::of(Value::Interval(interval), decimals)
    }

    pub fn percent_interval(shares: Interval, decimals: usize) -> Self {
        Self { is_percent: true, ..Self::interval(shares, decimals) }
    }

    /// Such as `1.9 to 2.3`.
    pub fn range(lower: f64, upper: f64, decimals: usize) -> Self {
        Self::of(Value::Range([lower, upper]), decimals)
    }

    pub fn percent_range(lower: f64, upper: f64, decimals: usize) -> Self {
        Self { is_percent: true, ..Self::range(lower, upper, decimals) }
    }

    pub fn strong(self) -> Self {
        Self { is_strong: true, ..self }
    }

    pub fn linked(self, path: String) -> Self {
        Self { link: Some(path), ..self }
    }

    pub(super) fn is_numeric(&self) -> bool {
        !matches!(self.value, Value::Empty | Value::Text(_))
    }

    /// What is shown: the value, and any interval in brackets.
    pub fn parts(&self) -> (String, Option<String>) {
        let range = |lower, upper| format!("{} to {}", self.digits(lower), self.digits(upper));
        match &self.value {
            Value::Empty => (String::new(), None),
            Value::Text(text) => (text.clone(), None),
            Value::Count(count) => (with_separators(*count), None),
            Value::Number(value) => (self.digits(*value), None),
            Value::Range([lower, upper]) => (range(*lower, *upper), None),
            Value::Interval(Interval { median, lower, upper }) => {
                (self.digits(*median), Some(format!("({})", range(*lower, *upper))))
            }
        }
    }

    fn digits(&self, value: f64) -> String {
        const LONGEST_PLAIN: f64 = 1e9;
        let (value, unit) = if self.is_percent { (100.0 * value, "%") } else { (value, "") };
        if value.abs() >= LONGEST_PLAIN {
            return format!("{value:.1e}{unit}");
        }
        let digits = format!("{value:.*}", self.decimals);
        let is_zero = digits.bytes().all(|byte| matches!(byte, b'-' | b'0' | b'.'));
        format!("{}{unit}", if is_zero { digits.trim_start_matches('-') } else { &digits })
    }
}

fn with_separators(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", with_separators(count / 1000), count % 1000),
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.parts() {
            (value, None) => out.write_str(&value),
            (value, Some(interval)) => write!(out, "{value} {interval}"),
        }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::of(if text.is_empty() { Value::Empty } else { Value::Text(text) }, 0)
    }
}

impl From<&String> for Cell {
    fn from(text: &String) -> Self {
        text.clone().into()
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::of(Value::Count(count as u64), 0)
    }
}

impl From<u32> for Cell {
    fn from(count: u32) -> Self {
        Self::of(Value::Count(count.into()), 0)
    }
}

impl From<Option<Cell>> for Cell {
    fn from(cell: Option<Cell>) -> Self {
        cell.unwrap_or_default()
    }
}
