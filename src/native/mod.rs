//! passflow's own density, on the same unconstrained parameters as the Stan program.
//!
//! They are, in order: each module's raw coefficients, the raw effects team by team, the effects'
//! log SDs and their unconstrained correlations.

mod columns;
mod covariance;
mod effects;
mod expansion;
mod kernel;
mod standardisation;
mod tables;
mod weibull;

use std::ops::Range;

use anyhow::Result;
use faer::{Col, Mat};
use rayon::prelude::*;

pub use standardisation::{EffectEvidence, Standardisation};

use crate::design::{Design, Module, Normal};
use crate::sample::{Approximation, Density};
use covariance::{Covariance, CovariancePrior};
use effects::Conditional;
use tables::Tables;

pub struct NativeModel {
    modules: Vec<NativeModule>,
    /// Each team's units. Empty if there are no effects.
    groups: Vec<Range<usize>>,
    covariance_prior: CovariancePrior,
    /// The coefficients' log prior at its mean.
    log_peak: f64,
    raw_effects: Range<usize>,
}

struct NativeModule {
    module: Module,
    tables: Tables,
    map: Standardisation,
    priors: Vec<Normal>,
    raw: Range<usize>,
    /// Its place in a unit's effect vector.
    effect: Option<usize>,
}

/// A point, taken to the likelihoods' own parameters.
struct Unpacked<'a> {
    covariance: Covariance,
    /// For each team, the law and the value of its standard effects.
    groups: Vec<(Conditional<'a>, Col<f64>)>,
    /// For each module, its coefficients and then its effects.
    thetas: Vec<Vec<f64>>,
    /// The effects' part of `log_prior`.
    effects_log_prior: f64,
    /// With all Jacobians.
    log_prior: f64,
}

impl NativeModel {
    /// Groups the rows, finds the mode and expands the likelihood about it.
    pub fn new(design: &Design) -> Result<Self> {
        let expand = |index: usize| {
            let tables = Tables::new(&design.modules[index], design.units.len());
            Ok((expansion::expand(&tables, design, index)?, tables))
        };
        let expanded: Vec<_> =
            (0..design.modules.len()).into_par_iter().map(expand).collect::<Result<_>>()?;
        let (mut modules, mut next) = (Vec::new(), 0);
        for (index, (map, tables)) in expanded.into_iter().enumerate() {
            let (module, raw) = (design.modules[index].module, next..next + tables.terms);
            let (priors, effect) = (design.coefficient_priors(index), design.effect_index(module));
            next = raw.end;
            modules.push(NativeModule { module, tables, map, priors, raw, effect });
        }
        let size = design.effect_modules().count();
        Ok(Self {
            log_peak: modules
                .iter()
                .flat_map(|one| &one.priors)
                .map(|prior| prior.log_peak())
                .sum(),
            modules,
            groups: design.unit_groups(),
            covariance_prior: CovariancePrior::new(size, &design.priors),
            raw_effects: next..next + size * design.units.len(),
        })
    }

    /// For each module, how its parameters are standardised.
    pub fn standardisations(&self) -> impl Iterator<Item = &Standardisation> {
        self.modules.iter().map(|module| &module.map)
    }

    fn with_effects(&self) -> impl Iterator<Item = &NativeModule> {
        self.modules.iter().filter(|module| module.effect.is_some())
    }

    /// Where a team's raw effects are in a point.
    fn raw_effects_of(&self, units: &Range<usize>) -> Range<usize> {
        let (first, size) = (self.raw_effects.start, self.covariance_prior.size);
        first + size * units.start..first + size * units.end
    }

