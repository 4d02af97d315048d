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

/// A change of players just before an event. A record may name only one of the two.
#[derive(Clone, Copy, Debug)]
pub struct Swap {
    pub event: usize,
    pub off: Option<PlayerIndex>,
    pub on: Option<PlayerIndex>,
    /// Nobody may take his place.
    pub is_dismissal: bool,
}

/// How far a draft can be trusted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// A provider or a library wrote it.
    Feed,
    /// A flat table, which somebody may have typed.
    Table,
    /// A run's own copy, which was settled when the run was made, and must not change.
    Stored,
}

/// What a file says of its home and away teams, without saying which ids are theirs.
#[derive(Clone, Debug, Default)]
pub struct Billing {
    pub names: Option<[String; 2]>,
    pub score: Option<[u32; 2]>,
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
    pub origin: Origin,
    /// Its teams or players have names and no ids.
    pub goes_by_names: bool,
    pub billing: Option<Billing>,
    pub sheets: [Vec<Sheet>; 2],
    pub swaps: [Vec<Swap>; 2],
    pub labels: Vec<Label>,
    /// Each side's players, by id.
    enrolled: [FxHashMap<String, PlayerIndex>; 2],
}

impl Draft {
    pub fn new(provider: Provider, id: String) -> Self {
        Self {
            game: Match::new(provider, id),
            origin: Origin::Feed,
            goes_by_names: false,
            billing: None,
            sheets: Default::default(),
            swaps: Default::default(),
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

    /// Adds the next event in the order of play, unless it is a copy of one at the same instant.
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
        /// More events than ever share an instant.
        const MAX_AT_ONCE: usize = 100;
        let latest = self.game.events.iter().rev().take(MAX_AT_ONCE);
        let mut at_once = latest.take_while(|earlier| earlier.seconds == event.seconds);
        if self.origin != Origin::Stored && at_once.any(|earlier| *earlier == event) {
            self.leave_unused(unused::COPY);
        } else {
            self.game.events.push(event);
        }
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
    pub fn substitute(&mut self, side: Side, off: Option<PlayerIndex>, on: Option<PlayerIndex>) {
        self.swaps[side].push(Swap { event: self.game.events.len(), off, on, is_dismissal: false });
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
            self.swaps.swap(0, 1);
            self.enrolled.swap(0, 1);
        }
    }
}

/// Reasons for [`Draft::leave_unused`] that all providers share.
pub mod unused {
    pub const SHOOT_OUT: &str = "shoot-out";
    pub const LINEUP: &str = "line-up or substitution";
    pub const PARTIAL_LINEUP: &str = "line-up or substitution that lacks its players";
    pub const OFF_THE_BALL: &str = "off the ball";
    pub const MIRROR: &str = "repeats another event";
    pub const COPY: &str = "a copy of another record";
    pub const NO_TEAM: &str = "of neither team";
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
    pub is_dismissal: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FixtureTeam {
    /// Or its name, where the file has no id.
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
    pub competition: Option<String>,
    pub season: Option<String>,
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

impl Name {
    pub fn new(provider: Provider, entity: Entity, id: &str, name: String) -> Self {
        Self { provider, entity, id: id.to_owned(), name, role: None }
    }
}

/// Everything in one file.
#[derive(Debug, Default)]
pub struct Contents {
    pub drafts: Vec<Draft>,
    pub fixtures: Vec<Fixture>,
    pub names: Vec<Name>,
    /// Why some of its matches cannot be read.
    pub faults: Vec<String>,
}

impl Contents {
    /// Keeps one of a file's matches or, so that the others are still read, what is wrong with it.
    pub fn add(&mut self, id: &str, draft: Result<Draft>) {
        match draft {
            Ok(draft) => self.drafts.push(draft),
            Err(cause) => self.faults.push(format!("match {id}: {cause:#}")),
        }
    }

    pub fn append(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.fixtures.extend(other.fixtures);
        self.names.extend(other.names);
        self.faults.extend(other.faults);
    }
}

impl From<Draft> for Contents {
    fn from(draft: Draft) -> Self {
        Self { drafts: vec![draft], ..Self::default() }
    }
}
