//! The model's terms in the words of football.

use crate::config::{Changes, Config, Effects, ModelConfig};
use crate::design::{Covariate, Module, Term};
use crate::figures::{Assessed, Slope, UnitFigures};
use crate::output::Cell;
use crate::posterior::Interval;
use crate::rows::Clock;

/// A covariate, its label, when it applies or rises, and what a flag is compared with.
#[rustfmt::skip]
const PHRASES: [[&str; 4]; 22] = [
    ["winning", "Ahead", "when ahead", "when level"],
    ["losing", "Behind", "when behind", "when level"],
    ["goal_difference", "Lead", "as the lead grows", ""],
    ["home", "At home", "at home", "away"],
    ["minute", "Match clock", "as the match goes on", ""],
    ["pressure", "Under pressure", "under pressure", "without it"],
    ["restart", "Restart", "at restarts", "in open play"],
    ["x", "Up the pitch", "further up the pitch", ""],
    ["width", "Out wide", "further out wide", ""],
    ["length", "Length", "with greater length", ""],
    ["forward", "Forward", "when played forward", "when played back or square"],
    ["start_half", "Opponents' half", "from the opponents' half", "from the team's own half"],
    ["end_third", "Into the final third", "into the final third", "elsewhere"],
    ["air", "In the air", "in the air", "on the ground"],
    ["graph_distance", "Apart in the formation", "the further away he is in the formation", ""],
    ["passes_received", "Received in the match", "the more he has had it in the match", ""],
    ["passes_received_season", "Received in the season", "the more he has had it in the season", ""],
    ["passed_to", "From this passer", "the more this passer has found him", ""],
    ["received_from", "To this passer", "the more he has found this passer", ""],
    ["return_pass", "Return pass", "when he has just passed it", "otherwise"],
    ["distance", "Distance", "the further away he is", ""],
    ["ball_distance", "From the ball", "the further he is from the ball", ""],
];

pub const CUT_OUT: &str = "A failed pass ends where it is cut out, so its length and direction partly \
    follow from the outcome.";

/// The wording that suits a model.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub model: &'a ModelConfig,
    /// The user's own Stan program, of which only counts and raw estimates can be shown.
    pub is_own: bool,
}

impl<'a> Words<'a> {
    pub fn new(config: &'a Config) -> Self {
        Self { model: &config.model, is_own: config.stan.is_own() }
    }

    pub fn has_times(self) -> bool {
        !self.is_own && self.model.modules.contains(&Module::Holding)
    }

    /// What `model.effects` belong to, unless the user's terms have replaced them all.
    pub fn effects(self) -> Effects {
        let has_effects = self.model.modules.iter().any(|&one| self.model.has_unit_effects(one));
        if has_effects { self.model.effects } else { Effects::None }
    }

    /// The modules that have those effects.
    pub fn effect_modules(self) -> impl Iterator<Item = Module> {
        let modules = self.model.modules.iter().copied();
        modules.filter(move |&one| !self.is_own && self.model.has_unit_effects(one))
    }

    pub fn clock(self) -> &'static str {
        match self.model.clock {
            Clock::InPlay => "in-play clock",
            Clock::TeamGap => "team-gap clock",
        }
    }

    fn counts_passes(self) -> bool {
        self.model.changes == Changes::Passes
    }

    /// What a row of `success` is.
    pub fn actions(self) -> &'static str {
        if self.counts_passes() { "passes" } else { "passes and losses" }
    }

    /// What a holding time is.
    pub fn seconds(self) -> &'static str {
        match (self.model.clock, self.counts_passes()) {
            (Clock::TeamGap, _) => "seconds since the team's last pass",
            (Clock::InPlay, true) => "seconds on the ball per pass",
            (Clock::InPlay, false) => "seconds on the ball per pass or loss",
        }
    }

    /// A sentence, after a space, on why that is longer than the mean spell.
    pub fn censoring(self) -> &'static str {
        match (self.model.clock, self.counts_passes()) {
            (Clock::TeamGap, _) => " It includes the opponents' possession and stoppages.",
            (Clock::InPlay, true) => " Time that ends in a shot, tackle or foul counts too.",
            (Clock::InPlay, false) => " Time that ends in a stoppage counts too.",
        }
    }

    pub fn unit(self) -> &'static str {
        if self.effects() == Effects::Player { "player" } else { "position" }
    }

    /// A position with its usual player, or a player with his usual position.
    pub fn unit_name(self, unit: &UnitFigures) -> String {
        match (&*unit.mostly, self.effects()) {
            ("", _) => unit.name.clone(),
            (position, Effects::Player) => format!("{} ({position})", unit.name),
            (player, _) => format!("{} (most often {player})", unit.name),
        }
    }

    /// What a module's ratios are ratios of.
    pub fn measure(self, module: Module) -> &'static str {
        match module {
            Module::Holding if self.model.clock == Clock::TeamGap => "time between passes",
            Module::Holding => "time on the ball",
            Module::Success if self.counts_passes() => "odds of completing a pass",
            Module::Success => "odds of keeping the ball",
            Module::Receiver => "odds of getting the pass",
            Module::Turnover => "odds of winning the ball",
        }
    }

    /// What effects are compared with.
    pub fn peers(self, module: Module) -> &'static str {
        match (self.effects(), self.has_covariate(module, "position")) {
            (Effects::Player, true) => "the average team-mate in the same position",
            (Effects::Player, false) => "the average team-mate",
            _ => "the team's average position",
        }
    }

    /// The claim that a slope makes if it is above zero, or if it is below.
    pub fn claim(self, team: &str, slope: &Slope, is_positive: bool) -> String {
        let when = when(slope);
        let [more, less] = if is_positive { ["more", "less"] } else { ["less", "more"] };
        match slope.module {
            Module::Holding if is_positive => format!("{team} speed up {when}"),
            Module::Holding => format!("{team} slow down {when}"),
            Module::Success if self.counts_passes() => format!("Passes fail {less} often {when}"),
            Module::Success => format!("The ball is lost {less} often {when}"),
            Module::Receiver => format!("A team-mate gets the ball {more} often {when}"),
            Module::Turnover => format!("A player wins the ball {more} often {when}"),
        }
    }

    pub fn comparison(self, slope: &Slope) -> Comparison {
        let has_both_states =
            ["winning", "losing"].iter().all(|&name| self.has_covariate(slope.module, name));
        let against = phrases(&slope.term).map(|phrases| phrases[3]);
        let against = against
            .filter(|&words| !words.is_empty() && (has_both_states || words != "when level"));
        step(&slope.term, slope.step)
            .map_or(Comparison::With(against.unwrap_or("otherwise").to_owned()), Comparison::Per)
    }

    fn has_covariate(self, module: Module, name: &str) -> bool {
        self.model.covariates(module).contains(&Term::plain(name))
    }
}

