//! From a stored run and a scenario to a prediction.

use anyhow::{Context, Result, bail, ensure};

use super::{Eleven, Figures, Outlook, Player, Posterior, Scenario, Tie};
use crate::config::{Changes, Config, Pooling};
use crate::design::Module;
use crate::fit::{StoredFit, StoredRun};
use crate::lookup::{help_for_unknown, only_match};
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::rows::{Graphs, TeamRows};

pub struct Prediction {
    pub teams: [String; 2],
    pub formations: [String; 2],
    pub scenario: Scenario,
    pub outlook: Outlook,
    pub what_if: Option<WhatIfOutlook>,
}

pub struct WhatIfOutlook {
    /// Each change, in words.
    pub changes: Vec<String>,
    pub players: Vec<Player>,
    pub figures: Figures<Interval>,
    /// Less the figures without the changes, draw by draw.
    pub differences: Figures<Interval>,
}

pub fn predict(
    run: &StoredRun,
    scenario: &Scenario,
    seed: u32,
    progress: &Progress,
) -> Result<Prediction> {
    ensure_two_team_process(&run.config)?;
    let stored: Vec<&str> =
        run.fits.iter().flat_map(|fit| &fit.teams).map(|one| &*one.team).collect();
    let team_of = |side: &str, name: &Option<String>| {
        let name = name.as_ref().with_context(|| format!("there is no {side} team\nhelp: name it with --{side}, or as `team` under [{side}] in a scenario file"))?;
        let found = only_match(name, &stored).map(|index| stored[index]);
        found.with_context(|| {
            format!("the run has no team `{name}`\n{}", help_for_unknown(name, &stored))
        })
    };
    let teams = [team_of("home", &scenario.home.team)?, team_of("away", &scenario.away.team)?];
    ensure!(teams[0] != teams[1], "{} cannot play itself\nhelp: name two teams", teams[0]);

    let is_used = |fit: &&StoredFit| fit.teams.iter().any(|one| teams.contains(&&*one.team));
    if let Some(fit) = run.fits.iter().filter(is_used).find(|fit| fit.doubt.is_some()) {
        bail!(
            "the draws of {} cannot be trusted: {}",
            fit.fit,
            fit.doubt.as_deref().unwrap_or_default()
        );
    }

    let names = if run.config.model.pooling == Pooling::League {
        vec![None]
    } else {
        teams.map(Some).to_vec()
    };
    let load = |name| {
        let fit = run.load(name, progress)?;
        Ok((Posterior::new(fit.design, &fit.draws)?, fit.teams))
    };
    let fits: Vec<(Posterior, Vec<TeamRows>)> =
        names.into_iter().map(load).collect::<Result<_>>()?;
    let graphs = Graphs::new(&run.config.data.graphs)?;
    let eleven = |side: usize| {
        let (posterior, its_teams) = &fits[side % fits.len()];
        let rows = its_teams
            .iter()
            .find(|rows| rows.team == teams[side])
            .context("the run has no rows of it")?;
        let sheet = [&scenario.home, &scenario.away][side];
        Eleven::of_sheet(posterior, rows, sheet, side == 0, &graphs)
    };
    let [home, away] = [0, 1]
        .map(|side| eleven(side).with_context(|| format!("in the line-up of {}", teams[side])));
    Prediction::new(&Tie::new([home?, away?], scenario)?, scenario, seed)
}

impl Prediction {
    pub fn new(tie: &Tie, scenario: &Scenario, seed: u32) -> Result<Self> {
        let processes = tie.processes()?;
        let figures: Vec<Figures<f64>> = processes.iter().map(Figures::of).collect();
        let (changed, changes) = tie.changed(&scenario.what_if)?;
        let what_if = if changes.is_empty() {
            None
        } else {
            let after: Vec<Figures<f64>> = changed.processes()?.iter().map(Figures::of).collect();
            Some(WhatIfOutlook {
                changes,
                players: Player::all(&changed),
                figures: Figures::over(&after, None),
                differences: Figures::over(&after, Some(&figures)),
            })
        };
        Ok(Self {
            teams: tie.elevens.each_ref().map(|eleven| eleven.team().to_owned()),
            formations: tie.elevens.each_ref().map(|eleven| eleven.lineup().formation.name.clone()),
            scenario: scenario.clone(),
            outlook: Outlook::new(tie, &processes, &figures, seed),
            what_if,
        })
    }
}

fn ensure_two_team_process(config: &Config) -> Result<()> {
    ensure!(
        config.model.modules == Module::ALL && config.model.changes == Changes::All,
        "this run does not model every change of control, so the ball could not go between two teams\n\
         help: fit with `modules = [\"holding\", \"success\", \"receiver\", \"turnover\"]` and `changes = \"all\"` under [model]"
    );
    ensure!(
        config.stan.program.is_none() && config.stan.template.is_none(),
        "this run is of your own Stan program, whose process passflow does not know\nhelp: predict from a fit of a built-in model"
    );
    Ok(())
}
