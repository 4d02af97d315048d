//! The progression chain, against a chain solved on paper and against simulation.

use passflow::events::Point;
use passflow::infer::random_stream;
use passflow::progression::{
    Action, Chain, History, Matrices, Memory, Node, Play, Possession, Sample, States, Values, Zones,
};
use rand::{Rng, RngExt};

/// Two halves, with no pressure: states 0 and 1, and then the set pieces.
fn halves() -> States {
    States { zones: Zones::of_grid("2x1".parse().unwrap()), pressure: false }
}

fn action(half: usize, play: Play) -> Action {
    let start = Point { x: [20.0, 80.0][half], y: 34.0 };
    Action {
        play,
        player: None,
        seconds: 0.0,
        start,
        pressed: false,
        restart: None,
        inferred: false,
    }
}

fn possession(halves: &[usize], scored: bool) -> Possession {
    let actions = halves.iter().map(|&half| action(half, Play::Carry)).collect();
    Possession { side: 0, period: 1, actions, scored }
}

fn chain(memory: Memory, matches: &[Vec<Possession>]) -> Chain {
    let samples = matches.iter().map(|possessions| Sample { id: "", provider: "", possessions });
    Chain::count(halves(), memory, &samples.collect::<Vec<_>>())
}

fn value(chain: &Chain, values: &Values, state: usize, history: History) -> f64 {
    let node = chain.nodes().iter().position(|&node| node == Node { state, history });
    values.p_goal[node.unwrap()].value
}

/// From each half: to the own half, to the far half, and to a goal. The rest is a turnover.
type Law = [[f64; 3]; 2];

/// I − Q has the inverse [[5/2, 5/4], [5/6, 25/12]], so goals come with probability 1/8 and 5/24,
/// after 15/4 and 35/12 plays.
const LAW: Law = [[0.5, 0.3, 0.0], [0.2, 0.4, 0.1]];
const P_GOAL: [f64; 2] = [1.0 / 8.0, 5.0 / 24.0];

fn simulate(law: &Law, possessions: usize, rng: &mut impl Rng) -> Vec<Possession> {
    let mut one = |start: usize| {
        let mut path = vec![start];
        loop {
            let mut luck: f64 = rng.random();
            let is_reached = |share: &f64| {
                luck -= share;
                luck < 0.0
            };
            match law[path[path.len() - 1]].iter().position(is_reached) {
                Some(half @ (0 | 1)) => path.push(half),
                end => return possession(&path, end.is_some()),
            }
        }
    };
    (0..possessions).map(|index| one(index % 2)).collect()
}

#[test]
fn a_small_chain_matches_its_solution_on_paper() {
    // Own half: 1 stay, 2 forward, 1 lost. Far half: 1 back, 1 stay, 1 goal, 1 lost.
    let seen = vec![
        possession(&[0, 0, 1, 1], true),
        possession(&[0, 1, 0], false),
        possession(&[1], false),
    ];
    let chain = chain(Memory::Simple, &[seen]);
    // The halves' centres are 78.75 m and 26.25 m from goal, so the prior's two possessions stay for
    // 12 and 7.25 steps, and the rows' totals are 18 and 13.25. With g the prior's goals,
    //   5·V₀ − 2·V₁ = g₀ and −V₀ + 5·V₁ = 1 + g₁, whose determinant is 23.
    let [g0, g1] = [78.75_f64, 26.25].map(|metres| 2.0 * (0.01 + 0.45 * (-metres / 7.0).exp()));
    let p_goal = [(5.0 * g0 + 2.0 * (1.0 + g1)) / 23.0, (g0 + 5.0 * (1.0 + g1)) / 23.0];
    let fundamental =
        [[5.0 * 18.0, 2.0 * 13.25], [18.0, 5.0 * 13.25]].map(|row| row.map(|n| n / 23.0));

    let (values, matrices) = (chain.solve(100, 1).unwrap(), Matrices::of(&chain));
    let absorbed = &matrices.fundamental * &matrices.r;
    let assert_equal = |a: f64, b: f64| assert!((a - b).abs() < 1e-13, "{a} is not {b}");
    for from in 0..2 {
        assert_equal(values.p_goal[from].value, p_goal[from]);
        assert_equal(values.plays[from].value, fundamental[from].iter().sum());
        assert_equal(absorbed[(from, 0)], p_goal[from]);
        assert_equal(absorbed[(from, 1)], 1.0 - p_goal[from]);
        (0..2).for_each(|to| assert_equal(matrices.fundamental[(from, to)], fundamental[from][to]));
    }
    assert_equal(matrices.q[(0, 1)], 2.0 / 18.0);
    assert_eq!([0, 1, 10, 11].map(|to| matrices.counts[(0, to)]), [1.0, 2.0, 0.0, 1.0]);
    // Nobody saw a penalty, so it has the prior's Beta(1.5, 0.5), whose 2.5% quantile is 0.147.
    let penalty = chain.solve(10_000, 1).unwrap().p_goal[9];
    assert!(penalty.value == 0.75 && (penalty.lower - 0.147).abs() < 0.02, "{penalty:?}");
}

