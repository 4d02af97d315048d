//! A module's rows, regrouped so that its likelihood is mostly table look-ups.
//!
//! Each row's linear predictor is split in two: its *cell* holds the effect and the columns that
//! many observations share, and its *level* holds the other columns. Since exp(a + b) =
//! exp(a)·exp(b), exp is taken once for each distinct cell and level, not for each row. The split
//! follows from the columns' values alone.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::weibull::Weibull;
use crate::design::{Column, Family, ModuleDesign, Response, Values};

/// Levels in one chunk: few enough for their table to stay in the processor's cache.
const MAX_LEVELS: usize = 4096;
/// A column with more distinct values than this is never part of a cell.
const MAX_CELL_VALUES: usize = 32;
/// Cells pay while a run of observations that share them is at least this long, on average.
const MIN_MEAN_RUN: usize = 8;

/// The log-likelihood is `statistic`·θ minus one term for each observation, in which `total` is
/// the sum of exp(predictor) over the observation's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The term is exposure × total.
    Exposure,
    /// The term is log(base + total): the base is 1 for a Bernoulli logit and 0 for a choice.
    LogSum { base: f64 },
}

/// θ is the module's coefficients, any log shape, and then its effects.
pub struct Tables {
    pub form: Form,
    pub weibull: Option<Weibull>,
    /// The number of entries of θ before the effects.
    pub terms: usize,
    pub statistic: Vec<f64>,
    /// For each cell, its non-zero (index in θ, value) pairs.
    pub cells: Vec<Vec<(usize, f64)>>,
    /// For each column that makes up the levels, its index in θ and its largest absolute value.
    pub level_columns: Vec<(usize, f64)>,
    pub chunks: Vec<Chunk>,
}

/// Observations that share one table of levels.
#[derive(Default)]
pub struct Chunk {
    pub levels: usize,
    /// Level by level, its value in each column.
    pub level_values: Vec<f64>,
    /// The runs lie end to end in the next three, which is how they are read.
    run_cells: Vec<u32>,
    run_levels: Vec<u16>,
    exposure: Vec<f64>,
    /// Each run's number of cells and of levels.
    sizes: Vec<(usize, usize)>,
}

/// Observations whose rows have the same cells.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// One cell for each of an observation's rows.
    pub cells: &'a [u32],
    /// Observation by observation, each row's level.
    pub levels: &'a [u16],
    /// For [`Form::Exposure`], each observation's time.
    pub exposure: &'a [f64],
}

impl Tables {
    pub fn new(design: &ModuleDesign, units: usize) -> Self {
        let (groups, cell_columns) = group_observations(design);
        let (weibull, log_times) = match (&design.response, design.family) {
            (Response::Duration { seconds, ended }, Family::Weibull) => (
                Some(Weibull::new(seconds, ended)),
                Some(seconds.iter().map(|time| time.ln()).collect::<Values>()),
            ),
            _ => (None, None),
        };
        let columns: Vec<&Values> =
            design.columns.iter().map(|column| &column.values).chain(&log_times).collect();
        let level_columns: Vec<usize> =
            (0..columns.len()).filter(|j| !cell_columns.contains(j)).collect();
        let largest =
            |j: usize| columns[j].iter().fold(0.0, |largest, value| value.abs().max(largest));
        let mut tables = Self {
            form: match design.response {
                Response::Duration { .. } => Form::Exposure,
                Response::Binary { .. } => Form::LogSum { base: 1.0 },
                Response::Choice { .. } => Form::LogSum { base: 0.0 },
            },
            weibull,
            terms: columns.len(),
            statistic: statistic(design, &columns, units),
            cells: Vec::new(),
            level_columns: level_columns.iter().map(|&j| (j, largest(j))).collect(),
            chunks: Vec::new(),
        };

        let levels = level_columns.iter().map(|&j| columns[j]).collect();
        let mut numbering = LevelNumbering::new(design.response.rows(), levels);
        let (mut chunk, mut cell_numbers) = (Chunk::default(), FxHashMap::default());
        for group in groups {
            let number = |row| {
                let cell = cell(design, &cell_columns, row);
                let key: Vec<_> = cell.iter().map(|&(i, x)| (i, hashable(x))).collect();
                *cell_numbers.entry(key).or_insert_with(|| {
                    tables.cells.push(cell);
                    tables.cells.len() as u32 - 1
                })
            };
            let cells: Vec<u32> = design.response.rows_of(group[0]).map(number).collect();
            chunk.start_run(&cells);
            for observation in group {
                if numbering.examples.len() + cells.len() > MAX_LEVELS {
                    tables.chunks.push(numbering.finish(std::mem::take(&mut chunk)));
                    chunk.start_run(&cells);
                }
                let exposure = match &design.response {
                    Response::Duration { .. } if log_times.is_some() => Some(1.0),
                    Response::Duration { seconds, .. } => Some(seconds[observation]),
                    _ => None,
                };
                for row in design.response.rows_of(observation) {
                    chunk.add_row(numbering.level(row), exposure);
                }
            }
        }
        tables.chunks.push(numbering.finish(chunk));
        tables
    }
}

