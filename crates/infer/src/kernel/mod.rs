//! A submodel's log-likelihood and its gradient, fast, and at several points at once.

mod evaluation;
mod grouping;
mod piecewise;
mod smooths;
mod tables;
mod weibull;

use pulp::Arch;

use crate::model::Submodel;
use evaluation::Evaluation;
use tables::Tables;
use weibull::Weibull;

/// Points in a batch: one AVX-512 vector, or two of AVX2.
const BATCH: usize = 8;
/// A gradient takes twice the registers and cache.
const GRADIENT_BATCH: usize = 4;

/// A log-likelihood, and its gradient by θ unless that was not asked for.
pub type Evaluated = (f64, Vec<f64>);

pub struct Kernel {
    /// `None` for a family that is no sum of exps.
    tables: Option<Tables>,
}

impl Kernel {
    pub fn new(submodel: &Submodel) -> Self {
        Self { tables: Tables::new(submodel) }
    }

    /// At each θ of the submodel that it was made for.
    pub fn evaluate<const GRADIENT: bool>(
        &self,
        submodel: &Submodel,
        thetas: &[Vec<f64>],
    ) -> Vec<Evaluated> {
        let of_batch = |batch: &[Vec<f64>]| {
            let fast = self.tables.as_ref().and_then(|tables| match batch.len() {
                1 => tables.evaluate::<1, GRADIENT>(batch),
                _ if GRADIENT => tables.evaluate::<GRADIENT_BATCH, true>(batch),
                _ => tables.evaluate::<BATCH, false>(batch),
            });
            fast.unwrap_or_else(|| match batch {
                [theta] => vec![submodel.gradient(theta)],
                _ => batch
                    .chunks(1)
                    .flat_map(|one| self.evaluate::<GRADIENT>(submodel, one))
                    .collect(),
            })
        };
        thetas.chunks(if GRADIENT { GRADIENT_BATCH } else { BATCH }).flat_map(of_batch).collect()
    }
}

impl Tables {
    /// At up to `L` points. `None` if exp might overflow at any of them.
    fn evaluate<const L: usize, const GRADIENT: bool>(
        &self,
        batch: &[Vec<f64>],
    ) -> Option<Vec<Evaluated>> {
        let mut theta = vec![[0.0; L]; self.statistic.len()];
        for lane in 0..L {
            let point = &batch[lane % batch.len()];
            let scaled = self.weibull.as_ref().map(|_| Weibull::to_kernel(point));
            let values = scaled.as_ref().unwrap_or(point);
            theta.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
        }
        self.smooths.iter().for_each(|smooth| smooth.tabulate(&mut theta));
        let (values, mut gradients) =
            Arch::new().dispatch(Evaluation::<L, GRADIENT> { tables: self, theta })?;
        self.smooths
            .iter()
            .filter(|_| GRADIENT)
            .for_each(|smooth| smooth.backpropagate(&mut gradients));
        let of_lane = |(lane, point): (usize, &Vec<f64>)| {
            let mut value = values[lane];
            let mut gradient: Vec<f64> =
                gradients.iter().take(point.len()).map(|lanes| lanes[lane]).collect();
            if let Some(weibull) = &self.weibull {
                weibull.correct(point, &mut value, &mut gradient);
            }
            (value, gradient)
        };
        Some(batch.iter().enumerate().map(of_lane).collect())
    }
}
