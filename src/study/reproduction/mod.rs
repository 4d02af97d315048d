//! All of the paper's tables and figures, from whichever data there is.

mod claims;
mod descriptive;
mod networks;
mod source;

use anyhow::Result;

pub use claims::{CLAIMS, Claim, Outcome};
pub use descriptive::{Breakdown, Comparison, Descriptive, Tally};
pub use networks::Network;
pub use source::Source;

use super::published::RECEPTIONS;
use super::{
    Alternatives, CLUBS, Choice, Club, Coverage, Recovery, SeasonSize, Sensitivity, Simulation,
    Truth,
};
use crate::config::{Config, DataConfig, ModelConfig, Preset, Priors, RarePositions};
use crate::design::Term;
use crate::events::{self, Formation, Season};
use crate::progress::Progress;
use crate::rows::{Clock, Graphs, Inspection, Selection, TeamRows};

/// The clubs that the paper describes, and the number of the first of each one's three tables.
const DESCRIBED: [(&str, u32); 2] = [("Juventus", 3), ("Inter", 6)];
pub const RECOVERY_TABLE: u32 = 15;
pub const RECOVERY_PASSES: usize = 1000;

pub struct Reproduction {
    pub source: Source,
    /// Those that the data has, in the order of the fits.
    pub clubs: Vec<&'static Club>,
    /// Some passes' positions were inferred, since the provider gives none.
    pub has_inferred_positions: bool,
    pub team_gap: Sensitivity,
    /// `None` for simulated seasons, which follow the paper's clock by construction.
    pub in_play: Option<Sensitivity>,
    /// Of the published values, if they generated the seasons.
    pub coverage: Option<Coverage>,
    pub descriptive: Vec<Descriptive>,
    pub graphs: Vec<Network>,
    pub networks: Vec<Network>,
    pub recovery: Recovery,
}

impl Reproduction {
    /// `settings` gives the data, if any, and the sampler. The model and the priors are the paper's.
    pub fn run(settings: &Config, seasons: usize, progress: &Progress) -> Result<Self> {
        let mut config = Config {
            model: ModelConfig::of_preset(Preset::Paper),
            priors: Priors::default(),
            ..settings.clone()
        };
        config.data.teams.clear();
        // Each published position is set against the same one here.
        config.data.rare_positions = Some(RarePositions::Keep);
        config.data.wrong_scores.get_or_insert_default();
        (config.stan.program, config.stan.template) = (None, None);
        config.model.receiver.covariates =
            Some(["graph_distance", RECEPTIONS].map(Term::plain).to_vec());
        Selection::new(&config.data)?;
        let (graphs, truths) =
            (Graphs::new(&config.data.graphs)?, Truth::published(&Choice::default())?);
        let (season, source) = if config.data.path.is_empty() {
            (simulate(&truths, &config)?, Source::Simulated)
        } else {
            let season = events::read(&config.data, progress)?;
            let source = Source::of(&season.matches);
            (season, source)
        };
        // The published goalkeepers' rates are those of open play.
        config.model.restarts = source == Source::Simulated;
        let clubs = source::clubs_in(&season.matches, progress)?;
        let selection = |(club, name): &(&Club, String)| {
            let usual = if matches!(source, Source::PapersSeason | Source::Simulated) {
                club.formation
            } else {
                "any"
            };
            let formation = config.data.formation.clone().or(Some(usual.to_owned()));
            Selection::new(&DataConfig {
                teams: vec![name.clone()],
                formation,
                ..config.data.clone()
            })
        };
        let selections: Vec<Selection> = clubs.iter().map(selection).collect::<Result<_>>()?;

        let mut has_inferred_positions = false;
        let mut refit = |clock: Clock| {
            let config =
                Config { model: ModelConfig { clock, ..config.model.clone() }, ..config.clone() };
            let rows = selections
                .iter()
                .map(|one| one.rows(&season.matches, config.model.rules(), progress));
            let teams: Vec<Vec<TeamRows>> = rows.collect::<Result<_>>()?;
            has_inferred_positions =
                teams.iter().flatten().any(|rows| rows.audit.counts.inferred_position > 0);
            let fits: Vec<_> =
                clubs.iter().zip(&teams).map(|(club, rows)| (club.0.name, &rows[..])).collect();
            Sensitivity::run(
                &fits,
                &config,
                Alternatives::default().priors(config.priors)?,
                progress,
            )
        };
        let team_gap = refit(Clock::TeamGap)?;
        let in_play = (source != Source::Simulated).then(|| refit(Clock::InPlay)).transpose()?;
        let generated =
            truths.iter().zip(&team_gap.fits).map(|(truth, fit)| (truth, &fit.summaries[0]));
        let coverage = (source == Source::Simulated).then(|| Coverage::of(generated));

        let everyone = if source == Source::Simulated {
            clubs.iter().map(|club| club.1.clone()).collect()
        } else {
            Vec::new()
        };
        let league = Selection::new(&DataConfig { teams: everyone, ..config.data.clone() })?;
        let mut descriptive =
            vec![Descriptive::of_league(&Inspection::new(&season, &league, progress)?)?];
        let (mut networks, mut shapes) = (Vec::new(), Vec::new());
        for (name, first) in DESCRIBED {
            let index = clubs.iter().position(|club| club.0.name == name);
            let inspection =
                index.map(|at| Inspection::new(&season, &selections[at], progress)).transpose()?;
            descriptive.extend(Descriptive::of_club(first, name, inspection.as_ref())?);
            networks.extend(index.and_then(|at| Network::of_match(&clubs[at].1, &season.matches)));
            let club = CLUBS.iter().find(|club| club.name == name);
            shapes.extend(club.and_then(|club| Formation::find(club.formation)));
        }

        let truth = Truth::published(&Choice { table: Some(RECOVERY_TABLE), ..Choice::default() })?
            .remove(0);
        Ok(Self {
            source,
            clubs: clubs.iter().map(|club| club.0).collect(),
            has_inferred_positions,
            team_gap,
            in_play,
            coverage,
            descriptive,
            graphs: shapes.into_iter().map(|shape| Network::of_graph(shape, &graphs)).collect(),
            networks,
            recovery: Recovery::run(
                truth,
                SeasonSize::new(RECOVERY_PASSES, None)?,
                seasons,
                &config,
                progress,
            )?,
        })
    }
}

/// Each club's season, at its published size.
fn simulate(truths: &[Truth], config: &Config) -> Result<Season> {
    let mut season = Season::default();
    for (index, (truth, club)) in truths.iter().zip(&CLUBS).enumerate() {
        let mut truth = truth.clone();
        truth.config.data.graphs = config.data.graphs.clone();
        let (size, seed) = (SeasonSize::new(club.passes, None)?, config.sampler.seed.get() as u32);
        season.matches.extend(Simulation::new(&[truth], size, seed, index)?.matches);
    }
    Ok(season)
}
