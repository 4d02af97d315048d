//! Finding what a user meant by a name.

use anyhow::{Result, anyhow};
use unicode_normalization::UnicodeNormalization;

use crate::fault;

/// A name without case, accents or outer spaces, for comparison.
pub fn fold(name: &str) -> String {
    deunicode::deunicode(name.trim()).to_lowercase()
}

/// What stays of a name however it is typed: its words, without case, accents or punctuation.
/// Other scripts than the Latin keep their letters, since many of them sound alike.
pub fn spelling(name: &str) -> String {
    let is_latin = |letter: char| matches!(letter, '\0'..='\u{36f}' | '\u{1e00}'..='\u{206f}');
    let mut plain = String::new();
    for letter in name.nfc() {
        match deunicode::deunicode_char(letter).filter(|_| is_latin(letter)) {
            Some(ascii) => plain.push_str(ascii),
            None => plain.push(letter),
        }
    }
    let plain = plain.to_lowercase().replace(['\'', '`'], "");
    let words = plain.split(|letter: char| letter.is_whitespace() || "-_.,".contains(letter));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Of two spellings of one name, the one to show: in mixed case, with its accents, and short. The
/// choice does not depend on which came first, or how often.
pub fn better_spelling<'a>(a: &'a str, b: &'a str) -> &'a str {
    std::cmp::min_by_key(a, b, |name| {
        let has = |case: fn(char) -> bool| name.chars().any(case);
        let is_mixed = has(char::is_uppercase) && has(char::is_lowercase);
        let has_accents = name.chars().any(|letter| letter.is_alphabetic() && !letter.is_ascii());
        (!is_mixed, !has_accents, name.len(), *name)
    })
}

/// Whether two [`spelling`]s differ by one slip of the hand, in a word of five letters or more.
pub fn is_one_slip_apart(a: &str, b: &str) -> bool {
    let mut unlike = a.split(' ').zip(b.split(' ')).filter(|(a, b)| a != b);
    let is_telling = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase());
    a.len().abs_diff(b.len()) <= 1
        && unlike
            .next()
            .is_some_and(|(a, b)| a.len().max(b.len()) >= 5 && is_telling(a) && is_telling(b))
        && strsim::osa_distance(a, b) == 1
}

/// A [`spelling`] between spaces, so that only whole words match.
fn padded(name: &str) -> String {
    format!(" {} ", spelling(name))
}

/// The index of the one candidate that is `name`, or else that ends in it, as a surname does, or
/// else that has it among its words.
pub fn only_match(name: &str, candidates: &[&str]) -> Option<usize> {
    let only = |fits: &dyn Fn(&str) -> bool| {
        let mut found = (0..candidates.len()).filter(|&index| fits(candidates[index]));
        found.next().filter(|_| found.next().is_none())
    };
    let words = padded(name);
    only(&|candidate| candidate == name)
        .or_else(|| only(&|candidate| fold(candidate) == fold(name)))
        .or_else(|| only(&|candidate| padded(candidate) == words))
        .or_else(|| only(&|candidate| padded(candidate).ends_with(&words)))
        .or_else(|| only(&|candidate| padded(candidate).contains(&words)))
}

/// The team that a user means. Words that several teams' names share mean none of them.
pub fn team_named<'a>(name: &str, teams: &[&'a str]) -> Result<&'a str> {
    let words = padded(name);
    let has_words = |team: &&str| padded(team).contains(&words);
    let sharing: Vec<&str> = teams.iter().copied().filter(has_words).collect();
    let found = only_match(name, teams).map(|index| teams[index]);
    found.filter(|team| sharing.len() < 2 || spelling(team) == spelling(name)).ok_or_else(|| {
        let help = match sharing.len() {
            0 | 1 => help_for_unknown(name, teams),
            _ => format!("choose from `{}`", sharing.join("`, `")),
        };
        anyhow!(fault!("there is no team `{name}` in the data"; "{help}"))
    })
}

/// The candidate most like `name`, if any is close enough to be a slip or a short form.
pub fn nearest<'a>(name: &str, candidates: &[&'a str]) -> Option<&'a str> {
    let name = fold(name);
    let likeness = |candidate: &str| {
        let candidate = fold(candidate);
        let is_part = name.len() >= 3 && candidate.contains(&name);
        let spelling = strsim::normalized_damerau_levenshtein(&name, &candidate);
        if is_part { spelling.max(0.7) } else { spelling }
    };
    candidates
        .iter()
        .map(|&candidate| (likeness(candidate), candidate))
        .filter(|&(score, _)| score >= 0.5)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The mend for an unknown name: the nearest candidate, or else all of them.
pub fn help_for_unknown(name: &str, candidates: &[&str]) -> String {
    match nearest(name, candidates) {
        Some(candidate) => format!("did you mean `{candidate}`?"),
        None => format!("choose from `{}`", candidates.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_names_a_team_if_no_other_has_it() {
        let teams = ["Harbour Vale 04", "Millbrook City", "Millbrook", "City of Ostry", "Valeford"];
        let named = |name| team_named(name, &teams).map_err(|error| error.to_string());
        assert_eq!(["vale", "millbrook"].map(named), ["Harbour Vale 04", "Millbrook"].map(Ok));
        assert!(named("City").unwrap_err().ends_with("from `Millbrook City`, `City of Ostry`"));
    }

    #[test]
    fn spellings_ignore_typing_and_keep_other_scripts_apart() {
        let typed = ["N’Dów-Sø", "n'dow  so", "NDO\u{301}W\u{a0}SØ."];
        assert_eq!(typed.map(spelling), ["ndow so"; 3]);
        assert_eq!(typed.into_iter().reduce(better_spelling), Some(typed[0]));
        assert_ne!(spelling("李"), spelling("黎"));
        assert!(is_one_slip_apart("j adrow", "j ardow"));
        assert!(!is_one_slip_apart("j adrow", "k adrow") && !is_one_slip_apart("no12", "no13"));
    }

    #[test]
    fn suggests_slips_and_short_forms_and_lists_the_rest() {
        let teams = ["Atlético Norte", "Internazionale", "Juventus"];
        assert_eq!(nearest("juvnetus", &teams), Some("Juventus"));
        assert_eq!(nearest("ATLETICO", &teams), Some("Atlético Norte"));
        assert_eq!(nearest("Inter", &teams), Some("Internazionale"));
        assert_eq!(
            help_for_unknown("xyz", &teams[1..]),
            "choose from `Internazionale`, `Juventus`"
        );
    }
}
