//! The model's parameters: their names for people, and their columns in Stan's draws.

use anyhow::{Context, Result};
use faer::{Mat, Side};

use super::{Design, Family};
use crate::posterior::Draws;

/// One value of every parameter, on its natural scale.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// For each module, its coefficients.
    pub coefficients: Vec<Vec<f64>>,
    /// The log of the Weibull shape of holding times: 0 if they are exponential.
    pub log_shape: f64,
    /// For each module with effects, each unit's effect.
    pub effects: Vec<Vec<f64>>,
    pub effect_sd: Vec<f64>,
    /// The rows of the Cholesky factor of the effects' correlation.
    pub effect_cor_chol: Vec<Vec<f64>>,
}

/// A reported quantity.
#[derive(Clone, Debug)]
pub struct Quantity {
    /// A module's name, or `effects`.
    pub module: String,
    pub term: String,
    /// Its column in the draws.
    pub column: String,
    /// False where the data say nothing about it, so that its draws reflect the prior.
    pub informed: bool,
    place: Place,
}

#[derive(Clone, Copy, Debug)]
enum Place {
    Coefficient {
        module: usize,
        term: usize,
    },
    Shape,
    /// A variable that only the user's own Stan program has.
    Own,
    Effect {
        effect: usize,
        unit: usize,
    },
    Sd {
        effect: usize,
    },
    Cor {
        effects: [usize; 2],
    },
}

impl Quantity {
    /// A column of the draws of the user's own program. `tau.1.2` is the term `tau[1,2]` of the module `stan`.
    pub fn own(column: &str) -> Self {
        let term = match column.split_once('.') {
            Some((name, indices)) => format!("{name}[{}]", indices.replace('.', ",")),
            None => column.to_owned(),
        };
        Self {
            module: "stan".to_owned(),
            term,
            column: column.to_owned(),
            informed: true,
            place: Place::Own,
        }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.module, self.term)
    }

    pub fn is_effect(&self) -> bool {
        matches!(self.place, Place::Effect { .. })
    }

    /// If it is an effect, its unit's index in [`Design::units`].
    pub fn unit(&self) -> Option<usize> {
        if let Place::Effect { unit, .. } = self.place { Some(unit) } else { None }
    }

    pub fn value_in(&self, parameters: &Parameters) -> f64 {
        match self.place {
            Place::Coefficient { module, term } => parameters.coefficients[module][term],
            Place::Shape => parameters.log_shape.exp(),
            Place::Own => f64::NAN,
            Place::Effect { effect, unit } => parameters.effects[effect][unit],
            Place::Sd { effect } => parameters.effect_sd[effect],
            Place::Cor { effects } => {
                let [a, b] = effects.map(|effect| &parameters.effect_cor_chol[effect]);
                a.iter().zip(b).map(|(x, y)| x * y).sum()
            }
        }
    }
}

impl Design {
    /// Every reported quantity, module by module.
    pub fn quantities(&self) -> Vec<Quantity> {
        self.list_quantities(super::ModuleDesign::informed_terms)
    }

    /// The parameters at `count` draws, or at all if there are fewer, spread evenly over the chains.
    pub fn parameters(&self, draws: &Draws, count: usize) -> Result<Vec<Parameters>> {
        let quantities = self.list_quantities(|module| vec![true; module.columns.len()]);
        let index_of = |quantity: &Quantity| {
            let index = draws.names().iter().position(|name| *name == quantity.column);
            index.with_context(|| format!("the draws have no column `{}`", quantity.column))
        };
        let indices: Vec<usize> = quantities.iter().map(index_of).collect::<Result<_>>()?;
        let rows: Vec<&[f64]> = (0..draws.chains()).flat_map(|chain| draws.rows(chain)).collect();
        let count = count.min(rows.len());
        let at = |draw: usize| {
            let row = rows[draw * rows.len() / count];
            self.parameters_from(quantities.iter().zip(indices.iter().map(|&index| row[index])))
        };
        (0..count).map(at).collect()
    }

    /// The parameters that have these values. The rest are 0.
    pub fn parameters_from<'a>(
        &self,
        values: impl Iterator<Item = (&'a Quantity, f64)>,
    ) -> Result<Parameters> {
        let size = self.effect_modules().count();
        let mut parameters = Parameters {
            coefficients: self.modules.iter().map(|one| vec![0.0; one.columns.len()]).collect(),
            effects: vec![vec![0.0; self.units.len()]; size],
            effect_sd: vec![0.0; size],
            ..Parameters::default()
        };
        let mut correlation = Mat::identity(size, size);
        for (quantity, value) in values {
            match quantity.place {
                Place::Coefficient { module, term } => {
                    parameters.coefficients[module][term] = value
                }
                Place::Shape => parameters.log_shape = value.ln(),
                Place::Own => {}
                Place::Effect { effect, unit } => parameters.effects[effect][unit] = value,
                Place::Sd { effect } => parameters.effect_sd[effect] = value,
                Place::Cor { effects: [a, b] } => correlation[(b, a)] = value,
            }
        }
        let root = correlation
            .llt(Side::Lower)
            .ok()
            .context("the effects' correlations cannot all hold at once")?;
        parameters.effect_cor_chol =
            root.L().row_iter().map(|row| row.iter().copied().collect()).collect();
        Ok(parameters)
    }

    fn list_quantities(
        &self,
        informed_terms: fn(&super::ModuleDesign) -> Vec<bool>,
    ) -> Vec<Quantity> {
        let mut quantities = Vec::new();
        let mut add = |module: &dyn ToString, term: String, informed: bool, place: Place| {
            let module = module.to_string();
            let column = match place {
                Place::Coefficient { term, .. } => format!("{module}_coef.{}", term + 1),
                Place::Own => term.clone(),
                Place::Shape => format!("{module}_shape"),
                Place::Effect { effect, unit } => format!("effect.{}.{}", unit + 1, effect + 1),
                Place::Sd { effect } => format!("effect_sd.{}", effect + 1),
                Place::Cor { effects: [a, b] } => format!("effect_cor.{}.{}", a + 1, b + 1),
            };
            quantities.push(Quantity { module, term, column, informed, place });
        };
        for (module, design) in self.modules.iter().enumerate() {
            for (term, informed) in informed_terms(design).into_iter().enumerate() {
                add(
                    &design.module,
                    design.columns[term].term.clone(),
                    informed,
                    Place::Coefficient { module, term },
                );
            }
            if design.family == Family::Weibull {
                add(&design.module, "shape".to_owned(), true, Place::Shape);
            }
            if let Some(effect) = self.effect_index(design.module) {
                for (unit, informed) in
                    design.informed_effects(self.units.len()).into_iter().enumerate()
                {
                    add(
                        &design.module,
                        format!("effect[{}]", self.units[unit].name),
                        informed,
                        Place::Effect { effect, unit },
                    );
                }
            }
        }
        for (effect, module) in self.effect_modules().enumerate() {
            add(&"effects", format!("sd[{module}]"), true, Place::Sd { effect });
        }
        for (a, first) in self.effect_modules().enumerate() {
            for (b, second) in self.effect_modules().enumerate().skip(a + 1) {
                add(
                    &"effects",
                    format!("cor[{first},{second}]"),
                    true,
                    Place::Cor { effects: [a, b] },
                );
            }
        }
        quantities
    }
}
