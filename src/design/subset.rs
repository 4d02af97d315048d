//! A design on part of its observations.

use std::sync::Arc;

use super::{Column, Design, ModuleDesign, Origin, Response, Values};

impl Design {
    /// The same terms and units, on the observations that `keep` accepts.
    pub fn subset(&self, keep: impl Fn(&Origin) -> bool) -> Self {
        Self {
            modules: self.modules.iter().map(|module| module.subset(&keep)).collect(),
            teams: self.teams.clone(),
            positions: self.positions.clone(),
            outings: self.outings.clone(),
            units: self.units.clone(),
            ..*self
        }
    }
}

fn pick<T: Copy>(values: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| values[index]).collect()
}

impl ModuleDesign {
    fn subset(&self, keep: impl Fn(&Origin) -> bool) -> Self {
        let kept: Vec<usize> =
            (0..self.origins.len()).filter(|&i| keep(&self.origins[i])).collect();
        let rows: Vec<usize> = kept.iter().flat_map(|&i| self.response.rows_of(i)).collect();
        let response = match &self.response {
            Response::Duration { seconds, ended } => {
                Response::Duration { seconds: pick(seconds, &kept), ended: pick(ended, &kept) }
            }
            Response::Binary { completed } => {
                Response::Binary { completed: pick(completed, &kept) }
            }
            Response::Choice { first, chosen } => {
                let new_row = |row: usize| rows.partition_point(|&other| other < row);
                Response::Choice {
                    first: kept.iter().map(|&i| new_row(first[i])).chain([rows.len()]).collect(),
                    chosen: kept.iter().map(|&i| new_row(chosen[i])).collect(),
                }
            }
        };
        let mut columns: Vec<Column> = Vec::new();
        for factor in self.columns.chunk_by(Column::shares_codes) {
            let mut shared: Option<Arc<[u16]>> = None;
            for column in factor {
                let values = match &column.values {
                    Values::Numbers(values) => Values::Numbers(pick(values, &rows)),
                    Values::Indicator { codes, level } => Values::Indicator {
                        codes: shared.get_or_insert_with(|| pick(codes, &rows).into()).clone(),
                        level: *level,
                    },
                };
                columns.push(Column { term: column.term.clone(), values, prior: column.prior });
            }
        }
        Self {
            columns,
            unit: self.unit.as_ref().map(|unit| pick(unit, &rows)),
            response,
            origins: pick(&self.origins, &kept),
            positions: pick(&self.positions, &rows),
            formula: self.formula.clone(),
            ..*self
        }
    }
}
