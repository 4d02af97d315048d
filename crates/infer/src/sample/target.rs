//! What `blocks` draws from: one independent part's posterior, on the effects' own scale.

use std::sync::Arc;

use rayon::prelude::*;

use crate::kernel::Evaluated;
use crate::laplace::Conditional;
use crate::native::Part;
use crate::{Density, NativeModel};

pub struct Target<'a> {
    pub part: &'a Part,
    pub central: Arc<Conditional>,
    other: Option<Other<'a>>,
}

/// Another density of the whole model, which is asked with the other parts held at their centre.
struct Other<'a> {
    density: &'a dyn Density,
    centre: Vec<f64>,
    /// What those parts add to it.
    offset: f64,
}

/// A point, with the joint log density there.
#[derive(Clone)]
pub struct State {
    pub at: Arc<Conditional>,
    pub whitened: Vec<f64>,
    pub latent: Vec<f64>,
    pub log_joint: f64,
    /// By the whitened values, if it was asked for.
    pub gradient: Vec<f64>,
}

/// The draws of one chain of one part.
#[derive(Default)]
pub struct Walk {
    /// Each draw's point, the log density of its raw point, and the share of its moves accepted.
    pub draws: Vec<(Vec<f64>, f64, f64)>,
    /// Of every joint proposal, if it made those.
    pub log_weights: Vec<f64>,
    /// The most iterations in a row that left the whitened values where they were.
    pub longest_stall: usize,
}

impl State {
    /// Of the whitened values and the hyperparameters.
    pub fn log_density(&self) -> f64 {
        self.log_joint + self.at.log_jacobian
    }
}

impl<'a> Target<'a> {
    pub fn new(model: &'a NativeModel, part: &'a Part, other: Option<&'a dyn Density>) -> Self {
        let mut target = Self { part, central: Arc::new(part.central()), other: None };
        if let Some(density) = other {
            let centre = model.metric().point(&vec![0.0; model.dim()]);
            let own = target.state::<false>(target.central.clone(), vec![0.0; part.latent_dim()]);
            let offset =
                model.log_density(&centre) - own.log_joint - part.log_jacobian(&own.at.factors);
            target.other = Some(Other { density, centre, offset });
        }
        target
    }

    /// Whether one factorisation is worth a thread of its own.
    pub fn is_large(&self) -> bool {
        self.part.latent_dim() > 400
    }

    /// At the slices' coordinates `u`.
    pub fn conditional(&self, u: &[f64]) -> Option<Arc<Conditional>> {
        match u {
            [] => Some(self.central.clone()),
            _ => self.part.conditional(self.part.slices.point(u)).map(Arc::new),
        }
    }

    pub fn state<const GRADIENT: bool>(&self, at: Arc<Conditional>, whitened: Vec<f64>) -> State {
        self.states::<GRADIENT>(vec![(at, whitened)]).remove(0)
    }

    pub fn states<const GRADIENT: bool>(
        &self,
        points: Vec<(Arc<Conditional>, Vec<f64>)>,
    ) -> Vec<State> {
        let Part { joint, expansion, .. } = self.part;
        let latents: Vec<Vec<f64>> =
            points.iter().map(|(at, whitened)| expansion.latent(at, whitened)).collect();
        let pairs = points.iter().map(|point| &*point.0).zip(&latents);
        let values: Vec<Evaluated> = match &self.other {
            Some(other) => {
                let pairs: Vec<_> = pairs.collect();
                pairs
                    .into_par_iter()
                    .map(|(at, latent)| self.ask::<GRADIENT>(other, at, latent))
                    .collect()
            }
            None => {
                let mut values = joint.log_likelihoods::<GRADIENT>(&latents);
                values
                    .iter_mut()
                    .zip(pairs)
                    .for_each(|(value, (at, latent))| joint.add_priors(value, latent, &at.factors));
                values
            }
        };
        let state =
            |(((at, whitened), latent), (value, gradient)): (((Arc<_>, _), _), Evaluated)| State {
                gradient: if GRADIENT {
                    expansion.whiten_gradient(&at, &gradient)
                } else {
                    Vec::new()
                },
                log_joint: if value.is_finite() { value } else { f64::NEG_INFINITY },
                at,
                whitened,
                latent,
            };
        points.into_iter().zip(latents).zip(values).map(state).collect()
    }

    fn ask<const GRADIENT: bool>(
        &self,
        other: &Other,
        at: &Conditional,
        latent: &[f64],
    ) -> Evaluated {
        let (mut own, mut whole) = ([latent, &at.hyper].concat(), other.centre.clone());
        self.part.to_raw(&mut own, &at.factors);
        self.part.scatter(&own, &mut whole);
        let excess = other.offset + self.part.log_jacobian(&at.factors);
        if !GRADIENT {
            return (other.density.log_density(&whole) - excess, Vec::new());
        }
        let (mut by_raw, mut by_latent) = (vec![0.0; whole.len()], vec![0.0; latent.len()]);
        let value = other.density.log_density_gradient(&whole, &mut by_raw);
        for (i, j, slope) in self.part.raw_by_latent(&at.factors) {
            by_latent[j] += slope * by_raw[self.part.indices[i]];
        }
        (value - excess, by_latent)
    }

    /// An entry of [`Walk::draws`].
    pub fn draw(&self, state: &State, accepted: f64) -> (Vec<f64>, f64, f64) {
        let log_density = state.log_joint + self.part.log_jacobian(&state.at.factors);
        ([&state.latent[..], &state.at.hyper].concat(), log_density, accepted)
    }
}
