//! A draw as a row of Stan's output: the program's variables in order, matrices column by column.

use super::NativeModel;
use super::covariance::unconstrain_covariance;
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
        if self.evidence.len() > 1 { self.evidence.len() } else { 0 }
    }

    /// Unconstrained points at `count` draws, spread evenly over the chains.
    pub fn points_among(&self, draws: &Draws, count: usize) -> Vec<Vec<f64>> {
        let sampler_columns = draws.names().iter().take_while(|name| name.ends_with("__")).count();
        let rows = (0..draws.chains()).flat_map(|chain| draws.rows(chain));
        let spacing = (draws.chains() * draws.draws_per_chain()).div_ceil(count);
        rows.step_by(spacing).map(|row| self.unconstrain(&row[sampler_columns..])).collect()
    }

    fn unconstrain(&self, row: &[f64]) -> Vec<f64> {
        let (raw, rest) = row.split_at(self.raw_effects.end);
        let (sd, cor_chol) = rest.split_at(self.evidence.len());
        [raw, &unconstrain_covariance(sd, |i, j| cor_chol[j * sd.len() + i])].concat()
    }

    fn row(&self, point: &[f64]) -> Option<Vec<f64>> {
        let unpacked = self.unpack(point)?;
        let (covariance, side) = (&unpacked.conditional.covariance, self.correlated());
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
        if !self.evidence.is_empty() {
            row.extend(parts().flat_map(|(_, effects)| effects));
            row.push(
                unpacked.conditional.log_prior(&unpacked.standard_effects) - covariance.log_prior,
            );
        }
        row.extend(parts().flat_map(|(coefficients, _)| coefficients));
        row.extend(
            entries
                .map(|(i, j)| covariance.cor_chol.row(i) * covariance.cor_chol.row(j).transpose()),
        );
        Some(row)
    }
}

impl Constrain for NativeModel {
    fn column_names(&self) -> Vec<String> {
        let (size, correlated) = (self.evidence.len(), self.correlated());
        let of_modules = |suffix: &str| -> Vec<String> {
            let names = |module: &super::NativeModule| {
                vector_names(&format!("{}_{suffix}", module.module), module.raw.len())
                    .collect::<Vec<_>>()
            };
            self.modules.iter().flat_map(names).collect()
        };
        let mut names = of_modules("raw");
        names.extend(vector_names("effect_raw", self.raw_effects.len()));
        names.extend(vector_names("effect_sd", size));
        names.extend(matrix_names("effect_cor_chol", correlated, correlated));
        if let Some(module) = self.evidence.first() {
            names.extend(matrix_names("effect", module.score.nrows(), size));
            names.push("effect_raw_log_prior".to_owned());
        }
        names.extend(of_modules("coef"));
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
