//! The raw effects, which Stan and NUTS move.
//!
//! Given its level's earlier terms, an effect has a prior mean m and SD s, and the data add the
//! information w. With a = 1/√(1 + w·s²), it is u = a²·m + a·s·raw. So it is non-centred where the
//! data are weak, and centred where they are strong. Any w gives the same posterior.

use std::f64::consts::TAU;

use crate::model::CovarianceFactor;

/// One block's effects and information, both term by term.
pub struct Centring<'a> {
    pub factor: &'a CovarianceFactor,
    pub information: &'a [f64],
}

impl Centring<'_> {
    fn terms(&self) -> usize {
        self.factor.diagonal.len()
    }

    fn levels(&self) -> usize {
        self.information.len() / self.terms()
    }

    /// s, a and m of the effect at this index, from the standardised effects z.
    fn at(&self, term: usize, level: usize, z: &[f64]) -> [f64; 3] {
        let (sd, levels) = (self.factor.diagonal[term], self.levels());
        let earlier = self.factor.left_of(term).iter().enumerate();
        let mean = earlier.map(|(j, weight)| weight * z[j * levels + level]).sum();
        [sd, (1.0 + self.information[term * levels + level] * sd * sd).sqrt().recip(), mean]
    }

    fn indices(&self) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> + use<> {
        let levels = self.levels();
        (0..self.terms()).flat_map(move |term| {
            (0..levels).map(move |level| (term * levels + level, term, level))
        })
    }

    /// Turns raw effects into effects, and gives the standardised ones and the raw ones' log prior.
    pub fn to_effects(&self, values: &mut [f64]) -> (Vec<f64>, f64) {
        let mut z = vec![0.0; values.len()];
        for (i, term, level) in self.indices() {
            let [s, a, m] = self.at(term, level, &z);
            z[i] = a * (values[i] - m * s * self.information[i] * a);
            values[i] = m + s * z[i];
        }
        let squares: f64 = z.iter().map(|z| z * z).sum();
        let log_prior = self.log_shrinkage() - (squares + z.len() as f64 * TAU.ln()) / 2.0;
        (z, log_prior)
    }

    /// The inverse, which is linear.
    pub fn to_raw(&self, values: &mut [f64]) {
        self.factor.standardise(values);
        for (i, term, level) in self.indices().rev() {
            let [s, a, m] = self.at(term, level, values);
            values[i] = values[i] / a + m * s * self.information[i] * a;
        }
    }

    /// Σ log a
    fn log_shrinkage(&self) -> f64 {
        let of_term = |(sd, information): (&f64, &[f64])| -> f64 {
            let product = |few: &[f64]| few.iter().map(|w| 1.0 + w * sd * sd).product::<f64>().ln();
            information.chunks(4).map(product).sum()
        };
        -self
            .factor
            .diagonal
            .iter()
            .zip(self.information.chunks(self.levels()))
            .map(of_term)
            .sum::<f64>()
            / 2.0
    }

    /// The log of |d effects / d raw|.
    pub fn log_jacobian(&self) -> f64 {
        self.log_shrinkage()
            + self.levels() as f64 * self.factor.diagonal.iter().map(|s| s.ln()).sum::<f64>()
    }

    /// Turns a function's derivatives by the effects into those of the function plus the log prior
    /// by the raw effects, and gives those by the factor.
    pub fn backpropagate(&self, raw: &[f64], z: &[f64], gradient: &mut [f64]) -> CovarianceFactor {
        let (mut by_z, mut by_factor) = (vec![0.0; z.len()], self.factor.zeros_like());
        let levels = self.levels();
        for (i, term, level) in self.indices().rev() {
            let ([s, a, m], w, by_effect) =
                (self.at(term, level, z), self.information[i], gradient[i]);
            let by_own = by_z[i] + s * by_effect - z[i];
            let (by_mean, log_a_by_s) = (by_effect - by_own * s * w * a * a, -w * s * a * a);
            let z_by_s = a * raw[i] * log_a_by_s - m * w * a * a * (1.0 + 2.0 * s * log_a_by_s);
            by_factor.diagonal[term] += by_effect * z[i] + by_own * z_by_s + log_a_by_s;
            gradient[i] = a * by_own;
            let left = self.factor.left_of(term).iter().zip(by_factor.left_of_mut(term));
            for (j, (weight, by_weight)) in left.enumerate() {
                *by_weight += by_mean * z[j * levels + level];
                by_z[j * levels + level] += by_mean * weight;
            }
        }
        by_factor
    }
}
