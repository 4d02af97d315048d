//! Sparse symmetric matrices of one pattern, factorised as LL′ with one matrix in each lane.
//!
//! faer finds the order and the supernodes. A multilevel model's supernodes are a few columns wide,
//! too narrow for its matrix products to pay, so the arithmetic here is vectorised across matrices.

use std::ops::Range;

use faer::Side;
use faer::sparse::SymbolicSparseColMat;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholeskyRaw, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::linalg::{SupernodalThreshold, SymbolicSupernodalParams};

use crate::lanes::{Lanes, LogProduct, add_product, dots, mul, sub};

/// Supernodes merge if under this share of their entries would be 0.
const MAX_ZEROS: f64 = 0.05;

/// Which entries of L may be other than 0. Its values are kept apart, panel after panel.
pub struct Pattern {
    /// Each index's position in the fill-reducing order.
    pub position: Vec<usize>,
    pub panels: Vec<Panel>,
    pub entries: usize,
    /// By position.
    panel_of: Vec<u32>,
}

/// Columns of L that have the same rows below them. Its values run row by row, and its diagonal is
/// kept as reciprocals.
pub struct Panel {
    pub columns: Range<usize>,
    below: Vec<u32>,
    start: usize,
    /// For each later panel that it changes: the stretch of `below` that are that panel's columns,
    /// and where each row from there on starts in it.
    updates: Vec<(Range<usize>, Vec<u32>)>,
}

impl Pattern {
    /// `columns` lists the rows on and below the diagonal, in order. `None` if L would have more
    /// than `limit` entries.
    pub fn new(columns: &[Vec<u32>], limit: usize) -> Option<Self> {
        let settings = CholeskySymbolicParams {
            // faer's FORCE_SUPERNODAL is 0, which a diagonal matrix does not exceed.
            supernodal_flop_ratio_threshold: SupernodalThreshold(-1.0),
            supernodal_params: SymbolicSupernodalParams { relax: Some(&[(usize::MAX, MAX_ZEROS)]) },
            ..Default::default()
        };
        let (n, mut starts) = (columns.len(), vec![0]);
        columns.iter().for_each(|rows| starts.push(starts[starts.len() - 1] + rows.len()));
        let rows = columns.iter().flatten().map(|&row| row as usize).collect();
        let lower = SymbolicSparseColMat::<usize>::new_checked(n, n, starts, None, rows);
        let symbolic = factorize_symbolic_cholesky(
            lower.as_ref(),
            Side::Lower,
            SymmetricOrdering::Amd,
            settings,
        );
        let symbolic = symbolic.ok().filter(|symbolic| symbolic.len_val() <= limit)?;
        let SymbolicCholeskyRaw::Supernodal(supernodes) = symbolic.raw() else {
            unreachable!("it was forced")
        };
        let position = symbolic.perm()?.arrays().1.to_vec();
        let mut pattern = Self { position, panels: Vec::new(), entries: 0, panel_of: Vec::new() };
        for s in 0..supernodes.n_supernodes() {
            let columns = supernodes.supernode_begin()[s]..supernodes.supernode_end()[s];
            let mut below: Vec<u32> =
                supernodes.supernode(s).pattern().iter().map(|&row| row as u32).collect();
            below.sort_unstable();
            let panel = Panel { columns, below, start: pattern.entries, updates: Vec::new() };
            pattern.entries = panel.values().end;
            pattern.panel_of.resize(panel.columns.end, s as u32);
            pattern.panels.push(panel);
        }
        for s in 0..pattern.panels.len() {
            pattern.panels[s].updates = pattern.updates_of(&pattern.panels[s].below);
        }
        Some(pattern)
    }

    fn updates_of(&self, below: &[u32]) -> Vec<(Range<usize>, Vec<u32>)> {
        let (panel_of, mut next) = (|row: &u32| self.panel_of[*row as usize] as usize, 0);
        let update = |columns: &[u32]| {
            let (panel, own) = (&self.panels[panel_of(&columns[0])], next..next + columns.len());
            let rows = below[next..].iter().map(|&row| panel.row_start(row as usize) as u32);
            next = own.end;
            (own, rows.collect())
        };
        below.chunk_by(|a, b| panel_of(a) == panel_of(b)).map(update).collect()
    }

    /// Where the value of an entry is kept.
    pub fn slot(&self, i: usize, j: usize) -> usize {
        let (a, b) = (self.position[i], self.position[j]);
        let panel = &self.panels[self.panel_of[a.min(b)] as usize];
        panel.row_start(a.max(b)) + a.min(b) - panel.columns.start
    }

    /// The multiplications of a factorisation.
    pub fn work(&self) -> usize {
        let of_panel = |panel: &Panel| {
            let (width, below) = (panel.columns.len(), panel.below.len());
            ((width + below).pow(3) - below.pow(3)) / 6 + below * below / 2
        };
        self.panels.iter().map(of_panel).sum()
    }

