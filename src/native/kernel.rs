//! One module's log-likelihood and its gradient, at `L` points at once.

use pulp::{Arch, Simd, WithSimd};

use super::tables::{Form, Run, Tables};
use super::weibull::Weibull;
use crate::lanes::{
    Lanes, LogProduct, MAX_EXPONENT, add_product, aligned_zeros, exp_in_place, mul, subtract_mean,
    zip,
};
use crate::rows::MAX_ON_PITCH;

/// Points in a batch: one AVX-512 vector, or two of AVX2.
pub const BATCH: usize = 8;
/// A log takes about as long as this many rows.
const LOG_COST: usize = 6;

impl Tables {
    pub fn dim(&self) -> usize {
        self.statistic.len()
    }

    /// The log-likelihood at one point, and its gradient.
    pub fn gradient(&self, theta: &[f64]) -> (f64, Vec<f64>) {
        self.evaluate::<1, true>(&[theta]).next().expect("there is one point")
    }

    pub fn log_likelihoods(&self, points: &[Vec<f64>]) -> Vec<f64> {
        if points.len() == 1 {
            return self.evaluate::<1, false>(points).map(|(value, _)| value).collect();
        }
        let batches = points.chunks(BATCH).flat_map(|batch| self.evaluate::<BATCH, false>(batch));
        batches.map(|(value, _)| value).collect()
    }

    pub fn gradients(&self, points: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let batches = points.chunks(BATCH).flat_map(|batch| self.evaluate::<BATCH, true>(batch));
        batches.map(|(_, gradient)| gradient).collect()
    }

    /// The value and, if asked for, the gradient at each of up to `L` points.
    fn evaluate<const L: usize, const GRADIENT: bool>(
        &self,
        batch: &[impl AsRef<[f64]>],
    ) -> impl Iterator<Item = (f64, Vec<f64>)> {
        let mut theta = vec![[0.0; L]; self.dim()];
        for lane in 0..L {
            let point = batch[lane % batch.len()].as_ref();
            let scaled = self.weibull.as_ref().map(|_| Weibull::to_kernel(point));
            let values = scaled.as_deref().unwrap_or(point);
            theta.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
        }
        let (values, gradients) =
            Arch::new().dispatch(Evaluation::<L, GRADIENT> { tables: self, theta });
        batch.iter().enumerate().map(move |(lane, point)| {
            let mut value = values[lane];
            let mut gradient: Vec<f64> = gradients.iter().map(|lanes| lanes[lane]).collect();
            if let Some(weibull) = &self.weibull {
                weibull.correct(point.as_ref(), &mut value, &mut gradient);
            }
            (value, gradient)
        })
    }
}

struct Evaluation<'a, const L: usize, const GRADIENT: bool> {
    tables: &'a Tables,
    theta: Vec<Lanes<L>>,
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

