//! One team's rows, match by match.

use std::collections::{BTreeSet, HashMap};

use super::circumstances::Circumstances;
use super::failures::{self, Failure};
use super::{
    Changes, Graphs, Lineup, MAX_ON_PITCH, MatchFacts, PairCounts, Pass, PassCounts, RarePositions,
    Rules, Selection, Spell, TeamRows, Turnover, clock,
};
use crate::events::{Formation, Kind, Match, Player, PlayerIndex, Point, Position, Side, Stint};
use crate::lookup::fold;

/// A team's part in one match.
#[derive(Clone, Copy)]
pub struct Outing<'a> {
    pub game: &'a Match,
    /// Its place among the matches read.
    pub index: usize,
    pub side: Side,
    /// It passes the filters of matches.
    pub is_wanted: bool,
}

/// The rows of `outings`, which are one team's and in order, within `formation` if one is given.
pub fn team_rows(
    outings: &[Outing],
    formation: Option<&'static Formation>,
    rules: Rules,
    selection: &Selection,
) -> TeamRows {
    let rows = TeamRows {
        team: outings[0].game.teams[outings[0].side].name.clone(),
        team_id: outings[0].game.teams[outings[0].side].id.clone(),
        formation: formation.map(|formation| formation.name.clone()),
        clock: rules.clock,
        ..TeamRows::default()
    };
    let mut builder =
        Builder { formation, rules, selection, stints: Vec::new(), received: HashMap::new(), rows };
    for &outing in outings {
        if outing.is_wanted { builder.add(outing) } else { builder.pass_over(outing) }
    }
    let Builder { stints, mut rows, .. } = builder;

    let positions: BTreeSet<Position> =
        stints.iter().flat_map(|(_, stint)| &stint.players).map(|one| one.0).collect();
    rows.positions = positions.iter().map(|position| position.name().to_owned()).collect();
    let mut squad: Vec<&Player> = Vec::new();
    for (game, stint) in stints {
        let numbered = stint.players.iter().map(|&(position, player)| {
            let player = &game.players[player];
            let known = squad.iter().position(|other| other.id == player.id);
            let number = known.unwrap_or(squad.len());
            squad.extend(known.is_none().then_some(player));
            (position, number)
        });
        let slots: Vec<_> = numbered.collect();
        rows.lineups.push(Lineup::new(stint.formation, &slots, &rows.positions, &selection.graphs));
    }
    let folded: Vec<String> = squad.iter().map(|player| fold(&player.name)).collect();
    let distinct_name = |(player, name): (&&Player, &String)| match folded
        .iter()
        .filter(|&other| other == name)
        .count()
    {
        1 => player.name.clone(),
        _ => format!("{} ({})", player.name, player.id),
    };
    rows.players = squad.iter().zip(&folded).map(distinct_name).collect();
    rows.player_ids = squad.iter().map(|player| player.id.clone()).collect();
    if selection.rare_positions == RarePositions::Group {
        rows.group_rare_positions(&Vec::from_iter(positions));
    }
    rows
}

impl Lineup {
    /// `slots` has positions of `formation`, each with its player. `positions` names them all.
    pub fn new(
        formation: &'static Formation,
        slots: &[(Position, usize)],
        positions: &[String],
        graphs: &Graphs,
    ) -> Self {
        let taken = || slots.iter().map(|slot| slot.0);
        let number = |position: Position| positions.iter().position(|name| name == position.name());
        Self {
            formation,
            positions: taken().filter_map(number).collect(),
            players: slots.iter().map(|slot| slot.1).collect(),
            places: taken().map(|position| formation.slots[&position].into()).collect(),
            graph_distance: graphs.distances(formation, taken()),
        }
    }
}

struct Builder<'a> {
    formation: Option<&'static Formation>,
    rules: Rules,
    selection: &'a Selection,
    /// The stints that pass the filter, which become the line-ups.
    stints: Vec<(&'a Match, &'a Stint)>,
    /// Receptions in earlier matches, by player id.
    received: HashMap<&'a str, u32>,
    rows: TeamRows,
}

