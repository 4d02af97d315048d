//! Finding what a user meant by a name.

/// A name without case, accents or outer spaces, for comparison.
pub fn fold(name: &str) -> String {
    deunicode::deunicode(name.trim()).to_lowercase()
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

/// The `help:` line for an unknown name: the nearest candidate, or else all of them.
pub fn help_for_unknown(name: &str, candidates: &[&str]) -> String {
    match nearest(name, candidates) {
        Some(candidate) => format!("help: did you mean `{candidate}`?"),
        None => format!("help: choose from `{}`", candidates.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_slips_and_short_forms_and_lists_the_rest() {
        let teams = ["Atlético Norte", "Internazionale", "Juventus"];
        assert_eq!(nearest("juvnetus", &teams), Some("Juventus"));
        assert_eq!(nearest("ATLETICO", &teams), Some("Atlético Norte"));
        assert_eq!(nearest("Inter", &teams), Some("Internazionale"));
        assert_eq!(
            help_for_unknown("xyz", &teams[1..]),
            "help: choose from `Internazionale`, `Juventus`"
        );
    }
}
