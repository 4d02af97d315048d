//! What a model is: its submodels and blocks, and what follows from values of its parameters.

mod block;
mod column;
mod family;
mod hazard;
mod information;
mod layout;
mod parameters;
mod predictor;
mod spline;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

pub(crate) use block::CovarianceFactor;
pub use block::{Block, BlockValues, Covariance};
pub use column::{Column, Prior, Values};
pub use family::{Response, draw_choice, draw_success, logistic};
pub use hazard::{Hazard, Intervals};
pub use information::Information;
pub use layout::Layout;
pub use parameters::{Parameters, Place};
pub(crate) use predictor::Slot;
pub use predictor::{Basis, Predictor, Smooth, Varying};
pub use spline::{Binned, Spline};

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub submodels: Vec<Submodel>,
    pub blocks: Vec<Block>,
}

/// Outcomes of one family, and the terms that predict them.
///
/// Its own parameters, θ, are the predictor's and then the family's auxiliary ones.
#[derive(Clone, Debug)]
pub struct Submodel {
    /// An identifier, which starts the names of its columns in the draws.
    pub name: String,
    pub predictor: Predictor,
    pub response: Response,
}

impl Submodel {
    /// The length of θ.
    pub fn dim(&self) -> usize {
        self.predictor.dim() + self.response.auxiliaries()
    }

    /// The priors of its coefficients, and then of its auxiliary parameters.
    pub fn priors(&self) -> impl Iterator<Item = Prior> {
        let auxiliary = (0..self.response.auxiliaries()).map(|_| self.response.auxiliary_prior());
        self.predictor.columns.iter().map(|column| column.prior).chain(auxiliary)
    }

    /// What each entry of θ is, if this is the submodel at that index.
    pub fn places(&self, submodel: usize) -> Vec<Place> {
        let columns =
            (0..self.predictor.columns.len()).map(|column| Place::Coefficient { submodel, column });
        let effects = self.predictor.effect_runs().flat_map(|(block, term, levels)| {
            (0..levels).map(move |level| Place::Effect { block, term, level })
        });
        let auxiliary = (0..self.response.auxiliaries()).map(|index| {
            match self.response.positive_auxiliary() {
                Some(_) => Place::PositiveAuxiliary { submodel },
                None => Place::Auxiliary { submodel, index },
            }
        });
        columns.chain(effects).chain(auxiliary).collect()
    }

    /// The same terms on some of the observations, which must be in rising order.
    pub fn subset(&self, observations: &[usize]) -> Self {
        let rows: Vec<usize> =
            observations.iter().flat_map(|&one| self.response.rows_of(one)).collect();
        Self {
            name: self.name.clone(),
            predictor: self.predictor.subset(&rows),
            response: self.response.subset(observations),
        }
    }
}

impl Model {
    /// The linear predictor of each row of the submodel at this index.
    pub fn predictors(&self, submodel: usize, parameters: &Parameters) -> Vec<f64> {
        self.submodels[submodel].predictor.at(submodel, parameters)
    }

    /// The log-likelihood of each observation of the submodel at this index.
    pub fn log_likelihoods(&self, submodel: usize, parameters: &Parameters) -> Vec<f64> {
        let predictors = self.predictors(submodel, parameters);
        self.submodels[submodel]
            .response
            .log_likelihoods(predictors, &parameters.auxiliary[submodel])
    }

    /// New outcomes for the submodel at this index, as [`Response::draw`] lays them out.
    pub fn draw_outcomes(
        &self,
        submodel: usize,
        parameters: &Parameters,
        rng: &mut impl Rng,
    ) -> Vec<f64> {
        let predictors = self.predictors(submodel, parameters);
        self.submodels[submodel].response.draw(predictors, &parameters.auxiliary[submodel], rng)
    }

