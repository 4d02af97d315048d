//! Values of a model's parameters, and their columns in the draws.

use faer::{Mat, Side};

use super::{BlockValues, Model};
use crate::posterior::Draws;
use crate::{Error, Result};

/// One value of every parameter.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// For each submodel.
    pub coefficients: Vec<Vec<f64>>,
    /// For each submodel, its family's own, on the log scale.
    pub auxiliary: Vec<Vec<f64>>,
    pub blocks: Vec<BlockValues>,
}

/// One number of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Coefficient {
        submodel: usize,
        column: usize,
    },
    /// A log hazard ratio.
    Auxiliary {
        submodel: usize,
        index: usize,
    },
    /// A shape or a residual SD: the exp of the one auxiliary parameter.
    PositiveAuxiliary {
        submodel: usize,
    },
    Effect {
        block: usize,
        term: usize,
        level: usize,
    },
    Sd {
        block: usize,
        term: usize,
    },
    Correlation {
        block: usize,
        terms: [usize; 2],
    },
}

impl Parameters {
    pub fn get(&self, place: Place) -> f64 {
        match place {
            Place::Coefficient { submodel, column } => self.coefficients[submodel][column],
            Place::Auxiliary { submodel, index } => self.auxiliary[submodel][index],
            Place::PositiveAuxiliary { submodel } => self.auxiliary[submodel][0].exp(),
            Place::Effect { block, term, level } => self.blocks[block].effects[term][level],
            Place::Sd { block, term } => self.blocks[block].sd[term],
            Place::Correlation { block, terms: [a, b] } => self.blocks[block].correlation(a, b),
        }
    }

    /// In the order of [`Layout`](super::Layout).
    pub fn point(&self) -> Vec<f64> {
        let own =
            self.coefficients.iter().zip(&self.auxiliary).flat_map(|(a, b)| a.iter().chain(b));
        let effects = self.blocks.iter().flat_map(|block| block.effects.iter().flatten());
        own.chain(effects).copied().chain(self.blocks.iter().flat_map(BlockValues::hyper)).collect()
    }
}

impl Model {
    /// Every column of its draws. Matrices are whole, and run column by column, as in Stan's files.
    pub fn places(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for (submodel, own) in self.submodels.iter().enumerate() {
            places.extend(
                own.places(submodel)
                    .into_iter()
                    .filter(|place| !matches!(place, Place::Effect { .. })),
            );
        }
        for (block, own) in self.blocks.iter().enumerate() {
            let grid = |rows: usize, columns: usize| {
                (0..columns).flat_map(move |column| (0..rows).map(move |row| (row, column)))
            };
            places.extend(grid(own.levels, own.terms).map(|(level, term)| Place::Effect {
                block,
                term,
                level,
            }));
            places.extend((0..own.sd_rates.len()).map(|term| Place::Sd { block, term }));
            let side = own.correlated_terms();
            places
                .extend(grid(side, side).map(|(a, b)| Place::Correlation { block, terms: [a, b] }));
        }
        places
    }

    /// The name of a place's column, as Stan spells it.
    pub fn column_name(&self, place: Place) -> String {
        let (of_submodel, of_block) =
            (|i: usize| &self.submodels[i].name, |i: usize| &self.blocks[i].name);
        match place {
            Place::Coefficient { submodel, column } => {
                format!("{}_coef.{}", of_submodel(submodel), column + 1)
            }
            Place::Auxiliary { submodel, index } => {
                format!("{}_log_hazard_ratio.{}", of_submodel(submodel), index + 1)
            }
            Place::PositiveAuxiliary { submodel } => {
                let name = self.submodels[submodel].response.positive_auxiliary();
                format!("{}_{}", of_submodel(submodel), name.unwrap_or_default())
            }
            Place::Effect { block, term, level } => {
                format!("{}.{}.{}", of_block(block), level + 1, term + 1)
            }
            Place::Sd { block, term } => format!("{}_sd.{}", of_block(block), term + 1),
            Place::Correlation { block, terms: [a, b] } => {
                format!("{}_cor.{}.{}", of_block(block), a + 1, b + 1)
            }
        }
    }

    /// The parameters that have these values. The rest are 0.
    pub fn parameters_from(
        &self,
        values: impl IntoIterator<Item = (Place, f64)>,
    ) -> Result<Parameters> {
        let zeros = |count: fn(&super::Submodel) -> usize| {
            self.submodels.iter().map(|submodel| vec![0.0; count(submodel)]).collect()
        };
        let blocks = self.blocks.iter().map(|block| BlockValues {
            effects: vec![vec![0.0; block.levels]; block.terms],
            sd: vec![0.0; block.sd_rates.len()],
            cor_chol: Vec::new(),
        });
        let mut parameters = Parameters {
            coefficients: zeros(|submodel| submodel.predictor.columns.len()),
            auxiliary: zeros(|submodel| submodel.response.auxiliaries()),
            blocks: blocks.collect(),
        };
        let sides = self.blocks.iter().map(|block| block.correlated_terms());
        let mut correlations: Vec<Mat<f64>> = sides.map(|side| Mat::identity(side, side)).collect();
        for (place, value) in values {
            match place {
                Place::Coefficient { submodel, column } => {
                    parameters.coefficients[submodel][column] = value
                }
                Place::Auxiliary { submodel, index } => {
                    parameters.auxiliary[submodel][index] = value
                }
                Place::PositiveAuxiliary { submodel } => {
                    parameters.auxiliary[submodel][0] = value.ln()
                }
                Place::Effect { block, term, level } => {
                    parameters.blocks[block].effects[term][level] = value
                }
                Place::Sd { block, term } => parameters.blocks[block].sd[term] = value,
                Place::Correlation { block, terms: [a, b] } => {
                    correlations[block][(a.max(b), a.min(b))] = value
                }
            }
        }
        for (block, matrix) in
            parameters.blocks.iter_mut().zip(correlations).filter(|one| one.1.nrows() > 0)
        {
            let root = matrix.llt(Side::Lower).map_err(|_| Error::ImpossibleCorrelations)?;
            let row = |i: usize| (0..=i).map(|j| root.L()[(i, j)]).collect();
            block.cor_chol = (0..matrix.nrows()).map(row).collect();
        }
        Ok(parameters)
    }

    /// A function from a row of `draws` to the parameters there.
    pub fn reader(
        &self,
        draws: &Draws,
    ) -> Result<impl Fn(&[f64]) -> Result<Parameters> + Sync + use<'_>> {
        let mut places = self.places();
        places.retain(|place| !matches!(place, Place::Correlation { terms: [a, b], .. } if a >= b));
        let located =
            places.into_iter().map(|place| Ok((place, draws.index_of(&self.column_name(place))?)));
        let located: Vec<(Place, usize)> = located.collect::<Result<_>>()?;
        Ok(move |row: &[f64]| {
            self.parameters_from(located.iter().map(|&(place, at)| (place, row[at])))
        })
    }

    /// The parameters at `count` draws, or at all if there are fewer, spread evenly over the chains.
    pub fn parameters(&self, draws: &Draws, count: usize) -> Result<Vec<Parameters>> {
        draws.spread(count).into_iter().map(self.reader(draws)?).collect()
    }
}
