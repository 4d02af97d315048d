//! Positions and formations from where players have the ball.
//!
//! Each player's events in a stint give a profile, which is normal around his slot's. Within a
//! formation, players take the slots that make the profiles likeliest; across the match, the
//! formations are the likeliest sequence, given that a change is rare.

use super::ELEVEN;
use super::matching::Placement;
use crate::events::draft::{Shape, Sheet};
use crate::events::{Formation, Line, Match, PlayerIndex, Point, Position, Stint};

const CANDIDATES: [&str; 7] = ["4-4-2", "4-2-3-1", "4-3-3", "4-3-1-2", "3-5-2", "3-4-3", "3-4-1-2"];
const CHANGE_COST: f64 = 4.0;
const OTHER_STINT_WEIGHT: f64 = 0.3;

#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    x: f64,
    y: f64,
    width: f64,
}

impl Sums {
    fn add(&mut self, other: Self, weight: f64) {
        self.count += weight * other.count;
        self.x += weight * other.x;
        self.y += weight * other.y;
        self.width += weight * other.width;
    }
}

pub fn stints(game: &Match, sheets: &[Sheet]) -> Vec<Stint> {
    let mut sums = vec![vec![Sums::default(); game.players.len()]; sheets.len()];
    for (index, event) in game.events.iter().enumerate() {
        if let (Some(player), Some(at), None) = (event.player, event.start, event.restart) {
            let stint = sheets.partition_point(|sheet| sheet.from <= index) - 1;
            let y = at.y - Point::CENTRE_SPOT.y;
            sums[stint][player].add(Sums { count: 1.0, x: at.x, y, width: y.abs() }, 1.0);
        }
    }
    let mut paths: Vec<(f64, Vec<Stint>)> = vec![(0.0, Vec::new())];
    for (stint, sheet) in sheets.iter().enumerate() {
        let evidence = |player: PlayerIndex| {
            let mut total = Sums { count: 0.1, x: 5.25, y: 0.0, width: 1.7 };
            for (other, sums) in sums.iter().enumerate() {
                total.add(sums[player], if other == stint { 1.0 } else { OTHER_STINT_WEIGHT });
            }
            total
        };
        let profiles: Vec<Sums> = sheet.players.iter().map(|one| evidence(one.0)).collect();
        let mean_x = profiles.iter().map(|p| p.x).sum::<f64>()
            / profiles.iter().map(|p| p.count).sum::<f64>();
        let cost = |index: usize, position: Position, at: Point| {
            let p = profiles[index];
            let is_keeper = position.line() == Line::Goal;
            let role = game.players[sheet.players[index].0].role;
            let depth = if is_keeper { -42.0 } else { 0.55 * (at.x - 47.0) };
            let term = |seen: f64, expected: f64, between: f64, within: f64| {
                (seen - expected).powi(2) / (2.0 * (between * between + within * within / p.count))
            };
            term(p.x / p.count - mean_x, depth, 5.0, 20.0)
                + term(p.y / p.count, 0.8 * (at.y - 34.0), 5.0, 16.0)
                + term(p.width / p.count, 13.0 + 0.4 * (at.y - 34.0).abs(), 3.0, 9.0)
                + if role.is_some_and(|role| (role == Line::Goal) != is_keeper) {
                    20.0
                } else {
                    0.0
                }
        };
        let candidates: Vec<&'static Formation> = match sheet.shape {
            Shape::Known(formation) => vec![formation],
            _ => CANDIDATES.into_iter().filter_map(Formation::find).collect(),
        };
        let extend = |formation| {
            let placement = Placement::cheapest(formation, profiles.len(), cost);
            let totals = paths.iter().map(|(total, path)| {
                let changes = path.last().is_some_and(|last: &Stint| last.formation != formation);
                let penalty = if sheet.players.len() < ELEVEN { 1e6 } else { CHANGE_COST };
                (total + penalty * f64::from(changes), path)
            });
            let (total, path) = totals.min_by(|a, b| a.0.total_cmp(&b.0)).expect("a path");
            (total + placement.cost, [path.clone(), vec![placement.stint(sheet, true)]].concat())
        };
        paths = candidates.into_iter().map(extend).collect();
    }
    paths.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).expect("a path").1
}
