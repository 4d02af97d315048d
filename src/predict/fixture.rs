//! Two elevens in a frozen game state, and their process at each posterior draw.

use anyhow::{Context, Result, bail, ensure};
use faer::Mat;

use super::{Eleven, Process, Scenario, WhatIf};
use crate::design::{Action, Frozen, Module, Parameters, Row, Situation};
use crate::events::table::key;
use crate::fault;
use crate::infer::lanes::log_sum_exp;
use crate::infer::model::Hazard;
use crate::lookup::{help_for_unknown, only_match};
use crate::rows::{Holder, Moment, Pass, Spell, Turnover};

/// Keeps the numbers of two seeds' draws apart.
const PRIME: u32 = 1_000_003;

/// Players are numbered through the home eleven and then the away one.
#[derive(Clone)]
pub struct Fixture<'a> {
    pub elevens: [Eleven<'a>; 2],
    score: [u8; 2],
    /// For each player, the covariates that the user has frozen.
    frozen: Vec<Frozen<'a>>,
    /// Passers and receivers between whom no pass is made.
    removed: Vec<[usize; 2]>,
}

/// What decides a player's next move.
struct Rows {
    holding: Row,
    success: Row,
    /// Each player who could get the ball, with his row.
    receivers: Vec<(usize, Row)>,
    winners: Vec<(usize, Row)>,
}

