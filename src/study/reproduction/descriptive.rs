//! The paper's Tables 2 to 8, with the published counts and the data's side by side.

use anyhow::Result;
use polars_core::prelude::{DataFrame, DataType};

use super::source::is_called;
use crate::events::Position;
use crate::lookup::fold;
use crate::rows::Inspection;
use crate::study::published::embedded;

const PUBLISHED: &str = include_str!("../../../data/published/descriptive.csv");
/// The paper shows six players of a club, so the data's six busiest are shown too.
const PLAYERS_SHOWN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Breakdown {
    TeamAndHalf,
    Formation,
    PositionAndPlayer,
    PlayerAndPosition,
}

pub struct Descriptive {
    pub number: u32,
    /// Empty for the table of all teams.
    pub club: &'static str,
    pub breakdown: Breakdown,
    /// Those of one group are together.
    pub rows: Vec<Comparison>,
}

pub struct Comparison {
    pub group: String,
    pub item: String,
    pub published: Option<Tally>,
    pub reproduced: Option<Tally>,
}

#[derive(Clone, Copy, Debug)]
pub struct Tally {
    /// `None` where only the share is given.
    pub passes: Option<f64>,
    pub completion: f64,
}

/// A group, an item in it, and their tally.
type Line = (String, String, Tally);

impl Descriptive {
    pub(super) fn of_league(inspection: &Inspection) -> Result<Self> {
        let (frame, mut ours) = (&inspection.completion, Vec::new());
        let parts =
            [("total", "completion"), ("first half", "first_half"), ("second half", "second_half")];
        for (item, column) in parts {
            let shares = texts(frame, "team")?.into_iter().zip(numbers(frame, column)?);
            ours.extend(shares.map(|(team, completion)| {
                (team, item.to_owned(), Tally { passes: None, completion })
            }));
        }
        Self::new(2, "", Breakdown::TeamAndHalf, ours)
    }

    /// A club's three tables, the first of which has this number.
    pub(super) fn of_club(
        first: u32,
        club: &'static str,
        inspection: Option<&Inspection>,
    ) -> Result<[Self; 3]> {
        let ours = |frame: fn(&Inspection) -> &DataFrame, group, item| {
            inspection.map_or(Ok(Vec::new()), |inspection| lines(frame(inspection), group, item))
        };
        let players = busiest(ours(|one| &one.by_player, "player", Some("position"))?);
        Ok([
            Self::new(
                first,
                club,
                Breakdown::Formation,
                ours(|one| &one.by_formation, "formation", None)?,
            )?,
            Self::new(
                first + 1,
                club,
                Breakdown::PositionAndPlayer,
                ours(|one| &one.by_position, "position", Some("player"))?,
            )?,
            Self::new(first + 2, club, Breakdown::PlayerAndPosition, players)?,
        ])
    }

    fn new(number: u32, club: &'static str, breakdown: Breakdown, ours: Vec<Line>) -> Result<Self> {
        let is_same = |theirs: &str, ours: &str| match breakdown {
            Breakdown::TeamAndHalf => is_called(ours, theirs),
            _ => surname(theirs) == surname(ours),
        };
        let theirs = merged(published(number)?).into_iter().map(|(group, item, tally)| {
            Comparison { group, item, published: Some(tally), reproduced: None }
        });
        let mut rows: Vec<Comparison> = theirs.collect();
        let (ours, mut players) = (merged(ours), Vec::new());
        for (group, item, tally) in ours {
            let is_kin = |row: &Comparison| {
                row.group == group || (row.published.is_some() && is_same(&row.group, &group))
            };
            let is_twin = |row: &&mut Comparison| {
                is_kin(row) && row.reproduced.is_none() && is_same(&row.item, &item)
            };
            if let Some(row) = rows.iter_mut().find(is_twin) {
                row.reproduced = Some(tally);
                continue;
            }
            let kin = rows.iter().rposition(is_kin);
            if kin.is_none() && breakdown == Breakdown::PlayerAndPosition {
                players.extend((!players.contains(&group)).then(|| group.clone()));
                if players.len() > PLAYERS_SHOWN {
                    continue;
                }
            }
            let group = kin.map_or(group, |at| rows[at].group.clone());
            let end =
                rows.iter().rposition(|row| row.group == group).map_or(rows.len(), |at| at + 1);
            rows.insert(end, Comparison { group, item, published: None, reproduced: Some(tally) });
        }
        Ok(Self { number, club, breakdown, rows })
    }
}

/// Providers shorten first names in different ways. A position or a formation is its own surname.
fn surname(name: &str) -> String {
    fold(name).split_whitespace().last().unwrap_or_default().to_owned()
}

fn published(number: u32) -> Result<Vec<Line>> {
    let cells = embedded(PUBLISHED)?;
    let (groups, items) = (cells.texts("group")?, cells.texts("item")?);
    let (tables, passes, shares) =
        (cells.numbers("table")?, cells.numbers("passes")?, cells.numbers("completion")?);
    // Wyscout's `LCB3` is our `LCB`.
    let label =
        |text: &str| Position::named(text).map_or(text, |position| position.name()).to_owned();
    let line = |row| {
        let tally = Tally { passes: passes.get(row), completion: shares.require(row)? };
        Ok((label(groups.require(row)?), items.get(row).map(label).unwrap_or_default(), tally))
    };
    cells.rows().filter(|&row| tables.get(row) == Some(number.into())).map(line).collect()
}

/// Adds up the lines of one group and item, which several formations may each have.
fn merged(lines: Vec<Line>) -> Vec<Line> {
    let mut sums: Vec<Line> = Vec::new();
    for line in lines {
        match sums.iter_mut().find(|sum| sum.0 == line.0 && sum.1 == line.1) {
            Some((.., sum)) => {
                let [a, b] = [*sum, line.2].map(|tally| tally.passes.unwrap_or(1.0));
                let completion = (a * sum.completion + b * line.2.completion) / (a + b);
                *sum = Tally { passes: Some(a + b), completion };
            }
            None => sums.push(line),
        }
    }
    sums
}

/// The groups with the most passes first.
fn busiest(mut lines: Vec<Line>) -> Vec<Line> {
    let all = lines.clone();
    lines.sort_by_cached_key(|line| {
        let passes: f64 =
            all.iter().filter(|other| other.0 == line.0).filter_map(|one| one.2.passes).sum();
        std::cmp::Reverse(passes as u64)
    });
    lines
}

fn lines(frame: &DataFrame, group: &str, item: Option<&str>) -> Result<Vec<Line>> {
    let items = item.map_or(Ok(vec![String::new(); frame.height()]), |item| texts(frame, item))?;
    let tallies = numbers(frame, "passes")?.into_iter().zip(numbers(frame, "completion")?);
    let tallies = tallies.map(|(passes, completion)| Tally { passes: Some(passes), completion });
    Ok(texts(frame, group)?
        .into_iter()
        .zip(items)
        .zip(tallies)
        .map(|((a, b), tally)| (a, b, tally))
        .collect())
}

fn texts(frame: &DataFrame, name: &str) -> Result<Vec<String>> {
    Ok(frame.column(name)?.str()?.iter().map(|text| text.unwrap_or_default().to_owned()).collect())
}

fn numbers(frame: &DataFrame, name: &str) -> Result<Vec<f64>> {
    let column = frame.column(name)?.cast(&DataType::Float64)?;
    Ok(column.f64()?.iter().map(|number| number.unwrap_or(f64::NAN)).collect())
}
