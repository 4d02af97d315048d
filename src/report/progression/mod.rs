//! The ball-progression model's results.

mod files;
mod page;
mod tables;

use anyhow::Result;

use crate::output::{Cell, OutputFolder};
use crate::posterior::Interval;
use crate::progression::{Measure, Memory, Progression, Uncertain, ranked};

pub use tables::possession_text;

/// Stages the tables, the chain and the report. `actions.csv` is large, so it is optional.
pub fn save(progression: &Progression, with_actions: bool, out: &OutputFolder) -> Result<()> {
    let (files, page) = rayon::join(
        || files::save(progression, with_actions, out),
        || page::page(progression).save(out, ""),
    );
    files.and(page)
}

/// The headlines, for a terminal.
pub fn text(progression: &Progression) -> String {
    const SHOWN: usize = 10;
    let mut text = format!("Ball progression: {}\n", description(progression));
    text.extend(progression.notes.iter().map(|note| format!("{note}\n")));
    text.extend(held_out(progression).map(|sentence| sentence + "\n"));
    text +=
        &format!("\nLikeliest to end in a goal\n{}", tables::best_states(progression).to_text());
    for measure in Measure::BOTH {
        let best = ranked(&progression.players, measure).into_iter().take(SHOWN);
        text += &format!(
            "\nGoals added, {} ({}; 95% intervals)\n{}",
            measure_name(measure),
            eligibility(progression),
            tables::players(best, measure).to_text()
        );
    }
    text
}

fn description(progression: &Progression) -> String {
    let chain = &progression.chain;
    let actions: f64 = chain.totals().map(|(_, count)| count).sum();
    let kind = match chain.memory {
        Memory::Simple => "simple",
        Memory::SecondOrder => "second-order",
        Memory::Action => "action-aware",
    };
    format!(
        "{} rated with the {kind} chain of {} states, fitted to {} actions in {}",
        matches(progression.matches.len()),
        chain.states.count(),
        Cell::from(actions as usize),
        matches(chain.tallies().len())
    )
}

fn matches(count: usize) -> String {
    format!("{} {}", Cell::from(count), if count == 1 { "match" } else { "matches" })
}

fn held_out(progression: &Progression) -> Option<String> {
    let score = progression.held_out_score()?;
    Some(format!(
        "On {} that the chain has not seen, \"this possession ends in a goal\" has a log loss of {:.5} and a Brier score of {:.5}.",
        matches(score.matches),
        score.log_loss,
        score.brier
    ))
}

fn eligibility(progression: &Progression) -> String {
    format!("players with at least {} minutes", progression.min_minutes)
}

fn measure_name(measure: Measure) -> &'static str {
    match measure {
        Measure::All => "all actions",
        Measure::WithoutShots => "without shots",
    }
}

/// For tables and charts, which show the estimate where a median would be.
impl From<Uncertain> for Interval {
    fn from(Uncertain { value, lower, upper }: Uncertain) -> Self {
        Self { median: value, lower, upper }
    }
}

/// Minutes and seconds.
fn clock(seconds: f64) -> String {
    format!("{:02}:{:02}", seconds as u32 / 60, seconds as u32 % 60)
}
