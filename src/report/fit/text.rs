//! A run's results for the terminal, in the manner of the paper's tables.

use super::findings::{findings, ranked};
use super::overview::{formation_of, teams_table};
use super::words::{Words, listed, matches};
use crate::design::{Module, Role, SHARED};
use crate::figures::{Assessed, Figures, TeamFigures};
use crate::model::Estimate;
use crate::output::{Cell, Table, printable};
use crate::report::{decimals, diagnosis_text};
use crate::runs::{FitRecord, SavedFit, SavedRun};

/// Of a league's units, this many at each end.
const SHOWN_UNITS: usize = 5;

pub fn run_text(run: &SavedRun) -> String {
    let words = Words::new(&run.config);
    let mut parts: Vec<String> = run.fits.iter().map(|fit| fit_text(fit, words)).collect();
    if run.fits.iter().map(|fit| fit.figures.teams.len()).sum::<usize>() > 1 {
        parts.push(teams_table(&run.fits, words).to_text());
    }
    parts.join("\n\n")
}

fn fit_text(fit: &SavedFit, words: Words) -> String {
    let (record, figures) = (&fit.record, &fit.figures);
    let (name, clock) = (printable(&record.fit), words.clock());
    let mut text = match &record.teams[..] {
        [team] => format!("{name}, {}, {clock}\n{}\n", formation_of(team), team.audit),
        teams => {
            format!("{name}, {} teams, {}, {clock}\n", teams.len(), matches(record.match_ids.len()))
        }
    };
    for &module in &words.model.modules {
        let name = module.to_string();
        let missing = match record.incomplete[&name] {
            0 => String::new(),
            count => format!(", and {count} dropped for a missing value"),
        };
        let title = format!(
            "{name}: {} ({} observations{missing})",
            module.meaning(),
            record.observations[&name]
        );
        text += &section(&title, &estimates(fit, &name));
    }
    if let [team] = &figures.teams[..] {
        text += &section(
            &format!("{}, in the average situation", words.seconds()),
            &times(team, figures),
        );
    }
    let shared = || fit.summary.estimates.iter().filter(|one| one.quantity.module == SHARED);
    let title = if shared().any(|one| one.quantity.role == Role::Sd) {
        format!("effects: spread between {}s, in log-odds", words.unit())
    } else {
        "effects: correlations across modules".to_owned()
    };
    text += &section(&title, &estimates(fit, SHARED));
    let title = format!("effects: each {} against its team's mean, in log-odds", words.unit());
    text += &section(&title, &effects(figures, words));
    text += &section("stan: what your program adds", &estimates(fit, "stan"));
    text += &elsewhere(fit);
    if let Some(diagnosis) = &figures.diagnosis {
        if figures.has_wider {
            text += "\n`wider` allows for differences between matches, and is blank if there are too few.\n";
        }
        text += &format!("\n{}\n", diagnosis_text(diagnosis).trim_matches('\n'));
    }
    let findings = findings(fit, words);
    if !findings.is_empty() {
        text += "\nfindings, with their numbers in the report\n";
        text.extend(findings.iter().map(|finding| format!("  {}\n", printable(&finding.headline))));
    }
    text + &format!("\n{}\n", sampler_line(record))
}

/// Where to find what is too long to list.
fn elsewhere(fit: &SavedFit) -> String {
    let (figures, folder) = (&fit.figures, &fit.record.folder);
    let mut curves: Vec<String> =
        figures.curves.iter().map(|curve| format!("{} {}", curve.module, curve.term)).collect();
    curves.dedup();
    let mut groups: Vec<&str> = figures.spreads.iter().map(|spread| &*spread.group).collect();
    groups.sort_unstable();
    groups.dedup();
    let mut lines = Vec::new();
    if !figures.hazard.is_empty() {
        let steps = figures.hazard.len();
        lines.push(format!(
            "hazard: its {steps} steps are drawn in the report, and listed in summary.csv"
        ));
    }
    if !curves.is_empty() {
        lines.push(format!(
            "curves, drawn in the report and listed in {folder}/curves.csv: {}",
            listed(&curves)
        ));
    }
    if !groups.is_empty() {
        lines
            .push(format!("groups, with their levels in {folder}/groups.csv: {}", listed(&groups)));
    }
    let text: String = lines.iter().map(|line| printable(line) + "\n").collect();
    if text.is_empty() { text } else { format!("\n{text}") }
}

