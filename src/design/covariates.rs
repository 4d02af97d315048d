//! The catalogue of covariates. Each is defined here and nowhere else.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use chrono::NaiveDate;

use super::{Module, Situation, Value};
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point, Position};
use crate::fault;
use crate::rows::{Changes, MatchFacts, Pass, TeamRows};

#[derive(Debug)]
pub struct Covariate {
    pub name: &'static str,
    pub unit: &'static str,
    pub meaning: &'static str,
    pub scope: Scope,
    /// A column of the user's with its name takes its place.
    pub gives_way: bool,
    source: Source,
}

/// What a covariate describes, which decides where it can be used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    /// The holder, or in a choice the candidate.
    Player,
    /// The circumstances. They are the same for all candidates, so in a choice they enter only through products.
    Moment,
    /// The passer, in a choice of receiver. Likewise.
    Passer,
    /// The pass itself, which other losses of the ball do not have.
    Pass,
    /// A candidate, in these modules.
    Candidate(&'static [Module]),
}

#[derive(Debug)]
enum Source {
    Number(fn(&Situation) -> Option<f64>),
    /// The level, and all levels in their order.
    Factor(for<'a> fn(&Situation<'a>) -> Option<&'a str>, fn(&[TeamRows]) -> Vec<String>),
}

const fn number(
    name: &'static str,
    scope: Scope,
    unit: &'static str,
    meaning: &'static str,
    value: fn(&Situation) -> Option<f64>,
) -> Covariate {
    Covariate { name, unit, meaning, scope, gives_way: false, source: Source::Number(value) }
}

const fn factor(
    name: &'static str,
    scope: Scope,
    meaning: &'static str,
    level: for<'a> fn(&Situation<'a>) -> Option<&'a str>,
    levels: fn(&[TeamRows]) -> Vec<String>,
) -> Covariate {
    Covariate {
        name,
        unit: "factor",
        meaning,
        scope,
        gives_way: false,
        source: Source::Factor(level, levels),
    }
}

/// For a name that users' own tables often have.
const fn giving_way(covariate: Covariate) -> Covariate {
    Covariate { gives_way: true, ..covariate }
}

/// The covariates that follow from the score. They are 0 where it is in doubt.
pub const GAME_STATE: [&str; 3] = ["winning", "losing", "goal_difference"];
pub const SCORE_UNKNOWN: &str = "score_unknown";

const FLAG: &str = "0 or 1";
const MATE: Scope = Scope::Candidate(&[Module::Receiver]);
const RIVAL: Scope = Scope::Candidate(&[Module::Turnover]);
const EITHER: Scope = Scope::Candidate(&[Module::Receiver, Module::Turnover]);

