//! The stages below the config, run with their parts of it.

use anyhow::Result;

use super::{Config, DataConfig, Effects, MOST_USED, Pooling, Preset, RarePositions, WrongScores};
use crate::events::Season;
use crate::progress::Progress;
use crate::progression::Progression;
use crate::rows::{Dataset, LEAGUE, Selection, TeamRows, load};

impl Config {
    /// The `[data]` table, with the preset's choice for each key that it leaves open.
    pub fn data_settings(&self) -> DataConfig {
        let mut data = self.data.clone();
        if self.model.preset == Preset::Paper {
            // A player's effect needs all his matches.
            let formation = if self.model.effects == Effects::Player { "any" } else { MOST_USED };
            data.formation.get_or_insert(formation.to_owned());
            data.rare_positions.get_or_insert(RarePositions::Keep);
            data.wrong_scores.get_or_insert(WrongScores::Drop);
        }
        data.rare_positions.get_or_insert_default();
        data.wrong_scores.get_or_insert_default();
        data
    }
}

impl Dataset {
    /// Reads the config's data, and makes the rows that its model needs.
    pub fn read(config: &Config, progress: &Progress) -> Result<Self> {
        load(&config.data_settings(), config.model.rules(), progress)
    }

    /// The same for matches that are already read.
    pub fn of(season: Season, config: &Config, progress: &Progress) -> Result<Self> {
        Self::select(
            season,
            &Selection::new(&config.data_settings())?,
            config.model.rules(),
            progress,
        )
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
