//! The benchmark's data, in the narrow form that the baseline program can take.

use anyhow::{Context, Result, ensure};
use passflow::design::{Column, Design};
use passflow::infer::model::Prior;
use passflow::infer::random_stream;
use passflow::rows::{Holder, Lineup, MAX_ON_PITCH, TeamRows};
use rand::RngExt;
use rand_distr::StandardNormal;
use serde_json::json;

/// Up to `passes` real passes of eleven positions, from the first of `teams` on, as one team's.
///
/// The baseline has one neighbour graph, eleven men, and one uncensored time for each pass. So
/// every team gets the first one's graph, and each pass is paired with a spell of its position.
pub fn baseline_rows(teams: &[&TeamRows], passes: usize) -> Result<TeamRows> {
    let first = teams[0];
    let full = first
        .lineups
        .iter()
        .find(|lineup| lineup.positions.len() == MAX_ON_PITCH)
        .context("no full line-up")?;
    let slots_of = |lineup: &Lineup| -> Option<Vec<usize>> {
        (0..MAX_ON_PITCH)
            .map(|position| lineup.positions.iter().position(|&other| other == position))
            .collect()
    };
    let slots = slots_of(full).context("the team has more than one formation")?;
    let graph_distance =
        slots.iter().map(|&a| slots.iter().map(|&b| full.graph_distance[a][b]).collect()).collect();
    let lineups =
        vec![Lineup { positions: (0..MAX_ON_PITCH).collect(), graph_distance, ..full.clone() }];
    let matches =
        vec![Default::default(); teams.iter().map(|team| team.matches.len()).max().unwrap_or(0)];
    let mut rows =
        TeamRows { lineups, matches, spells: Vec::new(), passes: Vec::new(), ..first.clone() };
    for team in teams {
        let moved = |holder: Holder| Holder {
            lineup: 0,
            slot: team.lineups[holder.lineup].positions[holder.slot],
            ..holder
        };
        let of_position = |position| {
            team.spells
                .iter()
                .filter(move |spell| !spell.censored && moved(spell.holder).slot == position)
        };
        let mut spells: Vec<_> = (0..team.positions.len()).map(of_position).collect();
        for pass in &team.passes {
            let lineup = &team.lineups[pass.holder.lineup];
            let Some(slots) = slots_of(lineup) else { continue };
            let Some(spell) =
                spells[moved(pass.holder).slot].next().filter(|_| rows.passes.len() < passes)
            else {
                continue;
            };
            let (mut spell, mut pass) = (spell.clone(), pass.clone());
            (spell.holder, pass.holder) = (moved(spell.holder), moved(pass.holder));
            pass.receiver = pass.receiver.map(|slot| lineup.positions[slot]);
            pass.received_in_match =
                std::array::from_fn(|position| pass.received_in_match[slots[position]]);
            rows.spells.push(spell);
            rows.passes.push(pass);
        }
    }
    ensure!(
        rows.passes.len() == passes,
        "the data have only {} of {passes} passes",
        rows.passes.len()
    );
    Ok(rows)
}

/// The data of `tuned.stan`, for the paper's design on `rows`.
pub fn baseline_data(rows: &TeamRows, design: &Design) -> String {
    let matrix = |columns: &[Column]| -> Vec<Vec<f64>> {
        (0..rows.passes.len())
            .map(|row| columns.iter().map(|column| column.values[row]).collect())
            .collect()
    };
    let received = || rows.passes.iter().filter(|pass| pass.receiver.is_some());
    json!({
        "N": rows.passes.len(), "P": MAX_ON_PITCH, "R": received().count(),
        "h": rows.spells.iter().map(|spell| spell.seconds).collect::<Vec<_>>(),
        "pos": rows.passes.iter().map(|pass| pass.holder.slot + 1).collect::<Vec<_>>(),
        "C": matrix(&design.modules[0].columns()[MAX_ON_PITCH..]),
        "X": matrix(design.modules[1].columns()),
        "s": rows.passes.iter().map(|pass| u8::from(pass.success)).collect::<Vec<_>>(),
        "src": received().map(|pass| pass.holder.slot + 1).collect::<Vec<_>>(),
        "dst": received().filter_map(|pass| Some(pass.receiver? + 1)).collect::<Vec<_>>(),
        "D": rows.lineups[0].graph_distance,
        "rec": received().map(|pass| pass.received_in_match).collect::<Vec<_>>(),
    })
    .to_string()
}

/// passflow's name for a column of `tuned.stan`'s draws.
pub fn baseline_column(name: &str) -> String {
    let (variable, index) = name.split_once('.').unwrap_or((name, ""));
    match (variable, index) {
        ("omega", _) => format!("holding_coef.{index}"),
        ("alpha", _) => format!("success_coef.{index}"),
        ("gamma", _) => format!("receiver_coef.{index}"),
        ("sigma", _) => format!("effect_sd.{index}"),
        ("eta", _) => format!("effect.{index}"),
        ("L", "2.1") => "effect_cor.1.2".to_owned(),
        _ => name.to_owned(),
    }
}

/// Adds two simulated continuous covariates to every module. No two rows share a value, so no
/// grouping can help either side. In a choice, each candidate has its own.
pub fn add_continuous_covariates(design: &mut Design) {
    let mut rng = random_stream(1, 0);
    for module in &mut design.modules {
        for term in ["simulated_a", "simulated_b"] {
            let values =
                (0..module.response().rows()).map(|_| rng.sample(StandardNormal)).collect();
            module.submodel.predictor.columns.push(Column {
                name: term.to_owned(),
                values,
                prior: Prior { mean: 0.0, sd: 10.0 },
            });
        }
    }
}
