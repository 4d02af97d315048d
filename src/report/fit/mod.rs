//! The reports of `fit` and `update`: findings first, then charts and tables, then the checks.

mod appendix;
mod charts;
mod curves;
mod findings;
mod groups;
mod moved;
mod overview;
mod skipped;
mod tables;
mod text;
mod words;

pub use curves::curves_csv;
pub use groups::groups_csv;
pub use moved::{moved_csv, moved_text};
pub use overview::overview_page;
pub use tables::effects_csv;
pub use text::run_text;

use super::html::Page;
use crate::Fault;
use crate::figures::{Slope, TeamFigures};
use crate::output::Cell;
use crate::runs::{SavedFit, SavedRun, StanCheck};
use words::{Words, capital, matches, when};

fn how_to_read(fits: &[SavedFit]) -> String {
    let intervals = if fits.iter().any(|fit| fit.figures.has_match_effects) {
        "which allow for differences between matches"
    } else {
        "widened where matches differ more than the model expects"
    };
    format!(
        "Brackets hold 95% intervals, {intervals}. A finding needs an interval that excludes no \
         effect, and holds the model's other terms equal. It describes these matches, and does not \
         show a cause."
    )
}

/// The report of one team or league.
pub fn fit_page(fit: &SavedFit, run: &SavedRun) -> Page {
    let (words, figures) = (Words::new(&run.config), &fit.figures);
    let name = if let [team] = &figures.teams[..] { &team.team } else { "The league" };
    let mut page = Page::new(format!("{name} on the ball"), subtitle(fit, words));
    page.heading("Findings");
    skipped::warnings(&mut page, run, std::slice::from_ref(fit));
    findings_section(&mut page, fit, words);
    moved::section(&mut page, std::slice::from_ref(fit));
    match &figures.teams[..] {
        [team] => {
            page.heading("Passing");
            charts::pitches(&mut page, team, words, "");
            charts::slopes(&mut page, fit, words);
            curves::section(&mut page, figures, words);
            page.heading(capital(words.unit()) + "s");
            charts::time_by_position(&mut page, team, words);
            charts::effects(&mut page, &figures.teams, words);
            tables::units(&mut page, team, words);
        }
        teams => {
            charts::slopes(&mut page, fit, words);
            curves::section(&mut page, figures, words);
            league_sections(&mut page, teams, words);
        }
    }
    groups::section(&mut page, figures, words);
    if let Some(diagnosis) = &figures.diagnosis {
        super::diagnosis_section(&mut page, diagnosis);
    }
    appendix::sections(&mut page, fit, run);
    page
}

fn subtitle(fit: &SavedFit, words: Words) -> String {
    let record = &fit.record;
    let passes: usize = fit.figures.teams.iter().map(|team| team.passes.passes).sum();
    let counts = || record.teams.iter().map(|team| team.audit.counts);
    let all: usize = counts().map(|counts| counts.passes).sum();
    let filtered: usize = counts().map(|counts| counts.dropped_other_formation).sum();
    let mut text = format!("{} {}", Cell::from(passes), words.actions());
    if record.teams.len() > 1 {
        text += &format!(" by {} teams", record.teams.len());
    }
    let (played, dates) = (matches(record.match_ids.len()), dates(std::slice::from_ref(fit)));
    text += &format!(" in {played}{dates}, on the {}.", words.clock());
    if filtered > 0 {
        let kept = match &record.teams[..] {
            [team] => format!("a {}", team.formation.as_deref().unwrap_or_default()),
            _ => "each team's chosen formation".to_owned(),
        };
        let share = Cell::percent(filtered as f64 / all as f64, 0);
        text += &format!(" Only play in {kept} counts, which leaves out {share} of passes.");
    }
    text
}

/// Such as ` from 2017-08-19 to 2018-05-20`, or nothing if no match has a date.
fn dates(fits: &[SavedFit]) -> String {
    let teams = fits.iter().flat_map(|fit| &fit.record.teams);
    let dates = teams.flat_map(|team| team.audit.dates.iter().flatten());
    match dates.clone().min().zip(dates.max()) {
        Some((first, last)) if first == last => format!(" on {first}"),
        Some((first, last)) => format!(" from {first} to {last}"),
        None => String::new(),
    }
}

