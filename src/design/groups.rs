//! Groups: what an effect can vary by. Any factor or column of the user's is one too.

use std::borrow::Cow;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::coding::{Reader, level_name};
use super::term::GroupName;
use super::{Effects, Frozen, Module, Scope, Situation};
use crate::fault;
use crate::rows::{MAX_ON_PITCH, TeamRows};

#[derive(Debug)]
pub struct Group {
    pub name: &'static str,
    pub meaning: &'static str,
    pub scope: Scope,
    /// What tells one level from another.
    key: for<'a> fn(&Situation<'a>) -> [&'a str; 4],
    /// A level's name and id.
    label: fn(&Situation) -> [String; 2],
}

pub static GROUPS: [Group; 6] = [
    Group {
        name: "player",
        meaning: "The holder, or in a choice the candidate, whatever his club",
        scope: Scope::Player,
        key: |at| [at.rows.provider().name(), at.player_id(at.slot), "", ""],
        label: |at| [at.player(at.slot).into(), at.player_id(at.slot).into()],
    },
    Group {
        name: "pair",
        meaning: "The passer and the candidate",
        scope: Scope::Candidate(&[Module::Receiver]),
        key: |at| {
            [at.rows.provider().name(), at.player_id(at.holder().slot), at.player_id(at.slot), ""]
        },
        label: |at| {
            let [from, to] = [at.holder().slot, at.slot];
            [
                format!("{} to {}", at.player(from), at.player(to)),
                format!("{} to {}", at.player_id(from), at.player_id(to)),
            ]
        },
    },
    Group {
        name: "position_pair",
        meaning: "A team's passing and receiving positions, at one graph distance",
        scope: Scope::Candidate(&[Module::Receiver]),
        key: position_pair,
        label: |at| {
            let [team, from, to, distance] = position_pair(at);
            [format!("{from} to {to} at distance {distance}"), [team, from, to, distance].join(":")]
        },
    },
    Group {
        name: "match",
        meaning: "One team in one match",
        scope: Scope::Moment,
        key: |at| [&at.rows.team, &at.game().id, "", ""],
        label: |at| [at.rows.match_name(at.game()), at.game().id.clone()],
    },
    Group {
        name: "team",
        meaning: "The team",
        scope: Scope::Moment,
        key: |at| [&at.rows.team, "", "", ""],
        label: |at| [at.rows.team.clone(), at.rows.team_id.clone()],
    },
    Group {
        name: "opponent",
        meaning: "The team's opponent",
        scope: Scope::Moment,
        key: |at| [&at.game().opponent, "", "", ""],
        label: |at| [at.game().opponent.clone(), at.game().opponent_id.clone()],
    },
];

/// Two positions are further apart in some formations than in others. With one level for both, the
/// slope of `graph_distance` would rest on the few matches that show the difference.
fn position_pair<'a>(at: &Situation<'a>) -> [&'a str; 4] {
    const DISTANCES: [&str; MAX_ON_PITCH] =
        ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10"];
    let (from, to) = (at.holder().slot, at.slot);
    let distance = usize::from(at.lineup().graph_distance[from][to]).min(MAX_ON_PITCH - 1);
    [&at.rows.team, at.position(from), at.position(to), DISTANCES[distance]]
}

/// The units of `model.effects`: each team's positions, and each team's players.
static UNITS: [Group; 2] = [
    Group {
        name: "position",
        meaning: "A team's position",
        scope: Scope::Player,
        key: |at| [&at.rows.team, at.position(at.slot), "", ""],
        label: |at| [at.position(at.slot).into(), at.position(at.slot).into()],
    },
    Group {
        name: "player",
        meaning: "A team's player",
        scope: Scope::Player,
        key: |at| [&at.rows.team, at.player(at.slot), "", ""],
        label: |at| [at.player(at.slot).into(), at.player_id(at.slot).into()],
    },
];

