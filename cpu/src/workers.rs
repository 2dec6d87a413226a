//! The threads that share a job.

use gawky_kernels::{Failure, Result};
use rayon::prelude::*;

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
        // Jobs are few and uneven, so each may be stolen alone.
        let share = || jobs.into_par_iter().with_max_len(1).map(work).collect();
        match self {
            Workers::Own(pool) => pool.install(share),
            _ => share(),
        }
    }

    /// As [`Self::map`], with the first failure in the jobs' order.
    pub fn try_map<J: Send, R: Send>(&self, jobs: Vec<J>, work: &(dyn Fn(J) -> Result<R> + Sync)) -> Result<Vec<R>> {
        self.map(jobs, work).into_iter().collect()
    }
}
