//! Opening a run of `fit` or `update` again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;

use super::draws::{DRAWS_FILE, read_parquet};
use super::migration;
use super::record::FORMAT_VERSION;
use super::storage::{FIT_AGAIN, StoredFile, StoredTerm, own_paths, under};
use crate::config::{Config, DataConfig};
use crate::design::{Design, Quantity, Role};
use crate::events::{self, InputFile, Match, Omission, Season};
use crate::fault;
use crate::lookup::{help_for_unknown, only_match};
use crate::output::{OutputFolder, sha256_hex};
use crate::posterior::Draws;
use crate::progress::Progress;
use crate::rows::{Dataset, TeamRows};
use crate::stan::{chain_file_names, read_csv};

/// A run's folder, or the folder of one of its fits.
#[derive(Deserialize)]
pub struct StoredRun {
    /// As it was run, but naming the run's own copies of line-ups, locations and Stan code.
    pub config: Config,
    pub fits: Vec<StoredFit>,
    /// The files that it read, which need not exist any more.
    pub inputs: Vec<InputFile>,
    pub in_fit_folder: bool,
    /// Files, teams and matches that it did not use.
    pub skipped: Vec<Omission>,
    own_files: BTreeMap<String, StoredFile>,
    unfitted_matches: Vec<StoredFile>,
    /// The folder that was opened.
    #[serde(skip)]
    pub path: PathBuf,
    /// Of `run.json` when it was opened.
    #[serde(skip)]
    pub(crate) sha256: String,
}

#[derive(Deserialize)]
pub struct StoredFit {
    /// The team's name, or `league`.
    pub fit: String,
    pub teams: Vec<StoredTeam>,
    pub match_ids: Vec<String>,
    /// Why its draws cannot be trusted, if they cannot.
    pub doubt: Option<String>,
    /// Where its files are.
    #[serde(skip)]
    pub path: PathBuf,
    folder: String,
    observations: BTreeMap<String, usize>,
    chains: usize,
    draws_per_chain: usize,
    match_files: Vec<StoredFile>,
    draw_files: Vec<StoredFile>,
    terms_file: StoredFile,
}

#[derive(Deserialize)]
pub struct StoredTeam {
    pub team: String,
    /// The formation that its rows were filtered to, or `None` for any.
    pub formation: Option<String>,
    /// The one with the most passes, where the run records it.
    pub main_formation: Option<String>,
}

/// One fit, with its rows and design made again from its matches.
pub struct LoadedFit {
    pub name: String,
    pub teams: Vec<TeamRows>,
    pub matches: Vec<Match>,
    pub design: Design,
    pub draws: Draws,
}

impl StoredRun {
    /// Reads `run.json`. Matches and draws are read only when they are asked for.
    pub fn open(folder: &Path) -> Result<Self> {
        let is_record = folder.is_file() && folder.ends_with("run.json");
        let folder = folder.parent().filter(|_| is_record).unwrap_or(folder);
        // This undoes a commit that was killed half-way. A folder that cannot be locked fails below.
        let _lock = OutputFolder::lock(folder).ok();
        let mut run = Self::parse(&folder.join("run.json"))?;
        run.path = folder.to_owned();
        run.config.data.is_stored = true;
        for fit in &mut run.fits {
            fit.path =
                if run.in_fit_folder { folder.to_owned() } else { under(folder, &fit.folder)? };
        }
        let top = if run.in_fit_folder { folder.join("..") } else { folder.to_owned() };
        for (key, _, path) in own_paths(&mut run.config) {
            *path = run.own_files.get(key).map(|file| file.checked_path(&top)).transpose()?;
        }
        run.config.stan.cmdstan.take_if(|cmdstan| !cmdstan.is_dir());
        Ok(run)
    }

