//! Replicates from the Stan program's generated quantities.

use anyhow::{Context, Result};

use crate::config::{Config, Generated};
use crate::design::ModuleDesign;
use crate::model::Model;
use crate::posterior::Draws;
use crate::progress::Progress;
use crate::stan::{CmdStan, Compiler, Flags, Library};

/// From the number of one of `count` draws to each module's outcomes.
pub fn generator(
    model: &Model,
    draws: &Draws,
    count: usize,
    config: &Config,
    progress: &Progress,
) -> Result<impl Fn(usize) -> Result<Vec<Vec<f64>>> + Sync> {
    let cmdstan = CmdStan::require(config.stan.cmdstan.as_deref())?;
    let path =
        Compiler::new(cmdstan, Flags::default(), progress)?.library(&model.stan_program()?)?;
    let data = model.stan_data(&[Generated::Replicates])?;
    let library = Library::load(&path, &data, config.sampler.seed.get() as u32)?;
    let names = library.column_names();
    let span = |design: &ModuleDesign| {
        let first = format!("{}_rep.1", design.module.definition().outcome_name);
        let start = names.iter().position(|name| *name == first);
        let start =
            start.with_context(|| format!("the Stan program does not generate `{first}`"))?;
        Ok(start..start + design.response().observations())
    };
    let spans: Vec<_> = model.design.modules.iter().map(span).collect::<Result<_>>()?;
    let points = model.points_among(draws, count)?;
    Ok(move |draw: usize| {
        let row = library.constrainer(draw)?(points[draw % points.len()].clone())?;
        Ok(spans.iter().map(|span| row[span.clone()].to_vec()).collect())
    })
}
