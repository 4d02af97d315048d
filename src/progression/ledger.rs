//! Who did what: each player's and each team's minutes and valued actions.

use std::collections::BTreeMap;

use super::{Chain, Play, Possession, Step, Values};
use crate::events::{Match, Position, Provider};

/// Contribution in goals, by the kind of action.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Split {
    pub passes: f64,
    pub carries: f64,
    /// Scored or not, and for a team its opponents' own goals.
    pub shots: f64,
    /// Passes and carries that end the possession.
    pub losses: f64,
}

impl Split {
    pub fn of(&self, measure: Measure) -> f64 {
        let shots = if measure == Measure::All { self.shots } else { 0.0 };
        self.passes + self.carries + self.losses + shots
    }
}

impl std::iter::Sum for Split {
    fn sum<I: Iterator<Item = Self>>(splits: I) -> Self {
        splits.fold(Self::default(), |a, b| Self {
            passes: a.passes + b.passes,
            carries: a.carries + b.carries,
            shots: a.shots + b.shots,
            losses: a.losses + b.losses,
        })
    }
}

/// Which actions a rating counts. Finishing swamps the rest, so both are always shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    All,
    WithoutShots,
}

impl Measure {
    pub const BOTH: [Self; 2] = [Self::All, Self::WithoutShots];
}

/// One player's or one team's match.
#[derive(Clone, Debug, Default)]
pub struct Appearance {
    /// An index into the matches.
    pub game: usize,
    /// Added time included.
    pub minutes: f64,
    pub split: Split,
}

#[derive(Clone, Debug, Default)]
pub struct Account {
    pub name: String,
    /// The provider's.
    pub id: String,
    pub team: String,
    pub appearances: Vec<Appearance>,
    /// The minutes in each position. A team has none.
    positions: BTreeMap<Position, f64>,
    pub(super) moves: Vec<Step>,
    pub(super) shots: Vec<Step>,
}

impl Account {
    pub fn minutes(&self) -> f64 {
        self.appearances.iter().map(|appearance| appearance.minutes).sum()
    }

    pub fn split(&self) -> Split {
        self.appearances.iter().map(|appearance| appearance.split).sum()
    }

    pub fn actions(&self) -> usize {
        self.moves.len() + self.shots.len()
    }

    /// The one that he played longest.
    pub fn position(&self) -> Option<Position> {
        self.positions.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(&position, _)| position)
    }

    fn appearance(&mut self, game: usize) -> &mut Appearance {
        if self.appearances.last().is_none_or(|last| last.game != game) {
            self.appearances.push(Appearance { game, ..Appearance::default() });
        }
        self.appearances.last_mut().expect("there is one now")
    }
}

/// The accounts of the players and of the teams. A player has one for each of his teams.
/// `is_rated` says which sides of each match count.
pub fn accounts(
    matches: &[Match],
    is_rated: &[[bool; 2]],
    possessions: &[Vec<Possession>],
    chain: &Chain,
    values: &Values,
) -> [Vec<Account>; 2] {
    let (mut players, mut teams) = (Book::default(), Book::default());
    for (index, (game, possessions)) in matches.iter().zip(possessions).enumerate() {
        let sides = game
            .teams
            .each_ref()
            .map(|team| teams.open((game.provider, &team.name, &team.id), &team.name));
        let squad = game.players.iter().map(|player| {
            players.open((game.provider, &game.teams[player.side].name, &player.id), &player.name)
        });
        let squad: Vec<usize> = squad.collect();
        let clock = minutes_at_events(game);
        for (side, &team) in sides.iter().enumerate().filter(|&(side, _)| is_rated[index][side]) {
            for (stint, events) in game.stints_with_events(side) {
                let minutes = clock[events.end] - clock[events.start];
                teams.accounts[team].appearance(index).minutes += minutes;
                for &(position, player) in &stint.players {
                    let account = &mut players.accounts[squad[player]];
                    account.appearance(index).minutes += minutes;
                    *account.positions.entry(position).or_default() += minutes;
                }
            }
        }
        for possession in possessions.iter().filter(|one| is_rated[index][one.side]) {
            for (action, step) in possession.actions.iter().zip(chain.walk(possession)) {
                let player = action.player.map(|player| &mut players.accounts[squad[player]]);
                for account in
                    player.into_iter().chain([&mut teams.accounts[sides[possession.side]]])
                {
                    let is_shot = matches!(action.play, Play::Shot | Play::OwnGoal);
                    if is_shot { &mut account.shots } else { &mut account.moves }.push(step);
                    let split = &mut account.appearance(index).split;
                    *match action.play {
                        _ if is_shot => &mut split.shots,
                        _ if step[1] == chain.turnover() => &mut split.losses,
                        Play::Carry => &mut split.carries,
                        _ => &mut split.passes,
                    } += values.gain(step);
                }
            }
        }
    }
    players.accounts.retain(|account| !account.appearances.is_empty());
    teams.accounts.retain(|account| !account.appearances.is_empty());
    [players.accounts, teams.accounts]
}

/// The provider, the team's name and the holder's id.
type Key<'a> = (Provider, &'a str, &'a str);

#[derive(Default)]
struct Book<'a> {
    indices: BTreeMap<Key<'a>, usize>,
    accounts: Vec<Account>,
}

impl<'a> Book<'a> {
    fn open(&mut self, key: Key<'a>, name: &str) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            let [name, team, id] = [name, key.1, key.2].map(str::to_owned);
            self.accounts.push(Account { name, id, team, ..Account::default() });
            self.accounts.len() - 1
        })
    }
}

/// The minutes played before each event, and then in the whole match.
fn minutes_at_events(game: &Match) -> Vec<f64> {
    let mut minutes: Vec<f64> = Vec::with_capacity(game.events.len() + 1);
    for period in game.events.chunk_by(|a, b| a.period == b.period) {
        let before = minutes.last().copied().unwrap_or(0.0);
        minutes.extend(period.iter().map(|event| before + event.seconds / 60.0));
    }
    minutes.push(minutes.last().copied().unwrap_or(0.0));
    minutes[0] = 0.0;
    minutes
}
