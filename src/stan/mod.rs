//! Stan: the program, its data, compilation with CmdStan, and the two ways to run the result.

mod compile;
mod csv;
mod data;
mod executable;
mod install;
#[cfg(feature = "bridgestan")]
mod library;
mod locate;
mod make;
mod parts;
mod program;
mod settings;

pub use compile::{Compiler, Flags};
pub use csv::{ChainHeader, chain_file_names, read_csv, to_csv};
pub use data::{data_json, keys_csv, write_data};
pub use executable::{Executable, Sampled};
pub use install::install;
#[cfg(feature = "bridgestan")]
pub use library::Library;
pub use locate::{CmdStan, HOW_TO_GET_CMDSTAN, cache_folder};
pub(crate) use parts::auxiliary;
pub use program::{program, program_from};
pub use settings::{Generated, StanConfig};
