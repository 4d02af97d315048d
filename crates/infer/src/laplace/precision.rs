//! The posterior precision H + P, and a square root of it that is cheap to find anew for each P.
//!
//! The effects of large groups whose SD is well known, and large factors, may *lead*. With D their own precision and C
//! their ties to the rest, the root is [[√D, 0], [C√D′⁻¹, √S]], where S is the Schur complement of D.
//! Most of a factorisation's work would go into S. It is taken as linear in the leading groups' prior
//! precisions instead, and found once. S is concave in them, so its tangent is positive definite.

use std::ops::Range;
use std::sync::Arc;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rayon::prelude::*;

use super::cholesky::{Panel, Pattern};
use super::information::Sparse;
use super::prior::Tie;
use crate::lanes::{Lanes, add_product, sub, vectorised};

/// Of L: 800 MB in four lanes, and several seconds for each factorisation.
const MAX_ENTRIES: usize = 25_000_000;
/// The most leading effects that may be tied to each other.
const MAX_CLUSTER: usize = 1000;
/// What an entry of L, and one of C, cost in a sweep's solves, in multiplications of a factorisation.
const ENTRY_COST: usize = 10;
const COUPLING_COST: usize = 6;

/// Leading effects that are tied to each other, and the other values that they are tied to.
struct Cluster {
    members: Vec<u32>,
    touched: Vec<u32>,
}

/// What follows from where H is not 0.
pub struct Shape {
    /// The ties of the leading groups.
    leading: Vec<usize>,
    /// By position.
    is_leading: Vec<bool>,
    clusters: Vec<Cluster>,
    /// Of D and S side by side.
    pattern: Pattern,
    /// For each tie, the slots of its entries.
    prior_slots: Vec<Vec<u32>>,
    cost: usize,
}

pub struct Precision {
    pub shape: Arc<Shape>,
    /// D and S, less P and with the tangents taken back to a prior precision of 0.
    base: Vec<f64>,
    /// Each leading group's tie, and the derivative of S by its precision.
    tangents: Vec<(usize, Vec<f64>)>,
    /// C: for each leading position, the other positions and values.
    coupling: Vec<(usize, Vec<(u32, f64)>)>,
}

fn clusters(information: &Sparse, is_leading: &[bool]) -> Vec<Cluster> {
    let (mut clusters, mut seen_by) = (Vec::new(), vec![usize::MAX; is_leading.len()]);
    for first in (0..is_leading.len()).filter(|&i| is_leading[i]) {
        if seen_by[first] != usize::MAX {
            continue;
        }
        let (mut members, mut touched, mut next) = (vec![first as u32], Vec::new(), 0);
        seen_by[first] = first;
        while let Some(&member) = members.get(next) {
            for &(other, _) in &information[member as usize] {
                if std::mem::replace(&mut seen_by[other as usize], first) != first {
                    if is_leading[other as usize] { &mut members } else { &mut touched }
                        .push(other);
                }
            }
            next += 1;
        }
        touched.sort_unstable();
        clusters.push(Cluster { members, touched });
    }
    clusters
}

impl Shape {
    /// The cheapest, with any of the `candidates` leading. `None` if it would be too large.
    pub fn choose(information: &Sparse, ties: &[Tie], candidates: &[Range<usize>]) -> Option<Self> {
        candidates.iter().fold(Self::new(information, ties, Vec::new()), |best, more| {
            let leading = best.iter().flat_map(|best| best.leading.clone()).chain(more.clone());
            let other = Self::new(information, ties, leading.collect());
            best.into_iter().chain(other).min_by_key(|shape| shape.cost)
        })
    }

