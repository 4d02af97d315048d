//! What the processes of all draws say, with posterior intervals.

use faer::Mat;
use rayon::prelude::*;

use super::{Fixture, Process, Touch};
use crate::events::Point;
use crate::infer::model::{Hazard, draw_choice};
use crate::infer::random_stream;
use crate::posterior::Interval;

/// When transition probabilities are given, in seconds.
const TIMES_S: [u32; 10] = [1, 2, 3, 5, 10, 15, 20, 30, 45, 60];
const PASSAGES: usize = 100;
const PASSAGE_S: f64 = 60.0;
/// A passage stops here even if time is left, as it may be under an absurd rate.
const MAX_TOUCHES: usize = 1000;

pub struct Player {
    pub team: String,
    pub name: String,
    pub position: String,
    /// As his own team sees it.
    pub place: Point,
}

/// The long-run behaviour of a fixture: at one draw, or as intervals.
#[derive(Clone)]
pub struct Figures<T> {
    /// Each team's share of the time in play.
    pub possession: Vec<T>,
    /// The mean time from a team's winning the ball to its losing it.
    pub spell_seconds: Vec<T>,
    /// The mean number of completed passes in that time.
    pub spell_passes: Vec<T>,
    /// Each player's share of the time in play.
    pub share: Vec<T>,
    pub hold_seconds: Vec<T>,
    /// The chance that he keeps the ball in his team.
    pub retention: Vec<T>,
}

impl Figures<f64> {
    pub fn of(process: &Process) -> Self {
        let (touches, share, hold_seconds) =
            (process.touch_shares(), process.time_shares(), process.mean_holds());
        let retention: Vec<f64> =
            (0..share.len()).map(|player| process.retention(player)).collect();
        let total =
            |side: usize, value: &dyn Fn(usize) -> f64| process.side(side).map(value).sum::<f64>();
        // Every spell ends in one loss.
        let per_spell = |value: &dyn Fn(usize) -> f64| -> Vec<f64> {
            let of = |side| {
                total(side, &|i| touches[i] * value(i))
                    / total(side, &|i| touches[i] * (1.0 - retention[i]))
            };
            vec![of(0), of(1)]
        };
        Self {
            possession: vec![total(0, &|i| share[i]), total(1, &|i| share[i])],
            spell_seconds: per_spell(&|i| hold_seconds[i]),
            spell_passes: per_spell(&|i| retention[i]),
            share,
            hold_seconds,
            retention,
        }
    }
}

impl Figures<Interval> {
    /// Of the draws or, with a baseline, of their differences from it, draw by draw.
    pub(super) fn over(draws: &[Figures<f64>], baseline: Option<&[Figures<f64>]>) -> Self {
        let intervals = |part: fn(&Figures<f64>) -> &Vec<f64>| {
            let at = |draw: usize, i: usize| {
                part(&draws[draw])[i] - baseline.map_or(0.0, |base| part(&base[draw])[i])
            };
            let of = |i| Interval::of((0..draws.len()).map(|draw| at(draw, i)).collect());
            (0..part(&draws[0]).len()).map(of).collect()
        };
        Self {
            possession: intervals(|one| &one.possession),
            spell_seconds: intervals(|one| &one.spell_seconds),
            spell_passes: intervals(|one| &one.spell_passes),
            share: intervals(|one| &one.share),
            hold_seconds: intervals(|one| &one.hold_seconds),
            retention: intervals(|one| &one.retention),
        }
    }
}

/// exp(Qt) at one time.
pub struct Transitions {
    pub seconds: u32,
    /// From each player to each.
    pub chances: Vec<Vec<Interval>>,
    /// For each team that has the ball now, the chance that it has it then.
    pub team_has_ball: [Interval; 2],
}