/// What each player of a match has done so far.
struct Tally {
    received_in_match: Vec<u32>,
    received_in_season: Vec<u32>,
    pairs: PairCounts,
}

fn by_slot(stint: &Stint, counts: &[u32]) -> [u32; MAX_ON_PITCH] {
    std::array::from_fn(|slot| stint.players.get(slot).map_or(0, |one| counts[one.1]))
}

impl<'a> Builder<'a> {
    /// A match that the filters leave out gives no rows, but its receptions count.
    fn pass_over(&mut self, Outing { game, side, .. }: Outing<'a>) {
        self.rows.audit.matches_filtered_out += 1;
        let passes = game.events.iter().filter(|one| one.side == side && one.kind == Kind::Pass);
        let receivers = passes.filter_map(|pass| Some(&game.players[pass.receiver?]));
        for receiver in receivers.filter(|player| player.side == side) {
            *self.received.entry(&receiver.id).or_default() += 1;
        }
    }

    fn add(&mut self, outing @ Outing { game, side, .. }: Outing<'a>) {
        let is_kept = self.selection.keeps(game);
        let lineups = game.stints[side].iter().map(|stint| {
            (is_kept && self.formation.is_none_or(|wanted| wanted == stint.formation)).then(|| {
                self.stints.push((game, stint));
                self.stints.len() - 1
            })
        });
        let at = Circumstances::new(
            outing,
            self.rows.matches.len(),
            lineups.collect(),
            self.selection.locations.as_ref(),
        );
        self.rows.matches.push(MatchFacts {
            id: game.id.clone(),
            provider: game.provider,
            opponent: game.teams[1 - side].name.clone(),
            opponent_id: game.teams[1 - side].id.clone(),
            date: game.date.clone(),
            competition: game.competition.clone(),
            season: game.season.clone(),
            score_unknown: !game.score_is_sound(),
            home: game.home_known.then_some(side == 0),
            extras: game.extras.clone(),
        });

        let holds = clock::holds(&game.events, self.rules);
        let timed = holds.iter().filter(|hold| hold.seconds > 0.0 || !hold.censored);
        self.rows.spells.extend(timed.filter_map(|hold| {
            // Wyscout gives no place for some passes to the keeper, nor for what he does next.
            let place = hold.place.or_else(|| at.place(hold.event, hold.player));
            let holder = at.holder(hold.event, hold.player, place)?;
            self.rows.audit.inferred_spell_places += usize::from(place != hold.place);
            let is_change = self.rules.changes == Changes::All && failures::hands_over(game, hold);
            Some(Spell { holder, seconds: hold.seconds, censored: hold.censored && !is_change })
        }));

        let mut failures = failures::failures(game, &holds, self.rules.changes);
        failures.retain(|one| {
            self.rules.restarts || !one.is_pass || game.events[one.event].restart.is_none()
        });
        let (own, opponents): (Vec<_>, Vec<_>) =
            failures.into_iter().partition(|failure| game.players[failure.loser].side == side);
        self.add_passes(&at, &own);
        if self.rules.turnovers {
            self.add_turnovers(&at, &opponents);
        }
    }