    fn new(information: &Sparse, ties: &[Tie], leading: Vec<usize>) -> Option<Self> {
        let mut is_leading = vec![false; information.len()];
        leading.iter().flat_map(|&tie| ties[tie].pairs()).for_each(|(i, _)| is_leading[i] = true);
        let clusters = clusters(information, &is_leading);
        let fill: usize = clusters.iter().map(|one| one.touched.len().pow(2) / 2).sum();
        if fill > MAX_ENTRIES || clusters.iter().any(|one| one.members.len() > MAX_CLUSTER) {
            return None;
        }
        let (mut columns, mut coupled) = (vec![Vec::new(); is_leading.len()], 0);
        for (j, column) in information.iter().enumerate() {
            for &(i, _) in column.iter().filter(|entry| entry.0 as usize > j) {
                match is_leading[i as usize] == is_leading[j] {
                    true => columns[j].push(i),
                    false => coupled += 1,
                }
            }
        }
        ties.iter().flat_map(Tie::pairs).for_each(|(i, j)| columns[j].push(i as u32));
        for Cluster { touched, .. } in &clusters {
            (0..touched.len()).for_each(|at| columns[touched[at] as usize].extend(&touched[at..]));
        }
        columns.par_iter_mut().for_each(|rows| {
            rows.sort_unstable();
            rows.dedup();
        });
        let pattern = Pattern::new(&columns, MAX_ENTRIES)?;
        let slots = |tie: &Tie| tie.pairs().map(|(i, j)| pattern.slot(i, j) as u32).collect();
        let prior_slots = ties.iter().map(slots).collect();
        let cost = pattern.work() + ENTRY_COST * pattern.entries + COUPLING_COST * coupled;
        let mut leading_at = vec![false; is_leading.len()];
        pattern.position.iter().zip(&is_leading).for_each(|(&at, &leads)| leading_at[at] = leads);
        Some(Self { leading, is_leading: leading_at, clusters, pattern, prior_slots, cost })
    }

    fn leads(&self, index: usize) -> bool {
        self.is_leading[self.pattern.position[index]]
    }

    #[inline(always)]
    fn panels(&self, leading: bool) -> impl DoubleEndedIterator<Item = &Panel> {
        let panels = self.pattern.panels.iter();
        panels.filter(move |panel| self.is_leading[panel.columns.start] == leading)
    }

    #[inline(always)]
    fn solve_lower<const L: usize>(&self, leading: bool, root: &[Lanes<L>], x: &mut [Lanes<L>]) {
        for panel in self.panels(leading) {
            panel.solve_lower(root, x);
        }
    }

    #[inline(always)]
    fn solve_upper<const L: usize>(&self, leading: bool, root: &[Lanes<L>], x: &mut [Lanes<L>]) {
        for panel in self.panels(leading).rev() {
            panel.solve_upper(root, x);
        }
    }
}

