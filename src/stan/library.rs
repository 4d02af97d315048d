//! A compiled program, loaded into this process through BridgeStan.

use std::ffi::CString;
use std::path::Path;

use anyhow::{Context, Result};
use bridgestan::{Model, StanLibrary, open_library};
use rand::RngExt;

use crate::infer::{Density, random_stream};

pub struct Library {
    model: Model<StanLibrary>,
    seed: u32,
}

impl Library {
    /// `seed` is for the generated quantities.
    pub fn load(path: &Path, data_json: &str, seed: u32) -> Result<Self> {
        let library =
            open_library(path).with_context(|| format!("cannot load {}", path.display()))?;
        Ok(Self { model: Model::new(library, Some(CString::new(data_json)?), seed)?, seed })
    }
}

// Both keep the normalising constants, with which Stan needs no autodiff for the density alone.
const DROP_CONSTANTS: bool = false;
const JACOBIAN: bool = true;

impl Density for Library {
    fn dim(&self) -> usize {
        self.model.param_unc_num()
    }

    fn log_densities(&self, points: &[Vec<f64>]) -> Vec<f64> {
        points
            .iter()
            .map(|point| {
                self.model.log_density(point, DROP_CONSTANTS, JACOBIAN).unwrap_or(f64::NEG_INFINITY)
            })
            .collect()
    }

    fn log_density_gradient(&self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.model
            .log_density_gradient(point, DROP_CONSTANTS, JACOBIAN, gradient)
            .unwrap_or(f64::NEG_INFINITY)
    }
}

const TRANSFORMED: bool = true;
const GENERATED: bool = true;

impl Library {
    pub fn column_names(&self) -> Vec<String> {
        self.model.param_names(TRANSFORMED, GENERATED).split(',').map(str::to_owned).collect()
    }

    /// A function from a chain's unconstrained points to their rows.
    pub fn constrainer(&self, chain: usize) -> Result<impl FnMut(Vec<f64>) -> Result<Vec<f64>>> {
        let mut rng = self.model.new_rng(random_stream(self.seed, usize::MAX - chain).random())?;
        Ok(move |point: Vec<f64>| {
            let mut row = vec![0.0; self.model.param_num(TRANSFORMED, GENERATED)];
            self.model.param_constrain(&point, TRANSFORMED, GENERATED, &mut row, Some(&mut rng))?;
            Ok(row)
        })
    }
}