impl Group {
    pub fn named(name: &str) -> Option<&'static Self> {
        GROUPS.iter().find(|group| group.name == name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Level {
    pub name: String,
    /// The provider's, where it has one, and else the name.
    pub id: String,
    pub(super) key: String,
}

const SEPARATOR: &str = "\u{1f}";

impl Level {
    pub(super) fn of_unit(team: &str, unit: &str, name: String, id: &str) -> Self {
        Self { name, id: id.to_owned(), key: [team, unit, "", ""].join(SEPARATOR) }
    }
}

#[derive(Clone, Debug)]
enum Member {
    BuiltIn(&'static Group),
    Covariate(Reader),
}

/// Reads each row's level of a group, or of a combination of groups.
#[derive(Clone, Debug)]
pub(super) struct Grouping(Vec<Member>);

impl Grouping {
    pub fn new(name: &GroupName, module: Module, teams: &[TeamRows]) -> Result<Self> {
        let is_own_column = |name: &str| {
            teams.iter().flat_map(|rows| &rows.matches).any(|game| game.extras.contains_key(name))
        };
        // A column of the user's comes first, unless it would cancel out of a choice.
        let counts = |group: &&Group| {
            !is_own_column(group.name) || (module.is_choice() && group.scope.varies_by_candidate())
        };
        let member = |name: &String| match Group::named(name).filter(counts) {
            Some(group) => {
                ensure!(
                    group.scope.suits(module),
                    fault!("`{name}` is not a group of `{module}`"; "`passflow covariates` lists what each module can use")
                );
                Ok(Member::BuiltIn(group))
            }
            None => Reader::of_group(name, module, teams).map(Member::Covariate),
        };
        name.0.iter().map(member).collect::<Result<_>>().map(Self)
    }

    pub fn built_in(name: &str) -> Self {
        Self(Group::named(name).map(Member::BuiltIn).into_iter().collect())
    }

    pub fn of_units(effects: Effects) -> Self {
        Self(vec![Member::BuiltIn(&UNITS[usize::from(effects == Effects::Player)])])
    }

    /// Those of its members that an observation may lack a value of.
    pub fn readers(&self) -> impl Iterator<Item = &Reader> {
        self.0.iter().filter_map(|member| {
            if let Member::Covariate(reader) = member { Some(reader) } else { None }
        })
    }

    pub fn varies_by_candidate(&self) -> bool {
        self.0.iter().any(|member| match member {
            Member::BuiltIn(group) => group.scope.varies_by_candidate(),
            Member::Covariate(reader) => reader.varies_by_candidate(),
        })
    }

    /// Each row's index among the levels that occur, and those levels.
    pub fn code<'a>(
        &self,
        rows: &[Situation<'a>],
        frozen: &Frozen<'a>,
    ) -> Result<(Vec<u32>, Vec<Level>)> {
        let (mut codes, mut levels): (Vec<u32>, Vec<Level>) = (vec![0; rows.len()], Vec::new());
        for member in &self.0 {
            let (mut numbers, mut finer) = (FxHashMap::default(), Vec::new());
            for (row, code) in rows.iter().zip(&mut codes) {
                let key = match member {
                    Member::BuiltIn(group) => (group.key)(row).map(Cow::Borrowed),
                    Member::Covariate(reader) => {
                        let value = frozen.get(&*reader.name).copied().or_else(|| reader.read(row));
                        [
                            level_name(value.with_context(|| reader.lacks_value())?),
                            "".into(),
                            "".into(),
                            "".into(),
                        ]
                    }
                };
                let coarser = levels.get(*code as usize);
                *code = *numbers.entry((*code, key)).or_insert_with_key(|(_, key)| {
                    let [name, id] = match member {
                        Member::BuiltIn(group) => (group.label)(row),
                        Member::Covariate(_) => [key[0].to_string(), key[0].to_string()],
                    };
                    let own = Level { name, id, key: key.join(SEPARATOR) };
                    finer.push(coarser.map_or(own.clone(), |coarser| Level {
                        name: format!("{}:{}", coarser.name, own.name),
                        id: format!("{}:{}", coarser.id, own.id),
                        key: [&*coarser.key, &own.key].join(SEPARATOR),
                    }));
                    finer.len() as u32 - 1
                });
            }
            levels = finer;
        }
        Ok((codes, levels))
    }
}

/// A group's levels, in the order that they first occur.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    list: Vec<Level>,
    indices: FxHashMap<String, u32>,
}

impl Levels {
    pub(super) fn index_of(&self, level: &Level) -> Option<u32> {
        self.indices.get(&level.key).copied()
    }

    /// Its index, whether it is new or not.
    pub(super) fn insert(&mut self, level: Level) -> u32 {
        *self.indices.entry(level.key.clone()).or_insert_with(|| {
            self.list.push(level);
            self.list.len() as u32 - 1
        })
    }

    /// Namesakes get their ids too.
    pub(super) fn tell_namesakes_apart(&mut self) {
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        self.list.iter().for_each(|level| *counts.entry(level.name.clone()).or_default() += 1);
        for level in self.list.iter_mut().filter(|level| counts[&level.name] > 1) {
            level.name = format!("{} ({})", level.name, level.id);
        }
    }
}

impl std::ops::Deref for Levels {
    type Target = [Level];

    fn deref(&self) -> &[Level] {
        &self.list
    }
}
