//! passflow against Stan. These tests need CmdStan and the `bridgestan` feature, and fail without
//! them: run them with `scripts/test`.

mod check;
mod crosscheck;
mod ecosystem;
mod engines;
mod own_program;
mod pedantic;
mod processes;
mod replicates;
#[path = "../support/mod.rs"]
mod support;
mod toolchain;

use passflow::progress::Progress;
use passflow::stan::{CmdStan, Compiler, Flags};

/// Every non-empty set of modules.
const SUBSETS: [&str; 7] =
    ["'M1'", "'M2'", "'M3'", "'M1', 'M2'", "'M1', 'M3'", "'M2', 'M3'", "'M1', 'M2', 'M3'"];

fn compiler() -> Compiler {
    Compiler::new(CmdStan::require(None).unwrap(), Flags::default(), &Progress::default()).unwrap()
}
