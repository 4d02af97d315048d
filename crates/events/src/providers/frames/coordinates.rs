//! The coordinate systems in which kloppy can give a match.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::{Grid, PITCH_LENGTH_M, PITCH_WIDTH_M, Point, fault};

/// By kloppy's names for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coordinates {
    /// 0 to 1, from the top left.
    Kloppy,
    Statsbomb,
    Opta,
    Wyscout,
    /// Metres from the bottom left.
    Sportec,
    /// Metres from the centre spot, with y upwards.
    Secondspectrum,
    /// The same in centimetres.
    Tracab,
}

impl Coordinates {
    /// The least and the greatest x and y on the pitch.
    fn bounds(self) -> [[f64; 2]; 2] {
        match self {
            Self::Kloppy => [[0.0, 1.0], [0.0, 1.0]],
            Self::Statsbomb => [[0.0, 120.0], [0.0, 80.0]],
            Self::Opta | Self::Wyscout => [[0.0, 100.0], [0.0, 100.0]],
            Self::Sportec => [[0.0, 105.0], [0.0, 68.0]],
            Self::Secondspectrum => [[-52.5, 52.5], [-34.0, 34.0]],
            Self::Tracab => [[-5250.0, 5250.0], [-3400.0, 3400.0]],
        }
    }

    /// Whether nearly all of the points lie on the pitch, or just off it.
    fn holds(self, points: &[[f64; 2]]) -> bool {
        let is_on = |point: &&[f64; 2]| {
            let mut axes = point.iter().zip(self.bounds());
            axes.all(|(value, [low, high])| {
                (-0.05..=1.05).contains(&((value - low) / (high - low)))
            })
        };
        100 * points.iter().filter(is_on).count() >= 99 * points.len()
    }

    /// The system that the points show beyond doubt, or else the user's. Opta's and Wyscout's differ
    /// only in which touchline is y = 0, as do the systems in metres from a corner.
    pub fn settle(points: &[[f64; 2]], stated: Option<Self>) -> Result<Self> {
        let reaches = |beyond: fn(&[f64; 2]) -> bool| points.iter().any(beyond);
        let certain = [
            (Self::Kloppy, true),
            (Self::Statsbomb, reaches(|at| at[0] > 111.0) && reaches(|at| at[1] > 74.0)),
            (Self::Secondspectrum, reaches(|at| at[0] < -20.0)),
            (Self::Tracab, reaches(|at| at[0] < -2000.0)),
        ];
        let shown = certain.into_iter().filter(|one| one.1).map(|one| one.0);
        match shown.chain(stated).find(|system| system.holds(points)) {
            Some(system) => Ok(system),
            None if stated.is_some() => bail!(fault!(
                "its points are off the pitch of `data.coordinates`";
                "correct the key, or save the frame in kloppy's own coordinates"
            )),
            None => bail!(fault!(
                "its coordinates are not kloppy's own, and do not show whose they are";
                "set `data.coordinates` to \"opta\", \"wyscout\", \"statsbomb\", \"sportec\", \"secondspectrum\" or \"tracab\", as you loaded it"
            )),
        }
    }

    /// Points off the pitch move onto it.
    pub fn point(self, [x, y]: [f64; 2]) -> Result<Point> {
        let [[left, right], [low, high]] = self.bounds();
        let (x, y) = (x.clamp(left, right), y.clamp(low, high));
        let (along, across) = ((x - left) / (right - left), (y - low) / (high - low));
        let linear = |across: f64| {
            Ok(Point { x: along * PITCH_LENGTH_M, y: across * PITCH_WIDTH_M }.rounded())
        };
        match self {
            Self::Statsbomb => Grid::STATSBOMB.point(x, y),
            Self::Opta => Grid::OPTA.point(x, y),
            Self::Wyscout => Grid::WYSCOUT.point(x, y),
            Self::Kloppy => linear(across),
            Self::Sportec | Self::Secondspectrum | Self::Tracab => linear(1.0 - across),
        }
    }
}
