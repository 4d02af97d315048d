//! The report of a run of several teams, each fitted alone.

use super::charts::{lines, ratios, time_by_team, with_rows};
use super::findings::{size_of, time_between};
use super::words::{Words, capital, label, listed, ratio};
use super::{dates, how_to_read, inferred_note, moved, skipped, unsoundness};
use crate::design::Module;
use crate::figures::Slope;
use crate::output::{Cell, Table};
use crate::report::html::Page;
use crate::runs::{SavedFit, SavedRun, StanCheck, TeamRecord};

/// One team in forty is clear in a given direction by chance, so a pattern needs this share.
const MIN_SHARE_OF_TEAMS: f64 = 0.2;

/// One term, for each team that informs it.
type ByTeam<'a> = Vec<(&'a str, &'a Slope)>;

pub fn overview_page(run: &SavedRun) -> Page {
    let words = Words::new(&run.config);
    let passes: usize = run.fits.iter().map(|fit| fit.figures.teams[0].passes.passes).sum();
    let mut page = Page::new(
        format!("{} teams on the ball", run.fits.len() + run.failed.len()),
        format!(
            "{} {}{}, with a fit for each team, on the {}",
            Cell::from(passes),
            words.actions(),
            dates(&run.fits),
            words.clock()
        ),
    );
    // Teams are set against each other only within one provider's definitions.
    let provider = |fit: &SavedFit| fit.figures.teams[0].provider;
    let mut sound: Vec<&SavedFit> = run.fits.iter().filter(|fit| fit.record.is_sound()).collect();
    sound.sort_by_key(|fit| provider(fit));
    let groups: Vec<&[&SavedFit]> = sound.chunk_by(|a, b| provider(a) == provider(b)).collect();
    let name_group = |page: &mut Page, fits: &[&SavedFit]| {
        if groups.len() > 1 {
            page.subheading(format!("In {}", provider(fits[0]).phrase()));
        }
    };

    page.heading("Findings");
    skipped::warnings(&mut page, run, &run.fits);
    for failure in &run.failed {
        page.warning(format!(
            "{} could not be fitted: {}.",
            failure.fit,
            super::in_prose(&failure.reason)
        ));
    }
    for (fit, reason) in run.fits.iter().filter_map(|fit| Some((fit, unsoundness(fit)?))) {
        page.warning(format!(
            "{} is left out of the findings and charts: {reason}",
            fit.record.fit
        ));
    }
    for fits in &groups {
        name_group(&mut page, fits);
        if let Some(finding) = time_between(fits.iter().map(|fit| &fit.figures.teams[0]), words) {
            page.finding(finding.headline, finding.detail);
        }
        by_term(fits).iter().for_each(|term| pattern(&mut page, term, words));
    }
    page.note(
        how_to_read(&run.fits) + " Even so, about one team in twenty will stand out by chance.",
    );
    inferred_note(&mut page, &run.fits);
    moved::section(&mut page, &run.fits);

    page.heading("Teams");
    page.table("Each team, with a link to its own report", &teams_table(&run.fits, words));
    page.note(lines(&run.fits));
    for fits in &groups {
        name_group(&mut page, fits);
        charts(&mut page, fits, words);
    }
    if !run.skipped.is_empty() || !run.stale.is_empty() {
        page.heading("Not used");
        skipped::tables(&mut page, run, &run.fits);
    }
    page
}

fn charts(page: &mut Page, fits: &[&SavedFit], words: Words) {
    if words.has_times() {
        time_by_team(page, fits.iter().map(|fit| &fit.figures.teams[0]), words);
    }
    let terms = by_term(fits);
    let (pace, others): (Vec<_>, Vec<_>) =
        terms.iter().partition(|term| term[0].1.module == Module::Holding);
    pace.iter().for_each(|term| term_figure(page, term, words));
    for module in others.chunk_by(|a, b| a[0].1.module == b[0].1.module) {
        page.details(
            format!("{}, team by team", capital(words.measure(module[0][0].1.module))),
            |page| {
                module.iter().for_each(|term| term_figure(page, term, words));
            },
        );
    }
}

