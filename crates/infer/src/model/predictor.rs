//! The linear predictor of some rows.

use std::sync::Arc;

use super::{Column, Parameters, Place, Values, pick};

/// Its parameters are the columns' coefficients, then each varying term's effects, and then each
/// smooth's, basis function by basis function.
#[derive(Clone, Debug, Default)]
pub struct Predictor {
    pub rows: usize,
    pub columns: Vec<Column>,
    pub varying: Vec<Varying>,
    pub smooths: Vec<Smooth>,
}

/// An intercept or a slope that varies by a group: one term of a block.
#[derive(Clone, Debug)]
pub struct Varying {
    pub block: usize,
    pub term: usize,
    pub levels: usize,
    /// Each row's.
    pub level: Arc<[u32]>,
    /// `None` for an intercept.
    pub values: Option<Values>,
}

/// A curve or a surface. Its block has a term for each basis function, and a level for each curve.
#[derive(Clone, Debug)]
pub struct Smooth {
    pub block: usize,
    pub basis: Arc<Basis>,
    /// Each row's row of the basis.
    pub bin: Arc<[u32]>,
    pub levels: usize,
    /// Each row's, if every level of a group has its own curve.
    pub level: Option<Arc<[u32]>>,
}

/// The basis functions' values, bin by bin.
#[derive(Debug)]
pub struct Basis {
    pub functions: usize,
    pub values: Vec<f64>,
}

impl Basis {
    pub fn bins(&self) -> usize {
        self.values.len() / self.functions
    }

    pub fn at(&self, bin: u32) -> &[f64] {
        &self.values[bin as usize * self.functions..][..self.functions]
    }
}

impl Smooth {
    pub fn level_of(&self, row: usize) -> usize {
        self.level.as_ref().map_or(0, |level| level[row] as usize)
    }
}

/// A part of the predictor that adds one parameter, times one value, to each row.
pub(crate) struct Slot<'a> {
    /// The parameters that it may add.
    pub parameters: std::ops::Range<usize>,
    /// Each row's choice among them.
    pub codes: Option<&'a [u32]>,
    /// For a factor, each code's place in `parameters`. Its reference level has none.
    pub places: Option<Vec<Option<u32>>>,
    pub values: Option<&'a Values>,
}

impl Slot<'_> {
    /// The parameter and its multiplier, which may be 0.
    #[inline]
    pub fn entry(&self, row: usize) -> (usize, f64) {
        let code = self.codes.map_or(0, |codes| codes[row]);
        let place = match &self.places {
            Some(places) => places.get(code as usize).copied().flatten(),
            None => Some(code),
        };
        match place {
            Some(place) => {
                (self.parameters.start + place as usize, self.values.map_or(1.0, |x| x[row]))
            }
            None => (self.parameters.start, 0.0),
        }
    }

    /// Its codes, if each adds its own parameter as it is.
    pub fn bare_codes(&self) -> Option<&[u32]> {
        self.codes.filter(|_| self.places.is_none() && self.values.is_none())
    }

    fn add_to(&self, totals: &mut [f64], theta: &[f64]) {
        let own = &theta[self.parameters.clone()];
        match (self.codes, &self.places, self.values) {
            (None, _, Some(Values::Numbers(values))) => {
                totals.iter_mut().zip(values.iter()).for_each(|(total, x)| *total += x * own[0])
            }
            (Some(codes), None, None) => {
                totals.iter_mut().zip(codes).for_each(|(total, &at)| *total += own[at as usize])
            }
            (Some(codes), None, Some(Values::Numbers(values))) => {
                for ((total, &at), x) in totals.iter_mut().zip(codes).zip(values.iter()) {
                    *total += x * own[at as usize];
                }
            }
            _ => totals.iter_mut().enumerate().for_each(|(row, total)| {
                let (parameter, x) = self.entry(row);
                *total += x * theta[parameter];
            }),
        }
    }
}

impl Predictor {
    /// The number of its parameters.
    pub fn dim(&self) -> usize {
        let of_smooths = self.smooths.iter().map(|one| one.levels * one.basis.functions);
        self.first_of_smooths() + of_smooths.sum::<usize>()
    }

    fn first_of_smooths(&self) -> usize {
        self.columns.len() + self.varying.iter().map(|one| one.levels).sum::<usize>()
    }

    /// The blocks that it uses, perhaps with repeats.
    pub fn blocks(&self) -> impl Iterator<Item = usize> {
        self.varying.iter().map(|one| one.block).chain(self.smooths.iter().map(|one| one.block))
    }

    /// The block, the term and the number of levels of each run of effects among its parameters.
    pub fn effect_runs(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let of_smooths = self.smooths.iter().flat_map(|one| {
            (0..one.basis.functions).map(|function| (one.block, function, one.levels))
        });
        self.varying.iter().map(|one| (one.block, one.term, one.levels)).chain(of_smooths)
    }

