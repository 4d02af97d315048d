//! The sum over a submodel's tables, at `L` points at once.

use super::Evaluated;
use super::piecewise::Baseline;
use super::tables::{Chunk, Form, MAX_WIDTH, Run, Tables};
use crate::lanes::{
    Lanes, LogProduct, MAX_EXPONENT, add_product, aligned_zeros, exp_in_place, mul, zip,
};

/// A log takes about as long as this many rows.
const LOG_COST: usize = 6;

pub struct Evaluation<'a, const L: usize, const GRADIENT: bool> {
    pub tables: &'a Tables,
    pub theta: Vec<Lanes<L>>,
}

/// The largest absolute value, or NaN if there is one.
#[inline(always)]
fn largest<const L: usize>(values: &[Lanes<L>]) -> f64 {
    let bits = values.as_flattened().iter().map(|value| value.abs().to_bits());
    f64::from_bits(bits.fold(0, u64::max))
}

/// Each stretch of a chunk's levels in which one slot has one parameter: that, the levels, and their multipliers.
#[inline(always)]
fn for_each_stretch(chunk: &Chunk, mut visit: impl FnMut(usize, std::ops::Range<usize>, &[f64])) {
    for (slot, stretches) in chunk.level_parameters.iter().enumerate() {
        let (values, mut start) = (&chunk.level_values[slot * chunk.levels..], 0);
        for &(parameter, count) in stretches {
            let levels = start..start + count as usize;
            start = levels.end;
            visit(parameter as usize, levels.clone(), &values[levels]);
        }
    }
}

/// Σ adjoint·x. With several partial sums, an addition need not wait for the one before.
#[inline(always)]
fn weighted_sum<const L: usize>(adjoints: &[Lanes<L>], values: &[f64]) -> Lanes<L> {
    let (mut total, whole) = ([0.0; L], if L == 1 { values.len() / 8 * 8 } else { 0 });
    if whole > 0 {
        let mut sums = [0.0; 8];
        let adjoints = adjoints.as_flattened().as_chunks::<8>().0;
        for (&adjoint, &x) in adjoints.iter().zip(values.as_chunks().0) {
            add_product(&mut sums, adjoint, x);
        }
        total[0] = sums.iter().sum();
    }
    for (&adjoint, &x) in adjoints[whole..].iter().zip(&values[whole..]) {
        add_product(&mut total, adjoint, [x; L]);
    }
    total
}

/// A table of predictors, and how much of the summed terms each entry accounts for.
struct Table<'a, const L: usize> {
    value: &'a mut [Lanes<L>],
    /// The derivative of the summed terms by each value.
    adjoint: &'a mut [Lanes<L>],
}

impl<const L: usize> Table<'_, L> {
    #[inline(always)]
    fn part(&mut self, range: std::ops::Range<usize>) -> Table<'_, L> {
        Table {
            value: &mut self.value[range.clone()],
            adjoint: self.adjoint.get_mut(range).unwrap_or_default(),
        }
    }

    /// Turns derivatives by exp(predictor) into derivatives by the predictor.
    #[inline(always)]
    fn chain_through_exp(&mut self) {
        for (adjoint, &value) in self.adjoint.iter_mut().zip(&*self.value) {
            *adjoint = mul(*adjoint, value);
        }
    }
}

/// The sum of the observations' terms, part of it still as a product.
struct Terms<const L: usize> {
    sum: Lanes<L>,
    product: LogProduct<L>,
}

