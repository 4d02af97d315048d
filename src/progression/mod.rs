//! Ball progression: an absorbing Markov chain over passes, carries and shots (Yam, 2019), and
//! what each player adds to the probability that a possession ends in a goal.
//!
//! ```
//! use passflow::progression::{Measure, Progression};
//!
//! let config = passflow::config::Config::read("config.toml".as_ref())?;
//! let progression = Progression::of(&config, &Default::default())?;
//! let best = progression.players[0].per_90(Measure::All);
//! assert!(best.lower < best.value && best.value < best.upper);
//! # anyhow::Ok(())
//! ```

mod chain;
mod ledger;
mod listing;
mod matrices;
mod possessions;
mod ratings;
mod settings;
mod solve;
mod squads;
mod states;
mod stored;
mod zones;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

pub use chain::{Chain, History, Node, Sample, Step, Tally};
pub use ledger::{Account, Appearance, Measure, Split};
pub use listing::Listing;
pub use matrices::Matrices;
pub use possessions::{Action, Play, Possession, possessions};
pub use ratings::Rating;
pub use settings::{Memory, ProgressionConfig};
pub use solve::{HISTORY_SHRINKAGE, PRIOR_POSSESSIONS, Values};
pub use squads::{ELEVENS, GROUPS, Role, best_eleven, ranked, top_five};
pub use states::{Guess, States};
pub use stored::CHAIN_FILE;
pub use zones::{Grid, Zone, Zones};

use crate::events::{self, Match, Omission, Omitted, Provider, Season};
use crate::fault;
use crate::lookup::team_named;
use crate::posterior::Interval;
use crate::progress::Progress;
use crate::rows::{DataConfig, MatchFilter, mixed_providers, wrong_score};