    /// Turns the matrices into their factors, and gives the log determinants of those. It is NaN
    /// in a lane whose matrix is not positive definite.
    #[inline(always)]
    pub fn factorise<const L: usize>(&self, values: &mut [Lanes<L>]) -> Lanes<L> {
        let (mut determinant, mut faults) = (LogProduct::ONE, [0.0; L]);
        for panel in &self.panels {
            let (width, end) = (panel.columns.len(), panel.values().end);
            let (own, later) = values[panel.start..].split_at_mut(end - panel.start);
            for j in 0..width {
                let (row, rest) = own[j * width..].split_at_mut(width);
                let [squares] = dots([&row[..j]], &row[..j]);
                let mut root = sub(row[j], squares);
                for (root, reciprocal) in root.iter_mut().zip(&mut row[j]) {
                    *root = root.sqrt();
                    *reciprocal = root.recip();
                }
                determinant.multiply(root);
                add_product(&mut faults, mul(root, row[j]), [0.0; L]);
                solve_column(rest, width, &row[..=j]);
            }
            let rows = &own[width * width..];
            for (columns, starts) in &panel.updates {
                let first = self.panels
                    [self.panel_of[panel.below[columns.start] as usize] as usize]
                    .columns
                    .start;
                for (i, &start) in (columns.start..).zip(starts) {
                    let (target, own) =
                        (&mut later[start as usize - end..], columns.start..columns.end.min(i + 1));
                    for_each_product(
                        &rows[own.start * width..own.end * width],
                        &rows[i * width..][..width],
                        &panel.below[own],
                        #[inline(always)]
                        |column, product| {
                            target[column - first] = sub(target[column - first], product)
                        },
                    );
                }
            }
        }
        sub(determinant.ln(), faults)
    }
}

/// Finds one column of a panel's later rows, from the row of its diagonal entry.
#[inline(always)]
fn solve_column<const L: usize>(rows: &mut [Lanes<L>], width: usize, pivot_row: &[Lanes<L>]) {
    let (j, mut fours) = (pivot_row.len() - 1, rows.chunks_exact_mut(4 * width));
    for four in &mut fours {
        let products = dots(quarters(four, width), &pivot_row[..j]);
        for (row, product) in products.into_iter().enumerate() {
            four[row * width + j] = mul(sub(four[row * width + j], product), pivot_row[j]);
        }
    }
    for row in fours.into_remainder().chunks_exact_mut(width) {
        row[j] = mul(sub(row[j], dots([row], &pivot_row[..j])[0]), pivot_row[j]);
    }
}

#[inline(always)]
fn quarters<T>(four: &[T], width: usize) -> [&[T]; 4] {
    [four, &four[width..], &four[2 * width..], &four[3 * width..]]
}

/// Each row's label, and its product with x.
#[inline(always)]
fn for_each_product<const L: usize>(
    mut rows: &[Lanes<L>],
    x: &[Lanes<L>],
    labels: &[u32],
    mut visit: impl FnMut(usize, Lanes<L>),
) {
    let (fours, rest) = labels.as_chunks::<4>();
    for labels in fours {
        let products = dots(quarters(rows, x.len()), x);
        for row in 0..4 {
            visit(labels[row] as usize, products[row]);
        }
        rows = &rows[4 * x.len()..];
    }
    for &label in rest {
        visit(label as usize, dots([rows], x)[0]);
        rows = &rows[x.len()..];
    }
}

impl Panel {
    fn values(&self) -> Range<usize> {
        self.start..self.start + self.columns.len() * (self.columns.len() + self.below.len())
    }

    fn row_start(&self, position: usize) -> usize {
        let passed = self.below.partition_point(|&row| (row as usize) < position);
        let row = position.min(self.columns.end) - self.columns.start + passed;
        self.start + row * self.columns.len()
    }

    /// Its step towards L⁻¹x. Panels take theirs first to last.
    #[inline(always)]
    pub fn solve_lower<const L: usize>(&self, factor: &[Lanes<L>], x: &mut [Lanes<L>]) {
        let (width, values) = (self.columns.len(), &factor[self.values()]);
        let (own, later) = x[self.columns.start..].split_at_mut(width);
        for j in 0..width {
            let row = &values[j * width..][..=j];
            own[j] = mul(sub(own[j], dots([row], &own[..j])[0]), row[j]);
        }
        let end = self.columns.end;
        for_each_product(
            &values[width * width..],
            own,
            &self.below,
            #[inline(always)]
            |row, product| later[row - end] = sub(later[row - end], product),
        );
    }

    /// Its step towards L′⁻¹x. Panels take theirs last to first.
    #[inline(always)]
    pub fn solve_upper<const L: usize>(&self, factor: &[Lanes<L>], x: &mut [Lanes<L>]) {
        let (width, values) = (self.columns.len(), &factor[self.values()]);
        let (own, later) = x[self.columns.start..].split_at_mut(width);
        let ((fours, rest), mut rows) = (self.below.as_chunks::<4>(), &values[width * width..]);
        let solved = |row: u32| later[row as usize - self.columns.end];
        for &[a, b, c, d] in fours {
            let weights = [solved(a), solved(b), solved(c), solved(d)];
            subtract_rows(own, quarters(rows, width), weights);
            rows = &rows[4 * width..];
        }
        for &row in rest {
            subtract_rows(own, [rows], [solved(row)]);
            rows = &rows[width..];
        }
        for j in (0..width).rev() {
            let row = &values[j * width..][..=j];
            let value = mul(own[j], row[j]);
            own[j] = value;
            subtract_rows(&mut own[..j], [row], [value]);
        }
    }
}

/// x −= Σ weight · row
#[inline(always)]
fn subtract_rows<const L: usize, const N: usize>(
    x: &mut [Lanes<L>],
    mut rows: [&[Lanes<L>]; N],
    weights: [Lanes<L>; N],
) {
    for row in &mut rows {
        *row = &row[..x.len()];
    }
    for (j, value) in x.iter_mut().enumerate() {
        let mut total = *value;
        for row in 0..N {
            total = sub(total, mul(rows[row][j], weights[row]));
        }
        *value = total;
    }
}
