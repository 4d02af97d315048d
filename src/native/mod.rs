//! passflow's own density, on the same unconstrained parameters as the Stan program.
//!
//! They are, in order: each module's raw coefficients, the raw effects, the effects' log SDs and
//! their unconstrained correlations.

mod columns;
mod covariance;
mod effects;
mod expansion;
mod kernel;
mod lanes;
mod tables;

use std::f64::consts::TAU;
use std::ops::Range;

use anyhow::Result;
use faer::Col;

pub use expansion::{CoefficientMap, EffectEvidence};

use crate::design::{Design, Module};
use crate::sample::{Approximation, Density};
use covariance::CovariancePrior;
use effects::Conditional;
use tables::Tables;

pub struct NativeModel {
    modules: Vec<NativeModule>,
    evidence: Vec<EffectEvidence>,
    covariance_prior: CovariancePrior,
    coefficient_sd: f64,
    raw_effects: Range<usize>,
}

struct NativeModule {
    module: Module,
    tables: Tables,
    map: CoefficientMap,
    raw: Range<usize>,
    /// Its place in a unit's effect vector.
    effect: Option<usize>,
}

/// A point, taken to the likelihoods' own parameters.
struct Unpacked<'a> {
    conditional: Conditional<'a>,
    standard_effects: Col<f64>,
    /// For each module, its coefficients and then its effects.
    thetas: Vec<Vec<f64>>,
    /// With all Jacobians.
    log_prior: f64,
}

impl NativeModel {
    /// Groups the rows, finds the mode and expands the likelihood about it.
    pub fn new(design: &Design) -> Result<Self> {
        let (mut modules, mut evidence, mut next) = (Vec::new(), Vec::new(), 0);
        for module in &design.modules {
            let tables = Tables::new(module, design.units.len());
            let (map, module_evidence) = expansion::expand(&tables, module, &design.priors)?;
            let effect = design.effect_index(module.module);
            evidence.extend(effect.map(|_| module_evidence));
            modules.push(NativeModule {
                module: module.module,
                tables,
                map,
                raw: next..next + module.columns.len(),
                effect,
            });
            next += module.columns.len();
        }
        Ok(Self {
            modules,
            covariance_prior: CovariancePrior::new(evidence.len(), &design.priors),
            coefficient_sd: design.priors.coefficient_sd.get(),
            raw_effects: next..next + evidence.len() * design.units.len(),
            evidence,
        })
    }

    /// For each module, how its coefficients are standardised.
    pub fn coefficient_maps(&self) -> impl Iterator<Item = &CoefficientMap> {
        self.modules.iter().map(|module| &module.map)
    }

    /// For each module with effects, what standardises them.
    pub fn effect_evidence(&self) -> &[EffectEvidence] {
        &self.evidence
    }

    fn conditional(&self, raw_covariance: &[f64]) -> Option<Conditional<'_>> {
        Conditional::new(&self.evidence, self.covariance_prior.constrain(raw_covariance))
    }

    fn unpack(&self, point: &[f64]) -> Option<Unpacked<'_>> {
        let conditional = self.conditional(&point[self.raw_effects.end..])?;
        let standard_effects = conditional.standard_effects(&point[self.raw_effects.clone()]);
        let log_normaliser =
            self.raw_effects.start as f64 * (self.coefficient_sd * TAU.sqrt()).ln();
        let mut log_prior = conditional.log_prior(&standard_effects) - log_normaliser;
        let mut thetas = Vec::with_capacity(self.modules.len());
        for module in &self.modules {
            let effects =
                module.effect.map_or(Vec::new(), |m| conditional.effects(&standard_effects, m));
            let mut theta = module.map.coefficients(&point[module.raw.clone()], &effects);
            log_prior -= theta.iter().map(|b| (b / self.coefficient_sd).powi(2)).sum::<f64>() / 2.0;
            theta.extend(effects);
            thetas.push(theta);
        }
        log_prior.is_finite().then_some(Unpacked {
            conditional,
            standard_effects,
            thetas,
            log_prior,
        })
    }
}

impl Density for NativeModel {
    fn dim(&self) -> usize {
        self.raw_effects.end + self.covariance_prior.dim()
    }

    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64> {
        let mut densities = vec![f64::NEG_INFINITY; points.len()];
        let (mut valid, mut thetas) = (Vec::new(), vec![Vec::new(); self.modules.len()]);
        for (index, point) in points.iter().enumerate() {
            if let Some(unpacked) = self.unpack(point) {
                densities[index] = unpacked.log_prior;
                valid.push(index);
                thetas.iter_mut().zip(unpacked.thetas).for_each(|(batch, theta)| batch.push(theta));
            }
        }
        for (module, thetas) in self.modules.iter().zip(&thetas) {
            for (&index, log_likelihood) in valid.iter().zip(module.tables.log_likelihoods(thetas))
            {
                densities[index] += log_likelihood;
            }
        }
        densities
    }

    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let Some(Unpacked { conditional, standard_effects, thetas, log_prior }) =
            self.unpack(point)
        else {
            return f64::NEG_INFINITY;
        };
        let (mut density, mut by_effects) = (log_prior, Vec::new());
        for (module, theta) in self.modules.iter().zip(&thetas) {
            let (log_likelihood, mut by_coefficients) = module.tables.gradient(theta);
            density += log_likelihood;
            let mut by_own_effects = by_coefficients.split_off(module.raw.len());
            by_coefficients
                .iter_mut()
                .zip(theta)
                .for_each(|(slope, b)| *slope -= b / self.coefficient_sd.powi(2));
            module.map.backpropagate(
                &by_coefficients,
                &mut gradient[module.raw.clone()],
                &mut by_own_effects,
            );
            by_effects.extend(module.effect.map(|_| by_own_effects));
        }
        let (by_raw, by_chol) = conditional.backpropagate(
            &point[self.raw_effects.clone()],
            &standard_effects,
            &by_effects,
        );
        let by_covariance = self.covariance_prior.gradient(&conditional.covariance, &by_chol);
        for (slot, slope) in
            gradient[self.raw_effects.start..].iter_mut().zip(by_raw.iter().chain(&by_covariance))
        {
            *slot = *slope;
        }
        density
    }
}

impl Approximation for NativeModel {
    fn normal_blocks(&self) -> Vec<Range<usize>> {
        let blocks =
            self.modules.iter().map(|module| module.raw.clone()).chain([self.raw_effects.clone()]);
        blocks.filter(|block| !block.is_empty()).collect()
    }

    fn last_block(&self) -> Range<usize> {
        self.raw_effects.end..self.dim()
    }

    fn last_block_log_density(&self, block: &[f64]) -> f64 {
        self.conditional(block)
            .map_or(f64::NEG_INFINITY, |conditional| conditional.approximate_log_marginal())
    }
}
