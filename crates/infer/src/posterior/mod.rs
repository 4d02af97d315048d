//! Draws and their diagnostics.

mod autocorrelation;
mod convergence;
mod draws;
mod interval;
mod pareto;
mod power;

pub use autocorrelation::effective_size;
pub use convergence::{Convergence, quantile, split_chains};
pub use draws::Draws;
pub use interval::Interval;
pub use pareto::{pareto_k_limit, pareto_shape, smooth_log_weights};
pub use power::{PowerWeights, power_sensitivities};
