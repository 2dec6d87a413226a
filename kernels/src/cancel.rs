//! Stopping work that is under way.
//!
//! A thread works on behalf of at most one [`Token`], and long loops call [`check`] between their steps. Whoever hands
//! work to other threads hands them the [`current`] token too.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::{Failure, Result};

/// How often a thread that waits should [`check`]. No one notices such a delay, and asking costs nothing beside it.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default)]
pub struct Token(Arc<AtomicBool>);

/// Tells whether to stop. It is for what only one thread can ask, such as whether Python has had a signal.
pub type Poll = Rc<dyn Fn() -> bool>;

#[derive(Default)]
struct Scope {
    token: Option<Token>,
    /// With when it was last asked, or else when the first check was made.
    poll: Option<(Poll, Option<Instant>)>,
}

thread_local! {
    static SCOPE: RefCell<Scope> = RefCell::default();
}

impl Token {
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}

/// The token that this thread works for.
pub fn current() -> Option<Token> {
    SCOPE.with_borrow(|scope| scope.token.clone())
}

/// Whether the work can only be stopped if this thread goes on calling [`check`].
pub fn is_polled() -> bool {
    SCOPE.with_borrow(|scope| scope.poll.is_some())
}

/// Works for a token, or for none: a thread of a pool may take up one job while it is in the middle of another.
pub fn enter<T>(token: Option<Token>, poll: Option<Poll>, work: impl FnOnce() -> T) -> T {
    struct Restore(Scope);
    impl Drop for Restore {
        fn drop(&mut self) {
            SCOPE.set(std::mem::take(&mut self.0));
        }
    }
    let _outer = Restore(SCOPE.replace(Scope { token, poll: poll.map(|poll| (poll, None)) }));
    work()
}

/// Fails with [`Failure::Cancelled`] if this thread's work is to stop.
pub fn check() -> Result<()> {
    let due = SCOPE.with_borrow_mut(|scope| {
        let (poll, asked) = scope.poll.as_mut().filter(|_| !is_cancelled(&scope.token))?;
        let now = Instant::now();
        (now - *asked.get_or_insert(now) >= POLL_INTERVAL).then(|| {
            *asked = Some(now);
            poll.clone()
        })
    });
    // The scope is not borrowed meanwhile, since a poll may run any code.
    if due.is_some_and(|poll| poll()) {
        current().iter().for_each(Token::cancel);
    }
    if SCOPE.with_borrow(|scope| is_cancelled(&scope.token)) { Err(Failure::Cancelled) } else { Ok(()) }
}

fn is_cancelled(token: &Option<Token>) -> bool {
    token.as_ref().is_some_and(Token::is_cancelled)
}
