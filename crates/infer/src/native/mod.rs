//! A model's own density, on the same unconstrained parameters as its Stan program.
//!
//! A *raw* point is laid out as [`Layout`] says, with raw effects in place of the effects.

mod centring;
mod metric;
mod part;

use rayon::prelude::*;

pub use metric::Metric;
pub(crate) use part::Part;

use crate::Result;
use crate::lanes::WIDE;
use crate::laplace::LatentPrior;
use crate::model::{Layout, Model, Parameters};
use crate::monitor::Monitor;

/// A log density on unconstrained parameters. It is −∞ wherever it cannot be computed.
pub trait Density: Sync {
    fn dim(&self) -> usize;
    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64>;
    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64;

    fn log_density(&self, point: &[f64]) -> f64 {
        self.log_densities(&[point.to_vec()])[0]
    }
}

pub struct NativeModel {
    pub model: Model,
    pub layout: Layout,
    pub(crate) parts: Vec<Part>,
}

fn or_zero_density(log_density: f64) -> f64 {
    if log_density.is_finite() { log_density } else { f64::NEG_INFINITY }
}

impl NativeModel {
    /// Groups the rows, finds the mode and expands the likelihood about it.
    pub fn new(model: Model) -> Result<Self> {
        Self::watched(model, &())
    }

    /// The same, with a monitor. The number of its steps is not known beforehand.
    pub fn watched(model: Model, monitor: &dyn Monitor) -> Result<Self> {
        let parts = model.independent_parts().into_par_iter();
        let parts =
            parts.map(|(own, indices)| Part::new(own, indices, monitor)).collect::<Result<_>>()?;
        Ok(Self { layout: Layout::of(&model), model, parts })
    }

    /// What the data say about each of a block's effects, term by term. It defines the raw effects.
    pub fn information(&self, block: usize) -> Vec<f64> {
        let mut whole = vec![0.0; self.layout.dim];
        self.parts.iter().for_each(|part| part.scatter(&part.expansion.information, &mut whole));
        whole[self.layout.effects[block].clone()].to_vec()
    }

    pub fn metric(&self) -> Metric<'_> {
        Metric::new(self)
    }

    fn convert(&self, mut whole: Vec<f64>, step: impl Fn(&Part, &mut [f64])) -> Vec<f64> {
        for part in &self.parts {
            let mut own = part.gather(&whole);
            step(part, &mut own);
            part.scatter(&own, &mut whole);
        }
        whole
    }

    /// A raw point, from one of effects.
    pub fn to_raw(&self, point: Vec<f64>) -> Vec<f64> {
        self.convert(point, |part, own| part.to_raw(own, &part.factors_at(own)))
    }

    /// A point of effects, from a raw one.
    pub fn to_effects(&self, raw: Vec<f64>) -> Vec<f64> {
        self.convert(raw, |part, own| _ = part.to_effects(own, &part.factors_at(own)))
    }

    pub fn parameters_at(&self, raw: &[f64]) -> Parameters {
        self.layout.parameters(&self.model, &self.to_effects(raw.to_vec()))
    }

    /// The log density less the log-likelihood.
    pub fn log_prior(&self, parameters: &Parameters) -> f64 {
        let whole = parameters.point();
        let of_part = |part: &Part| {
            let point = part.gather(&whole);
            let prior = LatentPrior::new(&part.joint, [point[part.latent_dim()..].to_vec()]);
            let mut total = ([0.0], Vec::new());
            prior.add_to(&part.joint, point.as_chunks().0, &mut total);
            total.0[0] + part.log_jacobian(&prior.factors[0])
        };
        self.parts.iter().map(of_part).sum()
    }
}

impl Density for NativeModel {
    fn dim(&self) -> usize {
        self.layout.dim
    }

    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64> {
        let mut densities = vec![0.0; points.len()];
        for part in &self.parts {
            let unpack = |(raw, density): (&Vec<f64>, &mut f64)| {
                let mut point = part.gather(raw);
                let factors = part.factors_at(&point);
                *density += part.to_effects(&mut point, &factors).1
                    + part.joint.coefficient_log_prior(&point, &mut []);
                point
            };
            let own: Vec<Vec<f64>> = points.iter().zip(&mut densities).map(unpack).collect();
            for (few, densities) in own.chunks(WIDE).zip(densities.chunks_mut(WIDE)) {
                let lanes = (0..part.latent_dim())
                    .map(|i| std::array::from_fn(|lane| few[lane % few.len()][i]));
                let (values, _) =
                    part.joint.log_likelihood::<WIDE, false>(&lanes.collect::<Vec<_>>());
                densities.iter_mut().zip(values).for_each(|(density, value)| *density += value);
            }
        }
        densities.into_iter().map(or_zero_density).collect()
    }

    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let of_part = |part: &Part| {
            let (density, own) = part.gradient(&part.gather(point));
            part.scatter(&own, gradient);
            density
        };
        or_zero_density(self.parts.iter().map(of_part).sum())
    }
}