impl<const L: usize, const GRADIENT: bool> WithSimd for Evaluation<'_, L, GRADIENT> {
    type Output = (Lanes<L>, Vec<Lanes<L>>);

    // Everything below is inlined, to be compiled for the instruction set of the caller.
    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let Self { tables, mut theta } = self;
        // A shift that all effects share cancels out of a choice. Removing it keeps the precision.
        let shiftable =
            if tables.form == (Form::LogSum { base: 0.0 }) { tables.terms } else { theta.len() };
        subtract_mean(&mut theta[shiftable..]);
        let (n_cells, n_levels) =
            (tables.cells.len(), tables.chunks.iter().map(|chunk| chunk.levels).max().unwrap_or(0));
        let mut store = Vec::new();
        let scratch =
            aligned_zeros::<L>(&mut store, (n_cells + n_levels) * (1 + usize::from(GRADIENT)));
        let (values, adjoints) = scratch.split_at_mut(n_cells + n_levels);
        let (cell_values, level_values) = values.split_at_mut(n_cells);
        let (cell_adjoints, level_adjoints) =
            adjoints.split_at_mut(if GRADIENT { n_cells } else { 0 });
        let mut cells = Table { value: cell_values, adjoint: cell_adjoints };
        let mut all_levels = Table { value: level_values, adjoint: level_adjoints };

        // No row's predictor lies further than `bound` from 0.
        let mut bound = [0.0; L];
        for (value, cell) in cells.value.iter_mut().zip(&tables.cells) {
            for &(i, x) in cell {
                add_product(value, theta[i], [x; L]);
            }
            bound = zip(
                bound,
                *value,
                |bound, value| if value.abs() > bound { value.abs() } else { bound },
            );
        }
        for &(i, largest) in &tables.level_columns {
            bound = zip(bound, theta[i], |bound, theta| bound + theta.abs() * largest);
        }
        let bound = bound.into_iter().fold(0.0, f64::max);
        let can_exponentiate = bound <= MAX_EXPONENT;
        if can_exponentiate {
            exp_in_place::<S>(cells.value.as_flattened_mut());
        }

        let mut terms = Terms { sum: [0.0; L], product: LogProduct::ONE };
        let mut gradient: Vec<Lanes<L>> =
            tables.statistic.iter().filter(|_| GRADIENT).map(|&total| [total; L]).collect();
        let level_theta: Vec<Lanes<L>> =
            tables.level_columns.iter().map(|&(i, _)| theta[i]).collect();
        for chunk in &tables.chunks {
            let mut levels = all_levels.part(0..chunk.levels);
            levels.adjoint.fill([0.0; L]);
            for (level, value) in levels.value.iter_mut().enumerate() {
                let mut predictor = [0.0; L];
                for (&theta, &x) in
                    level_theta.iter().zip(&chunk.level_values[level * level_theta.len()..])
                {
                    add_product(&mut predictor, theta, [x; L]);
                }
                *value = predictor;
            }
            if can_exponentiate {
                exp_in_place::<S>(levels.value.as_flattened_mut());
                for run in chunk.runs() {
                    let (cells, levels, terms) = (&mut cells, &mut levels, &mut terms);
                    // Constant widths unroll: one row, ten team-mates, or a whole team.
                    match (tables.form, run.cells.len()) {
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
                levels.chain_through_exp();
            } else {
                for run in chunk.runs() {
                    Self::add_without_overflow(
                        run,
                        tables.form,
                        &mut cells,
                        &mut levels,
                        &mut terms,
                    );
                }
            }
            for (column, &(i, _)) in tables.level_columns.iter().enumerate().filter(|_| GRADIENT) {
                let mut slope = gradient[i];
                for (&adjoint, level) in
                    levels.adjoint.iter().zip(chunk.level_values.chunks_exact(level_theta.len()))
                {
                    add_product(&mut slope, adjoint, [-level[column]; L]);
                }
                gradient[i] = slope;
            }
        }
        if can_exponentiate {
            cells.chain_through_exp();
        }
        for (&adjoint, cell) in cells.adjoint.iter().zip(&tables.cells) {
            for &(i, x) in cell {
                add_product(&mut gradient[i], adjoint, [-x; L]);
            }
        }

        subtract_mean(gradient.get_mut(shiftable..).unwrap_or_default());

        let mut value = zip(terms.sum, terms.product.ln(), |sum, log_product| -sum - log_product);
        for (&theta, &total) in theta.iter().zip(&tables.statistic) {
            add_product(&mut value, theta, [total; L]);
        }
        (value, gradient)
    }
}

impl<const L: usize, const GRADIENT: bool> Evaluation<'_, L, GRADIENT> {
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
        let [mut values, mut adjoints] = [[[0.0; L]; MAX_ON_PITCH]; 2];
        for (value, &cell) in values.iter_mut().zip(&run.cells[..width]) {
            *value = cells.value[cell as usize];
        }
        let level_values = &*levels.value;
        let level_adjoints = &mut levels.adjoint[..if GRADIENT { level_values.len() } else { 0 }];
        for stretch in run.levels.chunks(safe_factors * width) {
            let mut product = [1.0; L];
            for observation in stretch.chunks_exact(width) {
                let (mut total, mut indices) = ([base; L], [0; MAX_ON_PITCH]);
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

    /// The same terms from tables of predictors, not of their exps, for points far out in the tails.
    fn add_without_overflow(
        run: Run,
        form: Form,
        cells: &mut Table<L>,
        levels: &mut Table<L>,
        terms: &mut Terms<L>,
    ) {
        for (index, observation) in run.levels.chunks_exact(run.cells.len()).enumerate() {
            for lane in 0..L {
                let predictor = |row: usize| {
                    cells.value[run.cells[row] as usize][lane]
                        + levels.value[usize::from(observation[row])][lane]
                };
                let predictors = (0..observation.len()).map(predictor);
                // The term's derivative by a predictor is exp(predictor − offset).
                let (term, offset) = match form {
                    Form::Exposure => {
                        ((predictor(0) + run.exposure[index].ln()).exp(), -run.exposure[index].ln())
                    }
                    Form::LogSum { base } => {
                        let summands = predictors.clone().chain([base.ln()]);
                        let top = summands.clone().fold(f64::NEG_INFINITY, f64::max);
                        let log_sum =
                            top + summands.map(|summand| (summand - top).exp()).sum::<f64>().ln();
                        (log_sum, log_sum)
                    }
                };
                terms.sum[lane] += term;
                for (row, predictor) in predictors.enumerate().filter(|_| GRADIENT) {
                    let slope = (predictor - offset).exp();
                    cells.adjoint[run.cells[row] as usize][lane] += slope;
                    levels.adjoint[usize::from(observation[row])][lane] += slope;
                }
            }
        }
    }
}
