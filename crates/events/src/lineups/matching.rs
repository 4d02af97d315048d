//! The cheapest way to give each player a slot of his own.

use super::ELEVEN;
use crate::draft::Sheet;
use crate::{Formation, Point, Position, Stint};

/// A cost that any other choice beats.
pub const FORBIDDEN: f64 = 1e6;

#[derive(Clone, Copy)]
pub struct Slot {
    /// Counts the formation's slots from 0.
    pub number: usize,
    pub position: Position,
    pub place: Point,
}

pub struct Placement {
    pub cost: f64,
    pub formation: &'static Formation,
    /// One for each player, in the players' order.
    pub positions: Vec<Position>,
}

impl Placement {
    /// `cost` takes a player's number in the list, and a slot.
    pub fn cheapest(
        formation: &'static Formation,
        players: usize,
        cost: impl Fn(usize, Slot) -> f64,
    ) -> Self {
        let slots = formation.slots.iter().enumerate();
        let slots: Vec<Slot> = slots
            .map(|(number, (&position, &at))| Slot { number, position, place: at.into() })
            .collect();
        let costs: Vec<[f64; ELEVEN]> =
            (0..players).map(|player| std::array::from_fn(|at| cost(player, slots[at]))).collect();
        let chosen = assign(&costs);
        Self {
            cost: chosen.iter().zip(&costs).map(|(&slot, costs)| costs[slot]).sum(),
            formation,
            positions: chosen.iter().map(|&slot| slots[slot].position).collect(),
        }
    }

    pub fn stint(&self, sheet: &Sheet, positions_inferred: bool) -> Stint {
        let players = sheet.players.iter().map(|&(player, _)| player);
        let mut players: Vec<_> = self.positions.iter().copied().zip(players).collect();
        players.sort();
        Stint {
            from: sheet.from,
            formation: self.formation,
            players,
            players_inferred: sheet.players_inferred,
            positions_inferred,
        }
    }
}

/// A distinct column for each row, with the least total of finite costs: the Hungarian method,
/// which adds one row at a time along a shortest augmenting path.
fn assign(costs: &[[f64; ELEVEN]]) -> Vec<usize> {
    let mut row_price = [0.0; ELEVEN];
    let mut column_price = [0.0; ELEVEN];
    let mut owner: [Option<usize>; ELEVEN] = [None; ELEVEN];
    for new_row in 0..costs.len() {
        let mut distance = [f64::INFINITY; ELEVEN];
        let mut reached_from: [Option<usize>; ELEVEN] = [None; ELEVEN];
        let mut is_final = [false; ELEVEN];
        let (mut row, mut via, mut so_far) = (new_row, None, 0.0);
        let free_column = loop {
            let open = || (0..ELEVEN).filter(move |&column| !is_final[column]);
            for column in open() {
                let through_row =
                    so_far + costs[row][column] - row_price[row] - column_price[column];
                if through_row < distance[column] {
                    (distance[column], reached_from[column]) = (through_row, via);
                }
            }
            let nearest = open().min_by(|&a, &b| distance[a].total_cmp(&distance[b]));
            let nearest = nearest.expect("there are no more rows than columns");
            is_final[nearest] = true;
            so_far = distance[nearest];
            match owner[nearest] {
                Some(next_row) => (row, via) = (next_row, Some(nearest)),
                None => break nearest,
            }
        };
        row_price[new_row] += so_far;
        for column in (0..ELEVEN).filter(|&column| is_final[column]) {
            column_price[column] -= so_far - distance[column];
            if let Some(row) = owner[column] {
                row_price[row] += so_far - distance[column];
            }
        }
        let mut column = free_column;
        while let Some(previous) = reached_from[column] {
            owner[column] = owner[previous];
            column = previous;
        }
        owner[column] = Some(new_row);
    }
    let column_of = |row| owner.iter().position(|&owner| owner == Some(row));
    (0..costs.len()).filter_map(column_of).collect()
}

#[cfg(test)]
mod tests {
    use rand::rngs::ChaCha8Rng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The least cost over subsets of columns, by dynamic programming.
    fn least_cost(costs: &[[f64; ELEVEN]]) -> f64 {
        let mut best = vec![0.0; 1 << ELEVEN];
        for taken in (0..best.len()).rev() {
            if let Some(row) = costs.get(taken.count_ones() as usize) {
                let free = (0..ELEVEN).filter(|column| taken & (1 << column) == 0);
                let totals = free.map(|column| row[column] + best[taken | (1 << column)]);
                best[taken] = totals.fold(f64::INFINITY, f64::min);
            }
        }
        best[0]
    }

    #[test]
    fn matches_an_exhaustive_search() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for rows in (1..=ELEVEN).cycle().take(110) {
            let costs: Vec<[f64; ELEVEN]> = (0..rows)
                .map(|_| std::array::from_fn(|_| f64::from(rng.random_range(0..30))))
                .collect();
            let columns = assign(&costs);
            let total: f64 = columns.iter().zip(&costs).map(|(&column, row)| row[column]).sum();
            assert_eq!((columns.len(), total), (rows, least_cost(&costs)));
        }
    }
}
