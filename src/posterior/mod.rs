//! Draws, their diagnostics and their summaries.

mod convergence;
mod draws;
mod pareto;
mod power;
mod stan_csv;
mod summary;

pub use convergence::{Convergence, effective_size, quantile, split_chains};
pub use draws::Draws;
pub use pareto::{pareto_k_limit, pareto_shape, smooth_log_weights};
pub use power::{PowerWeights, power_sensitivities};
pub use stan_csv::{ChainHeader, chain_file_names};
pub use summary::{Estimate, Interval, MAX_RHAT, MIN_ESS, Summary, Worst};
