//! `draws.parquet`: every quantity's draws, under its name.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use polars_core::prelude::*;
use polars_io::prelude::*;
use rayon::prelude::*;

use crate::design::Quantity;
use crate::posterior::Draws;

pub const DRAWS_FILE: &str = "draws.parquet";
/// In one group of rows: 80 MB. Each group describes every column, so none is short.
const VALUES_AT_ONCE: usize = 10_000_000;
const MIN_ROWS_AT_ONCE: usize = 500;

/// Each quantity's label, numbered where a user's names make two alike.
fn column_names<'a>(quantities: impl Iterator<Item = &'a Quantity>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |quantity: &Quantity| {
        let numbered = (2..).map(|number| format!("{} ({number})", quantity.label()));
        std::iter::once(quantity.label()).chain(numbered).find(|name| taken.insert(name.clone()))
    };
    quantities.filter_map(name).collect()
}

/// `.chain`, `.iteration` and `.draw` count from 1, as in R's posterior. The sampler's own columns follow.
pub fn write_draws(quantities: &[Quantity], draws: &Draws, file: impl Write) -> Result<()> {
    let of_sampler =
        draws.names().iter().filter(|name| name.ends_with("__")).map(|name| (name.clone(), name));
    let named =
        column_names(quantities.iter()).into_iter().zip(quantities.iter().map(|one| &one.column));
    let located =
        of_sampler.chain(named).map(|(name, source)| Ok((name.into(), draws.index_of(source)?)));
    let located: Vec<(PlSmallStr, usize)> = located.collect::<Result<_>>()?;
    let (rows, each) = (draws.spread(usize::MAX), draws.draws_per_chain() as i32);
    let frame = |first: usize, rows: &[&[f64]]| {
        let count = |name: &str, of: &dyn Fn(i32) -> i32| {
            Column::new(name.into(), (first as i32..).take(rows.len()).map(of).collect::<Vec<_>>())
        };
        let mut columns = vec![
            count(".chain", &|i| i / each + 1),
            count(".iteration", &|i| i % each + 1),
            count(".draw", &|i| i + 1),
        ];
        columns.par_extend(located.par_iter().map(|(name, at)| {
            Float64Chunked::from_vec(name.clone(), rows.iter().map(|row| row[*at]).collect())
                .into_column()
        }));
        DataFrame::new(rows.len(), columns)
    };
    // Random digits do not compress.
    let writer = ParquetWriter::new(file).with_compression(ParquetCompression::Uncompressed);
    let mut writer =
        writer.with_statistics(StatisticsOptions::empty()).batched(frame(0, &[])?.schema())?;
    let at_once = (VALUES_AT_ONCE / located.len()).max(MIN_ROWS_AT_ONCE);
    for (group, rows) in rows.chunks(at_once).enumerate() {
        writer.write_batch(&frame(group * at_once, rows)?)?;
    }
    writer.finish()?;
    Ok(())
}

/// The draws of these quantities, under their names in Stan.
pub(super) fn read_parquet(path: &Path, quantities: &[Quantity], chains: usize) -> Result<Draws> {
    let table = ParquetReader::new(std::fs::File::open(path)?).finish()?;
    ensure!(
        chains > 0 && table.height().is_multiple_of(chains),
        "it does not hold {chains} chains"
    );
    let of_sampler = table
        .get_column_names()
        .into_iter()
        .filter(|name| name.ends_with("__") && !name.contains(' '));
    let mut names: Vec<(String, String)> =
        of_sampler.map(|name| (name.to_string(), name.to_string())).collect();
    names.extend(
        column_names(quantities.iter())
            .into_iter()
            .zip(quantities.iter().map(|one| one.column.clone())),
    );
    let (width, each) = (names.len(), table.height() / chains);
    let mut rows = vec![vec![0.0; each * width]; chains];
    for (j, (name, _)) in names.iter().enumerate() {
        let column = table.column(name)?.f64()?.rechunk();
        let values = column.cont_slice()?;
        for (chain, values) in rows.iter_mut().zip(values.chunks(each.max(1))) {
            chain[j..]
                .iter_mut()
                .step_by(width)
                .zip(values)
                .for_each(|(slot, value)| *slot = *value);
        }
    }
    Ok(Draws::new(names.into_iter().map(|name| name.1).collect(), rows))
}
