//! The parameters that generate a season, and the model that they belong to.

use std::sync::Arc;

use rand::Rng;

use super::columns::Column;
use super::squad::Squad;
use crate::config::{Config, ModelConfig, Preset};
use crate::design::{BlockKind, Design, Module, Parameters, Quantity, Term, Transform, Variable};
use crate::events::Formation;
use crate::infer::model::Place;

/// A parameter, spelt as in `summary.csv`.
#[derive(Clone, Debug)]
pub struct Value {
    pub module: String,
    pub term: String,
    pub value: f64,
}

impl Value {
    pub(super) fn of(quantity: &Quantity, value: f64) -> Self {
        Self { module: quantity.module.clone(), term: quantity.term.clone(), value }
    }

    pub(super) fn is(&self, quantity: &Quantity) -> bool {
        self.module == quantity.module && self.term == quantity.term
    }
}

/// One fit's parameters.
#[derive(Clone, Debug)]
pub struct Truth {
    pub name: String,
    pub teams: Vec<(String, &'static Formation)>,
    /// What a summary lists, in the order given.
    pub values: Vec<Value>,
    /// What a fit needs to recover them.
    pub config: Config,
    /// A fit's levels, and the coefficients of its smooths and polynomials.
    pub(super) unlisted: Vec<Value>,
    pub(super) process: Arc<Process>,
    /// The blocks and terms whose effects each season draws from their population.
    pub(super) drawn: Vec<(usize, usize)>,
}

/// A model with a value for every parameter, and the teams that play by it.
#[derive(Debug)]
pub(super) struct Process {
    pub model: ModelConfig,
    pub design: Design,
    pub quantities: Vec<Quantity>,
    pub parameters: Parameters,
    /// A table's coefficients that the design has no column for, such as a factor's reference level.
    pub offsets: Vec<(Module, Column, f64)>,
    pub squads: Vec<Squad>,
    /// Its effects are estimates, and not a table's own choice.
    pub is_fitted: bool,
}

impl Truth {
    pub fn get(&self, module: &str, term: &str) -> Option<f64> {
        self.values.iter().find(|one| one.module == module && one.term == term).map(|one| one.value)
    }

    /// The same seasons, to be fitted with a preset's terms and family.
    pub fn fitted_by(mut self, preset: Preset) -> Self {
        let ModelConfig { modules, pooling, clock, changes, restarts, .. } = self.config.model;
        let defaults = ModelConfig::of_preset(preset);
        self.config.model = ModelConfig { modules, pooling, clock, changes, restarts, ..defaults };
        self
    }

    /// A fit's effects are shrunk, so they vary less than its SDs say. With this each season draws its own.
    pub(crate) fn with_new_levels(mut self) -> Self {
        if self.process.is_fitted {
            self.drawn = self.process.group_terms().collect();
        }
        self
    }

    /// One season's.
    pub(super) fn draw_parameters(&self, rng: &mut impl Rng) -> Parameters {
        let mut parameters = self.process.parameters.clone();
        for (block, values) in parameters.blocks.iter_mut().enumerate() {
            for level in 0..self.process.design.blocks[block].block.levels {
                let effects = values.draw_level(rng);
                for &(_, term) in self.drawn.iter().filter(|drawn| drawn.0 == block) {
                    values.effects[term][level] = effects[term];
                }
            }
        }
        parameters
    }

    /// Whether no interval can be expected to hold it: an SD of 0, a correlation of such effects,
    /// or a value on a scale that each fit learns from its own rows.
    pub(crate) fn is_set_aside(&self, value: &Value) -> bool {
        let process = &*self.process;
        let place = process.quantities.iter().find(|one| value.is(one)).and_then(|one| one.place);
        let is_aside = |block: usize, term: usize| {
            process.parameters.blocks[block].sd[term] == 0.0 || process.is_rescaled(block, term)
        };
        match place {
            Some(Place::Sd { block, term }) => is_aside(block, term),
            Some(Place::Correlation { block, terms }) => {
                terms.iter().any(|&term| is_aside(block, term))
            }
            Some(Place::Coefficient { submodel, column }) => process.is_shifted(submodel, column),
            _ => false,
        }
    }
}

fn is_scaled(variable: &Variable) -> bool {
    variable.transforms.iter().any(|one| matches!(one, Transform::Standardise | Transform::Poly(_)))
}

impl Process {
    /// Each block and term, but for the smooths'.
    pub fn group_terms(&self) -> impl Iterator<Item = (usize, usize)> {
        let blocks = self.design.blocks.iter().enumerate();
        let groups = blocks.filter(|(_, own)| !matches!(own.kind, BlockKind::Smooth(_)));
        groups.flat_map(|(block, own)| (0..own.block.terms).map(move |term| (block, term)))
    }

    /// Whether a block's term is a smooth, or a slope on a standardised value.
    fn is_rescaled(&self, block: usize, term: usize) -> bool {
        let own = &self.design.blocks[block];
        let terms = self.model.covariates(own.module_of(term));
        let mut scaled = terms.iter().flat_map(Term::variables).filter(|one| is_scaled(one));
        matches!(own.kind, BlockKind::Smooth(_))
            || scaled.any(|variable| own.terms[term].1.contains(&variable.to_string()))
    }

    /// Whether a coefficient changes with the centre or scale of some term of its module.
    fn is_shifted(&self, submodel: usize, column: usize) -> bool {
        let own = &self.design.modules[submodel];
        let variables = own.term_of(column).map_or(&[][..], |product| &product.0);
        let sets_level = matches!(variables, [only] if !own.module.is_choice()
            && (only.name == "team" || Some(&*only.name) == own.module.definition().level_factor));
        self.model.covariates(own.module).iter().any(|term| {
            let others = term.variables();
            let is_learnt =
                matches!(term, Term::Smooth(_)) || others.iter().any(|one| is_scaled(one));
            is_learnt && (sets_level || variables.iter().all(|one| others.contains(&one)))
        })
    }
}