    /// The same rows and terms, with outcomes drawn given `parameters`. No time is censored.
    pub fn replicate(&self, parameters: &Parameters, rng: &mut impl Rng) -> Self {
        let mut replicate = self.clone();
        for (index, submodel) in replicate.submodels.iter_mut().enumerate() {
            submodel.response.set_outcomes(self.draw_outcomes(index, parameters, rng));
        }
        replicate
    }

    pub fn draw_prior(&self, rng: &mut impl Rng) -> Parameters {
        let mut parameters = Parameters::default();
        for submodel in &self.submodels {
            let draw = |prior: Prior| prior.mean + prior.sd * rng.sample::<f64, _>(StandardNormal);
            let mut values: Vec<f64> = submodel.priors().map(draw).collect();
            parameters.auxiliary.push(values.split_off(submodel.predictor.columns.len()));
            parameters.coefficients.push(values);
        }
        parameters.blocks = self.blocks.iter().map(|block| block.draw_prior(rng)).collect();
        parameters
    }

    /// The top-level priors: of the coefficients, the auxiliary parameters, the SDs and the
    /// correlation matrices. The effects' normal distribution counts as part of the model.
    pub fn log_prior(&self, parameters: &Parameters) -> f64 {
        let of_submodel = |(index, submodel): (usize, &Submodel)| -> f64 {
            let values = parameters.coefficients[index].iter().chain(&parameters.auxiliary[index]);
            submodel.priors().zip(values).map(|(prior, &value)| prior.log_density(value)).sum()
        };
        let of_blocks = self.blocks.iter().zip(&parameters.blocks);
        self.submodels.iter().enumerate().map(of_submodel).sum::<f64>()
            + of_blocks.map(|(block, values)| block.log_prior(values)).sum::<f64>()
    }

    /// The sets of submodels that share no block with the rest, and so have posteriors of their
    /// own. Each comes with the index in this model's point of each entry of its own.
    pub(crate) fn independent_parts(&self) -> Vec<(Self, Vec<usize>)> {
        let mut part_of: Vec<usize> = (0..self.submodels.len()).collect();
        let users = |block: usize| {
            let uses =
                move |one: &usize| self.submodels[*one].predictor.blocks().any(|b| b == block);
            (0..self.submodels.len()).filter(uses)
        };
        for block in 0..self.blocks.len() {
            let joined: Vec<usize> = users(block).map(|submodel| part_of[submodel]).collect();
            part_of
                .iter_mut()
                .filter(|part| joined.contains(part))
                .for_each(|part| *part = joined[0]);
        }
        let layout = Layout::of(self);
        let part = |part: usize| {
            let submodels: Vec<usize> =
                (0..part_of.len()).filter(|&i| part_of[i] == part).collect();
            let is_own = |&block: &usize| part_of[users(block).next().unwrap_or(0)] == part;
            let blocks: Vec<usize> = (0..self.blocks.len()).filter(is_own).collect();
            let mut model = Self {
                submodels: submodels.iter().map(|&i| self.submodels[i].clone()).collect(),
                blocks: blocks.iter().map(|&block| self.blocks[block].clone()).collect(),
            };
            for Submodel { predictor, .. } in &mut model.submodels {
                let varying = predictor.varying.iter_mut().map(|one| &mut one.block);
                for block in varying.chain(predictor.smooths.iter_mut().map(|one| &mut one.block)) {
                    *block = blocks.partition_point(|&other| other < *block);
                }
            }
            let hyper = |block: usize| layout.hyper[block].clone().map(|i| layout.latent_dim + i);
            let indices = (submodels.iter().flat_map(|&i| layout.coefficients[i].clone()))
                .chain(blocks.iter().flat_map(|&block| layout.effects[block].clone()))
                .chain(blocks.iter().flat_map(|&block| hyper(block)));
            (model, indices.collect())
        };
        (0..part_of.len()).filter(|one| part_of.contains(one)).map(part).collect()
    }
}

fn pick<T: Copy, C: FromIterator<T>>(values: &[T], indices: &[usize]) -> C {
    indices.iter().map(|&index| values[index]).collect()
}