#[rustfmt::skip]
pub static CATALOGUE: [Covariate; 36] = [
    factor("position", Scope::Player, "The holder's position, or in a choice the candidate's",
        |at| Some(at.position(at.slot)), positions),
    factor("passer_position", Scope::Passer, "The passer's position",
        |at| Some(at.position(at.holder().slot)), positions),
    factor("team", Scope::Moment, "The team",
        |at| Some(&at.rows.team), |teams| teams.iter().map(|rows| rows.team.clone()).collect()),
    giving_way(factor("opponent", Scope::Moment, "The team's opponent",
        |at| Some(&at.game().opponent), |teams| of_matches(teams, |game| Some(&game.opponent)))),
    giving_way(factor("competition", Scope::Moment, "The competition, where the data names it",
        |at| at.game().competition.as_deref(), |teams| of_matches(teams, |game| game.competition.as_ref()))),
    giving_way(factor("season", Scope::Moment, "The season, where the data names it",
        |at| at.game().season.as_deref(), |teams| of_matches(teams, |game| game.season.as_ref()))),
    giving_way(number("date", Scope::Moment, "days", "The day of the match, from the start of 2000. Smooth or standardise it",
        |at| day_number(at.game().date.as_ref()?))),
    number("winning", Scope::Moment, FLAG, "The team leads",
        |at| Some((at.holder().goal_difference > 0).into())),
    number("losing", Scope::Moment, FLAG, "The team trails",
        |at| Some((at.holder().goal_difference < 0).into())),
    number("goal_difference", Scope::Moment, "goals", "The team's goals less its opponent's",
        |at| Some(at.holder().goal_difference.into())),
    number(SCORE_UNKNOWN, Scope::Moment, FLAG, "The match's score is in doubt. It joins any module that uses the score",
        |at| Some(at.rows.matches.get(at.holder().match_index)?.score_unknown.into())),
    number("home", Scope::Moment, FLAG, "The team plays at home",
        |at| at.rows.matches.get(at.holder().match_index)?.home.map(f64::from)),
    number("minute", Scope::Moment, "minutes", "The match clock",
        |at| Some(at.holder().moment.minute)),
    number("pressure", Scope::Moment, FLAG, "The action is under pressure, where the provider records it",
        |at| at.holder().moment.under_pressure.map(f64::from)),
    number("restart", Scope::Moment, FLAG, "The action restarts play",
        |at| Some(at.holder().moment.restart.into())),
    factor("zone", Scope::Moment, "The third and lane of the pitch where the action or spell starts",
        |at| at.holder().moment.place.map(zone), |_| ZONES.as_flattened().iter().map(|&name| name.to_owned()).collect()),
    number("x", Scope::Moment, "metres", "How far up the pitch it starts",
        |at| Some(at.holder().moment.place?.x)),
    number("y", Scope::Moment, "metres", "How far from the team's left touchline it starts",
        |at| Some(at.holder().moment.place?.y)),
    number("width", Scope::Moment, "metres", "How far from the middle of the pitch's width it starts",
        |at| Some((at.holder().moment.place?.y - PITCH_WIDTH_M / 2.0).abs())),
    // No provider's grid is much finer than 10 cm, and passes of equal length share their arithmetic.
    number("length", Scope::Pass, "metres", "The pass's length, to the nearest 10 cm",
        |at| at.pass().map(|pass| (10.0 * pass.start.distance(pass.end)).round() / 10.0)),
    number("end_x", Scope::Pass, "metres", "How far up the pitch it ends",
        |at| at.pass().map(|pass| pass.end.x)),
    number("end_y", Scope::Pass, "metres", "How far from the team's left touchline it ends",
        |at| at.pass().map(|pass| pass.end.y)),
    giving_way(number("angle", Scope::Pass, "degrees", "Its direction, from 0 for straight ahead to 180 for straight back",
        |at| at.pass().map(|Pass { start, end, .. }| (end.y - start.y).abs().atan2(end.x - start.x).to_degrees()))),
    number("forward", Scope::Pass, FLAG, "It ends nearer the opponents' goal line than it starts",
        |at| at.pass().map(|pass| (pass.end.x > pass.start.x).into())),
    number("start_half", Scope::Pass, FLAG, "It starts in the opponents' half",
        |at| at.pass().map(|pass| (pass.start.x > PITCH_LENGTH_M / 2.0).into())),
    number("end_third", Scope::Pass, FLAG, "It ends in the opponents' third",
        |at| at.pass().map(|pass| (pass.end.x >= PITCH_LENGTH_M * 2.0 / 3.0).into())),
    number("air", Scope::Pass, FLAG, "It is in the air",
        |at| at.pass().map(|pass| pass.air.into())),
    number("graph_distance", MATE, "steps", "From the passer to the candidate, in the formation's neighbour graph",
        |at| Some(at.lineup().graph_distance[at.holder().slot][at.slot].into())),
    number("passes_received", MATE, "passes", "The candidate's earlier receptions in the match",
        |at| at.pass().map(|pass| pass.received_in_match[at.slot].into())),
    number("passes_received_season", MATE, "passes", "The same, over all matches read",
        |at| at.pass().map(|pass| pass.received_in_season[at.slot].into())),
    number("passed_to", MATE, "passes", "The passer's earlier passes to the candidate in the match",
        |at| at.pass().map(|pass| pass.links.passed_to[at.slot].into())),
    number("received_from", MATE, "passes", "The candidate's earlier passes to the passer in the match",
        |at| at.pass().map(|pass| pass.links.received_from[at.slot].into())),
    number("return_pass", MATE, FLAG, "The candidate has just given the passer the ball",
        |at| at.pass().map(|pass| (pass.links.last_passer == Some(at.slot)).into())),
    number("distance", EITHER, "metres", "From the passer or loser to the candidate, by `data.locations` or else by their slots",
        |at| Some(at.source()?.distance(at.place(at.slot)?))),
    number("ball_distance", EITHER, "metres", "From where the action starts to the candidate",
        |at| Some(at.holder().moment.place?.distance(at.place(at.slot)?))),
    number("balls_won", RIVAL, "balls", "The candidate's earlier turnovers won in the match",
        |at| at.turnover().map(|turnover| turnover.won_in_match[at.slot].into())),
];

