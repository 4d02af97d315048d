//! A linear map from nearly standard normal values to raw points: the metric of NUTS.

use faer::Mat;

use super::{NativeModel, Part};
use crate::laplace::Conditional;

pub struct Metric<'a> {
    parts: Vec<PartMetric<'a>>,
    dim: usize,
}

struct PartMetric<'a> {
    part: &'a Part,
    at: Conditional<1>,
    /// The raw latent values' centre.
    centre: Vec<f64>,
    raw_by_latent: Vec<(usize, usize, f64)>,
    /// Of the hyperparameters.
    scales: Vec<f64>,
    /// How that centre moves along each axis of the hyperparameters.
    shifts: Vec<Vec<f64>>,
}

impl<'a> PartMetric<'a> {
    fn new(part: &'a Part) -> Self {
        let (at, scales) = (part.central(), part.marginal.scales());
        let centre_at = |at: &Conditional<1>| {
            let mut latent =
                part.expansion.latent(at, &vec![[0.0]; part.latent_dim()]).into_flattened();
            part.to_raw(&mut latent, &at.prior.factors[0]);
            latent
        };
        let centre = centre_at(&at);
        let shift = |axis: usize| {
            let [below, above] = [-1.0, 1.0].map(|step| {
                let mut hyper = part.marginal.mode().to_vec();
                hyper[axis] += step * scales[axis];
                let at = part.conditional([hyper]);
                if at.log_marginal[0].is_finite() { centre_at(&at) } else { centre.clone() }
            });
            above.iter().zip(below).map(|(above, below)| (above - below) / 2.0).collect()
        };
        let shifts = (0..scales.len()).map(shift).collect();
        Self {
            part,
            raw_by_latent: part.raw_by_latent(&at.prior.factors[0]),
            at,
            centre,
            scales,
            shifts,
        }
    }
}

impl<'a> Metric<'a> {
    pub fn new(model: &'a NativeModel) -> Self {
        Self { parts: model.parts.iter().map(PartMetric::new).collect(), dim: model.layout.dim }
    }

    pub fn point(&self, standard: &[f64]) -> Vec<f64> {
        let mut whole = vec![0.0; self.dim];
        for PartMetric { part, at, centre, raw_by_latent, scales, shifts } in &self.parts {
            let mut whitened = part.gather(standard);
            let u = whitened.split_off(centre.len());
            let (offset, mut point) =
                (part.expansion.offset(at, whitened.as_chunks().0.to_vec()), centre.clone());
            raw_by_latent.iter().for_each(|&(i, j, value)| point[i] += value * offset[j][0]);
            for (shift, u) in shifts.iter().zip(&u) {
                point.iter_mut().zip(shift).for_each(|(raw, shift)| *raw += u * shift);
            }
            let steps = scales.iter().zip(&u).map(|(scale, u)| scale * u);
            point.extend(part.marginal.mode().iter().zip(steps).map(|(mode, step)| mode + step));
            part.scatter(&point, &mut whole);
        }
        whole
    }

    /// Turns a gradient by the raw point into one by the standard values.
    pub(crate) fn pull_back(&self, gradient: &mut [f64]) {
        for PartMetric { part, at, centre, raw_by_latent, scales, shifts } in &self.parts {
            let (own, mut by_latent) = (part.gather(gradient), vec![0.0; centre.len()]);
            let (by_raw, by_hyper) = own.split_at(centre.len());
            raw_by_latent.iter().for_each(|&(i, j, value)| by_latent[j] += value * by_raw[i]);
            let mut pulled =
                part.expansion.whiten_gradient(at, by_latent.as_chunks().0).into_flattened();
            let along = |(axis, shift): (usize, &Vec<f64>)| {
                shift.iter().zip(by_raw).map(|(a, b)| a * b).sum::<f64>()
                    + scales[axis] * by_hyper[axis]
            };
            pulled.extend(shifts.iter().enumerate().map(along));
            part.scatter(&pulled, gradient);
        }
    }

    /// How the raw point moves with one of the standard values.
    pub fn direction(&self, index: usize) -> Vec<f64> {
        let [centre, moved] = [0.0, 1.0].map(|step| {
            self.point(
                &(0..self.dim).map(|i| if i == index { step } else { 0.0 }).collect::<Vec<_>>(),
            )
        });
        moved.iter().zip(centre).map(|(moved, centre)| moved - centre).collect()
    }

    /// The raw parameters' approximate posterior covariance: Stan's inverse metric.
    pub fn covariance(&self) -> Vec<Vec<f64>> {
        let columns: Vec<Vec<f64>> = (0..self.dim).map(|j| self.direction(j)).collect();
        let root = Mat::from_fn(self.dim, self.dim, |i, j| columns[j][i]);
        let product = &root * root.transpose();
        (0..self.dim)
            .map(|i| (0..self.dim).map(|j| product[(i.max(j), i.min(j))]).collect())
            .collect()
    }
}
