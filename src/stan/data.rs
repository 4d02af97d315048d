//! The program's data, as Stan's JSON: one row for each observation, with indices from 1.

use anyhow::Result;
use faer::Mat;
use serde::Serialize;

use super::Generated;
use crate::design::{Design, ModuleDesign, Pooling, Response};
use crate::native::{NativeModel, Standardisation};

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
    let is_league = design.pooling == Pooling::League;
    let maps = design.modules.iter().zip(native.standardisations());
    let with_effects: Vec<_> = maps.filter(|one| one.0.unit.is_some()).map(|one| one.1).collect();
    if !with_effects.is_empty() {
        add_effects(&mut data, design, &with_effects)?;
    }
    for (name, quantity) in [
        ("save_log_prior", Generated::LogPrior),
        ("save_log_lik", Generated::LogLik),
        ("save_replicates", Generated::Replicates),
    ] {
        data.add(name, u8::from(generate.contains(&quantity)))?;
    }
    for (index, (module, map)) in design.modules.iter().zip(native.standardisations()).enumerate() {
        let (name, priors) = (module.module, design.coefficient_priors(index));
        let priors = priors.iter().take(module.columns.len());
        data.add(&format!("{name}_prior_mean"), Array(priors.clone().map(|prior| prior.mean)))?;
        data.add(&format!("{name}_prior_sd"), Array(priors.map(|prior| prior.sd)))?;
        data.add(&format!("{name}_centre"), map.centre.iter().collect::<Vec<_>>())?;
        data.add(&format!("{name}_scale"), dense(&map.scale))?;
        match (&module.unit, is_league) {
            (Some(_), false) => data.add(&format!("{name}_shift"), dense(&map.shift))?,
            (Some(_), true) => data.add(&format!("{name}_tilt"), dense(&map.tilt))?,
            (None, _) => {}
        }
        let (rows, columns) = (module.response.rows(), &module.columns);
        data.add(&format!("n_{name}_terms"), columns.len())?;
        if is_league {
            add_sparse_matrix(&mut data, module)?;
        } else {
            data.add(
                &format!("{name}_x"),
                matrix(rows, columns.len(), |row, j| columns[j].values[row]),
            )?;
        }
        add_rows(&mut data, module)?;
    }
    data.0.extend(b"\n}\n");
    Ok(String::from_utf8(data.0)?)
}

/// `maps` are those of the modules with effects.
fn add_effects(data: &mut Variables, design: &Design, maps: &[&Standardisation]) -> Result<()> {
    let (units, groups) = (design.units.len(), design.unit_groups());
    let width = groups.iter().map(|units| units.len()).max().unwrap_or(0);
    // A unit's team, and its place in it.
    let find = |unit: usize| {
        let team = groups.partition_point(|units| units.end <= unit);
        (team, unit - groups[team].start)
    };
    data.add("effect_sd_rate", design.priors.effect_sd_rate)?;
    if maps.len() > 1 {
        data.add("lkj", design.priors.lkj)?;
    }
    data.add("n_units", units)?;
    if design.pooling == Pooling::League {
        data.add("n_teams", groups.len())?;
        data.add("most_units", width)?;
        data.add(
            "first_unit",
            Array(groups.iter().map(|units| units.start + 1).chain([units + 1])),
        )?;
    }
    let information = |map: &&Standardisation| {
        Mat::from_fn(units, width, |unit, j| {
            let (team, i) = find(unit);
            if j < groups[team].len() { map.evidence[team].information[(i, j)] } else { 0.0 }
        })
    };
    let information: Vec<Mat<f64>> = maps.iter().map(information).collect();
    data.add("effect_information", Array(information.iter().map(dense)))?;
    let score = |unit: usize, m: usize| maps[m].evidence[find(unit).0].score[find(unit).1];
    data.add("effect_score", matrix(units, maps.len(), score))
}

/// The design matrix in compressed rows: a league's is mostly zeros.
fn add_sparse_matrix(data: &mut Variables, module: &ModuleDesign) -> Result<()> {
    let (mut values, mut columns, mut starts) = (Vec::new(), Vec::new(), vec![1]);
    for row in 0..module.response.rows() {
        for (column, number) in module.columns.iter().zip(1u16..) {
            if column.values[row] != 0.0 {
                values.push(column.values[row]);
                columns.push(number);
            }
        }
        starts.push(values.len() + 1);
    }
    let name = module.module;
    data.add(&format!("n_{name}_entries"), values.len())?;
    data.add(&format!("{name}_x_value"), values)?;
    data.add(&format!("{name}_x_column"), columns)?;
    data.add(&format!("{name}_x_start"), starts)
}

fn add_rows(data: &mut Variables, module: &ModuleDesign) -> Result<()> {
    let (name, rows) = (module.module, module.response.rows());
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
