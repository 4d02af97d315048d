//! The model's parameters: their names for people, and their columns in Stan's draws.

use super::Design;

/// One value of every parameter, on its natural scale.
#[derive(Clone, Debug, Default)]
pub struct Parameters {
    /// For each module, its coefficients.
    pub coefficients: Vec<Vec<f64>>,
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
    Coefficient { module: usize, term: usize },
    Effect { effect: usize, unit: usize },
    Sd { effect: usize },
    Cor { effects: [usize; 2] },
}

impl Quantity {
    pub fn label(&self) -> String {
        format!("{} {}", self.module, self.term)
    }

    pub fn is_effect(&self) -> bool {
        matches!(self.place, Place::Effect { .. })
    }

    pub fn value_in(&self, parameters: &Parameters) -> f64 {
        match self.place {
            Place::Coefficient { module, term } => parameters.coefficients[module][term],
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
        let mut quantities = Vec::new();
        let mut add = |module: &dyn ToString, term: String, informed: bool, place: Place| {
            let module = module.to_string();
            let column = match place {
                Place::Coefficient { term, .. } => format!("{module}_coef.{}", term + 1),
                Place::Effect { effect, unit } => format!("effect.{}.{}", unit + 1, effect + 1),
                Place::Sd { effect } => format!("effect_sd.{}", effect + 1),
                Place::Cor { effects: [a, b] } => format!("effect_cor.{}.{}", a + 1, b + 1),
            };
            quantities.push(Quantity { module, term, column, informed, place });
        };
        for (module, design) in self.modules.iter().enumerate() {
            for (term, informed) in design.informed_terms().into_iter().enumerate() {
                add(
                    &design.module,
                    design.columns[term].term.clone(),
                    informed,
                    Place::Coefficient { module, term },
                );
            }
            if let Some(effect) = self.effect_index(design.module) {
                for (unit, informed) in
                    design.informed_effects(self.units.len()).into_iter().enumerate()
                {
                    add(
                        &design.module,
                        format!("effect[{}]", self.units[unit]),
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
