//! From a stored run and a scenario to a prediction.

use anyhow::{Context, Result, bail, ensure};

use super::{StoredFit, StoredRun};
use crate::config::{Changes, Config, Pooling};
use crate::design::Module;
use crate::fault;
use crate::lookup::{help_for_unknown, only_match};
use crate::predict::{Eleven, Fixture, Posterior, Prediction, Scenario};
use crate::progress::Progress;
use crate::rows::{Graphs, TeamRows};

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
        let name = name.as_ref().with_context(|| {
            fault!(
                "there is no {side} team";
                "name it with --{side}, or as `team` under [{side}] in a scenario file"
            )
        })?;
        let found = only_match(name, &stored).map(|index| stored[index]);
        found.with_context(
            || fault!("the run has no team `{name}`"; "{}", help_for_unknown(name, &stored)),
        )
    };
    let teams = [team_of("home", &scenario.home.team)?, team_of("away", &scenario.away.team)?];
    ensure!(teams[0] != teams[1], fault!("{} cannot play itself", teams[0]; "name two teams"));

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
    Prediction::new(&Fixture::new([home?, away?], scenario)?, scenario, seed)
}

fn ensure_two_team_process(config: &Config) -> Result<()> {
    ensure!(
        config.model.modules == Module::ALL && config.model.changes == Changes::All,
        fault!(
            "this run does not model every change of control, so the ball could not go between two teams";
            "fit with `modules = [\"holding\", \"success\", \"receiver\", \"turnover\"]` and `changes = \"all\"` under [model]"
        )
    );
    ensure!(
        config.stan.program.is_none() && config.stan.template.is_none(),
        fault!(
            "this run is of your own Stan program, whose process passflow does not know";
            "predict from a fit of a built-in model"
        )
    );
    Ok(())
}
