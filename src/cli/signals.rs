//! Ctrl-C, SIGTERM and SIGHUP.

use anyhow::Result;
use passflow::interrupt;

/// Dies of SIGINT afterwards, which tells a shell's loop to stop too.
#[cfg(unix)]
pub fn tidy_up_when_stopped() -> Result<()> {
    use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, raise, signal};
    // SAFETY: these calls take no pointers, and set no handler but the system's own two.
    let is_under_nohup = unsafe { signal(SIGHUP, SIG_IGN) } == SIG_IGN;
    ctrlc::set_handler(|| {
        interrupt::tidy_up();
        unsafe {
            signal(SIGINT, SIG_DFL);
            raise(SIGINT);
        }
        std::process::exit(130);
    })?;
    if is_under_nohup {
        unsafe { signal(SIGHUP, SIG_IGN) };
    }
    Ok(())
}

#[cfg(not(unix))]
pub fn tidy_up_when_stopped() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        interrupt::tidy_up();
        std::process::exit(130);
    })?)
}