impl<const L: usize, const GRADIENT: bool> Evaluation<'_, L, GRADIENT> {
    /// `None` if a predictor may be too large for exp.
    // Everything below is inlined, to be compiled for the instruction set of the caller.
    #[inline(always)]
    pub fn run(self, is_fused: bool) -> Option<Evaluated<L>> {
        let Self { tables, theta } = self;
        let (n_cells, n_levels) = (
            tables.cell_ends.len() - 1,
            tables.chunks.iter().map(|chunk| chunk.levels).max().unwrap_or(0),
        );
        let mut store = Vec::new();
        let scratch =
            aligned_zeros::<L>(&mut store, (n_cells + n_levels) * (1 + usize::from(GRADIENT)));
        let (values, adjoints) = scratch.split_at_mut(n_cells + n_levels);
        let (cell_values, level_values) = values.split_at_mut(n_cells);
        let (cell_adjoints, level_adjoints) =
            adjoints.split_at_mut(if GRADIENT { n_cells } else { 0 });
        let mut cells = Table { value: cell_values, adjoint: cell_adjoints };
        let mut all_levels = Table { value: level_values, adjoint: level_adjoints };

        let cell_entries =
            || tables.cell_ends.windows(2).map(|ends| &tables.cell_entries[ends[0]..ends[1]]);
        for (value, entries) in cells.value.iter_mut().zip(cell_entries()) {
            let mut predictor = [0.0; L];
            for &(i, x) in entries {
                add_product(&mut predictor, theta[i as usize], [x; L]);
            }
            *value = predictor;
        }
        // No row's predictor lies further than `bound` from 0.
        let log_ratios = &theta[tables.auxiliary.clone()];
        let mut bound = largest(cells.value) + largest(log_ratios);
        for (parameters, largest_value) in &tables.level_slots {
            bound += largest(&theta[parameters.clone()]) * largest_value;
        }
        if bound.is_nan() || bound > MAX_EXPONENT {
            return None;
        }
        exp_in_place(is_fused, cells.value.as_flattened_mut());

        let mut looked_up: Vec<Vec<Lanes<L>>> =
            tables.looked_up.iter().map(|parameters| theta[parameters.clone()].to_vec()).collect();
        for table in &mut looked_up {
            exp_in_place(is_fused, table.as_flattened_mut());
        }

        let mut baseline = Baseline::new(tables.intervals.as_ref(), log_ratios);
        let mut terms = Terms { sum: [0.0; L], product: LogProduct::ONE };
        let mut gradient: Vec<Lanes<L>> =
            tables.statistic.iter().filter(|_| GRADIENT).map(|&total| [total; L]).collect();
        for chunk in &tables.chunks {
            let mut levels = all_levels.part(0..chunk.levels);
            levels.adjoint.fill([0.0; L]);
            Self::fill_levels(is_fused, chunk, &theta, &looked_up, levels.value);
            for run in chunk.runs() {
                let (cells, levels, terms) = (&mut cells, &mut levels, &mut terms);
                // Constant widths unroll: one row, or a choice among ten or eleven.
                match (tables.form, run.cells.len()) {
                    (Form::Exposure, _) if tables.intervals.is_some() => {
                        Self::add_piecewise_exposures(run, &mut baseline, cells, levels, terms)
                    }
                    (Form::Exposure, _) => Self::add_exposures(run, cells, levels, terms),
                    (Form::LogSum { base }, 1)
                        if chunk.levels == 1 && run.levels.len() > LOG_COST * L =>
                    {
                        Self::add_equal_log_sums(run, base, cells, levels, terms)
                    }
                    (Form::LogSum { base }, 1) => {
                        Self::add_log_sums(run, 1, base, bound, cells, levels, terms)
                    }
                    (Form::LogSum { base }, 10) => {
                        Self::add_log_sums(run, 10, base, bound, cells, levels, terms)
                    }
                    (Form::LogSum { base }, 11) => {
                        Self::add_log_sums(run, 11, base, bound, cells, levels, terms)
                    }
                    (Form::LogSum { base }, width) => {
                        Self::add_log_sums(run, width, base, bound, cells, levels, terms)
                    }
                }
            }
            if GRADIENT {
                levels.chain_through_exp();
                for (parameters, codes) in tables.looked_up.iter().zip(&chunk.level_codes) {
                    let slopes = &mut gradient[parameters.clone()];
                    for (&code, &adjoint) in codes.iter().zip(&*levels.adjoint) {
                        add_product(&mut slopes[code as usize], adjoint, [-1.0; L]);
                    }
                }
                for_each_stretch(
                    chunk,
                    #[inline(always)]
                    |parameter, stretch, values| {
                        let slope = weighted_sum(&levels.adjoint[stretch], values);
                        add_product(&mut gradient[parameter], slope, [-1.0; L]);
                    },
                );
            }
        }
        cells.chain_through_exp();
        for (&adjoint, entries) in cells.adjoint.iter().zip(cell_entries()) {
            for &(i, x) in entries {
                add_product(&mut gradient[i as usize], adjoint, [-x; L]);
            }
        }
        if let Some(intervals) = tables.intervals.as_ref().filter(|_| GRADIENT) {
            baseline.backpropagate(intervals, &mut gradient[tables.auxiliary.clone()]);
        }

        let mut value = zip(terms.sum, terms.product.ln(), |sum, log_product| -sum - log_product);
        add_product(&mut value, weighted_sum(&theta, &tables.statistic), [1.0; L]);
        Some((value, gradient))
    }

    /// exp of the predictor of each of a chunk's levels.
    #[inline(always)]
    fn fill_levels(
        is_fused: bool,
        chunk: &Chunk,
        theta: &[Lanes<L>],
        looked_up: &[Vec<Lanes<L>>],
        levels: &mut [Lanes<L>],
    ) {
        if chunk.level_parameters.is_empty() {
            levels.fill([1.0; L]);
        } else {
            levels.fill([0.0; L]);
            for_each_stretch(
                chunk,
                #[inline(always)]
                |parameter, stretch, values| {
                    let weight = theta[parameter];
                    for (predictor, &x) in levels[stretch].iter_mut().zip(values) {
                        add_product(predictor, weight, [x; L]);
                    }
                },
            );
            exp_in_place(is_fused, levels.as_flattened_mut());
        }
        for (table, codes) in looked_up.iter().zip(&chunk.level_codes) {
            for (level, &code) in levels.iter_mut().zip(codes) {
                *level = mul(*level, table[code as usize]);
            }
        }
    }

    #[inline(always)]
    fn add_exposures(run: Run, cells: &mut Table<L>, levels: &mut Table<L>, terms: &mut Terms<L>) {
        let cell = run.cells[0] as usize;
        let (rate, mut exposure) = (cells.value[cell], [0.0; L]);
        for (&level, &seconds) in run.levels.iter().zip(run.exposure) {
            add_product(&mut exposure, levels.value[usize::from(level)], [seconds; L]);
            if GRADIENT {
                add_product(&mut levels.adjoint[usize::from(level)], rate, [seconds; L]);
            }
        }
        add_product(&mut terms.sum, rate, exposure);
        if GRADIENT {
            add_product(&mut cells.adjoint[cell], exposure, [1.0; L]);
        }
    }

    #[inline(always)]
    fn add_piecewise_exposures(
        run: Run,
        baseline: &mut Baseline<L>,
        cells: &mut Table<L>,
        levels: &mut Table<L>,
        terms: &mut Terms<L>,
    ) {
        let cell = run.cells[0] as usize;
        let (rate, mut total) = (cells.value[cell], [0.0; L]);
        for ((&level, &rest), &(interval, count)) in
            run.levels.iter().zip(run.exposure).zip(run.ends)
        {
            let (level, interval, count) =
                (usize::from(level), interval as usize, f64::from(count));
            let [ratio, cumulative] = baseline.values[interval];
            let mut exposure = mul(ratio, [rest; L]);
            add_product(&mut exposure, cumulative, [count; L]);
            add_product(&mut total, levels.value[level], exposure);
            if GRADIENT {
                let (own_rate, [by_ratio, by_cumulative]) =
                    (mul(rate, levels.value[level]), &mut baseline.adjoints[interval]);
                add_product(by_ratio, own_rate, [rest; L]);
                add_product(by_cumulative, own_rate, [count; L]);
                add_product(&mut levels.adjoint[level], rate, exposure);
            }
        }
        add_product(&mut terms.sum, rate, total);
        if GRADIENT {
            add_product(&mut cells.adjoint[cell], total, [1.0; L]);
        }
    }

    /// A run of single rows at the one level that there is.
    #[inline(always)]
    fn add_equal_log_sums(
        run: Run,
        base: f64,
        cells: &mut Table<L>,
        levels: &mut Table<L>,
        terms: &mut Terms<L>,
    ) {
        let (cell, count) = (run.cells[0] as usize, [run.levels.len() as f64; L]);
        let total = mul(cells.value[cell], levels.value[0]).map(|odds| base + odds);
        add_product(&mut terms.sum, total.map(f64::ln), count);
        if GRADIENT {
            let slope = zip(count, total, |count, total| count / total);
            add_product(&mut cells.adjoint[cell], slope, levels.value[0]);
            add_product(&mut levels.adjoint[0], slope, cells.value[cell]);
        }
    }

    #[inline(always)]
    fn add_log_sums(
        run: Run,
        width: usize,
        base: f64,
        bound: f64,
        cells: &mut Table<L>,
        levels: &mut Table<L>,
        terms: &mut Terms<L>,
    ) {
        // A total lies within e^±bound times the width, so this many multiply without overflow.
        let safe_factors = (690.0 / (bound + width as f64)).max(1.0) as usize;
        // Local copies of the run's cells can stay in registers.
        let [mut values, mut adjoints] = [[[0.0; L]; MAX_WIDTH]; 2];
        for (value, &cell) in values.iter_mut().zip(&run.cells[..width]) {
            *value = cells.value[cell as usize];
        }
        let level_values = &*levels.value;
        let level_adjoints = &mut levels.adjoint[..if GRADIENT { level_values.len() } else { 0 }];
        for stretch in run.levels.chunks(safe_factors * width) {
            let mut product = [1.0; L];
            for observation in stretch.chunks_exact(width) {
                let (mut total, mut indices) = ([base; L], [0; MAX_WIDTH]);
                for row in 0..width {
                    indices[row] = usize::from(observation[row]);
                    add_product(&mut total, values[row], level_values[indices[row]]);
                }
                product = mul(product, total);
                if GRADIENT {
                    let slope = zip([1.0; L], total, |one, total| one / total);
                    for row in 0..width {
                        add_product(&mut adjoints[row], slope, level_values[indices[row]]);
                        add_product(&mut level_adjoints[indices[row]], slope, values[row]);
                    }
                }
            }
            terms.product.multiply(product);
        }
        for (&adjoint, &cell) in adjoints.iter().zip(&run.cells[..width]).filter(|_| GRADIENT) {
            add_product(&mut cells.adjoint[cell as usize], adjoint, [1.0; L]);
        }
    }
}
