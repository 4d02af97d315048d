//! Counts of passes: between slots, and by zone.

use std::collections::BTreeMap;

use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point};
use crate::rows::{Pass, TeamRows};

/// Bands along the pitch, and lanes across it.
pub const ZONE_GRID: (usize, usize) = (6, 3);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub passes: usize,
    pub completed: usize,
}

impl Tally {
    pub(super) fn add(&mut self, pass: &Pass) {
        self.passes += 1;
        self.completed += usize::from(pass.success);
    }

    /// NaN if there are no passes.
    pub fn completion(self) -> f64 {
        self.completed as f64 / self.passes as f64
    }
}

impl<'a> FromIterator<&'a Pass> for Tally {
    fn from_iter<I: IntoIterator<Item = &'a Pass>>(passes: I) -> Self {
        let mut tally = Self::default();
        passes.into_iter().for_each(|pass| tally.add(pass));
        tally
    }
}

/// Who passes to whom in the formation that has the most passes.
pub struct Network {
    pub formation: String,
    pub slots: Vec<Slot>,
    /// Two slots' indices, and the completed passes between them in either direction.
    pub links: Vec<(usize, usize, usize)>,
}

pub struct Slot {
    pub position: String,
    pub place: Point,
    /// Who passed most from it, of those who are not named at another.
    pub player: String,
    pub passes: usize,
}

impl Network {
    pub(super) fn of(rows: &TeamRows) -> Option<Self> {
        let lineup = |pass: &Pass| &rows.lineups[pass.holder.lineup];
        let formation = &rows.main_formation()?.name;

        let mut places = BTreeMap::new();
        let mut passers: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        let mut pairs: BTreeMap<[usize; 2], usize> = BTreeMap::new();
        for pass in rows.passes.iter().filter(|pass| lineup(pass).formation.name == *formation) {
            let (lineup, slot) = (lineup(pass), pass.holder.slot);
            let from = lineup.positions[slot];
            places.entry(from).or_insert((lineup.places[slot], 0)).1 += 1;
            *passers.entry((from, lineup.players[slot])).or_default() += 1;
            if let Some(to) = pass.receiver.map(|receiver| lineup.positions[receiver]) {
                *pairs.entry([from.min(to), from.max(to)]).or_default() += 1;
            }
        }
        let players = usual_players(passers);
        let slot = |(&position, &(place, passes)): (&usize, &(Point, usize))| {
            let player = players.get(&position).map(|&player| rows.players[player].clone());
            let (position, player) = (rows.positions[position].clone(), player.unwrap_or_default());
            Slot { position, place, player, passes }
        };
        let slots = places.iter().map(slot).collect();
        let index = |position| places.keys().position(|&other| other == position);
        let link = |([a, b], count): ([usize; 2], usize)| Some((index(a)?, index(b)?, count));
        let links = pairs.into_iter().filter_map(link).collect();
        Some(Self { formation: formation.clone(), slots, links })
    }
}

/// From the passes of each position and player, a different player for each position.
fn usual_players(passes: BTreeMap<(usize, usize), usize>) -> BTreeMap<usize, usize> {
    let mut passes: Vec<_> = passes.into_iter().collect();
    passes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let mut players = BTreeMap::new();
    for ((position, player), _) in passes {
        if !players.values().any(|&taken| taken == player) {
            players.entry(position).or_insert(player);
        }
    }
    players
}

pub(super) fn zones(rows: &TeamRows) -> [[Tally; ZONE_GRID.1]; ZONE_GRID.0] {
    let mut zones = [[Tally::default(); ZONE_GRID.1]; ZONE_GRID.0];
    let part = |share: f64, parts: usize| ((share * parts as f64) as usize).min(parts - 1);
    for pass in &rows.passes {
        let Some(place) = pass.holder.moment.place else { continue };
        let band = part(place.x / PITCH_LENGTH_M, ZONE_GRID.0);
        zones[band][part(place.y / PITCH_WIDTH_M, ZONE_GRID.1)].add(pass);
    }
    zones
}

/// The item whose counts add up to the most, if that is more than 0.
pub(super) fn commonest<T: Ord>(counts: impl IntoIterator<Item = (T, usize)>) -> Option<T> {
    let mut totals = BTreeMap::new();
    counts.into_iter().for_each(|(item, count)| *totals.entry(item).or_insert(0) += count);
    totals.into_iter().filter(|one| one.1 > 0).max_by_key(|one| one.1).map(|one| one.0)
}
