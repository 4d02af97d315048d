//! The figures of a fit's report.

use super::findings::ranked;
use super::words::{CUT_OUT, Words, capital, label, ratio};
use crate::design::Module;
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M};
use crate::figures::{Assessed, Network, Slope, Slot, Tally, TeamFigures, UnitFigures, ZONE_GRID};
use crate::output::Cell;
use crate::report::html::Page;
use crate::report::svg::{Axis, Forest, Mark, Node, Pitch, Zone};
use crate::runs::SavedFit;

const LINES: &str = "The thick line is the model's own 95% interval, and the thin one allows for \
    differences between matches. A row with * rests on too few matches for that.";
const SHARED: &str = "Terms that share a covariate must be read together. A factor's levels are set \
    against its first.";
const SHOWN_LINKS: usize = 20;
const MIN_ZONE_PASSES: usize = 20;
/// Of a league's units, this many at each end.
const SHOWN_UNITS: usize = 8;

/// What the lines of these fits' charts are.
pub fn lines(fits: &[SavedFit]) -> &'static str {
    match fits.iter().filter(|fit| fit.figures.has_match_effects).count() {
        0 => LINES,
        all if all == fits.len() => "Lines are 95% intervals.",
        _ => {
            "Lines are 95% intervals. A row with * rests on one match, so its own may be too narrow."
        }
    }
}

/// A forest of ratios, where 1 is no effect.
pub fn ratios(module: Module, words: Words) -> Forest {
    Forest::new(Axis::new(format!("{}, as a ratio", capital(words.measure(module)))).log())
        .reference(1.0)
}

/// The pass network and the map of failures. `suffix` ends their files' names.
pub fn pitches(page: &mut Page, team: &TeamFigures, words: Words, suffix: &str) {
    if let Some(network) = &team.network {
        page.figure(
            &format!("network{suffix}"),
            format!("Who passes to whom in the {}", network.formation),
            "The busiest pairs, as observed. Wider lines carry more completed passes, and larger discs \
             make more. Places are schematic, and each has the name of its usual player.",
            network_pitch(network),
        );
    }
    let size = (PITCH_LENGTH_M / ZONE_GRID.0 as f64, PITCH_WIDTH_M / ZONE_GRID.1 as f64);
    let zone = |band: usize, lane: usize, tally: &Tally| {
        let value =
            if tally.passes < MIN_ZONE_PASSES { f64::NAN } else { 1.0 - tally.completion() };
        let label = format!("{} of {}", Cell::percent(value, 0), Cell::from(tally.passes));
        Zone {
            x: [band, band + 1].map(|edge| edge as f64 * size.0),
            y: [lane, lane + 1].map(|edge| edge as f64 * size.1),
            label: if value.is_nan() { String::new() } else { label },
            value,
        }
    };
    let zones = team.zones.iter().enumerate().flat_map(|(band, lanes)| {
        lanes.iter().enumerate().map(move |(lane, tally)| zone(band, lane, tally))
    });
    page.figure(
        &format!("zones{suffix}"),
        "Where the ball is lost",
        format!(
            "The observed share of {} that fail, by where they start. Zones with fewer than {MIN_ZONE_PASSES} are blank.",
            words.actions()
        ),
        Pitch::zones(Axis::new("Share that fail").percent(), zones),
    );
}

fn network_pitch(network: &Network) -> Pitch {
    let node = |slot: &Slot| {
        Node::new(slot.place, &slot.position).named(&slot.player).sized(slot.passes as f64)
    };
    let mut links = network.links.clone();
    links.sort_by_key(|link| std::cmp::Reverse(link.2));
    let is_best_of = |slot: usize, rank: usize| {
        links.iter().position(|&(a, b, _)| a == slot || b == slot) == Some(rank)
    };
    let shown = links.iter().enumerate().filter(|&(rank, &(a, b, _))| {
        rank < SHOWN_LINKS || is_best_of(a, rank) || is_best_of(b, rank)
    });
    let links = shown.map(|(_, &(a, b, count))| (a, b, count as f64));
    Pitch::network(network.slots.iter().map(node), links)
}

