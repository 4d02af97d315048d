//! The stages below the config, run with their parts of it.

use anyhow::Result;

use super::{Config, Pooling};
use crate::events::Season;
use crate::progress::Progress;
use crate::progression::Progression;
use crate::rows::{Dataset, LEAGUE, Selection, TeamRows, load};

impl Dataset {
    /// Reads the config's data, and makes the rows that its model needs.
    pub fn read(config: &Config, progress: &Progress) -> Result<Self> {
        load(&config.data, config.model.rules(), progress)
    }

    /// The same for matches that are already read.
    pub fn of(season: Season, config: &Config, progress: &Progress) -> Result<Self> {
        Self::select(season, &Selection::new(&config.data)?, config.model.rules(), progress)
    }

    /// The name of each fit that the config asks for, and its teams.
    pub fn fits(&self, config: &Config) -> Vec<(&str, &[TeamRows])> {
        match config.model.pooling {
            Pooling::League => vec![(LEAGUE, &self.teams)],
            Pooling::Team => self.teams.chunks(1).map(|one| (&*one[0].team, one)).collect(),
        }
    }
}

impl Progression {
    /// Reads the config's data, fits a chain to all of it unless a saved one is named, and rates it.
    pub fn of(config: &Config, progress: &Progress) -> Result<Self> {
        Self::read(&config.data, &config.progression, config.sampler.seed.get() as u32, progress)
    }
}
