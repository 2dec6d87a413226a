//! Readers from other crates panic on some damaged files. Here that becomes an error.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use super::file::printable;
use crate::error::{Result, error};

thread_local! {
    static GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// `read` must run on this thread alone. Panics elsewhere are reported as they were before.
pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !GUARDED.get() {
                report(panic);
            }
        }));
    });
    let outer = GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    GUARDED.set(outer);
    outcome.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let cause = printable(cause.unwrap_or("no cause was given"));
        Err(error!(Format, "the data is damaged, or uses something that cannot be read: {cause}"))
    })
}
