//! A fit's Stan program and data as files.

use std::path::Path;

use anyhow::{Result, bail};

use super::{folder_names, load_teams};
use crate::config::Config;
use crate::fault;
use crate::model::Model;
use crate::output::OutputFolder;
use crate::progress::Progress;

/// Writes each fit's Stan program, its data and the data's keys, and gives the names of the files.
pub fn render(config: &Config, out: &Path, progress: &Progress) -> Result<Vec<String>> {
    let out = OutputFolder::open(out)?;
    let dataset = load_teams(config, progress)?;
    let fits = dataset.fits(config);
    let mut names = Vec::new();
    for ((_, teams), folder) in fits.iter().zip(folder_names(fits.iter().map(|fit| fit.0))) {
        let model = Model::of_teams(teams, config)?;
        let has_draws = out.path(&format!("{folder}/draws")).exists();
        let (program, data) = (model.stan_program()?, model.stan_data(&config.stan.generate)?);
        let keys = String::from_utf8(crate::stan::keys_csv(&model.design)?)?;
        for (name, text) in [("model.stan", program), ("data.json", data), ("keys.csv", keys)] {
            let name = format!("{folder}/{name}");
            if has_draws
                && std::fs::read(out.path(&name)).is_ok_and(|earlier| earlier != text.as_bytes())
            {
                bail!(fault!(
                    "{} holds the draws of a different model or data", out.path(&folder).display();
                    "choose another folder with --out"
                ));
            }
            out.write(&name, text.as_bytes())?;
            names.push(name);
        }
    }
    out.commit()?;
    Ok(names)
}