/// Ten matches. With less data, the default is a third of the most that anyone played.
const MIN_MINUTES: f64 = 900.0;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uncertain {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Uncertain {
    fn new(value: f64, draws: Vec<f64>) -> Self {
        let Interval { lower, upper, .. } = Interval::of(draws);
        Self { value, lower, upper }
    }

    /// `factor` is positive.
    pub fn times(self, factor: f64) -> Self {
        Self { value: factor * self.value, lower: factor * self.lower, upper: factor * self.upper }
    }
}

/// How well a chain foretells, at each action, whether its possession ends in a goal.
#[derive(Clone, Copy, Debug)]
pub struct Score {
    pub matches: usize,
    pub log_loss: f64,
    pub brier: f64,
}

/// A chain, and some matches rated with it.
pub struct Progression {
    pub chain: Chain,
    pub values: Values,
    /// The simple chain's values, if `chain` remembers more.
    simple_values: Option<Values>,
    pub matches: Vec<Match>,
    /// Each match's.
    pub possessions: Vec<Vec<Possession>>,
    /// Of the teams asked for, best first. Ranks are among all teams' players.
    pub players: Vec<Rating>,
    pub teams: Vec<Rating>,
    pub min_minutes: f64,
    /// What the data lacks, and what was done about it.
    pub notes: Vec<String>,
}

/// A chain that was saved, or the zones of one to fit.
enum Plan {
    Saved(Chain),
    Fit(Zones),
}

impl Plan {
    fn new(config: &ProgressionConfig) -> Result<Self> {
        Ok(match (&config.chain, &config.zones, config.grid) {
            (Some(path), ..) => Self::Saved(Chain::read(path)?),
            (None, Some(_), Some(_)) => {
                bail!(fault!("both `zones` and `grid` are set"; "keep one"))
            }
            (None, Some(path), None) => Self::Fit(Zones::read(path)?),
            (None, None, grid) => Self::Fit(grid.map_or_else(Zones::standard, Zones::of_grid)),
        })
    }
}

impl Progression {
    /// Reads the data, fits a chain unless a saved one is named, and rates the matches. The chain
    /// sees each match that the filters keep for either team, and a team is rated on its own.
    pub fn read(
        data: &DataConfig,
        config: &ProgressionConfig,
        seed: u32,
        progress: &Progress,
    ) -> Result<Self> {
        let (plan, filter) = (Plan::new(config)?, MatchFilter::new(data)?);
        let season = events::read_unhashed(data, progress)?;
        let Season { matches, omissions, .. } = season;
        let shown = teams_named(&data.teams, &matches)?;
        let sides = filter.sides(&matches, &shown)?;
        let (matches, sides): (Vec<Match>, Vec<[bool; 2]>) =
            matches.into_iter().zip(sides).filter(|(_, sides)| sides.contains(&true)).unzip();
        let _spinner = progress.spinner("rating");
        let possessions: Vec<Vec<Possession>> = matches.par_iter().map(possessions).collect();
        ensure!(
            possessions.iter().any(|of_match| !of_match.is_empty()),
            fault!(
                "the data has no passes, carries or shots";
                "`passflow inspect` shows what was read"
            )
        );
        let chain = chain_for(plan, config, &matches, &possessions)?;
        warn_of_misfits(&chain, &matches, progress);

        let draws = config.draws.get();
        let values = chain.solve(draws, seed)?;
        let simple = (chain.memory != Memory::Simple).then(|| chain.simple().solve(draws, seed));
        let [players, teams] = ledger::accounts(&matches, &sides, &possessions, &chain, &values);
        let most_minutes = players.iter().map(Account::minutes).fold(0.0, f64::max);
        let min_minutes = config
            .min_minutes
            .map_or((most_minutes / 3.0).floor().min(MIN_MINUTES), |minutes| minutes.get() as f64);
        let [players, teams] = [(players, min_minutes), (teams, min_minutes.min(most_minutes))]
            .map(|(accounts, min_minutes)| {
                let mut ratings = ratings::rate(accounts, &values, min_minutes, seed);
                ratings.retain(|one| shown.is_empty() || shown.contains(&one.account.team));
                ratings
            });
        let (notes, simple_values) = (notes(&chain, &matches, &omissions), simple.transpose()?);
        Ok(Self {
            chain,
            values,
            simple_values,
            matches,
            possessions,
            players,
            teams,
            min_minutes,
            notes,
        })
    }

    /// Each state's values in the simple chain.
    pub fn state_values(&self) -> &Values {
        self.simple_values.as_ref().unwrap_or(&self.values)
    }

    /// The score on the matches to which the chain was not fitted, if there are any.
    pub fn held_out_score(&self) -> Option<Score> {
        let (mut matches, mut actions, mut log_loss, mut brier) = (0, 0.0, 0.0, 0.0);
        for (game, possessions) in self.matches.iter().zip(&self.possessions) {
            let is_it =
                |tally: &Tally| tally.id == game.id && tally.provider == game.provider.name();
            if self.chain.tallies().iter().any(is_it) {
                continue;
            }
            matches += 1;
            for possession in possessions {
                for [from, _] in self.chain.walk(possession) {
                    let p_goal = self.values.p_goal[from as usize].value;
                    let miss = if possession.scored { 1.0 - p_goal } else { p_goal };
                    log_loss -= (-miss).ln_1p();
                    brier += miss * miss;
                    actions += 1.0;
                }
            }
        }
        (actions > 0.0).then(|| Score {
            matches,
            log_loss: log_loss / actions,
            brier: brier / actions,
        })
    }
}

fn teams_named(wanted: &[String], matches: &[Match]) -> Result<Vec<String>> {
    let mut names: Vec<&str> =
        matches.iter().flat_map(|game| &game.teams).map(|team| &*team.name).collect();
    names.sort_unstable();
    names.dedup();
    wanted.iter().map(|wanted| team_named(wanted, &names).map(str::to_owned)).collect()
}

fn lacks_pressure(game: &Match) -> bool {
    game.events.iter().all(|event| event.under_pressure.is_none())
}

fn chain_for(
    plan: Plan,
    config: &ProgressionConfig,
    matches: &[Match],
    possessions: &[Vec<Possession>],
) -> Result<Chain> {
    match (plan, matches.iter().find(|game| lacks_pressure(game))) {
        (Plan::Saved(chain), Some(game)) if chain.states.pressure => bail!(fault!(
            "the saved chain tells pressed from free, and {} does not record pressure", game.source;
            "fit the chain with --no-pressure, or on data from the same provider"
        )),
        (Plan::Saved(chain), _) => Ok(chain),
        (Plan::Fit(zones), unflagged) => {
            let samples = matches.iter().zip(possessions).map(|(game, possessions)| Sample {
                id: &game.id,
                provider: game.provider.name(),
                possessions,
            });
            let states = States { zones, pressure: config.pressure && unflagged.is_none() };
            Ok(Chain::count(states, config.memory, &samples.collect::<Vec<_>>()))
        }
    }
}

fn warn_of_misfits(chain: &Chain, matches: &[Match], progress: &Progress) {
    for game in matches.iter().filter(|game| !game.score_is_sound()) {
        progress.warn(&format!("{}; it is rated on its events", wrong_score(game)));
    }
    let is_known =
        |provider: Provider| chain.tallies().iter().any(|one| one.provider == provider.name());
    if let Some(game) = matches.iter().find(|game| !is_known(game.provider)) {
        let own: Vec<&str> =
            Provider::ALL.iter().filter(|&&one| is_known(one)).map(|one| one.phrase()).collect();
        progress.warn(&format!(
            "the chain was not fitted to {}, but to {}, and providers define actions differently",
            game.provider.phrase(),
            own.join(" and ")
        ));
    }
}

fn notes(chain: &Chain, matches: &[Match], omissions: &[Omission]) -> Vec<String> {
    let share = |lacks: fn(&Match) -> bool| match matches.iter().filter(|game| lacks(game)).count()
    {
        0 => None,
        count if count == matches.len() => Some("The data".to_owned()),
        count => Some(format!("In {count} of {} matches, the data", matches.len())),
    };
    let states = chain.states.count();
    let has_inferred =
        |game: &Match| game.stints.iter().flatten().any(|one| one.positions_inferred);
    let notes = [
        share(lacks_pressure)
            .map(|data| format!("{data} has no pressure flag, so the chain has {states} states.")),
        share(possessions::lacks_carries)
            .map(|data| format!("{data} records few carries or none, so they are inferred.")),
        share(has_inferred).map(|data| format!("{data} lacks positions, so they are inferred.")),
        Omitted::BadFile.line(omissions).map(|line| format!("The ratings lack {line}.")),
        mixed_providers(matches.iter().map(|game| game.provider)),
    ];
    notes.into_iter().flatten().collect()
}
