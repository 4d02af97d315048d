//! What readers hand on: matches as their files give them, and facts from the files beside them.

use anyhow::{Result, bail};
use rustc_hash::FxHashMap;

use super::{Event, Formation, Line, Match, Player, PlayerIndex, Position, Provider, Side, Team};

/// What a provider says of a team's formation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Shape {
    #[default]
    Unstated,
    /// Fewer than ten outfield players, as in `4-4-1`.
    ShortHanded,
    Known(&'static Formation),
}

impl Shape {
    /// A formation that is not in the table counts as unstated, and the nearest is inferred.
    pub fn of(label: &str) -> Self {
        let outfield: u32 = label.chars().filter_map(|figure| figure.to_digit(10)).sum();
        match Formation::find(label) {
            Some(formation) => Self::Known(formation),
            None if (6..10).contains(&outfield) => Self::ShortHanded,
            None => Self::Unstated,
        }
    }
}

/// Who is on the pitch from one event onwards. Players who were sent off may still be listed.
#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub from: usize,
    pub shape: Shape,
    /// A substitute takes the place in this list of the player whom he replaces.
    pub players: Vec<(PlayerIndex, Option<Position>)>,
    pub players_inferred: bool,
    pub positions_inferred: bool,
}

/// A position or formation that comes with an event, not with a team sheet.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub event: usize,
    pub player: PlayerIndex,
    pub position: Option<Position>,
    pub shape: Shape,
}

/// A match whose stints are yet to be made, and whose receivers may be missing.
#[derive(Clone, Debug)]
pub struct Draft {
    pub game: Match,
    pub sheets: [Vec<Sheet>; 2],
    pub labels: Vec<Label>,
    /// Each side's players, by id.
    enrolled: [FxHashMap<String, PlayerIndex>; 2],
}

impl Draft {
    pub fn new(provider: Provider, id: String) -> Self {
        Self {
            game: Match::new(provider, id),
            sheets: Default::default(),
            labels: Vec::new(),
            enrolled: Default::default(),
        }
    }

    /// The side of a team, which is enrolled if it is new. The name may be empty.
    pub fn side(&mut self, id: &str, name: &str) -> Result<Side> {
        let teams = &mut self.game.teams;
        let Some(side) = teams.iter().position(|team| team.id == id || team.id.is_empty()) else {
            let [first, second] = &teams;
            bail!(
                "team `{id}` is a third team in match {}, after `{}` and `{}`",
                self.game.id,
                first.id,
                second.id
            );
        };
        if teams[side].id.is_empty() {
            teams[side] = Team { id: id.to_owned(), name: name.to_owned() };
        }
        Ok(side)
    }

    /// The index of a player, who is enrolled if he is new. The name may be empty.
    pub fn player(&mut self, side: Side, id: &str, name: &str) -> Result<PlayerIndex> {
        const MAX_PLAYERS: usize = 200;
        let players = &mut self.game.players;
        let index = self.enrolled[side].get(id).copied().unwrap_or_else(|| {
            self.enrolled[side].insert(id.to_owned(), players.len());
            players.push(Player { id: id.to_owned(), name: String::new(), side, role: None });
            players.len() - 1
        });
        if index >= MAX_PLAYERS {
            bail!("match {} has more than {MAX_PLAYERS} players", self.game.id);
        }
        if players[index].name.is_empty() {
            name.clone_into(&mut players[index].name);
        }
        Ok(index)
    }

    /// Adds the next event in the order of play.
    pub fn push(&mut self, mut event: Event) -> Result<()> {
        const MAX_PERIOD_S: f64 = 3.0 * 3600.0;
        const MAX_EVENTS: usize = 50_000;
        if !(0.0..=MAX_PERIOD_S).contains(&event.seconds) {
            bail!("{} is not a number of seconds into a period", event.seconds);
        }
        if self.game.events.len() == MAX_EVENTS {
            bail!("match {} has more than {MAX_EVENTS} events", self.game.id);
        }
        event.receiver = event
            .receiver
            .filter(|&receiver| event.is_completed_pass() && Some(receiver) != event.player);
        self.game.events.push(event);
        Ok(())
    }

    /// Counts a record that does not become an event.
    pub fn leave_unused(&mut self, reason: &'static str) {
        *self.game.unused.entry(reason).or_default() += 1;
    }

    /// Makes `sheet` the side's from the next event on.
    pub fn field(&mut self, side: Side, sheet: Sheet) {
        self.sheets[side].push(Sheet { from: self.game.events.len(), ..sheet });
    }

    /// From the next event on, `on` has the place and position of `off`.
    pub fn substitute(&mut self, side: Side, off: PlayerIndex, on: PlayerIndex) -> Result<()> {
        let mut sheet = self.sheets[side].last().cloned().unwrap_or_default();
        // A new sheet may come just before the substitution that it already shows.
        if sheet.players.iter().all(|&(player, _)| player != on) {
            let Some(place) = sheet.players.iter_mut().find(|(player, _)| *player == off) else {
                bail!(
                    "player {} is substituted but is not on the pitch",
                    self.game.players[off].id
                );
            };
            place.0 = on;
            self.field(side, sheet);
        }
        Ok(())
    }

    /// Puts the home team first.
    pub fn set_home(&mut self, home: Side) {
        let game = &mut self.game;
        game.home_known = true;
        if home == 1 {
            game.teams.swap(0, 1);
            game.official_score.iter_mut().for_each(|score| score.swap(0, 1));
            game.players.iter_mut().for_each(|player| player.side = 1 - player.side);
            game.events.iter_mut().for_each(|event| event.side = 1 - event.side);
            self.sheets.swap(0, 1);
            self.enrolled.swap(0, 1);
        }
    }
}

/// Reasons for [`Draft::leave_unused`] that all providers share.
pub mod unused {
    pub const SHOOT_OUT: &str = "shoot-out";
    pub const LINEUP: &str = "line-up or substitution";
    pub const OFF_THE_BALL: &str = "off the ball";
    pub const MIRROR: &str = "repeats another event";
    pub const DELETED: &str = "deleted by the provider";
    pub const NOT_PLAY: &str = "before or after the match";
    pub const OTHER_TYPE: &str = "a type that passflow does not use";
}

/// A substitution or, with nobody coming on, a departure, timed to the minute of the match clock.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub minute: u32,
    pub off: Option<String>,
    pub on: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FixtureTeam {
    pub id: String,
    pub goals: Option<u32>,
    pub starters: Vec<String>,
    pub changes: Vec<Change>,
}

/// A match file's entry.
#[derive(Clone, Debug, PartialEq)]
pub struct Fixture {
    pub provider: Provider,
    /// `None` if the file does not say, and then the teams identify the match.
    pub match_id: Option<String>,
    pub date: Option<String>,
    /// Home, then away.
    pub teams: [FixtureTeam; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Team,
    Player,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub provider: Provider,
    pub entity: Entity,
    pub id: String,
    pub name: String,
    pub role: Option<Line>,
}

/// Everything in one file.
#[derive(Debug, Default)]
pub struct Contents {
    pub drafts: Vec<Draft>,
    pub fixtures: Vec<Fixture>,
    pub names: Vec<Name>,
}

impl From<Draft> for Contents {
    fn from(draft: Draft) -> Self {
        Self { drafts: vec![draft], ..Self::default() }
    }
}
