//! One team's rows, match by match.

use std::collections::{BTreeSet, HashMap};

use super::graph::Graphs;
use super::{Audit, Clock, Holder, Lineup, MAX_ON_PITCH, Pass, PassCounts, Spell, TeamRows, clock};
use crate::events::{Formation, Kind, Match, PlayerIndex, Position, Side, Stint};

/// A team's part in one match.
#[derive(Clone, Copy)]
pub struct Outing<'a> {
    pub game: &'a Match,
    pub side: Side,
}

/// The rows of `outings`, which are one team's and in order, within `formation` if one is given.
pub fn team_rows(
    outings: &[Outing],
    formation: Option<&'static Formation>,
    clock: Clock,
    graphs: &Graphs,
) -> TeamRows {
    let mut builder = Builder { formation, clock, ..Builder::default() };
    for (match_index, &outing) in outings.iter().enumerate() {
        builder.add(match_index, outing);
    }
    let Builder { stints, spells, passes, audit, .. } = builder;
    let positions_of = |stint: &Stint| stint.players.iter().map(|one| one.0).collect::<Vec<_>>();
    let positions: BTreeSet<Position> =
        stints.iter().flat_map(|stint| positions_of(stint)).collect();
    let lineup = |stint: &&Stint| Lineup {
        positions: positions_of(stint)
            .iter()
            .map(|position| positions.range(..position).count())
            .collect(),
        graph_distance: graphs.distances(stint),
    };
    TeamRows {
        team: outings[0].game.teams[outings[0].side].name.clone(),
        formation: formation.map(|formation| formation.name.clone()),
        clock,
        lineups: stints.iter().map(lineup).collect(),
        positions: positions.iter().map(|position| position.name().to_owned()).collect(),
        spells,
        passes,
        audit,
    }
}

#[derive(Default)]
struct Builder<'a> {
    formation: Option<&'static Formation>,
    clock: Clock,
    /// The stints that pass the filter, which become the line-ups.
    stints: Vec<&'a Stint>,
    spells: Vec<Spell>,
    passes: Vec<Pass>,
    audit: Audit,
    /// Receptions in earlier matches, by player id.
    received: HashMap<&'a str, u32>,
}

/// Says who a player is, in the rows' terms, at each event of one match.
struct Circumstances<'a> {
    outing: Outing<'a>,
    match_index: usize,
    /// For each stint, its line-up, unless it is filtered out.
    lineups: Vec<Option<usize>>,
    /// The event and the worth, +1 or −1, of each goal.
    goals: Vec<(usize, i32)>,
}

impl<'a> Circumstances<'a> {
    fn stint(&self, event: usize) -> Option<(usize, &'a Stint)> {
        let Outing { game, side } = self.outing;
        let stint = game.stint_at(side, event);
        Some((self.lineups[stint]?, &game.stints[side][stint]))
    }

    fn holder(&self, event: usize, player: PlayerIndex) -> Option<Holder> {
        let (lineup, stint) = self.stint(event)?;
        let earlier_goals = self.goals.iter().filter(|goal| goal.0 < event);
        Some(Holder {
            match_index: self.match_index,
            lineup,
            slot: stint.slot_of(player)?,
            goal_difference: earlier_goals.map(|goal| goal.1).sum(),
        })
    }
}

impl<'a> Builder<'a> {
    fn add(&mut self, match_index: usize, outing @ Outing { game, side }: Outing<'a>) {
        let is_sound = game.score_is_sound();
        let lineups = game.stints[side].iter().map(|stint| {
            (is_sound && self.formation.is_none_or(|wanted| wanted == stint.formation)).then(|| {
                self.stints.push(stint);
                self.stints.len() - 1
            })
        });
        let goals = game.events.iter().enumerate().filter_map(|(index, event)| {
            event.goal_for().map(|scorer| (index, if scorer == side { 1 } else { -1 }))
        });
        let at = Circumstances {
            outing,
            match_index,
            lineups: lineups.collect(),
            goals: goals.collect(),
        };

        self.spells.extend(clock::holds(&game.events, self.clock).iter().filter_map(|hold| {
            let holder = at.holder(hold.event, hold.player)?;
            Some(Spell { holder, seconds: hold.seconds, censored: hold.censored })
        }));

        let earlier = game.players.iter().map(|player| self.received.get(&*player.id).copied());
        let mut received: Vec<[u32; 2]> =
            earlier.map(|earlier| [0, earlier.unwrap_or(0)]).collect();
        let mut counts = PassCounts::default();
        for (index, event) in game.events.iter().enumerate() {
            if event.side != side || event.kind != Kind::Pass {
                continue;
            }
            counts.passes += 1;
            if is_sound {
                self.passes.extend(pass_row(&at, index, &received, &mut counts));
            } else {
                counts.dropped_score_mismatch += 1;
            }
            if let Some(receiver) = event.receiver {
                received[receiver] = received[receiver].map(|count| count + 1);
            }
        }
        let squad = game.players.iter().zip(received).filter(|(player, _)| player.side == side);
        self.received.extend(squad.map(|(player, [_, in_season])| (&*player.id, in_season)));
        self.audit.matches += 1;
        self.audit.counts += counts;
        self.audit.by_match.push((game.id.clone(), counts));
    }
}

/// `received` holds each player's receptions so far, in the match and in the season.
fn pass_row(
    at: &Circumstances,
    index: usize,
    received: &[[u32; 2]],
    counts: &mut PassCounts,
) -> Option<Pass> {
    fn or_count<T>(value: Option<T>, reason: &mut usize) -> Option<T> {
        *reason += usize::from(value.is_none());
        value
    }
    let game = at.outing.game;
    let event = &game.events[index];
    let (_, stint) = or_count(at.stint(index), &mut counts.dropped_other_formation)?;
    let success = or_count(event.success, &mut counts.dropped_unknown_outcome)?;
    let holder = event.player.and_then(|player| at.holder(index, player));
    let holder = or_count(holder, &mut counts.dropped_unknown_passer)?;
    let (start, end) =
        or_count(event.start.zip(game.end_of_pass(index)), &mut counts.dropped_no_location)?;
    let receiver = event.receiver.and_then(|receiver| stint.slot_of(receiver));
    *counts += PassCounts {
        kept: 1,
        completed: success.into(),
        receiver_unknown: (success && receiver.is_none()).into(),
        inferred_receiver: (receiver.is_some() && event.inferred.receiver).into(),
        inferred_position: stint.positions_inferred.into(),
        inferred_lineup: stint.players_inferred.into(),
        inferred_outcome: event.inferred.success.into(),
        inferred_air: event.inferred.air.into(),
        inferred_end: event.end.is_none().into(),
        ..PassCounts::default()
    };
    let [received_in_match, received_in_season] = [0, 1].map(|span| {
        std::array::from_fn::<_, MAX_ON_PITCH, _>(|slot| {
            stint.players.get(slot).map_or(0, |one| received[one.1][span])
        })
    });
    Some(Pass {
        holder,
        start,
        end,
        air: event.air,
        success,
        receiver,
        received_in_match,
        received_in_season,
    })
}
