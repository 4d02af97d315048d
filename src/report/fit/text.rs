//! A run's results for the terminal, in the manner of the paper's tables.

use super::findings::{findings, ranked};
use super::overview::{formation_of, teams_table};
use super::words::{Words, matches};
use crate::design::Module;
use crate::figures::{Assessed, TeamFigures};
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
        text += &section(&format!("{}, in the average situation", words.seconds()), &times(team));
    }
    text += &section(
        &format!("effects: spread between {}s, in log-odds", words.unit()),
        &estimates(fit, "effects"),
    );
    let title = format!("effects: each {} against its team's mean, in log-odds", words.unit());
    text += &section(&title, &effects(&figures.teams, words));
    text += &section("stan: what your program adds", &estimates(fit, "stan"));
    if let Some(diagnosis) = &figures.diagnosis {
        text += "\n`wider` allows for differences between matches, and is blank if there are too few.\n";
        text += &format!("\n{}\n", diagnosis_text(diagnosis).trim_matches('\n'));
    }
    let findings = findings(fit, words);
    if !findings.is_empty() {
        text += "\nfindings, with their numbers in the report\n";
        text.extend(findings.iter().map(|finding| format!("  {}\n", printable(&finding.headline))));
    }
    text + &format!("\n{}\n", sampler_line(record))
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

const HEADER: [&str; 5] = ["", "median", "2.5%", "97.5%", "wider"];

fn cells(name: &str, Assessed { posterior, wider }: Assessed, decimals: usize) -> Vec<Cell> {
    let mut cells = vec![format!("  {name}").into()];
    cells.extend(
        [posterior.median, posterior.lower, posterior.upper].map(|end| Cell::number(end, decimals)),
    );
    cells.push(wider.map(|wider| Cell::range(wider.lower, wider.upper, decimals)).into());
    cells
}

fn estimates(fit: &SavedFit, module: &str) -> Table {
    let diagnosis = fit.figures.diagnosis.as_ref().filter(|_| module != "effects");
    let mut table = Table::new(HEADER.into_iter().take(4 + usize::from(diagnosis.is_some())));
    let is_shown = |one: &&Estimate| one.quantity.module == module && !one.quantity.is_effect();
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

fn times(team: &TeamFigures) -> Table {
    let mut table = Table::new(HEADER.into_iter().chain(["mean spell"]));
    let positions = team.time_by_position.iter().map(|(position, time)| (position.as_str(), *time));
    for (name, time) in team.time.map(|time| ("team", time)).into_iter().chain(positions) {
        table.row(
            cells(name, time.seconds, 1).into_iter().chain([Cell::number(time.mean_spell, 1)]),
        );
    }
    table
}

fn effects(teams: &[TeamFigures], words: Words) -> Table {
    let mut table = Table::new(HEADER);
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
