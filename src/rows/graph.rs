//! Formations' neighbour graphs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::MAX_ON_PITCH;
use crate::events::{Formation, Position};
use crate::fault;

/// Steps between a formation's slots, in the order of its positions.
type Steps = [[u8; MAX_ON_PITCH]; MAX_ON_PITCH];

const UNREACHED: u8 = u8::MAX;

/// Every formation's graph: the user's, or else the reconstruction.
pub struct Graphs(BTreeMap<&'static str, Steps>);

impl Graphs {
    pub fn new(overrides: &BTreeMap<String, Vec<[String; 2]>>) -> Result<Self> {
        let reconstruct =
            |formation: &'static Formation| (&*formation.name, steps(&gabriel_edges(formation)));
        let mut graphs: BTreeMap<_, _> = Formation::all().iter().map(reconstruct).collect();
        for (label, pairs) in overrides {
            let read = || {
                let formation = Formation::named(label)?;
                anyhow::Ok((&*formation.name, steps_of_pairs(formation, pairs)?))
            };
            graphs.extend([read().with_context(|| format!("in `data.graphs.\"{label}\"`"))?]);
        }
        Ok(Self(graphs))
    }

    /// Steps between some positions. A path may go through the slot of a player who is sent off.
    pub fn distances(
        &self,
        formation: &Formation,
        positions: impl Iterator<Item = Position> + Clone,
    ) -> Vec<Vec<u8>> {
        let steps = &self.0[&*formation.name];
        let slots = || positions.clone().filter_map(|position| slot_of(formation, position));
        slots().map(|from| slots().map(|to| steps[from][to]).collect()).collect()
    }
}

fn slot_of(formation: &Formation, position: Position) -> Option<usize> {
    formation.slots.keys().position(|&slot| slot == position)
}

/// The Gabriel graph: a and b are neighbours if no third slot c lies in or on the circle with
/// diameter ab, that is, if (a − c)·(b − c) > 0 for every c.
fn gabriel_edges(formation: &Formation) -> Vec<[usize; 2]> {
    let places: Vec<[i32; 2]> = formation.slots.values().copied().collect();
    let pairs = (0..places.len()).flat_map(|a| (0..a).map(move |b| [a, b]));
    let are_neighbours = |pair: &[usize; 2]| {
        let [a, b] = pair.map(|slot| places[slot]);
        let mut others = places.iter().filter(|&&c| c != a && c != b);
        others.all(|c| (a[0] - c[0]) * (b[0] - c[0]) + (a[1] - c[1]) * (b[1] - c[1]) > 0)
    };
    pairs.filter(are_neighbours).collect()
}

fn steps_of_pairs(formation: &Formation, pairs: &[[String; 2]]) -> Result<Steps> {
    let names: Vec<&str> = formation.slots.keys().map(|position| position.name()).collect();
    let slot = |label: &String| {
        slot_of(formation, Position::named(label)?).with_context(|| {
            fault!("a {} has no {label}", formation.name; "its positions are {}", names.join(" "))
        })
    };
    let edges = pairs.iter().map(|[a, b]| Ok([slot(a)?, slot(b)?]));
    let steps = steps(&edges.collect::<Result<Vec<_>>>()?);
    let cut_off: Vec<&str> =
        names.iter().zip(steps[0]).filter(|one| one.1 == UNREACHED).map(|one| *one.0).collect();
    ensure!(
        cut_off.is_empty(),
        fault!(
            "no path leads from {} to {}", names[0], cut_off.join(", ");
            "list every pair of neighbours, since the list replaces the whole graph"
        )
    );
    Ok(steps)
}

/// Shortest paths, by Floyd and Warshall's method.
fn steps(edges: &[[usize; 2]]) -> Steps {
    let mut steps = [[UNREACHED; MAX_ON_PITCH]; MAX_ON_PITCH];
    for &[a, b] in edges {
        (steps[a][b], steps[b][a]) = (1, 1);
    }
    (0..MAX_ON_PITCH).for_each(|slot| steps[slot][slot] = 0);
    for via in 0..MAX_ON_PITCH {
        let onward = steps[via];
        for row in &mut steps {
            let to_via = row[via];
            for (direct, rest) in row.iter_mut().zip(onward) {
                *direct = (*direct).min(to_via.saturating_add(rest));
            }
        }
    }
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reconstruction_is_connected() {
        for (name, steps) in Graphs::new(&BTreeMap::new()).unwrap().0 {
            assert!(!steps.as_flattened().contains(&UNREACHED), "{name}");
        }
    }
}
