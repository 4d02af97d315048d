//! The figures of a fit's report.

use super::findings::ranked;
use super::words::{Words, capital, label, ratio};
use crate::design::Module;
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M};
use crate::fit::{Judged, Network, Slope, Slot, Tally, TeamFigures, ZONE_GRID};
use crate::output::Cell;
use crate::report::html::Page;
use crate::report::svg::{Axis, Forest, Mark, Node, Pitch, Zone};

pub const LINES: &str = "The thick line is the model's own 95% interval, and the thin one allows for \
    differences between matches.";
const SHOWN_LINKS: usize = 24;
const MIN_ZONE_PASSES: usize = 20;
/// Of a league's units, this many at each end.
const SHOWN_UNITS: usize = 8;

impl From<Judged> for Mark {
    fn from(judged: Judged) -> Self {
        (judged.posterior, judged.widest()).into()
    }
}

/// A forest of ratios, where 1 is no effect.
pub fn ratios(module: Module, words: Words) -> Forest {
    Forest::new(Axis::new(format!("Times the {}", words.measure(module))).log()).reference(1.0)
}

/// The pass network and the map of failures. `suffix` ends their files' names.
pub fn pitches(page: &mut Page, team: &TeamFigures, words: Words, suffix: &str) {
    if let Some(network) = &team.network {
        page.figure(
            &format!("network{suffix}"),
            format!("Who passes to whom in the {}", network.formation),
            "The busiest pairs, as observed. Wider lines carry more completed passes, and larger discs \
             play more. Places are schematic, and each has the name of its usual player.",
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
    let links = links.into_iter().take(SHOWN_LINKS).map(|(a, b, count)| (a, b, count as f64));
    Pitch::network(network.slots.iter().map(node), links)
}

pub fn slopes(page: &mut Page, slopes: &[Slope], words: Words) {
    if slopes.is_empty() {
        return;
    }
    page.heading("Situations");
    page.note(format!(
        "Each row compares one situation with another, and 1 is no difference. {LINES}"
    ));
    let position = |slope: &Slope| {
        let level = slope.term.strip_prefix("position[")?.strip_suffix(']')?;
        (!level.contains(':')).then(|| level.to_owned())
    };
    for are_positions in [false, true] {
        for &module in &words.model.modules {
            let is_shown = |slope: &&Slope| {
                slope.module == module && position(slope).is_some() == are_positions
            };
            let shown: Vec<&Slope> = slopes.iter().filter(is_shown).collect();
            let rows = shown
                .iter()
                .map(|slope| (position(slope).unwrap_or_else(|| label(slope)), [ratio(slope)]));
            let (forest, measure) = (ratios(module, words).rows(rows), words.measure(module));
            if forest.is_empty() {
            } else if are_positions {
                let title = format!("{}, by position", capital(measure));
                page.figure(
                    &format!("{module}-positions"),
                    title,
                    "Against the first position, usually the goalkeeper.",
                    forest,
                );
            } else {
                let caption = if shown.iter().all(|slope| slope.stands_alone) {
                    ""
                } else {
                    "Terms that share a covariate must be read together. A factor's levels are set against its first."
                };
                page.figure(
                    &module.to_string(),
                    format!("What changes the {measure}"),
                    caption,
                    forest,
                );
            }
        }
    }
}

pub fn time_by_position(page: &mut Page, team: &TeamFigures, words: Words) {
    let Some(usual) = team.time else { return };
    let rows = team.time_by_position.iter().map(|(position, time)| (position, [time.seconds]));
    let axis = Axis::new(capital(words.seconds())).log();
    page.figure(
        "seconds",
        capital(words.measure(Module::Holding)),
        format!(
            "In each position's average situation. The dashed line is the whole team's. {LINES}"
        ),
        Forest::new(axis).reference(usual.seconds.posterior.median).rows(rows),
    );
}

pub fn time_by_team<'a>(
    page: &mut Page,
    teams: impl Iterator<Item = &'a TeamFigures>,
    words: Words,
) {
    let mut times: Vec<_> =
        teams.filter_map(|team| Some((&team.team, [team.time?.seconds]))).collect();
    times.sort_by(|a, b| a.1[0].posterior.median.total_cmp(&b.1[0].posterior.median));
    page.figure(
        "seconds",
        capital(words.measure(Module::Holding)),
        format!("In each team's average situation. {LINES}"),
        Forest::new(capital(words.seconds())).rows(times),
    );
}

/// All the units of a team, or those at either end of a league.
pub fn effects(page: &mut Page, teams: &[TeamFigures], words: Words) {
    for module in words.effect_modules() {
        let (ranked, is_league) = (ranked(teams, module), teams.len() > 1);
        let mut forest = ratios(module, words);
        let is_cut = is_league && ranked.len() > 2 * SHOWN_UNITS;
        for (rank, (team, unit, effect)) in ranked.iter().enumerate() {
            if is_cut && rank == 0 {
                forest = forest.group("Highest");
            } else if is_cut && rank + SHOWN_UNITS == ranked.len() {
                forest = forest.group("Lowest");
            } else if is_cut && (SHOWN_UNITS..ranked.len() - SHOWN_UNITS).contains(&rank) {
                continue;
            }
            let name =
                if is_league { format!("{}, {}", unit.name, team.team) } else { unit.name.clone() };
            forest = forest.row(name, [effect.map(f64::exp)]);
        }
        let title = match module {
            Module::Success => "Who keeps the ball, and who loses it",
            Module::Receiver => "Who is sought out",
            _ => "Who wins the ball",
        };
        let caption = format!("Against {}, in like situations.", words.peers(module));
        page.figure(&format!("{module}-effects"), title, caption, forest);
    }
}
