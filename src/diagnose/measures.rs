//! What is measured of a module's outcomes, real or replicated.

use rand::Rng;

use super::censoring::censoring_times;
use crate::design::{Design, ModuleDesign, Parameters, Response, Scope};
use crate::infer::model::logistic;

const QUANTILES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
const CALIBRATION_BINS: usize = 10;

#[derive(Default)]
pub struct Measures {
    /// Seconds per pass, or the share completed.
    pub overall: f64,
    /// Quantiles of the spells, completion in each bin, or counts by pair of positions.
    pub cells: Vec<f64>,
    /// The mean spell, or the share completed, of each team in each match.
    pub by_outing: Vec<f64>,
}

pub struct Gauge<'a> {
    design: &'a Design,
    module: &'a ModuleDesign,
    /// For each spell, when it is cut short if it lasts so long.
    censoring: Vec<f64>,
    /// Passes, in equal bins of rising fitted probability.
    bins: Groups,
    pub outings: Groups,
}

#[derive(Default)]
pub struct Groups {
    of_observation: Vec<u32>,
    pub sizes: Vec<f64>,
}

impl Groups {
    fn new(of_observation: Vec<u32>, groups: usize) -> Self {
        let mut sizes = vec![0.0; groups];
        of_observation.iter().for_each(|&group| sizes[group as usize] += 1.0);
        Self { of_observation, sizes }
    }

    /// 0 in an empty group.
    fn means(&self, values: &[f64]) -> Vec<f64> {
        // With four sums for each group, an addition need not wait for the one before.
        let mut sums = vec![[0.0; 4]; self.sizes.len()];
        for (at, (&group, value)) in self.of_observation.iter().zip(values).enumerate() {
            sums[group as usize][at % 4] += value;
        }
        let totals = sums.iter().map(|parts| parts.iter().sum::<f64>());
        totals.zip(&self.sizes).map(|(total, size)| total / size.max(1.0)).collect()
    }
}

impl<'a> Gauge<'a> {
    pub fn new(design: &'a Design, index: usize, centre: &Parameters, rng: &mut impl Rng) -> Self {
        let module = &design.modules[index];
        let outings = module.origins.iter().map(|origin| origin.outing).collect();
        let outings = Groups::new(outings, design.outings.len());
        let mut gauge =
            Self { design, module, censoring: Vec::new(), bins: Groups::default(), outings };
        match module.response() {
            Response::Duration { seconds, ended, .. } => {
                let positions = module.origins.iter().map(|origin| origin.position.into());
                gauge.censoring = censoring_times(seconds, ended, positions, rng);
            }
            Response::Binary { .. } => {
                let chances = module.submodel.predictor.at(index, centre).into_iter().map(logistic);
                let mut order: Vec<(u64, usize)> = chances.map(f64::to_bits).zip(0..).collect();
                order.sort_unstable();
                let (mut bins, count) = (vec![0; order.len()], CALIBRATION_BINS.min(order.len()));
                for (rank, &(_, pass)) in order.iter().enumerate() {
                    bins[pass] = (rank * count / order.len()) as u32;
                }
                gauge.bins = Groups::new(bins, count);
            }
            Response::Choice { .. } | Response::Normal { .. } => {}
        }
        gauge
    }

    fn has_passer(&self) -> bool {
        Scope::Passer.suits(self.module.module)
    }

    pub fn cell_labels(&self) -> Vec<String> {
        let positions = &self.design.positions;
        match self.module.response() {
            Response::Duration { .. } => QUANTILES.map(|p| format!("{:.0}%", 100.0 * p)).to_vec(),
            Response::Binary { .. } => {
                (1..=self.bins.sizes.len()).map(|bin| format!("tenth {bin}")).collect()
            }
            Response::Normal { .. } => Vec::new(),
            Response::Choice { .. } if !self.has_passer() => positions.clone(),
            Response::Choice { .. } => (positions.iter())
                .flat_map(|from| positions.iter().map(move |to| format!("{from} to {to}")))
                .collect(),
        }
    }

    pub fn observed(&self) -> Measures {
        match self.module.response() {
            Response::Duration { seconds, ended, .. } => {
                self.of_spells(seconds, ended.iter().filter(|&&ended| ended).count())
            }
            Response::Binary { completed } => {
                self.replicated(completed.iter().map(|&done| f64::from(done)).collect())
            }
            Response::Choice { chosen, .. } => self.of_choices(chosen.iter().copied()),
            Response::Normal { values } => self.replicated(values.clone()),
        }
    }

    pub fn replicated(&self, mut outcomes: Vec<f64>) -> Measures {
        match self.module.response() {
            Response::Duration { .. } => {
                let mut ended = 0;
                for (time, &cut) in outcomes.iter_mut().zip(&self.censoring) {
                    ended += usize::from(*time <= cut);
                    *time = time.min(cut);
                }
                self.of_spells(&outcomes, ended)
            }
            Response::Binary { .. } | Response::Normal { .. } => Measures {
                overall: outcomes.iter().sum::<f64>() / outcomes.len() as f64,
                cells: self.bins.means(&outcomes),
                by_outing: self.outings.means(&outcomes),
            },
            Response::Choice { .. } => {
                self.of_choices(outcomes.iter().map(|&row| row as usize - 1))
            }
        }
    }

    fn of_spells(&self, seconds: &[f64], ended: usize) -> Measures {
        // The bits of times sort as the times do, and short integers are quicker to compare.
        let mut keys: Vec<u32> = seconds.iter().map(|&time| (time as f32).to_bits()).collect();
        let (mut cells, mut below) = (vec![0.0; QUANTILES.len()], &mut keys[..]);
        for (cell, p) in cells.iter_mut().zip(QUANTILES).rev() {
            let rank = (p * seconds.len() as f64) as usize;
            *cell = f32::from_bits(*below.select_nth_unstable(rank).1).into();
            below = &mut below[..=rank];
        }
        let overall = seconds.iter().sum::<f64>() / ended.max(1) as f64;
        Measures { overall, cells, by_outing: self.outings.means(seconds) }
    }

    fn of_choices(&self, chosen: impl Iterator<Item = usize>) -> Measures {
        let positions = self.design.positions.len();
        // The opponent who loses the ball has no position here, so turnovers fill a single row.
        let stride = if self.has_passer() { positions } else { 0 };
        let mut cells = vec![0.0; positions * stride.max(1)];
        for (origin, row) in self.module.origins.iter().zip(chosen) {
            cells[usize::from(origin.position) * stride
                + usize::from(self.module.positions[row])] += 1.0;
        }
        Measures { cells, ..Measures::default() }
    }
}
