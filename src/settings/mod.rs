//! What the stages' settings are made of, and the samplers' own.

mod count;
mod file;
mod sampler;

pub use count::Count;
pub(crate) use file::{line_at, read_toml};
pub use sampler::{Engine, Method, SamplerConfig};
