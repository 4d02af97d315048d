//! A cheap stand-in for the slope of what the expansion leaves out of the log-likelihood.
//!
//! Most of that comes from levels with few observations. So rows with the same level of every group
//! count as one *cell*, at their mean covariates, and observations with the same cells are pooled into
//! one Poisson count or one multinomial. A pool has their fitted weights at the centre, and its slope
//! beyond the linear follows in closed form. It only steers proposals.

use super::Joint;
use crate::kernel::Partition;
use crate::lanes::{Lanes, add, add_product, exp_in_place, mul, sub, vectorised, zip};
use crate::model::{Response, Slot, Submodel};

/// A predictor counts as no further than this from the centre's.
const MAX_CHANGE: f64 = 30.0;

/// Of one submodel.
pub struct Skew {
    /// Cell `i` has the entries `cell_ends[i]..cell_ends[i + 1]`: a latent value, and its multiplier.
    cell_ends: Vec<usize>,
    entries: Vec<(u32, f32)>,
    pools: Vec<Pool>,
    /// Pool by pool, each row's cell and its share of the pool's count.
    rows: Vec<(u32, f32)>,
}

struct Pool {
    rows: usize,
    count: f64,
    /// What its rows' shares leave of 1, or `None` for a Poisson count.
    rest: Option<f64>,
}

impl Skew {
    pub fn all(joint: &Joint, centre: &[f64]) -> Vec<Self> {
        let submodels = joint.model.submodels.iter().zip(&joint.theta_indices);
        let skewed = submodels.filter(|one| !matches!(one.0.response, Response::Normal { .. }));
        skewed.map(|(submodel, indices)| Self::new(submodel, indices, centre)).collect()
    }

    fn new<'a>(submodel: &'a Submodel, indices: &[usize], centre: &[f64]) -> Self {
        let (response, slots) = (&submodel.response, submodel.predictor.slots());
        let of_level = |slot: &Slot<'a>| Slot {
            values: None,
            places: None,
            parameters: slot.parameters.clone(),
            ..*slot
        };
        let groups: Vec<Slot> =
            slots.iter().filter(|slot| slot.codes.is_some()).map(of_level).collect();
        let cells = Partition::of_rows(response.rows(), &Vec::from_iter(&groups));
        let weights = submodel.row_weights(&indices.iter().map(|&i| centre[i]).collect::<Vec<_>>());
        let total = |rows: &mut dyn Iterator<Item = usize>| {
            rows.map(|row| weights[row].1).sum::<f64>().max(1e-300)
        };
        let mut skew =
            Self { cell_ends: vec![0], entries: Vec::new(), pools: Vec::new(), rows: Vec::new() };
        for rows in cells.members() {
            let total = total(&mut rows.iter().copied());
            let mean = |slot: &Slot| {
                let sum: f64 = rows.iter().map(|&row| slot.entry(row).1 * weights[row].1).sum();
                (sum != 0.0).then(|| (indices[slot.entry(rows[0]).0] as u32, (sum / total) as f32))
            };
            skew.entries.extend(slots.iter().filter_map(mean));
            skew.cell_ends.push(skew.entries.len());
        }
        for members in cells.of_observations(response).members() {
            let rows_at =
                |at: usize| members.iter().map(move |&one| response.rows_of(one).start + at);
            let (first, mut count) = (response.rows_of(members[0]), members.len() as f64);
            let mut shares: Vec<f32> =
                (0..first.len()).map(|at| (total(&mut rows_at(at)) / count) as f32).collect();
            // The binomial that has their second and third derivatives.
            if let Response::Binary { .. } = response {
                let (weighted, total) =
                    (rows_at(0).map(|row| weights[row].0 * weights[row].1), total(&mut rows_at(0)));
                shares[0] = (weighted.sum::<f64>() / total).clamp(1e-6, 1.0 - 1e-6) as f32;
                let chance = f64::from(shares[0]);
                count = total / (chance * (1.0 - chance));
            }
            let rest = response
                .hazard()
                .is_none()
                .then(|| 1.0 - shares.iter().copied().map(f64::from).sum::<f64>());
            skew.pools.push(Pool { rows: first.len(), count, rest });
            skew.rows.extend(cells.part_of[first].iter().copied().zip(shares));
        }
        skew
    }

    /// Adds the slope at these offsets from the centre.
    pub fn add_slope<const L: usize>(&self, offsets: &[Lanes<L>], slope: &mut [Lanes<L>]) {
        let cells = || self.cell_ends.windows(2).map(|ends| &self.entries[ends[0]..ends[1]]);
        let mut changes = vec![[0.0; L]; self.cell_ends.len() - 1];
        let mut by_cell = changes.clone();
        vectorised(
            #[inline(always)]
            |is_fused| {
                for (change, entries) in changes.iter_mut().zip(cells()) {
                    let mut total = [0.0; L];
                    for &(i, x) in entries {
                        add_product(&mut total, offsets[i as usize], [x.into(); L]);
                    }
                    *change = zip(total, total, |x, _| x.clamp(-MAX_CHANGE, MAX_CHANGE));
                }
                let (mut ratios, mut rows) = (changes.clone(), &self.rows[..]);
                exp_in_place(is_fused, ratios.as_flattened_mut());
                for pool in &self.pools {
                    let own = rows.split_off(..pool.rows).unwrap_or_default();
                    pool.add_slopes(own, &changes, &ratios, &mut by_cell);
                }
                for (entries, &by_cell) in cells().zip(&by_cell) {
                    for &(i, x) in entries {
                        add_product(&mut slope[i as usize], by_cell, [x.into(); L]);
                    }
                }
            },
        )
    }
}

impl Pool {
    /// Each row's is its expected count to first order, less its expected count. `ratios` are exp of
    /// the cells' `changes`.
    #[inline(always)]
    fn add_slopes<const L: usize>(
        &self,
        rows: &[(u32, f32)],
        changes: &[Lanes<L>],
        ratios: &[Lanes<L>],
        by_cell: &mut [Lanes<L>],
    ) {
        let (mut scale, mut mean) = ([1.0; L], [0.0; L]);
        if let Some(rest) = self.rest {
            let mut total = [rest; L];
            for &(cell, share) in rows {
                add_product(&mut total, ratios[cell as usize], [share.into(); L]);
                add_product(&mut mean, changes[cell as usize], [share.into(); L]);
            }
            scale = zip(scale, total, |one, total| one / total);
        }
        let base = sub([1.0; L], mean);
        for &(cell, share) in rows {
            let (cell, count) = (cell as usize, self.count * f64::from(share));
            let excess = sub(add(base, changes[cell]), mul(ratios[cell], scale));
            add_product(&mut by_cell[cell], excess, [count; L]);
        }
    }
}