pub fn sampler_line(record: &FitRecord) -> String {
    let (sampler, worst) = (&record.sampler, &record.diagnostics);
    let accepted = sampler
        .acceptance
        .map_or(String::new(), |share| format!(" ({:.0}% accepted)", 100.0 * share));
    let fallback = sampler.fallback.as_ref().map_or(String::new(), |reason| format!(" ({reason})"));
    format!(
        "{} {}{accepted}{fallback}: {} chains of {} draws, R-hat ≤ {:.3}, bulk ESS ≥ {:.0}, tail ESS ≥ {:.0}",
        record.engine,
        sampler.method,
        record.chains,
        record.draws_per_chain,
        worst.rhat,
        worst.ess_bulk,
        worst.ess_tail
    )
}

fn section(title: &str, table: &Table) -> String {
    if table.is_empty() { String::new() } else { format!("\n{title}\n{}", table.to_text()) }
}

fn header(has_wider: bool) -> impl Iterator<Item = &'static str> {
    ["", "median", "2.5%", "97.5%"].into_iter().chain(has_wider.then_some("wider"))
}

/// A table drops the last of these if it has no `wider` column.
fn cells(name: &str, Assessed { posterior, wider }: Assessed, decimals: usize) -> Vec<Cell> {
    let mut cells = vec![format!("  {name}").into()];
    cells.extend(
        [posterior.median, posterior.lower, posterior.upper].map(|end| Cell::number(end, decimals)),
    );
    cells.push(wider.map(|wider| Cell::range(wider.lower, wider.upper, decimals)).into());
    cells
}

fn estimates(fit: &SavedFit, module: &str) -> Table {
    let diagnosis =
        fit.figures.diagnosis.as_ref().filter(|_| fit.figures.has_wider && module != SHARED);
    let mut table = Table::new(header(diagnosis.is_some()));
    let is_shown = |one: &&Estimate| {
        one.quantity.module == module && !one.quantity.is_effect() && !one.quantity.is_hazard_step()
    };
    for Estimate { quantity, interval, sd, .. } in fit.summary.estimates.iter().filter(is_shown) {
        let judged = Assessed {
            posterior: *interval,
            wider: diagnosis.and_then(|diagnosis| diagnosis.wider(quantity, *interval)),
        };
        if quantity.informed {
            table.row(cells(&quantity.term, judged, decimals(*sd)));
        } else {
            table.row([format!("  {}", quantity.term).into(), "not informed".into()]);
        }
    }
    table
}

fn times(team: &TeamFigures, figures: &Figures) -> Table {
    let mut table = Table::new(header(figures.has_wider).chain(["mean spell"]));
    let width = table.header.len() - 1;
    let positions = team.time_by_position.iter().map(|(position, time)| (position.as_str(), *time));
    for (name, time) in team.time.map(|time| ("team", time)).into_iter().chain(positions) {
        table.row(
            cells(name, time.seconds, 1)
                .into_iter()
                .take(width)
                .chain([Cell::number(time.mean_spell, 1)]),
        );
    }
    table
}

fn effects(figures: &Figures, words: Words) -> Table {
    let (teams, mut table) = (&figures.teams, Table::new(header(figures.has_wider)));
    let name = |module: Module, team: &TeamFigures, unit: &str| match teams.len() {
        1 => format!("{module} effect[{unit}]"),
        _ => format!("{module} effect[{}:{unit}]", team.team),
    };
    for module in words.effect_modules() {
        let mut ranked = ranked(teams, module);
        if teams.len() > 1 && ranked.len() > 2 * SHOWN_UNITS {
            ranked.drain(SHOWN_UNITS..ranked.len() - SHOWN_UNITS);
            table
                .group(format!("  the {SHOWN_UNITS} highest and lowest; effects.csv has them all"));
        }
        for (team, unit, effect) in ranked {
            table.row(cells(&name(module, team, &unit.name), effect, 2));
        }
    }
    table
}
