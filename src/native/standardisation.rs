//! The map from a module's raw parameters to its coefficients, and what it knows of its effects.

use std::borrow::Cow;
use std::ops::Range;

use faer::{Col, ColRef, Mat};

/// The coefficients are centre + scale·raw + shift·effects, and the effects' score is moved by
/// tilt·raw. One team's fit has no tilt, and a league's has no shift.
pub struct Standardisation {
    pub centre: Col<f64>,
    pub scale: Mat<f64>,
    pub shift: Mat<f64>,
    pub tilt: Mat<f64>,
    /// For each team.
    pub evidence: Vec<EffectEvidence>,
}

/// The log-likelihood of a team's effects η in one module is nearly score·η − η′·information·η / 2.
pub struct EffectEvidence {
    pub information: Mat<f64>,
    pub score: Col<f64>,
}

impl Standardisation {
    pub(super) fn move_from_centre(&self, coefficients: &mut [f64], raw: &[f64], effects: &[f64]) {
        for (matrix, weights) in [(&self.scale, raw), (&self.shift, effects)] {
            for (j, weight) in (0..matrix.ncols()).zip(weights) {
                let column = matrix.col_as_slice(j);
                coefficients.iter_mut().zip(column).for_each(|(b, x)| *b += weight * x);
            }
        }
    }

    /// A team's score at these raw coefficients, or at their centre.
    pub(super) fn score(
        &self,
        team: usize,
        units: &Range<usize>,
        raw: Option<&[f64]>,
    ) -> Cow<'_, Col<f64>> {
        let score = &self.evidence[team].score;
        match raw.filter(|_| self.tilt.nrows() > 0) {
            Some(raw) => {
                Cow::Owned(score + self.tilt.get(units.clone(), ..) * ColRef::from_slice(raw))
            }
            None => Cow::Borrowed(score),
        }
    }

    /// Passes derivatives by the coefficients on: it sets `by_raw` and adds to `by_effects`.
    pub(super) fn backpropagate(
        &self,
        by_coefficients: &[f64],
        by_raw: &mut [f64],
        by_effects: &mut [f64],
    ) {
        by_raw.fill(0.0);
        for (matrix, slopes) in [(&self.scale, by_raw), (&self.shift, by_effects)] {
            for (j, slope) in (0..matrix.ncols()).zip(slopes) {
                let column = matrix.col_as_slice(j).iter();
                *slope += column.zip(by_coefficients).map(|(x, by)| x * by).sum::<f64>();
            }
        }
    }

    /// Adds to `by_raw` what comes through a team's score.
    pub(super) fn backpropagate_score(
        &self,
        units: &Range<usize>,
        by_score: impl Iterator<Item = f64>,
        by_raw: &mut [f64],
    ) {
        for (unit, by) in (units.start..self.tilt.nrows()).zip(by_score) {
            by_raw
                .iter_mut()
                .zip(self.tilt.row(unit).iter())
                .for_each(|(slope, x)| *slope += x * by);
        }
    }
}