impl Chunk {
    fn start_run(&mut self, cells: &[u32]) {
        self.run_cells.extend(cells);
        self.sizes.push((cells.len(), 0));
    }

    /// Times at one level add up, which leaves one entry for a cell with no other columns.
    fn add_row(&mut self, level: u16, exposure: Option<f64>) {
        let (_, rows) = self.sizes.last_mut().expect("a run has started");
        match self.exposure.last_mut().zip(exposure) {
            Some((total, more)) if *rows > 0 && self.run_levels.last() == Some(&level) => {
                *total += more
            }
            _ => {
                *rows += 1;
                self.run_levels.push(level);
                self.exposure.extend(exposure);
            }
        }
    }

    #[inline(always)]
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let (mut cell, mut row) = (0, 0);
        self.sizes.iter().map(move |&(cells, rows)| {
            let (own_cells, own_rows) = (cell..cell + cells, row..row + rows);
            (cell, row) = (own_cells.end, own_rows.end);
            Run {
                cells: &self.run_cells[own_cells],
                levels: &self.run_levels[own_rows.clone()],
                exposure: self.exposure.get(own_rows).unwrap_or_default(),
            }
        })
    }
}

/// Numbers the distinct levels of the chunk that is being filled.
struct LevelNumbering<'a> {
    columns: Vec<&'a Values>,
    /// For each row, a number that it shares with the rows of equal level.
    pattern: Vec<u32>,
    level_of_pattern: Vec<Option<u16>>,
    /// One row of each level.
    examples: Vec<usize>,
}

impl<'a> LevelNumbering<'a> {
    fn new(rows: usize, columns: Vec<&'a Values>) -> Self {
        let mut pattern = Partition::whole(rows);
        for values in &columns {
            pattern =
                pattern.split(usize::MAX, |row| hashable(values[row])).expect("there is no limit");
        }
        Self {
            columns,
            level_of_pattern: vec![None; pattern.parts],
            pattern: pattern.part_of,
            examples: Vec::new(),
        }
    }

    fn level(&mut self, row: usize) -> u16 {
        *self.level_of_pattern[self.pattern[row] as usize].get_or_insert_with(|| {
            self.examples.push(row);
            (self.examples.len() - 1) as u16
        })
    }

    fn finish(&mut self, chunk: Chunk) -> Chunk {
        let examples = std::mem::take(&mut self.examples);
        examples.iter().for_each(|&row| self.level_of_pattern[self.pattern[row] as usize] = None);
        let values =
            examples.iter().flat_map(|&row| self.columns.iter().map(move |column| column[row]));
        Chunk { levels: examples.len(), level_values: values.collect(), ..chunk }
    }
}