fn by_term<'a>(fits: &[&'a SavedFit]) -> Vec<ByTeam<'a>> {
    let mut terms: Vec<ByTeam> = Vec::new();
    for fit in fits {
        for slope in fit.figures.slopes.iter().filter(|slope| slope.stands_alone) {
            let is_same = |term: &&mut ByTeam| {
                (term[0].1.module, &term[0].1.term) == (slope.module, &slope.term)
            };
            match terms.iter_mut().find(is_same) {
                Some(term) => term.push((&fit.record.fit, slope)),
                None => terms.push(vec![(&fit.record.fit, slope)]),
            }
        }
    }
    terms.sort_by_key(|term| term[0].1.module as usize);
    terms
}

fn pattern(page: &mut Page, term: &ByTeam, words: Words) {
    let median = |slope: &Slope| slope.change.posterior.median / slope.step.unwrap_or(1.0);
    let clear = term.iter().filter(|one| one.1.change.is_clear());
    let (above, below): (ByTeam, ByTeam) = clear.partition(|one| median(one.1) > 0.0);
    let (mut most, opposite) =
        if above.len() >= below.len() { (above, below) } else { (below, above) };
    most.sort_by(|a, b| median(a.1).abs().total_cmp(&median(b.1).abs()));
    let is_common = most.len() as f64 >= MIN_SHARE_OF_TEAMS * term.len() as f64;
    let Some(&(team, typical)) = most.get(most.len() / 2).filter(|_| is_common) else { return };
    let subject = match most.len() {
        1 => team,
        count if count == term.len() => "Teams",
        _ => "Some teams",
    };
    let mut detail = format!("This is clear for {} of {} teams", most.len(), term.len());
    if !opposite.is_empty() {
        let names: Vec<&str> = opposite.iter().map(|one| one.0).collect();
        detail += &format!(", and the opposite for {}", listed(&names));
    }
    let middle = if most.len() > 2 { ", in the middle of those" } else { "" };
    detail += &format!(". For {team}{middle}, {}", size_of(typical, words));
    page.finding(words.claim(subject, typical, median(typical) > 0.0), detail);
}

fn term_figure(page: &mut Page, term: &ByTeam, words: Words) {
    let first = term[0].1;
    // Each fit chose its own round step, and the chart needs one.
    let rescaled = |slope: &Slope| {
        let steps = first.step.unwrap_or(1.0) / slope.step.unwrap_or(1.0);
        ratio(slope).map(|ratio| ratio.powf(steps))
    };
    let mut rows: Vec<_> = term.iter().map(|&(team, slope)| (team, rescaled(slope))).collect();
    rows.sort_by(|a, b| b.1.posterior.median.total_cmp(&a.1.posterior.median));
    let title = format!("{}: {}", label(first), words.measure(first.module));
    let stem = format!("{}-{}", first.module, first.term);
    page.figure(
        &stem,
        title,
        "The dashed line is no difference.",
        with_rows(ratios(first.module, words), rows),
    );
}

/// The one that was fitted or, if all were, the main one.
pub fn formation_of(team: &TeamRecord) -> String {
    let main = team.main_formation.as_ref().map(|main| format!("mostly {main}"));
    team.formation.clone().or(main).unwrap_or_default()
}

pub fn teams_table(fits: &[SavedFit], words: Words) -> Table {
    let mut header = ["Team", "Formation", "Matches", &capital(words.actions()), "Completed"]
        .map(str::to_owned)
        .to_vec();
    header.extend(words.has_times().then(|| capital(words.seconds())));
    header.push("Checks".to_owned());
    let mut table = Table::new(header);
    for SavedFit { record, figures, .. } in fits {
        for (team, facts) in figures.teams.iter().zip(&record.teams) {
            let mut cells = vec![
                Cell::from(&team.team).linked(format!("{}/report.html", record.folder)),
                formation_of(facts).into(),
                facts.audit.matches.into(),
                team.passes.passes.into(),
                Cell::percent(team.passes.completion(), 0),
            ];
            cells.extend(team.time.map(|time| Cell::interval(time.seconds.widest(), 1)));
            cells.push(match (&record.doubt, &record.stan_check) {
                (Some(_), _) => Cell::from("not converged").strong(),
                (None, StanCheck::Compared { agrees: false, .. }) => {
                    Cell::from("Stan disagrees").strong()
                }
                (None, StanCheck::Compared { .. }) => "converged, Stan agrees".into(),
                (None, StanCheck::NotRun { .. }) => "converged".into(),
            });
            table.row(cells);
        }
    }
    table
}
