//! The user's own Stan: a template in place of ours, or an edited program.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::config::StanConfig;
use crate::design::{Design, Quantity};
use crate::fault;
use crate::posterior::Draws;
use crate::stan;

const MAX_BYTES: u64 = 1 << 20;
/// A variable with more entries than this has one for each observation, and stays out of the summary.
const MAX_ENTRIES: usize = 100;

pub fn read(config: &StanConfig, design: &Design) -> Result<Option<String>> {
    match (&config.program, &config.template) {
        (Some(_), Some(_)) => {
            bail!(fault!("`stan.program` and `stan.template` are both given"; "keep one of them"))
        }
        (Some(path), None) => text_of(path).map(Some),
        (None, Some(path)) => {
            let rendered = stan::program_from(&text_of(path)?, design);
            rendered.map(Some).with_context(|| format!("cannot render {}", path.display()))
        }
        (None, None) => Ok(None),
    }
}

fn text_of(path: &Path) -> Result<String> {
    let file = path.display();
    ensure!(
        path.metadata().map_or(0, |about| about.len()) <= MAX_BYTES,
        fault!("{file} is larger than the limit of 1 MB"; "give the Stan program, not its data")
    );
    let text = std::fs::read_to_string(path).map_err(|cause| {
        anyhow::anyhow!(fault!("cannot read {file}: {cause}"; "give a text file saved as UTF-8"))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The built-in quantities that the program still has, and the variables that it adds.
pub fn quantities(built_in: &[Quantity], design: &Design, draws: &Draws) -> Vec<Quantity> {
    let present: HashSet<&String> = draws.names().iter().collect();
    let variable = |column: &'_ str| column.split('.').next().map(str::to_owned);
    let mut known: HashSet<String> =
        built_in.iter().filter_map(|one| variable(&one.column)).collect();
    known.extend(
        design
            .blocks
            .iter()
            .flat_map(|own| ["raw", "cor_chol"].map(|end| format!("{}_{end}", own.block.name))),
    );
    known.extend(design.modules.iter().filter_map(stan::auxiliary));
    let is_generated =
        |name: &str| ["__", "_rep", "log_lik", "log_prior"].iter().any(|end| name.ends_with(end));
    let varies = |column: &&String| {
        let values = draws.column(column).unwrap_or_default().concat();
        values.iter().any(|&value| value != values[0])
    };
    let added = (draws.names().chunk_by(|a, b| variable(a) == variable(b)))
        .filter(|columns| columns.len() <= MAX_ENTRIES)
        .filter(|columns| {
            variable(&columns[0]).is_some_and(|name| !is_generated(&name) && !known.contains(&name))
        })
        .flatten()
        .filter(varies);
    let kept = built_in.iter().filter(|quantity| present.contains(&quantity.column)).cloned();
    kept.chain(added.map(|column| Quantity::own(column))).collect()
}
