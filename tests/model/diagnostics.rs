//! R-hat and effective sizes, against values pinned from CmdStan 2.39's `stansummary`.

use passflow::posterior::Convergence;

/// Four autoregressive chains, whose means and scales may differ.
struct Case {
    memory: f64,
    drift: f64,
    spread: f64,
    /// Values are rounded down to multiples of this, unless it is 0, which makes ties.
    grain: f64,
    draws: usize,
}

impl Case {
    fn chains(&self) -> Vec<Vec<f64>> {
        // Park and Miller's generator, which is easy to repeat in any language.
        let mut state = 12_345_u64;
        let chain = |index: i32| {
            let mut x = 0.0;
            let draw = |_| {
                state = state * 48_271 % 2_147_483_647;
                x = self.memory * x + (state as f64 / 2_147_483_647.0 - 0.5);
                let value =
                    x * (1.0 + self.spread * f64::from(index)) + self.drift * f64::from(index);
                if self.grain == 0.0 { value } else { (value / self.grain).floor() * self.grain }
            };
            (0..self.draws).map(draw).collect()
        };
        (0..4).map(chain).collect()
    }
}

/// Bulk ESS, tail ESS and R-hat.
#[rustfmt::skip]
const PINNED: [(Case, [f64; 3]); 6] = [
    (Case { memory: 0.0, drift: 0.0, spread: 0.0, grain: 0.0, draws: 1000 }, [3818.92912768, 3819.73749213, 0.999907072189]),
    (Case { memory: 0.9, drift: 0.0, spread: 0.0, grain: 0.0, draws: 1001 }, [251.519772578, 457.926317077, 1.01103616068]),
    (Case { memory: -0.6, drift: 0.0, spread: 0.0, grain: 0.0, draws: 500 }, [6602.05999133, 1530.87400636, 0.999970653876]),
    (Case { memory: 0.5, drift: 0.06, spread: 0.0, grain: 0.0, draws: 400 }, [467.43180518, 659.392136907, 1.02186260232]),
    (Case { memory: 0.3, drift: 0.0, spread: 0.12, grain: 0.0, draws: 400 }, [845.189899877, 689.961636796, 1.02354223017]),
    (Case { memory: 0.7, drift: 0.0, spread: 0.0, grain: 0.25, draws: 600 }, [467.857134469, 638.58293653, 1.00747239908]),
];

fn assert_pinned(chains: &[Vec<f64>], pinned: [f64; 3]) {
    let ours = Convergence::of(chains);
    for (ours, pinned) in [ours.ess_bulk, ours.ess_tail, ours.rhat].into_iter().zip(pinned) {
        assert!((ours.unwrap() / pinned - 1.0).abs() < 1e-8, "{ours:?} against {pinned}");
    }
}

#[test]
fn diagnostics_match_stansummary() {
    PINNED.iter().for_each(|(case, pinned)| assert_pinned(&case.chains(), *pinned));
}

/// Pinned from R's posterior 1.6.1.
#[test]
fn a_stuck_chain_or_half_chain_has_finite_diagnostics_and_only_constant_draws_have_none() {
    for (stuck, pinned) in [
        (500, [3502.77999020699, 3362.96327862194, 1.17129004097]),
        (1000, [3725.36888544834, 2960.24534786531, 1.52433118307]),
    ] {
        let mut chains = PINNED[0].0.chains();
        chains[2][..stuck].fill(0.1);
        assert_pinned(&chains, pinned);
    }
    let ours = Convergence::of(&vec![vec![0.1; 100]; 4]);
    assert_eq!([ours.ess_bulk, ours.ess_tail, ours.rhat], [None; 3]);
}
