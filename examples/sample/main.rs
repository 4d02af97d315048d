//! Simulates the sample league: `cargo run --example sample -- data/sample`.
//!
//! Nothing in it is real. Play follows its own simple rules and not passflow's model, so a fit of
//! the sample has differences to find, but no true parameters to recover.

mod clubs;
mod play;

use std::path::PathBuf;

use anyhow::{Context, Result};
use passflow::events::{Match, table};
use passflow::output::csv_bytes;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;

use clubs::CLUBS;

const SEED: u64 = 1;
/// Home and away clubs in the first half of the season. The second half reverses them.
const ROUNDS: [[[usize; 2]; 2]; 3] = [[[0, 1], [2, 3]], [[2, 0], [3, 1]], [[0, 3], [1, 2]]];
/// The match, counted from 1, in which the away team has a player sent off.
const RED_CARD_MATCH: usize = 5;
/// Names serve as ids here.
const UNNEEDED: [&str; 5] = ["team_id", "player_id", "receiver_id", "provider", "inferred"];

fn main() -> Result<()> {
    let folder = PathBuf::from(std::env::args_os().nth(1).context("name the folder to write")?);
    std::fs::create_dir_all(&folder)?;
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);
    for round in 0..2 * ROUNDS.len() {
        let fixtures = ROUNDS[round % ROUNDS.len()].iter().enumerate();
        let matches: Vec<Match> = fixtures
            .map(|(index, &[home, away])| {
                let number = 2 * round + index + 1;
                let clubs = if round < ROUNDS.len() { [home, away] } else { [away, home] };
                let mut game = play::simulate(
                    clubs.map(|club| &CLUBS[club]),
                    number == RED_CARD_MATCH,
                    &mut rng,
                );
                game.id = format!("simulated-{number:02}");
                game.date = Some(format!("2000-{:02}-01", round + 1));
                game
            })
            .collect();
        let bytes = csv_bytes(&table::frame(&matches)?.drop_many(UNNEEDED))?;
        std::fs::write(folder.join(format!("simulated-round-{}.csv", round + 1)), bytes)?;
    }
    Ok(())
}
