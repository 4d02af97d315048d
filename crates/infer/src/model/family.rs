//! The families: each one's density, derivatives and random draws.

use std::f64::consts::TAU;
use std::ops::Range;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

use super::{Hazard, Prior, pick};
use crate::lanes::{exp_of_negatives, subtract_largest};

#[derive(Clone, Debug)]
pub enum Response {
    /// Times, right-censored where `ended` is false. The predictor is the log rate.
    Duration { seconds: Vec<f64>, ended: Vec<bool>, hazard: Hazard },
    /// Bernoulli logit.
    Binary { completed: Vec<bool> },
    /// Conditional logit: choice `i` is among rows `first[i]..first[i + 1]`, and falls on row `chosen[i]`.
    Choice { first: Vec<usize>, chosen: Vec<usize> },
    /// The predictor is the mean, and the auxiliary parameter the log SD.
    Normal { values: Vec<f64> },
}

/// One observation's derivatives. The information is that of Fisher scoring, and never negative.
#[derive(Default)]
pub(super) struct Derivatives {
    /// For each of its rows, the score and the information of the predictor. A choice's information
    /// is the covariance of its rows, with these as their weights.
    pub rows: Vec<(f64, f64)>,
    pub auxiliary: Vec<AuxiliaryDerivative>,
}

pub(super) struct AuxiliaryDerivative {
    pub index: usize,
    pub score: f64,
    pub information: f64,
    /// The information that it shares with the predictor.
    pub shared: f64,
}

pub fn logistic(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}

pub fn draw_success(log_odds: f64, rng: &mut impl Rng) -> bool {
    rng.random::<f64>() * (1.0 + (-log_odds).exp()) < 1.0
}

/// An index, with chances in proportion to the weights.
pub fn draw_choice(weights: &[f64], rng: &mut impl Rng) -> usize {
    let mut left = rng.random::<f64>() * weights.iter().sum::<f64>();
    let passed_over = weights.iter().filter(|&weight| {
        left -= weight;
        left > 0.0
    });
    passed_over.count().min(weights.len() - 1)
}

fn sets(first: &[usize]) -> impl Iterator<Item = Range<usize>> {
    first.windows(2).map(|set| set[0]..set[1])
}

impl Response {
    pub fn observations(&self) -> usize {
        match self {
            Self::Duration { seconds: values, .. } | Self::Normal { values } => values.len(),
            Self::Binary { completed } => completed.len(),
            Self::Choice { chosen, .. } => chosen.len(),
        }
    }

    /// The rows of one observation.
    pub fn rows_of(&self, observation: usize) -> Range<usize> {
        match self {
            Self::Choice { first, .. } => first[observation]..first[observation + 1],
            _ => observation..observation + 1,
        }
    }

    pub fn rows(&self) -> usize {
        match self {
            Self::Choice { first, chosen } => first[chosen.len()],
            _ => self.observations(),
        }
    }

    pub fn hazard(&self) -> Option<&Hazard> {
        if let Self::Duration { hazard, .. } = self { Some(hazard) } else { None }
    }

    /// The number of the family's own parameters.
    pub fn auxiliaries(&self) -> usize {
        match self {
            Self::Duration { hazard, .. } => hazard.auxiliaries(),
            Self::Normal { .. } => 1,
            _ => 0,
        }
    }

    /// Of each of them.
    pub fn auxiliary_prior(&self) -> Prior {
        match self.hazard() {
            Some(Hazard::Weibull) => Prior::STANDARD,
            _ => Prior { mean: 0.0, sd: 2.0 },
        }
    }