    /// A team's effects given the covariance and the raw coefficients in `point`, or their centre.
    fn conditional(
        &self,
        team: usize,
        chol: &Mat<f64>,
        point: Option<&[f64]>,
    ) -> Option<Conditional<'_>> {
        let evidence = self.with_effects().map(|module| {
            let raw = point.map(|point| &point[module.raw.clone()]);
            (
                &module.map.evidence[team].information,
                module.map.score(team, &self.groups[team], raw),
            )
        });
        Conditional::new(evidence.collect(), chol)
    }

    fn unpack(&self, point: &[f64]) -> Option<Unpacked<'_>> {
        let covariance = self.covariance_prior.constrain(&point[self.raw_effects.end..]);
        let of_team = |(team, units)| {
            let conditional = self.conditional(team, &covariance.chol, Some(point))?;
            let z = conditional.standard_effects(&point[self.raw_effects_of(units)]);
            Some((conditional, z))
        };
        let groups: Vec<_> = self.groups.iter().enumerate().map(of_team).collect::<Option<_>>()?;
        let effects_log_prior: f64 = groups.iter().map(|(law, z)| law.log_prior(z)).sum();
        let mut log_prior = covariance.log_prior + effects_log_prior + self.log_peak;
        let mut thetas = Vec::with_capacity(self.modules.len());
        for module in &self.modules {
            let mut theta = Vec::with_capacity(module.tables.dim());
            theta.extend(module.map.centre.iter());
            if let Some(m) = module.effect {
                groups.iter().for_each(|(law, z)| theta.extend(law.effects(z, m)));
            }
            let (coefficients, effects) = theta.split_at_mut(module.raw.len());
            module.map.move_from_centre(coefficients, &point[module.raw.clone()], effects);
            log_prior += module
                .priors
                .iter()
                .zip(&theta)
                .map(|(prior, &b)| prior.log_kernel(b))
                .sum::<f64>();
            thetas.push(theta);
        }
        log_prior.is_finite().then_some(Unpacked {
            covariance,
            groups,
            thetas,
            effects_log_prior,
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
        let Some(Unpacked { covariance, groups, thetas, log_prior, .. }) = self.unpack(point)
        else {
            return f64::NEG_INFINITY;
        };
        let (mut density, mut by_effects) = (log_prior, Vec::new());
        for (module, theta) in self.modules.iter().zip(&thetas) {
            let (log_likelihood, mut by_coefficients) = module.tables.gradient(theta);
            density += log_likelihood;
            let mut by_own_effects = by_coefficients.split_off(module.raw.len());
            for ((slope, b), prior) in by_coefficients.iter_mut().zip(theta).zip(&module.priors) {
                *slope -= (b - prior.mean) * prior.precision();
            }
            module.map.backpropagate(
                &by_coefficients,
                &mut gradient[module.raw.clone()],
                &mut by_own_effects,
            );
            by_effects.extend(module.effect.map(|_| by_own_effects));
        }
        let mut by_chol = Mat::zeros(by_effects.len(), by_effects.len());
        for (units, (law, z)) in self.groups.iter().zip(&groups) {
            let raw = self.raw_effects_of(units);
            let by_own: Vec<&[f64]> = by_effects.iter().map(|all| &all[units.clone()]).collect();
            let derivatives = law.backpropagate(&point[raw.clone()], z, &by_own);
            gradient[raw]
                .iter_mut()
                .zip(derivatives.by_raw.iter())
                .for_each(|(slot, slope)| *slot = *slope);
            by_chol += derivatives.by_chol;
            for (m, module) in self.with_effects().enumerate() {
                let by_score = law.effects(&derivatives.by_pull, m);
                module.map.backpropagate_score(units, by_score, &mut gradient[module.raw.clone()]);
            }
        }
        gradient[self.raw_effects.end..]
            .copy_from_slice(&self.covariance_prior.gradient(&covariance, &by_chol));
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
        let covariance = self.covariance_prior.constrain(block);
        let of_team = |team| {
            let conditional = self.conditional(team, &covariance.chol, None);
            conditional.map_or(f64::NEG_INFINITY, |law| law.approximate_log_marginal())
        };
        covariance.log_prior + (0..self.groups.len()).map(of_team).sum::<f64>()
    }
}
