//! H, the information that the data give about the latent values.

use rayon::prelude::*;

use super::Joint;

/// Rows whose information is gathered in one dense matrix.
const ROWS_AT_ONCE: usize = 4096;
/// Such matrices that are held at once.
const MATRICES_AT_ONCE: usize = 32;

/// A symmetric matrix: for each column, its rows and values on both sides of the diagonal, in order.
pub type Sparse = Vec<Vec<(u32, f64)>>;

/// Sorts a column, and adds up the values of each row.
fn merge(column: &mut Vec<(u32, f64)>) {
    column.sort_by_key(|entry| entry.0);
    column.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        kept.1 += if is_same { later.1 } else { 0.0 };
        is_same
    });
}

pub fn information_at(joint: &Joint, latent: &[f64]) -> Sparse {
    // An entry is gathered in the column of its later index, which has the fewer rows.
    let mut columns: Sparse = vec![Vec::new(); latent.len()];
    for (submodel, indices) in joint.model.submodels.iter().zip(&joint.theta_indices) {
        let theta: Vec<f64> = indices.iter().map(|&i| latent[i]).collect();
        let (information, response) = (submodel.information(&theta), &submodel.response);
        let observations: Vec<usize> = (0..response.observations()).collect();
        let at_once = (ROWS_AT_ONCE * observations.len() / response.rows().max(1)).max(1);
        for batch in observations.chunks(at_once * MATRICES_AT_ONCE) {
            let of_chunk = |chunk: &[usize]| {
                let (part, mut own) = (information(chunk), Vec::new());
                for (b, &j) in part.active.iter().enumerate() {
                    let column = part.active.iter().zip(part.matrix.col_as_slice(b)).skip(b);
                    let entries = column.filter(|one| *one.1 != 0.0);
                    own.extend(entries.map(|(&i, &x)| (indices[i] as u32, indices[j] as u32, x)));
                }
                own
            };
            let entries: Vec<_> = batch.par_chunks(at_once).map(of_chunk).collect();
            for (i, j, value) in entries.into_iter().flatten() {
                let column = &mut columns[i.max(j) as usize];
                if column.len() == column.capacity() {
                    merge(column);
                    column.reserve(column.len());
                }
                column.push((i.min(j), value));
            }
        }
    }
    columns.par_iter_mut().for_each(merge);
    for j in 0..columns.len() {
        let (earlier, own) = columns.split_at_mut(j);
        for &(i, value) in own[0].iter().filter(|entry| (entry.0 as usize) < j) {
            earlier[i as usize].push((j as u32, value));
        }
    }
    columns
}