/// Round numbers differ only in their high bits, which the hash spreads poorly.
fn hashable(number: f64) -> u64 {
    number.to_bits().swap_bytes()
}

struct Partition {
    part_of: Vec<u32>,
    parts: usize,
}

impl Partition {
    fn whole(items: usize) -> Self {
        Self { part_of: vec![0; items], parts: 1 }
    }

    /// Splits each part by its items' keys, unless that makes more than `limit` parts.
    fn split<K: Hash + Eq>(&self, limit: usize, key: impl Fn(usize) -> K) -> Option<Self> {
        let mut numbers = FxHashMap::default();
        let mut part_of = Vec::with_capacity(self.part_of.len());
        for (item, &part) in self.part_of.iter().enumerate() {
            let next = numbers.len() as u32;
            part_of.push(*numbers.entry((part, key(item))).or_insert(next));
            if numbers.len() > limit {
                return None;
            }
        }
        Some(Self { part_of, parts: numbers.len() })
    }
}

/// The observations in groups that share their cells, and the columns that those cells hold.
fn group_observations(design: &ModuleDesign) -> (Vec<Vec<usize>>, Vec<usize>) {
    let response = &design.response;
    let units_of = |observation| {
        let rows = response.rows_of(observation);
        (rows.len(), design.unit.as_ref().map(|unit| &unit[rows]))
    };
    let mut groups = Partition::whole(response.observations())
        .split(usize::MAX, units_of)
        .expect("there is no limit");
    let limit = (2 * groups.parts).max(response.observations() / MIN_MEAN_RUN);
    // Factors come first, as they would make the most columns of levels.
    let numbered: Vec<(usize, &Column)> = design.columns.iter().enumerate().collect();
    let mut candidates: Vec<_> = numbered.chunk_by(|a, b| a.1.shares_codes(b.1)).collect();
    candidates.sort_by_key(|columns| std::cmp::Reverse(columns.len()));
    let mut cell_columns = Vec::new();
    for columns in candidates {
        let finer = match &columns[0].1.values {
            Values::Indicator { codes, .. } => {
                groups.split(limit, |observation| &codes[response.rows_of(observation)])
            }
            Values::Numbers(numbers) => Partition::whole(response.rows())
                .split(MAX_CELL_VALUES, |row| hashable(numbers[row]))
                .and_then(|values| {
                    groups
                        .split(limit, |observation| &values.part_of[response.rows_of(observation)])
                }),
        };
        if let Some(finer) = finer {
            groups = finer;
            cell_columns.extend(columns.iter().map(|&(j, _)| j));
        }
    }
    let mut members = vec![Vec::new(); groups.parts];
    for (observation, &group) in groups.part_of.iter().enumerate() {
        members[group as usize].push(observation);
    }
    (members, cell_columns)
}

fn cell(design: &ModuleDesign, columns: &[usize], row: usize) -> Vec<(usize, f64)> {
    let covariates = columns
        .iter()
        .map(|&j| (j, design.columns[j].values[row]))
        .filter(|&(_, value)| value != 0.0);
    let effect = design.unit.as_ref().map(|unit| (design.columns.len() + unit[row] as usize, 1.0));
    covariates.chain(effect).collect()
}

/// Each parameter's covariate, summed over the rows where something happened.
fn statistic(design: &ModuleDesign, columns: &[&Values], units: usize) -> Vec<f64> {
    let events: Vec<usize> = match &design.response {
        Response::Duration { ended: happened, .. } | Response::Binary { completed: happened } => {
            (0..happened.len()).filter(|&row| happened[row]).collect()
        }
        Response::Choice { chosen, .. } => chosen.clone(),
    };
    let mut statistic: Vec<f64> =
        columns.iter().map(|values| events.iter().map(|&row| values[row]).sum()).collect();
    if let Some(unit) = &design.unit {
        statistic.resize(design.columns.len() + units, 0.0);
        events.iter().for_each(|&row| statistic[design.columns.len() + unit[row] as usize] += 1.0);
    }
    statistic
}