    fn parse(path: &Path) -> Result<Self> {
        const WHICH: &str = "name the folder that `passflow fit` wrote its results in";
        let file = path.display();
        let bytes = std::fs::read(path)
            .map_err(|cause| anyhow!(fault!("cannot read {file}: {cause}"; "{WHICH}")))?;
        let damaged = |cause| anyhow!(fault!("{file} is damaged: {cause}"; "{FIT_AGAIN}"));
        let mut record: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        match record["format_version"].as_u64() {
            Some(version) if version > FORMAT_VERSION.into() => bail!(fault!(
                "{file} has format version {version}, and this passflow reads version {FORMAT_VERSION}";
                "install a newer passflow"
            )),
            Some(_) if record.get("in_fit_folder").is_some() => {}
            _ => bail!(fault!("{file} is not the record of a fit"; "{WHICH}")),
        }
        migration::bring_up_to_date(&mut record, path);
        let run =
            Self { sha256: sha256_hex(&bytes), ..Self::deserialize(record).map_err(damaged)? };
        let is_whole = |fit: &StoredFit| !fit.teams.is_empty() && !fit.match_files.is_empty();
        ensure!(
            !run.fits.is_empty() && run.fits.iter().all(is_whole),
            fault!("{file} is damaged: it lacks fits, teams or matches"; "{FIT_AGAIN}")
        );
        Ok(run)
    }

    /// The fit of that name or, with no name, the only one.
    pub fn fit(&self, name: Option<&str>) -> Result<&StoredFit> {
        let names: Vec<&str> = self.fits.iter().map(|fit| &*fit.fit).collect();
        let run = self.path.display();
        match (name, &self.fits[..]) {
            (None, [only]) => Ok(only),
            (None, fits) => bail!(fault!(
                "{run} holds {} fits", fits.len();
                "name one fit's folder, such as {}", fits[0].path.display()
            )),
            (Some(name), fits) => only_match(name, &names).map(|index| &fits[index]).with_context(
                || fault!("{run} has no fit `{name}`"; "{}", help_for_unknown(name, &names)),
            ),
        }
    }

    /// Those that were fitted.
    pub fn team_names(&self) -> Vec<String> {
        self.fits.iter().flat_map(|fit| &fit.teams).map(|team| team.team.clone()).collect()
    }

    /// All the matches that it keeps.
    pub fn matches(&self) -> Result<Season> {
        read_matches(&self.match_paths()?)
    }

    /// Loads the fit of that name or, with no name, the only one.
    pub fn load(&self, name: Option<&str>, progress: &Progress) -> Result<LoadedFit> {
        let fit = self.fit(name)?;
        ensure!(
            !self.config.stan.is_own(),
            fault!(
                "{} was fitted with your own Stan program, whose parameters passflow cannot interpret", self.path.display();
                "fit it without `stan.program` and `stan.template`"
            )
        );
        let _spinner = progress.spinner("opening the fit");
        let (Dataset { teams, matches, .. }, design, quantities) = self.rebuild(fit, progress)?;
        let draws = fit.draws(&quantities)?;
        Ok(LoadedFit { name: fit.fit.clone(), teams, matches, design, draws })
    }

    fn rebuild(
        &self,
        fit: &StoredFit,
        progress: &Progress,
    ) -> Result<(Dataset, Design, Vec<Quantity>)> {
        let mut config = self.config.clone();
        config.data.teams = fit.teams.iter().map(|team| team.team.clone()).collect();
        let mut dataset = Dataset::of(read_matches(&fit.match_paths()?)?, &config, progress)?;
        self.pin_formations(&mut dataset, &config)?;
        let design = Design::of_teams(&dataset.teams, &config.model, config.priors)?;

        let observations = design
            .modules
            .iter()
            .map(|one| (one.module.to_string(), one.response().observations()));
        let (quantities, stored) = (design.quantities(), fit.terms()?);
        // A list may have a polynomial's coefficients or not.
        let is_basis = |term: &&StoredTerm| {
            quantities.iter().any(|one| {
                one.role == Role::Basis && (&one.module, &one.term) == (&term.module, &term.term)
            })
        };
        let listed = quantities.iter().filter(|one| !matches!(one.role, Role::Basis | Role::Level));
        let stored =
            stored.iter().filter(|term| !is_basis(term)).map(|term| (&term.module, &term.term));
        ensure!(
            fit.observations == observations.collect()
                && listed.map(|one| (&one.module, &one.term)).eq(stored),
            fault!(
                "the matches and config in {} no longer give the model that was fitted", fit.path.display();
                "{FIT_AGAIN}"
            )
        );
        Ok((dataset, design, quantities))
    }

