//! statsbombpy's frame of events, which is StatsBomb's records flattened into columns.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Code, Detail, Location, Person, Record, Tactics, add};
use crate::draft::{Contents, Draft, Label, Shape};
use crate::providers::clock_seconds;
use crate::providers::frames::{FrameKeys, matches_in};
use crate::providers::json::Nullable;
use crate::table::builder::period_of;
use crate::table::cells::{Texts, Values};
use crate::table::grid::Layout;
use crate::table::{Cells, checks, key};
use crate::{Position, Provider, fault};

pub const LAYOUT: Layout = Layout {
    name: "statsbombpy's events",
    required: &[
        "period",
        "timestamp",
        "type",
        "team",
        "player",
        "location",
        "pass_end_location",
        "pass_outcome",
        "pass_height",
    ],
    is_exact: false,
    uses: Some(|name| PLAIN.contains(&name) || DETAILS.iter().any(|ending| name.ends_with(ending))),
};

/// Columns that any event may have.
const PLAIN: [&str; 10] = [
    "match_id",
    "game_id",
    "id",
    "index",
    "team_id",
    "player_id",
    "position",
    "under_pressure",
    "tactics",
    "50_50",
];
/// The endings of the columns that are named after a type of event, as `pass_outcome` is.
const DETAILS: [&str; 12] = [
    "_type",
    "_outcome",
    "_height",
    "_card",
    "_recipient",
    "_recipient_id",
    "_replacement",
    "_replacement_id",
    "_end_location",
    "_advantage",
    "_permanent",
    "_recovery_failure",
];

struct Columns {
    texts: BTreeMap<String, Texts>,
    period: Values<f64>,
    index: Values<f64>,
    under_pressure: Values<bool>,
}

/// Older frames have no ids for receivers and substitutes, so each name takes the id that it has elsewhere.
type Ids<'a> = HashMap<(&'a str, &'a str), u64>;

pub fn events(cells: &Cells, file_name: &str, _: FrameKeys) -> Result<Contents> {
    let texts = cells.names().map(|name| Ok((name.to_owned(), cells.nested(name)?)));
    let columns = Columns {
        texts: texts.collect::<Result<_>>()?,
        period: cells.numbers("period")?,
        index: cells.numbers("index")?,
        under_pressure: cells.flags("under_pressure")?,
    };
    let mut contents = Contents::default();
    for (id, rows) in matches_in(cells, file_name, "timestamp")? {
        contents.add(&id, columns.draft(cells, &id, rows));
    }
    Ok(contents)
}

impl Columns {
    fn get(&self, name: &str, row: usize) -> Option<&str> {
        self.texts.get(name)?.get(row)
    }

    fn id(&self, name: &str, row: usize) -> Option<u64> {
        self.texts.get(name)?.id(row)?.parse().ok()
    }

    fn draft(&self, cells: &Cells, id: &str, mut rows: Vec<usize>) -> Result<Draft> {
        // statsbombpy groups the rows by type.
        rows.sort_by_cached_key(|&row| {
            let milliseconds = || Some(1000.0 * clock_seconds(self.get("timestamp", row)?).ok()?);
            [self.period.get(row), self.index.get(row).or_else(milliseconds)]
                .map(|one| one.map(|one| one as u64))
        });
        // Python prints a record much as JSON5 has it.
        let record = |name, row| json5::from_str::<Value>(self.get(name, row)?).ok();
        let nested: Vec<Option<Value>> = rows
            .iter()
            .map(|&row| record("tactics", row).or_else(|| record("50_50", row)))
            .collect();
        let tactics = |value| Tactics::deserialize(value).ok().filter(|one| !one.lineup.is_empty());
        let mut ids = Ids::new();
        for (&row, value) in rows.iter().zip(&nested) {
            let team = self.get("team", row).unwrap_or_default();
            let listed = value.iter().flat_map(|value| value["lineup"].as_array()).flatten();
            let listed =
                listed.map(|one| (one["player"]["name"].as_str(), one["player"]["id"].as_u64()));
            for (name, id) in listed.chain([(self.get("player", row), self.id("player_id", row))]) {
                ids.extend(name.zip(id).map(|(name, id)| ((team, name), id)));
            }
        }

        // Until a team's line-up is stated, each row's `position` stands in for it.
        let mut has_lineup = HashSet::new();
        let mut draft = Draft::new(Provider::StatsBomb, id.to_owned());
        for (&row, value) in rows.iter().zip(&nested) {
            let mut add_row = || {
                let mut record = self.record(row, &ids)?;
                record.tactics = value.as_ref().and_then(tactics);
                let team = self.get("team", row);
                has_lineup.extend(record.tactics.is_some().then_some(team));
                let contest =
                    value.as_ref().and_then(|value| Code::deserialize(&value["outcome"]).ok());
                record
                    .detail
                    .iter_mut()
                    .zip(contest)
                    .for_each(|(detail, won)| detail.outcome = Some(won));
                let index = draft.game.events.len();
                add(&mut draft, &record)?;
                let position =
                    self.get("position", row).and_then(|name| Position::named(name).ok());
                let player = draft.game.events.get(index).and_then(|event| event.player);
                if let Some(player) =
                    player.filter(|_| !has_lineup.contains(&team) && position.is_some())
                {
                    draft.labels.push(Label {
                        event: index,
                        player,
                        position,
                        shape: Shape::Unstated,
                    });
                }
                anyhow::Ok(())
            };
            add_row().with_context(|| cells.place(row))?;
        }
        if !cells.has("under_pressure") {
            draft.game.events.iter_mut().for_each(|event| event.under_pressure = None);
        }
        checks::check_match(&draft)
            .context("as read from `pass_type`, `pass_outcome` and `location`")?;
        Ok(draft)
    }