    fn add_passes(&mut self, at: &Circumstances<'a>, failures: &[Failure]) {
        let Outing { game, side, .. } = at.outing;
        let earlier = |player: &Player| self.received.get(&*player.id).copied().unwrap_or(0);
        let mut tally = Tally {
            received_in_match: vec![0; game.players.len()],
            received_in_season: game.players.iter().map(earlier).collect(),
            pairs: PairCounts::new(game.players.len()),
        };
        let (mut counts, is_kept) = (PassCounts::default(), self.selection.keeps(game));
        let mut losses = failures.iter().filter(|failure| !failure.is_pass).peekable();
        for (index, event) in game.events.iter().enumerate() {
            if event.restart.is_some() || (event.side != side && event.kind.is_on_the_ball()) {
                tally.pairs.interrupt();
            }
            if event.side == side && event.kind == Kind::Pass {
                counts.passes += 1;
                if !is_kept {
                    counts.dropped_score_mismatch += 1;
                } else if event.restart.is_some() && !self.rules.restarts {
                    counts.dropped_restart += 1;
                } else {
                    self.rows.passes.extend(pass_row(at, index, &tally, &mut counts));
                }
                tally.pairs.interrupt();
                if let Some(receiver) = event.receiver {
                    tally.received_in_match[receiver] += 1;
                    tally.received_in_season[receiver] += 1;
                    event.player.inspect(|&passer| tally.pairs.record(passer, receiver));
                }
            }
            while let Some(loss) = losses.next_if(|loss| loss.event == index) {
                let row = failed_row(at, index, loss.loser, loss.place, &tally);
                self.rows.audit.other_losses += usize::from(row.is_some());
                self.rows.passes.extend(row);
            }
        }
        let squad = game.players.iter().zip(tally.received_in_season);
        let squad = squad.filter(|(player, _)| player.side == side);
        self.received.extend(squad.map(|(player, in_season)| (&*player.id, in_season)));
        counts.score_unknown = if game.score_is_sound() { 0 } else { counts.kept };
        let audit = &mut self.rows.audit;
        audit.matches += usize::from(counts.kept > 0);
        if let Some(date) = game.date.as_ref().filter(|_| counts.kept > 0) {
            audit.dates.get_or_insert_with(|| [date.clone(), date.clone()])[1].clone_from(date);
        }
        audit.counts += counts;
        audit.by_match.push((game.id.clone(), counts));
    }

    fn add_turnovers(&mut self, at: &Circumstances<'a>, failures: &[Failure]) {
        let game = at.outing.game;
        let mut won = vec![0; game.players.len()];
        for failure in failures {
            let winner = failures::winner(game, failure);
            if let Some(stint) = at.stint(failure.event) {
                let place = failure.place.map(Point::rotated);
                match winner.and_then(|winner| at.holder(failure.event, winner, place)) {
                    Some(holder) => {
                        self.rows.audit.turnovers += 1;
                        self.rows.turnovers.push(Turnover {
                            holder,
                            loser: at.place(failure.event, failure.loser).map(Point::rotated),
                            won_in_match: by_slot(stint, &won),
                            places: at.places(failure.event, stint),
                        });
                    }
                    None => self.rows.audit.turnovers_not_won_in_play += 1,
                }
            }
            winner.inspect(|&winner| won[winner] += 1);
        }
    }
}

/// The row of an action that loses the ball on the spot.
fn failed_row(
    at: &Circumstances,
    event: usize,
    player: PlayerIndex,
    place: Option<Point>,
    tally: &Tally,
) -> Option<Pass> {
    let stint = at.stint(event)?;
    Some(Pass {
        holder: at.holder(event, player, place)?,
        received_in_match: by_slot(stint, &tally.received_in_match),
        received_in_season: by_slot(stint, &tally.received_in_season),
        links: tally.pairs.links(player, stint.players.iter().map(|one| one.1)),
        places: at.places(event, stint),
        ..Pass::default()
    })
}

fn pass_row(
    at: &Circumstances,
    index: usize,
    tally: &Tally,
    counts: &mut PassCounts,
) -> Option<Pass> {
    fn or_count<T>(value: Option<T>, reason: &mut usize) -> Option<T> {
        *reason += usize::from(value.is_none());
        value
    }
    let game = at.outing.game;
    let event = &game.events[index];
    let stint = or_count(at.stint(index), &mut counts.dropped_other_formation)?;
    let success = or_count(event.success, &mut counts.dropped_unknown_outcome)?;
    let row = event.player.and_then(|player| failed_row(at, index, player, event.start, tally));
    let row = or_count(row, &mut counts.dropped_unknown_passer)?;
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
    Some(Pass { start, end, air: event.air, success, receiver, ..row })
}