#[test]
fn simulated_possessions_match_the_solved_probabilities() {
    const EACH: usize = 50_000;
    let mut rng = random_stream(1, 0);
    let seen = [simulate(&LAW, 2 * EACH, &mut rng)];
    let fresh = simulate(&LAW, 2 * EACH, &mut rng);
    for memory in [Memory::Simple, Memory::SecondOrder, Memory::Action] {
        let fitted = chain(memory, &seen);
        assert_eq!(fitted.simple(), chain(Memory::Simple, &seen));
        let values = fitted.solve(100, 1).unwrap();
        for (half, truth) in P_GOAL.into_iter().enumerate() {
            let scored = fresh.iter().skip(half).step_by(2).filter(|one| one.scored).count();
            let solved = value(&fitted, &values, half, History::Any);
            let error = (truth * (1.0 - truth) / EACH as f64).sqrt();
            assert!((solved - truth).abs() < 3.0 * error, "{memory}: {solved}");
            assert!(
                (solved - scored as f64 / EACH as f64).abs() < 4.0 * error,
                "{memory}: {solved}"
            );
        }
    }
}

/// In 200 seasons, how often the far half's interval holds its true value.
fn seasons_covered(matches: usize, law_of_match: impl Fn(f64) -> Law, truth: f64) -> usize {
    let is_covered = |&seed: &u32| {
        let mut rng = random_stream(seed, usize::MAX);
        let season: Vec<_> =
            (0..matches).map(|_| simulate(&law_of_match(rng.random()), 200, &mut rng)).collect();
        let found = chain(Memory::Simple, &season).solve(400, seed).unwrap().p_goal[1];
        (found.lower..found.upper).contains(&truth)
    };
    (0..200).filter(is_covered).count()
}

/// Binomial(200, 0.95) lies in this range 99.8% of the time.
const COVERED: std::ops::RangeInclusive<usize> = 179..=198;

#[test]
fn intervals_cover_the_truth_from_one_match() {
    let covered = seasons_covered(1, |_| LAW, P_GOAL[1]);
    assert!(COVERED.contains(&covered), "{covered}");
}

/// A match's finishing is 0 to 2 times the mean, so its goals vary far more than one chain allows.
#[test]
fn intervals_cover_the_truth_when_matches_differ() {
    let covered = seasons_covered(100, |luck| [LAW[0], [0.2, 0.4, 0.2 * luck]], P_GOAL[1]);
    assert!(COVERED.contains(&covered), "{covered}");
}

#[test]
fn a_history_is_shrunk_towards_its_state_and_an_unseen_one_falls_back_on_it() {
    // In the far half, 100 balls that came from the own half all score, and 300 won there are lost.
    let seen =
        [[vec![possession(&[0, 1], true); 100], vec![possession(&[1], false); 300]].concat()];
    let pooled = (100.0 + 2.0 * halves().guess(1).p_goal) / 402.0;
    for (memory, scoring) in
        [(Memory::SecondOrder, History::From(0)), (Memory::Action, History::ForwardCarry)]
    {
        let chain = chain(memory, &seen);
        let values = chain.solve(100, 1).unwrap();
        let expected = [
            (History::Any, pooled),
            (scoring, (100.0 + 50.0 * pooled) / 150.0),
            (History::Start, 50.0 * pooled / 350.0),
        ];
        for (history, expected) in expected {
            assert!((value(&chain, &values, 1, history) - expected).abs() < 1e-13, "{history:?}");
        }
        let actions = vec![action(1, Play::Shot), action(1, Play::Shot)];
        let rebound = Possession { actions, ..possession(&[], false) };
        let [from, _] = chain.walk(&rebound).last().unwrap();
        assert_eq!(chain.nodes()[from as usize], Node { state: 1, history: History::Any });
    }
}

#[test]
fn the_standard_zones_are_numbered_by_band_and_closed_on_the_left() {
    let zones = Zones::standard();
    let number = |x, y| zones.all()[zones.at(Point { x, y })].name.parse::<u32>().unwrap();
    let found = [
        (0.0, 0.0),
        (5.0, 34.0),
        (16.49, 54.16),
        (16.5, 0.0),
        (94.0, 34.0),
        (99.5, 24.84),
        (105.0, 68.0),
    ];
    assert_eq!(found.map(|(x, y)| number(x, y)), [1, 2, 3, 4, 31, 36, 38]);
    assert_eq!(
        [true, false].map(|pressure| States { zones: zones.clone(), pressure }.count()),
        [84, 46]
    );
}
