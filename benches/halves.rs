//! Are the intervals true on real data? Fits each team to two random halves of a season, and counts
//! the slopes that differ by more than 1.96 combined SDs, which 5% should:
//! `cargo bench --bench halves -- [--config FILE] [--splits N] SEASON…`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use passflow::config::Config;
use passflow::design::{INTERCEPT, Role, SCORE_UNKNOWN};
use passflow::events::{self, Match, Season};
use passflow::fit::{Model, Summary};
use passflow::infer::random_stream;
use passflow::progress::Progress;
use passflow::rows::{Dataset, TeamRows};
use rand::seq::SliceRandom;
use rayon::prelude::*;

#[derive(Parser)]
struct Arguments {
    seasons: Vec<PathBuf>,
    #[arg(long)]
    config: Option<PathBuf>,
    #[arg(long, default_value_t = 1)]
    splits: u32,
    /// `cargo bench` passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn summaries(matches: &[Match], config: &Config) -> Result<BTreeMap<String, Summary>> {
    let progress = Progress::default();
    let season = Season { matches: matches.to_vec(), ..Season::default() };
    let fit = |rows: &TeamRows| {
        let fit = Model::of_team(rows, config)?.fit(config, &progress)?;
        fit.doubt().inspect(|doubt| println!("{}: {doubt}", rows.team));
        Ok((rows.team.clone(), fit.summary))
    };
    Dataset::of(season, config, &progress)?.teams.par_iter().map(fit).collect()
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let config = arguments.config.map_or(Ok(Config::default()), |path| Config::read(&path))?;
    // For each module and scope, the slopes that differ and all slopes.
    let mut counts: BTreeMap<(String, String), (u32, u32)> = BTreeMap::new();
    for path in &arguments.seasons {
        let mut matches = events::read(&**path, &Progress::default())?.matches;
        for split in 1..=arguments.splits {
            matches.shuffle(&mut random_stream(split, 0));
            let (first, second) = matches.split_at(matches.len() / 2);
            let (first, second) = (summaries(first, &config)?, summaries(second, &config)?);
            let pairs = first.iter().filter_map(|(team, own)| Some((own, second.get(team)?)));
            for (a, other) in
                pairs.flat_map(|(own, other)| own.estimates.iter().map(move |a| (a, other)))
            {
                let (module, term) = (&a.quantity.module, &a.quantity.term);
                let Some(b) =
                    other.get(module, term).filter(|b| a.quantity.informed && b.quantity.informed)
                else {
                    continue;
                };
                if a.quantity.role != Role::Coefficient
                    || [INTERCEPT, SCORE_UNKNOWN].contains(&&**term)
                {
                    continue;
                }
                let scopes = match term.starts_with("position[") {
                    true => vec!["positions, which are no slopes".to_owned()],
                    false => vec![
                        "all slopes".to_owned(),
                        format!("in {}", path.display()),
                        format!("of {term}"),
                    ],
                };
                for scope in scopes {
                    let (differing, all) = counts.entry((module.clone(), scope)).or_default();
                    *differing += u32::from((a.mean - b.mean).abs() > 1.96 * a.sd.hypot(b.sd));
                    *all += 1;
                }
            }
        }
    }
    for ((module, scope), (differing, all)) in counts {
        println!(
            "{module:9} {:5.1}% of {all:4}  {scope}",
            100.0 * f64::from(differing) / f64::from(all)
        );
    }
    Ok(())
}