pub fn slopes(page: &mut Page, fit: &SavedFit, words: Words) {
    let (slopes, lines) = (&fit.figures.slopes, lines(std::slice::from_ref(fit)));
    if slopes.is_empty() {
        return;
    }
    page.heading("Situations");
    page.note(format!(
        "Each row compares one situation with another, and 1 is no difference. {lines}"
    ));
    let (positions, others): (Vec<_>, Vec<_>) =
        slopes.iter().partition(|one| position(one).is_some());
    for module in others.chunk_by(|a, b| a.module == b.module) {
        let remarks = [
            module.iter().any(|slope| !slope.stands_alone).then_some(SHARED),
            module.iter().any(|slope| slope.term.contains("length")).then_some(CUT_OUT),
        ];
        let caption = remarks.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let title = format!("What changes the {}", words.measure(module[0].module));
        page.figure(&module[0].module.to_string(), title, caption, slope_forest(module, words));
    }
    if !positions.is_empty() {
        page.details("By position, against the first, which is usually the goalkeeper", |page| {
            for module in positions.chunk_by(|a, b| a.module == b.module) {
                let (stem, title) =
                    (format!("{}-positions", module[0].module), words.measure(module[0].module));
                page.figure(&stem, capital(title), "", slope_forest(module, words));
            }
        });
    }
}

/// The level, if the slope is one position's.
fn position(slope: &Slope) -> Option<&str> {
    slope.position.as_deref()
}

fn slope_forest(slopes: &[&Slope], words: Words) -> Forest {
    let row = |slope: &&Slope| {
        (position(slope).map_or_else(|| label(slope), str::to_owned), ratio(slope))
    };
    with_rows(ratios(slopes[0].module, words), slopes.iter().map(row))
}

/// Marks the rows whose interval could not be widened, unless that is so for all.
pub fn with_rows(
    forest: Forest,
    rows: impl IntoIterator<Item = (impl Into<String>, Assessed)>,
) -> Forest {
    let rows: Vec<(String, Assessed)> =
        rows.into_iter().map(|(name, one)| (name.into(), one)).collect();
    let any_widened = rows.iter().any(|row| row.1.wider.is_some());
    forest.rows(rows.into_iter().map(|(name, judged)| {
        let mark = if any_widened && judged.wider.is_none() { "*" } else { "" };
        let lines = match judged.wider.filter(|wider| wider.upper > judged.posterior.upper) {
            Some(wider) => Mark::from((judged.posterior, wider)),
            None => judged.posterior.into(),
        };
        (name + mark, [lines])
    }))
}

pub fn time_by_position(page: &mut Page, team: &TeamFigures, words: Words) {
    let Some(usual) = team.time else { return };
    let rows = team.time_by_position.iter().map(|(position, time)| (position, time.seconds));
    let forest = Forest::new(Axis::new(capital(words.seconds())).log());
    page.figure(
        "seconds",
        capital(words.measure(Module::Holding)),
        format!(
            "In each position's average situation. The dashed line is the team's.{}",
            words.censoring()
        ),
        with_rows(forest.reference(usual.seconds.posterior.median), rows),
    );
}

pub fn time_by_team<'a>(
    page: &mut Page,
    teams: impl Iterator<Item = &'a TeamFigures>,
    words: Words,
) {
    let mut times: Vec<_> =
        teams.filter_map(|team| Some((&team.team, team.time?.seconds))).collect();
    times.sort_by(|a, b| a.1.posterior.median.total_cmp(&b.1.posterior.median));
    page.figure(
        "seconds",
        capital(words.measure(Module::Holding)),
        format!("In each team's average situation.{}", words.censoring()),
        with_rows(Forest::new(capital(words.seconds())), times),
    );
}

/// All the units of a team, or those at either end of a league.
pub fn effects(page: &mut Page, teams: &[TeamFigures], words: Words) {
    for module in words.effect_modules() {
        let row = |(team, unit, effect): (&TeamFigures, &UnitFigures, Assessed)| {
            let of_team = if teams.len() > 1 { format!(", {}", team.team) } else { String::new() };
            (format!("{}{of_team}", unit.name), effect.map(f64::exp))
        };
        let mut rows: Vec<_> = ranked(teams, module).into_iter().map(row).collect();
        let mut forest = ratios(module, words);
        if teams.len() > 1 && rows.len() > 2 * SHOWN_UNITS {
            forest = with_rows(forest.group("Highest"), rows.drain(..SHOWN_UNITS)).group("Lowest");
            rows.drain(..rows.len() - SHOWN_UNITS);
        }
        let title = match module {
            Module::Success => "Who keeps the ball, and who loses it",
            Module::Receiver => "Who is sought out",
            _ => "Who wins the ball",
        };
        let caption = format!("Against {}, in like situations.", words.peers(module));
        page.figure(&format!("{module}-effects"), title, caption, with_rows(forest, rows));
    }
}
