//! The model's parameters: their names for people, and their columns in the draws.

use super::{BlockDesign, BlockKind, Design, Module, ModuleDesign};
use crate::infer::model::{Hazard, Place};

/// The module of what several modules share.
pub const SHARED: &str = "effects";

#[derive(Clone, Debug)]
pub struct Quantity {
    /// A module's name, or [`SHARED`].
    pub module: String,
    pub term: String,
    /// Its column in the draws.
    pub column: String,
    /// False where the data say nothing about it, so that its draws reflect the prior.
    pub informed: bool,
    pub role: Role,
    /// `None` for a variable that only the user's own Stan program has.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Coefficient,
    /// A shape, a residual SD or a log hazard ratio.
    Family,
    /// An effect of `model.effects`, of the unit at this index of [`Design::units`].
    Unit(usize),
    Sd,
    Correlation,
    /// An effect of one level of any other group.
    Level,
    /// A coefficient of a smooth or a polynomial, which means nothing alone.
    Basis,
    Own,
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
            role: Role::Own,
            place: None,
        }
    }

    pub fn label(&self) -> String {
        format!("{} {}", self.module, self.term)
    }

    /// Whether it is an effect of `model.effects`.
    pub fn is_effect(&self) -> bool {
        self.unit().is_some()
    }

    /// Whether it is the log ratio of one interval of a piecewise hazard.
    pub fn is_hazard_step(&self) -> bool {
        matches!(self.place, Some(Place::Auxiliary { .. }))
    }

    pub fn unit(&self) -> Option<usize> {
        if let Role::Unit(unit) = self.role { Some(unit) } else { None }
    }
}

impl BlockDesign {
    /// Such as `air|player`, or `s(x,y)`.
    fn term_name(&self, term: usize) -> String {
        match (&self.kind, &self.group) {
            (BlockKind::Smooth(_), _) | (_, None) => self.terms[0].1.clone(),
            (_, Some(group)) => format!("{}|{group}", self.terms[term].1),
        }
    }

    pub fn module_of(&self, term: usize) -> Module {
        self.terms[term % self.terms.len()].0
    }
}

impl ModuleDesign {
    /// The number of its rows that carry the effect of each level, in one term of a block.
    pub fn rows_by_level(&self, block: usize, term: usize) -> Option<Vec<usize>> {
        let own = self
            .submodel
            .predictor
            .varying
            .iter()
            .find(|one| (one.block, one.term) == (block, term))?;
        let mut counts = vec![0; own.levels];
        let carries = |row: &usize| own.values.as_ref().is_none_or(|values| values[*row] != 0.0);
        (0..own.level.len()).filter(carries).for_each(|row| counts[own.level[row] as usize] += 1);
        Some(counts)
    }
}

impl Design {
    /// Every quantity: module by module, and then what they share.
    pub fn quantities(&self) -> Vec<Quantity> {
        let model = self.model();
        let informed: Vec<Vec<bool>> =
            self.modules.iter().map(ModuleDesign::informed_terms).collect();
        let rows_of = |(index, block): (usize, &BlockDesign)| -> Vec<Option<Vec<usize>>> {
            let of_term =
                |term| self.modules.iter().find_map(|module| module.rows_by_level(index, term));
            (0..block.block.terms).map(of_term).collect()
        };
        let rows: Vec<_> = self.blocks.iter().enumerate().map(rows_of).collect();
        let has_rows = |block: usize, term: usize| {
            rows[block][term].as_ref().is_none_or(|all| all.iter().any(|&n| n > 0))
        };
        let describe = |place: Place| {
            let (module, term, role, informed) = match place {
                Place::Coefficient { submodel, column } => {
                    let own = &self.modules[submodel];
                    let role =
                        if own.formula.is_basis(column) { Role::Basis } else { Role::Coefficient };
                    (
                        Some(own.module),
                        own.columns()[column].name.clone(),
                        role,
                        informed[submodel][column],
                    )
                }
                Place::PositiveAuxiliary { submodel } => {
                    let own = &self.modules[submodel];
                    (
                        Some(own.module),
                        own.response().positive_auxiliary()?.to_owned(),
                        Role::Family,
                        true,
                    )
                }
                Place::Auxiliary { submodel, index } => {
                    let own = &self.modules[submodel];
                    let Hazard::Piecewise(intervals) = own.response().hazard()? else {
                        return None;
                    };
                    let at = (0..intervals.starts.len())
                        .find(|&at| intervals.parameter(at) == Some(index))?;
                    let end = intervals.starts.get(at + 1).map_or(String::new(), f64::to_string);
                    (
                        Some(own.module),
                        format!("hazard[{}-{end}]", intervals.starts[at]),
                        Role::Family,
                        true,
                    )
                }
                Place::Effect { block, term, level } => {
                    let own = &self.blocks[block];
                    let of_level = own
                        .levels
                        .get(level)
                        .map_or(String::new(), |level| format!("[{}]", level.name));
                    let (name, role) = match own.kind {
                        BlockKind::Units => (format!("effect{of_level}"), Role::Unit(level)),
                        BlockKind::Smooth(_) => (
                            format!("{}{of_level}[{}]", own.term_name(term), term + 1),
                            Role::Basis,
                        ),
                        _ => (own.term_name(term) + &of_level, Role::Level),
                    };
                    let informed =
                        rows[block][term].as_ref().is_none_or(|counts| counts[level] > 0);
                    (Some(own.module_of(term)), name, role, informed)
                }
                Place::Sd { block, term } => match &self.blocks[block] {
                    own if own.kind == BlockKind::Units => {
                        (None, format!("sd[{}]", own.module_of(term)), Role::Sd, true)
                    }
                    own => (
                        Some(own.module_of(term)),
                        format!("sd[{}]", own.term_name(term)),
                        Role::Sd,
                        has_rows(block, term),
                    ),
                },
                Place::Correlation { terms: [a, b], .. } if a >= b => return None,
                Place::Correlation { block, terms: [a, b] } => {
                    let own = &self.blocks[block];
                    let ((first, name), second) = (&own.terms[a], own.module_of(b));
                    let (module, inside) = match own.kind {
                        BlockKind::Units => (None, format!("{first},{second}")),
                        _ if *first == second => {
                            (Some(second), format!("{name},{}", own.term_name(b)))
                        }
                        _ => (None, format!("{first} {name},{second} {}", own.term_name(b))),
                    };
                    (
                        module,
                        format!("cor[{inside}]"),
                        Role::Correlation,
                        has_rows(block, a) && has_rows(block, b),
                    )
                }
            };
            let (order, column) =
                (module.map_or(usize::MAX, |one| one as usize), model.column_name(place));
            let module = module.map_or(SHARED.to_owned(), |module| module.to_string());
            Some((order, Quantity { module, term, column, informed, role, place: Some(place) }))
        };
        let mut all: Vec<(usize, Quantity)> =
            model.places().into_iter().filter_map(describe).collect();
        all.sort_by_key(|one| one.0);
        all.into_iter().map(|one| one.1).collect()
    }
}
