//! New outcomes for a design's rows, drawn from the model.

use rand::{Rng, RngExt};
use rand_distr::{Beta, Exp1, Gumbel, StandardNormal};

use super::{Design, Parameters, Response};

impl Design {
    /// Parameters drawn from the prior.
    pub fn draw_prior(&self, rng: &mut impl Rng) -> Parameters {
        let mut normal = || rng.sample::<f64, _>(StandardNormal);
        let (mut coefficients, mut log_shape) = (Vec::new(), 0.0);
        for (index, module) in self.modules.iter().enumerate() {
            let priors = self.coefficient_priors(index).into_iter();
            let mut values: Vec<f64> =
                priors.map(|prior| prior.mean + prior.sd.get() * normal()).collect();
            log_shape += values.drain(module.columns.len()..).sum::<f64>();
            coefficients.push(values);
        }
        let standard: Vec<Vec<f64>> =
            self.effect_modules().map(|_| self.units.iter().map(|_| normal()).collect()).collect();
        let size = standard.len();
        let effect_sd: Vec<f64> = (0..size)
            .map(|_| rng.sample::<f64, _>(Exp1) / self.priors.effect_sd_rate.get())
            .collect();
        // The vine method of Lewandowski, Kurowicka and Joe (2009): partial correlations are Beta.
        let mut effect_cor_chol = vec![vec![0.0; size]; size];
        for (i, row) in effect_cor_chol.iter_mut().enumerate() {
            row[i] = 1.0;
            for j in 0..i {
                let shape = self.priors.lkj.get() + (size - 2 - j) as f64 / 2.0;
                let partial =
                    2.0 * rng.sample(Beta::new(shape, shape).expect("the shape is positive")) - 1.0;
                row[j] = partial * row[i];
                row[i] *= (1.0 - partial * partial).sqrt();
            }
        }
        let effect = |m: usize, unit: usize| {
            effect_sd[m] * (0..=m).map(|k| effect_cor_chol[m][k] * standard[k][unit]).sum::<f64>()
        };
        let effects = (0..size)
            .map(|m| (0..self.units.len()).map(|unit| effect(m, unit)).collect())
            .collect();
        Parameters { coefficients, log_shape, effects, effect_sd, effect_cor_chol }
    }

    /// The same rows and covariates, with outcomes drawn given `parameters`. No spell is censored.
    pub fn replicate(&self, parameters: &Parameters, rng: &mut impl Rng) -> Self {
        let gumbel = Gumbel::new(0.0, 1.0).expect("the scale is positive");
        let mut replicate = self.clone();
        for (index, design) in replicate.modules.iter_mut().enumerate() {
            let predictors = self.predictors(index, parameters);
            let predictor = |row: usize| predictors[row];
            let rows = 0..design.response.rows();
            match &mut design.response {
                Response::Duration { seconds, ended } => {
                    let power = (-parameters.log_shape).exp();
                    *seconds = rows
                        .map(|row| rng.sample::<f64, _>(Exp1).powf(power) * (-predictor(row)).exp())
                        .collect();
                    ended.fill(true);
                }
                Response::Binary { completed } => {
                    *completed = rows
                        .map(|row| rng.random::<f64>() * (1.0 + (-predictor(row)).exp()) < 1.0)
                        .collect();
                }
                // The largest utility plus Gumbel noise is a draw from the conditional logit.
                Response::Choice { first, chosen } => {
                    for (set, chosen) in first.windows(2).zip(chosen) {
                        let noisy =
                            (set[0]..set[1]).map(|row| (row, predictor(row) + rng.sample(gumbel)));
                        *chosen =
                            noisy.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(*chosen, |best| best.0);
                    }
                }
            }
        }
        replicate
    }
}
