//! `report.html`: findings, players, elevens, teams, zone maps, and the method.

use super::{description, eligibility, held_out, measure_name, tables};
use crate::events::Formation;
use crate::output::Cell;
use crate::posterior::Interval;
use crate::progression::{
    ELEVENS, GROUPS, HISTORY_SHRINKAGE, Measure, Memory, PRIOR_POSSESSIONS, Progression, Rating,
    best_eleven, ranked, top_five,
};
use crate::report::html::Page;
use crate::report::svg::{Axis, Forest, Node, Pitch, Zone};

const PLAYERS_IN_A_CHART: usize = 15;
const PER_90: &str = "Goals added per 90 minutes";

pub fn page(progression: &Progression) -> Page {
    let mut page = Page::new("Who moves the ball towards goal", description(progression));
    findings(&mut page, progression);
    players(&mut page, progression);
    elevens(&mut page, progression);
    teams(&mut page, progression);
    zones(&mut page, progression);
    if let Some(listing) = progression.best_move() {
        page.heading("One goal, action by action").paragraph(
            "Chance is that of a goal in this possession, just before the action. What the actions add makes up the way from the first chance to 100%.",
        );
        page.table(tables::possession_title(listing), &tables::possession(progression, listing));
    }
    method(&mut page, progression);
    page
}

fn findings(page: &mut Page, progression: &Progression) {
    const NAMED: usize = 2;
    page.heading("Findings").paragraph(
        "Each pass, carry and shot changes the chance that its possession ends in a goal. A player's changes add up to his goals added: with shots included, zero is what the average player does with the ball in the same places. Brackets hold 95% intervals.",
    );
    let mut has_found = false;
    for (ratings, named) in [(&progression.players, NAMED), (&progression.teams, 1)] {
        for measure in Measure::BOTH {
            let is_clear = |one: &&Rating| one.total(measure).lower > 0.0;
            for one in ranked(ratings, measure).into_iter().take(named).filter(is_clear) {
                finding(page, one, measure);
                has_found = true;
            }
        }
    }
    if !has_found {
        page.paragraph("The best ratings below cannot be told from zero. That takes more matches.");
    }
    for note in progression.notes.iter().cloned().chain(held_out(progression)) {
        page.note(note);
    }
}

fn finding(page: &mut Page, rating: &Rating, measure: Measure) {
    let (account, rate) = (&rating.account, rating.per_90(measure));
    let how = match measure {
        Measure::All => "with shots included",
        Measure::WithoutShots => "by passing and carrying",
    };
    let (team, among) = match account.position() {
        Some(_) => (format!("{}, ", account.team), "players"),
        None => (String::new(), "teams"),
    };
    page.finding(
        format!("{}: {:+.2} goals per 90 {how}", account.name, rate.value),
        format!(
            "{team}{} minutes. The interval is {}, and the rank among {among} is {}.",
            Cell::from(account.minutes().round() as usize),
            Cell::range(rate.lower, rate.upper, 2),
            tables::rank(rating, measure)
        ),
    );
}

fn forest<'a>(ratings: impl IntoIterator<Item = &'a Rating>, measure: Measure) -> Forest {
    let row = |one: &Rating| (one.account.name.clone(), [Interval::from(one.per_90(measure))]);
    Forest::new(PER_90).reference(0.0).rows(ratings.into_iter().map(row))
}

fn players(page: &mut Page, progression: &Progression) {
    let all = ranked(&progression.players, Measure::All);
    page.heading("Players");
    if all.is_empty() {
        page.warning(format!("There are no {}. Lower --min-minutes.", eligibility(progression)));
        return;
    }
    page.paragraph(format!(
        "Ranks are among all teams' {}. Finishing is streaky and swamps the rest, so each rating comes without shots as well. That one averages a little below zero, since a place is worth what it is partly for the shots taken from it.",
        eligibility(progression)
    ));
    for measure in Measure::BOTH {
        let best = ranked(&progression.players, measure).into_iter().take(PLAYERS_IN_A_CHART);
        let name = measure_name(measure);
        let caption = "Where two lines overlap much, the order could be either.";
        page.figure(
            &stem("players", measure),
            format!("Best players, {name}"),
            caption,
            forest(best, measure),
        );
    }
    for measure in Measure::BOTH {
        let mut table = tables::players([], measure);
        for (line, group) in GROUPS {
            let best = top_five(&progression.players, line, measure);
            if !best.is_empty() {
                tables::add_players(table.group(format!("Top {group}")), best, measure);
            }
        }
        page.table(format!("Goals added by position group, {}", measure_name(measure)), &table);
    }
    page.details(format!("All {} ranked players, by kind of action", all.len()), |page| {
        page.table(PER_90, &tables::splits("Player", all));
    });
}

