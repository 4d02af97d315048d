//! Stints from positions that a provider states, in whatever labels it uses.

use super::ELEVEN;
use super::matching::{FORBIDDEN, Placement};
use crate::draft::{Shape, Sheet};
use crate::{Formation, Match, PlayerIndex, Point, Position, Stint};

/// The weight, beside a stated position's, of where a player was before, and of where he has the
/// ball. They place players with no label, and tell apart two with the same one.
const EARLIER_POSITION_WEIGHT: f64 = 1e-2;
const MEAN_PLACE_WEIGHT: f64 = 1e-3;

pub fn stints(game: &Match, sheets: &[Sheet]) -> Vec<Stint> {
    let mut stints: Vec<Stint> = Vec::new();
    let mean_places = mean_places(game);
    for sheet in sheets {
        let previous = stints.last();
        let earlier = |player| Some(previous?.players[previous?.slot_of(player)?].0);
        let place = |formation| placement(formation, sheet, earlier, &mean_places);
        let kept = previous.map(|stint| stint.formation);
        let stated = match sheet.shape {
            Shape::Known(formation) => Some(formation),
            Shape::ShortHanded => kept,
            Shape::Unstated if sheet.players.len() < ELEVEN => kept,
            Shape::Unstated => kept.filter(|kept| {
                sheet.players.iter().filter_map(|one| one.1).all(|at| kept.slots.contains_key(&at))
            }),
        };
        let best = stated.map(place).unwrap_or_else(|| {
            let placements = Formation::all().iter().map(place);
            placements.min_by(|a, b| a.cost.total_cmp(&b.cost)).expect("there are formations")
        });
        let is_guess = stated.is_none()
            || (sheet.shape == Shape::Unstated
                && previous.is_some_and(|one| one.positions_inferred));
        stints.push(best.stint(sheet, sheet.positions_inferred || is_guess));
    }
    stints
}

/// Labels that are the formation's own are kept. Others go to the slots with the least sum of
/// squared distances, which keeps players in their order along and across the pitch.
fn placement(
    formation: &'static Formation,
    sheet: &Sheet,
    earlier: impl Fn(PlayerIndex) -> Option<Position>,
    mean_places: &[Point],
) -> Placement {
    let labels: Vec<Position> = sheet.players.iter().filter_map(|one| one.1).collect();
    let are_its_own = labels.iter().enumerate().all(|(index, label)| {
        formation.slots.contains_key(label) && !labels[..index].contains(label)
    });
    Placement::cheapest(formation, sheet.players.len(), |index, slot| {
        let (player, label) = sheet.players[index];
        let squared = |place: Point| place.distance(slot.place).powi(2);
        let stated = match label {
            Some(label) if are_its_own => FORBIDDEN * f64::from(label != slot.position),
            Some(label) => 1.0 + squared(label.place()),
            None => {
                earlier(player).map_or(0.0, |was| EARLIER_POSITION_WEIGHT * squared(was.place()))
            }
        };
        stated + MEAN_PLACE_WEIGHT * squared(mean_places[player])
    })
}

/// Where each player's events start on average, counting the centre spot once.
fn mean_places(game: &Match) -> Vec<Point> {
    let mut sums = vec![(Point::CENTRE_SPOT, 1.0); game.players.len()];
    for event in game.events.iter().filter(|event| event.restart.is_none()) {
        if let Some((player, at)) = event.player.zip(event.start) {
            let (sum, count) = &mut sums[player];
            (sum.x, sum.y, *count) = (sum.x + at.x, sum.y + at.y, *count + 1.0);
        }
    }
    sums.iter().map(|(sum, count)| Point { x: sum.x / count, y: sum.y / count }).collect()
}
