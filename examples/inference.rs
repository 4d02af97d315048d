//! Measures the inference that Wyscout v2 needs, on data that has the answers:
//! `cargo run --example inference -- DATA…`.
//!
//! Receivers, positions and formations are hidden, and so are carries and fouls won, which Wyscout
//! v2 does not log. Matches whose id ends in an even figure tuned the inference, and are left out.

use std::collections::BTreeMap;

use anyhow::Result;
use passflow::config::DataConfig;
use passflow::events::{self, Kind, Match, Restart, infer_positions, infer_receivers};
use passflow::progress::Progress;

/// For each question, the right answers and all answers.
#[derive(Default)]
struct Marks(BTreeMap<&'static str, (u32, u32)>);

impl Marks {
    fn add(&mut self, question: &'static str, is_right: bool) {
        let (right, all) = self.0.entry(question).or_default();
        (*right, *all) = (*right + u32::from(is_right), *all + 1);
    }
}

fn main() -> Result<()> {
    let path = std::env::args_os().skip(1).map(Into::into).collect();
    let mut matches =
        events::read(&DataConfig { path, ..DataConfig::default() }, &Progress::visible())?.matches;
    matches.retain(|game| !game.id.ends_with(['0', '2', '4', '6', '8']));
    let mut marks = Marks::default();
    for game in &matches {
        mark_receivers(game, &mut marks);
        mark_positions(game, &mut marks);
    }
    println!("{} matches", matches.len());
    for (question, (right, all)) in marks.0 {
        println!(
            "{question:<36} {:5.1}% of {all} passes",
            100.0 * f64::from(right) / f64::from(all)
        );
    }
    Ok(())
}

fn mark_receivers(game: &Match, marks: &mut Marks) {
    let mut known = game.events.clone();
    known.retain(|event| !matches!(event.kind, Kind::Carry | Kind::FoulWon));
    let mut hidden = known.clone();
    hidden.iter_mut().for_each(|event| event.receiver = None);
    infer_receivers(&mut hidden);
    for (known, inferred) in known.iter().zip(&hidden) {
        if known.receiver.is_some() && !known.inferred.receiver {
            marks.add("receiver", known.receiver == inferred.receiver);
            if inferred.receiver.is_some() {
                marks.add("receiver, where one is inferred", known.receiver == inferred.receiver);
            }
        }
        let is_kick = matches!(known.restart, Some(Restart::GoalKick | Restart::FreeKick));
        if known.kind == Kind::Pass && is_kick && game.provider == events::Provider::StatsBomb {
            marks.add("air, for goal kicks and free kicks", known.air == known.is_long_kick());
        }
    }
}

fn mark_positions(game: &Match, marks: &mut Marks) {
    let mut hidden = game.clone();
    infer_positions(&mut hidden);
    for (index, pass) in game.events.iter().enumerate().filter(|(_, one)| one.kind == Kind::Pass) {
        let answers = [game, &hidden].map(|game| {
            let stint = &game.stints[pass.side][game.stint_at(pass.side, index)];
            Some((&stint.formation.name, stint.players[stint.slot_of(pass.player?)?].0))
        });
        if let [Some((formation, known)), Some((guess, inferred))] = answers {
            marks.add(
                "line and side",
                (known.line(), known.flank()) == (inferred.line(), inferred.flank()),
            );
            marks.add("line", known.line() == inferred.line());
            marks.add("position", known == inferred);
            marks.add("formation", formation == guess);
            marks.add(
                "back three or back four",
                formation.starts_with('4') == guess.starts_with('4'),
            );
        }
    }
}