impl Precision {
    /// It is exact where the ties have these precisions. `None` if D is not positive definite.
    pub fn new(
        shape: Arc<Shape>,
        information: &Sparse,
        ties: &[Tie],
        precisions: &[f64],
    ) -> Option<Self> {
        let (pattern, mut coupling) = (&shape.pattern, Vec::new());
        let mut base = vec![0.0; pattern.entries];
        for (j, column) in information.iter().enumerate() {
            let mut across = Vec::new();
            for &(i, value) in column {
                match shape.leads(i as usize) == shape.leads(j) {
                    true if i as usize >= j => base[pattern.slot(i as usize, j)] = value,
                    false if shape.leads(j) => {
                        across.push((pattern.position[i as usize] as u32, value))
                    }
                    _ => {}
                }
            }
            coupling.extend(shape.leads(j).then_some((pattern.position[j], across)));
        }
        let of_groups = shape.leading.iter().filter(|&&tie| ties[tie].terms.is_some());
        let mut tangents: Vec<_> = of_groups.map(|&tie| (tie, vec![0.0; base.len()])).collect();
        let mut local = vec![0; information.len()];
        for Cluster { members, touched } in &shape.clusters {
            let tie_of = |&member: &u32| {
                *shape
                    .leading
                    .iter()
                    .find(|&&tie| ties[tie].has_row(member as usize))
                    .expect("it leads")
            };
            let (own_ties, n): (Vec<usize>, _) =
                (members.iter().map(tie_of).collect(), members.len());
            members.iter().chain(touched).enumerate().for_each(|(at, &i)| local[i as usize] = at);
            let mut rows = Mat::<f64>::zeros(n, n + touched.len());
            for (at, &member) in members.iter().enumerate() {
                let entries = information[member as usize].iter();
                entries.for_each(|&(i, value)| rows[(at, local[i as usize])] = value);
                rows[(at, at)] += precisions[own_ties[at]];
            }
            let (own, across) = rows.as_ref().split_at_col(n);
            let solved = own.llt(Side::Lower).ok()?.solve(across);
            let pairs = || (0..touched.len()).flat_map(|b| (b..touched.len()).map(move |a| (a, b)));
            let slots: Vec<usize> = pairs()
                .map(|(a, b)| pattern.slot(touched[a] as usize, touched[b] as usize))
                .collect();
            let add = |total: &mut [f64], matrix: &Mat<f64>, weight: f64| {
                pairs().zip(&slots).for_each(|(at, &slot)| total[slot] += weight * matrix[at])
            };
            add(&mut base, &(across.transpose() * &solved), -1.0);
            for &mut (tie, ref mut tangent) in
                tangents.iter_mut().filter(|one| own_ties.contains(&one.0))
            {
                let of_tie = |i: usize, j: usize| f64::from(own_ties[i] == tie) * solved[(i, j)];
                let slope = solved.transpose() * Mat::from_fn(n, touched.len(), of_tie);
                add(tangent, &slope, 1.0);
                add(&mut base, &slope, -precisions[tie]);
            }
        }
        Some(Self { shape, base, tangents, coupling })
    }

    /// The root for the ties' precisions, and its log determinant.
    pub fn root<const L: usize>(&self, precisions: &[Lanes<L>]) -> (Vec<Lanes<L>>, Lanes<L>) {
        let Shape { pattern, prior_slots, .. } = &*self.shape;
        vectorised(
            #[inline(always)]
            |_| {
                let mut values: Vec<Lanes<L>> = self.base.iter().map(|&value| [value; L]).collect();
                for &(tie, ref tangent) in &self.tangents {
                    for (value, &slope) in values.iter_mut().zip(tangent) {
                        add_product(value, precisions[tie], [slope; L]);
                    }
                }
                for (slots, &precision) in prior_slots.iter().zip(precisions) {
                    for &slot in slots {
                        add_product(&mut values[slot as usize], precision, [1.0; L]);
                    }
                }
                let log_determinant = pattern.factorise(&mut values);
                (values, log_determinant)
            },
        )
    }

    /// L⁻¹b, in the root's order.
    pub fn solve_lower<const L: usize>(&self, root: &[Lanes<L>], b: &[Lanes<L>]) -> Vec<Lanes<L>> {
        let (shape, mut x) = (&*self.shape, vec![[0.0; L]; b.len()]);
        vectorised(
            #[inline(always)]
            |_| {
                shape.pattern.position.iter().zip(b).for_each(|(&at, &value)| x[at] = value);
                if !self.coupling.is_empty() {
                    shape.solve_lower(true, root, &mut x);
                    let mut solved = x.clone();
                    shape.solve_upper(true, root, &mut solved);
                    for (at, across) in &self.coupling {
                        let weight = sub([0.0; L], solved[*at]);
                        for &(other, value) in across {
                            add_product(&mut x[other as usize], weight, [value; L]);
                        }
                    }
                }
                shape.solve_lower(false, root, &mut x);
            },
        );
        x
    }

