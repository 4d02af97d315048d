//! The native log density and gradient at some points, to be held against another source's.

use std::ops::Range;

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::infer::{Density, NativeModel};
use crate::stan::Compiler;

pub const STAN_TOLERANCE: f64 = 1e-9;

/// How this build asks Stan.
pub const STAN_ROUTE: &str =
    if cfg!(feature = "bridgestan") { "BridgeStan" } else { "CmdStan's log_prob" };

/// Relative errors. NaN counts as infinite.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Disagreement {
    pub log_density: f64,
    pub gradient: f64,
}

impl Disagreement {
    pub fn is_within_tolerance(&self) -> bool {
        self.log_density.max(self.gradient) <= STAN_TOLERANCE
    }
}

pub struct Probe {
    pub(super) points: Vec<Vec<f64>>,
    pub(super) native: Vec<(f64, Vec<f64>)>,
    blocks: Vec<Range<usize>>,
}

fn gradients(density: &dyn Density, points: &[Vec<f64>]) -> Vec<(f64, Vec<f64>)> {
    let at = |point: &Vec<f64>| {
        let mut gradient = vec![0.0; point.len()];
        (density.log_density_gradient(point, &mut gradient), gradient)
    };
    points.iter().map(at).collect()
}

fn relative(error: f64, size: f64) -> f64 {
    let ratio = error.abs() / size.abs().max(1.0);
    if ratio.is_nan() { f64::INFINITY } else { ratio }
}

impl Probe {
    pub fn new(model: &NativeModel, points: Vec<Vec<f64>>) -> Self {
        // Each module's coefficients, and then the effects together with their covariance.
        let mut blocks = model.layout.coefficients.clone();
        blocks.push(blocks.last().map_or(0, |last| last.end)..model.dim());
        Self { native: gradients(model, &points), points, blocks }
    }

    /// Point by point, the disagreement with Stan, once the densities are matched at the first.
    pub fn against_stan(
        &self,
        compiler: &Compiler,
        program: &str,
        data: &str,
    ) -> Result<Vec<Disagreement>> {
        let stan = self.ask_stan(compiler, program, data)?;
        ensure!(
            stan.len() == self.points.len(),
            "Stan answered for {} of {} points",
            stan.len(),
            self.points.len()
        );
        let constant = stan[0].0 - self.native[0].0;
        let disagreement = |(point, (density, gradient)): (usize, &(f64, Vec<f64>))| Disagreement {
            log_density: relative(density - constant - self.native[point].0, self.native[point].0),
            gradient: self.gradient_error(&self.native[point].1, gradient, 0.0),
        };
        Ok(stan.iter().enumerate().map(disagreement).collect())
    }

    fn ask_stan(
        &self,
        compiler: &Compiler,
        program: &str,
        data: &str,
    ) -> Result<Vec<(f64, Vec<f64>)>> {
        #[cfg(feature = "bridgestan")]
        {
            let library = crate::stan::Library::load(&compiler.library(program)?, data, 0)?;
            ensure!(
                library.dim() == self.points[0].len(),
                "Stan's program has other parameters than the native engine"
            );
            Ok(gradients(&library, &self.points))
        }
        #[cfg(not(feature = "bridgestan"))]
        crate::stan::Executable::new(compiler.executable(program)?, data)?.gradients(&self.points)
    }

    /// The largest error beyond `noise`, relative to the largest native entry of the same block:
    /// a steep module cannot hide a fault in a flat one.
    pub(super) fn gradient_error(&self, native: &[f64], other: &[f64], noise: f64) -> f64 {
        let block_error = |block: &Range<usize>| {
            let size = native[block.clone()].iter().fold(0.0, |size, slope| slope.abs().max(size));
            let beyond_noise =
                |error: f64| if error.abs() <= noise { 0.0 } else { error.abs() - noise };
            block
                .clone()
                .map(|i| relative(beyond_noise(other[i] - native[i]), size))
                .fold(0.0, f64::max)
        };
        self.blocks.iter().map(block_error).fold(0.0, f64::max)
    }

    pub fn worst(disagreements: &[Disagreement]) -> Disagreement {
        let largest =
            |part: fn(&Disagreement) -> f64| disagreements.iter().map(part).fold(0.0, f64::max);
        Disagreement {
            log_density: largest(|each| each.log_density),
            gradient: largest(|each| each.gradient),
        }
    }
}