impl<'a> Fixture<'a> {
    pub fn new(mut elevens: [Eleven<'a>; 2], scenario: &'a Scenario) -> Result<Self> {
        for side in [0, 1] {
            elevens[side].sheet.matches[0].opponent = elevens[1 - side].team().to_owned();
        }
        let frozen =
            vec![Frozen::new(); elevens.iter().map(|eleven| eleven.players().count()).sum()];
        let mut fixture = Self { elevens, score: scenario.score, frozen, removed: Vec::new() };
        let modules = &fixture.elevens[0].fitted.design.modules;
        let mut used: Vec<&str> = modules.iter().flat_map(|module| module.covariates()).collect();
        // These follow from the line-ups and the score.
        used.retain(|name| {
            ![
                "position",
                "passer_position",
                "team",
                "opponent",
                "winning",
                "losing",
                "goal_difference",
            ]
            .contains(name)
        });
        used.sort_unstable();
        used.dedup();
        let covariate = |name: &str| {
            used.iter().copied().find(|&known| known == key(name)).with_context(|| {
                fault!(
                    "`{name}` is not a covariate of this fit that can be set";
                    "{}", help_for_unknown(name, &used)
                )
            })
        };
        for (name, given) in &scenario.values {
            let name = covariate(name)?;
            fixture.frozen.iter_mut().for_each(|frozen| frozen.extend([(name, given.value())]));
        }
        for (side, sheet) in [&scenario.home, &scenario.away].into_iter().enumerate() {
            for (name, by_player) in &sheet.values {
                for (player, given) in by_player {
                    let player = fixture
                        .player_named(&format!("{}:{player}", fixture.elevens[side].team()))?;
                    fixture.frozen[player].insert(covariate(name)?, given.value());
                }
            }
        }
        Ok(fixture)
    }

    /// The same fixture after the changes, and each of them in words.
    pub fn changed(&self, what_if: &WhatIf) -> Result<(Self, Vec<String>)> {
        let (mut fixture, mut words) = (self.clone(), Vec::new());
        for [off, on] in &what_if.swap {
            let player = fixture.player_named(off)?;
            let ((side, slot), off) = (fixture.slot_of(player), fixture.name_of(player).to_owned());
            ensure!(
                fixture.elevens[side].fitted.design.knows_players(),
                fault!(
                    "this fit tells positions apart but not players, so a swap changes nothing";
                    "fit with `effects = \"player\"`"
                )
            );
            fixture.elevens[side].substitute(slot, on)?;
            words.push(format!("{} plays in place of {off}", fixture.name_of(player)));
        }
        for [from, to] in &what_if.remove {
            let [passer, receiver] = [fixture.player_named(from)?, fixture.player_named(to)?];
            ensure!(
                passer != receiver && fixture.slot_of(passer).0 == fixture.slot_of(receiver).0,
                fault!(
                    "`{from}` and `{to}` are not two team-mates";
                    "name a passer, and then his receiver"
                )
            );
            fixture.removed.push([passer, receiver]);
            words.push(format!(
                "{} cannot pass to {}",
                fixture.name_of(passer),
                fixture.name_of(receiver)
            ));
        }
        Ok((fixture, words))
    }

    fn home_players(&self) -> usize {
        self.elevens[0].players().count()
    }

    /// A player's side and slot.
    fn slot_of(&self, player: usize) -> (usize, usize) {
        player.checked_sub(self.home_players()).map_or((0, player), |slot| (1, slot))
    }

    fn name_of(&self, player: usize) -> &str {
        self.elevens.iter().flat_map(Eleven::players).nth(player).map_or("", |one| one.0)
    }

    /// By his name or position, after `TEAM:` if both teams have one.
    fn player_named(&self, label: &str) -> Result<usize> {
        let teams = self.elevens.each_ref().map(Eleven::team);
        let qualified =
            label.split_once(':').and_then(|(team, name)| Some((only_match(team, &teams)?, name)));
        let (side, name) = qualified.map_or((None, label), |(side, name)| (Some(side), name));
        let listed = self.elevens.iter().flat_map(Eleven::players).enumerate();
        let (numbers, (names, positions)): (Vec<usize>, (Vec<&str>, Vec<&str>)) =
            listed.filter(|one| side.is_none_or(|side| self.slot_of(one.0).0 == side)).unzip();
        let found = only_match(name, &names).or_else(|| only_match(name, &positions));
        found.map(|index| numbers[index]).with_context(|| {
            fault!(
                "no one player on the pitch is `{label}`; a name or position that both teams have needs its team, as in `{}:GK`", teams[0];
                "{}", help_for_unknown(name, &names)
            )
        })
    }

    fn rows(&self, player: usize) -> Result<Rows> {
        let (side, slot) = self.slot_of(player);
        let place = self.elevens[side].lineup().places[slot];
        let lead = i32::from(self.score[side]) - i32::from(self.score[1 - side]);
        let holder_at = |place, goal_difference| Holder {
            slot,
            goal_difference,
            moment: Moment { place: Some(place), ..Moment::default() },
            ..Holder::default()
        };
        let holder = holder_at(place, lead);
        let (spell, pass) =
            (Spell { holder, seconds: 0.0, censored: false }, Pass { holder, ..Pass::default() });
        let turnover = Turnover {
            holder: holder_at(place.rotated(), -lead),
            loser: Some(place.rotated()),
            won_in_match: Default::default(),
            places: None,
        };
        let rows_in = |side: usize, module: Module, action: Action| -> Result<Vec<(usize, Row)>> {
            let Eleven { fitted, sheet, .. } = &self.elevens[side];
            let index = fitted.design.module_index(module).context("the fit lacks a module")?;
            let row = |situation: Situation| {
                let other = side * self.home_players() + situation.slot;
                let row = fitted.design.row(index, &situation, &self.frozen[other])?;
                if let Some(term) = row.columns().find(|&term| !fitted.informed[index][term]) {
                    bail!(fault!(
                        "the data of {} say nothing about `{}` in `{module}`, so a prediction with it would show only its prior", sheet.team, fitted.design.modules[index].columns()[term].name;
                        "choose another score or formation, or fit more matches"
                    ));
                }
                Ok((other, row))
            };
            Situation { rows: sheet, action, slot }.rows_in(module).map(row).collect()
        };
        let mut receivers = rows_in(side, Module::Receiver, Action::Pass(&pass))?;
        receivers.retain(|(mate, _)| !self.removed.contains(&[player, *mate]));
        ensure!(
            !receivers.is_empty(),
            fault!("{} has nobody left to pass to", self.name_of(player); "remove fewer options")
        );
        Ok(Rows {
            holding: rows_in(side, Module::Holding, Action::Spell(&spell))?.remove(0).1,
            success: rows_in(side, Module::Success, Action::Pass(&pass))?.remove(0).1,
            receivers,
            winners: rows_in(1 - side, Module::Turnover, Action::Turnover(&turnover))?,
        })
    }

    /// One process for each posterior draw. The draws of separate fits are independent, and are paired in order.
    pub fn processes(&self, seed: u32) -> Result<Vec<Process>> {
        let rows: Vec<Rows> =
            (0..self.frozen.len()).map(|player| self.rows(player)).collect::<Result<_>>()?;
        let hazard_of =
            |eleven: &Eleven| eleven.fitted.design.modules[0].response().hazard().cloned();
        let hazards =
            self.elevens.each_ref().map(|eleven| hazard_of(eleven).unwrap_or(Hazard::Constant));
        // At each draw, the match's own effects are drawn from their population.
        let process = |(number, draws): (u32, [&Parameters; 2])| {
            let number = seed.wrapping_mul(PRIME).wrapping_add(number);
            let mut process = Process {
                rates: Vec::new(),
                times: Vec::new(),
                jumps: Mat::zeros(rows.len(), rows.len()),
                home_players: self.home_players(),
            };
            for (player, rows) in rows.iter().enumerate() {
                let side = self.slot_of(player).0;
                let (own, rivals) = (draws[side], draws[1 - side]);
                process.rates.push(rows.holding.predictor(own, number).exp());
                process.times.push((hazards[side].clone(), own.auxiliary[0].clone()));
                let odds = rows.success.predictor(own, number).exp();
                for (options, draw, share) in
                    [(&rows.receivers, own, odds), (&rows.winners, rivals, 1.0)]
                {
                    let utilities: Vec<f64> =
                        options.iter().map(|(_, row)| row.predictor(draw, number)).collect();
                    let total = log_sum_exp(&utilities);
                    for (&(next, _), utility) in options.iter().zip(utilities) {
                        process.jumps[(player, next)] =
                            share / (1.0 + odds) * (utility - total).exp();
                    }
                }
            }
            process
        };
        let [home, away] = self.elevens.each_ref().map(|eleven| &eleven.fitted.draws);
        Ok((0..).zip(home.iter().zip(away).map(<[_; 2]>::from)).map(process).collect())
    }
}