    /// Its parameters' values, as those of the submodel at this index.
    pub fn theta(&self, submodel: usize, parameters: &Parameters) -> Vec<f64> {
        let mut theta = parameters.coefficients[submodel].clone();
        for (block, term, levels) in self.effect_runs() {
            theta.extend(&parameters.blocks[block].effects[term][..levels]);
        }
        theta
    }

    /// Each row's value, under the parameters of the submodel at this index.
    pub fn at(&self, submodel: usize, parameters: &Parameters) -> Vec<f64> {
        self.evaluate(&self.theta(submodel, parameters))
    }

    pub fn evaluate(&self, theta: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.rows];
        self.slots().iter().for_each(|slot| slot.add_to(&mut totals, theta));
        for (first, smooth) in self.placed_smooths() {
            // Where there is one curve, rows in one bin have one value.
            let mut of_bin = vec![None; smooth.basis.bins()];
            for (row, total) in totals.iter_mut().enumerate() {
                let (level, bin) = (smooth.level_of(row), smooth.bin[row]);
                let value = || -> f64 {
                    let weights = theta[first + level..].iter().step_by(smooth.levels);
                    smooth.basis.at(bin).iter().zip(weights).map(|(x, b)| x * b).sum()
                };
                *total += if smooth.levels == 1 {
                    *of_bin[bin as usize].get_or_insert_with(value)
                } else {
                    value()
                };
            }
        }
        totals
    }

    /// One row as a weighted sum of parameters, those of the submodel at this index among them.
    /// No weight is 0.
    pub fn terms_of(&self, submodel: usize, row: usize) -> impl Iterator<Item = (Place, f64)> {
        let fixed = (self.columns.iter().enumerate())
            .map(move |(column, own)| (Place::Coefficient { submodel, column }, own.values[row]));
        let varying =
            self.varying.iter().map(move |Varying { block, term, level, values, .. }| {
                let place =
                    Place::Effect { block: *block, term: *term, level: level[row] as usize };
                (place, values.as_ref().map_or(1.0, |values| values[row]))
            });
        let smooths = self.smooths.iter().flat_map(move |smooth| {
            let (block, level) = (smooth.block, smooth.level_of(row));
            let basis = smooth.basis.at(smooth.bin[row]).iter().enumerate();
            basis.map(move |(term, &x)| (Place::Effect { block, term, level }, x))
        });
        fixed.chain(varying).chain(smooths).filter(|term| term.1 != 0.0)
    }

    /// All but the smooths.
    pub(crate) fn slots(&self) -> Vec<Slot<'_>> {
        let (mut slots, mut next) = (Vec::new(), 0);
        let mut take = |count: usize| {
            next += count;
            next - count..next
        };
        for factor in self.columns.chunk_by(Column::shares_codes) {
            let parameters = take(factor.len());
            let mut places = Vec::new();
            for (place, column) in (0..).zip(factor) {
                if let Values::Indicator { level, .. } = column.values {
                    places.resize(places.len().max(level as usize + 1), None);
                    places[level as usize] = Some(place);
                }
            }
            slots.push(match &factor[0].values {
                Values::Indicator { codes, .. } => {
                    Slot { parameters, codes: Some(codes), places: Some(places), values: None }
                }
                numbers => Slot { parameters, codes: None, places: None, values: Some(numbers) },
            });
        }
        slots.extend(self.varying.iter().map(|one| Slot {
            parameters: take(one.levels),
            codes: Some(&one.level),
            places: None,
            values: one.values.as_ref(),
        }));
        slots
    }

    /// Each smooth, with the index of its first parameter.
    pub(crate) fn placed_smooths(&self) -> impl Iterator<Item = (usize, &Smooth)> {
        self.smooths.iter().scan(self.first_of_smooths(), |next, smooth| {
            let first = *next;
            *next += smooth.levels * smooth.basis.functions;
            Some((first, smooth))
        })
    }

    pub(super) fn subset(&self, rows: &[usize]) -> Self {
        // Codes that were shared stay shared.
        let mut picked: Vec<[Arc<[u32]>; 2]> = Vec::new();
        let mut codes = |all: &Arc<[u32]>| match picked.iter().find(|one| Arc::ptr_eq(&one[0], all))
        {
            Some(known) => known[1].clone(),
            None => picked.push_mut([all.clone(), pick(all, rows)])[1].clone(),
        };
        let mut part = Self { rows: rows.len(), ..self.clone() };
        let of_slopes = part.varying.iter_mut().filter_map(|one| one.values.as_mut());
        for values in part.columns.iter_mut().map(|column| &mut column.values).chain(of_slopes) {
            match values {
                Values::Numbers(numbers) => *numbers = pick(numbers, rows),
                Values::Indicator { codes: own, .. } => *own = codes(own),
            }
        }
        let of_smooths =
            part.smooths.iter_mut().flat_map(|one| [Some(&mut one.bin), one.level.as_mut()]);
        for own in part.varying.iter_mut().map(|one| &mut one.level).chain(of_smooths.flatten()) {
            *own = codes(own);
        }
        part
    }
}