fn findings_section(page: &mut Page, fit: &SavedFit, words: Words) {
    if let Some(reason) = unsoundness(fit) {
        page.warning(format!("Do not act on this fit: {reason}"));
        return;
    }
    if words.is_own {
        page.paragraph("This fit ran your own Stan program. Its estimates are under Sampling.");
        return;
    }
    let findings = findings::findings(fit, words);
    if findings.is_empty() {
        page.paragraph("Nothing stands out from chance and from the differences between matches.");
    }
    for finding in findings {
        page.finding(finding.headline, finding.detail);
    }
    let unclear =
        fit.figures.slopes.iter().filter(|one| one.stands_alone && !one.change.is_clear());
    let (judged, unjudged): (Vec<&Slope>, _) = unclear.partition(|one| one.change.wider.is_some());
    for (lead, slopes) in [("No clear change in", judged), ("Too few matches to judge", unjudged)] {
        let sentence = |module: &[&Slope]| {
            let cases: Vec<String> = module.iter().map(|slope| when(slope)).collect();
            format!("{lead} the {} {}.", words.measure(module[0].module), cases.join(", or "))
        };
        let sentences: Vec<String> =
            slopes.chunk_by(|a, b| a.module == b.module).map(sentence).collect();
        if !sentences.is_empty() {
            page.paragraph(sentences.join(" "));
        }
    }
    page.note(how_to_read(std::slice::from_ref(fit)));
    if let Some(diagnosis) = fit.figures.diagnosis.as_ref().filter(|one| one.misfits().count() > 0)
    {
        let (failed, all) = (diagnosis.misfits().count(), diagnosis.predictive.len());
        page.note(format!(
            "The model fails {failed} of its {all} checks against the data, as set out below."
        ));
    }
    inferred_note(page, std::slice::from_ref(fit));
}

/// Why a fit's numbers cannot be trusted.
fn unsoundness(fit: &SavedFit) -> Option<String> {
    let disagrees = matches!(fit.record.stan_check, StanCheck::Compared { agrees: false, .. });
    let doubt = fit.record.doubt.as_ref().map(|doubt| in_prose(doubt) + ".");
    doubt.or(disagrees.then(|| "Stan computes another posterior from the same data.".to_owned()))
}

fn inferred_note(page: &mut Page, fits: &[SavedFit]) {
    let counts = fits.iter().flat_map(|fit| &fit.record.teams).map(|team| team.audit.counts);
    let (mut positions, mut receivers) = (counts.clone(), counts);
    let inferred = [
        positions.any(|counts| counts.inferred_position > 0).then_some("positions"),
        receivers
            .any(|counts| 2 * counts.inferred_receiver > counts.completed)
            .then_some("receivers"),
    ];
    let inferred: Vec<&str> = inferred.into_iter().flatten().collect();
    if !inferred.is_empty() {
        page.note(format!(
            "Where the data does not give them, {} are inferred from the events, and some will be wrong.",
            inferred.join(" and ")
        ));
    }
}

/// Times and effects can be ranked only within one provider's definitions.
fn has_one_provider(teams: &[TeamFigures]) -> bool {
    teams.iter().all(|team| team.provider == teams[0].provider)
}

fn league_sections(page: &mut Page, teams: &[TeamFigures], words: Words) {
    if words.effect_modules().next().is_some() {
        page.heading(capital(words.unit()) + "s");
        charts::effects(page, teams, words);
    }
    page.heading("Teams");
    if words.has_times() && has_one_provider(teams) {
        charts::time_by_team(page, teams.iter(), words);
    }
    for team in teams {
        page.details(&team.team, |page| {
            charts::pitches(page, team, words, &format!("-{}", team.team));
            tables::units(page, team, words);
        });
    }
}

/// A reason from a run's record, with any mend as a sentence of its own.
fn in_prose(reason: &str) -> String {
    match Fault::from_text(reason) {
        Some(Fault { cause, mend, .. }) => format!("{cause}. To mend it, {mend}"),
        None => reason.to_owned(),
    }
}
