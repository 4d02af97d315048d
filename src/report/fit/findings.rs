//! A fit's findings in words. A claim needs a sound fit, and a wider interval that excludes no effect.

use super::has_one_provider;
use super::words::{CUT_OUT, Comparison, ODDS, TIME, Words, capital, change, ratio};
use crate::design::Module;
use crate::figures::{Assessed, Figures, Slope, Tally, TeamFigures, TimeOnBall, UnitFigures};
use crate::output::Cell;
use crate::runs::SavedFit;

/// The strongest of a module's slopes are worded. Its chart has the rest.
const SLOPES_PER_MODULE: usize = 3;

pub struct Finding {
    pub headline: String,
    pub detail: String,
}

pub fn findings(fit: &SavedFit, words: Words) -> Vec<Finding> {
    if !fit.record.is_sound() {
        return Vec::new();
    }
    let figures = &fit.figures;
    let mut findings = Vec::new();
    for &module in &words.model.modules {
        match (module, &figures.teams[..]) {
            (Module::Holding, [team]) => findings.extend(team_time(team, words)),
            (Module::Holding, teams) if !has_one_provider(teams) => {}
            (Module::Holding, teams) => findings.extend(time_between(teams.iter(), words)),
            _ => findings.extend(standing_out(figures, module, words)),
        }
        let is_clear = |slope: &&Slope| {
            slope.module == module && slope.stands_alone && slope.change.is_clear()
        };
        let mut slopes: Vec<&Slope> = figures.slopes.iter().filter(is_clear).collect();
        let size = |slope: &Slope| slope.change.posterior.median.abs();
        slopes.sort_by(|a, b| size(b).total_cmp(&size(a)));
        findings.extend(
            slopes.iter().take(SLOPES_PER_MODULE).map(|slope| of_slope(figures, slope, words)),
        );
    }
    findings
}

fn of_slope(figures: &Figures, slope: &Slope, words: Words) -> Finding {
    let team = if let [team] = &figures.teams[..] { &team.team } else { "Teams" };
    let chance = match slope.module {
        Module::Success => chance(figures.teams.iter().map(|team| team.passes), slope.change),
        _ => String::new(),
    };
    Finding {
        headline: words.claim(team, slope, slope.change.posterior.median > 0.0),
        detail: chance + &capital(&size_of(slope, words)),
    }
}

/// A clear slope as a sentence, without its capital.
pub fn size_of(slope: &Slope, words: Words) -> String {
    let (verb, scale) = if slope.module == Module::Holding { ("is", TIME) } else { ("are", ODDS) };
    let change = change(ratio(slope).widest(), scale, words.comparison(slope));
    let caveat = if slope.term == "length" { format!(" {CUT_OUT}") } else { String::new() };
    format!("the {} {verb} {change}.{caveat}", words.measure(slope.module))
}

/// What a change in log-odds does to the usual chance of success.
fn chance(tallies: impl Iterator<Item = Tally>, change: Assessed) -> String {
    let (completed, passes) =
        tallies.fold((0, 0), |sums, one| (sums.0 + one.completed, sums.1 + one.passes));
    let usual = Tally { passes, completed }.completion();
    let changed = change.map(|change| usual / (usual + (1.0 - usual) * (-change).exp())).widest();
    let decimals = usize::from((changed.median - usual).abs() < 0.02);
    format!(
        "A chance of {} becomes {}. ",
        Cell::percent(usual, decimals),
        Cell::percent_interval(changed, decimals)
    )
}

fn seconds(time: &TimeOnBall) -> Cell {
    Cell::interval(time.seconds.widest(), 1)
}

fn team_time(team: &TeamFigures, words: Words) -> Option<Finding> {
    let usual = team.time?.seconds.wider?;
    let mut detail =
        format!("The interval is {} seconds.", Cell::range(usual.lower, usual.upper, 1));
    let by_time = |a: &&(String, TimeOnBall), b: &&(String, TimeOnBall)| {
        a.1.seconds.posterior.median.total_cmp(&b.1.seconds.posterior.median)
    };
    let positions = team.time_by_position.iter();
    let longer = positions
        .clone()
        .filter(|one| one.1.seconds.wider.is_some_and(|own| own.lower > usual.upper));
    let shorter =
        positions.filter(|one| one.1.seconds.wider.is_some_and(|own| own.upper < usual.lower));
    for (found, word) in [(longer.max_by(by_time), "longer"), (shorter.min_by(by_time), "less")] {
        if let Some((position, time)) = found {
            detail += &format!(" {position} takes {word}: {}.", seconds(time));
        }
    }
    detail += words.censoring();
    Some(Finding { headline: format!("{:.1} {}", usual.median, words.seconds()), detail })
}

/// The quickest and the slowest team, if their intervals are apart.
pub fn time_between<'a>(
    teams: impl Iterator<Item = &'a TeamFigures>,
    words: Words,
) -> Option<Finding> {
    let mut times: Vec<_> =
        teams.filter_map(|team| Some((&team.team, team.time?.seconds.wider?))).collect();
    times.sort_by(|a, b| a.1.median.total_cmp(&b.1.median));
    let (&(quick, least), &(slow, most)) = (times.first()?, times.last()?);
    (least.upper < most.lower).then(|| Finding {
        headline: format!("{quick} move the ball faster than {slow}"),
        detail: format!(
            "{} range from {} for {quick} to {} for {slow}.",
            capital(words.seconds()),
            Cell::interval(least, 1),
            Cell::interval(most, 1)
        ),
    })
}

/// Each unit that has an effect in `module`, from the highest to the lowest.
pub fn ranked(
    teams: &[TeamFigures],
    module: Module,
) -> Vec<(&TeamFigures, &UnitFigures, Assessed)> {
    let units = teams.iter().flat_map(|team| team.units.iter().map(move |unit| (team, unit)));
    let mut ranked: Vec<_> =
        units.filter_map(|(team, unit)| Some((team, unit, unit.effect(module)?))).collect();
    ranked.sort_by(|a, b| b.2.posterior.median.total_cmp(&a.2.posterior.median));
    ranked
}

/// The units furthest above and below their team, of those that are clearly so.
fn standing_out(figures: &Figures, module: Module, words: Words) -> Vec<Finding> {
    let mut clear = ranked(&figures.teams, module);
    clear.retain(|one| one.2.is_clear());
    let highest = clear.first().filter(|one| one.2.posterior.median > 0.0);
    let lowest = clear.last().filter(|one| one.2.posterior.median < 0.0);
    let claims = match module {
        Module::Success => {
            vec![(lowest, "loses the ball more often"), (highest, "loses the ball less often")]
        }
        Module::Receiver => vec![(highest, "is sought out")],
        _ => vec![(highest, "wins the ball more often")],
    };
    let finding = |(found, claim): (Option<&(&TeamFigures, &UnitFigures, Assessed)>, &str)| {
        let (team, unit, effect) = found?;
        let of_team =
            if figures.teams.len() > 1 { format!(" of {}", team.team) } else { String::new() };
        let peers = Comparison::With(format!("for {}", words.peers(module)));
        let change = change(effect.map(f64::exp).widest(), ODDS, peers);
        let mut detail = match module {
            Module::Success => chance([team.passes].into_iter(), *effect),
            _ => String::new(),
        };
        detail += &format!("In like situations, the {} are {change}.", words.measure(module));
        Some(Finding { headline: format!("{}{of_team} {claim}", words.unit_name(unit)), detail })
    };
    claims.into_iter().filter_map(finding).collect()
}
