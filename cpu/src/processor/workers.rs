//! The threads that share a job.

use std::collections::VecDeque;
use std::sync::mpsc::{self, RecvTimeoutError, Sender, TryRecvError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use gawky_kernels::{Failure, Result, cancel};

use super::dispatch::Simd;

/// The last helper mostly ends within this time, which is about what going to sleep and waking would add.
const MAX_SPIN: Duration = Duration::from_micros(300);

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

    /// Does each job, and gives the results in order. The caller is one of the threads, so work starts before any other
    /// has woken, and a short stage waits for no sleeper.
    pub fn map<J: Send, R: Send>(&self, jobs: Vec<J>, work: &(dyn Fn(J) -> R + Sync)) -> Vec<R> {
        let threads = self.count().min(jobs.len());
        if threads < 2 {
            return jobs.into_iter().map(work).collect();
        }
        let (queues, results) = (Queues::new(jobs, threads), Mutex::new(Vec::new()));
        self.on_each(threads, &|thread| {
            let done: Vec<_> =
                std::iter::from_fn(|| queues.next(thread)).map(|(number, job)| (number, work(job))).collect();
            results.lock().unwrap_or_else(PoisonError::into_inner).extend(done);
        });
        let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
        results.sort_by_key(|&(number, _)| number);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Calls `work` with each number below `threads`: with 0 on this thread, and with the others in the pool.
    fn on_each(&self, threads: usize, work: &(dyn Fn(usize) + Sync)) {
        let token = cancel::current();
        let help = |thread| cancel::enter(token.clone(), None, || work(thread));
        match self {
            Workers::Own(pool) => pool.in_place_scope(|scope| lead(scope, threads, work, &help)),
            _ => rayon::in_place_scope(|scope| lead(scope, threads, work, &help)),
        }
    }

    /// As [`Self::map`], with the first failure in the jobs' order. No job starts once the work is cancelled.
    pub fn try_map<J: Send, R: Send>(&self, jobs: Vec<J>, work: &(dyn Fn(J) -> Result<R> + Sync)) -> Result<Vec<R>> {
        self.map(jobs, &|job| cancel::check().and_then(|()| work(job))).into_iter().collect()
    }
}

/// A queue of numbered jobs for each thread. Its own are consecutive, so what one prefetches serves the next.
struct Queues<J>(Vec<Mutex<VecDeque<(usize, J)>>>);

impl<J> Queues<J> {
    fn new(jobs: Vec<J>, threads: usize) -> Queues<J> {
        let mut jobs = jobs.into_iter().enumerate();
        let share = |left: usize| {
            let count = jobs.len().div_ceil(left);
            Mutex::new(jobs.by_ref().take(count).collect())
        };
        Queues((1..=threads).rev().map(share).collect())
    }

    /// Its own first job, or else it steals another's last.
    fn next(&self, thread: usize) -> Option<(usize, J)> {
        let queue = |step: usize| self.0[(thread + step) % self.0.len()].lock().unwrap_or_else(PoisonError::into_inner);
        let own = queue(0).pop_front();
        own.or_else(|| (1..self.0.len()).find_map(|step| queue(step).pop_back()))
    }
}

type Work<'a> = &'a (dyn Fn(usize) + Sync);

fn lead<'a>(scope: &rayon::Scope<'a>, threads: usize, work: Work, help: Work<'a>) {
    // Nothing is sent. The channel closes when the last helper ends, even by a panic, which the scope then passes on.
    let (at_work, ended) = mpsc::channel();
    recruit(scope, 0, threads, help, &at_work);
    drop(at_work);
    work(0);
    // A thread of a pool must not wait here, since the helpers' jobs may be its own to run.
    if rayon::current_thread_index().is_some() {
        return;
    }
    let start = Instant::now();
    while ended.try_recv() == Err(TryRecvError::Empty) && start.elapsed() < MAX_SPIN {
        std::thread::yield_now();
    }
    while cancel::is_polled() && ended.recv_timeout(cancel::POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        _ = cancel::check();
    }
}

/// Each thread wakes two more, so that many start in a logarithmic time.
fn recruit<'a>(scope: &rayon::Scope<'a>, thread: usize, threads: usize, help: Work<'a>, at_work: &Sender<()>) {
    for helper in (2 * thread + 1..threads).take(2) {
        let at_work = at_work.clone();
        scope.spawn(move |scope| {
            recruit(scope, helper, threads, help, &at_work);
            help(helper);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_is_done_once_in_order_and_jobs_may_share_out_more() {
        for (threads, jobs) in [(2, 2), (3, 100), (8, 5), (8, 61)] {
            let workers = Workers::new(Some(threads)).unwrap();
            let sums = workers.map((0..jobs).collect(), &|job: u64| {
                workers.map((0..=job).collect(), &|term| term).iter().sum::<u64>()
            });
            assert_eq!(sums, Vec::from_iter((0..jobs).map(|job| job * (job + 1) / 2)));
        }
    }
}
