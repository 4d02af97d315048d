//! The program's data, as Stan's JSON: one row for each observation, with indices from 1.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::Generated;
use super::parts::{Key, Part, auxiliary, counts, keys, parts};
use crate::design::{Design, ModuleDesign, Pooling, Response};
use crate::infer::NativeModel;
use crate::infer::model::Hazard;
use crate::output::{Cell, Table};

/// A JSON object that is written as it is built, one variable to a line.
struct Variables<W> {
    file: W,
    is_empty: bool,
}

impl<W: Write> Variables<W> {
    fn new(file: W) -> Self {
        Self { file, is_empty: true }
    }

    fn add(&mut self, name: &str, value: impl Serialize) -> Result<()> {
        let before = if std::mem::take(&mut self.is_empty) { '{' } else { ',' };
        write!(self.file, "{before}\n\"{name}\":")?;
        Ok(serde_json::to_writer(&mut self.file, &value)?)
    }

    /// Of indices that count from 0.
    fn add_indices(
        &mut self,
        name: &str,
        indices: impl Iterator<Item = usize> + Clone,
    ) -> Result<()> {
        self.add(name, Array(indices.map(|index| index + 1)))
    }

    fn finish(mut self) -> Result<W> {
        self.file.write_all(b"\n}\n")?;
        Ok(self.file)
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

pub fn data_json(design: &Design, native: &NativeModel, generate: &[Generated]) -> Result<String> {
    let mut bytes = Vec::new();
    write_data(design, native, generate, &mut bytes)?;
    Ok(String::from_utf8(bytes)?)
}

pub fn write_data(
    design: &Design,
    native: &NativeModel,
    generate: &[Generated],
    file: impl Write,
) -> Result<()> {
    let (mut data, keys) = (Variables::new(file), keys(design));
    for (name, quantity) in [
        ("save_log_prior", Generated::LogPrior),
        ("save_log_lik", Generated::LogLik),
        ("save_replicates", Generated::Replicates),
    ] {
        data.add(name, u8::from(generate.contains(&quantity)))?;
    }
    keys.iter().try_for_each(|key| data.add(&format!("n_{}", key.plural), key.levels.len()))?;
    data.add("lkj", design.priors.lkj)?;
    for (index, block) in design.blocks.iter().map(|design| &design.block).enumerate() {
        let (name, information) = (&block.name, &native.information(index));
        data.add(&format!("n_{name}_levels"), block.levels)?;
        data.add(&format!("n_{name}_terms"), block.terms)?;
        data.add(&format!("{name}_sd_rate"), &block.sd_rates)?;
        let entry = |level: usize, term: usize| information[term * block.levels + level];
        data.add(&format!("{name}_information"), matrix(block.levels, block.terms, entry))?;
    }
    for module in &design.modules {
        let (name, rows, columns) = (module.module, module.response().rows(), module.columns());
        add_outcomes(&mut data, module)?;
        add_keys(&mut data, module, &keys)?;
        data.add(&format!("n_{name}_terms"), columns.len())?;
        data.add(&format!("{name}_prior_mean"), Array(columns.iter().map(|one| one.prior.mean)))?;
        data.add(&format!("{name}_prior_sd"), Array(columns.iter().map(|one| one.prior.sd)))?;
        if design.pooling == Pooling::League {
            add_sparse_matrix(&mut data, module)?;
        } else {
            data.add(
                &format!("{name}_x"),
                matrix(rows, columns.len(), |row, j| columns[j].values[row]),
            )?;
        }
        parts(design, module).iter().try_for_each(|part| add_part(&mut data, part, rows))?;
    }
    data.finish().map(drop)
}

/// What each index of the data stands for: those of the keys, and each block's levels.
pub fn keys_csv(design: &Design) -> Result<Vec<u8>> {
    let mut table = Table::new(["key", "index", "name", "id"]);
    let of_blocks = design.blocks.iter().map(|own| {
        (
            &*own.block.name,
            own.levels.iter().map(|level| [level.name.clone(), level.id.clone()]).collect(),
        )
    });
    for (key, levels) in keys(design).into_iter().map(|key| (key.name, key.levels)).chain(of_blocks)
    {
        for (index, [name, id]) in (1_usize..).zip(levels) {
            table.row([Cell::from(key), index.into(), name.into(), id.into()]);
        }
    }
    table.to_csv()
}

/// A raw point as CmdStan's initial values.
pub(super) fn initial_json(design: &Design, native: &NativeModel, raw: &[f64]) -> Result<String> {
    let (mut data, values) =
        (Variables::new(Vec::new()), native.layout.parameters(&native.model, raw));
    for (index, module) in design.modules.iter().enumerate() {
        data.add(&format!("{}_coef", module.module), &values.coefficients[index])?;
        match (auxiliary(module), module.response().positive_auxiliary()) {
            (Some(name), Some(_)) => data.add(&name, values.auxiliary[index][0])?,
            (Some(name), None) => data.add(&name, &values.auxiliary[index])?,
            (None, _) => {}
        }
    }
    for (block, own) in native.model.blocks.iter().zip(&values.blocks) {
        let (name, side) = (&block.name, block.correlated_terms());
        data.add(
            &format!("{name}_raw"),
            matrix(block.levels, block.terms, |level, term| own.effects[term][level]),
        )?;
        data.add(&format!("{name}_sd"), &own.sd)?;
        data.add(
            &format!("{name}_cor_chol"),
            matrix(side, side, |i, j| own.cor_chol[i].get(j).copied().unwrap_or(0.0)),
        )?;
    }
    Ok(String::from_utf8(data.finish()?)?)
}

fn add_keys(data: &mut Variables<impl Write>, module: &ModuleDesign, keys: &[Key]) -> Result<()> {
    let response = module.response();
    let rows = (0..response.observations())
        .flat_map(|one| response.rows_of(one).map(move |row| (row, one)));
    keys.iter().try_for_each(|key| {
        let indices = rows.clone().map(|(row, observation)| (key.of_row)(module, row, observation));
        data.add_indices(&format!("{}_{}", module.module, key.name), indices)
    })
}

fn add_part(data: &mut Variables<impl Write>, part: &Part, rows: usize) -> Result<()> {
    let levels = part
        .varying
        .first()
        .map(|one| &one.level)
        .or(part.smooth.and_then(|one| one.level.as_ref()));
    if let Some(levels) = levels {
        data.add_indices(&part.level, levels.iter().map(|&level| level as usize))?;
    }
    let prefix = &part.prefix;
    if let Some(smooth) = part.smooth {
        let (basis, bins) = (&*smooth.basis, smooth.basis.bins());
        data.add(&format!("n_{prefix}_bins"), bins)?;
        data.add(
            &format!("{prefix}_basis"),
            matrix(bins, basis.functions, |bin, j| basis.at(bin as u32)[j]),
        )?;
        data.add_indices(&format!("{prefix}_bin"), smooth.bin.iter().map(|&bin| bin as usize))?;
    } else if !part.width.is_empty() {
        let entry = |row: usize, j: usize| {
            part.varying[j].values.as_ref().map_or(1.0, |values| values[row])
        };
        data.add(&format!("{prefix}_x"), matrix(rows, part.varying.len(), entry))?;
    }
    Ok(())
}

/// The design matrix in compressed rows: a league's is mostly zeros.
fn add_sparse_matrix(data: &mut Variables<impl Write>, module: &ModuleDesign) -> Result<()> {
    let (mut values, mut columns, mut starts) = (Vec::new(), Vec::new(), vec![1]);
    for row in 0..module.response().rows() {
        for (column, number) in module.columns().iter().zip(1u16..) {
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

fn add_outcomes(data: &mut Variables<impl Write>, module: &ModuleDesign) -> Result<()> {
    let (name, outcome, response) =
        (module.module, module.module.definition().outcome_name, module.response());
    let [count, rows] = counts(module);
    data.add(&count, response.observations())?;
    match response {
        Response::Duration { seconds, ended, hazard } => {
            if let Hazard::Piecewise(intervals) = hazard {
                data.add(&format!("n_{name}_intervals"), intervals.starts.len())?;
                data.add(&format!("{name}_interval_start"), &intervals.starts)?;
                data.add(&format!("{name}_reference_interval"), intervals.reference + 1)?;
                data.add_indices(
                    &format!("{name}_interval"),
                    seconds.iter().map(|&time| intervals.of(time)),
                )?;
            }
            data.add(outcome, seconds)?;
            data.add("ended", Array(ended.iter().copied().map(u8::from)))
        }
        Response::Binary { completed } => {
            data.add(outcome, Array(completed.iter().copied().map(u8::from)))
        }
        Response::Normal { values } => data.add(outcome, values),
        Response::Choice { first, chosen } => {
            data.add(&rows, response.rows())?;
            data.add_indices(&format!("{name}_first"), first.iter().copied())?;
            data.add_indices(outcome, chosen.iter().copied())
        }
    }
}
