//! The simple chain in the textbook's form.

use faer::Mat;
use faer::linalg::solvers::DenseSolveCore;

use super::Chain;
use super::solve::PriorSteps;

/// Rows are states. So are columns, except that goal and turnover end `counts` and make up `r`.
pub struct Matrices {
    /// As seen, without the prior.
    pub counts: Mat<f64>,
    pub q: Mat<f64>,
    pub r: Mat<f64>,
    /// N = (I − Q)⁻¹: the expected plays from the column's state, starting from the row's.
    pub fundamental: Mat<f64>,
}

impl Matrices {
    pub fn of(chain: &Chain) -> Self {
        let (chain, states) = (chain.simple(), chain.states.count());
        let mut counts = Mat::zeros(states, states + 2);
        chain.totals().for_each(|([from, to], count)| counts[(from as usize, to as usize)] = count);
        let mut shares = counts.clone();
        for state in 0..states {
            let prior = PriorSteps::from(chain.states.guess(state));
            shares[(state, state)] += prior.stay;
            shares[(state, states)] += prior.goal;
            shares[(state, states + 1)] += prior.turnover;
            let total: f64 = shares.row(state).iter().sum();
            shares.row_mut(state).iter_mut().for_each(|weight| *weight /= total);
        }
        let (q, r) = (shares.subcols(0, states).to_owned(), shares.subcols(states, 2).to_owned());
        let fundamental = (Mat::<f64>::identity(states, states) - &q).partial_piv_lu().inverse();
        Self { counts, q, r, fundamental }
    }
}
