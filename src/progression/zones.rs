//! Zones: rectangles that cover the pitch.

use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::events::table::Cells;
use crate::events::{PITCH_LENGTH_M, PITCH_WIDTH_M, Point};
use crate::fault;

const MAX_ZONES: usize = 400;
const MAX_FILE_BYTES: u64 = 1 << 20;
const COLUMNS: [&str; 5] = ["zone", "x_min", "x_max", "y_min", "y_max"];

/// In metres. A point on a border belongs to the zone that starts there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    pub name: String,
    pub x: [f64; 2],
    pub y: [f64; 2],
}

impl Zone {
    pub fn centre(&self) -> Point {
        Point { x: self.x[0].midpoint(self.x[1]), y: self.y[0].midpoint(self.y[1]) }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Zone>", into = "Vec<Zone>")]
pub struct Zones {
    zones: Vec<Zone>,
    /// Every x, and every y, at which a zone starts. They cut the pitch into tiles.
    cuts: [Vec<f64>; 2],
    /// The zone of each tile, by x and then by y.
    tiles: Vec<usize>,
}

impl Zones {
    /// A reconstruction of the 38 zones of Yam's article.
    pub fn standard() -> Self {
        Self::from_csv(include_bytes!("../../data/zones.csv")).expect("tests load it")
    }

    /// Numbered from 1, by x and then by y.
    pub fn of_grid(grid: Grid) -> Self {
        let band = |index: usize, bands: usize, size_m: f64| {
            [index, index + 1].map(|edge| size_m * edge as f64 / bands as f64)
        };
        let zone = |index: usize| Zone {
            name: (index + 1).to_string(),
            x: band(index / grid.across, grid.along, PITCH_LENGTH_M),
            y: band(index % grid.across, grid.across, PITCH_WIDTH_M),
        };
        let zones: Vec<Zone> = (0..grid.along * grid.across).map(zone).collect();
        zones.try_into().expect("a grid covers the pitch")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            ensure!(
                path.metadata()?.len() <= MAX_FILE_BYTES,
                fault!("it is over 1 MB"; "give a CSV file with one row for each zone")
            );
            Self::from_csv(&std::fs::read(path)?)
        };
        read().with_context(|| format!("cannot read zones from {}", path.display()))
    }

    fn from_csv(bytes: &[u8]) -> Result<Self> {
        let cells = Cells::from_csv(bytes, &COLUMNS)?.with_context(
            || fault!("it has no header"; "give a CSV file with {}", COLUMNS.join(", ")),
        )?;
        let names = cells.texts(COLUMNS[0])?;
        let edges: Vec<_> =
            COLUMNS[1..].iter().map(|name| cells.numbers(name)).collect::<Result<_>>()?;
        let zone = |row: usize| {
            let edge = |column: usize| edges[column].require(row);
            let name = names.require(row)?.to_owned();
            anyhow::Ok(Zone { name, x: [edge(0)?, edge(1)?], y: [edge(2)?, edge(3)?] })
        };
        let zones = cells.rows().map(|row| zone(row).with_context(|| cells.place(row)));
        zones.collect::<Result<Vec<_>>>()?.try_into()
    }

    pub fn all(&self) -> &[Zone] {
        &self.zones
    }

    /// The index of the zone that holds a point.
    pub fn at(&self, point: Point) -> usize {
        let band = |cuts: &[f64], value: f64| cuts[1..].partition_point(|&cut| cut <= value);
        let [along, across] = &self.cuts;
        self.tiles[band(along, point.x) * across.len() + band(across, point.y)]
    }
}

impl TryFrom<Vec<Zone>> for Zones {
    type Error = anyhow::Error;

    fn try_from(zones: Vec<Zone>) -> Result<Self> {
        const MEND: &str =
            "zones must cover the pitch once, in metres: x from 0 to 105, y from 0 to 68";
        ensure!(
            zones.len() <= MAX_ZONES,
            fault!("{} zones are past the limit of {MAX_ZONES}", zones.len(); "join some")
        );
        for (index, Zone { name, x, y }) in zones.iter().enumerate() {
            let fits = |&[from, to]: &[f64; 2], size_m| 0.0 <= from && from < to && to <= size_m;
            ensure!(
                fits(x, PITCH_LENGTH_M) && fits(y, PITCH_WIDTH_M),
                fault!(
                    "zone `{name}`, with x in {x:?} and y in {y:?}, is empty or off the pitch";
                    "{MEND}"
                )
            );
            ensure!(
                zones[..index].iter().all(|other| other.name != *name),
                fault!("two zones are called `{name}`"; "rename one")
            );
        }
        let cuts = |edges: fn(&Zone) -> [f64; 2], size_m: f64| {
            let mut cuts: Vec<f64> =
                zones.iter().flat_map(edges).chain([0.0]).filter(|&cut| cut < size_m).collect();
            cuts.sort_by(f64::total_cmp);
            cuts.dedup();
            cuts
        };
        let cuts = [cuts(|zone| zone.x, PITCH_LENGTH_M), cuts(|zone| zone.y, PITCH_WIDTH_M)];
        let mut tiles = Vec::new();
        for (x, y) in cuts[0].iter().flat_map(|x| cuts[1].iter().map(move |y| (x, y))) {
            let mut holders = zones.iter().enumerate().filter(|(_, zone)| {
                (zone.x[0]..zone.x[1]).contains(x) && (zone.y[0]..zone.y[1]).contains(y)
            });
            match (holders.next(), holders.next()) {
                (Some((index, _)), None) => tiles.push(index),
                (Some((_, first)), Some((_, second))) => bail!(fault!(
                    "zones `{}` and `{}` overlap at ({x}, {y})", first.name, second.name;
                    "{MEND}"
                )),
                _ => bail!(fault!("no zone holds the point ({x}, {y})"; "{MEND}")),
            }
        }
        Ok(Self { zones, cuts, tiles })
    }
}

impl From<Zones> for Vec<Zone> {
    fn from(zones: Zones) -> Self {
        zones.zones
    }
}

/// Equal zones, so many along the pitch and so many across it: `16x12`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Grid {
    along: usize,
    across: usize,
}

impl FromStr for Grid {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = |part: &str| part.trim().parse::<u16>().ok().map(usize::from);
        text.split_once(['x', 'X', '×'])
            .and_then(|(along, across)| Some(Self { along: count(along)?, across: count(across)? }))
            .filter(|grid| (1..=MAX_ZONES).contains(&(grid.along * grid.across)))
            .with_context(|| {
                fault!(
                    "`{text}` is not a grid";
                    "give zones along and across, as in 16x12, and at most {MAX_ZONES} in all"
                )
            })
    }
}

impl TryFrom<String> for Grid {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Grid> for String {
    fn from(grid: Grid) -> Self {
        format!("{}x{}", grid.along, grid.across)
    }
}
