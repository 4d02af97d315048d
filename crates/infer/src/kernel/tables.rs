//! A submodel's rows, regrouped so that its likelihood is mostly table look-ups.
//!
//! Each row's linear predictor is split in two: its *cell* holds the effects and the columns that
//! many observations share, and its *level* holds the rest. Since exp(a + b) = exp(a)·exp(b), exp is
//! taken once for each distinct cell and level, not for each row. The split follows from the values
//! alone.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::grouping::{Partition, group_observations, key};
use super::smooths::SmoothTable;
use super::weibull::Weibull;
use crate::model::{Hazard, Intervals, Response, Slot, Submodel, Values};

/// Levels in one chunk: few enough for their table to stay in the processor's cache.
const MAX_LEVELS: usize = 2048;
/// The most rows that an observation may have.
pub const MAX_WIDTH: usize = 11;

/// The log-likelihood is `statistic`·θ minus one term for each observation, in which `total` is
/// the sum of exp(predictor) over the observation's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The term is exposure × total.
    Exposure,
    /// The term is log(base + total): the base is 1 for a Bernoulli logit and 0 for a choice.
    LogSum { base: f64 },
}

/// Here θ is the submodel's, and then the smooths' tables.
pub struct Tables {
    pub form: Form,
    pub weibull: Option<Weibull>,
    pub intervals: Option<Intervals>,
    /// The family's own parameters.
    pub auxiliary: Range<usize>,
    pub smooths: Vec<SmoothTable>,
    pub statistic: Vec<f64>,
    /// Cell `i` has the entries `cell_ends[i]..cell_ends[i + 1]`: an index in θ, and its multiplier.
    pub cell_ends: Vec<usize>,
    pub cell_entries: Vec<(u32, f64)>,
    /// For each slot that makes up the levels, its stretch of θ and its largest absolute value.
    pub level_slots: Vec<(Range<usize>, f64)>,
    /// The stretches of θ of those slots that have no multiplier. Their exp is looked up.
    pub looked_up: Vec<Range<usize>>,
    pub chunks: Vec<Chunk>,
}

/// Observations that share one table of levels.
#[derive(Default)]
pub struct Chunk {
    pub levels: usize,
    /// For each slot that is looked up, each level's place in its stretch of θ.
    pub level_codes: Vec<Vec<u32>>,
    /// For the others, slot by slot, each level's multiplier.
    pub level_values: Vec<f64>,
    /// For each of those, the stretches of levels that have one index in θ: the index and their number.
    pub level_parameters: Vec<Vec<(u32, u32)>>,
    /// The runs lie end to end in the next four, which is how they are read.
    run_cells: Vec<u32>,
    run_levels: Vec<u16>,
    exposure: Vec<f64>,
    ends: Vec<(u32, f32)>,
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
    /// For [`Form::Exposure`], each observation's time, or its time in the interval that it ends in.
    pub exposure: &'a [f64],
    /// That interval, and the number of times that the observation stands for.
    pub ends: &'a [(u32, f32)],
}

impl Tables {
    /// `None` for the normal family, and for a choice among more than [`MAX_WIDTH`] rows.
    pub fn new(submodel: &Submodel) -> Option<Self> {
        let Submodel { predictor, response, .. } = submodel;
        let (form, events): (Form, Vec<usize>) = match response {
            Response::Duration { ended, .. } => {
                (Form::Exposure, (0..ended.len()).filter(|&i| ended[i]).collect())
            }
            Response::Binary { completed } => (
                Form::LogSum { base: 1.0 },
                (0..completed.len()).filter(|&i| completed[i]).collect(),
            ),
            Response::Choice { first, chosen }
                if first.windows(2).all(|set| set[1] - set[0] <= MAX_WIDTH) =>
            {
                (Form::LogSum { base: 0.0 }, chosen.clone())
            }
            _ => return None,
        };
        let auxiliary = predictor.dim()..submodel.dim();
        let mut slots = predictor.slots();
        let (mut smooths, mut smooth_entries, mut dim) = (Vec::new(), Vec::new(), auxiliary.end);
        for (first, smooth) in predictor.placed_smooths() {
            let (table, entries) = SmoothTable::new(smooth, first, dim, &mut slots);
            dim = table.entries.end;
            smooths.push(table);
            smooth_entries.push(entries);
        }
        let (mut weibull, mut log_times, mut intervals, mut times) = (None, None, None, &[][..]);
        if let Response::Duration { seconds, ended, hazard } = response {
            times = seconds;
            match hazard {
                Hazard::Constant => {}
                Hazard::Piecewise(own) => intervals = Some(own),
                Hazard::Weibull => {
                    weibull = Some(Weibull::new(seconds, ended));
                    log_times = Some(seconds.iter().map(|time| time.ln()).collect::<Values>());
                }
            }
        }
        let slot = |parameters, codes, values| Slot { parameters, codes, places: None, values };
        let of_smooths = smooths.iter().zip(&smooth_entries);
        slots.extend(
            of_smooths
                .map(|(table, entries)| slot(table.entries.clone(), Some(&entries[..]), None)),
        );
        slots.extend(log_times.as_ref().map(|values| slot(auxiliary.clone(), None, Some(values))));

        let mut statistic = vec![0.0; dim];
        for &row in &events {
            slots.iter().map(|slot| slot.entry(row)).for_each(|(j, x)| statistic[j] += x);
            if let Some(j) = intervals.and_then(|all| all.parameter(all.of(times[row]))) {
                statistic[auxiliary.start + j] += 1.0;
            }
        }
        let (groups, in_cells) = group_observations(response, &slots);
        let [cell_slots, level_slots] = [true, false].map(|wanted| -> Vec<&Slot> {
            slots.iter().zip(&in_cells).filter(|one| *one.1 == wanted).map(|one| one.0).collect()
        });
        let largest = |slot: &Slot| {
            slot.values.map_or(1.0, |values| values.iter().fold(0.0, |top, x| x.abs().max(top)))
        };
        let mut tables = Self {
            form,
            weibull,
            intervals: intervals.cloned(),
            auxiliary,
            smooths,
            statistic,
            cell_ends: vec![0],
            cell_entries: Vec::new(),
            level_slots: level_slots
                .iter()
                .map(|slot| (slot.parameters.clone(), largest(slot)))
                .collect(),
            looked_up: (level_slots.iter().filter(|slot| slot.bare_codes().is_some()))
                .map(|slot| slot.parameters.clone())
                .collect(),
            chunks: Vec::new(),
        };
        let exposure = |observation: usize| {
            let time = if log_times.is_some() { 1.0 } else { *times.get(observation)? };
            let interval = intervals.map_or(0, |all| all.of(time));
            Some((interval as u32, time - intervals.map_or(0.0, |all| all.starts[interval])))
        };
        tables.add_runs(
            response,
            groups,
            &cell_slots,
            LevelNumbering::new(response.rows(), level_slots),
            exposure,
        );
        Some(tables)
    }