const ZONES: [[&str; 3]; 3] = [
    ["defence-left", "defence-centre", "defence-right"],
    ["middle-left", "middle-centre", "middle-right"],
    ["attack-left", "attack-centre", "attack-right"],
];

fn zone(place: Point) -> &'static str {
    let third = |value: f64, size: f64| ((3.0 * value / size) as usize).min(2);
    ZONES[third(place.x, PITCH_LENGTH_M)][third(place.y, PITCH_WIDTH_M)]
}

/// The distinct values of a fact of the teams' matches, in order.
fn of_matches(teams: &[TeamRows], fact: fn(&MatchFacts) -> Option<&String>) -> Vec<String> {
    let values: BTreeSet<&String> =
        teams.iter().flat_map(|rows| &rows.matches).filter_map(fact).collect();
    values.into_iter().cloned().collect()
}

/// Of a `YYYY-MM-DD` date, the days since the start of 2000.
fn day_number(date: &str) -> Option<f64> {
    let start = NaiveDate::from_ymd_opt(2000, 1, 1)?;
    Some((date.parse::<NaiveDate>().ok()? - start).num_days() as f64)
}

/// The teams' positions, from goalkeeper to striker.
pub(super) fn positions(teams: &[TeamRows]) -> Vec<String> {
    let names = teams.iter().flat_map(|rows| &rows.positions);
    let sorted: BTreeSet<_> = names.map(|name| (Position::named(name).ok(), name)).collect();
    sorted.into_iter().map(|(_, name)| name.clone()).collect()
}

impl Scope {
    pub fn suits(self, module: Module) -> bool {
        match self {
            Self::Player | Self::Moment => true,
            Self::Passer => module == Module::Receiver,
            Self::Pass => module == Module::Success,
            Self::Candidate(modules) => modules.contains(&module),
        }
    }

    /// Whether it tells the candidates of a choice apart.
    pub fn varies_by_candidate(self) -> bool {
        matches!(self, Self::Player | Self::Candidate(_))
    }
}

impl Covariate {
    pub fn named(name: &str) -> Option<&'static Self> {
        CATALOGUE.iter().find(|known| known.name == name)
    }

    pub fn suits(&self, module: Module) -> bool {
        self.scope.suits(module)
    }

    pub fn varies_by_candidate(&self) -> bool {
        self.scope.varies_by_candidate()
    }

    pub fn is_factor(&self) -> bool {
        matches!(self.source, Source::Factor(..))
    }

    pub(super) fn ensure_suits(&self, module: Module, changes: Changes) -> Result<()> {
        let name = self.name;
        ensure!(
            self.suits(module),
            fault!(
                "`{name}` is not a covariate of `{module}`";
                "`passflow covariates` lists what each module can use"
            )
        );
        ensure!(
            self.scope != Scope::Pass || changes == Changes::Passes,
            fault!(
                "`{name}` describes passes, and `changes = \"all\"` also counts tackles and shots";
                "remove it, or use `zone` or `x`"
            )
        );
        Ok(())
    }

    pub(crate) fn value<'a>(&self, situation: &Situation<'a>) -> Option<Value<'a>> {
        match self.source {
            Source::Number(value) => value(situation).map(Value::Number),
            Source::Factor(level, _) => level(situation).map(Value::Level),
        }
    }

    /// `None` for a number.
    pub(crate) fn levels(&self, teams: &[TeamRows]) -> Option<Vec<String>> {
        if let Source::Factor(_, levels) = self.source { Some(levels(teams)) } else { None }
    }
}
