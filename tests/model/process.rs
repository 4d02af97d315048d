//! The two-team process, against closed forms and long simulations.

use faer::{Mat, mat};
use passflow::config::Config;
use passflow::design::{Module, Response};
use passflow::fit::Model;
use passflow::infer::model::{Hazard, Intervals};
use passflow::infer::random_stream;
use passflow::predict::{Eleven, Figures, Fixture, Posterior, Process, Scenario};
use passflow::progress::Progress;
use passflow::rows::{Dataset, Graphs};

use crate::support::{WHOLE_PROCESS, config, in_project};

#[test]
fn two_states_have_their_closed_form() {
    let (a, b) = (0.3, 1.1);
    let process = Process {
        rates: vec![a, b],
        times: vec![(Hazard::Constant, vec![]); 2],
        jumps: mat![[0.0, 1.0], [1.0, 0.0]],
        home_players: 1,
    };
    for seconds in [0.0, 0.2, 3.0, 500.0] {
        let stays = (b + a * (-(a + b) * seconds).exp()) / (a + b);
        assert!((process.transitions(seconds)[(0, 0)] - stays).abs() < 1e-12);
    }
    let figures = Figures::of(&process);
    assert!(
        (figures.possession[0] - b / (a + b)).abs() < 1e-14
            && (figures.spell_seconds[1] - 1.0 / b).abs() < 1e-14
    );
}

/// Alderwick against Brackmere, by a fit of the sample, with the posterior's design and draws.
fn with_fixture(
    scenario: &str,
    check: impl FnOnce(&Fixture, &Scenario, &Model, &passflow::posterior::Draws),
) {
    let mut config: Config = config(&format!(
        "data.teams = ['Alderwick', 'Brackmere']\n{WHOLE_PROCESS}pooling = 'league'\n[sampler]\nchains = 1\ndraws = 20\nmax_draws = 20\nwarmup = 50"
    ));
    config.data.path = vec![in_project("data/sample")];
    let teams = Dataset::read(&config, &Progress::default()).unwrap().teams;
    let model = Model::of_teams(&teams, &config).unwrap();
    let draws = model.fit(&config, &Progress::default()).unwrap().sampled.draws;
    let posterior = Posterior::new(model.design.clone(), &draws).unwrap();
    let (scenario, graphs): (Scenario, _) =
        (toml::from_str(scenario).unwrap(), Graphs::new(&config.data.graphs).unwrap());
    let elevens = [(0, &scenario.home), (1, &scenario.away)].map(|(side, sheet)| {
        Eleven::of_sheet(&posterior, &teams[side], sheet, side == 0, &graphs).unwrap()
    });
    check(&Fixture::new(elevens, &scenario).unwrap(), &scenario, &model, &draws);
}

#[test]
fn the_generator_is_the_papers_and_its_rows_sum_to_zero() {
    with_fixture(
        "score = [1, 0]\nhome.values.passes_received.Adrow = 7",
        |fixture, _, model, draws| {
            let generator = fixture.processes(1).unwrap()[0].generator();
            assert!(
                generator.nrows() == 22 && generator.row_iter().all(|row| row.sum().abs() < 1e-14)
            );

            // Alderwick's left back, Achlin, is player 1, and its centre backs are 2 and 3.
            let quantities = model.design.quantities();
            let of = |module: &str, term: &str| {
                let quantity = quantities
                    .iter()
                    .find(|one| one.module == module && one.term == term)
                    .expect(term);
                draws.column(&quantity.column).unwrap()[0][0]
            };
            let predictor = |module| {
                ["team[Alderwick]", "position[LB]", "winning"]
                    .map(|term| of(module, term))
                    .iter()
                    .sum::<f64>()
            };
            let odds = (predictor("success") + of("success", "effect[Alderwick:Achlin]")).exp();
            assert!((generator[(1, 1)] + predictor("holding").exp()).abs() < 1e-12);
            assert!(
                (generator.row(1).get(11..).sum() - predictor("holding").exp() / (1.0 + odds))
                    .abs()
                    < 1e-12
            );
            let utility = |module, position, player| {
                of(module, &format!("position[{position}]"))
                    + of(module, &format!("effect[{player}]"))
            };
            let nearer = utility("receiver", "LCB", "Alderwick:Adrow")
                - utility("receiver", "RCB", "Alderwick:Aflet")
                - of("receiver", "graph_distance")
                + 7.0 * of("receiver", "passes_received");
            assert!(((generator[(1, 2)] / generator[(1, 3)]).ln() - nearer).abs() < 1e-12);

            // His slot is (30, 7), which Brackmere sees as (75, 61).
            let away = &fixture.elevens[1].lineup().places;
            let distance = |slot: usize| (away[slot].x - 75.0).hypot(away[slot].y - 61.0);
            let likelier = utility("turnover", "LCB", "Brackmere:Barsk")
                - utility("turnover", "CB", "Brackmere:Belvor")
                + (distance(1) - distance(2)) * of("turnover", "distance");
            assert!(((generator[(1, 12)] / generator[(1, 13)]).ln() - likelier).abs() < 1e-12);
            let turnovers = model.design.modules[Module::Turnover as usize].response();
            assert!(matches!(turnovers, Response::Choice { first, .. } if first[1] == 11));
        },
    );
}

