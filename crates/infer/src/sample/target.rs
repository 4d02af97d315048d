//! What `blocks` draws from: one independent part's posterior, on the effects' own scale.

use std::array::from_fn;

use rayon::prelude::*;

use crate::kernel::Evaluated;
use crate::lanes::{Lanes, lane};
use crate::laplace::LatentPrior;
use crate::monitor::Monitor;
use crate::native::Part;
use crate::{Density, NativeModel, Result};

#[derive(Clone)]
pub struct Target<'a> {
    pub part: &'a Part,
    other: Option<Other<'a>>,
}

/// Another density of the whole model, which is asked with the other parts held at their centre.
#[derive(Clone)]
struct Other<'a> {
    density: &'a dyn Density,
    centre: Vec<f64>,
    /// What those parts add to it.
    offset: f64,
}

#[derive(Clone)]
pub struct Draw {
    pub point: Vec<f64>,
    /// Of its raw point.
    pub log_density: f64,
    pub accepted: bool,
}

/// One chain of one part, so far.
#[derive(Default)]
pub struct Walk {
    /// Those that have not been handed on.
    pub draws: Vec<Draw>,
    /// Of all its draws.
    pub length: usize,
    pub accepted: usize,
    /// Of every joint proposal, if it made those.
    pub log_weights: Vec<f64>,
    /// Its sweeps have met a place that their paths do not suit.
    pub has_stalled: bool,
}

impl Walk {
    pub fn push(&mut self, draw: Draw) {
        self.length += 1;
        self.accepted += usize::from(draw.accepted);
        self.draws.push(draw);
    }
}

/// Some chains of one part, which can go on from where they are.
pub trait Walker: Send {
    /// Until each has this many draws.
    fn walk_to(&mut self, length: usize, monitor: &dyn Monitor) -> Result<()>;
    fn walks(&mut self) -> &mut [Walk];
}

impl<'a> Target<'a> {
    pub fn new(model: &'a NativeModel, part: &'a Part, other: Option<&'a dyn Density>) -> Self {
        let mut target = Self { part, other: None };
        if let Some(density) = other {
            let (centre, at) = (model.metric().point(&vec![0.0; model.dim()]), part.central::<1>());
            let latent = part.expansion.latent(&at, &vec![[0.0]; part.latent_dim()]);
            let ([own], _) = target.log_joint::<1, false>(&at.prior, &latent);
            let offset = model.log_density(&centre) - own - part.log_jacobian(&at.prior.factors[0]);
            target.other = Some(Other { density, centre, offset });
        }
        target
    }

    /// The joint log density, and its gradient by the latent values.
    pub fn log_joint<const L: usize, const GRADIENT: bool>(
        &self,
        prior: &LatentPrior<L>,
        latent: &[Lanes<L>],
    ) -> Evaluated<L> {
        let joint = &self.part.joint;
        let (values, gradient) = match &self.other {
            Some(other) => {
                let ask = |i| self.ask::<L, GRADIENT>(other, prior, lane(latent, i), i);
                let each: Vec<Evaluated<1>> = (0..L).into_par_iter().map(ask).collect();
                let slopes = (0..each[0].1.len()).map(|j| from_fn(|i| each[i].1[j][0]));
                (from_fn(|i| each[i].0[0]), slopes.collect())
            }
            None => {
                let mut evaluated = joint.log_likelihood::<L, GRADIENT>(latent);
                prior.add_to(joint, latent, &mut evaluated);
                evaluated
            }
        };
        (values.map(|x| if x.is_finite() { x } else { f64::NEG_INFINITY }), gradient)
    }

    fn ask<const L: usize, const GRADIENT: bool>(
        &self,
        other: &Other,
        prior: &LatentPrior<L>,
        latent: Vec<f64>,
        lane: usize,
    ) -> Evaluated<1> {
        let (factors, mut whole) = (&prior.factors[lane], other.centre.clone());
        let mut own = [&latent[..], &prior.hyper[lane]].concat();
        self.part.to_raw(&mut own, factors);
        self.part.scatter(&own, &mut whole);
        let excess = other.offset + self.part.log_jacobian(factors);
        if !GRADIENT {
            return ([other.density.log_density(&whole) - excess], Vec::new());
        }
        let (mut by_raw, mut by_latent) = (vec![0.0; whole.len()], vec![[0.0]; latent.len()]);
        let value = other.density.log_density_gradient(&whole, &mut by_raw);
        for (i, j, slope) in self.part.raw_by_latent(factors) {
            by_latent[j][0] += slope * by_raw[self.part.indices[i]];
        }
        ([value - excess], by_latent)
    }

    /// The point in one lane, as just accepted.
    pub fn draw<const L: usize>(
        &self,
        prior: &LatentPrior<L>,
        latent: &[Lanes<L>],
        log_joint: Lanes<L>,
        lane: usize,
    ) -> Draw {
        let latent = latent.iter().map(|lanes| lanes[lane]);
        Draw {
            point: latent.chain(prior.hyper[lane].iter().copied()).collect(),
            log_density: log_joint[lane] + self.part.log_jacobian(&prior.factors[lane]),
            accepted: true,
        }
    }
}