    /// L′⁻¹x, from the root's order to the matrix's.
    pub fn solve_upper<const L: usize>(
        &self,
        root: &[Lanes<L>],
        mut x: Vec<Lanes<L>>,
    ) -> Vec<Lanes<L>> {
        let shape = &*self.shape;
        vectorised(
            #[inline(always)]
            |_| {
                shape.solve_upper(false, root, &mut x);
                if !self.coupling.is_empty() {
                    let mut pull = vec![[0.0; L]; x.len()];
                    for (at, across) in &self.coupling {
                        let mut total = [0.0; L];
                        for &(other, value) in across {
                            add_product(&mut total, x[other as usize], [value; L]);
                        }
                        pull[*at] = total;
                    }
                    shape.solve_lower(true, root, &mut pull);
                    self.coupling.iter().for_each(|&(at, _)| x[at] = sub(x[at], pull[at]));
                    shape.solve_upper(true, root, &mut x);
                }
                shape.pattern.position.iter().map(|&at| x[at]).collect()
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use faer::linalg::solvers::DenseSolveCore;
    use rand::RngExt;

    use super::*;
    use crate::model::{Block, Covariance, Layout, Model};

    const LEVELS: [usize; 3] = [9, 30, 14];
    const N: usize = 53;

    /// Of three crossed groups, on a few simulated rows.
    fn information() -> Mat<f64> {
        let (mut rng, mut design) = (crate::random_stream(1, 0), Mat::<f64>::zeros(60, N));
        for row in 0..design.nrows() {
            for levels in [0..9, 9..39, 39..N] {
                design[(row, rng.random_range(levels))] = rng.random_range(0.5..2.0);
            }
        }
        design.transpose() * &design
    }

    #[test]
    fn the_root_is_exact_where_it_was_made_and_has_its_determinant_everywhere() {
        let block = |levels| Block {
            name: String::new(),
            levels,
            terms: 1,
            covariance: Covariance::Independent,
            sd_rates: vec![1.0],
        };
        let model = Model { submodels: Vec::new(), blocks: LEVELS.map(block).to_vec() };
        let (ties, dense) = (Tie::all(&model, &Layout::of(&model), 0), information());
        let column = |j: usize| {
            (0..).zip(dense.col(j).iter().copied()).filter(|entry| entry.1 != 0.0).collect()
        };
        let sparse: Sparse = (0..N).map(column).collect();
        // The second lane is far from the first, where the precision is made.
        let precisions = [[2.0, 0.3], [1.0, 9.0], [0.5, 0.1]];
        for leading in [vec![], vec![1], vec![1, 2]] {
            let shape = Shape::new(&sparse, &ties, leading.clone()).unwrap();
            let precision =
                Precision::new(shape.into(), &sparse, &ties, &precisions.map(|own| own[0]))
                    .unwrap();
            let (root, log_determinants) = precision.root(&precisions);
            let unit =
                |j: usize| -> Vec<Lanes<2>> { (0..N).map(|i| [f64::from(i == j); 2]).collect() };
            let upper: Vec<_> = (0..N).map(|j| precision.solve_upper(&root, unit(j))).collect();
            let lower: Vec<_> = (0..N).map(|j| precision.solve_lower(&root, &unit(j))).collect();
            for lane in 0..2 {
                let map = Mat::from_fn(N, N, |i, j| upper[j][i][lane]);
                assert!((&map - Mat::from_fn(N, N, |i, j| lower[i][j][lane])).norm_max() < 1e-12);
                assert!((map.determinant().abs().ln() + log_determinants[lane]).abs() < 1e-10);
                let mut whole = dense.clone();
                for (tie, own) in ties.iter().zip(precisions) {
                    tie.pairs().for_each(|at| whole[at] += own[lane]);
                }
                let error =
                    (&map * map.transpose() - whole.llt(Side::Lower).unwrap().inverse()).norm_max();
                assert_eq!(error < 1e-10, lane == 0 || leading.is_empty(), "{leading:?}: {error}");
            }
        }
    }
}
