//! The program's data, as Stan's JSON: one row for each observation, with indices from 1.

use anyhow::Result;
use faer::Mat;
use serde::Serialize;

use crate::config::Generated;
use crate::design::{Design, ModuleDesign, Response};
use crate::native::NativeModel;

/// A JSON object that is written as it is built, one variable to a line.
struct Variables(Vec<u8>);

impl Variables {
    fn add(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        self.0.extend(if self.0.is_empty() { b"{\n" } else { b",\n" });
        self.0.extend(format!("\"{name}\":").bytes());
        Ok(serde_json::to_writer(&mut self.0, &value)?)
    }
}

/// A JSON array of the items, without collecting them first.
struct Array<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Array<I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// An array of rows; or, with no columns, the `[]` that fits any empty declaration.
fn matrix(
    rows: usize,
    columns: usize,
    entry: impl Fn(usize, usize) -> f64 + Copy,
) -> impl Serialize {
    Array(
        (0..if columns == 0 { 0 } else { rows })
            .map(move |i| Array((0..columns).map(move |j| entry(i, j)))),
    )
}

fn dense(values: &Mat<f64>) -> impl Serialize {
    matrix(values.nrows(), values.ncols(), |i, j| values[(i, j)])
}

pub fn data_json(design: &Design, native: &NativeModel, generate: &[Generated]) -> Result<String> {
    let mut data = Variables(Vec::new());
    let evidence = native.effect_evidence();
    data.add("coefficient_sd", design.priors.coefficient_sd)?;
    if !evidence.is_empty() {
        data.add("effect_sd_rate", design.priors.effect_sd_rate)?;
        data.add("n_units", design.units.len())?;
        data.add(
            "effect_information",
            Array(evidence.iter().map(|module| dense(&module.information))),
        )?;
        data.add(
            "effect_score",
            matrix(design.units.len(), evidence.len(), |unit, m| evidence[m].score[unit]),
        )?;
    }
    if evidence.len() > 1 {
        data.add("lkj", design.priors.lkj)?;
    }
    for (name, quantity) in [
        ("save_log_prior", Generated::LogPrior),
        ("save_log_lik", Generated::LogLik),
        ("save_replicates", Generated::Replicates),
    ] {
        data.add(name, u8::from(generate.contains(&quantity)))?;
    }
    for (module, map) in design.modules.iter().zip(native.coefficient_maps()) {
        let name = module.module;
        data.add(&format!("{name}_centre"), map.centre.iter().collect::<Vec<_>>())?;
        data.add(&format!("{name}_scale"), dense(&map.scale))?;
        if module.unit.is_some() {
            data.add(&format!("{name}_shift"), dense(&map.shift))?;
        }
        add_rows(&mut data, module)?;
    }
    data.0.extend(b"\n}\n");
    Ok(String::from_utf8(data.0)?)
}

fn add_rows(data: &mut Variables, module: &ModuleDesign) -> Result<()> {
    let (name, rows, columns) = (module.module, module.response.rows(), &module.columns);
    data.add(&format!("n_{name}_terms"), columns.len())?;
    data.add(&format!("{name}_x"), matrix(rows, columns.len(), |row, j| columns[j].values[row]))?;
    if let Some(unit) = &module.unit {
        data.add(&format!("{name}_unit"), Array(unit.iter().map(|unit| unit + 1)))?;
    }
    match &module.response {
        Response::Duration { seconds, ended } => {
            data.add("n_spells", rows)?;
            data.add("seconds", seconds)?;
            data.add("ended", Array(ended.iter().copied().map(u8::from)))
        }
        Response::Binary { completed } => {
            data.add("n_passes", rows)?;
            data.add("completed", Array(completed.iter().copied().map(u8::from)))
        }
        Response::Choice { first, chosen } => {
            data.add(&format!("n_{name}_choices"), chosen.len())?;
            data.add(&format!("n_{name}_options"), rows)?;
            data.add(&format!("{name}_first"), Array(first.iter().map(|row| row + 1)))?;
            data.add(&format!("{name}_chosen"), Array(chosen.iter().map(|row| row + 1)))
        }
    }
}