fn phrases(term: &str) -> Option<[&'static str; 4]> {
    PHRASES.into_iter().find(|phrases| phrases[0] == term)
}

/// Such as `when ahead`.
pub fn when(slope: &Slope) -> String {
    match (phrases(&slope.term), slope.step) {
        (Some([_, _, when, _]), _) => when.to_owned(),
        (None, None) => format!("with {}", slope.term),
        (None, Some(_)) => format!("as {} rises", slope.term),
    }
}

/// Such as `10 metres`.
fn step(term: &str, size: Option<f64>) -> Option<String> {
    let unit = Covariate::named(term).map_or("units", |known| known.unit);
    size.map(|step| match unit {
        _ if step != 1.0 => format!("{step} {unit}"),
        "passes" => "pass".to_owned(),
        _ => unit.trim_end_matches('s').to_owned(),
    })
}

/// A slope's name in a chart.
pub fn label(slope: &Slope) -> String {
    term_label(&slope.term, slope.step)
}

pub fn term_label(term: &str, size: Option<f64>) -> String {
    let name = phrases(term).map_or(term, |phrases| phrases[1]);
    step(term, size).map_or(name.to_owned(), |step| format!("{name}, per {step}"))
}

/// A slope as a ratio of its module's [measure](Words::measure). A higher rate is a shorter time.
pub fn ratio(slope: &Slope) -> Assessed {
    slope.change.map(|change| if slope.module == Module::Holding { -change } else { change }.exp())
}

pub enum Comparison {
    /// Such as `when level`.
    With(String),
    /// Such as `10 metres`.
    Per(String),
}

/// A ratio that is clearly above or below 1, such as `12% higher (5% to 20%) than when level` or,
/// from double on, `2.4 times as high (2.0 to 2.9) as when level`.
pub fn change(
    ratio: Interval,
    [below, above, multiple]: [&str; 3],
    comparison: Comparison,
) -> String {
    let (size, words, link) = if ratio.median >= 2.0 {
        (
            Cell::interval(ratio, 1 + usize::from(ratio.lower < 1.05)),
            format!("times as {multiple}"),
            "as",
        )
    } else {
        let [a, median, b] =
            [ratio.lower, ratio.median, ratio.upper].map(|ratio| (ratio - 1.0).abs());
        let size = Interval { median, lower: a.min(b), upper: a.max(b) };
        let word = if ratio.median < 1.0 { below } else { above };
        (Cell::percent_interval(size, usize::from(size.lower < 0.005)), word.to_owned(), "than")
    };
    let ((size, range), comparison) = match comparison {
        Comparison::With(other) => (size.parts(), format!("{link} {other}")),
        Comparison::Per(step) => (size.parts(), format!("for every {step}")),
    };
    format!("{size} {words} {} {comparison}", range.unwrap_or_default())
}

pub const ODDS: [&str; 3] = ["lower", "higher", "high"];
pub const TIME: [&str; 3] = ["shorter", "longer", "long"];

pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Such as `1 match` or `1,200 matches`.
pub fn matches(count: usize) -> String {
    format!("{} {}", Cell::from(count), if count == 1 { "match" } else { "matches" })
}

/// Names the first few, and counts the rest.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 8;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join("; "),
        more => format!("{}; and {more} more", shown.join("; ")),
    }
}
