//! A module's predictor in a situation that need not be among its rows.

use std::hash::{Hash, Hasher};

use anyhow::Result;

use super::{Design, Frozen, Situation};
use crate::infer::model::{Parameters, Place};
use crate::infer::random_stream;

/// A weighted sum of parameters.
#[derive(Clone, Debug, Default)]
pub struct Row {
    /// None has a weight of 0.
    pub terms: Vec<(Place, f64)>,
    new_levels: Vec<NewLevel>,
}

/// A level that the fit has not seen.
#[derive(Clone, Debug)]
struct NewLevel {
    block: usize,
    /// Its own random stream, so that it has the same effects in every row.
    stream: usize,
    /// The block's terms that the row has, and their weights.
    terms: Vec<(usize, f64)>,
}

impl Row {
    pub fn new(terms: Vec<(Place, f64)>) -> Self {
        Self { terms, new_levels: Vec::new() }
    }

    /// The indices of the columns that are not 0 in it.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.terms.iter().filter_map(|term| {
            if let Place::Coefficient { column, .. } = term.0 { Some(column) } else { None }
        })
    }

    /// Without any level that the fit has not seen.
    pub fn fitted(&self, parameters: &Parameters) -> f64 {
        self.terms.iter().map(|&(place, weight)| weight * parameters.get(place)).sum()
    }

    /// A level that the fit has not seen is drawn from its population. One `seed` gives it the same
    /// effects in every row and module.
    pub fn predictor(&self, parameters: &Parameters, seed: u32) -> f64 {
        let of_level = |NewLevel { block, stream, terms }: &NewLevel| -> f64 {
            let effects = parameters.blocks[*block].draw_level(&mut random_stream(seed, *stream));
            terms.iter().map(|&(term, weight)| weight * effects[term]).sum()
        };
        self.fitted(parameters) + self.new_levels.iter().map(of_level).sum::<f64>()
    }
}

impl Design {
    /// The row that the module at this index would have in `situation`, with some values replaced.
    pub fn row<'a>(
        &self,
        module: usize,
        situation: &Situation<'a>,
        frozen: &Frozen<'a>,
    ) -> Result<Row> {
        let (formula, rows, mut row) =
            (&self.modules[module].formula, [*situation], Row::default());
        let mut number = |block: usize, level: super::Level| {
            self.blocks[block].levels.index_of(&level).unwrap_or_else(|| {
                let mut hasher = rustc_hash::FxHasher::default();
                (&self.teams[0], block, &level.key).hash(&mut hasher);
                row.new_levels.push(NewLevel {
                    block,
                    stream: hasher.finish() as usize,
                    terms: Vec::new(),
                });
                u32::MAX
            })
        };
        let predictor =
            formula.predictor(&rows, &formula.code(&rows, frozen)?, frozen, &mut number)?;
        for (place, weight) in predictor.terms_of(module, 0) {
            let is_new =
                |block: usize| row.new_levels.iter().position(|level| level.block == block);
            match place {
                Place::Effect { block, term, .. } if let Some(new) = is_new(block) => {
                    row.new_levels[new].terms.push((term, weight))
                }
                _ => row.terms.push((place, weight)),
            }
        }
        Ok(row)
    }
}
