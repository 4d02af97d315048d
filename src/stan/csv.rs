//! Draws as Stan's CSV files.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::posterior::Draws;

/// What a chain's file says about its run.
pub struct ChainHeader<'a> {
    /// Such as `native blocks`.
    pub sampler: &'a str,
    pub seed: u32,
    pub seconds: f64,
}

/// The names of the CSV file of a chain, counted from 0, and of the JSON file beside it.
pub fn chain_file_names(chain: usize) -> [String; 2] {
    [".csv", "_config.json"].map(|ending| format!("chain-{}{ending}", chain + 1))
}

/// Names and contents: some columns of one chain, in the layout of CmdStan's `fixed_param` sampler,
/// which readers accept without an adaptation block; and the JSON file that CmdStan writes beside it.
pub fn to_csv(
    all: &Draws,
    columns: &[usize],
    chain: usize,
    header: &ChainHeader,
) -> [(String, String); 2] {
    let [csv_name, config_name] = chain_file_names(chain);
    let (&ChainHeader { sampler, seed, seconds }, draws, id) =
        (header, all.draws_per_chain(), chain + 1);
    let mut text = format!(
        "# passflow_version = {}\n# passflow_sampler = {sampler}\n# model = model_model\n# method = sample\n#   sample\n\
             #     num_samples = {draws}\n#     num_warmup = 0\n#     save_warmup = false\n#     thin = 1\n\
             #     algorithm = fixed_param\n#     max_depth = 10\n#     metric = diag_e\n# id = {id}\n# random\n#   seed = {seed}\n{}\n",
        env!("CARGO_PKG_VERSION"),
        columns.iter().map(|&column| &*all.names()[column]).collect::<Vec<_>>().join(",")
    );
    let mut digits = zmij::Buffer::new();
    for row in all.rows(chain) {
        for &column in columns {
            text.push_str(digits.format(row[column]));
            text.push(',');
        }
        text.pop();
        text.push('\n');
    }
    text += &format!(
        "# \n#  Elapsed Time: 0 seconds (Warm-up)\n#                {seconds:.3} seconds (Sampling)\n#                {seconds:.3} seconds (Total)\n# \n"
    );
    let sample = json!({
        "num_samples": draws, "num_warmup": 0, "save_warmup": false, "thin": 1,
        "algorithm": { "value": "fixed_param" }, "num_chains": 1,
    });
    // The version is that of the CmdStan whose layout this follows.
    let config = json!({
        "stan_major_version": "2", "stan_minor_version": "39", "stan_patch_version": "0",
        "model_name": "model_model", "id": id, "random": { "seed": seed },
        "method": { "value": "sample", "sample": sample }, "output": { "file": csv_name },
    });
    [(csv_name, text), (config_name, format!("{config:#}\n"))]
}

/// Reads one file for each chain.
pub fn read_csv(paths: &[impl AsRef<Path>]) -> Result<Draws> {
    let (mut names, mut chains): (Vec<String>, Vec<Vec<f64>>) = Default::default();
    for path in paths {
        let file = path.as_ref().display();
        let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {file}"))?;
        let mut lines = text.lines().filter(|line| !line.starts_with('#') && !line.is_empty());
        let header: Vec<String> = lines
            .next()
            .with_context(|| format!("{file} has no header"))?
            .split(',')
            .map(str::to_owned)
            .collect();
        let values = lines.flat_map(|line| line.split(',')).map(str::parse);
        let chain: Vec<f64> = values
            .collect::<Result<_, _>>()
            .with_context(|| format!("{file} has a value that is not a number"))?;
        let is_like_the_first =
            chains.first().is_none_or(|first| first.len() == chain.len() && header == names);
        ensure!(
            is_like_the_first && chain.len().is_multiple_of(header.len()),
            "{file} is cut short, or from another run"
        );
        names = header;
        chains.push(chain);
    }
    Ok(Draws::new(names, chains))
}
