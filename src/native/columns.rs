//! A draw as a row of Stan's output: the program's variables in order, matrices column by column.

use super::covariance::unconstrain_covariance;
use super::{NativeModel, NativeModule};
use crate::posterior::Draws;
use crate::sample::Constrain;

fn vector_names(name: &str, len: usize) -> impl Iterator<Item = String> {
    (1..=len).map(move |i| format!("{name}.{i}"))
}

fn matrix_names(name: &str, rows: usize, columns: usize) -> impl Iterator<Item = String> {
    (1..=columns).flat_map(move |j| (1..=rows).map(move |i| format!("{name}.{i}.{j}")))
}

impl NativeModel {
    /// The side of the correlation matrix, which a single effect does not have.
    fn correlated(&self) -> usize {
        if self.covariance_prior.size > 1 { self.covariance_prior.size } else { 0 }
    }

    /// Unconstrained points at `count` draws, spread evenly over the chains.
    pub fn points_among(&self, draws: &Draws, count: usize) -> Vec<Vec<f64>> {
        let sampler_columns = draws.names().iter().take_while(|name| name.ends_with("__")).count();
        let rows = (0..draws.chains()).flat_map(|chain| draws.rows(chain));
        let spacing = (draws.chains() * draws.draws_per_chain()).div_ceil(count);
        rows.step_by(spacing).map(|row| self.unconstrain(&row[sampler_columns..])).collect()
    }

    /// Each draw's log-likelihood, chain after chain, from its `lp__`: the data is not read again.
    pub fn log_likelihood_of_draws(&self, draws: &Draws) -> Vec<f64> {
        let points = self.points_among(draws, draws.chains() * draws.draws_per_chain());
        let rows = (0..draws.chains()).flat_map(|chain| draws.rows(chain));
        let log_prior = |point: &[f64]| self.unpack(point).map_or(f64::NAN, |one| one.log_prior);
        rows.zip(&points).map(|(row, point)| row[0] - log_prior(point)).collect()
    }

    fn unconstrain(&self, row: &[f64]) -> Vec<f64> {
        let (raw, rest) = row.split_at(self.raw_effects.end);
        let (sd, cor_chol) = rest.split_at(self.covariance_prior.size);
        [raw, &unconstrain_covariance(sd, |i, j| cor_chol[j * sd.len() + i])].concat()
    }

    fn row(&self, point: &[f64]) -> Option<Vec<f64>> {
        let unpacked = self.unpack(point)?;
        let (covariance, side) = (&unpacked.covariance, self.correlated());
        let entries = (0..side).flat_map(|j| (0..side).map(move |i| (i, j)));
        let parts = || {
            self.modules
                .iter()
                .zip(&unpacked.thetas)
                .map(|(module, theta)| theta.split_at(module.raw.len()))
        };
        let mut row = Vec::with_capacity(2 * (point.len() + side * side));
        row.extend(&point[..self.raw_effects.end]);
        row.extend(&covariance.sd);
        row.extend(entries.clone().map(|entry| covariance.cor_chol[entry]));
        if !self.groups.is_empty() {
            row.extend(parts().flat_map(|(_, effects)| effects));
            row.push(unpacked.effects_log_prior);
        }
        for (module, (coefficients, _)) in self.modules.iter().zip(parts()) {
            row.extend(coefficients);
            let log_shape = coefficients.last().filter(|_| module.tables.weibull.is_some());
            row.extend(log_shape.map(|log_shape| log_shape.exp()));
        }
        row.extend(
            entries
                .map(|(i, j)| covariance.cor_chol.row(i) * covariance.cor_chol.row(j).transpose()),
        );
        Some(row)
    }
}

impl Constrain for NativeModel {
    fn column_names(&self) -> Vec<String> {
        let (size, correlated) = (self.covariance_prior.size, self.correlated());
        let mut names = Vec::new();
        for NativeModule { module, raw, .. } in &self.modules {
            names.extend(vector_names(&format!("{module}_raw"), raw.len()));
        }
        names.extend(vector_names("effect_raw", self.raw_effects.len()));
        names.extend(vector_names("effect_sd", size));
        names.extend(matrix_names("effect_cor_chol", correlated, correlated));
        if let Some(last) = self.groups.last() {
            names.extend(matrix_names("effect", last.end, size));
            names.push("effect_raw_log_prior".to_owned());
        }
        for NativeModule { module, raw, tables, .. } in &self.modules {
            let coefficients = raw.len() - usize::from(tables.weibull.is_some());
            names.extend(vector_names(&format!("{module}_coef"), coefficients));
            if tables.weibull.is_some() {
                names.extend([format!("{module}_log_shape"), format!("{module}_shape")]);
            }
        }
        names.extend(matrix_names("effect_cor", correlated, correlated));
        names
    }

    fn constrain(&self, points: &[Vec<f64>], _chain: usize) -> anyhow::Result<Vec<Vec<f64>>> {
        let mut rows: Vec<Vec<f64>> = Vec::with_capacity(points.len());
        for (index, point) in points.iter().enumerate() {
            let repeated = index > 0 && points[index - 1] == *point;
            let row = if repeated { rows.last().cloned() } else { self.row(point) };
            rows.push(row.ok_or_else(|| anyhow::anyhow!("a draw lies where the density is zero"))?);
        }
        Ok(rows)
    }
}
