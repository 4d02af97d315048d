//! From specs to rankings: the checks that they can be compared, and the fits.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use super::{Criterion, Ranking, Scores, held_out, psis_loo};
use crate::config::{Config, Count};
use crate::design::{Design, Module, ModuleDesign, Response};
use crate::fault;
use crate::model::Model;
use crate::progress::Progress;
use crate::rows::Dataset;

const LOO_DRAWS: usize = 1000;
/// A plain mean needs fewer than importance sampling does.
const HELD_OUT_DRAWS: usize = 200;
/// The name of the ranking over all fits.
const ALL_TEAMS: &str = "all teams";

/// A model and its data.
pub struct Spec {
    pub name: String,
    pub config: Config,
    pub data: Dataset,
}

pub struct Comparison {
    /// Those over all teams come first.
    pub rankings: Vec<Ranking>,
    /// Why some fits cannot be trusted.
    pub doubts: Vec<String>,
}

/// One fit's scores for one module.
struct Entry<'a> {
    spec: &'a str,
    fit: &'a str,
    module: Module,
    criterion: Criterion,
    scores: Vec<Scores>,
}

/// Presets keep different passes. So where they differ, what a config leaves open keeps them all.
pub fn share_passes(configs: &mut [Config]) {
    if configs.iter().any(|config| config.model.preset != configs[0].model.preset) {
        for config in configs {
            config.data.formation.get_or_insert("any".to_owned());
            config.data.wrong_scores.get_or_insert_default();
        }
    }
}

/// Fits and scores every spec. With fewer than two `folds`, no matches are held out.
pub fn compare(specs: &[Spec], folds: usize, progress: &Progress) -> Result<Comparison> {
    ensure!(
        specs.len() > 1,
        fault!("there is only one spec"; "give two or more config files or runs")
    );
    let designs = specs.iter().map(|spec| spec.designs().with_context(|| spec.name.clone()));
    let designs: Vec<Vec<(&str, Design)>> = designs.collect::<Result<_>>()?;
    ensure_comparable(specs, &designs)?;

    let (mut entries, doubts) = (Vec::new(), RefCell::new(BTreeSet::new()));
    let bar = progress.bar(designs.iter().map(Vec::len).sum(), "comparing");
    for (spec, designs) in specs.iter().zip(&designs) {
        for (fit, design) in bar.wrap_iter(designs.iter()) {
            let draws_of = |design: Design, count: usize| {
                let (model, mut config) = (Model::watched(design, progress)?, spec.config.clone());
                config.stan.generate.clear();
                let least = count.div_ceil(config.sampler.chains.get()) as i64;
                config.sampler.draws = Count::new(least.max(config.sampler.draws.get() as i64))?;
                let fitted = model.fit(&config, progress)?;
                doubts
                    .borrow_mut()
                    .extend(fitted.doubt().map(|doubt| format!("{}, {fit}: {doubt}", spec.name)));
                Ok(model.native.model.parameters(&fitted.sampled.draws, count)?)
            };
            let mut scored =
                vec![(Criterion::Loo, psis_loo(design, &draws_of(design.clone(), LOO_DRAWS)?))];
            if folds > 1 && design.modules.iter().all(spans_matches) {
                scored.push((
                    Criterion::HeldOut,
                    held_out(design, folds, |part| draws_of(part, HELD_OUT_DRAWS))?,
                ));
            } else if folds > 1 {
                progress
                    .warn(&format!("{}, {fit}: one match is too few to hold any out", spec.name));
            }
            for (criterion, by_module) in scored {
                entries.extend(design.modules.iter().zip(by_module).map(|(module, scores)| {
                    Entry { spec: &spec.name, fit, module: module.module, criterion, scores }
                }));
            }
        }
    }
    Ok(Comparison {
        rankings: rankings(specs, &entries),
        doubts: doubts.into_inner().into_iter().collect(),
    })
}

impl Spec {
    fn designs(&self) -> Result<Vec<(&str, Design)>> {
        let Config { model, priors, stan, .. } = &self.config;
        ensure!(
            stan.program.is_none() && stan.template.is_none(),
            fault!(
                "passflow cannot score your own Stan program";
                "fit it with `stan.generate = [\"log_lik\"]`, and compare the draws in ArviZ or loo"
            )
        );
        let fits = self.data.fits(&self.config).into_iter();
        fits.map(|(name, teams)| Ok((name, Design::of_teams(teams, model, *priors)?))).collect()
    }
}

