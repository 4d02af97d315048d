//! What a reader needs beside the raw estimates, worked out while the draws are at hand.

mod groups;
mod hazard;
mod holding;
mod passing;
mod slopes;
mod units;

use anyhow::Result;

pub use groups::{CurveFigure, CurvePoint, LevelEffect, Spread};
pub use hazard::{HazardStep, UsualSpell};
pub use holding::TimeOnBall;
pub use passing::{Network, Slot, Tally, ZONE_GRID};
pub use slopes::Slope;
pub use units::UnitFigures;

use crate::config::Config;
use crate::design::Module;
use crate::diagnose::Diagnosis;
use crate::events::Provider;
use crate::model::{Fit, Model};
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::rows::TeamRows;

/// Draws that times and curves are worked out at.
const FIGURE_DRAWS: usize = 2000;
const TRACED_CHAINS: usize = 4;
const TRACED_DRAWS: usize = 200;

/// An estimate, with the interval that findings rest on.
#[derive(Clone, Copy, Debug)]
pub struct Assessed {
    pub posterior: Interval,
    /// With match effects, the same. Without, the wider of that and the match-clustered interval,
    /// or `None` if there are too few matches to tell.
    pub wider: Option<Interval>,
}

impl Assessed {
    /// Whether the wider interval excludes zero.
    pub fn is_clear(&self) -> bool {
        self.wider.is_some_and(|wider| wider.lower > 0.0 || wider.upper < 0.0)
    }

    pub fn widest(&self) -> Interval {
        self.wider.unwrap_or(self.posterior)
    }

    /// In other units. `convert` must only rise or only fall.
    pub fn map(self, convert: impl Fn(f64) -> f64) -> Self {
        let converted = |interval| converted(interval, &convert);
        Self { posterior: converted(self.posterior), wider: self.wider.map(converted) }
    }
}

/// `convert` must only rise or only fall.
fn converted(interval: Interval, convert: impl Fn(f64) -> f64) -> Interval {
    let [a, median, b] = [interval.lower, interval.median, interval.upper].map(convert);
    Interval { median, lower: a.min(b), upper: a.max(b) }
}

pub struct Figures {
    /// A fit of one match has none, even if they were asked for.
    pub has_match_effects: bool,
    /// Whether tables have a second interval, clustered by match.
    pub has_wider: bool,
    pub slopes: Vec<Slope>,
    pub curves: Vec<CurveFigure>,
    pub levels: Vec<LevelEffect>,
    pub spreads: Vec<Spread>,
    pub hazard: Vec<HazardStep>,
    pub usual_spell: UsualSpell,
    pub teams: Vec<TeamFigures>,
    pub traces: Vec<Trace>,
    /// `None` for the user's own Stan program. Its parameters may mean anything, so it has only
    /// counts and traces.
    pub diagnosis: Option<Diagnosis>,
}

pub struct TeamFigures {
    pub team: String,
    pub provider: Provider,
    pub passes: Tally,
    /// The whole team's, if the model has `holding`.
    pub time: Option<TimeOnBall>,
    pub time_by_position: Vec<(String, TimeOnBall)>,
    /// The players if they have effects, and else the positions.
    pub units: Vec<UnitFigures>,
    pub network: Option<Network>,
    /// Passes by where they start: bands from the team's own goal, each with lanes from its left.
    pub zones: [[Tally; ZONE_GRID.1]; ZONE_GRID.0],
}

pub struct Trace {
    pub label: String,
    /// For each of the first chains, some evenly spaced draws with their numbers.
    pub chains: Vec<Vec<(f64, f64)>>,
}

impl Figures {
    pub fn new(
        teams: &[TeamRows],
        model: &Model,
        fit: &Fit,
        config: &Config,
        progress: &Progress,
    ) -> Result<Self> {
        let design = &model.design;
        let groups = holding::Groups::new(design);
        let diagnose =
            || Diagnosis::with_contrasts(model, fit, config, progress, &groups.clustered_means);
        let diagnosis = model.own_program.is_none().then(diagnose).transpose()?;
        let (times, slopes, curves, usual_spell) = match &diagnosis {
            Some(diagnosis) => {
                let sample = model.native.model.parameters(&fit.sampled.draws, FIGURE_DRAWS)?;
                let spell = UsualSpell::new(design, &sample, groups.usual_log_rate(&sample));
                let slopes = slopes::all(design, fit, &config.model, diagnosis, &spell);
                (
                    groups.times(design, &sample, diagnosis),
                    slopes,
                    self::groups::curves(design, &sample),
                    spell,
                )
            }
            None => Default::default(),
        };
        let of_team = |(team, rows): (usize, &TeamRows)| {
            let times = times.iter().filter(|(group, _)| group.team == team);
            let named = |&(group, time): &(holding::Group, TimeOnBall)| {
                Some((design.positions[group.position?].clone(), time))
            };
            Ok(TeamFigures {
                team: rows.team.clone(),
                provider: rows.provider(),
                passes: rows.passes.iter().collect(),
                time: times.clone().find(|(group, _)| group.position.is_none()).map(|one| one.1),
                time_by_position: times.filter_map(named).collect(),
                units: units::of_team(team, rows, design, fit, diagnosis.as_ref())?,
                network: Network::of(rows),
                zones: passing::zones(rows),
            })
        };
        let (levels, spreads, hazard) = match diagnosis {
            Some(_) => (
                groups::levels(design, &fit.summary),
                groups::spreads(design, &fit.summary),
                hazard::steps(design, &fit.summary),
            ),
            None => Default::default(),
        };
        Ok(Self {
            has_match_effects: design.has_match_effects,
            has_wider: !config.model.has_match_effects(),
            slopes,
            curves,
            levels,
            spreads,
            hazard,
            usual_spell,
            teams: teams.iter().enumerate().map(of_team).collect::<Result<_>>()?,
            traces: traces(fit)?,
            diagnosis,
        })
    }

    /// A change in a module's predictor, as a ratio of odds or of mean times.
    pub fn ratio(&self, module: Module, change: Interval) -> Interval {
        match module {
            Module::Holding => converted(change, |end| self.usual_spell.log_time_ratio(end).exp()),
            _ => converted(change, f64::exp),
        }
    }
}

/// The log density, and the quantity that mixes worst.
fn traces(fit: &Fit) -> Result<Vec<Trace>> {
    let ess = |ess: Option<f64>| ess.unwrap_or(0.0);
    let slowest = (fit.summary.estimates.iter())
        .min_by(|a, b| ess(a.convergence.ess_bulk).total_cmp(&ess(b.convergence.ess_bulk)))
        .map(|estimate| (estimate.quantity.label(), estimate.quantity.column.as_str()));
    let thinned = |chain: &Vec<f64>| {
        let numbered = (1..).map(f64::from).zip(chain.iter().copied());
        numbered.step_by(chain.len().div_ceil(TRACED_DRAWS)).collect()
    };
    let trace = |(label, column)| {
        let chains = fit.sampled.draws.column(column)?;
        Ok(Trace { label, chains: chains.iter().take(TRACED_CHAINS).map(thinned).collect() })
    };
    [("log density".to_owned(), "lp__")].into_iter().chain(slowest).map(trace).collect()
}