    fn record<'a>(&'a self, row: usize, ids: &Ids) -> Result<Record<'a>> {
        let required = |name: &str| self.texts[name].require(row);
        let (kind, team) = (required("type")?, required("team")?);
        for (column, owner) in [("pass_height", "Pass"), ("shot_outcome", "Shot")] {
            ensure!(
                kind == owner || self.get(column, row).is_none(),
                fault!(
                    "the row has a `{column}`, but its `type` is `{kind}`";
                    "write `{owner}`, as StatsBomb does"
                )
            );
        }
        if let Some(height) = self.get("pass_height", row) {
            ensure!(
                matches!(height, "Ground Pass" | "Low Pass" | "High Pass"),
                fault!(
                    "`{height}` in column `pass_height` is not a height";
                    "write `Ground Pass`, `Low Pass` or `High Pass`"
                )
            );
        }
        let prefix = key(kind).replace("goal_keeper", "goalkeeper");
        let column = |ending: &str| format!("{prefix}_{ending}");
        let code = |ending| self.get(&column(ending), row).map(|name| Code { name: name.into() });
        let flag = |ending| self.get(&column(ending), row).is_some_and(|text| key(text) == "true");
        let person = |column: &str| {
            let name = self.get(column, row)?;
            let id = self.id(&format!("{column}_id"), row).or(ids.get(&(team, name)).copied());
            Some(Person { id: Nullable(id), name: name.into() })
        };
        let location = |column: &str| self.get(column, row).map(location).transpose();
        let detail = Detail {
            r#type: code("type"),
            outcome: code("outcome"),
            height: code("height"),
            card: code("card"),
            recipient: person(&column("recipient")),
            replacement: person(&column("replacement")),
            end_location: location(&column("end_location"))?,
            advantage: flag("advantage"),
            permanent: flag("permanent"),
            recovery_failure: flag("recovery_failure"),
        };
        Ok(Record {
            id: "",
            match_id: None,
            index: 0,
            period: period_of(self.period.require(row)?)?,
            timestamp: required("timestamp")?,
            r#type: Code { name: kind.into() },
            team: Person { id: Nullable(self.id("team_id", row)), name: team.into() },
            player: person("player"),
            location: location("location")?,
            under_pressure: self.under_pressure.get(row),
            tactics: None,
            detail: Some(Box::new(detail)),
        })
    }
}

/// A list as Python prints it, or numpy, which leaves out the commas.
fn location(text: &str) -> Result<Location> {
    let parts = text.split(['[', ']', '(', ')', ',', ' ']).filter(|part| !part.is_empty());
    match parts.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref() {
        Ok(&[x, y, ..]) => Ok(Location(x, y, IgnoredAny)),
        _ => bail!(fault!("`{text}` is not a location"; "it should look like [60.0, 40.0]")),
    }
}