pub struct Outlook {
    /// The home eleven, and then the away one.
    pub players: Vec<Player>,
    pub home_players: usize,
    pub figures: Figures<Interval>,
    /// The mean share of all changes of control that go from each player to each.
    pub flows: Mat<f64>,
    /// Whether times are exponential, so that `transitions` are exact.
    pub is_markov: bool,
    pub generator: Vec<Vec<Interval>>,
    /// The posterior mean, whose rows sum to 0 as every draw's do.
    pub mean_generator: Mat<f64>,
    pub transitions: Vec<Transitions>,
    /// Simulated minutes of play, each from a posterior draw of its own.
    pub passages: Vec<Vec<Touch>>,
}

impl Outlook {
    pub fn new(
        fixture: &Fixture,
        processes: &[Process],
        figures: &[Figures<f64>],
        seed: u32,
    ) -> Self {
        let n = processes[0].rates.len();
        let mean = |matrices: &[Mat<f64>]| {
            matrices.iter().fold(Mat::zeros(n, n), |sum, one| sum + one) / matrices.len() as f64
        };
        let flow = |process: &Process| {
            let touches = process.touch_shares();
            Mat::from_fn(n, n, |i, j| touches[i] * process.jumps[(i, j)])
        };
        let generators: Vec<Mat<f64>> = processes.iter().map(Process::generator).collect();
        Self {
            players: Player::all(fixture),
            home_players: processes[0].home_players,
            figures: Figures::over(figures, None),
            flows: mean(&processes.iter().map(flow).collect::<Vec<_>>()),
            is_markov: processes[0].times.iter().all(|time| time.0 == Hazard::Constant),
            generator: entry_intervals(&generators),
            mean_generator: mean(&generators),
            transitions: TIMES_S
                .par_iter()
                .map(|&seconds| transitions(processes, figures, seconds))
                .collect(),
            passages: (0..PASSAGES)
                .map(|index| passage(&processes[index * processes.len() / PASSAGES], seed, index))
                .collect(),
        }
    }
}

impl Player {
    pub(super) fn all(fixture: &Fixture) -> Vec<Self> {
        let elevens = fixture.elevens.iter().flat_map(|eleven| {
            eleven.players().zip(&eleven.lineup().places).map(|((name, position), &place)| Self {
                team: eleven.team().to_owned(),
                name: name.to_owned(),
                position: position.to_owned(),
                place,
            })
        });
        elevens.collect()
    }
}

fn entry_intervals(matrices: &[Mat<f64>]) -> Vec<Vec<Interval>> {
    let (n, of) = (matrices[0].nrows(), |i, j| {
        Interval::of(matrices.iter().map(|one| one[(i, j)]).collect())
    });
    (0..n).map(|i| (0..n).map(|j| of(i, j)).collect()).collect()
}

fn transitions(processes: &[Process], figures: &[Figures<f64>], seconds: u32) -> Transitions {
    let matrices: Vec<Mat<f64>> =
        processes.iter().map(|process| process.transitions(seconds.into())).collect();
    let team_has_ball = [0, 1].map(|side| {
        let team = processes[0].side(side);
        let at_draw = |(matrix, figures): (&Mat<f64>, &Figures<f64>)| {
            let from = |i: usize| figures.share[i] * matrix.row(i).get(team.clone()).sum();
            team.clone().map(from).sum::<f64>() / figures.possession[side]
        };
        Interval::of(matrices.iter().zip(figures).map(at_draw).collect())
    });
    Transitions { seconds, chances: entry_intervals(&matrices), team_has_ball }
}

fn passage(process: &Process, seed: u32, index: usize) -> Vec<Touch> {
    let mut rng = random_stream(seed, index);
    let (first, mut elapsed) = (draw_choice(&process.touch_shares(), &mut rng), 0.0);
    let starts_in_time = |touch: &Touch| {
        elapsed += touch.seconds;
        elapsed - touch.seconds < PASSAGE_S
    };
    process.play(first, &mut rng).take(MAX_TOUCHES).take_while(starts_in_time).collect()
}
