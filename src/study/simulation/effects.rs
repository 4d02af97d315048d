//! Positions' effects: as given, or else drawn from their covariance.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, anyhow, bail, ensure};
use faer::{Col, Mat, Side};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::terms::indexed;
use super::truth::module_named;
use crate::design::Module;
use crate::events::Position;
use crate::fault;

const MODULES: usize = Module::ALL.len();

#[derive(Clone, Debug, Default)]
pub struct EffectLaw {
    /// For each module, by the team in a league, and by position.
    given: [BTreeMap<(Option<String>, Position), f64>; MODULES],
    sd: [Option<f64>; MODULES],
    /// Below the diagonal.
    correlation: [[f64; MODULES]; MODULES],
}

/// The term of a position's effect. Only a league names the team.
pub fn effect_term(team: Option<&str>, position: Position) -> String {
    format!("effect[{}{}]", team.map_or(String::new(), |team| format!("{team}:")), position.name())
}

fn with_effects(module: Module) -> Result<usize> {
    ensure!(
        module != Module::Holding,
        fault!("`holding` has no effects"; "use `position[GK]` and so on")
    );
    Ok(module as usize)
}

impl EffectLaw {
    /// Gives the term as a fit would spell it.
    pub fn add_effect(&mut self, module: Module, unit: &str, value: f64) -> Result<String> {
        let (team, position) =
            unit.rsplit_once(':').map_or((None, unit), |one| (Some(one.0), one.1));
        let position = Position::named(position).map_err(|_| {
            anyhow!(fault!(
                "`{position}` is not a position, and players' effects cannot be simulated";
                "simulate from a fit with `effects = \"position\"`"
            ))
        })?;
        self.given[with_effects(module)?].insert((team.map(str::to_owned), position), value);
        Ok(effect_term(team, position))
    }

    /// Gives the term as a fit would spell it.
    pub fn add_covariance(&mut self, term: &str, value: f64) -> Result<String> {
        let (kind, inside) = indexed(term).unwrap_or_default();
        let modules = inside.split([',', ';']).filter(|name| !name.is_empty());
        let mut modules: Vec<usize> =
            modules.map(|name| with_effects(module_named(name)?)).collect::<Result<_>>()?;
        modules.sort_unstable();
        match (&*kind, &modules[..]) {
            ("sd", &[module]) => {
                ensure!(value >= 0.0, fault!("an SD cannot be {value}"; "give 0 or more"));
                self.sd[module] = Some(value);
                Ok(format!("sd[{}]", Module::ALL[module]))
            }
            ("cor", &[a, b]) if a != b => {
                self.correlation[b][a] = value;
                Ok(format!("cor[{},{}]", Module::ALL[a], Module::ALL[b]))
            }
            _ => bail!(fault!(
                "`{term}` is not a term of `effects`";
                "write `sd[success]` or `cor[success,receiver]`"
            )),
        }
    }

    pub fn ensure_possible(&self) -> Result<()> {
        self.root().map(drop)
    }

    /// The Cholesky factor of the correlations.
    fn root(&self) -> Result<Mat<f64>> {
        let matrix =
            Mat::from_fn(MODULES, MODULES, |i, j| f64::from(i == j) + self.correlation[i][j]);
        let root = matrix.llt(Side::Lower).ok().with_context(|| {
            fault!(
                "the effects' correlations are not possible";
                "give values between -1 and 1 that can hold together"
            )
        })?;
        Ok(root.L().to_owned())
    }

    pub fn modules(&self) -> Vec<Module> {
        let has_effects =
            |&module: &Module| self.is_drawn(module) || !self.given[module as usize].is_empty();
        Module::ALL.into_iter().filter(has_effects).collect()
    }

    pub fn is_drawn(&self, module: Module) -> bool {
        self.sd[module as usize].is_some() && self.given[module as usize].is_empty()
    }

    pub fn teams(&self) -> impl Iterator<Item = &str> {
        self.given.iter().flat_map(|given| given.keys()).filter_map(|unit| unit.0.as_deref())
    }

    /// For each module whose effects are given, their name and the positions that `team` has them for.
    pub fn positions(&self, team: &str) -> Vec<(String, BTreeSet<Position>)> {
        let lists = Module::ALL.iter().zip(&self.given).filter(|(_, given)| !given.is_empty());
        lists
            .map(|(module, given)| {
                let own =
                    given.keys().filter(|unit| unit.0.as_deref().is_none_or(|name| name == team));
                (format!("{module} effect"), own.map(|unit| unit.1).collect())
            })
            .collect()
    }

    /// One position's effect in each module.
    pub fn draw(
        &self,
        team: &str,
        position: Position,
        rng: &mut impl Rng,
    ) -> Result<[f64; MODULES]> {
        let normals =
            self.root()? * Col::from_fn(MODULES, |_| rng.sample::<f64, _>(StandardNormal));
        Ok(std::array::from_fn(|module| {
            let given = |team: Option<String>| self.given[module].get(&(team, position)).copied();
            let drawn = self.sd[module].unwrap_or(0.0) * normals[module] + 0.0;
            given(Some(team.to_owned())).or(given(None)).unwrap_or(drawn)
        }))
    }
}
