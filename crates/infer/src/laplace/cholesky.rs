//! A sparse symmetric matrix that is factorised again and again, as LL′ in a fill-reducing order.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::supernodal::{self, SymbolicSupernodalCholesky};
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymbolicCholeskyRaw, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Par, Side};

/// Which entries may be other than 0. Values are kept apart, in the order of [`slot`](Self::slot).
pub struct Pattern {
    /// The lower triangle, reordered.
    lower: SymbolicSparseColMat<usize>,
    /// The index that comes at each position, and each index's position.
    order: Vec<usize>,
    position: Vec<usize>,
    symbolic: SymbolicCholesky<usize>,
    scratch: faer::dyn_stack::StackReq,
}

/// The values of L.
pub struct Factor(Vec<f64>);

fn lower_triangle(
    n: usize,
    pairs: impl Iterator<Item = (usize, usize)>,
) -> SymbolicSparseColMat<usize> {
    let mut columns = vec![Vec::new(); n];
    pairs.for_each(|(i, j)| columns[i.min(j)].push(i.max(j)));
    let mut starts = vec![0];
    for column in &mut columns {
        column.sort_unstable();
        column.dedup();
        starts.push(starts[starts.len() - 1] + column.len());
    }
    SymbolicSparseColMat::new_checked(n, n, starts, None, columns.concat())
}

fn supernodes(symbolic: &SymbolicCholesky<usize>) -> &SymbolicSupernodalCholesky<usize> {
    let SymbolicCholeskyRaw::Supernodal(supernodes) = symbolic.raw() else {
        unreachable!("it was forced")
    };
    supernodes
}

impl Pattern {
    /// `pairs` must have the diagonal, and may have an entry twice or on either side of it.
    pub fn new(n: usize, pairs: &[(usize, usize)]) -> Option<Self> {
        let settings = CholeskySymbolicParams {
            // faer's FORCE_SUPERNODAL is 0, which a diagonal matrix does not exceed.
            supernodal_flop_ratio_threshold: SupernodalThreshold(-1.0),
            ..Default::default()
        };
        let given = lower_triangle(n, pairs.iter().copied());
        let symbolic = factorize_symbolic_cholesky(
            given.as_ref(),
            Side::Lower,
            SymmetricOrdering::Amd,
            settings,
        )
        .ok()?;
        let (order, position) = symbolic.perm()?.arrays();
        Some(Self {
            lower: lower_triangle(n, pairs.iter().map(|&(i, j)| (position[i], position[j]))),
            order: order.to_vec(),
            position: position.to_vec(),
            scratch: supernodal::factorize_supernodal_numeric_llt_scratch::<usize, f64>(
                supernodes(&symbolic),
                Par::Seq,
                Default::default(),
            ),
            symbolic,
        })
    }

    pub fn entries(&self) -> usize {
        self.lower.row_idx().len()
    }

    pub fn factor_entries(&self) -> usize {
        self.symbolic.len_val()
    }

    /// Where the value of an entry is kept.
    pub fn slot(&self, i: usize, j: usize) -> usize {
        let (a, b) = (self.position[i], self.position[j]);
        let column = self.lower.col_range(a.min(b));
        column.start + self.lower.row_idx()[column].partition_point(|&row| row < a.max(b))
    }

    /// Adds the matrix times x to `total`.
    pub fn add_product(&self, values: &[f64], x: &[f64], total: &mut [f64]) {
        for (column, &j) in self.order.iter().enumerate() {
            for slot in self.lower.col_range(column) {
                let i = self.order[self.lower.row_idx()[slot]];
                total[i] += values[slot] * x[j];
                total[j] += if i == j { 0.0 } else { values[slot] * x[i] };
            }
        }
    }

    /// `None` unless the matrix is positive definite.
    pub fn factorise(&self, values: &[f64]) -> Option<Factor> {
        let mut factor = vec![0.0; self.factor_entries()];
        supernodal::factorize_supernodal_numeric_llt(
            &mut factor,
            SparseColMatRef::new(self.lower.as_ref(), values),
            Default::default(),
            supernodes(&self.symbolic),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(self.scratch)),
            Default::default(),
        )
        .ok()?;
        Some(Factor(factor))
    }

    /// Each dense panel of L: its columns, its rows below them, and its values column by column.
    fn panels<'a>(
        &'a self,
        factor: &'a Factor,
    ) -> impl DoubleEndedIterator<Item = (std::ops::Range<usize>, &'a [usize], &'a [f64])> {
        let all = supernodes(&self.symbolic);
        (0..all.n_supernodes()).map(|s| {
            let values = &factor.0[all.col_ptr_for_val()[s]..all.col_ptr_for_val()[s + 1]];
            (all.supernode_begin()[s]..all.supernode_end()[s], all.supernode(s).pattern(), values)
        })
    }

    pub fn log_determinant(&self, factor: &Factor) -> f64 {
        let of_panel = |(columns, below, values): (std::ops::Range<usize>, &[usize], &[f64])| {
            let step = columns.len() + below.len() + 1;
            let product = |few: &[f64]| few.iter().step_by(step).product::<f64>().ln();
            values.chunks(4 * step).map(product).sum::<f64>()
        };
        self.panels(factor).map(of_panel).sum()
    }

    /// L⁻¹b, in the factor's order.
    pub fn solve_lower(&self, factor: &Factor, b: &[f64]) -> Vec<f64> {
        let mut x: Vec<f64> = self.order.iter().map(|&i| b[i]).collect();
        let mut local = Vec::new();
        for (columns, below, values) in self.panels(factor) {
            local.clear();
            local.extend(&x[columns.clone()]);
            local.resize(columns.len() + below.len(), 0.0);
            for (j, column) in values.chunks_exact(local.len()).enumerate() {
                let solved = local[j] / column[j];
                x[columns.start + j] = solved;
                local[j + 1..]
                    .iter_mut()
                    .zip(&column[j + 1..])
                    .for_each(|(rest, l)| *rest -= l * solved);
            }
            below.iter().zip(&local[columns.len()..]).for_each(|(&i, change)| x[i] += change);
        }
        x
    }

    /// L′⁻¹x, from the factor's order to the matrix's.
    pub fn solve_upper(&self, factor: &Factor, mut x: Vec<f64>) -> Vec<f64> {
        let mut local = Vec::new();
        for (columns, below, values) in self.panels(factor).rev() {
            local.clear();
            local.extend(columns.clone().chain(below.iter().copied()).map(|i| x[i]));
            for (j, column) in values.chunks_exact(local.len()).enumerate().rev() {
                local[j] = (local[j] - dot(&local[j + 1..], &column[j + 1..])) / column[j];
                x[columns.start + j] = local[j];
            }
        }
        self.position.iter().map(|&at| x[at]).collect()
    }
}

/// With four partial sums, an addition need not wait for the one before.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) = (a.as_chunks::<4>(), b.as_chunks::<4>(), [0.0; 4]);
    a.iter().zip(b).for_each(|(&a, &b)| crate::lanes::add_product(&mut sums, a, b));
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}
