//! What can go wrong.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("`{submodels}` has no posterior mode that can be computed")]
    NoMode { submodels: String },
    #[error("the groups of `{submodels}` cross too densely to be factorised")]
    TooDense { submodels: String },
    #[error("the density is zero at every starting point")]
    NoStart,
    #[error("the draws have no column `{0}`")]
    MissingColumn(String),
    #[error("the effects' correlations cannot all hold at once")]
    ImpossibleCorrelations,
    #[error("NUTS failed: {0}")]
    Nuts(String),
    #[error("sampling was cancelled")]
    Cancelled,
}