    /// The name of the positive quantity whose log is its one auxiliary parameter.
    pub fn positive_auxiliary(&self) -> Option<&'static str> {
        match self {
            Self::Duration { hazard: Hazard::Weibull, .. } => Some("shape"),
            Self::Normal { .. } => Some("sigma"),
            _ => None,
        }
    }

    /// Each observation's, from each row's predictor.
    pub fn log_likelihoods(&self, mut predictors: Vec<f64>, auxiliary: &[f64]) -> Vec<f64> {
        match self {
            Self::Duration { seconds, ended, hazard } => {
                let of = hazard.log_likelihood(auxiliary);
                let spells = predictors.into_iter().zip(seconds).zip(ended);
                spells.map(|((log_rate, &time), &ended)| of(log_rate, time, ended)).collect()
            }
            Self::Binary { completed } => {
                let mut lesser_odds: Vec<f64> =
                    predictors.iter().map(|log_odds| -log_odds.abs()).collect();
                exp_of_negatives(&mut lesser_odds);
                let of = |((log_odds, odds), &completed): ((f64, f64), &bool)| {
                    (if completed { log_odds } else { -log_odds }).min(0.0) - (1.0 + odds).ln()
                };
                predictors.into_iter().zip(lesser_odds).zip(completed).map(of).collect()
            }
            Self::Choice { first, chosen } => {
                sets(first).for_each(|set| _ = subtract_largest(&mut predictors[set]));
                let of_chosen: Vec<f64> = pick(&predictors, chosen);
                exp_of_negatives(&mut predictors);
                let of = |(set, utility): (Range<usize>, f64)| {
                    utility - predictors[set].iter().sum::<f64>().ln()
                };
                sets(first).zip(of_chosen).map(of).collect()
            }
            Self::Normal { values } => {
                let (log_sd, precision) = (auxiliary[0], (-2.0 * auxiliary[0]).exp());
                let of = |(mean, value): (f64, &f64)| {
                    -(precision * (value - mean).powi(2) + TAU.ln()) / 2.0 - log_sd
                };
                predictors.into_iter().zip(values).map(of).collect()
            }
        }
    }

    /// New outcomes, laid out as Stan's generated quantities are: a time that is never censored,
    /// 1 for a success, the chosen row counted from 1, or a value.
    pub fn draw<R: Rng>(
        &self,
        mut predictors: Vec<f64>,
        auxiliary: &[f64],
        rng: &mut R,
    ) -> Vec<f64> {
        match self {
            Self::Duration { hazard, .. } => {
                let draw = hazard.sampler(auxiliary);
                predictors.into_iter().map(|log_rate| draw(log_rate, rng)).collect()
            }
            Self::Binary { .. } => {
                predictors.into_iter().map(|log_odds| draw_success(log_odds, rng).into()).collect()
            }
            Self::Choice { first, .. } => {
                sets(first).for_each(|set| _ = subtract_largest(&mut predictors[set]));
                exp_of_negatives(&mut predictors);
                let row = |set: Range<usize>| set.start + 1 + draw_choice(&predictors[set], rng);
                sets(first).map(row).map(|row| row as f64).collect()
            }
            Self::Normal { .. } => {
                let sd = auxiliary[0].exp();
                let draw = |mean: f64| mean + sd * rng.sample::<f64, _>(StandardNormal);
                predictors.into_iter().map(draw).collect()
            }
        }
    }

    /// Takes outcomes in the layout of [`draw`](Self::draw).
    pub(super) fn set_outcomes(&mut self, outcomes: Vec<f64>) {
        match self {
            Self::Duration { seconds, ended, .. } => {
                *seconds = outcomes;
                ended.fill(true);
            }
            Self::Binary { completed } => *completed = outcomes.iter().map(|&x| x > 0.0).collect(),
            Self::Choice { chosen, .. } => {
                *chosen = outcomes.iter().map(|&row| row as usize - 1).collect()
            }
            Self::Normal { values } => *values = outcomes,
        }
    }

    /// A function that gives an observation's derivatives, from all rows' predictors.
    pub(super) fn differentiator(
        &self,
        auxiliary: &[f64],
    ) -> impl Fn(usize, &[f64], &mut Derivatives) + Sync {
        let table = self.hazard().map(|hazard| hazard.table(auxiliary)).unwrap_or_default();
        let positive = auxiliary.first().map_or(1.0, |log| log.exp());
        move |at, predictors, Derivatives { rows, auxiliary }| {
            rows.clear();
            auxiliary.clear();
            let mut add = |index, score, information, shared| {
                auxiliary.push(AuxiliaryDerivative { index, score, information, shared })
            };
            match self {
                Self::Duration { seconds, ended, hazard } => {
                    let (time, ended, log_rate) =
                        (seconds[at], f64::from(ended[at]), predictors[at]);
                    let (scale, cumulative) = match hazard {
                        Hazard::Constant => (1.0, time * log_rate.exp()),
                        Hazard::Weibull => {
                            let log = positive * (log_rate + time.ln());
                            let all = log.exp();
                            add(
                                0,
                                ended + log * (ended - all),
                                ended + all * log * log,
                                positive * all * log,
                            );
                            (positive, all)
                        }
                        Hazard::Piecewise(intervals) => {
                            let (last, rate, mut all) = (intervals.of(time), log_rate.exp(), 0.0);
                            for (j, (ratio, _)) in table[..=last].iter().enumerate() {
                                let own = rate
                                    * ratio
                                    * intervals.width(j).min(time - intervals.starts[j]);
                                if let Some(index) = intervals.parameter(j) {
                                    add(index, f64::from(j == last) * ended - own, own, own);
                                }
                                all += own;
                            }
                            (1.0, all)
                        }
                    };
                    rows.push((scale * (ended - cumulative), scale * scale * cumulative));
                }
                Self::Binary { completed } => {
                    let chance = logistic(predictors[at]);
                    rows.push((f64::from(completed[at]) - chance, chance * (1.0 - chance)));
                }
                Self::Choice { first, chosen } => {
                    let utilities = &predictors[first[at]..first[at + 1]];
                    let top = utilities.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    rows.extend(utilities.iter().map(|utility| (0.0, (utility - top).exp())));
                    let total: f64 = rows.iter().map(|row| row.1).sum();
                    rows.iter_mut().for_each(|row| *row = (-row.1 / total, row.1 / total));
                    rows[chosen[at] - first[at]].0 += 1.0;
                }
                Self::Normal { values } => {
                    let residual = (values[at] - predictors[at]) / positive;
                    rows.push((residual / positive, positive.powi(-2)));
                    add(0, residual * residual - 1.0, 2.0, 0.0);
                }
            }
        }
    }

    pub(super) fn subset(&self, kept: &[usize]) -> Self {
        match self {
            Self::Duration { seconds, ended, hazard } => Self::Duration {
                seconds: pick(seconds, kept),
                ended: pick(ended, kept),
                hazard: hazard.clone(),
            },
            Self::Binary { completed } => Self::Binary { completed: pick(completed, kept) },
            Self::Normal { values } => Self::Normal { values: pick(values, kept) },
            Self::Choice { first, chosen } => {
                let (mut starts, mut rows) = (vec![0], Vec::new());
                for (new, &old) in kept.iter().enumerate() {
                    rows.push(starts[new] + chosen[old] - first[old]);
                    starts.push(starts[new] + first[old + 1] - first[old]);
                }
                Self::Choice { first: starts, chosen: rows }
            }
        }
    }
}
