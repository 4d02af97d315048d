//! An error as data: where it is, what is wrong, and what to do about it.

use std::fmt;

const BEFORE_MEND: &str = "\nhelp: ";

/// An error that the user can mend. Find it in an [`anyhow::Error`] with `downcast_ref`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Such as a file and a line.
    pub place: Option<String>,
    pub cause: String,
    pub mend: String,
}

impl Fault {
    pub fn new(cause: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { place: None, cause: cause.into(), mend: mend.into() }
    }

    pub fn at(self, place: impl Into<String>) -> Self {
        Self { place: Some(place.into()), ..self }
    }

    /// For where only a fault's text is kept: in a run's record, and in serde's errors. Any place
    /// becomes part of the cause. `None` if the text has no mend.
    pub fn from_text(text: &str) -> Option<Self> {
        text.split_once(BEFORE_MEND).map(|(cause, mend)| Self::new(cause, mend))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        write!(f, "{}{BEFORE_MEND}{}", self.cause, self.mend)
    }
}

impl std::error::Error for Fault {}

/// A [`Fault`] from its cause and its mend, each written as for `format!`.
///
/// ```
/// use passflow_events::{Fault, fault};
///
/// fn halves(count: u8) -> anyhow::Result<u8> {
///     anyhow::ensure!(count <= 2, fault!("{count} halves are too many"; "play {}", 2).at("line 7"));
///     Ok(count)
/// }
///
/// let error = halves(3).unwrap_err();
/// assert_eq!(error.to_string(), "line 7: 3 halves are too many\nhelp: play 2");
/// assert_eq!(error.downcast_ref::<Fault>().unwrap().mend, "play 2");
/// ```
#[macro_export]
macro_rules! fault {
    ($cause:literal $(, $of_cause:expr)*; $mend:literal $(, $of_mend:expr)* $(,)?) => {
        $crate::Fault::new(format!($cause $(, $of_cause)*), format!($mend $(, $of_mend)*))
    };
}
