//! Seconds on the ball, for each team and each of its positions.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Assessed;
use crate::design::{Design, Parameters, Response, Row};
use crate::diagnose::Diagnosis;
use crate::infer::model::Place;
use crate::posterior::Interval;

const FEW_MATCHES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub struct TimeOnBall {
    /// The model's mean time to a change of control, at the group's mean predictor in a usual match.
    pub seconds: Assessed,
    pub spells: usize,
    /// As observed, with spells that were cut short.
    pub mean_spell: f64,
}

/// A team's spells, or those of one of its positions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Group {
    pub team: usize,
    pub position: Option<usize>,
}

#[derive(Default)]
pub(super) struct Groups {
    /// Each group, its number of spells and their mean length.
    observed: Vec<(Group, usize, f64)>,
    /// Each group's mean row, without what varies by match.
    means: Vec<Row>,
    /// The same, without the terms that few matches inform and that few of the group's spells have.
    /// They hardly move its mean, but would make it seem to rest on those matches alone.
    pub clustered_means: Vec<Row>,
}

/// The index of the module of times, and those times.
fn times_in(design: &Design) -> Option<(usize, &[f64])> {
    design.modules.iter().enumerate().find_map(|(index, module)| match module.response() {
        Response::Duration { seconds, .. } => Some((index, &seconds[..])),
        _ => None,
    })
}

impl Groups {
    pub fn new(design: &Design) -> Self {
        let Some((index, seconds)) = times_in(design) else { return Self::default() };
        let module = &design.modules[index];
        let mut totals: BTreeMap<Group, (usize, f64, FxHashMap<Place, f64>)> = BTreeMap::new();
        let mut outings: FxHashMap<Place, Vec<u32>> = FxHashMap::default();
        let is_lasting = |(place, _): &(Place, f64)| !matches!(place, Place::Effect { block, .. } if design.blocks[*block].varies_by_match());
        for (row, origin) in module.origins.iter().enumerate() {
            let terms: Vec<(Place, f64)> =
                module.submodel.predictor.terms_of(index, row).filter(is_lasting).collect();
            let team = design.outings[origin.outing as usize].team;
            for position in [None, Some(origin.position.into())] {
                let (spells, time, sums) = totals.entry(Group { team, position }).or_default();
                (*spells, *time) = (*spells + 1, *time + seconds[row]);
                terms.iter().for_each(|&(place, weight)| *sums.entry(place).or_default() += weight);
            }
            for (place, _) in terms {
                let seen = outings.entry(place).or_default();
                seen.extend((seen.last() != Some(&origin.outing)).then_some(origin.outing));
            }
        }
        let mut groups = Self::default();
        for (group, (spells, time, sums)) in totals {
            let mean: Vec<(Place, f64)> =
                sums.into_iter().map(|(place, sum)| (place, sum / spells as f64)).collect();
            let counts = |(place, weight): &(Place, f64)| {
                outings[place].len() >= FEW_MATCHES || weight.abs() >= 0.5
            };
            groups.observed.push((group, spells, time / spells as f64));
            groups.clustered_means.push(Row::new(mean.iter().copied().filter(counts).collect()));
            groups.means.push(Row::new(mean));
        }
        groups
    }

    /// The posterior mean of the predictor, over all the teams' spells.
    pub fn usual_log_rate(&self, sample: &[Parameters]) -> f64 {
        let (mut sum, mut count) = (0.0, 0.0);
        for (&(group, spells, _), mean) in self.observed.iter().zip(&self.means) {
            if group.position.is_none() {
                sum += spells as f64 * sample.iter().map(|draw| mean.fitted(draw)).sum::<f64>();
                count += (spells * sample.len()) as f64;
            }
        }
        sum / count
    }

    pub fn times(
        &self,
        design: &Design,
        sample: &[Parameters],
        diagnosis: &Diagnosis,
    ) -> Vec<(Group, TimeOnBall)> {
        let time = |(at, &(group, spells, mean_spell)): (usize, &(Group, usize, f64))| {
            let (index, _) = times_in(design)?;
            let hazard = design.modules[index].response().hazard()?;
            let log_seconds = |draw: &Parameters| {
                hazard.mean(&draw.auxiliary[index])(self.means[at].fitted(draw)).ln()
            };
            let posterior = Interval::of(sample.iter().map(log_seconds).collect());
            let seconds = Assessed { posterior, wider: diagnosis.wider_contrast(at, posterior) }
                .map(f64::exp);
            Some((group, TimeOnBall { seconds, spells, mean_spell }))
        };
        self.observed.par_iter().enumerate().filter_map(time).collect()
    }
}
