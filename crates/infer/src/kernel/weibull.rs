//! Weibull times through the exponential kernel.
//!
//! With shape k, a spell's log-likelihood is d·(u + log k − log h) − exp(u), where d says whether it
//! ended and u = k·x′β + k·log h. That is an exponential's, with exposure 1, one more column log h,
//! and the coefficients (kβ, k).

use super::Evaluated;
use crate::lanes::{Lanes, add, dots, mul, zip};

/// The number of spells that ended, and the sum of their log times.
pub struct Weibull {
    ends: f64,
    log_times: f64,
}

impl Weibull {
    pub fn new(seconds: &[f64], ended: &[bool]) -> Self {
        let times = seconds.iter().zip(ended).filter(|(_, ended)| **ended);
        Self { ends: times.clone().count() as f64, log_times: times.map(|(h, _)| h.ln()).sum() }
    }

    /// From (β, log k) to (kβ, k).
    pub fn to_kernel<const L: usize>(theta: &[Lanes<L>]) -> Vec<Lanes<L>> {
        let (log_shape, coefficients) = theta.split_last().expect("the shape is a parameter");
        let shape = log_shape.map(f64::exp);
        coefficients.iter().chain(&[[1.0; L]]).map(|&b| mul(shape, b)).collect()
    }

    /// Turns the kernel's value at `theta`, and its gradient unless that is empty, into the Weibull's.
    pub fn correct<const L: usize>(
        &self,
        theta: &[Lanes<L>],
        (value, gradient): &mut Evaluated<L>,
    ) {
        let log_shape = theta[theta.len() - 1];
        *value = zip(*value, log_shape, |value, log| value + self.ends * log - self.log_times);
        let ([along], shape) = (dots([&Self::to_kernel(theta)], gradient), log_shape.map(f64::exp));
        if let Some((by_log_shape, by_coefficients)) = gradient.split_last_mut() {
            by_coefficients.iter_mut().for_each(|slope| *slope = mul(*slope, shape));
            *by_log_shape = add(along, [self.ends; L]);
        }
    }
}
