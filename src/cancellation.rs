//! Stopping an evaluation that is under way.

use std::rc::Rc;

use gawky_kernels::cancel;

use crate::error::{Result, from_backend};

/// Stops work from another thread, such as a signal handler's or a timer's. Clones share their state.
///
/// Evaluations within [`Cancellation::run`] then soon fail with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
/// Their arrays are left as they were, and can be evaluated later. A GPU finishes the kernels that it has been given.
///
/// ```
/// use gawky::{Array, Cancellation, ErrorKind};
///
/// let total = Array::from(vec![1, 2, 3]).sum(0);
/// let cancellation = Cancellation::new();
/// cancellation.clone().cancel();
/// assert_eq!(cancellation.run(|| total.eval()).unwrap_err().kind(), ErrorKind::Cancelled);
/// assert_eq!(total.item::<i64>()?, 6);
/// # Ok::<(), gawky::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(cancel::Token);

impl Cancellation {
    /// One that has not been cancelled.
    pub fn new() -> Cancellation {
        Cancellation::default()
    }

    /// Stops the work that it runs, now and from now on.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Runs `work` on this thread, so that this can stop what gawky does for it, on any thread.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        cancel::enter(Some(self.0.clone()), None, work)
    }

    /// Like [`Cancellation::run`], and it also cancels once `should_stop` is true. That is called on this thread, about
    /// twenty times a second while gawky works, so it suits a deadline or another language's signals.
    pub fn run_polling<T>(&self, should_stop: impl Fn() -> bool + 'static, work: impl FnOnce() -> T) -> T {
        cancel::enter(Some(self.0.clone()), Some(Rc::new(should_stop)), work)
    }
}

/// Fails if this thread's work has been cancelled.
pub(crate) fn check() -> Result<()> {
    cancel::check().map_err(from_backend)
}
