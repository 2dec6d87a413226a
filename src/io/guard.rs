//! Readers from other crates panic on some damaged files. Here that becomes an error.

use std::panic::{self, AssertUnwindSafe};

use super::file::printable;
use crate::error::{Result, error};

/// The program's panic hook still sees the panic: that is not a library's to replace.
pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let cause = printable(cause.unwrap_or("no cause was given"));
        Err(error!(Format, "the data is damaged, or uses something that cannot be read: {cause}"))
    })
}
