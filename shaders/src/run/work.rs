//! Estimates the work of a block, so that no launch outlasts a watchdog.
//!
//! The unit is the [`weight`] of an addition. A block's work bounds that of each of its launches.

use gawky_kernels::{DomainId, Failure, Op, Output, Result, Stage};

use crate::limits::Limits;
use crate::lower::{listed, output_domain, weight};

/// Finding a position's list, and the loop around it.
const VISIT: f64 = 4.0;
/// The passes of a sort.
const SORT: f64 = 256.0;
/// Atomic additions, which may queue.
const SCATTER: f64 = 32.0;

/// One row cannot be cut, so it may take the whole margin that a watchdog's limit leaves.
const SINGLE_ROW_MARGIN: f64 = 8.0;

pub(super) struct Work {
    /// For each domain.
    per_position: Vec<f64>,
    limit: f64,
    has_watchdog: bool,
}

impl Work {
    pub fn new(stage: &Stage, limits: &Limits) -> Work {
        let mut per_position = vec![VISIT; stage.domains.len()];
        for id in stage.value_ids() {
            let (domain, work) = match stage[id].op {
                Op::Reduce { .. } | Op::ArgReduce { .. } => (listed(stage, id), weight(stage, limits, id).into()),
                Op::ArgSort { .. } => (stage[id].domain, SORT),
                _ => (stage[id].domain, weight(stage, limits, id).into()),
            };
            per_position[domain.index()] += work;
        }
        for (output, kind) in stage.outputs.iter().enumerate() {
            let work = if matches!(kind, Output::Scatter { .. }) { SCATTER } else { 1.0 };
            per_position[output_domain(stage, output).index()] += work;
        }
        Work { per_position, limit: limits.work() as f64, has_watchdog: limits.device.watchdog_work.is_some() }
    }

    /// The positions of a domain that would take all of a block's work.
    pub fn affordable(&self, domain: DomainId) -> u64 {
        (self.limit / self.per_position[domain.index()]) as u64
    }

    /// Of a block with so many positions in each domain.
    pub fn total(&self, positions: &[f64]) -> f64 {
        self.per_position.iter().zip(positions).map(|(work, positions)| work * positions).sum()
    }

    /// The share of the limit that a block takes, or why it may not run.
    pub fn share(&self, positions: &[f64], rows: u64, device: &str) -> Result<f64> {
        let work = self.total(positions);
        match work / self.limit {
            share if share <= 1.0 || rows == 1 && (share <= SINGLE_ROW_MARGIN || !self.has_watchdog) => Ok(share),
            _ => Err(Failure::Unsupported(format!(
                "one row takes about {work:.0e} operations, which may outlast the watchdog of {device}"
            ))),
        }
    }
}