fn elevens(page: &mut Page, progression: &Progression) {
    if ranked(&progression.players, Measure::All).is_empty() {
        return;
    }
    page.heading("Best elevens").paragraph(
        "The highest goals added per 90 in each role, by the position that a player filled longest. This rates play with the ball, and says nothing of defending or shot-stopping.",
    );
    for shape in ELEVENS {
        let formation = Formation::find(shape).expect("it is in the table");
        for measure in Measure::BOTH {
            let eleven = best_eleven(&progression.players, formation, measure);
            let nodes = eleven.into_iter().map(|(slot, player)| {
                let node = Node::new(formation.slots[&slot].into(), slot.name());
                player.map_or(node.clone(), |one| {
                    node.named(&one.account.name)
                        .detail(format!("{:+.2}", one.per_90(measure).value))
                })
            });
            let title = format!("{shape}, {}", measure_name(measure));
            page.figure(&stem(shape, measure), title, "", Pitch::network(nodes, []));
        }
    }
}

fn teams(page: &mut Page, progression: &Progression) {
    page.heading("Teams").paragraph(
        "A team's goals added are its goals, less what the average team would score from the possessions that it started. Without shots, compare the teams with each other and not with zero.",
    );
    for measure in Measure::BOTH {
        let ranked = ranked(&progression.teams, measure);
        if ranked.len() > 1 {
            let title = format!("Teams, {}", measure_name(measure));
            page.figure(&stem("teams", measure), title, "", forest(ranked, measure));
        }
    }
    page.table(PER_90, &tables::splits("Team", &progression.teams));
}

fn zones(page: &mut Page, progression: &Progression) {
    let (states, values) = (&progression.chain.states, progression.state_values());
    let (in_zones, set_pieces): (Vec<usize>, Vec<usize>) =
        (0..states.count()).partition(|&state| states.zone(state).is_some());
    let p_goal = |state: usize| values.p_goal[state].value;
    let all = || in_zones.iter().map(|&state| p_goal(state));
    let shading = Axis::new("Chance of a goal").log().percent();
    let shading = shading.range(all().fold(1.0, f64::min), all().fold(0.0, f64::max));
    let map = |is_pressed: bool, shading: Axis, cell: &dyn Fn(usize) -> (f64, String)| {
        let shown = in_zones.iter().filter(|&&state| states.is_pressed(state) == is_pressed);
        let zones = shown.filter_map(|&state| {
            let (zone, (value, label)) = (states.zone(state)?, cell(state));
            Some(Zone { x: zone.x, y: zone.y, value, label })
        });
        Pitch::zones(shading, zones)
    };
    let chance = |state| (p_goal(state), Cell::percent(p_goal(state), 1).to_string());
    page.heading("Where possession is worth most");
    let maps: &[_] = match states.pressure {
        true => {
            &[(false, "zones-free", "Free of pressure"), (true, "zones-pressed", "Under pressure")]
        }
        false => &[(false, "zones", "In open play")],
    };
    for &(is_pressed, stem, title) in maps {
        let caption = "The chance that a possession ends in a goal, from an action made here.";
        page.figure(stem, title, caption, map(is_pressed, shading.clone(), &chance));
    }
    let named = |state: usize| {
        (
            values.plays[state].value,
            states.zone(state).map_or(String::new(), |zone| zone.name.clone()),
        )
    };
    let caption = "Shaded by the passes, carries and shots still to come in the possession.";
    page.figure(
        "zone-names",
        "The zones' names",
        caption,
        map(false, "Plays to come".into(), &named),
    );
    let rows = set_pieces
        .iter()
        .map(|&state| (states.name(state), [Interval::from(values.p_goal[state])]));
    let chart = Forest::new(Axis::new("Chance of a goal").log().percent()).rows(rows);
    page.figure("set-pieces", "Set pieces", "The scale is logarithmic.", chart);
    page.details(format!("All {} states", states.count()), |page| {
        page.table("The simple chain", &tables::states(progression, 0..states.count()));
    });
}

fn method(page: &mut Page, progression: &Progression) {
    page.heading("Method").paragraph(format!(
        "The model is Derrick Yam's absorbing Markov chain (StatsBomb, 2019). A possession ends in a goal, at the opponents' next pass, carry or shot, or with the period. A won corner or a rebound goes to whoever made the action before it, a won penalty to the player fouled, and an own goal to no player. A prior of {PRIOR_POSSESSIONS} possessions steadies each state."
    ));
    if progression.chain.memory != Memory::Simple {
        page.paragraph(format!(
            "The ratings come from a chain that remembers how the ball reached each state, with each history shrunk towards its state by {HISTORY_SHRINKAGE} actions. The zone maps show the simple chain."
        ));
    }
    page.paragraph(
        "A player's interval covers the uncertainty in the states' values, and the variation between his matches. It does not allow for the strength of team-mates or opponents.",
    );
}

fn stem(subject: &str, measure: Measure) -> String {
    format!("{subject}-{}", measure_name(measure).replace(' ', "-"))
}
