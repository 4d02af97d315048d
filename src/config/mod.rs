//! The config file.

mod data;

pub use data::DataConfig;

#[derive(Clone, Debug, Default)]
pub struct Config {
    pub data: DataConfig,
    pub model: ModelConfig,
}

#[derive(Clone, Debug, Default)]
pub struct ModelConfig {
    pub clock: crate::rows::Clock,
}