    fn add_runs(
        &mut self,
        response: &Response,
        groups: Vec<Vec<usize>>,
        cell_slots: &[&Slot],
        mut numbering: LevelNumbering,
        exposure: impl Fn(usize) -> Option<(u32, f64)>,
    ) {
        let (mut chunk, mut cell_numbers) = (Chunk::default(), FxHashMap::default());
        for mut group in groups {
            let number = |row: usize| {
                let keys: Vec<_> = cell_slots.iter().map(|slot| key(slot, row)).collect();
                *cell_numbers.entry(keys).or_insert_with(|| {
                    let entries =
                        cell_slots.iter().map(|slot| slot.entry(row)).filter(|one| one.1 != 0.0);
                    self.cell_entries.extend(entries.map(|(j, x)| (j as u32, x)));
                    self.cell_ends.push(self.cell_entries.len());
                    self.cell_ends.len() as u32 - 2
                })
            };
            let cells: Vec<u32> = response.rows_of(group[0]).map(number).collect();
            if self.form == Form::Exposure {
                group.sort_by_cached_key(|&one| {
                    (numbering.pattern[one], exposure(one).map(|one| one.0))
                });
            }
            chunk.start_run(&cells);
            for observation in group {
                if numbering.examples.len() + cells.len() > MAX_LEVELS {
                    self.chunks.push(numbering.finish(std::mem::take(&mut chunk)));
                    chunk.start_run(&cells);
                }
                for row in response.rows_of(observation) {
                    chunk.add_row(numbering.level(row), exposure(observation));
                }
            }
        }
        self.chunks.push(numbering.finish(chunk));
    }
}

impl Chunk {
    fn start_run(&mut self, cells: &[u32]) {
        self.run_cells.extend(cells);
        self.sizes.push((cells.len(), 0));
    }

    /// Times at one level that end in one interval add up.
    fn add_row(&mut self, level: u16, exposure: Option<(u32, f64)>) {
        let (_, rows) = self.sizes.last_mut().expect("a run has started");
        let continues = *rows > 0 && self.run_levels.last() == Some(&level);
        match (self.exposure.last_mut(), self.ends.last_mut(), exposure) {
            (Some(total), Some((last, count)), Some((interval, more)))
                if continues && *last == interval =>
            {
                *total += more;
                *count += 1.0;
            }
            _ => {
                *rows += 1;
                self.run_levels.push(level);
                self.exposure.extend(exposure.map(|(_, time)| time));
                self.ends.extend(exposure.map(|(interval, _)| (interval, 1.0)));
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
                exposure: self.exposure.get(own_rows.clone()).unwrap_or_default(),
                ends: self.ends.get(own_rows).unwrap_or_default(),
            }
        })
    }
}

/// Numbers the distinct levels of the chunk that is being filled.
struct LevelNumbering<'a> {
    slots: Vec<&'a Slot<'a>>,
    /// For each row, a number that it shares with the rows of equal level.
    pattern: Vec<u32>,
    level_of_pattern: Vec<Option<u16>>,
    /// One row of each level.
    examples: Vec<usize>,
}

impl<'a> LevelNumbering<'a> {
    fn new(rows: usize, slots: Vec<&'a Slot<'a>>) -> Self {
        let Partition { part_of, parts } = Partition::of_rows(rows, &slots);
        Self { slots, level_of_pattern: vec![None; parts], pattern: part_of, examples: Vec::new() }
    }

    fn level(&mut self, row: usize) -> u16 {
        *self.level_of_pattern[self.pattern[row] as usize].get_or_insert_with(|| {
            self.examples.push(row);
            (self.examples.len() - 1) as u16
        })
    }

    fn finish(&mut self, mut chunk: Chunk) -> Chunk {
        let examples = std::mem::take(&mut self.examples);
        examples.iter().for_each(|&row| self.level_of_pattern[self.pattern[row] as usize] = None);
        for slot in &self.slots {
            if let Some(codes) = slot.bare_codes() {
                chunk.level_codes.push(examples.iter().map(|&row| codes[row]).collect());
                continue;
            }
            let entries: Vec<(usize, f64)> = examples.iter().map(|&row| slot.entry(row)).collect();
            let stretches = entries.chunk_by(|a, b| a.0 == b.0);
            chunk
                .level_parameters
                .push(stretches.map(|same| (same[0].0 as u32, same.len() as u32)).collect());
            chunk.level_values.extend(entries.iter().map(|entry| entry.1));
        }
        Chunk { levels: examples.len(), ..chunk }
    }
}
