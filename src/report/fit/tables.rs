//! Tables of players and positions.

use anyhow::Result;

use super::words::{Words, capital};
use crate::config::Effects;
use crate::figures::{Assessed, Figures, TeamFigures};
use crate::output::{Cell, Table};
use crate::report::html::Page;

/// A change in log-odds as an odds ratio, in bold if it is clear.
fn odds_ratio(effect: Assessed) -> Cell {
    let cell = Cell::interval(effect.map(f64::exp).widest(), 2);
    if effect.is_clear() { cell.strong() } else { cell }
}

pub fn units(page: &mut Page, team: &TeamFigures, words: Words) {
    let are_players = words.effects() == Effects::Player;
    let has_times = !are_players && team.time.is_some();
    let mut header = vec![
        capital(words.unit()),
        "Most often".to_owned(),
        capital(words.actions()),
        "Completed".to_owned(),
    ];
    if has_times {
        header.extend([capital(words.seconds()), "Mean spell".to_owned()]);
    }
    header.extend(words.effect_modules().map(|module| capital(words.measure(module))));
    let mut table = Table::new(header);
    let mut units: Vec<_> = team.units.iter().collect();
    if are_players {
        units.sort_by_key(|unit| std::cmp::Reverse(unit.passes.passes));
    }
    for unit in units {
        let (passes, completion) = (unit.passes.passes, Cell::percent(unit.passes.completion(), 0));
        let mut cells =
            vec![Cell::from(&unit.name), Cell::from(&unit.mostly), passes.into(), completion];
        if has_times {
            let time = team.time_by_position.iter().find(|(position, _)| *position == unit.name);
            cells.push(time.map(|(_, time)| Cell::interval(time.seconds.widest(), 1)).into());
            cells.push(time.map(|(_, time)| Cell::number(time.mean_spell, 1)).into());
        }
        cells.extend(
            words.effect_modules().map(|module| Cell::from(unit.effect(module).map(odds_ratio))),
        );
        table.row(cells);
    }
    page.table(format!("Each {} of {}", words.unit(), team.team), &table);
    if let Some(module) = words.effect_modules().next() {
        page.note(format!(
            "Odds are multiples of those of {}. Bold intervals exclude 1. A {} with little data is pulled towards 1.",
            words.peers(module),
            words.unit()
        ));
    }
}

/// Each unit's counts, and its effects in log-odds against its team's mean.
pub fn effects_csv(figures: &Figures) -> Result<Vec<u8>> {
    let header = [
        "team",
        "unit",
        "mostly",
        "passes",
        "completed",
        "received",
        "won",
        "module",
        "median",
        "q2.5",
        "q97.5",
    ];
    let wider = ["wider_q2.5", "wider_q97.5"].into_iter().filter(|_| figures.has_wider);
    let mut table = Table::new(header.into_iter().chain(wider));
    let units =
        figures.teams.iter().flat_map(|team| team.units.iter().map(move |unit| (team, unit)));
    for (team, unit) in units {
        let names = [&team.team, &unit.name, &unit.mostly].map(Cell::from);
        let counts =
            [unit.passes.passes, unit.passes.completed, unit.received, unit.won].map(Cell::from);
        let known = || names.iter().chain(&counts).cloned();
        if unit.effects.is_empty() {
            table.row(known());
        }
        for &(module, _, Assessed { posterior, wider }) in &unit.effects {
            let wider = wider.into_iter().flat_map(|wider| [wider.lower, wider.upper]);
            let numbers =
                [posterior.median, posterior.lower, posterior.upper].into_iter().chain(wider);
            let numbers = numbers.map(|number| Cell::number(number, 2));
            table.row(known().chain([module.to_string().into()]).chain(numbers));
        }
    }
    table.to_csv()
}
