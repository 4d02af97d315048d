//! Polars panics on some damaged Parquet files, where the user should get an error.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Guarded calls under way. Polars works on threads of its own, so this cannot be thread-local.
static GUARDED: AtomicUsize = AtomicUsize::new(0);

/// `None`, and no panic message, if `read` panics.
pub fn unless_it_panics<T>(read: impl FnOnce() -> T) -> Option<T> {
    static QUIET_HOOK: Once = Once::new();
    QUIET_HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |details| {
            if GUARDED.load(Ordering::SeqCst) == 0 {
                report(details);
            }
        }));
    });
    GUARDED.fetch_add(1, Ordering::SeqCst);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.fetch_sub(1, Ordering::SeqCst);
    result.ok()
}
