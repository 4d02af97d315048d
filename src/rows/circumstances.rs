//! Who a player is, in the rows' terms, at each event of one match.

use super::locations::{Locations, Track};
use super::team::Outing;
use super::{Holder, Moment, Places};
use crate::events::{PlayerIndex, Point, Stint, period_start_s};

pub struct Circumstances<'a> {
    pub outing: Outing<'a>,
    match_index: usize,
    /// For each stint, its line-up, unless it is filtered out.
    lineups: Vec<Option<usize>>,
    /// The event and the worth, +1 or −1, of each goal, unless the score is in doubt.
    goals: Vec<(usize, i32)>,
    /// For each player of the match, if the user has a table of locations.
    tracks: Option<Vec<Option<&'a Track>>>,
}

impl<'a> Circumstances<'a> {
    pub fn new(
        outing @ Outing { game, side, .. }: Outing<'a>,
        match_index: usize,
        lineups: Vec<Option<usize>>,
        locations: Option<&'a Locations>,
    ) -> Self {
        let goals = game.events.iter().enumerate().filter_map(|(index, event)| {
            event.goal_for().map(|scorer| (index, if scorer == side { 1 } else { -1 }))
        });
        let goals = if game.score_is_sound() { goals.collect() } else { Vec::new() };
        let tracks = locations
            .map(|table| (0..game.players.len()).map(|player| table.track(game, player)).collect());
        Self { outing, match_index, lineups, goals, tracks }
    }

    /// The team's stint at an event, unless it is filtered out.
    pub fn stint(&self, event: usize) -> Option<&'a Stint> {
        let Outing { game, side, .. } = self.outing;
        let stint = game.stint_at(side, event);
        self.lineups[stint].map(|_| &game.stints[side][stint])
    }

    pub fn holder(
        &self,
        event: usize,
        player: PlayerIndex,
        place: Option<Point>,
    ) -> Option<Holder> {
        let Outing { game, side, .. } = self.outing;
        let (stint, action) = (game.stint_at(side, event), &game.events[event]);
        let earlier_goals = self.goals.iter().filter(|goal| goal.0 < event);
        Some(Holder {
            match_index: self.match_index,
            lineup: self.lineups[stint]?,
            slot: game.stints[side][stint].slot_of(player)?,
            goal_difference: earlier_goals.map(|goal| goal.1).sum(),
            moment: Moment {
                event,
                minute: (period_start_s(action.period)? + action.seconds) / 60.0,
                place,
                under_pressure: action.under_pressure,
                restart: action.restart.is_some() && action.player == Some(player),
            },
        })
    }

    /// Where a player of either team is, as his own team sees it: by the user's table if there is
    /// one, and otherwise by his slot.
    pub fn place(&self, event: usize, player: PlayerIndex) -> Option<Point> {
        let game = self.outing.game;
        if let Some(tracks) = &self.tracks {
            return Some(tracks[player]?.at(game.events[event].period, game.events[event].seconds));
        }
        let side = game.players[player].side;
        let stint = &game.stints[side][game.stint_at(side, event)];
        Some(stint.formation.slots[&stint.players[stint.slot_of(player)?].0].into())
    }

    pub fn places(&self, event: usize, stint: &Stint) -> Places {
        let places = stint.players.iter().map(|&(_, player)| self.place(event, player));
        self.tracks.as_ref().map(|_| places.collect())
    }
}
