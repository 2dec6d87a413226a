//! The threads that share a job.

use std::sync::mpsc::{self, RecvTimeoutError};

use gawky_kernels::{Failure, Result, cancel};
use rayon::prelude::*;

use super::dispatch::Simd;

/// What a job that is shared between threads needs to know.
#[derive(Clone, Copy)]
pub struct Parallel<'a> {
    pub simd: Simd,
    pub workers: &'a Workers,
    /// The elements in one thread's share.
    pub share: usize,
}

/// The threads that do some jobs, on behalf of the caller's [cancellation token](cancel).
pub enum Workers {
    /// Only the calling thread.
    Caller,
    Global,
    Own(rayon::ThreadPool),
}

impl Workers {
    pub fn new(threads: Option<usize>) -> Result<Workers> {
        Ok(match threads {
            None | Some(0) => Workers::Global,
            Some(1) => Workers::Caller,
            Some(threads) => {
                let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
                let failed = |error| Failure::Device(format!("cannot start {threads} threads: {error}"));
                Workers::Own(builder.thread_name(|number| format!("gawky-{number}")).build().map_err(failed)?)
            }
        })
    }

    pub fn count(&self) -> usize {
        match self {
            Workers::Caller => 1,
            Workers::Global => rayon::current_num_threads(),
            Workers::Own(pool) => pool.current_num_threads(),
        }
    }

    /// Does each job, and gives the results in order. A single job stays on the calling thread.
    pub fn map<J: Send, R: Send>(&self, jobs: Vec<J>, work: &(dyn Fn(J) -> R + Sync)) -> Vec<R> {
        if jobs.len() < 2 || self.count() == 1 {
            return jobs.into_iter().map(work).collect();
        }
        let token = cancel::current();
        let work = |job| cancel::enter(token.clone(), None, || work(job));
        // Jobs are few and uneven, so each may be stolen alone.
        let share = || Some(jobs.into_par_iter().with_max_len(1).map(work).collect());
        match self {
            Workers::Own(pool) if must_poll() => pool.in_place_scope(|scope| while_polling(scope, share)),
            Workers::Own(pool) => pool.install(share),
            _ if must_poll() => rayon::in_place_scope(|scope| while_polling(scope, share)),
            _ => share(),
        }
        .unwrap_or_default()
    }

    /// As [`Self::map`], with the first failure in the jobs' order. No job starts once the work is cancelled.
    pub fn try_map<J: Send, R: Send>(&self, jobs: Vec<J>, work: &(dyn Fn(J) -> Result<R> + Sync)) -> Result<Vec<R>> {
        self.map(jobs, &|job| cancel::check().and_then(|()| work(job))).into_iter().collect()
    }
}

/// A thread of a pool must not block, since the jobs that it waits for may be its own to run.
fn must_poll() -> bool {
    cancel::is_polled() && rayon::current_thread_index().is_none()
}

/// Runs work in a pool while this thread goes on checking for cancellation. `None` if the work panics, which the scope
/// then passes on.
fn while_polling<'a, T: Send + 'a>(
    scope: &rayon::Scope<'a>,
    work: impl FnOnce() -> Option<T> + Send + 'a,
) -> Option<T> {
    let (sender, results) = mpsc::channel();
    scope.spawn(move |_| _ = sender.send(work()));
    loop {
        _ = cancel::check();
        match results.recv_timeout(cancel::POLL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            result => return result.ok().flatten(),
        }
    }
}