    fn match_paths(&self) -> Result<Vec<PathBuf>> {
        let unfitted = self.unfitted_matches.iter().map(|file| file.checked_path(&self.path));
        let mut paths = unfitted.collect::<Result<Vec<_>>>()?;
        for fit in &self.fits {
            paths.extend(fit.match_paths()?);
        }
        Ok(paths)
    }

    /// Makes the rows again of each team whose most used formation is no longer the one that was fitted.
    pub(crate) fn pin_formations(&self, dataset: &mut Dataset, config: &Config) -> Result<()> {
        for StoredTeam { team, formation, .. } in self.fits.iter().flat_map(|fit| &fit.teams) {
            let has_changed =
                |rows: &&mut TeamRows| rows.team == *team && rows.formation != *formation;
            let Some(rows) = dataset.teams.iter_mut().find(has_changed) else { continue };
            let formation = Some(formation.as_deref().unwrap_or("any").to_owned());
            let data = DataConfig { teams: vec![team.clone()], formation, ..config.data.clone() };
            let selection = crate::rows::Selection::new(&data)?;
            *rows = selection
                .rows(&dataset.matches, config.model.rules(), &Progress::default())?
                .remove(0);
        }
        Ok(())
    }
}

impl StoredFit {
    fn draws(&self, quantities: &[Quantity]) -> Result<Draws> {
        let Some(file) = self.draw_files.iter().find(|file| file.name == DRAWS_FILE) else {
            return self.chain_draws();
        };
        let path = file.checked_path(&self.path)?;
        read_parquet(&path, quantities, self.chains).map_err(|error| {
            anyhow!(fault!("{} is damaged: {error:#}", path.display(); "{FIT_AGAIN}"))
        })
    }

    /// The columns that the chains' Stan CSV files have.
    pub fn chain_draws(&self) -> Result<Draws> {
        let folder = self.path.join("draws");
        let path = |chain| folder.join(&chain_file_names(chain)[0]);
        let paths: Vec<PathBuf> =
            (0..self.chains).map(path).take_while(|path| path.exists()).collect();
        let draws =
            read_csv(&paths).map_err(|error| anyhow!(fault!("{error:#}"; "{FIT_AGAIN}")))?;
        ensure!(
            self.chains > 0
                && (draws.chains(), draws.draws_per_chain()) == (self.chains, self.draws_per_chain),
            fault!(
                "{} does not hold {} chains of {} draws", folder.display(), self.chains, self.draws_per_chain;
                "{FIT_AGAIN}"
            )
        );
        // They may have been edited, or replaced by another run since `run.json` was read.
        for file in self
            .draw_files
            .iter()
            .filter(|file| file.name.ends_with(".csv"))
            .chain([&self.terms_file])
        {
            file.checked_path(&self.path)?;
        }
        Ok(draws)
    }

    pub fn terms(&self) -> Result<Vec<StoredTerm>> {
        let path = self.terms_file.checked_path(&self.path)?;
        serde_json::from_slice(&std::fs::read(&path)?).map_err(|cause| {
            anyhow!(fault!("{} is damaged: {cause}", path.display(); "{FIT_AGAIN}"))
        })
    }

    fn match_paths(&self) -> Result<Vec<PathBuf>> {
        self.match_files.iter().map(|file| file.checked_path(&self.path)).collect()
    }
}

fn read_matches(paths: &[PathBuf]) -> Result<Season> {
    Ok(Season { matches: events::read_stored(paths)?, ..Season::default() })
}