#[test]
fn long_simulations_match_the_stationary_law_the_spells_and_exp_qt() {
    with_fixture("", |fixture, _, _, _| {
        let markov = fixture.processes(1).unwrap().remove(0);
        let weibull = (Hazard::Weibull, vec![1.7_f64.ln()]);
        let intervals = Intervals { starts: vec![0.0, 1.0, 4.0], reference: 1 };
        let piecewise = (Hazard::Piecewise(intervals), vec![-1.0, 0.5]);
        let semi_markov =
            Process { times: [vec![weibull; 11], vec![piecewise; 11]].concat(), ..markov.clone() };
        let mut rng = random_stream(1, 0);
        for process in [&markov, &semi_markov] {
            let touches: Vec<_> = process.play(0, &mut rng).take(2_000_000).collect();
            let mut seconds = [0.0; 22];
            touches.iter().for_each(|touch| seconds[touch.player] += touch.seconds);
            let (figures, total) = (Figures::of(process), seconds.iter().sum::<f64>());
            // The least used player has some 30,000 touches, for a relative error of about 0.8%.
            assert!((0..22).all(|i| (seconds[i] / total / figures.share[i] - 1.0).abs() < 0.035));
            let spells =
                touches.chunk_by(|a, b| (a.player < 11) == (b.player < 11)).count() as f64 / 2.0;
            let home_touches = touches.iter().filter(|touch| touch.player < 11).count() as f64;
            assert!(
                (seconds[..11].iter().sum::<f64>() / spells / figures.spell_seconds[0] - 1.0).abs()
                    < 0.01
            );
            assert!(((home_touches / spells - 1.0) / figures.spell_passes[0] - 1.0).abs() < 0.01);
        }

        const RUNS: f64 = 20_000.0;
        for seconds in [2.0, 15.0] {
            let mut counts = Mat::<f64>::zeros(22, 22);
            for first in (0..22).flat_map(|first| std::iter::repeat_n(first, RUNS as usize)) {
                let mut clock = 0.0;
                let holder = markov.play(first, &mut rng).find(|touch| {
                    clock += touch.seconds;
                    clock > seconds
                });
                counts[(first, holder.unwrap().player)] += 1.0;
            }
            // Pearson's χ² has 22 × 21 degrees of freedom, and so an SD of 30.
            let expected = markov.transitions(seconds) * RUNS;
            let chi_squared = Mat::from_fn(22, 22, |i, j| {
                (counts[(i, j)] - expected[(i, j)]).powi(2) / expected[(i, j)]
            })
            .sum();
            assert!((chi_squared - 462.0).abs() < 4.0 * 30.4, "{chi_squared}");
        }
    });
}

#[test]
fn a_change_touches_only_what_it_names() {
    with_fixture(
        "what_if = { swap = [['Alderwick:CF', 'avenk']], remove = [['Abrel', 'Adrow']] }",
        |fixture, scenario, _, _| {
            let (changed, words) = fixture.changed(&scenario.what_if).unwrap();
            assert_eq!(words, ["Avenk plays in place of Astrin", "Abrel cannot pass to Adrow"]);
            let [before, after] =
                [fixture, &changed].map(|fixture| fixture.processes(1).unwrap().remove(0));
            assert!(
                after.jumps[(0, 2)] == 0.0
                    && (after.retention(0) - before.retention(0)).abs() < 1e-14
            );
            assert!(after.retention(10) != before.retention(10) && after.rates == before.rates);
            assert!(after.jumps.get(11.., 11..) == before.jumps.get(11.., 11..));
        },
    );
}