fn spans_matches(module: &ModuleDesign) -> bool {
    module.origins.iter().any(|origin| origin.outing != module.origins[0].outing)
}

/// What identifies each of a module's observations, and its outcome, in an order that pooling does not change.
fn observations<'a>(
    designs: &'a [(&str, Design)],
    module: Module,
) -> Option<Vec<(&'a str, &'a str, u32, usize)>> {
    let mut all = Vec::new();
    for (_, design) in designs {
        let rows = &design.modules[design.module_index(module)?];
        all.extend(rows.origins.iter().enumerate().map(|(i, origin)| {
            let outing = &design.outings[origin.outing as usize];
            let outcome = match rows.response() {
                // In whole seconds, since a Weibull fit rounds shorter times.
                Response::Duration { seconds, ended, .. } => {
                    2 * seconds[i] as usize + usize::from(ended[i])
                }
                Response::Normal { values } => values[i].to_bits() as usize,
                Response::Binary { completed } => completed[i].into(),
                Response::Choice { first, chosen } => chosen[i] - first[i],
            };
            (&*design.teams[outing.team], &*outing.match_id, origin.event, outcome)
        }));
    }
    all.sort_unstable();
    Some(all)
}

fn ensure_comparable(specs: &[Spec], designs: &[Vec<(&str, Design)>]) -> Result<()> {
    for (index, spec) in specs.iter().enumerate() {
        let (first, name) = (&specs[0], &spec.name);
        ensure!(
            specs[..index].iter().all(|other| other.name != *name),
            fault!("{name} is given twice"; "give each spec once")
        );
        ensure!(
            spec.config.model.clock == first.config.model.clock,
            fault!(
                "{} and {name} have different clocks, so their holding times are different things", first.name;
                "give both the same `model.clock`"
            )
        );
    }
    let mut shared = 0;
    for module in Module::ALL {
        let mut having = specs
            .iter()
            .zip(designs)
            .filter_map(|(spec, designs)| Some((&spec.name, observations(designs, module)?)));
        let Some((first, expected)) = having.next() else { continue };
        for (name, found) in having {
            shared += 1;
            if found != expected {
                bail!(fault!(
                    "{first} and {name} have different rows in `{module}` ({} and {} observations), so their scores cannot be compared", expected.len(), found.len();
                    "give both the same data, teams, `formation`, `wrong_scores`, `changes` and `restarts`, and covariates that lack the same values"
                ));
            }
        }
    }
    ensure!(
        shared > 0,
        fault!("no two specs have a module in common"; "list the same modules in each")
    );
    Ok(())
}

fn rankings(specs: &[Spec], entries: &[Entry]) -> Vec<Ranking> {
    let mut fits: Vec<&str> =
        entries.iter().map(|entry| entry.fit).collect::<BTreeSet<_>>().into_iter().collect();
    if fits.len() > 1 {
        fits.insert(0, ALL_TEAMS);
    }
    let mut rankings = Vec::new();
    for (index, &fit) in fits.iter().enumerate() {
        for module in Module::ALL {
            for criterion in [Criterion::Loo, Criterion::HeldOut] {
                let scores_of = |spec: &str| -> Vec<Scores> {
                    let is_wanted = |entry: &&Entry| {
                        (entry.spec, entry.module, entry.criterion) == (spec, module, criterion)
                            && (index == 0 || entry.fit == fit)
                    };
                    entries
                        .iter()
                        .filter(is_wanted)
                        .flat_map(|entry| entry.scores.clone())
                        .collect()
                };
                let mut scored: Vec<_> =
                    specs.iter().map(|spec| (&*spec.name, scores_of(&spec.name))).collect();
                // A spec lacks some scores if it lacks the module, or if a team's one match could not be held out.
                let most = scored.iter().map(|one| one.1.len()).max().unwrap_or(0);
                scored.retain(|one| most > 0 && one.1.len() == most);
                if scored.len() > 1 {
                    rankings.push(Ranking::new(fit, module, criterion, &scored));
                }
            }
        }
    }
    rankings
}
