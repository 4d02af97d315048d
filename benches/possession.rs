//! Fits the first half of a season, and predicts each later match's possession from its starting
//! line-ups: `cargo bench --bench possession -- SEASON`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use passflow::config::Config;
use passflow::design::Design;
use passflow::events::Point;
use passflow::fit::Model;
use passflow::predict::{Eleven, Figures, Fixture, Posterior, Scenario};
use passflow::progress::Progress;
use passflow::rows::{Dataset, Graphs, TeamRows};
use statrs::statistics::Statistics;

fn spells_in<'a>(
    rows: &'a TeamRows,
    id: &'a str,
) -> impl Iterator<Item = &'a passflow::rows::Spell> {
    rows.spells.iter().filter(move |spell| rows.matches[spell.holder.match_index].id == id)
}

fn main() -> Result<()> {
    let mut config =
        Config::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/league.toml"))?;
    let season = std::env::args().nth(1).filter(|word| word != "--bench");
    config.data.path = vec![season.context("name the season's folder")?.into()];
    let (progress, graphs) = (Progress::visible(), Graphs::new(&config.data.graphs)?);
    let Dataset { teams, matches, .. } = Dataset::read(&config, &progress)?;
    let (earlier, later) = matches.split_at(matches.len() / 2);

    // Players who first appear later are in the design with no rows, so their effects are the prior's.
    let whole = Design::of_teams(&teams, &config.model, config.priors)?;
    let is_early: Vec<bool> = whole
        .outings
        .iter()
        .map(|one| earlier.iter().any(|game| game.id == one.match_id))
        .collect();
    let model = Model::new(whole.subset(|origin| is_early[origin.outing as usize]))?;
    let fit = model.fit(&config, &progress)?;
    fit.doubt().inspect(|doubt| progress.warn(doubt));
    let posterior = Posterior::new(model.design, &fit.sampled.draws)?;

    let by_name: HashMap<&str, &TeamRows> = teams.iter().map(|rows| (&*rows.team, rows)).collect();
    let sides =
        |game: &passflow::events::Match| game.teams.each_ref().map(|team| by_name[&*team.name]);
    let shares = |game: &passflow::events::Match| {
        let held = sides(game)
            .map(|rows| spells_in(rows, &game.id).map(|spell| spell.seconds).sum::<f64>());
        held.map(|seconds| seconds / (held[0] + held[1]))
    };
    let mut past: HashMap<&str, Vec<f64>> = HashMap::new();
    for game in earlier {
        game.teams
            .iter()
            .zip(shares(game))
            .for_each(|(team, share)| past.entry(&team.name).or_default().push(share));
    }

    let mut errors: [Vec<f64>; 4] = Default::default();
    for game in later {
        let eleven = |side: usize| {
            let rows = sides(game)[side];
            let lineup = &rows.lineups
                [spells_in(rows, &game.id).next().context("a match has no spells")?.holder.lineup];
            // A line-up's positions may be grouped, so its slots are known by their places.
            let slot_at = |place: &Point| {
                let mut slots = lineup.formation.slots.iter();
                slots.find(|(_, at)| Point::from(**at) == *place).context("a place has no slot")
            };
            let slots: Vec<_> = (lineup.places.iter().zip(&lineup.players))
                .map(|(place, &player)| Ok((*slot_at(place)?.0, player)))
                .collect::<Result<_>>()?;
            anyhow::Ok(Eleven::new(&posterior, rows, lineup.formation, &slots, side == 0, &graphs))
        };
        let processes =
            Fixture::new([eleven(0)?, eleven(1)?], &Scenario::default())?.processes(1)?;
        let by_model = processes.iter().map(|process| Figures::of(process).possession[0]).mean();
        let [home, away] = game.teams.each_ref().map(|team| past[&*team.name].iter().mean());
        for (errors, share) in
            errors.iter_mut().zip([by_model, 0.5 + home - away, home / (home + away), 0.5])
        {
            errors.push(100.0 * (share - shares(game)[0]));
        }
    }
    println!(
        "| Prediction of {} matches | Mean absolute error | RMSE | Squared error less the model's |\n| --- | --: | --: | --: |",
        later.len()
    );
    let names = [
        "The model",
        "50% plus the difference of the averages",
        "The averages, scaled to 100%",
        "50%",
    ];
    for (name, own) in names.iter().zip(&errors) {
        let excess: Vec<f64> =
            own.iter().zip(&errors[0]).map(|(own, model)| own * own - model * model).collect();
        println!(
            "| {name} | {:.2} | {:.2} | {:.1} ± {:.1} |",
            own.iter().map(|error| error.abs()).mean(),
            own.iter().quadratic_mean(),
            excess.iter().mean(),
            excess.iter().std_dev() / (excess.len() as f64).sqrt()
        );
    }
    Ok(())
}
