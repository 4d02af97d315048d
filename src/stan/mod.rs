//! Stan: the program, its data, compilation with CmdStan, and the two ways to run the result.

mod compile;
mod data;
mod executable;
mod install;
#[cfg(feature = "bridgestan")]
mod library;
mod locate;
mod make;
mod program;
mod settings;

pub use compile::{Compiler, Flags};
pub use data::data_json;
pub use executable::Executable;
pub use install::install;
#[cfg(feature = "bridgestan")]
pub use library::Library;
pub use locate::{CmdStan, HOW_TO_GET_CMDSTAN, cache_folder};
pub use program::{program, program_from};
pub use settings::{Generated, StanConfig};
